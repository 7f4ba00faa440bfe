/* Losing an isolated driver, on every system. */
#include "bad_kernels.h"

static kiln_context *open_isolated(void)
{
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.isolation = KILN_ISOLATION_ON;
    kiln_context *context = NULL;
    assert_ok(kiln_open(&context, &params));
    if (kiln_context_device(context)->is_isolated && kiln_context_device(context)->kind == KILN_DEVICE_CPU)
        return context;
    kiln_close(&context);
    skip_because("only an isolated driver for a CPU is safe to crash");
}

static void a_crash_loses_the_device_until_it_is_opened_again(void **state)
{
    (void)state;
    kiln_context *context = open_isolated();
    assert_fails(run_bad(context, &(int32_t){0}, "stray", 1, 0), KILN_ERR_DEVICE_LOST, "while running stray");
    assert_fails(kiln_finish(kiln_default_queue(context)), KILN_ERR_DEVICE_LOST, "while running stray");
    kiln_context *second = open_isolated();
    kiln_close(&context);
    assert_computes(second);
    kiln_close(&second);
}

static void an_endless_kernel_can_be_abandoned(void **state)
{
    (void)state;
    kiln_context *context = open_isolated();
    assert_ok(launch_bad(context, &(kiln_buffer *){NULL}, "endless", 1, 0));
    kiln_context_abandon(context);
    assert_fails(kiln_finish(kiln_default_queue(context)), KILN_ERR_DEVICE_LOST, "abandoned while running endless");
    kiln_close(&context);
    context = open_isolated();
    assert_computes(context);
    kiln_close(&context);
}

int main(void)
{
    let_children_crash();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crash_loses_the_device_until_it_is_opened_again),
        cmocka_unit_test(an_endless_kernel_can_be_abandoned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
