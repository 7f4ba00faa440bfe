/* Ranking, choosing and opening devices. */
#include "support/check.h"

#include "runtime/open/device_list.h"

#define GIB (UINT64_C(1) << 30)
#define DEVICE(its_name, its_kind, memory, ...) \
    .info = {.name = its_name,                  \
             .vendor = "Maker",                 \
             .platform = "Driver",              \
             .kind = its_kind,                  \
             .has_compiler = true,              \
             .memory_bytes = memory,            \
             __VA_ARGS__}

/* A machine's devices, best first. */
enum {
    DEVICES = 4
};
static const kn_device machine[DEVICES] = {
    {DEVICE("Big Card", KILN_DEVICE_DISCRETE_GPU, 8 * GIB, .has_images = false)},
    {DEVICE("Another Card", KILN_DEVICE_DISCRETE_GPU, 2 * GIB, .has_images = true)},
    {DEVICE("Built-in Graphics", KILN_DEVICE_INTEGRATED_GPU, 16 * GIB, .has_images = true)},
    {DEVICE("Processor", KILN_DEVICE_CPU, 32 * GIB, .has_double = true)},
};

static kiln_status choose(size_t expected, const char *selector, unsigned requirements, uint64_t memory)
{
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.device = selector;
    params.require = requirements;
    params.min_memory_bytes = memory;
    size_t index = 0;
    KILN_TRY(kn_device_choose(&index, machine, DEVICES, &params));
    assert_int_equal(index, expected);
    return KILN_OK;
}

static void discrete_comes_before_integrated_and_that_before_cpu(void **state)
{
    (void)state;
    for (size_t i = 0; i < DEVICES; i++)
        for (size_t j = 0; j < DEVICES; j++)
            assert_true((kn_device_compare(&machine[i].info, &machine[j].info) < 0) == (i < j));
}

static void the_best_device_that_meets_the_request_is_chosen(void **state)
{
    (void)state;
    assert_ok(choose(0, "", 0, 0));
    assert_ok(choose(1, "gpu", KILN_REQUIRE_IMAGES, 0));
    assert_ok(choose(2, "", KILN_REQUIRE_GPU, 9 * GIB));
    assert_ok(choose(3, "", KILN_REQUIRE_DOUBLE, 0));
    assert_ok(choose(3, "CPU", 0, 0));
    assert_ok(choose(2, "2", 0, 0));
    assert_ok(choose(1, "other card", 0, 0));
    assert_fails(choose(0, "4", 0, 0), KILN_ERR_NO_DEVICE,
                 "no device matches \"4\"; there is 0: Big Card (discrete GPU), 1:");
    assert_fails(choose(0, "cpu", KILN_REQUIRE_GPU, 0), KILN_ERR_NO_DEVICE, "Processor is not a GPU");
    assert_fails(choose(0, "", 0, 33 * GIB), KILN_ERR_NO_DEVICE, "bytes of memory");
}

static void the_user_can_switch_opencl_off_whatever_the_application_asks(void **state)
{
    (void)state;
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.device = "0";
    kiln_context *opened = NULL;
    kn_env_set("KILN_DEVICE", "none");
    assert_fails(kiln_open(&opened, &params), KILN_ERR_NO_DEVICE, "switched off: KILN_DEVICE");
    kn_env_set("KILN_DEVICE", "");
    assert_null(opened);
}

static void a_params_struct_may_be_older_but_not_newer_or_unset(void **state)
{
    (void)state;
    kiln_context *opened = NULL;
    kiln_open_params params = {.size = offsetof(kiln_open_params, require), .require = UINT32_MAX};
    assert_ok(kiln_open(&opened, &params));
    kiln_close(&opened);
    params.size = 0;
    assert_fails(kiln_open(&opened, &params), KILN_ERR_INVALID_ARGUMENT, "start it from its initialiser");
    params.size = sizeof params + 8;
    assert_fails(kiln_open(&opened, &params), KILN_ERR_UNSUPPORTED, "knows only");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(discrete_comes_before_integrated_and_that_before_cpu),
        cmocka_unit_test(the_best_device_that_meets_the_request_is_chosen),
        cmocka_unit_test(the_user_can_switch_opencl_off_whatever_the_application_asks),
        cmocka_unit_test(a_params_struct_may_be_older_but_not_newer_or_unset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
