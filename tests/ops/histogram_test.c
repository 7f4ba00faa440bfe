#include "reference/histogram.h"

#include <float.h>
#include <inttypes.h>

typedef struct range {
    bool given;
    double low;
    double high;
} range;

static const range of_data = {false, 0, 0};

/* Checks the edges, the counts and the outliers, and gives the counts for the caller to free. */
static int64_t *check_histogram(rng *random, const float *values, shape of, layout kind, size_t bins, range span)
{
    view in = view_create(KILN_F32, of, kind, random, values);
    view counts = view_create(KILN_I64, (shape){1, {(int64_t)bins}}, kind, random, NULL);
    view edges = view_create(KILN_F32, (shape){1, {(int64_t)bins + 1}}, kind, random, NULL);
    view outliers = view_create(KILN_I64, (shape){1, {3}}, kind, random, NULL);
    const kiln_histogram_params params = {sizeof params, span.given ? KILN_RANGE_GIVEN : KILN_RANGE_OF_DATA,
                                          span.low,      span.high,
                                          &edges.tensor, &outliers.tensor};
    assert_ok(kiln_histogram(queue, &counts.tensor, &in.tensor, &params));

    if (!span.given)
        reference_range(&span.low, &span.high, values, in.count);
    float *expected_edges = test_alloc(bins + 1, sizeof(float));
    int64_t *expected = test_alloc(bins + 3, sizeof(int64_t));
    reference_edges(expected_edges, bins, span.low, span.high);
    reference_histogram(expected, expected + bins, expected_edges, bins, values, in.count);
    float *got_edges = view_read(&edges);
    int64_t *got = view_read(&counts);
    int64_t *got_outliers = view_read(&outliers);
    for (size_t i = 0; i <= bins; i++)
        require(got_edges[i] == expected_edges[i], "edge %zu of %zu over %a to %a is %a, not %a", i, bins, span.low,
                span.high, (double)got_edges[i], (double)expected_edges[i]);
    for (size_t i = 0; i < bins + 3; i++) {
        int64_t count = i < bins ? got[i] : got_outliers[i - bins];
        require(count == expected[i], "count %zu of %zu over %a to %a is %" PRId64 ", not %" PRId64 " (%s)", i, bins,
                span.low, span.high, count, expected[i], in.description);
    }
    free(expected_edges);
    free(expected);
    free(got_edges);
    free(got_outliers);
    view_destroy(&in);
    view_destroy(&counts);
    view_destroy(&edges);
    view_destroy(&outliers);
    return got;
}

static int64_t *check_line(const float *values, size_t count, size_t bins, range span)
{
    rng random = {count};
    return check_histogram(&random, values, (shape){1, {(int64_t)count}}, DENSE, bins, span);
}

static void random_shapes_layouts_bins_and_slices(void **state)
{
    (void)state;
    static const size_t bin_counts[] = {1, 256, 4350, 2, 3, 10, 133, 1000, 4349, 70001};
    rng random = {1};
    for (size_t round = 0; round < (small_cases_only() ? 3 : 120); round++) {
        shape of = {.rank = (int)rng_between(&random, 0, 3)};
        for (int axis = 0; axis < of.rank; axis++)
            of.extents[axis] = rng_between(&random, 1,
                                           of.rank == 1   ? 9000
                                           : of.rank == 2 ? 300
                                                          : 12) /
                               (small_cases_only() ? 4 : 1);
        float *values = random_floats(&random, shape_count(of), 5, rng_between(&random, 0, 1));
        range span = {rng_between(&random, 0, 1), rng_uniform(&random, -6, 0), rng_uniform(&random, 0, 6)};
        set_slice_elements(round % 7 ? 0 : (uint32_t)rng_between(&random, 1000, 5000));
        layout kind = (layout)rng_between(&random, 0, LAYOUT_COUNT - 1);
        free(check_histogram(&random, values, of, kind, bin_counts[round % KN_COUNT_OF(bin_counts)], span));
        free(values);
    }
    set_slice_elements(0);
}

/* Each edge, and the floats on either side of it, again and again. */
static void check_around_edges(size_t bins, double low, double high, size_t count)
{
    float *edges = test_alloc(bins + 1, sizeof *edges);
    float *values = test_alloc(count, sizeof *values);
    reference_edges(edges, bins, low, high);
    for (size_t i = 0; i < count; i++) {
        float edge = edges[i / 3 * 7919 % (bins + 1)];
        values[i] = i % 3 ? nextafterf(edge, i % 3 == 1 ? INFINITY : -INFINITY) : edge;
    }
    free(check_line(values, count, bins, (range){true, low, high}));
    free(edges);
    free(values);
}

static void values_on_and_beside_edges(void **state)
{
    (void)state;
    static const double ranges[][2] = {{0.9, 1.1},      {1e-44, 9e-43}, {-3e38, 3e38},   {0, 1},         {-1, 1},
                                       {10000, 10001},  {1, 1.0000002}, {-1e-38, 2e-38}, {1e30, 1e30},   {5, 5},
                                       {-1e-300, 1e10}, {0, 255},       {0, FLT_MAX},    {-1e-50, 1e-50}};
    for (size_t i = 0; i < (small_cases_only() ? 3 : KN_COUNT_OF(ranges)); i++) {
        check_around_edges(10, ranges[i][0], ranges[i][1], 4200);
        if (!small_cases_only())
            check_around_edges(1999, ranges[i][0], ranges[i][1], 30000);
    }
}

static void random_ranges_of_every_magnitude(void **state)
{
    (void)state;
    rng random = {2};
    for (int round = 0; round < (small_cases_only() ? 3 : 300); round++) {
        int exponent = (int)rng_between(&random, -140, 100);
        double low = ldexp(rng_uniform(&random, -1, 1), exponent);
        double width = ldexp(rng_uniform(&random, 0, 1), exponent + (int)rng_between(&random, -26, 26));
        check_around_edges((size_t)rng_between(&random, 1, 300), low, low + width, 900);
    }
}

static void integers_on_edges_fall_in_their_own_bins(void **state)
{
    (void)state;
    const float values[] = {116, 117, 118, 119, 120, 121, 122, 123, 124, 125, 126, 127, 128};
    int64_t *counts = check_line(values, KN_COUNT_OF(values), 151, (range){true, 0, 151});
    for (int bin = 0; bin < 151; bin++)
        assert_int_equal(counts[bin], bin >= 116 && bin <= 128);
    free(counts);
}

static void range_of_extreme_constant_or_absent_data(void **state)
{
    (void)state;
    int64_t *counts = check_line((float[]){2.7771e38f, -1.7855e38f}, 2, 3, of_data);
    assert_memory_equal(counts, ((int64_t[]){1, 0, 1}), 3 * sizeof *counts);
    free(counts);
    counts = check_line((float[]){7, 7, NAN, INFINITY}, 4, 3, of_data);
    assert_memory_equal(counts, ((int64_t[]){0, 2, 0}), 3 * sizeof *counts);
    free(counts);
    free(check_line((float[]){NAN, -INFINITY}, 2, 4, of_data));
    free(check_line((float[]){-0.0f, 0.0f}, 2, 4, of_data));
    free(check_line((float[]){1e-45f, -3e-45f, 0}, 3, 4, of_data));
    free(check_line((float[]){0}, 0, 4, of_data));
}

static void large_inputs_and_the_most_bins(void **state)
{
    (void)state;
    skip_if_small();
    rng random = {3};
    const size_t count = 3000001;
    float *values = random_floats(&random, count, 4, true);
    free(check_line(values, count, 256, (range){true, -3, 3}));
    free(check_line(values, count, 20000, (range){true, -3, 3}));
    free(check_line(values, count / 10, KILN_HISTOGRAM_MAX_BINS, (range){true, -4, 4}));
    free(values);
}

static void one_bin_counts_past_what_a_float_can(void **state)
{
    (void)state;
    skip_if_small();
    kiln_tensor in;
    kiln_tensor counts;
    assert_ok(kiln_tensor_create(context, &in, KILN_F32, 2, (int64_t[]){1, 4096}, (float[4096]){0}));
    assert_ok(kiln_tensor_create(context, &counts, KILN_I64, 1, (int64_t[]){3}, NULL));
    in.shape[0] = 4099;
    in.strides[0] = 0;
    assert_ok(kiln_histogram(queue, &counts, &in, NULL));
    int64_t got[3];
    assert_ok(kiln_read(queue, got, counts.buffer, 0, sizeof got));
    assert_memory_equal(got, ((int64_t[]){0, INT64_C(4099) * 4096, 0}), sizeof got);
}

static void bad_ranges_and_outputs_are_refused(void **state)
{
    (void)state;
    kiln_tensor in;
    kiln_tensor counts;
    assert_ok(kiln_tensor_create(context, &in, KILN_F32, 1, (int64_t[]){8}, NULL));
    assert_ok(kiln_tensor_create(context, &counts, KILN_I64, 1, (int64_t[]){4}, NULL));
    kiln_histogram_params params = {sizeof params, KILN_RANGE_GIVEN, 2, 1.5, NULL, NULL};
    assert_fails(kiln_histogram(queue, &counts, &in, &params), KILN_ERR_INVALID_ARGUMENT, "from 2 to 1.5 is reversed");
    params.high = 1e39;
    assert_fails(kiln_histogram(queue, &counts, &in, &params), KILN_ERR_INVALID_ARGUMENT, "is not finite");
    params.high = (double)NAN;
    assert_fails(kiln_histogram(queue, &counts, &in, &params), KILN_ERR_INVALID_ARGUMENT, "is not finite");
    params = (kiln_histogram_params)KILN_HISTOGRAM_PARAMS_INIT;
    params.edges = &in;
    assert_fails(kiln_histogram(queue, &counts, &in, &params), KILN_ERR_INVALID_ARGUMENT,
                 "edges has shape [8]; it must be [5]");
    assert_fails(kiln_histogram(queue, &in, &in, NULL), KILN_ERR_UNSUPPORTED, "counts is f32; it must be i64");
    counts.shape[0] = 0;
    assert_fails(kiln_histogram(queue, &counts, &in, NULL), KILN_ERR_INVALID_ARGUMENT, "1 to 16777216 bins");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_shapes_layouts_bins_and_slices),
        cmocka_unit_test(values_on_and_beside_edges),
        cmocka_unit_test(random_ranges_of_every_magnitude),
        cmocka_unit_test(integers_on_edges_fall_in_their_own_bins),
        cmocka_unit_test(range_of_extreme_constant_or_absent_data),
        cmocka_unit_test(large_inputs_and_the_most_bins),
        cmocka_unit_test(one_bin_counts_past_what_a_float_can),
        cmocka_unit_test(bad_ranges_and_outputs_are_refused),
    };
    return RUN_FOR_EACH_VARIANT(tests);
}
