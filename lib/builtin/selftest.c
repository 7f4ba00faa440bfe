/* The self-test: which checks there are, and running those that are asked for. */
#include "builtin/checks.h"

#include "base/number.h"
#include "os/os.h"

#include <kiln/selftest.h>

#include <string.h>

#define ONLY(type) (1u << (type))
#define FLOATS (ONLY(KILN_F16) | ONLY(KILN_F32) | ONLY(KILN_F64))
#define QUANTIZED (ONLY(KILN_U8) | ONLY(KILN_I8) | ONLY(KILN_I16))
#define F16_F32 (ONLY(KILN_F16) | ONLY(KILN_F32))
#define ANY_TYPE (2 * ONLY(KILN_F64) - ONLY(KILN_U8))

typedef struct entry {
    const char *name;
    const kn_cases *cases;
    int op;
    unsigned types;
} entry;

/* clang-format off */
#define SVM_ENTRY(name, type, kernel) {name, &kn_svm_cases, KN_SVM_OP(type, kernel), ONLY(KILN_F32) | ONLY(KILN_F64)}
#define SVM_ENTRIES(name, type)                                     \
    SVM_ENTRY("svm-" name "-linear", type, KILN_SVM_LINEAR),         \
    SVM_ENTRY("svm-" name "-polynomial", type, KILN_SVM_POLYNOMIAL), \
    SVM_ENTRY("svm-" name "-rbf", type, KILN_SVM_RBF),               \
    SVM_ENTRY("svm-" name "-sigmoid", type, KILN_SVM_SIGMOID),       \
    SVM_ENTRY("svm-" name "-precomputed", type, KILN_SVM_PRECOMPUTED)
/* clang-format on */

static const entry entries[] = {
    {"max", &kn_elementwise_cases, KILN_OP_MAX, ANY_TYPE},
    {"min", &kn_elementwise_cases, KILN_OP_MIN, ANY_TYPE},
    {"fmax", &kn_elementwise_cases, KILN_OP_FMAX, ANY_TYPE},
    {"fmin", &kn_elementwise_cases, KILN_OP_FMIN, ANY_TYPE},
    {"add", &kn_elementwise_cases, KILN_OP_ADD, ANY_TYPE},
    {"sub", &kn_elementwise_cases, KILN_OP_SUB, ANY_TYPE},
    {"mul", &kn_elementwise_cases, KILN_OP_MUL, ANY_TYPE},
    {"div", &kn_elementwise_cases, KILN_OP_DIV, ANY_TYPE},
    {"quantized-max", &kn_quantized_cases, KILN_OP_MAX, QUANTIZED},
    {"quantized-min", &kn_quantized_cases, KILN_OP_MIN, QUANTIZED},
    {"convert", &kn_convert_cases, 0, ANY_TYPE},
    {"reduce-max", &kn_reduce_cases, KILN_REDUCE_MAX, ANY_TYPE},
    {"reduce-min", &kn_reduce_cases, KILN_REDUCE_MIN, ANY_TYPE},
    {"reduce-sum", &kn_reduce_cases, KILN_REDUCE_SUM, ANY_TYPE},
    {"argmax", &kn_reduce_cases, KILN_REDUCE_ARGMAX, ANY_TYPE},
    {"argmin", &kn_reduce_cases, KILN_REDUCE_ARGMIN, ANY_TYPE},
    {"softmax", &kn_softmax_cases, 0, FLOATS},
    {"softmax-gradient", &kn_gradient_cases, 0, FLOATS},
    {"log-softmax", &kn_softmax_cases, KILN_SOFTMAX_LOG, FLOATS},
    {"log-softmax-gradient", &kn_gradient_cases, KILN_SOFTMAX_LOG, FLOATS},
    {"histogram", &kn_histogram_cases, 0, ANY_TYPE},
    {"stats", &kn_stats_cases, 0, ANY_TYPE},
    {"matmul", &kn_matmul_cases, 0, ONLY(KILN_F32)},
    {"conv-direct", &kn_conv_cases, KILN_CONV_DIRECT, F16_F32},
    {"conv-implicit-gemm", &kn_conv_cases, KILN_CONV_IMPLICIT_GEMM, F16_F32},
    {"conv-im2col", &kn_conv_cases, KILN_CONV_IM2COL, F16_F32},
    {"conv-winograd", &kn_conv_cases, KILN_CONV_WINOGRAD, F16_F32},
    {"conv-clblast", &kn_conv_cases, KILN_CONV_CLBLAST, F16_F32},
    SVM_ENTRIES("c-svc", KILN_SVM_C_SVC),
    SVM_ENTRIES("nu-svc", KILN_SVM_NU_SVC),
    SVM_ENTRIES("one-class", KILN_SVM_ONE_CLASS),
    SVM_ENTRIES("epsilon-svr", KILN_SVM_EPSILON_SVR),
    SVM_ENTRIES("nu-svr", KILN_SVM_NU_SVR),
};

/* The most used come first, in case the time runs out. */
static const kiln_type types_in_order[] = {KILN_F32, KILN_F16, KILN_U8,  KILN_F64, KILN_I32, KILN_I64,
                                           KILN_I8,  KILN_U16, KILN_I16, KILN_U32, KILN_U64};

typedef struct selftest {
    kiln_selftest_params params;
    kiln_open_params opening;
    char *device_id;
    kiln_context *context; /* NULL after an error, which may have stuck to it */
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

const char *kiln_selftest_name_at(size_t index)
{
    return index < KN_COUNT_OF(entries) ? entries[index].name : NULL;
}

/* Choosing */

static bool matches(const entry *candidate, const char *name)
{
    size_t length = strlen(name);
    return strncmp(candidate->name, name, length) == 0 && (!candidate->name[length] || candidate->name[length] == '-');
}

static bool is_wanted(const kiln_selftest_params *params, const entry *candidate, kiln_type type)
{
    bool named = params->name_count == 0;
    bool typed = params->type_count == 0;
    for (size_t i = 0; i < params->name_count; i++)
        named = named || matches(candidate, params->names[i]);
    for (size_t i = 0; i < params->type_count; i++)
        typed = typed || params->types[i] == type;
    return named && typed && (candidate->types & ONLY(type));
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
        while (found < KN_COUNT_OF(entries) && !matches(&entries[found], params->names[i]))
            found++;
        if (found == KN_COUNT_OF(entries))
            return KN_INVALID("selftest: there is no check \"%s\"", params->names[i]);
    }
    return KILN_OK;
}

static kiln_status plan(selftest *test)
{
    KILN_TRY(check_params(&test->params));
    for (size_t i = 0; i < KN_COUNT_OF(entries); i++)
        for (kiln_type type = KILN_U8; type <= KILN_F64; type++)
            if (is_wanted(&test->params, &entries[i], type))
                test->planned += test->params.both_families ? 2 : 1;
    return test->planned ? KILN_OK : KN_INVALID("selftest: none of those checks is for those types");
}

/* Running */

static kiln_status report_progress(const selftest *test, double of_this_check)
{
    return kn_report_progress("selftest", test->params.progress, test->params.progress_user,
                              ((double)test->ended + of_this_check) / (double)test->planned);
}

static kiln_status run_case(selftest *test, kn_exam *exam, const entry *chosen)
{
    if (!test->context)
        KILN_TRY(kiln_open(&test->context, &test->opening));
    const kiln_device_info *device = kiln_context_device(test->context);
    if (test->opening.family == KILN_FAMILY_CPU && device->loop_cap)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "the cpu family needs longer loops than the driver runs");
    if (exam->type == KILN_F64 && !device->has_double)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "the device has no double");
    exam->queue = kiln_default_queue(test->context);
    return chosen->cases->run(exam);
}

/* Kiln asks a driver only for what it has claimed, so a driver's own refusal is a fault. */
static bool is_beyond_the_device(kiln_status status)
{
    return status == KILN_ERR_UNSUPPORTED && !strstr(kiln_last_error(), "the driver reports");
}

/* A case that is skipped does not keep a later one from failing. */
static kiln_status run_cases(selftest *test, kiln_selftest_check *check, const entry *chosen)
{
    check->outcome = KILN_SELFTEST_PASSED;
    for (size_t i = 0; i < chosen->cases->count && check->outcome != KILN_SELFTEST_FAILED; i++) {
        KILN_TRY(report_progress(test, (double)i / (double)chosen->cases->count));
        kn_exam exam = {.type = check->type, .op = chosen->op, .number = i, .random = i};
        kiln_status status = run_case(test, &exam, chosen);
        bool failed = *exam.mistake || (status != KILN_OK && !is_beyond_the_device(status));
        if (failed || (status != KILN_OK && check->outcome == KILN_SELFTEST_PASSED)) {
            check->outcome = failed ? KILN_SELFTEST_FAILED : KILN_SELFTEST_SKIPPED;
            snprintf(test->reason, sizeof test->reason, "%s%s%s", exam.shape, *exam.shape ? ": " : "",
                     *exam.mistake ? exam.mistake : kiln_last_error());
        }
        kn_exam_release(&exam);
        if (status == KILN_ERR_CANCELLED) /* by the callback of the open params */
            return status;
        if (failed && status != KILN_OK && status != KILN_ERR_NOT_CONVERGED && status != KILN_ERR_BUILD_FAILED)
            kiln_close(&test->context);
    }
    return KILN_OK;
}

static kiln_status run_check(selftest *test, const entry *chosen, kiln_type type)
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
        for (size_t j = 0; j < KN_COUNT_OF(entries); j++)
            if (is_wanted(&test->params, &entries[j], types_in_order[i]))
                KILN_TRY(run_check(test, &entries[j], types_in_order[i]));
    kiln_close(&test->context);
    return KILN_OK;
}

/* Later openings go by the device's id, so that one that has gone is not replaced by the next best. */
static kiln_status run_families(selftest *test)
{
    KILN_TRY(kiln_open(&test->context, &test->opening));
    test->opening.device = test->device_id = kn_format("%s", kiln_context_device(test->context)->id);
    if (!test->device_id)
        return KILN_ERR_OUT_OF_MEMORY;
    kiln_family own = kiln_context_hints(test->context)->family;
    KILN_TRY(run_family(test, own));
    if (test->params.both_families)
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
