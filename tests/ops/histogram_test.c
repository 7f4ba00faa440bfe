/* The histogram, against its reference. */
#include "ops/histogram_case.h"
#include "support/programs.h"

#include "ops/histogram/reference.h"

#include <float.h>

#define ENDLESS ((double)INFINITY)

static const kiln_histogram_params of_data = KILN_HISTOGRAM_PARAMS_INIT;

/* The next that this variant tests, or 0. */
static kiln_type next_type(kiln_type after)
{
    for (kiln_type type = after + 1; type <= KILN_F64; type++)
        if (type_is_tested(type))
            return type;
    return 0;
}

static int64_t *check_line(kiln_type type, const void *values, size_t count, size_t bins, kiln_histogram_params params)
{
    rng random = {count};
    return check_histogram(&random, (histogram_case){type, values, {1, {(int64_t)count}}, DENSE, bins, params});
}

static int64_t *check_numbers(kiln_type type, const double *numbers, size_t count, size_t bins,
                              kiln_histogram_params params)
{
    void *values = values_from(type, numbers, count);
    int64_t *counts = check_line(type, values, count, bins, params);
    free(values);
    return counts;
}

#define NUMBERS(...) (const double[]){__VA_ARGS__}, sizeof((const double[]){__VA_ARGS__}) / sizeof(double)

/* Frees `got`, which is the counts and then the totals below, above and NaN. */
static void expect_counts(int64_t *got, const double *expected, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_int_equal(got[i], (int64_t)expected[i]);
    free(got);
}

/* Uneven, some of them repeated, and at times without end. */
static double *random_edges(rng *random, size_t bins, double scale)
{
    double *edges = test_alloc(bins + 1, sizeof *edges);
    edges[0] = rng_uniform(random, -scale, 0);
    for (size_t i = 1; i <= bins; i++)
        edges[i] = edges[i - 1] + fmax(rng_uniform(random, -scale, 4 * scale), 0) / (double)bins;
    edges[0] = rng_between(random, 0, 3) ? edges[0] : -ENDLESS;
    edges[bins] = rng_between(random, 0, 3) ? edges[bins] : ENDLESS;
    return edges;
}

static shape random_long_shape(rng *random, bool channels)
{
    static const int64_t longest[] = {0, 9000, 200, 14};
    shape of = {.rank = (int)rng_between(random, 0, 3)};
    for (int axis = 0; axis < of.rank; axis++)
        of.extents[axis] = rng_between(random, 1, longest[of.rank]) / (small_cases_only() ? 9 : 1);
    if (channels)
        of.extents[of.rank++] = rng_between(random, 1, rng_between(random, 0, 4) ? 4 : KILN_HISTOGRAM_MAX_CHANNELS);
    return of;
}

static void check_random_case(rng *random, kiln_type type, size_t bins)
{
    const double scale = 100;
    double *edges = random_edges(random, bins, scale);
    const kiln_histogram_params choices[] = {
        of_data, over_range(rng_uniform(random, -scale, 30), rng_uniform(random, 30, scale)), over_edges(edges, bins)};
    histogram_case tried = {.type = type, .bins = bins, .params = choices[rng_between(random, 0, 2)]};
    tried.params.flags = (unsigned)rng_between(random, 0, 7);
    if (tried.params.range == KILN_HISTOGRAM_RANGE_OF_DATA)
        tried.params.flags &= ~(unsigned)KILN_HISTOGRAM_ACCUMULATE;
    tried.kind = random_layout(random);
    tried.of = random_long_shape(random, tried.params.flags & KILN_HISTOGRAM_CHANNELS);
    void *values = random_values(random, type, shape_count(tried.of), scale, rng_between(random, 0, 1));
    tried.values = values;
    set_slice_elements(rng_between(random, 0, 4) ? 0 : (uint32_t)rng_between(random, 1000, 9000));
    free(check_histogram(random, tried));
    set_slice_elements(0);
    free(values);
    free(edges);
}

static void random_types_shapes_layouts_edges_and_slices(void **state)
{
    (void)state;
    static const size_t bin_counts[] = {1, 10, 256, 4350, 2, 3, 133, 1000, 4349, 20001};
    rng random = {1 + variant_number()};
    for (kiln_type type = next_type(0); type; type = next_type(type))
        for (size_t round = 0; round < (small_cases_only() ? 2 : 80); round++)
            check_random_case(&random, type, bin_counts[round % KN_COUNT_OF(bin_counts)]);
}

/* The nearest value to each edge and those on either side, again and again; with even spacing, and as given edges. */
static void check_around_edges(kiln_type type, size_t bins, double low, double high, size_t count)
{
    double *edges = test_alloc(bins + 1, sizeof *edges);
    kn_histogram_reference_spacing(edges, bins, type, low, high);
    void *values = test_alloc(count, kiln_type_size(type));
    for (size_t i = 0; i < count; i++) {
        double edge = edges[i / 5 * 7919 % (bins + 1)];
        /* A 64-bit integer changes sides halfway to the next double. */
        double half_gap = kn_is_float(type) || i / 5 % 2 ? 0 : fmin((edge - nextafter(edge, -ENDLESS)) / 2, 1024);
        kn_set_number(type, values, i, edge);
        kn_set_integer(type, values, i, kn_integer_at(type, values, i) - (uint64_t)half_gap + i % 5 - 2);
    }
    free(check_line(type, values, count, bins, over_range(low, high)));
    kn_histogram_reference_spacing(edges, bins, KILN_F64, low, high);
    free(check_line(type, values, small_cases_only() ? count / 8 : count, bins, over_edges(edges, bins)));
    free(edges);
    free(values);
}

static double greatest_edge(kiln_type type)
{
    return type == KILN_F16 ? 65504 : type == KILN_F32 ? (double)FLT_MAX : DBL_MAX;
}

static void values_on_and_beside_edges(void **state)
{
    (void)state;
    static const double ranges[][2] = {{-20, 180},
                                       {0.9, 1.1},
                                       {1e-44, 9e-43},
                                       {-3e38, 3e38},
                                       {0, 1},
                                       {-1, 1},
                                       {10000, 10001},
                                       {1, 1.0000002},
                                       {-1e-38, 2e-38},
                                       {1e30, 1e30},
                                       {5, 5},
                                       {-1e-300, 1e10},
                                       {0, 255},
                                       {0, (double)FLT_MAX},
                                       {-1e-50, 1e-50},
                                       {0, 65536},
                                       {-300, -200},
                                       {0, 0x1p32},
                                       {-0x1p31, 0x1p31},
                                       {0, 0x1p64},
                                       {-0x1p63, 0x1p63},
                                       {0x1p53, 0x1.8p54},
                                       {-1e-7, 1e-6},
                                       {-1e-320, 3e-320},
                                       {0, 7e-323},
                                       {-DBL_MAX, DBL_MAX},
                                       {-65504, 65504},
                                       {0x1p62, 0x1p62 + 20480}};
    for (kiln_type type = next_type(0); type; type = next_type(type))
        for (size_t i = 0; i < (small_cases_only() ? 1 : KN_COUNT_OF(ranges)); i++) {
            if (fmax(-ranges[i][0], ranges[i][1]) > greatest_edge(type))
                continue;
            check_around_edges(type, 10, ranges[i][0], ranges[i][1], small_cases_only() ? 1100 : 4200);
            if (!small_cases_only())
                check_around_edges(type, 1999, ranges[i][0], ranges[i][1], 12000);
        }
}

static void random_ranges_of_every_magnitude(void **state)
{
    (void)state;
    skip_if_small();
    rng random = {2};
    for (kiln_type type = next_type(0); type; type = next_type(type))
        for (int round = 0; round < (kn_is_float(type) ? 120 : 20); round++) {
            int most = kn_is_float(type) ? ilogb(greatest_edge(type)) - 1 : 8 * (int)kiln_type_size(type);
            int exponent = (int)rng_between(&random, kn_is_float(type) ? -most - 20 : 0, most);
            int spread = 7 * (int)kiln_type_size(type);
            int width_exponent = exponent + (int)rng_between(&random, -spread, spread / 2);
            double low = ldexp(rng_uniform(&random, -1, 1), exponent);
            double width = ldexp(rng_uniform(&random, 0, 1), KN_MIN(width_exponent, most));
            check_around_edges(type, (size_t)rng_between(&random, 1, 300), low, low + width, 4200);
        }
}

static void an_index_does_not_round_down(void **state)
{
    (void)state;
    if (type_is_tested(KILN_F64))
        expect_counts(check_numbers(KILN_F64, NUMBERS(.999, 1, 1.001, 1.099, 1.1, 1.101), 10, over_range(0.9, 1.1)),
                      NUMBERS(0, 0, 0, 0, 1, 2, 0, 0, 0, 2, 0, 1, 0));
    expect_counts(check_numbers(KILN_F32, NUMBERS(.999, 1, 1.001, 1.099, 1.1, 1.101), 10, over_range(0.9, 1.1)),
                  NUMBERS(0, 0, 0, 0, 1, 2, 0, 0, 0, 2, 0, 1, 0));
}

static void integers_on_edges_fall_in_their_own_bins(void **state)
{
    (void)state;
    skip_if_small();
    for (kiln_type type = next_type(0); type; type = next_type(type)) {
        int last = type == KILN_I8 ? 127 : 128;
        const double numbers[] = {116, 117, 118, 119, 120, 121, 122, 123, 124, 125, 126, 127, 128};
        int64_t *counts = check_numbers(type, numbers, (size_t)last - 115, 151, over_range(0, 151));
        for (int bin = 0; bin < 151; bin++)
            assert_int_equal(counts[bin], bin >= 116 && bin <= last);
        free(counts);
    }
}

static void a_range_may_be_wider_than_its_type_holds(void **state)
{
    (void)state;
    expect_counts(check_numbers(KILN_F32, NUMBERS(2.7771e38, -1.7855e38), 3, of_data), NUMBERS(1, 0, 1));
    for (kiln_type type = next_type(0); type; type = next_type(type))
        expect_counts(check_numbers(type, NUMBERS(greatest_edge(type), -greatest_edge(type)), 3, of_data),
                      NUMBERS(1, 0, 1));
}

static void nan_is_in_no_bin_even_when_clamping(void **state)
{
    (void)state;
    kiln_histogram_params params = over_range(1, 2);
    for (kiln_type type = next_type(0); type; type = next_type(type))
        for (params.flags = 0; kn_is_float(type) && params.flags <= KILN_HISTOGRAM_CLAMP; params.flags++) {
            expect_counts(check_numbers(type, NUMBERS((double)NAN), 2, params), NUMBERS(0, 0, 0, 0, 1));
            expect_counts(check_numbers(type, NUMBERS(-(double)NAN, -ENDLESS, 3, ENDLESS), 2, params),
                          NUMBERS(params.flags, 2 * params.flags, 1, 2, 1));
        }
}

static void range_of_constant_tiny_or_absent_data(void **state)
{
    (void)state;
    expect_counts(check_numbers(KILN_F32, NUMBERS(7, 7, (double)NAN, ENDLESS), 3, of_data), NUMBERS(0, 2, 0, 0, 1, 1));
    for (kiln_type type = next_type(0); type; type = next_type(type)) {
        expect_counts(check_numbers(type, NUMBERS(-0.0, 0.0), 3, of_data), NUMBERS(0, 2, 0));
        if (small_cases_only())
            continue;
        free(check_numbers(type, NUMBERS((double)NAN, -ENDLESS), 4, of_data));
        free(check_numbers(type, NUMBERS(1e-45, -3e-45, 2e-323), 4, of_data));
        expect_counts(check_line(type, &(uint64_t){0}, 0, 2, of_data), NUMBERS(0, 0, 0, 0, 0));
    }
}

/* Noise, then stretches in which most values are the same, as in a picture with a sky or in a sparse gradient. */
static void check_large(rng *random, kiln_type type, shape of, size_t bins, kiln_histogram_params params)
{
    size_t count = shape_count(of);
    void *values = random_values(random, type, count, 250, true);
    for (size_t i = count / 2; i < count; i++)
        if (i % 7)
            kn_set_number(type, values, i, i < count / 4 * 3 ? 0 : 100);
    params.flags = of.rank > 1 ? KILN_HISTOGRAM_CHANNELS : 0;
    free(check_histogram(random, (histogram_case){type, values, of, DENSE, bins, params}));
    free(values);
}

static void more_slots_than_local_memory_holds(void **state)
{
    (void)state;
    rng random = {4};
    check_large(&random, KILN_F32, (shape){2, {70, KILN_HISTOGRAM_MAX_CHANNELS}}, 270, over_range(-200, 200));
}

/* The lengths end within a quad, and within a tile of any group. */
static void the_gpu_family_takes_two_launches_and_one_more_for_the_range(void **state)
{
    (void)state;
    rng random = {5};
    for (int finds_range = 0; finds_range < 2; finds_range++) {
        uint64_t start = counters_of(context).launches;
        check_large(&random, KILN_F32, (shape){1, {1102 + finds_range}}, 70,
                    finds_range ? of_data : over_range(0, 200));
        if (kiln_context_hints(context)->family == KILN_FAMILY_GPU)
            assert_int_equal(counters_of(context).launches - start, 2 + finds_range);
    }
}

static void large_inputs_images_and_many_bins(void **state)
{
    (void)state;
    skip_if_small();
    rng random = {3};
    check_large(&random, KILN_F32, (shape){1, {1000001}}, 256, over_range(-200, 200));
    check_large(&random, KILN_F32, (shape){1, {500001}}, 20000, over_range(-200, 200));
    for (kiln_type type = next_type(0); type; type = next_type(type))
        check_large(&random, type, (shape){1, {200001}}, 100, of_data);
    /* The most that the cpu family counts in bits, and one more; and a slot that gets a whole chunk. */
    for (size_t bins = 29; bins <= 30; bins++)
        check_large(&random, KILN_F32, (shape){1, {200001}}, bins, over_range(-200, 200));
    float *zeros = test_alloc(200001, sizeof *zeros);
    free(check_line(KILN_F32, zeros, 200001, 3, of_data));
    free(zeros);
    if (type_is_tested(KILN_U8))
        check_large(&random, KILN_U8, (shape){3, {400, 1001, 3}}, 256, over_range(0, 256));
    if (type_is_tested(KILN_U16))
        check_large(&random, KILN_U16, (shape){3, {300, 501, 3}}, 65536, over_range(0, 65536));
    check_large(&random, KILN_F32, (shape){1, {100000}}, 1 << 19, over_range(-250, 250));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_types_shapes_layouts_edges_and_slices),
        cmocka_unit_test(values_on_and_beside_edges),
        cmocka_unit_test(random_ranges_of_every_magnitude),
        cmocka_unit_test(an_index_does_not_round_down),
        cmocka_unit_test(integers_on_edges_fall_in_their_own_bins),
        cmocka_unit_test(a_range_may_be_wider_than_its_type_holds),
        cmocka_unit_test(nan_is_in_no_bin_even_when_clamping),
        cmocka_unit_test(range_of_constant_tiny_or_absent_data),
        cmocka_unit_test(more_slots_than_local_memory_holds),
        cmocka_unit_test(the_gpu_family_takes_two_launches_and_one_more_for_the_range),
        cmocka_unit_test(large_inputs_images_and_many_bins),
    };
    return RUN_FOR_EACH_VARIANT(tests);
}
