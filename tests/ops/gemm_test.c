/* The matrix product against its reference, and its tile configurations in the finder. */
#include "support/programs.h"
#include "support/tile_configs.h"
#include "support/views.h"

#include "ops/matmul/gemm_trial.h"
#include "ops/matmul/matmul.h"
#include "ops/matmul/reference.h"
#include "runtime/core/context.h"

#include <float.h>

static kiln_tensor transposed(kiln_tensor of)
{
    return (kiln_tensor){of.buffer, of.type, 2, of.offset, {of.shape[1], of.shape[0]}, {of.strides[1], of.strides[0]}};
}

static void check_matmul(rng *random, const int64_t sizes[3], const layout layouts[3], float alpha, float beta)
{
    size_t m = (size_t)sizes[0];
    size_t k = (size_t)sizes[1];
    size_t n = (size_t)sizes[2];
    float *a_values = random_floats(random, m * k, 1, false);
    float *b_values = random_floats(random, k * n, 1, false);
    float *old_values = random_floats(random, m * n, 1, false);
    view out =
        view_create(KILN_F32, (shape){2, {sizes[0], sizes[2]}}, layouts[0], random, beta == 0 ? NULL : old_values);
    view a = view_create(KILN_F32, (shape){2, {sizes[0], sizes[1]}}, layouts[1], random, a_values);
    view b = view_create(KILN_F32, (shape){2, {sizes[1], sizes[2]}}, layouts[2], random, b_values);
    const kiln_matmul_params params = {sizeof params, alpha, beta, rng_next(random) % 2, rng_next(random) % 2, {false}};
    a.tensor = params.transpose_a ? transposed(a.tensor) : a.tensor;
    b.tensor = params.transpose_b ? transposed(b.tensor) : b.tensor;
    assert_ok(kiln_matmul(queue, &out.tensor, &a.tensor, &b.tensor, &params));

    float *got = view_read(&out);
    kiln_tensor left = dense_tensor(KILN_F32, (shape){2, {sizes[0], sizes[1]}});
    kiln_tensor right = dense_tensor(KILN_F32, (shape){2, {sizes[1], sizes[2]}});
    left = params.transpose_a ? transposed(left) : left;
    right = params.transpose_b ? transposed(right) : right;
    for (size_t i = 0; i < m * n; i++) {
        kn_expected expected =
            kn_matmul_reference(i, &left, a_values, &right, b_values, (double)old_values[i], &params);
        require(kn_is_close(KILN_F32, (double)got[i], expected),
                "element %zu is %.9g, not %.9g (out: %s; a: %s; b: %s)", i, (double)got[i], expected.value,
                out.description, a.description, b.description);
    }
    free(a_values);
    free(b_values);
    free(old_values);
    free(got);
    view_destroy(&out);
    view_destroy(&a);
    view_destroy(&b);
}

static void sizes_around_every_tile_edge(void **state)
{
    (void)state;
    static const int64_t sizes[][3] = {{1, 1, 1},      {3, 0, 5},      {0, 4, 3},    {7, 16, 17},
                                       {17, 9, 33},    {6, 8, 16},     {97, 7, 257}, {128, 24, 128},
                                       {129, 33, 127}, {13, 2100, 35}, {1, 300, 1},  {300, 1, 530}};
    rng random = {1};
    for (size_t i = 0; i < (small_cases_only() ? 5 : KN_COUNT_OF(sizes)); i++)
        check_matmul(&random, sizes[i], (layout[]){DENSE, DENSE, DENSE}, 1, 0);
}

static void random_sizes_layouts_and_factors(void **state)
{
    (void)state;
    rng random = {2};
    for (int round = 0; round < (small_cases_only() ? 3 : 80); round++) {
        int64_t sizes[3];
        layout layouts[3];
        for (int i = 0; i < 3; i++) {
            sizes[i] = rng_between(&random, 1, small_cases_only() ? 20 : 150);
            layouts[i] = (layout)rng_between(&random, 0, LAYOUT_COUNT - 1);
        }
        check_matmul(&random, sizes, layouts, (float)rng_uniform(&random, -1, 1), round % 2 ? 0.5f : 0);
    }
}

/* The reported units decide how far a depth is split, so this reaches a large card's plans with small operands. */
static uint32_t pretend_compute_units(uint32_t units)
{
    uint32_t before = context->device.info.compute_units;
    context->device.info.compute_units = units;
    return before;
}

static void thin_and_deep_products_in_every_layout(void **state)
{
    (void)state;
    static const int64_t sizes[][3] = {{1, 530, 1},  {9, 70, 2},    {5, 140, 12},  {16, 260, 17}, {1, 70001, 1},
                                       {1, 900, 77}, {77, 4100, 1}, {15, 33, 700}, {700, 3, 6},   {33, 1030, 40}};
    rng random = {5};
    const size_t count = small_cases_only() ? 4 : KN_COUNT_OF(sizes);
    for (size_t i = 0; i < (small_cases_only() ? 1 : 2 * LAYOUT_COUNT) * count; i++) {
        const layout layouts[] = {random_layout(&random), (layout)((i / count + i) % LAYOUT_COUNT),
                                  random_layout(&random)};
        uint32_t units = pretend_compute_units(i / count / LAYOUT_COUNT ? 1 : 132);
        check_matmul(&random, sizes[i % count], layouts, 0.5f, i % 3 ? 0 : -1);
        pretend_compute_units(units);
    }
}

static void a_depth_of_several_runs_adds_the_old_values_once(void **state)
{
    (void)state;
    skip_if_small();
    rng random = {6};
    uint32_t units = pretend_compute_units(1);
    check_matmul(&random, (int64_t[]){65, 8203, 65}, (layout[]){DENSE, DENSE, DENSE}, 1, 2);
    check_matmul(&random, (int64_t[]){2, 2051, 4100}, (layout[]){DENSE, DENSE, DENSE}, 1, 2);
    pretend_compute_units(units);
}

/* Seeded operands, to multiply in several ways. */
typedef struct factors {
    view a;
    view b;
    float *first; /* This is the first product, which was held against the reference. */
    float *a_values;
    float *b_values; /* These are drawn apart, since the tolerance counts on terms of mixed signs. */
} factors;

static factors factors_create(int64_t m, int64_t k, int64_t n)
{
    rng random = {4};
    factors made = {.a_values = random_floats(&random, (size_t)(m * k), 1, false)};
    made.b_values = random_floats(&random, (size_t)(k * n), 1, false);
    made.a = view_create(KILN_F32, (shape){2, {m, k}}, DENSE, &random, made.a_values);
    made.b = view_create(KILN_F32, (shape){2, {k, n}}, DENSE, &random, made.b_values);
    return made;
}

static void factors_destroy(factors *ending)
{
    view_destroy(&ending->a);
    view_destroy(&ending->b);
    free(ending->first);
    free(ending->a_values);
    free(ending->b_values);
}

/* Gives the number of launches. */
static uint64_t require_the_same_bits(factors *of, const kn_tile_config *tile)
{
    const kiln_tensor *a = &of->a.tensor;
    const kiln_tensor *b = &of->b.tensor;
    const kiln_matmul_params plain = KILN_MATMUL_PARAMS_INIT;
    view out = view_create(KILN_F32, (shape){2, {a->shape[0], b->shape[1]}}, PADDED, &(rng){1}, NULL);
    uint64_t before = counters_of(context).launches;
    assert_ok(kn_matmul(queue, &out.tensor, a, b, NULL, tile));
    uint64_t launches = counters_of(context).launches - before;
    float *got = view_read(&out);
    for (size_t i = 0; i < out.count && !of->first; i++) {
        double expected = kn_matmul_reference(i, a, of->a_values, b, of->b_values, 0, &plain).value;
        require_close(&got[i], &expected, 1, 0, (double)a->shape[1] * (double)FLT_EPSILON, "the first product");
    }
    if (of->first) {
        assert_memory_equal(got, of->first, out.count * sizeof *got);
        free(got);
    } else {
        of->first = got;
    }
    view_destroy(&out);
    return launches;
}

static void a_long_product_is_cut_into_blocks(void **state)
{
    (void)state;
    skip_if_small();
    rng random = {3};
    uint64_t before = counters_of(context).launches;
    set_slice_elements(20000);
    check_matmul(&random, (int64_t[]){301, 24, 555}, (layout[]){PADDED, DENSE, SCATTERED}, 2, 1);
    set_slice_elements(0);
    assert_true(counters_of(context).launches >= before + 20);
}

static void no_slice_changes_a_bit(void **state)
{
    (void)state;
    skip_if_small();
    static const int64_t sizes[][3] = {{200, 24, 300}, {100, 700, 40}, {3, 2000, 300}, {200, 2000, 1}};
    uint32_t units = pretend_compute_units(132);
    for (size_t i = 0; i < KN_COUNT_OF(sizes); i++) {
        factors pair = factors_create(sizes[i][0], sizes[i][1], sizes[i][2]);
        uint64_t uncut = require_the_same_bits(&pair, NULL);
        set_slice_elements(20000);
        assert_true(require_the_same_bits(&pair, NULL) > uncut);
        set_slice_elements(0);
        factors_destroy(&pair);
    }
    pretend_compute_units(units);
}

static void every_tile_configuration_gives_the_same_bits(void **state)
{
    (void)state;
    const int64_t sizes[][3] = {{small_cases_only() ? 17 : 141, 19, small_cases_only() ? 20 : 150}, {36, 270, 20}};
    for (size_t i = 0; i < (small_cases_only() ? 1 : KN_COUNT_OF(sizes)); i++) {
        factors pair = factors_create(sizes[i][0], sizes[i][1], sizes[i][2]);
        for (size_t j = 0; tile_config_at(j); j++)
            require_the_same_bits(&pair, tile_config_at(j));
        factors_destroy(&pair);
    }
}

/* The configurations that a device does not use by default each get the other three pairs of directions here. */
static void every_tile_configuration_reads_both_directions(void **state)
{
    (void)state;
    skip_if_small();
    const int64_t side = 68;
    factors pair = factors_create(side, side, side);
    for (int directions = 1; directions < 4; directions++) {
        pair.a.tensor = directions & 1 ? transposed(pair.a.tensor) : pair.a.tensor;
        pair.b.tensor = directions == 2 ? transposed(pair.b.tensor) : pair.b.tensor;
        for (size_t j = 0; tile_config_at(j); j++)
            require_the_same_bits(&pair, tile_config_at(j));
        free(pair.first);
        pair.first = NULL;
    }
    factors_destroy(&pair);
}

static void the_finder_checks_every_tile_configuration(void **state)
{
    (void)state;
    const kiln_find_params params = patient_search();
    const kn_gemm_size size = small_cases_only() ? (kn_gemm_size){16, 17, 3} : (kn_gemm_size){70, 131, 21};
    kiln_findings *findings = NULL;
    assert_ok(
        kiln_matmul_find(queue, &findings, (int64_t)size.rows, (int64_t)size.depth, (int64_t)size.columns, &params));
    require_equal_tile_configs(findings, kn_gemm_class_of(size));
    kiln_findings_destroy(&findings);
    assert_fails(kiln_matmul_find(queue, &findings, 3, 0, 3, NULL), KILN_ERR_INVALID_ARGUMENT, "each must be positive");
    assert_fails(kiln_matmul_find(queue, &findings, 1, INT64_C(1) << 31, 1, NULL), KILN_ERR_UNSUPPORTED, "matmul: ");
}

static void the_trial_notices_one_wrong_result(void **state)
{
    (void)state;
    kn_gemm_trial trial;
    assert_ok(kn_gemm_trial_init(&trial, context, (kn_gemm_size){2, 70, 1}, 70, 0));
    float results[2 * 70];
    for (size_t i = 0; i < KN_COUNT_OF(results); i++)
        results[i] = kn_trial_left(i / 70, 0) * kn_trial_right(i % 70, 0);
    const float faults[] = {0.25f, NAN};
    for (size_t i = 0; i < KN_COUNT_OF(faults); i++) {
        results[KN_COUNT_OF(results) - 1 - i] += faults[i];
        double error = 0;
        assert_ok(kiln_write(queue, trial.out, 0, results, sizeof results));
        assert_ok(kn_gemm_trial_check(&trial, queue, &error));
        assert_true(i ? isnan(error) : fabs(error - 0.25) < 1e-6);
    }
    kn_gemm_trial_release(&trial);
}

static void mismatched_shapes_and_overlaps_are_refused(void **state)
{
    (void)state;
    kiln_tensor wide;
    kiln_tensor square;
    assert_ok(kiln_tensor_create(context, &wide, KILN_F32, 2, (int64_t[]){2, 3}, NULL));
    assert_ok(kiln_tensor_create(context, &square, KILN_F32, 2, (int64_t[]){2, 2}, NULL));
    assert_fails(kiln_matmul(queue, &square, &wide, &wide, NULL), KILN_ERR_INVALID_ARGUMENT,
                 "[2, 3] and [2, 3] are not [m, k] and [k, n]");
    assert_fails(kiln_matmul(queue, &wide, &square, &square, NULL), KILN_ERR_INVALID_ARGUMENT, "it must be f32 [2, 2]");
    assert_fails(kiln_matmul(queue, &wide, &square, &wide, NULL), KILN_ERR_INVALID_ARGUMENT, "overlaps b");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_around_every_tile_edge),
        cmocka_unit_test(random_sizes_layouts_and_factors),
        cmocka_unit_test(thin_and_deep_products_in_every_layout),
        cmocka_unit_test(a_depth_of_several_runs_adds_the_old_values_once),
        cmocka_unit_test(a_long_product_is_cut_into_blocks),
        cmocka_unit_test(no_slice_changes_a_bit),
        cmocka_unit_test(every_tile_configuration_reads_both_directions),
        cmocka_unit_test(every_tile_configuration_gives_the_same_bits),
        cmocka_unit_test(the_finder_checks_every_tile_configuration),
        cmocka_unit_test(the_trial_notices_one_wrong_result),
        cmocka_unit_test(mismatched_shapes_and_overlaps_are_refused),
    };
    return RUN_FOR_EACH_VARIANT(tests);
}
