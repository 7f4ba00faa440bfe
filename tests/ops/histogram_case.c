#include "ops/histogram_case.h"

#include "ops/histogram/reference.h"

#include <inttypes.h>

kiln_histogram_params over_range(double low, double high)
{
    return (kiln_histogram_params){
        .size = sizeof(kiln_histogram_params), .range = KILN_HISTOGRAM_RANGE_GIVEN, .low = low, .high = high};
}

kiln_histogram_params over_edges(const double *edges, size_t bins)
{
    return (kiln_histogram_params){.size = sizeof(kiln_histogram_params),
                                   .range = KILN_HISTOGRAM_RANGE_EDGES,
                                   .given_edges = edges,
                                   .given_edge_count = bins + 1};
}

static view view_like(const kiln_tensor *described, layout kind, rng *random, const void *values)
{
    shape of = {.rank = described->rank};
    memcpy(of.extents, described->shape, sizeof of.extents);
    return view_create(described->type, of, kind, random, values);
}

static void require_edges(const view *got, const double *expected)
{
    void *stored = view_read(got);
    for (size_t i = 0; i < got->count; i++)
        require(kn_number_at(got->tensor.type, stored, i) == expected[i],
                "%s edge %zu of %zu over %a to %a is %a, not %a", kiln_type_name(got->tensor.type), i, got->count,
                expected[0], expected[got->count - 1], kn_number_at(got->tensor.type, stored, i), expected[i]);
    free(stored);
}

static void require_counts(const char *role, const view *got, const int64_t *expected, const view *in,
                           const histogram_case *tried, const double *edges)
{
    int64_t *counts = view_read(got);
    for (size_t i = 0; i < got->count; i++)
        require(counts[i] == expected[i],
                "%s %zu is %" PRId64 ", not %" PRId64 " (%zu bins over %a to %a, range %d, flags %u, %s %s)", role, i,
                counts[i], expected[i], tried->bins, edges[0], edges[tried->bins], (int)tried->params.range,
                tried->params.flags, kiln_type_name(tried->type), in->description);
    free(counts);
}

int64_t *check_histogram(rng *random, histogram_case tried)
{
    kiln_histogram_params params = tried.params;
    size_t bins = tried.bins;
    size_t channels = params.flags & KILN_HISTOGRAM_CHANNELS ? (size_t)tried.of.extents[tried.of.rank - 1] : 1;
    int64_t *expected = test_alloc(channels * (bins + KN_OUTLIER_KINDS), sizeof *expected);
    int64_t *expected_outliers = expected + channels * bins;
    bool accumulates = params.flags & KILN_HISTOGRAM_ACCUMULATE;
    for (size_t i = 0; accumulates && i < channels * (bins + KN_OUTLIER_KINDS); i++)
        expected[i] = (int64_t)UINT32_MAX - rng_between(random, 0, 2);

    view in = view_create(tried.type, tried.of, tried.kind, random, tried.values);
    kiln_tensor described[3];
    assert_ok(kiln_histogram_check(kiln_context_device(context), &described[0], &described[1], &described[2],
                                   &in.tensor, (int64_t)bins, &params));
    view counts = view_like(&described[0], tried.kind, random, accumulates ? expected : NULL);
    view edges = view_like(&described[1], tried.kind, random, NULL);
    view outliers = view_like(&described[2], tried.kind, random, accumulates ? expected_outliers : NULL);
    params.edges = params.range == KILN_HISTOGRAM_RANGE_EDGES ? NULL : &edges.tensor;
    params.outliers = &outliers.tensor;
    assert_ok(kiln_histogram(queue, &counts.tensor, &in.tensor, &params));

    const kiln_tensor dense = dense_tensor(tried.type, tried.of);
    double *limits = test_alloc(bins + 1, sizeof *limits);
    kn_histogram_reference(expected, expected_outliers, limits, bins, &dense, tried.values, &params);
    if (params.edges)
        require_edges(&edges, limits);
    require_counts("count", &counts, expected, &in, &tried, limits);
    require_counts("outlier total", &outliers, expected_outliers, &in, &tried, limits);
    free(limits);
    view_destroy(&in);
    view_destroy(&counts);
    view_destroy(&edges);
    view_destroy(&outliers);
    return expected;
}
