#include "reference/histogram.h"

#include "ops/common/tensor.h"

#include <inttypes.h>

enum {
    OUTLIER_KINDS = 3
};

double *reference_edges(kiln_type type, size_t bins, double low, double high)
{
    if (low == high) {
        low -= 0.5;
        high += 0.5;
    }
    /* Where NumPy's width overflows, halves give what it would without a limit to the exponent. */
    double unit = isinf(high - low) ? 2 : 1;
    double step = (high / unit - low / unit) / (double)bins;
    kiln_type edge_type = kn_is_float(type) ? type : KILN_F64;
    double *edges = test_alloc(bins + 1, sizeof *edges);
    for (size_t i = 0; i <= bins; i++) {
        volatile double offset = (double)i * step; /* rounded by itself, as in NumPy */
        any_element edge;
        set_number(edge_type, &edge, 0, i < bins ? fmin((offset + low / unit) * unit, high) : high);
        edges[i] = number_at(edge_type, &edge, 0);
    }
    return edges;
}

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

/* To the nearest f16 or f32, as if the type had no greatest exponent. */
static double rounded_as(kiln_type type, double value)
{
    int exponent = 0;
    frexp(value, &exponent);
    int last_place = type == KILN_F16 ? KN_MAX(exponent - 11, -24) : KN_MAX(exponent - 24, -149);
    return ldexp(nearbyint(ldexp(value, -last_place)), last_place);
}

/* NumPy 2's arithmetic for the range of f16 or f32 data. NULL where that has no step, or cannot number the edges. */
static double *edges_in_type(kiln_type type, size_t bins, double low, double high)
{
    double widening = low == high ? 0.5 : 0;
    low = rounded_as(type, low - widening);
    high = rounded_as(type, high + widening);
    double step = rounded_as(type, rounded_as(type, high - low) / rounded_as(type, (double)bins));
    if (step == 0 || (type == KILN_F16 && bins > 2049))
        return NULL;
    double *edges = test_alloc(bins + 1, sizeof *edges);
    for (size_t i = 0; i <= bins; i++)
        edges[i] = i < bins ? fmin(rounded_as(type, rounded_as(type, (double)i * step) + low), high) : high;
    return edges;
}

static double *edges_of_data(kiln_type type, size_t bins, const double *in, size_t count)
{
    double low = (double)INFINITY;
    double high = -(double)INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (isfinite(in[i])) {
            low = fmin(low, in[i]);
            high = fmax(high, in[i]);
        }
    }
    if (low > high)
        return reference_edges(type, bins, 0, 1);
    double *edges = type == KILN_F16 || type == KILN_F32 ? edges_in_type(type, bins, low, high) : NULL;
    return edges ? edges : reference_edges(type, bins, low, high);
}

static void count_value(int64_t *counts, int64_t *outliers, const double *edges, size_t bins, bool clamps, double value)
{
    if (!(value >= edges[0] && value <= edges[bins])) {
        outliers[isnan(value) ? 2 : value > edges[bins]]++;
        if (!clamps || isnan(value))
            return;
    }
    size_t bin = 0;
    for (size_t step = (size_t)1 << kn_log2_up(bins); step > 0; step /= 2)
        bin += bin + step < bins && edges[bin + step] <= value ? step : 0;
    counts[bin]++;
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
        require(number_at(got->tensor.type, stored, i) == expected[i], "%s edge %zu of %zu over %a to %a is %a, not %a",
                kiln_type_name(got->tensor.type), i, got->count, expected[0], expected[got->count - 1],
                number_at(got->tensor.type, stored, i), expected[i]);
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
    int64_t *expected = test_alloc(channels * (bins + OUTLIER_KINDS), sizeof *expected);
    int64_t *expected_outliers = expected + channels * bins;
    bool accumulates = params.flags & KILN_HISTOGRAM_ACCUMULATE;
    for (size_t i = 0; accumulates && i < channels * (bins + OUTLIER_KINDS); i++)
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

    double *numbers = numbers_from(tried.type, tried.values, in.count);
    double *spaced = NULL;
    if (params.range != KILN_HISTOGRAM_RANGE_EDGES) {
        spaced = params.range == KILN_HISTOGRAM_RANGE_GIVEN ? reference_edges(tried.type, bins, params.low, params.high)
                                                            : edges_of_data(tried.type, bins, numbers, in.count);
        require_edges(&edges, spaced);
    }
    const double *limits = spaced ? spaced : params.given_edges;
    for (size_t i = 0; i < in.count; i++)
        count_value(expected + i % channels * bins, expected_outliers + i % channels * OUTLIER_KINDS, limits, bins,
                    params.flags & KILN_HISTOGRAM_CLAMP, numbers[i]);
    require_counts("count", &counts, expected, &in, &tried, limits);
    require_counts("outlier total", &outliers, expected_outliers, &in, &tried, limits);
    free(numbers);
    free(spaced);
    view_destroy(&in);
    view_destroy(&counts);
    view_destroy(&edges);
    view_destroy(&outliers);
    return expected;
}
