/* Weights of classes and of samples, and rows that repeat. */
#include "svm/lists.h"
#include "svm/train/train.h"

/* Gives weights from `least` to `most`, but 1 for the first rows, which set the order of the classes. The caller frees
 * them. */
static double *whole_weights(size_t rows, int64_t least, int64_t most)
{
    rng random = {rows};
    double *weights = test_alloc(rows, sizeof *weights);
    for (size_t row = 0; row < rows; row++)
        weights[row] = row < 3 ? 1 : (double)rng_between(&random, least, most);
    return weights;
}

static void a_weight_counts_as_that_many_copies(void **state)
{
    (void)state;
    skip_if_small();
    for (kiln_svm_type type = KILN_SVM_C_SVC; type <= KILN_SVM_NU_SVR; type++) {
        samples set = samples_for(type, 1, 90, type % 2 ? 4 : 40);
        double *weights = whole_weights(set.rows, 0, 3);
        samples copies = samples_repeated(&set, weights);
        kiln_svm_params params = params_for(type, KILN_SVM_RBF, set.features);
        params.tolerance = FINE_EPS;
        kiln_svm_model *of_copies = trained_optimally(&copies, &params);
        params.sample_weights = weights;
        require_same_solution(trained_optimally(&set, &params), of_copies, &set);
        free(weights);
        samples_destroy(&copies);
        samples_destroy(&set);
    }
}

static void copies_with_weights_of_their_own_keep_their_own_bounds(void **state)
{
    (void)state;
    for (kiln_svm_type type = KILN_SVM_C_SVC; type <= KILN_SVM_NU_SVR; type++) {
        if (small_cases_only() && type != KILN_SVM_C_SVC)
            continue;
        samples set = samples_for(type, 2, sized(120, 6), 4);
        double *counts = whole_weights(set.rows, 1, 3);
        samples copies = samples_repeated(&set, counts);
        double *weights = whole_weights(copies.rows, 0, 6);
        for (size_t row = 0; row < copies.rows; row++)
            weights[row] *= 0.3;
        kiln_svm_params params = params_for(type, KILN_SVM_RBF, set.features);
        params.precision = precision_number((size_t)type);
        params.nu = 0.55; /* with less, these classes have almost no margin */
        params.sample_weights = weights;
        discard(trained_optimally(&copies, &params));
        free(counts);
        free(weights);
        samples_destroy(&copies);
        samples_destroy(&set);
    }
}

/* Makes the model in which the first three rows, which are one point, have this alpha between them. */
static void check_shares(double alpha, const double shares[3], uint64_t bounded)
{
    static const double values[] = {1, 1, 1, 2};
    static const double labels[] = {1, 1, 1, -1};
    const kiln_svm_data data = {sizeof data, KILN_F64, 1, values, NULL, NULL, 4, 1};
    const kiln_svm_params params = params_with(0.1, 1, KILN_SVM_PRECISION_AUTO);
    kn_training_set set = {0};
    kn_solution solution = {0};
    assert_ok(kn_training_set_init(&set, "svm", &data, labels, &params, (kn_fold){0}, 1));
    assert_ok(kn_solution_init(&solution, &set, params.type, NULL, (kn_fold){0}));
    kn_solution_set_up(&solution, &params);
    solution.problems[0].sides[0].alphas[0] = alpha;
    kiln_svm_model *model = NULL;
    assert_ok(kn_model_assemble(&model, &solution, &params));
    size_t count = shares[2] == 0 ? 2 : 3;
    assert_int_equal(model->contents.vectors.rows, count);
    assert_memory_equal(model->contents.coefficients, shares, count * sizeof *shares);
    assert_int_equal(model->fits[0].bounded_support_vectors, bounded);
    kiln_svm_model_destroy(&model);
    kn_solution_release(&solution);
    kn_training_set_release(&set);
}

static void the_last_copy_takes_the_exact_remainder_of_an_alpha(void **state)
{
    (void)state;
    const double c = 0.1;
    const double tiny = 1e-14;
    check_shares(3 * c, (double[]){c, c, c}, 3);
    check_shares(3 * c - tiny, (double[]){c, c, 3 * c - tiny - 2 * c}, 3);
    check_shares(2 * c - tiny, (double[]){c, 2 * c - tiny - c, 0}, 2);
    check_shares(2 * c + tiny, (double[]){c, 2 * c + tiny - c, 0}, 2);
    check_shares(0.25, (double[]){c, c, 0.25 - 2 * c}, 2);
}

/* The copies are compared with rows that differ, but by too little to matter. */
static void copies_may_differ_in_their_labels(void **state)
{
    (void)state;
    skip_if_small();
    for (kiln_svm_type type = KILN_SVM_C_SVC; type <= KILN_SVM_NU_SVR; type++) {
        samples set = samples_for(type, 3, 80, 4);
        double *counts = whole_weights(set.rows, 1, 2);
        samples copies = samples_repeated(&set, counts);
        for (size_t row = set.rows; row < copies.rows; row += 4)
            copies.labels[row] = set.labels[row % 3];
        kiln_svm_params params = params_for(type, KILN_SVM_RBF, set.features);
        params.tolerance = FINE_EPS;
        kiln_svm_model *of_copies = trained(&copies, &params);
        for (size_t row = set.rows; row < copies.rows; row++)
            copies.values[row * copies.features] += 1e-6;
        require_same_solution(of_copies, trained_optimally(&copies, &params), &set);
        free(counts);
        samples_destroy(&copies);
        samples_destroy(&set);
    }
}

static void require_support_rows(const kiln_svm_model *model, const samples *set, const double *weights)
{
    kiln_svm_data vectors = kn_sparse_view(&model->contents.vectors);
    bool *taken = test_alloc(set->rows, sizeof *taken);
    assert_true(vectors.rows > 0);
    for (size_t i = 0, own = 0, class_start = 0; i < vectors.rows; i++) {
        size_t row = (size_t)model->support_rows[i];
        require(row < set->rows && weights[row] > 0 && !taken[row], "support vector %zu has row %zu", i, row);
        taken[row] = true;
        assert_near(squared_distance(row_of(&vectors, i), row_of(&set->data, row)), 0, 0);
        if (!kiln_svm_is_classifier(model->info.type))
            continue;
        while (i - class_start == model->contents.class_sizes[own])
            class_start += (size_t)model->contents.class_sizes[own++];
        assert_near(set->labels[row], model->info.labels[own], 0);
    }
    free(taken);
}

static void each_support_vector_names_a_row_of_its_own_that_has_weight(void **state)
{
    (void)state;
    skip_if_small();
    for (kiln_svm_type type = KILN_SVM_C_SVC; type <= KILN_SVM_NU_SVR; type++) {
        samples set = samples_for(type, 2, 120, 4);
        double *counts = whole_weights(set.rows, 1, 3);
        samples copies = samples_repeated(&set, counts);
        double *weights = whole_weights(copies.rows, 0, 2);
        kiln_svm_params params = params_for(type, KILN_SVM_RBF, set.features);
        params.sample_weights = weights;
        kiln_svm_model *model = trained(&copies, &params);
        require_support_rows(model, &copies, weights);
        discard(model);
        free(counts);
        free(weights);
        samples_destroy(&copies);
        samples_destroy(&set);
    }
}

static void class_weights_multiply_c_and_each_other(void **state)
{
    (void)state;
    skip_if_small();
    static const kiln_svm_class_weight factors[] = {{4, 2}, {99, 5}, {7, 0.25}, {4, 1.5}};
    samples set = samples_for(KILN_SVM_C_SVC, 4, 150, 6);
    double *weights = whole_weights(set.rows, 1, 2);
    kiln_svm_params params = params_with(2, 0.2, KILN_SVM_PRECISION_AUTO);
    params.tolerance = FINE_EPS;
    params.sample_weights = weights;
    params.class_weights = factors;
    params.class_weight_count = KN_COUNT_OF(factors);
    kiln_svm_model *by_class = trained_optimally(&set, &params);
    params.class_weight_count = 0;
    for (size_t row = 0; row < set.rows; row++)
        weights[row] *= set.labels[row] == 4 ? 3 : set.labels[row] == 7 ? 0.25 : 1;
    require_same_solution(by_class, trained(&set, &params), &set);
    free(weights);
    samples_destroy(&set);
}

static void only_c_svc_has_class_weights(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_for(KILN_SVM_NU_SVC, 5, 50, 3);
    for (kiln_svm_type type = KILN_SVM_NU_SVC; type <= KILN_SVM_NU_SVR; type++) {
        kiln_svm_params params = params_for(type, KILN_SVM_RBF, set.features);
        params.nu = 0.25; /* the smallest class allows no more than 0.3 */
        kiln_svm_model *plain = trained(&set, &params);
        params.class_weights = (const kiln_svm_class_weight[]){{7, 0.1}, {1, 3}};
        params.class_weight_count = 2;
        require_same_bytes(trained(&set, &params), plain);
    }
    samples_destroy(&set);
}

static void a_class_with_no_weight_is_not_in_the_model(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_for(KILN_SVM_C_SVC, 6, 60, 3);
    double *weights = test_alloc(set.rows, sizeof *weights);
    for (size_t row = 0; row < set.rows; row++)
        weights[row] = set.labels[row] != set.labels[0];
    samples rest = samples_repeated(&set, weights);
    kiln_svm_params params = params_with(1, 0.5, KILN_SVM_PRECISION_AUTO);
    params.tolerance = FINE_EPS;
    kiln_svm_model *of_the_rest = trained(&rest, &params);
    params.sample_weights = weights;
    require_same_solution(trained_optimally(&set, &params), of_the_rest, &set);
    free(weights);
    samples_destroy(&rest);
    samples_destroy(&set);
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(a_weight_counts_as_that_many_copies),
    cmocka_unit_test(copies_with_weights_of_their_own_keep_their_own_bounds),
    cmocka_unit_test(the_last_copy_takes_the_exact_remainder_of_an_alpha),
    cmocka_unit_test(copies_may_differ_in_their_labels),
    cmocka_unit_test(each_support_vector_names_a_row_of_its_own_that_has_weight),
    cmocka_unit_test(class_weights_multiply_c_and_each_other),
    cmocka_unit_test(only_c_svc_has_class_weights),
    cmocka_unit_test(a_class_with_no_weight_is_not_in_the_model),
};

TEST_LIST(weight_tests, tests)
