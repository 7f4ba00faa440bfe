/* Probability estimates: what training fits for them, and what prediction makes of that. */
#include "svm/lists.h"

#include "svm/train/calibration.h"

static void require_probabilities(const kiln_svm_model *model, const samples *set, kiln_svm_precision precision)
{
    const kiln_svm_model_info *info = kiln_svm_model_describe(model);
    kiln_svm_predictor *predictor = predictor_for(model, precision);
    double *labels = test_alloc(set->rows, sizeof *labels);
    double *all = test_alloc(set->rows * info->classes, sizeof *all);
    assert_ok(kiln_svm_predict_probabilities(predictor, labels, all, &set->data));
    for (size_t row = 0; row < set->rows; row++) {
        const double *got = all + row * info->classes;
        double decisions[REFERENCE_PAIRS];
        double expected[REFERENCE_CLASSES];
        reference_decisions(decisions, &model->contents, row_of(&set->data, row));
        reference_probabilities(expected, &model->contents, decisions);
        size_t likeliest = 0;
        for (size_t i = 0; i < info->classes; i++) {
            assert_near(got[i], expected[i], 1e-5);
            likeliest = got[i] > got[likeliest] ? i : likeliest;
        }
        assert_near(labels[row], info->labels[info->type == KILN_SVM_ONE_CLASS ? decisions[0] <= 0 : likeliest], 0);
    }
    free(labels);
    free(all);
    kiln_svm_predictor_destroy(&predictor);
}

static void probabilities_match_the_reference(void **state)
{
    (void)state;
    static const struct {
        kiln_svm_type type;
        int classes;
    } cases[] = {
        {KILN_SVM_C_SVC, 3}, {KILN_SVM_C_SVC, 2}, {KILN_SVM_NU_SVC, 4}, {KILN_SVM_C_SVC, 19}, {KILN_SVM_ONE_CLASS, 2}};
    for (size_t i = 0; i < sized(KN_COUNT_OF(cases), 1); i++) {
        samples set = samples_create(i, sized(200, 8), 3, cases[i].classes);
        samples fresh = samples_create(9, sized(41, 3), 3, cases[i].classes);
        kiln_svm_params params = params_for(cases[i].type, KILN_SVM_RBF, set.features);
        params.probability = true;
        params.nu = 0.55;
        params.gamma = 3;
        kiln_svm_model *model = trained_optimally(&set, &params);
        assert_true(kiln_svm_model_describe(model)->has_probabilities);
        for (const kiln_svm_precision *precision = precisions(); *precision; precision++)
            require_probabilities(model, &fresh, *precision);
        discard(model);
        samples_destroy(&set);
        samples_destroy(&fresh);
    }
}

static void certain_pairs_are_clamped_and_the_likeliest_class_may_lose_the_vote(void **state)
{
    (void)state;
#define HEADER "svm_type c_svc\nkernel_type linear\ntotal_sv 0\n"
    samples set = samples_create(1, 1, 1, 1);
    double label = 0;
    double got[3];
    kiln_svm_model *model = parsed_model(HEADER "nr_class 2\nrho 1e3\nlabel 5 6\nprobA -1\nprobB 0\nnr_sv 0 0\nSV\n");
    kiln_svm_predictor *predictor = predictor_for(model, KILN_SVM_PRECISION_AUTO);
    assert_ok(kiln_svm_predict_probabilities(predictor, NULL, got, &set.data));
    assert_near(got[0], 1e-7, 1e-13);
    kiln_svm_predictor_destroy(&predictor);
    discard(model);

    model = parsed_model(HEADER
                         "nr_class 3\nrho -0.1 -0.1 -9\nlabel 5 6 7\nprobA -1 -1 -1\nprobB 1 0 0\nnr_sv 0 0 0\nSV\n");
    predictor = predictor_for(model, KILN_SVM_PRECISION_AUTO);
    assert_ok(kiln_svm_predict(predictor, &label, NULL, &set.data));
    assert_near(label, 5, 0);
    assert_ok(kiln_svm_predict_probabilities(predictor, &label, NULL, &set.data));
    assert_near(label, 6, 0);
    require_probabilities(model, &set, KILN_SVM_PRECISION_AUTO);
    kiln_svm_predictor_destroy(&predictor);
    discard(model);
    samples_destroy(&set);
}

/* Gives the decisions of the model's first pair, less the labels for an SVR. The caller frees them. */
static kn_weighted *decisions_on(const kiln_svm_model *model, const samples *set, const double *weights)
{
    kn_weighted *all = test_alloc(set->rows, sizeof *all);
    for (size_t row = 0; row < set->rows; row++) {
        double decisions[REFERENCE_PAIRS];
        reference_decisions(decisions, &model->contents, row_of(&set->data, row));
        all[row].value = decisions[0] - (kiln_svm_is_regression(model->info.type) ? set->labels[row] : 0);
        all[row].weight = weights ? weights[row] : 1;
    }
    return all;
}

/* These settings learn the training rows by heart, so a fit to their own decisions would be far too sure. */
static kiln_svm_model *overfitted(kiln_svm_type type, const samples *set)
{
    kiln_svm_params params = params_with(100, 0.2, KILN_SVM_PRECISION_AUTO);
    params.type = type;
    params.probability = true;
    return trained(set, &params);
}

static void the_sigmoid_is_calibrated_for_rows_not_seen(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_create(1, 500, 20, 2);
    samples fresh = samples_create(2, 500, 20, 2);
    kiln_svm_model *model = overfitted(KILN_SVM_C_SVC, &set);
    kn_weighted *decisions = decisions_on(model, &fresh, NULL);
    double confidence = 0;
    double accuracy = 0;
    for (size_t row = 0; row < fresh.rows; row++) {
        double p[2];
        reference_probabilities(p, &model->contents, &decisions[row].value);
        confidence += fmax(p[0], p[1]) / (double)fresh.rows;
        accuracy += (fresh.labels[row] == model->info.labels[p[1] > p[0]]) / (double)fresh.rows;
    }
    assert_true(model->contents.sigmoid_a[0] < 0);
    assert_near(confidence, accuracy, 0.06); /* three standard errors */
    free(decisions);
    discard(model);
    samples_destroy(&set);
    samples_destroy(&fresh);
}

static void the_laplace_scale_is_that_of_rows_not_seen(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_for(KILN_SVM_EPSILON_SVR, 1, 300, 20);
    samples fresh = samples_for(KILN_SVM_EPSILON_SVR, 2, 300, 20);
    for (kiln_svm_type type = KILN_SVM_EPSILON_SVR; type <= KILN_SVM_NU_SVR; type++) {
        kiln_svm_model *model = overfitted(type, &set);
        kn_weighted *errors = decisions_on(model, &fresh, NULL);
        assert_near(model->info.laplace_scale / kn_fit_laplace(errors, fresh.rows), 1, 0.2);
        assert_false(model->info.has_probabilities);
        free(errors);
        discard(model);
    }
    samples_destroy(&set);
    samples_destroy(&fresh);
}

static void density_marks_are_those_of_the_weighted_training_rows(void **state)
{
    (void)state;
    skip_if_small();
    double weights[150];
    for (size_t row = 0; row < KN_COUNT_OF(weights); row++)
        weights[row] = (double)(1 + row % 3);
    samples set = samples_for(KILN_SVM_ONE_CLASS, 1, KN_COUNT_OF(weights), 3);
    kiln_svm_params params = params_for(KILN_SVM_ONE_CLASS, KILN_SVM_RBF, set.features);
    params.probability = true;
    params.sample_weights = weights;
    params.tolerance = 0.05; /* This keeps the free support vectors further from zero than rounding. */
    kiln_svm_model *model = trained(&set, &params);
    kn_weighted *decisions = decisions_on(model, &set, weights);
    double marks[KILN_SVM_DENSITY_MARKS];
    assert_true(kn_fit_density_marks(marks, decisions, set.rows));
    for (size_t i = 0; i < KILN_SVM_DENSITY_MARKS; i++)
        assert_near(model->contents.density_marks[i], marks[i], 1e-4);
    free(decisions);
    discard(model);
    samples_destroy(&set);
}

static void sets_too_small_for_five_folds_still_train(void **state)
{
    (void)state;
    skip_if_small();
    for (size_t rows = 1; rows <= 4; rows++) {
        for (kiln_svm_type type = KILN_SVM_C_SVC; type <= KILN_SVM_NU_SVR; type++) {
            samples set = samples_for(type, 1, rows, 2);
            kiln_svm_params params = params_for(type, KILN_SVM_RBF, set.features);
            params.probability = true;
            kiln_svm_model *model = trained(&set, &params);
            if (kiln_svm_is_regression(type))
                assert_true(isfinite(model->info.laplace_scale));
            else if (type == KILN_SVM_ONE_CLASS)
                assert_false(model->info.has_probabilities);
            else if (rows > 1)
                require_probabilities(model, &set, KILN_SVM_PRECISION_AUTO);
            discard(model);
            samples_destroy(&set);
        }
    }
}

static void every_kind_of_model_comes_back_from_memory(void **state)
{
    (void)state;
    skip_if_small();
    for (kiln_svm_type type = KILN_SVM_C_SVC; type <= KILN_SVM_NU_SVR; type++) {
        samples set = samples_for(type, 1, 50, 3);
        samples table = samples_precomputed(&set, &set, true);
        kiln_svm_params params = params_for(type, (kiln_svm_kernel)((type + 4) % 5), set.features);
        params.probability = true;
        const samples *given = params.kernel == KILN_SVM_PRECOMPUTED ? &table : &set;
        char *text = text_of(trained(given, &params));
        kiln_svm_model *parsed = parsed_model(text);
        assert_null(kiln_svm_model_fit(parsed, 0));
        require_predictions(parsed, given, KILN_SVM_PRECISION_AUTO);
        require_same_bytes(parsed, trained(given, &params));
        free(text);
        samples_destroy(&table);
        samples_destroy(&set);
    }
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(probabilities_match_the_reference),
    cmocka_unit_test(certain_pairs_are_clamped_and_the_likeliest_class_may_lose_the_vote),
    cmocka_unit_test(the_sigmoid_is_calibrated_for_rows_not_seen),
    cmocka_unit_test(the_laplace_scale_is_that_of_rows_not_seen),
    cmocka_unit_test(density_marks_are_those_of_the_weighted_training_rows),
    cmocka_unit_test(sets_too_small_for_five_folds_still_train),
    cmocka_unit_test(every_kind_of_model_comes_back_from_memory),
};

TEST_LIST(probability_tests, tests)
