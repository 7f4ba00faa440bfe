/* The option -cl-denorms-are-zero, on the host device. */
#include "support/check.h"
#include "support/variants.h"

#include <float.h>

extern const kiln_source denormals_cl;

enum {
    COUNT = 1 << 20 /* This is enough for several threads to share the launch. */
};

static void assert_halved(const char *options, float expected)
{
    static float values[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        values[i] = FLT_MIN;
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.options = options;
    kiln_program *program = NULL;
    kiln_kernel *kernel = NULL;
    kiln_buffer *buffer = NULL;
    assert_ok(kiln_program_get(context, &program, &denormals_cl, &params));
    assert_ok(kiln_program_kernel(program, &kernel, "halve"));
    assert_ok(kiln_buffer_wrap(context, &buffer, values, sizeof values));
    assert_ok(kiln_launch(queue, kernel, kiln_range_1d(COUNT), (kiln_arg[]){kiln_arg_buffer(buffer)}, 1));
    assert_ok(kiln_finish(queue));
    kiln_buffer_destroy(&buffer);
    for (size_t i = 0; i < COUNT; i++)
        assert_memory_equal(&values[i], &expected, sizeof expected);
}

static void only_a_program_with_the_option_flushes(void **state)
{
    (void)state;
    assert_halved("-w -cl-denorms-are-zero", 0);
    assert_halved("", FLT_MIN / 2);
    volatile float least = FLT_MIN;
    assert_true(least / 2 > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_a_program_with_the_option_flushes)};
    return cmocka_run_group_tests(tests, open_test_context, close_test_context);
}
