#include <kiln/kiln.h>
#include <stdio.h>

static kiln_status softmax(kiln_context *context, float values[3])
{
    kiln_queue *queue = kiln_default_queue(context);
    kiln_tensor scores;
    KILN_TRY(kiln_tensor_create(context, &scores, KILN_F32, 1, (int64_t[]){3}, values));
    KILN_TRY(kiln_softmax(queue, &scores, &scores, -1, 0));
    return kiln_tensor_read(queue, values, &scores, 3 * sizeof(float));
}

int main(void)
{
    float values[3] = {1, 2, 3};
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.prefer_host = true; /* This program has no kernels of its own, so it needs no compiler. */
    kiln_context *context = NULL;
    if (kiln_open(&context, &params) == KILN_OK && softmax(context, values) == KILN_OK)
        printf("%.2f %.2f %.2f\n", (double)values[0], (double)values[1], (double)values[2]);
    else
        printf("no acceleration: %s\n", kiln_last_error());
    kiln_close(&context); /* which frees the tensor too */
    return 0;
}
