/* The descriptor of the histogram, with its self-test. */
#include "ops/common/op.h"
#include "ops/histogram/histogram.h"
#include "ops/histogram/reference.h"

typedef struct binning {
    int64_t shape[2]; /* Several columns are channels. */
    int64_t bins;
    kiln_histogram_range range;
} binning;

/* The last has more bins than a work-group's local memory holds. */
static const binning binnings[] = {{{1031, 1}, 20, KILN_HISTOGRAM_RANGE_OF_DATA},
                                   {{70001, 1}, 256, KILN_HISTOGRAM_RANGE_GIVEN},
                                   {{4099, 1}, 37, KILN_HISTOGRAM_RANGE_EDGES},
                                   {{2063, 3}, 64, KILN_HISTOGRAM_RANGE_GIVEN},
                                   {{9001, 1}, 10007, KILN_HISTOGRAM_RANGE_OF_DATA}};

typedef struct histogram {
    kiln_histogram_params params;
    size_t bins;
    double *expected_edges;
    kn_array in;
    kn_array counts;
    kn_array outliers;
    kn_array edges;
} histogram;

/* A given range leaves values out at both ends. Given edges make ever wider bins. */
static void choose_range(histogram *work, kiln_histogram_range kind)
{
    kiln_histogram_params *params = &work->params;
    double range[2];
    kn_finite_range(range, &work->in.tensor, work->in.values);
    double margin = (range[1] - range[0]) / 9;
    params->range = kind;
    params->low = range[0] + margin / 1000;
    params->high = range[1] - margin;
    params->edges = kind == KILN_HISTOGRAM_RANGE_EDGES ? NULL : &work->edges.tensor;
    if (kind != KILN_HISTOGRAM_RANGE_EDGES)
        return;
    for (size_t i = 0; i <= work->bins; i++)
        work->expected_edges[i] = params->low + pow((double)i / (double)work->bins, 2) * (params->high - params->low);
    params->given_edges = work->expected_edges;
    params->given_edge_count = work->bins + 1;
}

static kiln_status expect_results(kn_case *test, histogram *work)
{
    int64_t *counts = NULL;
    KILN_TRY(KN_CASE_NEW(test, counts, work->counts.count + work->outliers.count));
    int64_t *outliers = counts + work->counts.count;
    KILN_TRY(kn_array_download(test, &work->counts));
    KILN_TRY(kn_array_download(test, &work->outliers));
    KILN_TRY(kn_array_download(test, &work->edges));
    kn_histogram_reference(counts, outliers, work->expected_edges, work->bins, &work->in.tensor, work->in.values,
                           &work->params);
    for (size_t i = 0; i < work->counts.count; i++)
        kn_expect_element(test, "bin", &work->counts, i, (kn_expected){.integer = (uint64_t)counts[i]});
    for (size_t i = 0; i < work->outliers.count; i++)
        kn_expect_element(test, "outlier count", &work->outliers, i, (kn_expected){.integer = (uint64_t)outliers[i]});
    for (size_t i = 0; work->params.edges && i <= work->bins; i++)
        kn_expect_element(test, "edge", &work->edges, i, (kn_expected){.value = work->expected_edges[i]});
    return KILN_OK;
}

static kiln_status check_histogram(kn_case *test)
{
    const binning *wanted = &binnings[test->index];
    int64_t channels = wanted->shape[1];
    int rank = channels > 1 ? 2 : 1;
    histogram work = {.params = KILN_HISTOGRAM_PARAMS_INIT, .bins = (size_t)wanted->bins};
    KILN_TRY(kn_array_random(test, &work.in, test->type, 2, wanted->shape, -4, 4));
    kn_case_describe(test, "%s into %zu bins", kn_shape_of(&work.in.tensor).text, work.bins);
    kn_array_add_specials(test, &work.in);
    KILN_TRY(kn_array_upload(test, &work.in));
    KILN_TRY(kn_array_output(test, &work.counts, KILN_I64, rank, (int64_t[]){channels, wanted->bins} + 2 - rank));
    KILN_TRY(kn_array_output(test, &work.outliers, KILN_I64, rank, (int64_t[]){channels, KN_OUTLIER_KINDS} + 2 - rank));
    KILN_TRY(kn_array_output(test, &work.edges, kn_histogram_edge_type(test->type), 1, (int64_t[]){wanted->bins + 1}));
    KILN_TRY(KN_CASE_NEW(test, work.expected_edges, work.bins + 1));
    choose_range(&work, wanted->range);
    work.params.flags = channels > 1 ? KILN_HISTOGRAM_CHANNELS : 0;
    work.params.outliers = &work.outliers.tensor;
    KILN_TRY(kiln_histogram(test->queue, &work.counts.tensor, &work.in.tensor, &work.params));
    return expect_results(test, &work);
}

static const kn_selftest_check check = {"histogram", check_histogram, KN_COUNT_OF(binnings), 0, KN_ALL_TYPES};
static const kn_op_program program = {.op = "histogram", .builtin = &kn_histogram_program};

const kn_op kn_histogram_op = {&program, 1, &check, 1, {0}};
