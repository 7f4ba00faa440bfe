/* The self-test's API. tests/cli/test_selftest.py runs all of its checks, on a good driver and on bad ones. */
#include "support/check.h"

typedef struct observer {
    kn_bytes events;
    size_t reports;
    size_t cancel_after; /* The observer cancels after this many reports, unless it is 0. */
    double done;
} observer;

static void note_check(void *user, const kiln_selftest_check *check)
{
    observer *seen = user;
    kn_bytes_print(&seen->events, "%s %s %s %s;", check->name, kiln_type_name(check->type),
                   check->family == KILN_FAMILY_CPU ? "cpu" : "gpu", kiln_selftest_outcome_name(check->outcome));
    seen->reports += check->outcome != KILN_SELFTEST_NOT_RUN;
}

static bool note_progress(void *user, double done)
{
    observer *seen = user;
    require(done >= seen->done && done <= 1, "the progress went from %g to %g", seen->done, done);
    seen->done = done;
    return seen->cancel_after == 0 || seen->reports < seen->cancel_after;
}

static kiln_selftest_params params_for(observer *seen, const char *const *name)
{
    static const kiln_type f32 = KILN_F32;
    kiln_selftest_params params = KILN_SELFTEST_PARAMS_INIT;
    params.names = name;
    params.name_count = 1;
    params.types = &f32;
    params.type_count = 1;
    params.report = note_check;
    params.progress = note_progress;
    params.report_user = params.progress_user = seen;
    return params;
}

static kiln_status run_from(kiln_family family, kiln_selftest_totals *totals, const kiln_selftest_params *params)
{
    kiln_open_params opening = KILN_OPEN_PARAMS_INIT;
    opening.family = family;
    opening.cache_dir = "off";
    return kiln_selftest(totals, &opening, params);
}

static void require_events(observer *seen, const char *expected)
{
    assert_string_equal(seen->events.data, expected);
    free(seen->events.data);
}

static void each_check_is_announced_and_reported_with_the_given_family_first(void **state)
{
    (void)state;
    observer seen = {0};
    kiln_selftest_params params = params_for(&seen, (const char *[]){"max"});
    params.starting = note_check;
    kiln_selftest_totals totals;
    assert_ok(run_from(KILN_FAMILY_GPU, &totals, &params));
    require_events(&seen, "max f32 gpu not run;max f32 gpu passed;max f32 cpu not run;max f32 cpu passed;");
    assert_memory_equal(&totals, &((kiln_selftest_totals){.passed = 2}), sizeof totals);
    assert_near(seen.done, 1, 0);
}

static void with_no_time_every_check_is_reported_as_not_run(void **state)
{
    (void)state;
    observer seen = {0};
    kiln_selftest_params params = params_for(&seen, (const char *[]){"reduce"});
    params.seconds = 0;
    params.both_families = false;
    kiln_selftest_totals totals;
    assert_ok(run_from(KILN_FAMILY_CPU, &totals, &params));
    require_events(&seen, "reduce-max f32 cpu not run;reduce-min f32 cpu not run;reduce-sum f32 cpu not run;");
    assert_memory_equal(&totals, &((kiln_selftest_totals){.not_run = 3}), sizeof totals);
}

static void cancelling_keeps_the_totals_so_far(void **state)
{
    (void)state;
    observer seen = {.cancel_after = 1};
    const kiln_selftest_params params = params_for(&seen, (const char *[]){"max"});
    kiln_selftest_totals totals;
    assert_fails(run_from(KILN_FAMILY_CPU, &totals, &params), KILN_ERR_CANCELLED, "selftest: cancelled");
    require_events(&seen, "max f32 cpu passed;");
    assert_int_equal(totals.passed, 1);
}

static void a_choice_that_would_check_nothing_is_refused(void **state)
{
    (void)state;
    observer seen = {0};
    kiln_selftest_totals totals;
    kiln_selftest_params params = params_for(&seen, (const char *[]){"soft"});
    assert_fails(kiln_selftest(&totals, NULL, &params), KILN_ERR_INVALID_ARGUMENT, "no check \"soft\"");
    params.names = (const char *[]){"quantized"};
    assert_fails(kiln_selftest(&totals, NULL, &params), KILN_ERR_INVALID_ARGUMENT, "none of those checks");
    params.names = NULL;
    assert_fails(kiln_selftest(&totals, NULL, &params), KILN_ERR_INVALID_ARGUMENT, "name 0 is NULL");
    params.types = (kiln_type[]){(kiln_type)0};
    assert_fails(kiln_selftest(&totals, NULL, &params), KILN_ERR_INVALID_ARGUMENT, "not a kiln_type");
    params.seconds = (double)NAN;
    assert_fails(kiln_selftest(&totals, NULL, &params), KILN_ERR_INVALID_ARGUMENT, "seconds is");
    assert_fails(kiln_selftest(NULL, NULL, NULL), KILN_ERR_INVALID_ARGUMENT, "totals is NULL");
    assert_null(seen.events.data);
}

static void no_device_is_a_failure_of_the_call(void **state)
{
    (void)state;
    kiln_open_params opening = KILN_OPEN_PARAMS_INIT;
    opening.device = "none";
    kiln_selftest_totals totals;
    assert_fails(kiln_selftest(&totals, &opening, NULL), KILN_ERR_NO_DEVICE, "switched off");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_check_is_announced_and_reported_with_the_given_family_first),
        cmocka_unit_test(with_no_time_every_check_is_reported_as_not_run),
        cmocka_unit_test(cancelling_keeps_the_totals_so_far),
        cmocka_unit_test(a_choice_that_would_check_nothing_is_refused),
        cmocka_unit_test(no_device_is_a_failure_of_the_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
