/* The forms that data can take: dense, sparse, very wide, and precomputed. */
#include "svm/lists.h"

#include "support/numbers.h"

static void repeats_slices_and_every_form_of_the_data_give_the_same_bytes(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_create(3, 1300, 37, 3);
    samples sparse = samples_sparse(&set);
    kiln_svm_params params = params_with(4, KILN_SVM_GAMMA_AUTO, KILN_SVM_PRECISION_AUTO);
    params.cache_bytes = 3500000;
    void *floats = values_from(KILN_F32, set.values, set.rows * set.features);
    const kiln_svm_data forms[] = {set.data, kiln_svm_dense(KILN_F32, floats, set.rows, set.features), sparse.data};
    char *first = text_of(trained_optimally(&set, &params));
    for (size_t i = 0; i < KN_COUNT_OF(forms); i++) {
        kiln_svm_model *model = NULL;
        set_slice_elements(i == 1 ? 200000 : 0);
        assert_ok(kiln_svm_train(queue, &model, &forms[i], set.labels, &params));
        char *text = text_of(model);
        require(strcmp(text, first) == 0, "form %zu gave another model", i);
        free(text);
    }
    free(first);
    free(floats);
    samples_destroy(&sparse);
    samples_destroy(&set);
}

static void sparse_rows_train_and_predict_at_any_width(void **state)
{
    (void)state;
    static const struct {
        size_t features, per_row;
        bool ones;
    } shapes[] = {{2000000000, 12, false}, {200, 14, true}, {12, 6, false}, {500, 16, false}, {1000000, 40, true}};
    for (size_t i = 0; i < sized(KN_COUNT_OF(shapes), 2); i++) {
        for (kiln_svm_kernel kernel = KILN_SVM_LINEAR; kernel <= KILN_SVM_SIGMOID; kernel++) {
            if (small_cases_only() && kernel != KILN_SVM_RBF)
                continue;
            static const kiln_svm_type types[] = {KILN_SVM_C_SVC, KILN_SVM_EPSILON_SVR, KILN_SVM_ONE_CLASS};
            kiln_svm_type type = types[(i + (size_t)kernel + 1) % KN_COUNT_OF(types)];
            samples set =
                samples_scattered(type, i, sized(170, 20), shapes[i].features, shapes[i].per_row, shapes[i].ones);
            samples fresh = samples_scattered(type, 9, sized(70, 6), shapes[i].features, shapes[i].per_row, kernel % 2);
            kiln_svm_params params = params_for(type, kernel, shapes[i].per_row);
            params.precision = precision_number(i + (size_t)kernel);
            params.nu = 0.9;
            kiln_svm_model *model = trained_optimally(&set, &params);
            require_predictions(model, &fresh, params.precision);
            discard(model);
            samples_destroy(&set);
            samples_destroy(&fresh);
        }
    }
}

static void column_zero_may_be_feature_zero(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_for(KILN_SVM_C_SVC, 1, 60, 5);
    set.data.first_index = 0;
    kiln_svm_model *model = trained_optimally(&set, &(kiln_svm_params)KILN_SVM_PARAMS_INIT);
    assert_near(kiln_svm_model_describe(model)->gamma, 0.25, 0);
    require_predictions(model, &set, KILN_SVM_PRECISION_AUTO);
    set.data.first_index = 1;
    require_predictions(model, &set, KILN_SVM_PRECISION_AUTO);
    discard(model);
    samples_destroy(&set);
}

static void check_precomputed(kiln_svm_type type, bool serials, bool as_sparse)
{
    samples set = samples_for(type, 2, sized(110, 9), 5);
    samples fresh = samples_for(type, 3, sized(21, 2), 5);
    samples tables[] = {samples_precomputed(&set, &set, serials), samples_precomputed(&fresh, &set, !serials)};
    samples sparse[] = {samples_sparse(&tables[0]), samples_sparse(&tables[1])};
    const samples *given = as_sparse ? sparse : tables;
    kiln_svm_params params = params_for(type, KILN_SVM_PRECOMPUTED, set.features);
    params.precision = precision_number((size_t)type + serials);
    kiln_svm_model *model = trained_optimally(&given[0], &params);
    require_predictions(model, &given[1], params.precision);
    discard(model);
    for (size_t i = 0; i < 2; i++) {
        samples_destroy(&tables[i]);
        samples_destroy(&sparse[i]);
    }
    samples_destroy(&set);
    samples_destroy(&fresh);
}

static void precomputed_kernels_work_in_both_numberings(void **state)
{
    (void)state;
    for (size_t i = 0; i < sized(10, 1); i++)
        check_precomputed((kiln_svm_type)(i / 2), i % 2 == 0, i % 3 == 0);
}

/* In a fold that a user has made, the serial numbers have gaps, and the rows have values for samples left out. */
static void a_precomputed_kernel_may_train_on_some_of_its_rows(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_for(KILN_SVM_C_SVC, 4, 90, 5);
    samples table = samples_precomputed(&set, &set, true);
    kiln_svm_params params = params_for(KILN_SVM_C_SVC, KILN_SVM_PRECOMPUTED, set.features);
    table.data.rows = 50;
    kiln_svm_model *model = trained_optimally(&table, &params);
    table.data.rows = table.rows;
    require_predictions(model, &table, KILN_SVM_PRECISION_AUTO);
    discard(model);
    samples_destroy(&table);
    samples_destroy(&set);
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(repeats_slices_and_every_form_of_the_data_give_the_same_bytes),
    cmocka_unit_test(sparse_rows_train_and_predict_at_any_width),
    cmocka_unit_test(column_zero_may_be_feature_zero),
    cmocka_unit_test(precomputed_kernels_work_in_both_numberings),
    cmocka_unit_test(a_precomputed_kernel_may_train_on_some_of_its_rows),
};

TEST_LIST(layout_tests, tests)
