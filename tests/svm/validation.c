/* Cross-validation and the search of a grid. */
#include "svm/lists.h"

static kiln_svm_score validated(double *predictions, const samples *set, uint32_t folds, const kiln_svm_params *params)
{
    kiln_svm_score score;
    assert_ok(kiln_svm_cross_validate(queue, &score, predictions, &set->data, set->labels, folds, params));
    return score;
}

static void require_same_score(kiln_svm_score got, kiln_svm_score expected, double tolerance)
{
    assert_near(got.accuracy, expected.accuracy, tolerance);
    assert_near(got.mean_squared_error, expected.mean_squared_error, tolerance * expected.mean_squared_error);
    if (!isnan(got.squared_correlation) || !isnan(expected.squared_correlation))
        assert_near(got.squared_correlation, expected.squared_correlation, tolerance);
    assert_int_equal(got.stalls, expected.stalls);
}

static double prediction_without(const samples *set, size_t row, kiln_svm_params params, double *weights)
{
    double kept = weights[row];
    weights[row] = 0;
    kiln_svm_model *model = trained(set, &params);
    weights[row] = kept;
    double decisions[REFERENCE_PAIRS];
    reference_decisions(decisions, &model->contents, row_of(&set->data, row));
    double label = reference_label(&model->contents, decisions);
    discard(model);
    return label;
}

/* With a fold for each row their assignment cannot matter. Some rows are repeated, and one has no weight. */
static void leaving_one_out_is_training_without_it(void **state)
{
    (void)state;
    enum {
        DISTINCT = 14,
        ROWS = DISTINCT + 3
    };
    skip_if_small();
    static const double counts[DISTINCT] = {1, 1, 2, 1, 3, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    double weights[ROWS] = {1, 1, 1, 2, 1, 0, 1, 0.5, 1, 1, 1, 1, 1, 1, 1, 2, 1};
    for (kiln_svm_type type = KILN_SVM_C_SVC; type <= KILN_SVM_NU_SVR; type++) {
        samples distinct =
            kiln_svm_is_regression(type) ? samples_for(type, 1, DISTINCT, 3) : samples_create(1, DISTINCT, 3, 2);
        samples set = samples_repeated(&distinct, counts);
        kiln_svm_params params = params_for(type, KILN_SVM_RBF, 1);
        params.c = 4;
        params.nu = 0.3;
        params.tolerance = FINE_EPS;
        params.sample_weights = weights;
        double predictions[ROWS];
        kiln_svm_score score = validated(predictions, &set, 1000, &params);
        kiln_svm_score of_predictions;
        assert_ok(kiln_svm_score_predictions(&of_predictions, predictions, set.labels, NULL, ROWS));
        require_same_score(score, of_predictions, 0);
        for (size_t row = 0; row < ROWS; row++) {
            /* A free support vector has a decision of zero, and so has a copy of it. */
            if (type != KILN_SVM_ONE_CLASS || (row < DISTINCT && counts[row] == 1))
                assert_near(predictions[row], prediction_without(&set, row, params, weights), 100 * FINE_EPS);
        }
        samples_destroy(&set);
        samples_destroy(&distinct);
    }
}

/* Each row is alone, so a model knows the rows that it was trained on, and gives the largest class for the others. */
static void no_fold_is_seen_in_training_and_each_is_stratified(void **state)
{
    (void)state;
    double predictions[90];
    samples set = samples_create(1, sized(KN_COUNT_OF(predictions), 9), 4, 3);
    for (size_t row = 0; row < set.rows; row++) {
        set.values[row * set.features] = (double)row;
        set.labels[row] = row % 9 < 4 ? (double)(row % 2) : 5;
    }
    kiln_svm_params params = params_with(100, 50, KILN_SVM_PRECISION_AUTO);
    for (params.seed = 0; params.seed < sized(3, 1); params.seed++) {
        assert_near(validated(predictions, &set, 2 + (uint32_t)params.seed, &params).accuracy, 5.0 / 9, 1e-15);
        for (size_t row = 0; row < set.rows; row++)
            assert_near(predictions[row], 5, 0);
    }
    samples_destroy(&set);
}

static void a_class_may_be_missing_from_a_folds_training(void **state)
{
    (void)state;
    skip_if_small();
    const float values[] = {50, 0, 0.1f, 0.2f, 9, 9.1f, 9.2f};
    const double labels[] = {3, 1, 1, 1, 2, 2, 2};
    kiln_svm_params params = params_with(10, 0.1, KILN_SVM_PRECISION_AUTO);
    params.kernel = KILN_SVM_LINEAR;
    double predictions[7];
    kiln_svm_data data = kiln_svm_dense(KILN_F32, values, 7, 1);
    assert_ok(kiln_svm_cross_validate(queue, NULL, predictions, &data, labels, 3, &params));
    assert_memory_equal(predictions, ((const double[]){2, 1, 1, 1, 2, 2, 2}), sizeof labels);
    data.rows = 4;
    assert_ok(kiln_svm_cross_validate(queue, NULL, predictions, &data, labels, 3, &params));
    assert_memory_equal(predictions, ((const double[]){1, 1, 1, 1}), 4 * sizeof *labels);
}

static void the_seed_alone_sets_the_folds(void **state)
{
    (void)state;
    skip_if_small();
    double predictions[3][80];
    samples set = samples_for(KILN_SVM_EPSILON_SVR, 1, KN_COUNT_OF(predictions[0]), 3);
    samples table = samples_precomputed(&set, &set, false);
    kiln_svm_params params = params_for(KILN_SVM_EPSILON_SVR, KILN_SVM_RBF, set.features);
    params.tolerance = FINE_EPS;
    for (size_t i = 0; i < 3; i++) {
        params.seed = i / 2;
        validated(predictions[i], &set, 4, &params);
    }
    assert_memory_equal(predictions[0], predictions[1], sizeof predictions[0]);
    assert_memory_not_equal(predictions[0], predictions[2], sizeof predictions[0]);
    params.kernel = KILN_SVM_PRECOMPUTED;
    validated(predictions[0], &table, 4, &params);
    for (size_t row = 0; row < set.rows; row++)
        assert_near(predictions[0][row], predictions[2][row], 100 * FINE_EPS);
    samples_destroy(&table);
    samples_destroy(&set);
}

static void require_search_like_validation(const samples *set, const kiln_svm_grid *grid, kiln_svm_params params)
{
    kiln_svm_score scores[6];
    assert_ok(kiln_svm_search(queue, scores, &set->data, set->labels, grid, &params));
    const kiln_svm_score *score = scores;
    for (size_t i = 0; i < KN_MAX(grid->c_count, 1); i++) {
        for (size_t j = 0; j < KN_MAX(grid->gamma_count, 1); j++) {
            params.c = grid->c_count ? grid->c[i] : params.c;
            params.gamma = grid->gamma_count ? grid->gamma[j] : params.gamma;
            describe_case("type %d, C %g, gamma %g", (int)params.type, params.c, params.gamma);
            require_same_score(*score++, validated(NULL, set, (uint32_t)grid->folds, &params), 100 * FINE_EPS);
        }
    }
    describe_case("%s", "");
}

static void a_search_scores_each_point_as_cross_validation_does(void **state)
{
    (void)state;
    static const double costs[] = {2, 0.25, 8};
    static const double gammas[] = {0.3, 0.05};
    static const struct {
        kiln_svm_type type;
        kiln_svm_kernel kernel;
        size_t features, c_count, gamma_count;
    } cases[] = {{KILN_SVM_C_SVC, KILN_SVM_RBF, 4, 2, 0},     {KILN_SVM_C_SVC, KILN_SVM_RBF, 40, 3, 2},
                 {KILN_SVM_C_SVC, KILN_SVM_LINEAR, 4, 2, 2},  {KILN_SVM_NU_SVC, KILN_SVM_RBF, 4, 2, 2},
                 {KILN_SVM_ONE_CLASS, KILN_SVM_RBF, 4, 0, 2}, {KILN_SVM_EPSILON_SVR, KILN_SVM_POLYNOMIAL, 4, 3, 2},
                 {KILN_SVM_NU_SVR, KILN_SVM_RBF, 40, 3, 1},   {KILN_SVM_NU_SVR, KILN_SVM_RBF, 4, 0, 0}};
    for (size_t i = 0; i < sized(KN_COUNT_OF(cases), 1); i++) {
        samples set = samples_for(cases[i].type, i, sized(80, 8), cases[i].features);
        kiln_svm_params params = params_for(cases[i].type, cases[i].kernel, set.features);
        params.precision = precision_number(i);
        params.tolerance = small_cases_only() ? params.tolerance : FINE_EPS;
        params.seed = i;
        params.class_weights = &(const kiln_svm_class_weight){4, 2};
        params.class_weight_count = 1;
        const kiln_svm_grid grid = {sizeof grid, costs, cases[i].c_count, gammas, cases[i].gamma_count, sized(3, 2)};
        require_search_like_validation(&set, &grid, params);
        samples_destroy(&set);
    }
}

static void stalls_fail_a_validation_or_are_counted(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_create(5, 100, 4, 2);
    kiln_svm_params params = params_with(10, 1, KILN_SVM_PRECISION_AUTO);
    params.tolerance = 1e-30;
    assert_fails(kiln_svm_cross_validate(queue, &(kiln_svm_score){0}, NULL, &set.data, set.labels, 2, &params),
                 KILN_ERR_NOT_CONVERGED, "stalled");
    params.keep_unconverged = true;
    assert_int_equal(validated(NULL, &set, 2, &params).stalls, 2);
    samples_destroy(&set);
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(leaving_one_out_is_training_without_it),
    cmocka_unit_test(no_fold_is_seen_in_training_and_each_is_stratified),
    cmocka_unit_test(a_class_may_be_missing_from_a_folds_training),
    cmocka_unit_test(the_seed_alone_sets_the_folds),
    cmocka_unit_test(a_search_scores_each_point_as_cross_validation_does),
    cmocka_unit_test(stalls_fail_a_validation_or_are_counted),
};

TEST_LIST(validation_tests, tests)
