/* The descriptor of a tensor's statistics, with their self-test. */
#include "ops/common/op.h"
#include "ops/histogram/reference.h"
#include "ops/stats/many.h"
#include "ops/stats/reference.h"

enum {
    BINS = 20
};

/* The range is that of float data. The last lies far from zero, where a plain sum of squares would cancel. */
static const struct sample {
    int64_t count;
    double low;
    double high;
} samples[] = {{37, -4, 4}, {4099, -1, 3}, {70001, 1000, 1008}};

static void expect_results(kn_case *test, const kn_array *summary, const kn_array *counts, const kn_array *in)
{
    double expected[KILN_SUMMARY_LENGTH];
    kn_stats_reference(expected, &in->tensor, in->values);
    for (size_t i = 0; i < KILN_SUMMARY_LENGTH; i++)
        kn_expect_element(test, "statistic", summary, i, kn_stats_expected(expected, (kiln_stat)i, test->type));
    int64_t bins[BINS] = {0};
    kn_histogram_reference(bins, (int64_t[KN_OUTLIER_KINDS]){0}, (double[BINS + 1]){0}, BINS, &in->tensor, in->values,
                           &(kiln_histogram_params)KILN_HISTOGRAM_PARAMS_INIT);
    for (size_t i = 0; i < BINS; i++)
        kn_expect_element(test, "bin", counts, i, (kn_expected){.integer = (uint64_t)bins[i]});
}

static kiln_status check_stats(kn_case *test)
{
    const struct sample *sample = &samples[test->index];
    kn_array in;
    kn_array summary;
    kn_array counts;
    KILN_TRY(kn_array_random(test, &in, test->type, 1, &sample->count, sample->low, sample->high));
    kn_case_describe(test, "%s", kn_shape_of(&in.tensor).text);
    kn_array_add_specials(test, &in);
    KILN_TRY(kn_array_upload(test, &in));
    KILN_TRY(kn_array_output(test, &summary, KILN_F64, 1, (int64_t[]){KILN_SUMMARY_LENGTH}));
    KILN_TRY(kn_array_output(test, &counts, KILN_I64, 1, (int64_t[]){BINS}));
    kiln_stats_params params = KILN_STATS_PARAMS_INIT;
    params.counts = &counts.tensor;
    KILN_TRY(kiln_stats(test->queue, &summary.tensor, &in.tensor, &params));
    KILN_TRY(kn_array_download(test, &summary));
    KILN_TRY(kn_array_download(test, &counts));
    expect_results(test, &summary, &counts, &in);
    return KILN_OK;
}

static const kn_selftest_check check = {"stats", check_stats, KN_COUNT_OF(samples), 0, KN_ALL_TYPES};
static const kn_op_program program = {.op = "stats", .builtin = &kn_stats_program, .callee = {"histogram", 0}};

const kn_op kn_stats_op = {&program, 1, &check, 1, {0}};
