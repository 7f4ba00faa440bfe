/* Models that scale their samples, and those that know a sheet's columns. */
#include "svm/lists.h"

enum {
    ROWS = 60,
    FEATURES = 3,
    FOLDS = 3
};

typedef struct unscaled_set {
    double values[ROWS][FEATURES];
    double labels[ROWS];
} unscaled_set;

/* The features are positive, signed and constant. One row lies far out, so its fold has a scaling of its own. */
static kiln_svm_data make_unscaled(unscaled_set *set)
{
    rng random = {1};
    for (size_t row = 0; row < ROWS; row++) {
        double *values = set->values[row];
        values[0] = row == 0 ? 9000 : rng_uniform(&random, 2000, 3000);
        values[1] = rng_uniform(&random, -0.01, 0.03);
        values[2] = 7;
        set->labels[row] = sin(values[0] / 200) + 50 * values[1];
    }
    return kiln_svm_dense(KILN_F64, set->values, ROWS, FEATURES);
}

static kiln_svm_params regression(bool scale)
{
    kiln_svm_params params = KILN_SVM_PARAMS_INIT;
    params.type = KILN_SVM_EPSILON_SVR;
    params.gamma = 4;
    params.tolerance = 1e-6;
    params.scale = scale;
    return params;
}

static void assert_the_device_scales_alike(kiln_svm_predictor *predictor, const unscaled_set *set)
{
    float values[ROWS][FEATURES];
    for (size_t row = 0; row < ROWS; row++)
        for (size_t i = 0; i < FEATURES; i++)
            values[row][i] = (float)set->values[row][i];
    values[1][2] = 1e6F; /* constant in training, and so dropped */
    const kiln_svm_data data = kiln_svm_dense(KILN_F32, values, ROWS, FEATURES);
    double expected[ROWS];
    assert_ok(kiln_svm_predict(predictor, expected, NULL, &data));

    kiln_tensor rows;
    kiln_tensor labels;
    float found[ROWS];
    assert_ok(kiln_tensor_create(context, &rows, KILN_F32, 2, (int64_t[]){ROWS, FEATURES}, values));
    assert_ok(kiln_tensor_create(context, &labels, KILN_F32, 1, (int64_t[]){ROWS}, NULL));
    assert_ok(kiln_svm_predict_tensor(predictor, &labels, NULL, &rows));
    assert_ok(kiln_tensor_read(queue, found, &labels, sizeof found));
    for (size_t row = 0; row < ROWS; row++)
        assert_near((double)found[row], expected[row], 1e-5);
    rows.shape[1] = 1;
    assert_fails(kiln_svm_predict_tensor(predictor, &labels, NULL, &rows), KILN_ERR_INVALID_ARGUMENT,
                 "scales feature 2, and samples has features 1 to 1");
    kiln_tensor_destroy(&rows);
    kiln_tensor_destroy(&labels);
}

/* The model goes through its file before it predicts. */
static void train_and_predict(double *predictions, const unscaled_set *set, kiln_svm_params params)
{
    const kiln_svm_data data = kiln_svm_dense(KILN_F64, set->values, ROWS, FEATURES);
    kiln_svm_model *model = NULL;
    kiln_svm_predictor *predictor = NULL;
    assert_ok(kiln_svm_train(queue, &model, &data, set->labels, &params));
    assert_ok(kiln_svm_model_save(model, "model"));
    kiln_svm_model_destroy(&model);
    assert_ok(kiln_svm_model_load(&model, "model"));
    assert_int_equal(kiln_svm_model_describe(model)->scales, params.scale);
    assert_ok(kiln_svm_predictor_create(queue, &predictor, model, NULL));
    kiln_svm_model_destroy(&model);
    assert_ok(kiln_svm_predict(predictor, predictions, NULL, &data));
    if (params.scale)
        assert_the_device_scales_alike(predictor, set);
    kiln_svm_predictor_destroy(&predictor);
}

static void scale_by_hand(unscaled_set *set, const double *weights)
{
    for (size_t i = 0; i < FEATURES; i++) {
        double least = HUGE_VAL;
        double most = -HUGE_VAL;
        for (size_t row = 0; row < ROWS; row++) {
            least = weights[row] > 0 ? fmin(least, set->values[row][i]) : least;
            most = weights[row] > 0 ? fmax(most, set->values[row][i]) : most;
        }
        for (size_t row = 0; row < ROWS; row++)
            set->values[row][i] = most > least ? (set->values[row][i] - least) / (most - least) : 0;
    }
}

static void a_model_and_each_fold_are_scaled_by_their_own_training_rows(void **state)
{
    (void)state;
    unscaled_set set;
    const kiln_svm_data data = make_unscaled(&set);
    kiln_svm_params scaling = regression(true);
    double validated[ROWS];
    uint32_t fold_of[ROWS];
    assert_ok(kiln_svm_cross_validate(queue, NULL, validated, &data, set.labels, FOLDS, &scaling));
    assert_ok(kiln_svm_deal_folds(fold_of, NULL, ROWS,
                                  &(kiln_svm_fold_params){sizeof(kiln_svm_fold_params), .folds = FOLDS}));
    for (uint32_t fold = 0; fold < FOLDS; fold++) {
        double weights[ROWS];
        for (size_t row = 0; row < ROWS; row++)
            weights[row] = fold_of[row] != fold;
        unscaled_set by_hand = set;
        scale_by_hand(&by_hand, weights);
        kiln_svm_params plain = regression(false);
        plain.sample_weights = scaling.sample_weights = weights;
        double expected[ROWS];
        double found[ROWS];
        train_and_predict(expected, &by_hand, plain);
        train_and_predict(found, &set, scaling);
        for (size_t row = 0; row < ROWS; row++) {
            assert_near(found[row], expected[row], 1e-4);
            assert_near(fold_of[row] == fold ? validated[row] : found[row], expected[row], 1e-4);
        }
    }
}

static void an_application_predicts_a_row_of_text(void **state)
{
    (void)state;
    static const char text[] = "kiln_svm_model 1\ncolumn id \"\"\ncolumn text \"Colour\" 1 \"gr%C3%BCn\" \"red\"\n"
                               "column number \"Size,%20cm\" 15\ncolumn label \"Kind\" \"large\" \"small\"\n"
                               "x\n0 1\n1 0 1\n2 0 1\n3 10 20\nlibsvm\n"
                               "svm_type c_svc\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 0.75\nlabel 1 2\n"
                               "nr_sv 1 0\nSV\n1 1:0.5 3:1\n";
    kiln_svm_model *model = NULL;
    kiln_svm_predictor *predictor = NULL;
    assert_ok(kiln_svm_model_parse(&model, text, strlen(text)));
    assert_true(kiln_svm_model_describe(model)->columns == 4 && kiln_svm_model_describe(model)->features == 3);
    assert_string_equal(kiln_svm_model_column(model, 2)->name, "Size, cm");
    assert_null(kiln_svm_model_column(model, 4));

    double rows[2][3];
    double labels[2];
    double decisions[2];
    assert_ok(kiln_svm_model_encode(model, rows[0], (const char *[]){"", "blue", "1", ""}));
    assert_true(rows[0][0] == 0 && rows[0][1] == 0);
    assert_fails(kiln_svm_model_encode(model, rows[0], (const char *[]){"", "red", "1,5", ""}),
                 KILN_ERR_INVALID_ARGUMENT, "cell 2, \"1,5\", is not a finite number");
    assert_ok(kiln_svm_model_encode(model, rows[0], (const char *[]){"a", "gr\xC3\xBCn", "17.5", NULL}));
    assert_ok(kiln_svm_model_encode(model, rows[1], (const char *[4]){NULL}));
    const kiln_svm_data data = kiln_svm_dense(KILN_F64, rows, 2, 3);
    assert_ok(kiln_svm_predictor_create(queue, &predictor, model, NULL));
    assert_ok(kiln_svm_predict(predictor, labels, decisions, &data));
    assert_near(decisions[0], 0.5, 1e-6);
    assert_near(decisions[1], -0.25, 1e-6);
    assert_string_equal(kiln_svm_model_class_name(model, labels[0]), "large");
    assert_string_equal(kiln_svm_model_class_name(model, labels[1]), "small");
    assert_null(kiln_svm_model_class_name(model, 3));
    assert_fails(kiln_svm_model_add_column(model, NULL), KILN_ERR_INVALID_ARGUMENT, "a predictor holds the model");
    kiln_svm_predictor_destroy(&predictor);
    kiln_svm_model_destroy(&model);
}

static void a_linear_models_weights_and_scaling_give_its_predictions(void **state)
{
    (void)state;
    unscaled_set set;
    const kiln_svm_data data = make_unscaled(&set);
    kiln_svm_params params = regression(true);
    params.kernel = KILN_SVM_LINEAR;
    kiln_svm_model *model = NULL;
    kiln_svm_predictor *predictor = NULL;
    kiln_svm_dataset *scaled = NULL;
    double expected[ROWS];
    double weights[FEATURES + 1];
    assert_ok(kiln_svm_train(queue, &model, &data, set.labels, &params));
    assert_ok(kiln_svm_predictor_create(queue, &predictor, model, NULL));
    assert_ok(kiln_svm_predict(predictor, expected, NULL, &data));
    assert_ok(kiln_svm_model_weights(model, weights, FEATURES + 1, 0));
    assert_ok(kiln_svm_scaling_apply(kiln_svm_model_scaling(model), &scaled, &data, NULL));
    const kiln_svm_data *rows = kiln_svm_dataset_describe(scaled)->data;
    for (size_t row = 0; row < ROWS; row++) {
        double value = -kiln_svm_model_arrays(model)->rho[0];
        for (uint64_t at = rows->row_starts[row]; at < rows->row_starts[row + 1]; at++)
            value += weights[rows->indices[at]] * ((const double *)rows->values)[at];
        assert_near(value, expected[row], 1e-4);
    }
    kiln_svm_dataset_destroy(&scaled);
    kiln_svm_predictor_destroy(&predictor);
    kiln_svm_model_destroy(&model);
}

static const struct CMUnitTest tests[] = {
    scratch_test(a_model_and_each_fold_are_scaled_by_their_own_training_rows),
    cmocka_unit_test(a_linear_models_weights_and_scaling_give_its_predictions),
    cmocka_unit_test(an_application_predicts_a_row_of_text),
};

TEST_LIST(scaling_tests, tests)
