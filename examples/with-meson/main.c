/* Computes a ramp on the device. */
#include "ramp_cl.h"

#include <kiln/kiln.h>

#include <stdio.h>

static bool ramp(kiln_context *context, int32_t *values, size_t count, int32_t start)
{
    kiln_queue *queue = kiln_default_queue(context);
    kiln_buffer *buffer = NULL;
    kiln_kernel *kernel = NULL;
    if (kiln_buffer_create(context, &buffer, count * sizeof *values, NULL) != KILN_OK ||
        kiln_kernel_get(context, &kernel, &ramp_cl, "ramp") != KILN_OK)
        return false;
    kiln_arg args[] = {kiln_arg_buffer(buffer), kiln_arg_i32(start)};
    return kiln_launch(queue, kernel, kiln_range_1d(count), args, 2) == KILN_OK &&
           kiln_read(queue, values, buffer, 0, count * sizeof *values) == KILN_OK;
}

int main(void)
{
    int32_t values[4];
    kiln_context *context = NULL;
    bool done = kiln_open(&context, NULL) == KILN_OK && ramp(context, values, 4, 1);
    if (done)
        printf("%d %d %d %d\n", values[0], values[1], values[2], values[3]);
    else
        fprintf(stderr, "ramp: %s\n", kiln_last_error());
    kiln_close(&context);
    return done ? 0 : 1;
}
