#include "bad_kernels.h"

kiln_status launch_bad(kiln_context *context, kiln_buffer **numbers, const char *name, int32_t a, int32_t b)
{
    kiln_queue *queue = kiln_default_queue(context);
    kiln_kernel *kernel = NULL;
    kiln_buffer_params params = KILN_BUFFER_PARAMS_INIT;
    const int32_t contents[] = {a, b, 0};
    params.contents = contents;
    KILN_TRY(kiln_kernel_get(context, &kernel, &bad_kernels_cl, name));
    KILN_TRY(kiln_buffer_create(context, numbers, sizeof contents, &params));
    KILN_TRY(kiln_launch(queue, kernel, kiln_range_1d(1), (kiln_arg[]){kiln_arg_buffer(*numbers)}, 1));
    return kiln_flush(queue);
}

kiln_status run_bad(kiln_context *context, int32_t *result, const char *name, int32_t a, int32_t b)
{
    kiln_buffer *numbers = NULL;
    KILN_TRY(launch_bad(context, &numbers, name, a, b));
    return kiln_read(kiln_default_queue(context), result, numbers, 2 * sizeof *result, sizeof *result);
}

void assert_computes(kiln_context *context)
{
    int32_t quotient = 0;
    assert_ok(run_bad(context, &quotient, "divide", 84, 2));
    assert_int_equal(quotient, 42);
}

void let_children_crash(void)
{
    static const char *const variables[] = {"ASAN_OPTIONS", "TSAN_OPTIONS"};
    for (size_t i = 0; i < KN_COUNT_OF(variables); i++) {
        const char *earlier = kn_env(variables[i]);
        char *options =
            kn_format("%s:handle_segv=0:handle_sigbus=0:handle_sigfpe=0:detect_leaks=0", earlier ? earlier : "");
        require(options, "out of memory");
        kn_env_set(variables[i], options);
        free(options);
    }
}
