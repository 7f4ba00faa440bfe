/* How the finder checks, times and ranks candidates. */
#include "support/planted.h"
#include "support/programs.h"

#include "runtime/core/queue.h"

static kiln_context *context;
static kiln_findings *findings;

static int open_device(void **state)
{
    (void)state;
    assert_ok(kiln_open(&context, NULL));
    return 0;
}

static int close_device(void **state)
{
    (void)state;
    kiln_findings_destroy(&findings);
    kiln_close(&context);
    return 0;
}

/* These searches store nothing, since the tests share a state folder. choices_test.c tests storing. */
static kiln_find_params unstored(void)
{
    kiln_find_params params = KILN_FIND_PARAMS_INIT;
    params.store = false;
    return params;
}

static kiln_status search(planted *plants, size_t count, kiln_find_params params)
{
    kiln_find_key key = planted_key("a problem", NULL);
    kiln_findings_destroy(&findings);
    return find_planted(context, &findings, &key, plants, count, &params);
}

static const kiln_finding *row(size_t place, const char *name, kiln_find_outcome outcome, const char *words)
{
    const kiln_finding *finding = kiln_findings_at(findings, place);
    require(finding && strcmp(finding->name, name) == 0 && finding->outcome == outcome &&
                strstr(finding->reason, words) && (outcome != KILN_OUTCOME_OK || !*finding->reason),
            "row %zu is not %s, %s: %s; it is %s, %s: %s", place, name, kiln_find_outcome_name(outcome), words,
            finding ? finding->name : "missing", finding ? kiln_find_outcome_name(finding->outcome) : "",
            finding ? finding->reason : "");
    return finding;
}

static void every_candidate_has_a_row_and_only_a_right_one_is_chosen(void **state)
{
    (void)state;
    planted plants[] = {
        {"usual", .seconds = SLOW},          {"idle", .fault = WRITES_NOTHING}, {"wrong", .fault = IS_WRONG},
        {"late", .fault = GOES_WRONG},       {"broken", .fault = CANNOT_RUN},   {"unbuilt", .fault = CANNOT_PREPARE},
        {"odd", .fault = DOES_NOT_APPLY},    {"clblast", .uses_clblast = true}, {"rough", .math = KILN_MATH_RELAXED},
        {"greedy", .workspace_bytes = 1001}, {"quick", .workspace_bytes = 1000}};
    kiln_find_params params = unstored();
    params.workspace_limit = 1000;
    assert_ok(search(plants, KN_COUNT_OF(plants), params));
    assert_int_equal(kiln_findings_count(findings), KN_COUNT_OF(plants));
    assert_null(kiln_findings_at(findings, KN_COUNT_OF(plants)));

    const kiln_finding *quick = row(0, "quick", KILN_OUTCOME_OK, "");
    const kiln_finding *usual = row(1, "usual", KILN_OUTCOME_OK, "");
    assert_ptr_equal(kiln_findings_chosen(findings), quick);
    assert_true(quick->index == 10 && quick->workspace_bytes == 1000 && quick->error == 0 && quick->deterministic);
    assert_true(quick->seconds > 0 && quick->seconds < usual->seconds && usual->is_default && !quick->is_default);
    assert_int_equal(row(2, "greedy", KILN_OUTCOME_WORKSPACE, "1001 bytes, and the limit is 1000")->workspace_bytes,
                     1001);
    assert_int_equal(row(3, "rough", KILN_OUTCOME_REQUIREMENTS, "relaxed")->math, KILN_MATH_RELAXED);
    row(4, "clblast", KILN_OUTCOME_UNAVAILABLE, "CLBlast was not asked for");
    row(5, "odd", KILN_OUTCOME_DOES_NOT_APPLY, "100% of it is for odd sizes");
    row(6, "broken", KILN_OUTCOME_FAILED, "fill");
    assert_true(isnan(row(7, "unbuilt", KILN_OUTCOME_FAILED, "no such type")->seconds));
    /* The default has just left the right answer where this one writes nothing. */
    assert_true(isnan(row(8, "idle", KILN_OUTCOME_WRONG_RESULT, "first run is NaN")->error));
    assert_true(row(9, "wrong", KILN_OUTCOME_WRONG_RESULT, "first run is 0.5, over")->error == 0.5);
    assert_true(row(10, "late", KILN_OUTCOME_WRONG_RESULT, "last run is 0.5, over")->error == 0.5);
    assert_int_equal(plants[7].prepares + plants[8].prepares + plants[9].runs, 0);
}

static void a_wrong_default_is_not_chosen(void **state)
{
    (void)state;
    planted plants[] = {{"usual", .fault = IS_WRONG}, {"other", .seconds = SLOW / 10}};
    assert_ok(search(plants, 2, unstored()));
    assert_ptr_equal(kiln_findings_chosen(findings), row(0, "other", KILN_OUTCOME_OK, ""));
    assert_ok(search(plants, 1, unstored()));
    assert_null(kiln_findings_chosen(findings));
    kiln_find_params lax = unstored();
    lax.tolerance = 0.5;
    assert_ok(search(plants, 1, lax));
    assert_ptr_equal(kiln_findings_chosen(findings), row(0, "usual", KILN_OUTCOME_OK, ""));
}

static void the_default_is_measured_with_no_time_at_all(void **state)
{
    (void)state;
    planted plants[] = {{.name = "usual"}, {.name = "other"}};
    kiln_find_params params = unstored();
    params.seconds = 0;
    assert_ok(search(plants, 2, params));
    assert_true(row(0, "usual", KILN_OUTCOME_OK, "")->seconds > 0);
    row(1, "other", KILN_OUTCOME_OUT_OF_TIME, "0 s");
    assert_int_equal(plants[1].prepares, 0);
    params.seconds = KILN_FOREVER;
    assert_ok(search(plants, 2, params));
    assert_true(plants[1].prepares > 0);
}

static void determinism_is_measured_and_can_be_required(void **state)
{
    (void)state;
    planted plants[] = {{"liar", .fault = WOBBLES}, {"honest", .varies = true}};
    assert_ok(search(plants, 1, unstored()));
    assert_false(row(0, "liar", KILN_OUTCOME_OK, "")->deterministic);
    kiln_find_params params = unstored();
    params.requirements = KILN_FIND_DETERMINISTIC;
    assert_ok(search(plants, 2, params));
    row(0, "liar", KILN_OUTCOME_REQUIREMENTS, "bit for bit");
    row(1, "honest", KILN_OUTCOME_REQUIREMENTS, "bit for bit");
    assert_null(kiln_findings_chosen(findings));
}

static void each_kind_of_maths_is_allowed_by_its_own_flag(void **state)
{
    (void)state;
    planted plants[] = {{"relaxed", .math = KILN_MATH_RELAXED}, {"half", .math = KILN_MATH_HALF}};
    kiln_find_params params = unstored();
    params.requirements = KILN_FIND_ALLOW_RELAXED;
    assert_ok(search(plants, 2, params));
    row(0, "relaxed", KILN_OUTCOME_OK, "");
    row(1, "half", KILN_OUTCOME_REQUIREMENTS, "half-precision");
    params.requirements = KILN_FIND_ALLOW_HALF;
    assert_ok(search(plants, 2, params));
    row(0, "half", KILN_OUTCOME_OK, "");
    row(1, "relaxed", KILN_OUTCOME_REQUIREMENTS, "relaxed");
}

static void one_workspace_exists_at_a_time_and_scratch_counts(void **state)
{
    (void)state;
    enum {
        MIB = 1 << 20
    };
    planted plants[] = {{"one", .workspace_bytes = MIB},
                        {"two", .workspace_bytes = MIB},
                        {"huge", .workspace_bytes = UINT64_C(4) * MIB}};
    kiln_find_params params = unstored();
    params.workspace_limit = MIB;
    assert_ok(search(plants, 3, params));
    assert_int_equal(counters_of(context).peak_buffer_bytes, MIB + sizeof(float));

    planted borrowers[] = {{"modest", .workspace_bytes = 24, .scratch_bytes = 1000},
                           {"sly", .workspace_bytes = 1, .scratch_bytes = MIB}};
    assert_ok(search(borrowers, 2, params));
    assert_int_equal(row(0, "modest", KILN_OUTCOME_OK, "")->workspace_bytes, 1024);
    assert_int_equal(row(1, "sly", KILN_OUTCOME_WORKSPACE, "limit")->workspace_bytes, MIB + 1);
    assert_int_equal(counters_of(context).buffer_bytes, 0);
}

static kiln_status spoil_queue(void *user, kiln_queue *queue, kiln_buffer *workspace)
{
    (void)user;
    (void)workspace;
    kn_queue *spoilt = kn_handle_object(queue);
    spoilt->failure = (kn_failure){KILN_ERR_OUT_OF_MEMORY, "CL_MEM_OBJECT_ALLOCATION_FAILURE"};
    spoilt->has_failed = true;
    return KILN_OK;
}

static void a_failure_that_sticks_to_a_queue_harms_no_other_candidate(void **state)
{
    (void)state;
    kiln_buffer *output = NULL;
    assert_ok(kiln_buffer_create(context, &output, sizeof(float), NULL));
    planted plants[] = {{.name = "spoiler"}, {.name = "other"}};
    kiln_candidate candidates[] = {planted_candidate(&plants[0], output), planted_candidate(&plants[1], output)};
    candidates[0].is_default = true;
    candidates[0].run = spoil_queue;
    kiln_find_key key = planted_key("", NULL);
    kiln_find_params params = unstored();
    kiln_findings_destroy(&findings);
    assert_ok(kiln_find(kiln_default_queue(context), &findings, &key, candidates, 2, &params));
    row(0, "other", KILN_OUTCOME_OK, "");
    row(1, "spoiler", KILN_OUTCOME_FAILED, "queued work failed");
    assert_ok(kiln_finish(kiln_default_queue(context)));
    kiln_buffer_destroy(&output);
}

typedef struct watcher {
    double done;
    double cancel_at;
} watcher;

static bool watch(void *user, double done)
{
    watcher *seen = user;
    assert_true(done >= seen->done && done <= 1);
    seen->done = done;
    return done < seen->cancel_at;
}

static void cancelling_or_losing_the_device_ends_the_search(void **state)
{
    (void)state;
    planted plants[] = {{.name = "usual"}, {.name = "other"}, {"fatal", .fault = LOSES_DEVICE}};
    watcher seen = {0, 2};
    kiln_find_params params = unstored();
    params.progress = watch;
    params.progress_user = &seen;
    assert_ok(search(plants, 2, params));
    assert_true(seen.done == 1);
    seen = (watcher){0, 0.5};
    assert_fails(search(plants, 2, params), KILN_ERR_CANCELLED, "find: cancelled");
    assert_true(!findings && plants[0].releases == 1);
    assert_fails(search(plants, 3, unstored()), KILN_ERR_DEVICE_LOST, "find: fatal: it is gone");
    assert_null(findings);
}

static void bad_arguments_are_told_apart(void **state)
{
    (void)state;
    kiln_queue *queue = kiln_default_queue(context);
    kiln_buffer *output = NULL;
    assert_ok(kiln_buffer_create(context, &output, sizeof(float), NULL));
    planted plant = {.name = "usual"};
    kiln_candidate good = planted_candidate(&plant, output);
    good.is_default = true;
    char long_text[2000] = "";
    memset(long_text, 'x', sizeof long_text - 1);
    kiln_findings_destroy(&findings);

#define REFUSED(change, words)                                                                                  \
    do {                                                                                                        \
        kiln_find_key key = planted_key("", NULL);                                                              \
        kiln_find_params params = unstored();                                                                   \
        kiln_candidate two[] = {good, good};                                                                    \
        size_t count = 1;                                                                                       \
        change;                                                                                                 \
        assert_fails(kiln_find(queue, &findings, &key, two, count, &params), KILN_ERR_INVALID_ARGUMENT, words); \
    } while (0)
    REFUSED(count = 0, "0 candidates");
    REFUSED(count = 2, "both named \"usual\"");
    REFUSED((count = 2, two[1].name = "other"), "2 candidates are the default");
    REFUSED(two[0].is_default = false, "0 candidates are the default");
    REFUSED(two[0].name = long_text, "needs a name");
    REFUSED(two[0].check = NULL, "both run and check");
    REFUSED(two[0].output = NULL, "needs output or reset");
    REFUSED(two[0].math = (kiln_math)3, "not a kiln_math");
    REFUSED(two[0].size = 0, "initialiser");
    REFUSED(key.name = NULL, "key->name is NULL");
    REFUSED(key.problem = long_text, "at most 1024 bytes");
    REFUSED(key.source_count = 1, "source 0");
    REFUSED(params.seconds = NAN, "seconds is nan");
    REFUSED(params.tolerance = -2, "tolerance is -2");
    REFUSED(params.requirements = 8, "unknown flags");
    assert_int_equal(plant.prepares, 0);
    kiln_buffer_destroy(&output);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_candidate_has_a_row_and_only_a_right_one_is_chosen),
        cmocka_unit_test(a_wrong_default_is_not_chosen),
        cmocka_unit_test(the_default_is_measured_with_no_time_at_all),
        cmocka_unit_test(determinism_is_measured_and_can_be_required),
        cmocka_unit_test(each_kind_of_maths_is_allowed_by_its_own_flag),
        cmocka_unit_test(one_workspace_exists_at_a_time_and_scratch_counts),
        cmocka_unit_test(a_failure_that_sticks_to_a_queue_harms_no_other_candidate),
        cmocka_unit_test(cancelling_or_losing_the_device_ends_the_search),
        cmocka_unit_test(bad_arguments_are_told_apart),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
