/* Data of extreme sizes and shapes, where precision or memory is easily lost. */
#include "svm/lists.h"

#include "runtime/core/context.h"

/* Each row has a large whole number, and a feature of its own. */
static void sparse_whole_numbers_predict_samples_that_are_not_whole(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_for(KILN_SVM_EPSILON_SVR, 1, 80, 81);
    for (size_t at = 0; at < set.rows * set.features; at++) {
        size_t row = at / set.features;
        size_t feature = at % set.features;
        set.values[at] = feature == 0 ? (double)(2000 + row % 3) : feature == row + 1;
    }
    kiln_svm_params params = params_with(10, 1, KILN_SVM_PRECISION_AUTO);
    params.type = KILN_SVM_EPSILON_SVR;
    kiln_svm_model *model = trained_optimally(&set, &params);
    for (size_t row = 0; row < set.rows; row++)
        set.values[row * set.features] += (double)(row % 7) / 16;
    require_predictions(model, &set, KILN_SVM_PRECISION_AUTO);
    discard(model);
    samples_destroy(&set);
}

static void a_value_too_small_for_a_float_is_not_counted_among_ones(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_for(KILN_SVM_EPSILON_SVR, 1, 60, 61);
    for (size_t at = 0; at < set.rows * set.features; at++)
        set.values[at] = at % set.features == at / set.features + 1 || at % (2 * set.features) == 0;
    set.values[0] = 1e-60;
    kiln_svm_params params = params_with(10, 0.5, KILN_SVM_PRECISION_AUTO);
    params.type = KILN_SVM_EPSILON_SVR;
    discard(trained_optimally(&set, &params));
    samples_destroy(&set);
}

static void a_search_from_a_tiny_c_keeps_its_precision(void **state)
{
    (void)state;
    skip_if_small();
    static const double costs[] = {0x1p-48, 0x1p-32, 0x1p-16, 1, 4};
    samples set = samples_for(KILN_SVM_EPSILON_SVR, 1, 100, 3);
    for (size_t row = 0; row < set.rows; row++)
        set.labels[row] += 1e5;
    kiln_svm_params params = params_for(KILN_SVM_EPSILON_SVR, KILN_SVM_RBF, set.features);
    params.tolerance = FINE_EPS;
    params.c = costs[KN_COUNT_OF(costs) - 1];
    const kiln_svm_grid grid = {sizeof grid, costs, KN_COUNT_OF(costs), NULL, 0, 2};
    kiln_svm_score scores[KN_COUNT_OF(costs)];
    kiln_svm_score alone;
    assert_ok(kiln_svm_search(queue, scores, &set.data, set.labels, &grid, &params));
    assert_ok(kiln_svm_cross_validate(queue, &alone, NULL, &set.data, set.labels, 2, &params));
    assert_near(scores[KN_COUNT_OF(costs) - 1].mean_squared_error / alone.mean_squared_error, 1, 100 * FINE_EPS);
    samples_destroy(&set);
}

static void distant_rows_of_no_weight_cost_no_precision(void **state)
{
    (void)state;
    skip_if_small();
    double weights[150] = {0};
    samples set = samples_for(KILN_SVM_C_SVC, 1, KN_COUNT_OF(weights), 2);
    for (size_t row = 0; row < set.rows; row++) {
        weights[row] = row < 50;
        set.values[row * set.features] += row < 50 ? 0 : 99999999;
    }
    kiln_svm_params params = params_with(10, 2, KILN_SVM_PRECISION_AUTO);
    params.sample_weights = weights;
    discard(trained_optimally(&set, &params));
    samples_destroy(&set);
}

/* With two values only, every rounding of a long sum goes the same way. */
static void very_wide_dense_rows_cost_no_precision(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_create(1, 4, 40001, 2);
    for (size_t at = 0; at < set.rows * set.features; at++)
        set.values[at] = (double)(set.values[at] > 0 ? 0.7f : 0.3f);
    kiln_svm_params params = params_with(100, 1 / (double)set.features, KILN_SVM_PRECISION_AUTO);
    params.tolerance = 1e-4;
    kiln_svm_model *model = trained(&set, &params);
    const kiln_svm_fit *fit = kiln_svm_model_fit(model, 0);
    params.kernel = KILN_SVM_PRECOMPUTED;
    double table[4][4];
    for (size_t at = 0; at < 16; at++)
        table[at / 4][at % 4] =
            exp(-params.gamma * squared_distance(row_of(&set.data, at / 4), row_of(&set.data, at % 4)));
    set.data = kiln_svm_dense(KILN_F64, table, 4, 4);
    kiln_svm_model *exact = trained(&set, &params);
    assert_near(fit->objective / kiln_svm_model_fit(exact, 0)->objective, 1, 2e-5);
    discard(model);
    discard(exact);
    samples_destroy(&set);
}

static void tiny_kernel_values_take_no_more_steps(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_create(1, 60, 3, 2);
    kiln_svm_params params = params_for(KILN_SVM_C_SVC, KILN_SVM_LINEAR, set.features);
    kiln_svm_model *plain = trained(&set, &params);
    for (size_t at = 0; at < set.rows * set.features; at++)
        set.values[at] *= 0x1p-28;
    params.c *= 0x1p56;
    kiln_svm_model *tiny = trained(&set, &params);
    assert_in_range(kiln_svm_model_fit(tiny, 0)->iterations, 1, 3 * kiln_svm_model_fit(plain, 0)->iterations);
    assert_near(kiln_svm_model_fit(tiny, 0)->objective * 0x1p-56 / kiln_svm_model_fit(plain, 0)->objective, 1, 1e-5);
    discard(plain);
    discard(tiny);
    samples_destroy(&set);
}

/* Gives the most that the buffers grow by, in training and predicting. */
static uint64_t peak_for(const samples *set, const kiln_svm_params *params)
{
    uint64_t before = context->counters.peak_buffer_bytes = context->counters.buffer_bytes;
    kiln_svm_model *model = trained(set, params);
    kiln_svm_predictor *predictor = predictor_for(model, params->precision);
    double *labels = test_alloc(set->rows, sizeof *labels);
    assert_ok(kiln_svm_predict(predictor, labels, NULL, &set->data));
    for (size_t row = 0; row < set->rows; row++)
        assert_near(labels[row], set->labels[row], 0);
    free(labels);
    kiln_svm_predictor_destroy(&predictor);
    discard(model);
    return context->counters.peak_buffer_bytes - before;
}

static void long_sparse_rows_take_little_memory(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_scattered(KILN_SVM_C_SVC, 1, 64, 100000000, 30000, true);
    kiln_svm_params params = params_with(100, 0.001, KILN_SVM_PRECISION_AUTO);
    for (size_t row = 0; row < set.rows; row++)
        set.labels[row] = set.row_starts[row + 1] == set.row_starts[row] ? 0 : (double)(row % 2);
    assert_in_range(peak_for(&set, &params), 1, 160 << 20);
    samples_destroy(&set);
}

/* All the pairs of a round of the tournament are solved together, even if the cache serves one problem a block. */
static void many_classes_take_few_launches_with_a_small_cache(void **state)
{
    (void)state;
    skip_if_small();
    enum {
        CLASSES = 60
    };
    samples set = samples_create(1, 2 * (size_t)CLASSES, 60, 2);
    for (size_t row = 0; row < set.rows; row++)
        set.labels[row] = (double)(row % CLASSES);
    kiln_svm_params params = params_with(1, 0.02, KILN_SVM_PRECISION_AUTO);
    params.cache_bytes = 0;
    uint64_t before = context->counters.launches;
    discard(trained(&set, &params));
    assert_in_range(context->counters.launches - before, 1, 100 * CLASSES);
    samples_destroy(&set);
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(sparse_whole_numbers_predict_samples_that_are_not_whole),
    cmocka_unit_test(a_value_too_small_for_a_float_is_not_counted_among_ones),
    cmocka_unit_test(a_search_from_a_tiny_c_keeps_its_precision),
    cmocka_unit_test(distant_rows_of_no_weight_cost_no_precision),
    cmocka_unit_test(very_wide_dense_rows_cost_no_precision),
    cmocka_unit_test(tiny_kernel_values_take_no_more_steps),
    cmocka_unit_test(long_sparse_rows_take_little_memory),
    cmocka_unit_test(many_classes_take_few_launches_with_a_small_cache),
};

TEST_LIST(extreme_tests, tests)
