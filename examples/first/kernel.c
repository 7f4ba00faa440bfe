/* Runs a kernel of its own. The build has kiln-embed turn brighten.cl into C, host code and this header. */
#include "brighten_cl.h"

#include <kiln/kiln.h>
#include <stdio.h>

static kiln_status brighten(kiln_context *context, uint8_t *pixels, int64_t count, float gain)
{
    kiln_queue *queue = kiln_default_queue(context);
    kiln_kernel *kernel = NULL;
    kiln_tensor picture;
    KILN_TRY(kiln_kernel_get(context, &kernel, &brighten_cl, "brighten")); /* compiled once, and then cached */
    KILN_TRY(kiln_tensor_create(context, &picture, KILN_U8, 1, &count, pixels));
    const kiln_arg args[] = {kiln_arg_buffer(picture.buffer), kiln_arg_f32(gain)};
    KILN_TRY(kiln_launch(queue, kernel, kiln_range_1d((uint64_t)count), args, 2));
    return kiln_tensor_read(queue, pixels, &picture, (size_t)count);
}

int main(void)
{
    uint8_t pixels[] = {0, 40, 100, 200};
    kiln_context *context = NULL;
    bool done = kiln_open(&context, NULL) == KILN_OK && brighten(context, pixels, 4, 1.5F) == KILN_OK;
    if (done)
        printf("%d %d %d %d\n", pixels[0], pixels[1], pixels[2], pixels[3]);
    else
        fprintf(stderr, "%s\n", kiln_last_error());
    kiln_close(&context);
    return done ? 0 : 1;
}
