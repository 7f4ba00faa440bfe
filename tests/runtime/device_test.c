/* Ranking, choosing and opening devices. */
#include "support/programs.h"

#include "runtime/open/device_list.h"

#include <signal.h>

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

#ifdef _WIN32
static void a_handler_that_the_application_sets_meanwhile_stays_too(void **state)
{
    (void)state;
    skip_because("Windows has no sigaction; os/windows tests its exception filter");
}
#define the_applications_signal_handlers_stay a_handler_that_the_application_sets_meanwhile_stays_too
#else
static void own_handler(int number)
{
    (void)number;
}

static void set_handler_while_opening(void *user, kiln_log_level level, const char *message)
{
    (void)level;
    if (strstr(message, "testing"))
        *(bool *)user = sigaction(SIGUSR2, &(struct sigaction){.sa_handler = own_handler}, NULL) == 0;
}

static void a_handler_that_the_application_sets_meanwhile_stays_too(void **state)
{
    (void)state;
    bool was_set = false;
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.state_dir = "off";
    params.log = set_handler_while_opening;
    params.log_user = &was_set;
    kiln_context *opened = NULL;
    assert_ok(kiln_open(&opened, &params));
    kiln_close(&opened);
    struct sigaction found;
    assert_int_equal(sigaction(SIGUSR2, &(struct sigaction){.sa_handler = SIG_DFL}, &found), 0);
    assert_true(was_set && found.sa_handler == own_handler);
}

/* This test comes first, since drivers install their handlers only once. */
static void the_applications_signal_handlers_stay(void **state)
{
    (void)state;
    static const int numbers[] = {SIGINT, SIGTERM, SIGFPE, SIGSEGV, SIGUSR1};
    for (size_t i = 0; i < KN_COUNT_OF(numbers); i++)
        assert_int_equal(sigaction(numbers[i], &(struct sigaction){.sa_handler = own_handler}, NULL), 0);
    static char own_stack[1 << 15];
    stack_t earlier_stack;
    assert_int_equal(sigaltstack(&(stack_t){.ss_sp = own_stack, .ss_size = sizeof own_stack}, &earlier_stack), 0);
    kiln_context *opened = NULL;
    int32_t answer = 0;
    assert_ok(kiln_open(&opened, NULL));
    assert_ok(ask(kiln_default_queue(opened), &answer, answer_text, NULL));
    kiln_close(&opened);
    stack_t found_stack;
    assert_int_equal(sigaltstack(&earlier_stack, &found_stack), 0);
    assert_ptr_equal(found_stack.ss_sp, own_stack);
    for (size_t i = 0; i < KN_COUNT_OF(numbers); i++) {
        struct sigaction found;
        assert_int_equal(sigaction(numbers[i], &(struct sigaction){.sa_handler = SIG_DFL}, &found), 0);
        require(found.sa_handler == own_handler, "the handler of signal %d was replaced", numbers[i]);
    }
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_applications_signal_handlers_stay),
        cmocka_unit_test(a_handler_that_the_application_sets_meanwhile_stays_too),
        cmocka_unit_test(discrete_comes_before_integrated_and_that_before_cpu),
        cmocka_unit_test(the_best_device_that_meets_the_request_is_chosen),
        cmocka_unit_test(the_user_can_switch_opencl_off_whatever_the_application_asks),
        cmocka_unit_test(a_params_struct_may_be_older_but_not_newer_or_unset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
