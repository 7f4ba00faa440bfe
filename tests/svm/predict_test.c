#include "support/samples.h"

static kiln_svm_predictor *predictor_for(const kiln_svm_model *model, kiln_svm_precision precision)
{
    kiln_svm_predictor_params params = KILN_SVM_PREDICTOR_PARAMS_INIT;
    params.precision = precision;
    kiln_svm_predictor *predictor = NULL;
    assert_ok(kiln_svm_predictor_create(queue, &predictor, model, &params));
    return predictor;
}

static kiln_svm_model *model_of(const char *text)
{
    kiln_svm_model *model = NULL;
    write_text("given.model", text);
    assert_ok(kiln_svm_model_load(&model, "given.model"));
    return model;
}

static kiln_svm_model *trained_on(size_t rows, size_t features, int classes)
{
    samples set = samples_create(1, rows, features, classes);
    kiln_svm_model *model = NULL;
    assert_ok(kiln_svm_train(queue, &model, &set.data, set.labels, NULL));
    samples_destroy(&set);
    return model;
}

static double vote(const kiln_svm_model_info *info, const double *decisions)
{
    int votes[8] = {0};
    for (size_t i = 0; i < info->classes; i++)
        for (size_t j = i + 1; j < info->classes; j++)
            votes[*decisions++ > 0 ? i : j]++;
    size_t winner = 0;
    for (size_t i = 1; i < info->classes; i++)
        winner = votes[i] > votes[winner] ? i : winner;
    return info->labels[winner];
}

/* The test set may have more features than the model, or fewer. */
static void check_predictions(const kiln_svm_model *model, size_t model_features, const samples *set,
                              kiln_svm_precision precision)
{
    const kiln_svm_model_info *info = kiln_svm_model_describe(model);
    kiln_svm_predictor *predictor = predictor_for(model, precision);
    double *labels = test_alloc(set->rows, sizeof *labels);
    double *decisions = test_alloc(set->rows * info->pairs, sizeof *decisions);
    assert_ok(kiln_svm_predict(predictor, labels, decisions, &set->data));
    for (size_t row = 0; row < set->rows; row++) {
        double padded[64] = {0};
        double expected[28];
        memcpy(padded, set->values + row * set->features, set->features * sizeof *padded);
        reference_decisions(expected, model, padded, KN_MAX(model_features, set->features));
        for (size_t pair = 0; pair < info->pairs; pair++)
            assert_near(decisions[row * info->pairs + pair], expected[pair], 1e-5);
        assert_true(labels[row] == vote(info, decisions + row * info->pairs));
    }
    free(labels);
    free(decisions);
    kiln_svm_predictor_destroy(&predictor);
}

static void decisions_match_the_reference_whichever_features_are_missing(void **state)
{
    (void)state;
    static const size_t features[][2] = {{3, 5}, {40, 40}, {7, 7}, {50, 60}, {50, 20}};
    for (size_t i = 0; i < (small_cases_only() ? 1 : KN_COUNT_OF(features)); i++) {
        kiln_svm_model *model =
            small_cases_only() ? trained_on(9, features[i][0], 3) : trained_on(330, features[i][0], 5);
        samples set = samples_create(2, small_cases_only() ? 17 : 301, features[i][1], 5);
        for (const kiln_svm_precision *precision = precisions(); *precision; precision++)
            check_predictions(model, features[i][0], &set, *precision);
        samples_destroy(&set);
        kiln_svm_model_destroy(&model);
    }
}

static void batches_a_saved_model_and_single_rows_agree_bit_for_bit(void **state)
{
    (void)state;
    skip_if_small();
    enum {
        ROWS = 40001,
        FEATURES = 4,
        PAIRS = 3
    };
    kiln_svm_model *model = trained_on(1200, FEATURES, 3);
    kiln_svm_predictor *predictor = predictor_for(model, KILN_SVM_PRECISION_AUTO);
    samples set = samples_create(3, ROWS, FEATURES, 3);
    double *all = test_alloc((size_t)ROWS * PAIRS, sizeof *all);
    assert_ok(kiln_svm_predict(predictor, NULL, all, &set.data));
    assert_ok(kiln_svm_model_save(model, "saved.model"));
    kiln_svm_predictor_destroy(&predictor);
    kiln_svm_model_destroy(&model);

    assert_ok(kiln_svm_model_load(&model, "saved.model"));
    predictor = predictor_for(model, KILN_SVM_PRECISION_AUTO);
    kiln_svm_model_destroy(&model);
    for (size_t row = 0; row < ROWS; row += 625) {
        double own[PAIRS];
        kiln_svm_data one = kiln_svm_dense(KILN_F64, set.values + row * FEATURES, 1, FEATURES);
        assert_ok(kiln_svm_predict(predictor, NULL, own, &one));
        assert_memory_equal(own, all + row * PAIRS, sizeof own);
    }
    kiln_svm_predictor_destroy(&predictor);
    samples_destroy(&set);
    free(all);
}

static void ties_and_constant_models_go_as_in_libsvm(void **state)
{
    (void)state;
#define HEADER "svm_type c_svc\nkernel_type rbf\ngamma 1\ntotal_sv 0\n"
    static const struct {
        const char *text;
        double label;
    } cases[] = {
        {HEADER "nr_class 2\nrho 0\nlabel 5 6\nnr_sv 0 0\nSV\n", 6},           /* exactly 0 is for the later class */
        {HEADER "nr_class 3\nrho -1 1 -1\nlabel 5 6 7\nnr_sv 0 0 0\nSV\n", 5}, /* a vote each: the earliest wins */
        {HEADER "nr_class 1\nrho\nlabel 3\nnr_sv 0\nSV\n", 3},
    };
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        kiln_svm_model *model = model_of(cases[i].text);
        kiln_svm_predictor *predictor = predictor_for(model, KILN_SVM_PRECISION_AUTO);
        kiln_svm_data data = kiln_svm_dense(KILN_F32, (float[]){1}, 1, 1);
        double label = 0;
        assert_ok(kiln_svm_predict(predictor, &label, NULL, &data));
        assert_true(label == cases[i].label);
        kiln_svm_predictor_destroy(&predictor);
        kiln_svm_model_destroy(&model);
    }
}

static void kernel_values_too_faint_for_a_float_still_decide(void **state)
{
    (void)state;
    static const struct {
        const char *rho;
        double labels[6];
    } cases[] = {{"0", {1, 1, 1, -1, -1, -1}}, {"1e-60", {1, 1, -1, -1, -1, -1}}, {"-1e-200", {1, 1, 1, 1, 1, -1}}};
    /* The kernel values of these are e^-25, e^-100, e^-400, nothing even in double, and then the other vector's. */
    const kiln_svm_data data = kiln_svm_dense(KILN_F32, (float[]){5, 10, 20, 50, 75, 85}, 6, 1);
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        char text[256];
        snprintf(text, sizeof text,
                 "svm_type c_svc\nkernel_type rbf\ngamma 1\nnr_class 2\ntotal_sv 2\nrho %s\nlabel 1 -1\n"
                 "nr_sv 1 1\nSV\n1\n-1 1:100\n",
                 cases[i].rho);
        kiln_svm_model *model = model_of(text);
        kiln_svm_predictor *predictor = predictor_for(model, KILN_SVM_PRECISION_AUTO);
        double labels[6];
        assert_ok(kiln_svm_predict(predictor, labels, NULL, &data));
        assert_memory_equal(labels, cases[i].labels, sizeof labels);
        kiln_svm_predictor_destroy(&predictor);
        kiln_svm_model_destroy(&model);
    }
}

static void a_distant_row_gets_minus_rho_and_a_nan_is_refused(void **state)
{
    (void)state;
    skip_if_small();
    kiln_svm_model *model = trained_on(50, 40, 2);
    kiln_svm_predictor *predictor = predictor_for(model, KILN_SVM_PRECISION_AUTO);
    double row[41] = {1e25};
    double decision = 0;
    kiln_svm_data data = kiln_svm_dense(KILN_F64, row, 1, KN_COUNT_OF(row));
    assert_ok(kiln_svm_predict(predictor, NULL, &decision, &data));
    assert_true(decision == -kiln_svm_model_fit(model, 0)->rho);
    row[40] = (double)NAN;
    assert_fails(kiln_svm_predict(predictor, NULL, &decision, &data), KILN_ERR_INVALID_ARGUMENT, "row 0, column 40");
    kiln_svm_predictor_destroy(&predictor);
    kiln_svm_model_destroy(&model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decisions_match_the_reference_whichever_features_are_missing),
        scratch_test(batches_a_saved_model_and_single_rows_agree_bit_for_bit),
        scratch_test(ties_and_constant_models_go_as_in_libsvm),
        scratch_test(kernel_values_too_faint_for_a_float_still_decide),
        cmocka_unit_test(a_distant_row_gets_minus_rho_and_a_nan_is_refused),
    };
    return RUN_FOR_EACH_VARIANT(tests);
}
