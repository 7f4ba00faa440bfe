/* A tensor's statistics, against their reference. */
#include "support/numbers.h"
#include "support/programs.h"
#include "support/views.h"

#include "ops/stats/many.h"
#include "ops/stats/reference.h"

#include <float.h>

enum {
    BINS = 7
};

static const char *const names[KILN_SUMMARY_LENGTH] = {"count", "min",       "max", "mean",
                                                       "stdev", "magnitude", "nan", "inf"};

static void reference_stats(double *summary, const double *numbers, size_t count)
{
    const kiln_tensor dense = dense_tensor(KILN_F64, (shape){1, {(int64_t)count}});
    kn_stats_reference(summary, &dense, numbers);
}

static view output_view(kiln_type type, int64_t length, rng *random)
{
    return view_create(type, (shape){1, {length}}, random_layout(random), random, NULL);
}

/* The caller frees it. */
static double *summary_of(const view *in, const kiln_stats_params *params, rng *random)
{
    view summary = output_view(KILN_F64, KILN_SUMMARY_LENGTH, random);
    assert_ok(kiln_stats(queue, &summary.tensor, &in->tensor, params));
    double *got = view_read(&summary);
    view_destroy(&summary);
    return got;
}

static void require_summary(const double *got, const double *expected, const view *in, unsigned flags)
{
    static const unsigned flag_of[KILN_SUMMARY_LENGTH] = {[KILN_STAT_MEAN] = KILN_STATS_NO_MEAN,
                                                          [KILN_STAT_STDEV] = KILN_STATS_NO_STDEV,
                                                          [KILN_STAT_MEAN_MAGNITUDE] = KILN_STATS_NO_MEAN_MAGNITUDE};
    for (int i = 0; i < KILN_SUMMARY_LENGTH; i++) {
        kn_expected wanted = kn_stats_expected(expected, (kiln_stat)i, in->tensor.type);
        wanted.value = flags & flag_of[i] ? (double)NAN : wanted.value;
        require(kn_is_close(KILN_F64, got[i], wanted), "%s is %.17g, not %.17g (%s)", names[i], got[i], wanted.value,
                in->description);
    }
}

static void check_values(rng *random, kiln_type type, shape of, layout kind, const void *values)
{
    double expected[KILN_SUMMARY_LENGTH];
    double *numbers = numbers_from(type, values, shape_count(of));
    reference_stats(expected, numbers, shape_count(of));
    view in = view_create(type, of, kind, random, values);
    double *got = summary_of(&in, NULL, random);
    require_summary(got, expected, &in, 0);
    view_destroy(&in);
    free(got);
    free(numbers);
}

static void check_line(kiln_type type, const double *numbers, size_t count)
{
    rng random = {count};
    void *values = values_from(type, numbers, count);
    check_values(&random, type, (shape){1, {(int64_t)count}}, DENSE, values);
    free(values);
}

#define CHECK_LINE(type, ...) \
    check_line(type, (const double[]){__VA_ARGS__}, sizeof((const double[]){__VA_ARGS__}) / sizeof(double))

static void random_types_shapes_and_layouts(void **state)
{
    (void)state;
    rng random = {1 + variant_number()};
    for (int round = 0; round < (small_cases_only() ? 8 : 250); round++) {
        kiln_type type = random_tested_type(&random);
        shape of = round % 3 ? random_shape(&random)
                             : (shape){2, {3, rng_between(&random, 0, small_cases_only() ? 400 : 9000)}};
        void *values = random_values(&random, type, shape_count(of), round % 4 ? 100 : 3, round % 2);
        check_values(&random, type, of, random_layout(&random), values);
        free(values);
    }
}

static void too_few_finite_values_give_nan(void **state)
{
    (void)state;
    check_line(KILN_F32, NULL, 0);
    CHECK_LINE(KILN_F32, -3);
    CHECK_LINE(KILN_F32, NAN, HUGE_VAL, -HUGE_VAL, NAN, NAN);
    CHECK_LINE(KILN_F32, NAN, 5, INFINITY);
}

/* Each is `offset + scale * u`, for u from -1 to 1. */
static void check_spread(kiln_type type, size_t count, double offset, double scale, double first)
{
    if (!type_is_tested(type))
        return;
    rng random = {count};
    count = small_cases_only() ? 300 : count;
    double *numbers = test_alloc(count, sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = i == 0 ? first : offset + scale * rng_uniform(&random, -1, 1);
    check_line(type, numbers, count);
    free(numbers);
}

static void a_small_spread_far_from_zero_is_kept(void **state)
{
    (void)state;
    check_spread(KILN_F32, 1000000, 10000, sqrt(3), 10000);
    check_spread(KILN_F32, 100000, -16000000, 1, -16000000);
    check_spread(KILN_F32, 100000, 0.1, 0, 0.1);
    check_spread(KILN_I32, 100000, -2e9, 3, -2e9);
    check_spread(KILN_U32, 100000, 4e9, 3, 4e9);
    check_spread(KILN_I64, 100000, 1e15, 1e6, 1e15);
}

/* Their deviation is that of their offsets, which doubles hold exactly. */
static void neighbouring_64_bit_integers_keep_their_spread(void **state)
{
    (void)state;
    static const struct {
        kiln_type type;
        uint64_t least;
        int64_t spread;
    } cases[] = {{KILN_I64, UINT64_C(1700000000123456789), 1000},
                 {KILN_I64, UINT64_C(0x8123456789abcdef), 3},
                 {KILN_U64, UINT64_C(0xfedcba9876543210), 100000}};
    rng random = {6};
    size_t count = small_cases_only() ? 300 : 100000;
    for (size_t i = 0; i < KN_COUNT_OF(cases) && type_is_tested(cases[i].type); i++) {
        uint64_t *values = test_alloc(count, sizeof *values);
        double *offsets = test_alloc(count, sizeof *offsets);
        for (size_t at = 0; at < count; at++) {
            /* The range drifts, so that the parts have different means and bounds. */
            offsets[at] =
                (double)(rng_between(&random, 0, cases[i].spread) + cases[i].spread * (int64_t)(4 * at / count));
            values[at] = cases[i].least + (uint64_t)offsets[at];
        }
        double *numbers = numbers_from(cases[i].type, values, count);
        double expected[KILN_SUMMARY_LENGTH];
        double of_offsets[KILN_SUMMARY_LENGTH];
        reference_stats(expected, numbers, count);
        reference_stats(of_offsets, offsets, count);
        expected[KILN_STAT_STDEV] = of_offsets[KILN_STAT_STDEV];
        view in = view_create(cases[i].type, (shape){1, {(int64_t)count}}, DENSE, &random, values);
        double *got = summary_of(&in, NULL, &random);
        require_summary(got, expected, &in, 0);
        view_destroy(&in);
        free(got);
        free(numbers);
        free(offsets);
        free(values);
    }
}

static void exploding_and_vanishing_values_stay_in_range(void **state)
{
    (void)state;
    CHECK_LINE(KILN_F32, FLT_MAX, -(double)FLT_MAX, FLT_MAX);
    check_spread(KILN_F32, 20000, 2e38, 1e38, 2e38);
    check_spread(KILN_F32, 20000, 0, 1e-30, 0);
    check_spread(KILN_F32, 20000, 0, 1e-30, 1e30);
    check_spread(KILN_F32, 20000, 1, 1, -1e6);
    check_spread(KILN_F64, 20000, 0, 1e308, 0);
    check_spread(KILN_F64, 20000, 0, 1e-290, 0);
    check_spread(KILN_U64, 20000, 9e18, 9e18, 0);
}

static void what_is_left_out_is_nan(void **state)
{
    (void)state;
    rng random = {4};
    float *values = random_floats(&random, 300, 5, true);
    double *numbers = numbers_from(KILN_F32, values, 300);
    view in = view_create(KILN_F32, (shape){1, {300}}, DENSE, &random, values);
    kiln_stats_params params = KILN_STATS_PARAMS_INIT;
    for (params.flags = 1; params.flags < 8; params.flags++) {
        double expected[KILN_SUMMARY_LENGTH];
        reference_stats(expected, numbers, 300);
        double *got = summary_of(&in, &params, &random);
        require_summary(got, expected, &in, params.flags);
        free(got);
    }
    view_destroy(&in);
    free(numbers);
    free(values);
}

static void require_same_and_destroy(view *got, view *expected)
{
    void *values[] = {view_read(got), view_read(expected)};
    assert_memory_equal(values[0], values[1], got->count * kiln_type_size(got->tensor.type));
    free(values[0]);
    free(values[1]);
    view_destroy(got);
    view_destroy(expected);
}

/* The histogram's own tests hold that against NumPy's rule. Alone, it has one more pass, for the range. */
static void the_histogram_is_that_of_the_data_and_costs_one_more_pass(void **state)
{
    (void)state;
    rng random = {5};
    for (int round = 0; round < (small_cases_only() ? 3 : 30); round++) {
        kiln_type type = round < 3 ? KILN_F32 : random_tested_type(&random);
        shape of = round < 2 ? (shape){1, {round}} : random_shape(&random);
        void *values = random_values(&random, type, shape_count(of), 50, round % 2);
        view in = view_create(type, of, random_layout(&random), &random, values);
        view counts[2];
        view edges[2];
        for (int i = 0; i < 2; i++) {
            counts[i] = output_view(KILN_I64, BINS, &random);
            edges[i] = output_view(kn_is_float(type) ? type : KILN_F64, BINS + 1, &random);
        }
        kiln_histogram_params alone = KILN_HISTOGRAM_PARAMS_INIT;
        alone.edges = &edges[1].tensor;
        uint64_t start = counters_of(context).launches;
        assert_ok(kiln_histogram(queue, &counts[1].tensor, &in.tensor, &alone));
        uint64_t launches = counters_of(context).launches - start;
        free(summary_of(&in, &(kiln_stats_params){sizeof(kiln_stats_params), &counts[0].tensor, &edges[0].tensor, 0, 0},
                        &random));
        /* stats_gather stands in for histogram_bounds, and in the gpu family stats_finish for histogram_prepare. */
        bool gpu = kiln_context_hints(context)->family == KILN_FAMILY_GPU;
        assert_int_equal(counters_of(context).launches - start, 2 * launches + !gpu);
        require_same_and_destroy(&counts[0], &counts[1]);
        require_same_and_destroy(&edges[0], &edges[1]);
        view_destroy(&in);
        free(values);
    }
}

static void check_cells(const kn_stats_cell *cells, const kn_stats_request *request, const view *in, rng *random)
{
    view counts = output_view(KILN_I64, KN_MAX(request->bins, 1), random);
    double *expected =
        summary_of(in, &(kiln_stats_params){sizeof(kiln_stats_params), &counts.tensor, NULL, 0, 0}, random);
    double got[KILN_SUMMARY_LENGTH];
    memcpy(got, cells, sizeof got);
    require_summary(got, expected, in, request->flags);
    int64_t *alone = view_read(&counts);
    for (uint32_t bin = 0; bin < request->bins; bin++)
        require(cells[KILN_SUMMARY_LENGTH + bin].count == alone[bin], "bin %u differs (%s)", bin, in->description);
    view_destroy(&counts);
    free(alone);
    free(expected);
}

/* Some have values on the edges, some the extremes of their type, and some one value alone. */
static void many_at_once_give_what_each_gives_alone(void **state)
{
    (void)state;
    enum {
        TENSORS = 11,
        MOST_BINS = 66
    };
    rng random = {8 + variant_number()};
    for (int round = 0; round < (small_cases_only() ? 1 : 40); round++) {
        view ins[TENSORS];
        kn_stats_request requests[TENSORS];
        kn_stats_cell cells[TENSORS * (KILN_SUMMARY_LENGTH + MOST_BINS)];
        kiln_type type = round == 0 ? KILN_F32 : random_tested_type(&random);
        size_t count = small_cases_only() ? 3 : TENSORS;
        for (size_t i = 0; i < count; i++) {
            type = round % 4 == 3 ? random_tested_type(&random) : type;
            shape of = {1, {rng_between(&random, 0, i % 3 ? 60 : small_cases_only() ? 1100 : 9000)}};
            of = i == TENSORS - 1 ? random_shape(&random) : of;
            void *values = random_values(&random, type, shape_count(of), (double)(i % 4 * 5), i % 2);
            ins[i] = view_create(type, of, random_layout(&random), &random, values);
            uint32_t bins =
                (uint32_t)(i % 5 == 4 ? rng_between(&random, MOST_BINS - 3, MOST_BINS) : rng_between(&random, 0, 20));
            requests[i] = (kn_stats_request){&ins[i].tensor, i % 2 ? (unsigned)rng_between(&random, 0, 7) : 0, bins};
            free(values);
        }
        assert_ok(kn_stats_of_many(queue, cells, requests, count));
        assert_ok(kiln_finish(queue));
        for (size_t i = 0, cell = 0; i < count; cell += kn_stats_cell_count(&requests[i++])) {
            check_cells(cells + cell, &requests[i], &ins[i], &random);
            view_destroy(&ins[i]);
        }
    }
}

/* The recorder's way takes one launch for a small tensor, whatever the slices. */
static void slices_change_no_bit(void **state)
{
    (void)state;
    rng random = {6};
    for (int round = 0; round < (small_cases_only() ? 1 : 4); round++) {
        const shape of = {2, {small_cases_only() || round / 2 ? 3 : 300, 1001}};
        float *values = random_floats(&random, shape_count(of), 9, false);
        for (size_t i = 0; i < shape_count(of); i++)
            values[i] = i % 50001 ? values[i] + (float)i / 1000 : NAN;
        view in = view_create(KILN_F32, of, round % 2 ? SCATTERED : DENSE, &random, values);
        kn_stats_cell cells[2][KILN_SUMMARY_LENGTH + BINS];
        for (int sliced = 0; sliced < 2; sliced++) {
            set_slice_elements(sliced ? (uint32_t)shape_count(of) / 3 : 0);
            assert_ok(kn_stats_of_many(queue, cells[sliced], &(kn_stats_request){&in.tensor, 0, BINS}, 1));
            assert_ok(kiln_finish(queue));
        }
        assert_memory_equal(cells[0], cells[1], sizeof cells[0]);
        check_values(&random, KILN_F32, of, DENSE, values);
        set_slice_elements(0);
        view_destroy(&in);
        free(values);
    }
}

/* Larger groups have sections that are too long for a quick test. tests/ops/large_tensor_test.c has the cpu family's.
 */
static void sections_are_merged(void **state)
{
    (void)state;
    const kiln_launch_hints *hints = kiln_context_hints(context);
    if (hints->family != KILN_FAMILY_GPU || hints->group_size > 1)
        skip_because("it needs groups of one work-item");
    rng random = {9};
    const shape of = {1, {(1 << 22) + 100003}};
    float *values = test_alloc(shape_count(of), sizeof *values);
    for (size_t i = 0; i < shape_count(of); i++)
        values[i] = (float)i;
    check_values(&random, KILN_F32, of, DENSE, values);
    free(values);
}

static void bad_calls_are_refused_and_write_nothing(void **state)
{
    (void)state;
    rng random = {7};
    const double before[KILN_SUMMARY_LENGTH] = {1, 2, 3, 4, 5, 6, 7, 8};
    view in = view_create(KILN_F32, (shape){1, {3}}, DENSE, &random, (float[]){1, 2, 3});
    view summary = view_create(KILN_F64, (shape){1, {KILN_SUMMARY_LENGTH}}, DENSE, &random, before);
    kiln_tensor counts = summary.tensor;
    counts.type = KILN_I64;
    kiln_stats_params params = KILN_STATS_PARAMS_INIT;
    assert_fails(kiln_stats(queue, &in.tensor, &in.tensor, NULL), KILN_ERR_INVALID_ARGUMENT, "it must be f64 [8]");
    assert_fails(kiln_stats(queue, &summary.tensor, &counts, NULL), KILN_ERR_INVALID_ARGUMENT, "overlaps in");
    assert_fails(kiln_stats(queue, &summary.tensor, NULL, NULL), KILN_ERR_INVALID_ARGUMENT, "in is NULL");
    params.edges = &in.tensor;
    assert_fails(kiln_stats(queue, &summary.tensor, &in.tensor, &params), KILN_ERR_INVALID_ARGUMENT,
                 "without the counts");
    params = (kiln_stats_params){sizeof params, &counts, NULL, 0, 0};
    assert_fails(kiln_stats(queue, &summary.tensor, &in.tensor, &params), KILN_ERR_INVALID_ARGUMENT, "overlaps counts");
    counts.shape[0] = 0;
    assert_fails(kiln_stats(queue, &summary.tensor, &in.tensor, &params), KILN_ERR_INVALID_ARGUMENT, "bins, not 0");
    params.flags = 8;
    assert_fails(kiln_stats(queue, &summary.tensor, &in.tensor, &params), KILN_ERR_INVALID_ARGUMENT, "unknown bits");
    double *after = view_read(&summary);
    assert_memory_equal(after, before, sizeof before);
    free(after);
    view_destroy(&summary);
    view_destroy(&in);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_types_shapes_and_layouts),
        cmocka_unit_test(too_few_finite_values_give_nan),
        cmocka_unit_test(a_small_spread_far_from_zero_is_kept),
        cmocka_unit_test(neighbouring_64_bit_integers_keep_their_spread),
        cmocka_unit_test(exploding_and_vanishing_values_stay_in_range),
        cmocka_unit_test(what_is_left_out_is_nan),
        cmocka_unit_test(the_histogram_is_that_of_the_data_and_costs_one_more_pass),
        cmocka_unit_test(many_at_once_give_what_each_gives_alone),
        cmocka_unit_test(slices_change_no_bit),
        cmocka_unit_test(sections_are_merged),
        cmocka_unit_test(bad_calls_are_refused_and_write_nothing),
    };
    return RUN_FOR_EACH_VARIANT(tests);
}
