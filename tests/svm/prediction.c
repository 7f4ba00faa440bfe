/* Prediction from host memory. */
#include "svm/lists.h"

static kiln_svm_model *trained_on(size_t rows, size_t features, int classes)
{
    samples set = samples_create(1, rows, features, classes);
    kiln_svm_model *model = trained(&set, NULL);
    samples_destroy(&set);
    return model;
}

static void decisions_match_the_reference_whichever_features_are_missing(void **state)
{
    (void)state;
    static const size_t features[][2] = {{3, 5}, {40, 40}, {7, 7}, {50, 60}, {50, 20}};
    for (size_t i = 0; i < sized(KN_COUNT_OF(features), 2); i++) {
        kiln_svm_model *model = trained_on(sized(330, 9), features[i][0], (int)sized(5, 3));
        samples set = samples_create(2, sized(301, 17), features[i][1], 5);
        for (const kiln_svm_precision *precision = precisions(); *precision; precision++)
            require_predictions(model, &set, *precision);
        samples_destroy(&set);
        discard(model);
    }
}

static void features_that_the_model_lacks_count_only_in_a_distance(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_for(KILN_SVM_C_SVC, 1, 60, 6);
    samples wide = samples_scattered(KILN_SVM_C_SVC, 2, 40, 1000, 12, false);
    samples narrow = samples_for(KILN_SVM_C_SVC, 3, 40, 2);
    for (kiln_svm_kernel kernel = KILN_SVM_LINEAR; kernel <= KILN_SVM_SIGMOID; kernel++) {
        kiln_svm_params params = params_for(KILN_SVM_C_SVC, kernel, set.features);
        kiln_svm_model *model = trained(&set, &params);
        require_predictions(model, &wide, KILN_SVM_PRECISION_AUTO);
        require_predictions(model, &narrow, KILN_SVM_PRECISION_AUTO);
        discard(model);
    }
    samples_destroy(&set);
    samples_destroy(&wide);
    samples_destroy(&narrow);
}

static void many_classes_are_decided_and_counted(void **state)
{
    (void)state;
    skip_if_small();
    kiln_svm_model *model = trained_on(200, 3, 41);
    samples set = samples_create(2, 50, 3, 41);
    require_predictions(model, &set, precision_number(variant_number()));
    samples_destroy(&set);
    discard(model);
}

static void batches_a_parsed_model_and_single_rows_agree_bit_for_bit(void **state)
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
    kiln_svm_predictor_destroy(&predictor);
    char *text = text_of(model);

    model = parsed_model(text);
    predictor = predictor_for(model, KILN_SVM_PRECISION_AUTO);
    discard(model);
    for (size_t row = 0; row < ROWS; row += 625) {
        double own[PAIRS];
        kiln_svm_data one = kiln_svm_dense(KILN_F64, set.values + row * FEATURES, 1, FEATURES);
        assert_ok(kiln_svm_predict(predictor, NULL, own, &one));
        assert_memory_equal(own, all + row * PAIRS, sizeof own);
    }
    kiln_svm_predictor_destroy(&predictor);
    samples_destroy(&set);
    free(text);
    free(all);
}

typedef kiln_status predict_call(kiln_svm_predictor *, double *, double *, const kiln_svm_data *);

/* The batches have 1 to 6 rows in turn, so the thin ones alternate with those that take a strip. */
static void require_same_in_thin_batches(kiln_svm_predictor *predictor, predict_call *predict, const samples *set,
                                         size_t width)
{
    double *labels = test_alloc(2 * set->rows, sizeof *labels);
    double *values = test_alloc(2 * set->rows * width, sizeof *values);
    assert_ok(predict(predictor, labels, NULL, &set->data));
    assert_ok(predict(predictor, NULL, values, &set->data));
    kiln_svm_data some = set->data;
    for (size_t row = 0, turn = 0; row < set->rows; row += (size_t)some.rows, turn++) {
        some.rows = KN_MIN(1 + turn % 6, set->rows - row);
        if (set->row_starts)
            some.row_starts = set->row_starts + row;
        else
            some.values = set->values + row * set->features;
        assert_ok(predict(predictor, labels + set->rows + row, NULL, &some));
        assert_ok(predict(predictor, NULL, values + (set->rows + row) * width, &some));
    }
    assert_memory_equal(labels, labels + set->rows, set->rows * sizeof *labels);
    assert_memory_equal(values, values + set->rows * width, set->rows * width * sizeof *values);
    free(values);
    free(labels);
}

/* Destroys both sets. */
static void check_thin_batches(samples set, samples fresh, kiln_svm_params params)
{
    kiln_svm_model *model = trained(&set, &params);
    const kiln_svm_model_info *info = kiln_svm_model_describe(model);
    kiln_svm_predictor *predictor = predictor_for(model, params.precision);
    require_same_in_thin_batches(predictor, kiln_svm_predict, &fresh, info->pairs);
    if (params.probability)
        require_same_in_thin_batches(predictor, kiln_svm_predict_probabilities, &fresh, info->classes);
    kiln_svm_predictor_destroy(&predictor);
    discard(model);
    samples_destroy(&set);
    samples_destroy(&fresh);
}

static void thin_batches_agree_bit_for_bit_in_every_layout(void **state)
{
    (void)state;
    /* A set is sparse if it has `per_row`. The widest dense one has two runs, and is shared among the cores. */
    static const struct {
        size_t rows, features, per_row;
    } shapes[] = {{9, 3, 0}, {21, 200, 9}, {19, 50000, 12}, {67, 1, 0}, {131, 37, 0}, {75, 50, 0}, {150, 2101, 0}};
    static const kiln_svm_type types[] = {KILN_SVM_C_SVC, KILN_SVM_EPSILON_SVR, KILN_SVM_ONE_CLASS};
    for (size_t i = 0; i < sized(KN_COUNT_OF(shapes), 3); i++) {
        for (kiln_svm_kernel kernel = KILN_SVM_LINEAR; kernel <= KILN_SVM_SIGMOID; kernel++) {
            if (small_cases_only() && kernel != KILN_SVM_RBF)
                continue;
            kiln_svm_type type = types[(i + (size_t)kernel) % KN_COUNT_OF(types)];
            size_t features = shapes[i].features;
            size_t per_row = shapes[i].per_row;
            samples sets[2];
            for (size_t n = 0; n < 2; n++) {
                size_t rows = n ? sized(23, 11) : shapes[i].rows;
                sets[n] = per_row ? samples_scattered(type, n, rows, features, per_row, false)
                                  : samples_for(type, n, rows, features);
            }
            kiln_svm_params params = params_for(type, kernel, per_row ? per_row : features);
            params.precision = precision_number(i);
            params.probability = type == KILN_SVM_C_SVC && !small_cases_only();
            check_thin_batches(sets[0], sets[1], params);
        }
    }
}

static void thin_batches_agree_with_narrow_kernels_many_classes_and_precomputed_values(void **state)
{
    (void)state;
    skip_if_small();
    /* So narrow a kernel takes its distances from differences, however many features there are. */
    check_thin_batches(samples_create(1, 70, 61, 2), samples_create(1, 70, 61, 2),
                       params_with(1, 2, KILN_SVM_PRECISION_AUTO));
    /* These pairs have enough terms for the cores to share them. */
    check_thin_batches(samples_create(1, 700, 3, 50), samples_create(2, 23, 3, 50),
                       params_with(1, 1, KILN_SVM_PRECISION_AUTO));
    samples basis = samples_for(KILN_SVM_C_SVC, 1, 90, 5);
    samples fresh = samples_for(KILN_SVM_C_SVC, 2, 23, 5);
    check_thin_batches(samples_precomputed(&basis, &basis, false), samples_precomputed(&fresh, &basis, false),
                       params_for(KILN_SVM_C_SVC, KILN_SVM_PRECOMPUTED, 1));
    samples_destroy(&basis);
    samples_destroy(&fresh);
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
        kiln_svm_model *model = parsed_model(cases[i].text);
        kiln_svm_predictor *predictor = predictor_for(model, KILN_SVM_PRECISION_AUTO);
        kiln_svm_data data = kiln_svm_dense(KILN_F32, (float[]){1}, 1, 1);
        double label = 0;
        assert_ok(kiln_svm_predict(predictor, &label, NULL, &data));
        assert_true(label == cases[i].label);
        kiln_svm_predictor_destroy(&predictor);
        kiln_svm_model_destroy(&model);
    }
}

static void kernel_values_that_underflow_a_float_still_decide(void **state)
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
        kiln_svm_model *model = parsed_model(text);
        kiln_svm_predictor *predictor = predictor_for(model, KILN_SVM_PRECISION_AUTO);
        double labels[6];
        assert_ok(kiln_svm_predict(predictor, labels, NULL, &data));
        assert_memory_equal(labels, cases[i].labels, sizeof labels);
        kiln_svm_data thin = data;
        thin.rows = 3;
        assert_ok(kiln_svm_predict(predictor, labels + 3, NULL, &thin));
        assert_memory_equal(labels + 3, cases[i].labels, 3 * sizeof *labels);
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

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(decisions_match_the_reference_whichever_features_are_missing),
    cmocka_unit_test(features_that_the_model_lacks_count_only_in_a_distance),
    cmocka_unit_test(many_classes_are_decided_and_counted),
    cmocka_unit_test(batches_a_parsed_model_and_single_rows_agree_bit_for_bit),
    cmocka_unit_test(thin_batches_agree_bit_for_bit_in_every_layout),
    cmocka_unit_test(thin_batches_agree_with_narrow_kernels_many_classes_and_precomputed_values),
    cmocka_unit_test(ties_and_constant_models_go_as_in_libsvm),
    cmocka_unit_test(kernel_values_that_underflow_a_float_still_decide),
    cmocka_unit_test(a_distant_row_gets_minus_rho_and_a_nan_is_refused),
};

TEST_LIST(prediction_tests, tests)
