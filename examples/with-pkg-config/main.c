/* Scales four numbers on the device. */
#include "scale_cl.h"

#include <kiln/kiln.h>

#include <stdio.h>

static bool scale(kiln_context *context, float *values, size_t count)
{
    kiln_queue *queue = kiln_default_queue(context);
    kiln_buffer *buffer = NULL;
    kiln_kernel *kernel = NULL;
    if (kiln_buffer_wrap(context, &buffer, values, count * sizeof *values) != KILN_OK ||
        kiln_kernel_get(context, &kernel, &scale_cl, "scale") != KILN_OK)
        return false;
    kiln_arg args[] = {kiln_arg_buffer(buffer)};
    return kiln_launch(queue, kernel, kiln_range_1d(count), args, 1) == KILN_OK &&
           kiln_read(queue, values, buffer, 0, count * sizeof *values) == KILN_OK;
}

int main(void)
{
    float values[] = {1, 2, 3, 4};
    kiln_context *context = NULL;
    bool done = kiln_open(&context, NULL) == KILN_OK && scale(context, values, 4);
    if (done)
        printf("%g %g %g %g\n", (double)values[0], (double)values[1], (double)values[2], (double)values[3]);
    else
        fprintf(stderr, "scale: %s\n", kiln_last_error());
    kiln_close(&context);
    return done ? 0 : 1;
}
