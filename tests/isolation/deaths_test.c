/* Drivers that crash, abort or exit, and what Kiln remembers of that. */
#include "rig.h"

#include "base/file.h"
#include "fake_driver/endings.h"
#include "support/programs.h"

#include <inttypes.h>
#include <signal.h>

enum {
    DAY_SECONDS = 24 * 60 * 60
};

static void an_abort_or_an_exit_is_told_with_the_last_words(void **state)
{
    (void)state;
    start_with_a_sound_fake();
    static const char *const cases[][2] = {
        {"abort launching", "(SIGABRT) while running divide (\"" FAKE_LAST_WORDS "\")"},
        {"exit launching", "exited with status 7 while running divide (\"" FAKE_LAST_WORDS "\")"},
        {"crash launching", "(SIGSEGV) while running divide"}};
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        kn_env_set("FAKE_ENDING", cases[i][0]);
        kiln_context *context = open_fake();
        assert_fails(run_bad(context, &(int32_t){0}, "divide", 4, 2), KILN_ERR_DEVICE_LOST, cases[i][1]);
        close_isolated(&context);
    }
    static const char *const silent[] = {"abort releasing", "exit closing"};
    for (size_t i = 0; i < KN_COUNT_OF(silent); i++) {
        kn_env_set("FAKE_ENDING", silent[i]);
        kiln_context *context = open_fake();
        assert_computes(context);
        close_isolated(&context);
    }
}

static void a_driver_that_dies_as_it_starts_is_passed_over(void **state)
{
    (void)state;
    static const char *const endings[] = {"crash listing", "exit opening"};
    for (size_t i = 0; i < KN_COUNT_OF(endings); i++) {
        start_with_a_sound_fake();
        kn_env_set("FAKE_ENDING", endings[i]);
        kiln_context *context = NULL;
        /* Once a device has been chosen, only the host device could stand in for it, and that is off. */
        if (strstr(endings[i], "opening"))
            assert_fails(kiln_open(&context, NULL), KILN_ERR_DEVICE_LOST, "exited with status 7");
        context = open_isolated(NULL);
        assert_false(is_fake(context));
        close_isolated(&context);
    }
}

/* The host device is off, so the next one is PoCL. */
static void assert_left_out(bool expected)
{
    kiln_context *context = open_isolated(NULL);
    assert_int_equal(!is_fake(context), expected);
    close_isolated(&context);
}

static void die_in_an_op(void)
{
    kiln_context *context = open_fake();
    kiln_tensor tensor;
    assert_ok(kiln_tensor_create(context, &tensor, KILN_F32, 1, (int64_t[]){4}, NULL));
    kiln_status status = kiln_elementwise(kiln_default_queue(context), &tensor, &tensor, &tensor, KILN_OP_ADD);
    assert_fails(status, KILN_ERR_DEVICE_LOST, "(SIGSEGV) while running");
    close_isolated(&context);
}

static bool age_verdict(void *seconds, const char *name)
{
    char path[KN_PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s", kn_env("KILN_STATE_DIR"), name);
    kn_bytes text = {0};
    kn_bytes aged = {0};
    char *at = kn_file_read(path, 4096, &text.data, &text.size) == 0 ? strstr(text.data, "\ntime ") : NULL;
    if (at) {
        char *rest = NULL;
        int64_t time = strtoll(at + strlen("\ntime "), &rest, 10) - *(int64_t *)seconds;
        kn_bytes_print(&aged, "%.*s\ntime %" PRId64 "%s", (int)(at - text.data), text.data, time, rest);
        write_text(path, aged.data);
    }
    free(text.data);
    free(aged.data);
    return true;
}

static void let_time_pass(int64_t seconds)
{
    kn_dir_visit(kn_env("KILN_STATE_DIR"), age_verdict, &seconds);
}

static void three_deaths_in_kilns_kernels_leave_the_device_out_for_a_while(void **state)
{
    (void)state;
    start_with_a_sound_fake();
    kn_env_set("FAKE_ENDING", "crash launching");
    die_in_an_op();
    die_in_an_op();
    let_time_pass(DAY_SECONDS + 60);
    for (int i = 0; i < 3; i++)
        die_in_an_op();
    unsetenv("FAKE_ENDING");
    assert_left_out(true);
    let_time_pass(60);
    assert_left_out(true);
    let_time_pass(3600);
    assert_left_out(false);
}

/* Kiln's own programs are `trusted` too. */
static kiln_context *open_and_trust(void)
{
    kiln_context *context = open_fake();
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.trusted = true;
    assert_ok(kiln_program_get(context, &(kiln_program *){NULL}, &bad_kernels_cl, &params));
    return context;
}

static void crash_and_close(kiln_context *context)
{
    assert_fails(run_bad(context, &(int32_t){0}, "stray", 1, 0), KILN_ERR_DEVICE_LOST, "while running stray");
    close_isolated(&context);
}

static void other_deaths_are_not_held_against_the_device(void **state)
{
    (void)state;
    start_with_a_sound_fake();
    crash_and_close(open_and_trust());
    crash_and_close(open_and_trust());
    for (int abandons = 0; abandons < 2; abandons++) {
        kiln_context *context = open_and_trust();
        assert_ok(launch_bad(context, &(kiln_buffer *){NULL}, "endless", 1, 0));
        if (abandons)
            kiln_context_abandon(context);
        else
            kill(process_of(context), SIGKILL);
        assert_fails(kiln_finish(kiln_default_queue(context)), KILN_ERR_DEVICE_LOST, "while running endless");
        close_isolated(&context);
    }
    crash_and_close(open_fake());
    crash_and_close(open_and_trust());
    assert_left_out(true);
}

static void a_program_that_crashed_the_compiler_then_fails_to_build(void **state)
{
    (void)state;
    static const char text[] = "/* BREAKS_THE_COMPILER */ kernel void answer(global int *out) { *out = 1; }";
    start_with_a_sound_fake();
    kn_env_set("FAKE_FAULTS", "crash-compiler");
    kiln_context *context = open_fake();
    assert_fails(ask(kiln_default_queue(context), &(int32_t){0}, text, NULL), KILN_ERR_DEVICE_LOST, "(SIGSEGV)");
    close_isolated(&context);
    for (int i = 0; i < 2; i++) {
        context = open_fake();
        assert_fails(ask(kiln_default_queue(context), &(int32_t){0}, text, NULL), KILN_ERR_BUILD_FAILED, "crashed");
        assert_computes(context);
        close_isolated(&context);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fake_test(an_abort_or_an_exit_is_told_with_the_last_words),
        fake_test(a_driver_that_dies_as_it_starts_is_passed_over),
        fake_test(three_deaths_in_kilns_kernels_leave_the_device_out_for_a_while),
        fake_test(other_deaths_are_not_held_against_the_device),
        fake_test(a_program_that_crashed_the_compiler_then_fails_to_build),
    };
    return cmocka_run_group_tests(tests, set_up_rig, leave_scratch_dir);
}
