/* kiln_selftest runs those of the ops' checks that are asked for. */
#include "builtin/builtin.h"

#include "os/os.h"

#include <kiln/selftest.h>

#include <string.h>

/* The most used types come first, in case the time runs out. */
static const kiln_type types_in_order[] = {KILN_F32, KILN_F16, KILN_U8,  KILN_F64, KILN_I32, KILN_I64,
                                           KILN_I8,  KILN_U16, KILN_I16, KILN_U32, KILN_U64};

typedef struct selftest {
    kiln_selftest_params params;
    kiln_open_params opening;
    char *device_id;
    kiln_context *context; /* This is closed after an error, which may have stuck to it. */
    kiln_selftest_totals *totals;
    size_t planned;
    size_t ended;
    double start;
    char reason[KN_MESSAGE_BYTES];
} selftest;

const char *kiln_selftest_outcome_name(kiln_selftest_outcome outcome)
{
    static const char *const names[] = {"passed", "failed", "skipped", "not run"};
    return (size_t)outcome < KN_COUNT_OF(names) ? names[outcome] : "unknown outcome";
}

/* Counts through the checks of all ops, and gives NULL past the last. */
static const kn_selftest_check *check_at(size_t index)
{
    for (size_t op = 0; op < kn_op_count; index -= kn_ops[op++]->check_count)
        if (index < kn_ops[op]->check_count)
            return &kn_ops[op]->checks[index];
    return NULL;
}

const char *kiln_selftest_name_at(size_t index)
{
    const kn_selftest_check *check = check_at(index);
    return check ? check->name : NULL;
}

static bool matches(const kn_selftest_check *candidate, const char *name)
{
    size_t length = strlen(name);
    return strncmp(candidate->name, name, length) == 0 && (!candidate->name[length] || candidate->name[length] == '-');
}

static bool is_wanted(const kiln_selftest_params *params, const kn_selftest_check *candidate, kiln_type type)
{
    bool named = params->name_count == 0;
    bool typed = params->type_count == 0;
    for (size_t i = 0; i < params->name_count; i++)
        named = named || matches(candidate, params->names[i]);
    for (size_t i = 0; i < params->type_count; i++)
        typed = typed || params->types[i] == type;
    return named && typed && (candidate->types & KN_TYPE_BIT(type));
}

static kiln_status check_params(kiln_selftest_params *params)
{
    KILN_TRY(kn_take_seconds("selftest", &params->seconds));
    for (size_t i = 0; i < params->type_count; i++)
        if (!params->types || kiln_type_size(params->types[i]) == 0)
            return KN_INVALID("selftest: type %zu is not a kiln_type", i);
    for (size_t i = 0; i < params->name_count; i++) {
        if (!params->names || !params->names[i])
            return KN_INVALID("selftest: name %zu is NULL", i);
        size_t found = 0;
        while (check_at(found) && !matches(check_at(found), params->names[i]))
            found++;
        if (!check_at(found))
            return KN_INVALID("selftest: there is no check \"%s\"", params->names[i]);
    }
    return KILN_OK;
}

static kiln_status plan(selftest *test)
{
    KILN_TRY(check_params(&test->params));
    for (size_t i = 0; check_at(i); i++)
        for (kiln_type type = KILN_U8; type <= KILN_F64; type++)
            if (is_wanted(&test->params, check_at(i), type))
                test->planned++;
    return test->planned ? KILN_OK : KN_INVALID("selftest: none of those checks is for those types");
}

static kiln_status report_progress(const selftest *test, double of_this_check)
{
    return kn_report_progress("selftest", test->params.progress, test->params.progress_user,
                              ((double)test->ended + of_this_check) / (double)test->planned);
}

static kiln_status run_case(selftest *test, kn_case *current, const kn_selftest_check *chosen)
{
    if (!test->context)
        KILN_TRY(kiln_open(&test->context, &test->opening));
    const kiln_device_info *device = kiln_context_device(test->context);
    if (test->opening.family == KILN_FAMILY_CPU && device->loop_cap)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "the cpu family needs longer loops than the driver runs");
    if (current->type == KILN_F64 && !device->has_double)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "the device has no double");
    current->queue = kiln_default_queue(test->context);
    return chosen->run(current);
}

/* Kiln asks a driver only for what it has claimed, so a driver's own refusal is a fault. */
static bool is_beyond_the_device(kiln_status status)
{
    return status == KILN_ERR_UNSUPPORTED && !strstr(kiln_last_error(), "the driver reports");
}

/* A case that is skipped does not keep a later one from failing. */
static kiln_status run_cases(selftest *test, kiln_selftest_check *check, const kn_selftest_check *chosen)
{
    check->outcome = KILN_SELFTEST_PASSED;
    for (size_t i = 0; i < chosen->case_count && check->outcome != KILN_SELFTEST_FAILED; i++) {
        KILN_TRY(report_progress(test, (double)i / (double)chosen->case_count));
        kn_case current = {.type = check->type, .op = chosen->op, .index = i, .random = i};
        kiln_status status = run_case(test, &current, chosen);
        bool failed = *current.mismatch || (status != KILN_OK && !is_beyond_the_device(status));
        if (failed || (status != KILN_OK && check->outcome == KILN_SELFTEST_PASSED)) {
            check->outcome = failed ? KILN_SELFTEST_FAILED : KILN_SELFTEST_SKIPPED;
            snprintf(test->reason, sizeof test->reason, "%s%s%s", current.shape, *current.shape ? ": " : "",
                     *current.mismatch ? current.mismatch : kiln_last_error());
        }
        kn_case_release(&current);
        if (status == KILN_ERR_CANCELLED) /* The callback of the open params has cancelled. */
            return status;
        if (failed && status != KILN_OK && status != KILN_ERR_NOT_CONVERGED && status != KILN_ERR_BUILD_FAILED)
            kiln_close(&test->context);
    }
    return KILN_OK;
}

static kiln_status run_check(selftest *test, const kn_selftest_check *chosen, kiln_type type)
{
    const kiln_selftest_params *params = &test->params;
    kiln_selftest_check check = {chosen->name, type, test->opening.family, KILN_SELFTEST_NOT_RUN, test->reason, 0};
    double start = kn_now();
    *test->reason = '\0';
    if (start - test->start >= params->seconds) {
        check.reason = "the time ran out";
    } else {
        if (params->starting)
            params->starting(params->report_user, &check);
        KILN_TRY(run_cases(test, &check, chosen));
        check.seconds = kn_now() - start;
    }
    kiln_selftest_totals *totals = test->totals;
    size_t *counts[] = {&totals->passed, &totals->failed, &totals->skipped, &totals->not_run};
    ++*counts[check.outcome];
    test->ended++;
    if (params->report)
        params->report(params->report_user, &check);
    return KILN_OK;
}

static kiln_status run_family(selftest *test, kiln_family family)
{
    test->opening.family = family;
    for (size_t i = 0; i < KN_COUNT_OF(types_in_order); i++)
        for (size_t j = 0; check_at(j); j++)
            if (is_wanted(&test->params, check_at(j), types_in_order[i]))
                KILN_TRY(run_check(test, check_at(j), types_in_order[i]));
    kiln_close(&test->context);
    return KILN_OK;
}

/* Later openings go by the device's id, so that one that has gone is not replaced by the next best. */
static kiln_status run_families(selftest *test)
{
    KILN_TRY(kiln_open(&test->context, &test->opening));
    KILN_TRY(kn_copy_text(&test->device_id, kiln_context_device(test->context)->id));
    test->opening.device = test->device_id;
    kiln_family own = kiln_context_hints(test->context)->family;
    bool runs_both = test->params.both_families && kiln_context_device(test->context)->has_compiler;
    test->planned *= runs_both ? 2 : 1;
    /* A GPU that was left to Kiln would hand the SVM's small cases to the host device. */
    if (kiln_context_device(test->context)->kind != KILN_DEVICE_CPU)
        kiln_close(&test->context);
    KILN_TRY(run_family(test, own));
    if (runs_both)
        KILN_TRY(run_family(test, own == KILN_FAMILY_CPU ? KILN_FAMILY_GPU : KILN_FAMILY_CPU));
    return report_progress(test, 0);
}

kiln_status kiln_selftest(kiln_selftest_totals *totals, const kiln_open_params *open_params,
                          const kiln_selftest_params *params)
{
    KN_REQUIRE("selftest", totals);
    *totals = (kiln_selftest_totals){0};
    selftest test = {
        .params = KILN_SELFTEST_PARAMS_INIT, .opening = KILN_OPEN_PARAMS_INIT, .totals = totals, .start = kn_now()};
    KILN_TRY(kn_take_params("selftest", &test.params, params));
    KILN_TRY(kn_take_params("selftest", &test.opening, open_params));
    KILN_TRY(plan(&test));
    kiln_status status = run_families(&test);
    kiln_close(&test.context);
    free(test.device_id);
    return status;
}
