/* What the SVM refuses, with which status and which words. */
#include "svm/lists.h"

#include "runtime/core/context.h"

#define INVALID KILN_ERR_INVALID_ARGUMENT
#define UNSUPPORTED KILN_ERR_UNSUPPORTED

/* A good call, for a test to spoil. */
typedef struct call {
    double values[16];
    double labels[4];
    kiln_svm_data data;
    kiln_svm_params params;
} call;

static void reset(call *good, kiln_svm_type type, kiln_svm_kernel kernel)
{
    *good = (call){{1, 2, 3, 4, 2, 9, 1, 1, 3, 1, 9, 1, 4, 1, 1, 9}, {1, 2, 2, 2}, {0}, params_for(type, kernel, 4)};
    good->data = kiln_svm_dense(KILN_F64, good->values, 4, 4);
}

/* Training, cross-validation and a search share their rules. */
static void require_refused(const call *bad, kiln_status status, const char *words)
{
    kiln_svm_model *model = NULL;
    kiln_svm_score score;
    const kiln_svm_grid grid = KILN_SVM_GRID_INIT;
    assert_fails(kiln_svm_train(queue, &model, &bad->data, bad->labels, &bad->params), status, words);
    assert_null(model);
    assert_fails(kiln_svm_cross_validate(queue, &score, NULL, &bad->data, bad->labels, 4, &bad->params), status, words);
    assert_fails(kiln_svm_search(queue, &score, &bad->data, bad->labels, &grid, &bad->params), status, words);
}

#define REFUSED(type, kernel, spoil, status, words)      \
    do {                                                 \
        call bad;                                        \
        reset(&bad, KILN_SVM_##type, KILN_SVM_##kernel); \
        (spoil);                                         \
        require_refused(&bad, status, words);            \
    } while (0)

static void bad_parameters_are_refused(void **state)
{
    (void)state;
    REFUSED(C_SVC, RBF, bad.params.type = (kiln_svm_type)5, INVALID, "type 5");
    REFUSED(C_SVC, RBF, bad.params.kernel = (kiln_svm_kernel)7, INVALID, "kernel 7");
    REFUSED(C_SVC, RBF, bad.params.precision = (kiln_svm_precision)3, INVALID, "precision 3");
    REFUSED(C_SVC, RBF, bad.params.size = 1, INVALID, "size");
    REFUSED(C_SVC, RBF, bad.params.c = 0, INVALID, "C is 0");
    REFUSED(NU_SVR, RBF, bad.params.c = HUGE_VAL, INVALID, "C is inf");
    REFUSED(C_SVC, RBF, bad.params.c = 1e30, UNSUPPORTED, "C is 1e+30");
    REFUSED(C_SVC, RBF, bad.params.gamma = -0.5, INVALID, "gamma is -0.5");
    REFUSED(C_SVC, RBF, bad.params.tolerance = 0, INVALID, "tolerance is 0");
    REFUSED(NU_SVC, RBF, bad.params.nu = 0, INVALID, "nu is 0");
    REFUSED(ONE_CLASS, RBF, bad.params.nu = 1.5, INVALID, "nu is 1.5");
    REFUSED(NU_SVC, RBF, bad.params.nu = 0.9, INVALID, "infeasible");
    REFUSED(EPSILON_SVR, RBF, bad.params.epsilon = -1, INVALID, "epsilon is -1");
    REFUSED(C_SVC, POLYNOMIAL, bad.params.degree = -1, INVALID, "degree is -1");
    REFUSED(C_SVC, SIGMOID, bad.params.coef0 = (double)NAN, INVALID, "coef0 is nan");
    REFUSED(C_SVC, RBF, bad.params.other_queue_count = 1, INVALID, "other_queues");
}

static void fields_of_no_use_are_ignored(void **state)
{
    (void)state;
    call odd;
    kiln_svm_model *models[2];
    reset(&odd, KILN_SVM_C_SVC, KILN_SVM_LINEAR);
    assert_ok(kiln_svm_train(queue, &models[0], &odd.data, odd.labels, &odd.params));
    odd.params.nu = odd.params.epsilon = odd.params.gamma = odd.params.coef0 = (double)NAN;
    odd.params.degree = -1;
    assert_ok(kiln_svm_train(queue, &models[1], &odd.data, odd.labels, &odd.params));
    require_same_bytes(models[0], models[1]);

    reset(&odd, KILN_SVM_ONE_CLASS, KILN_SVM_RBF);
    assert_ok(kiln_svm_train(queue, &models[0], &odd.data, NULL, &odd.params));
    odd.params.c = -1;
    odd.labels[0] = 0.5;
    assert_ok(kiln_svm_train(queue, &models[1], &odd.data, odd.labels, &odd.params));
    require_same_bytes(models[0], models[1]);
}

static void bad_weights_are_refused(void **state)
{
    (void)state;
    const double weights[][4] = {{1, 1, -1, 1}, {1, (double)NAN, 1, 1}, {0, 0, 0, 0}};
    REFUSED(C_SVC, RBF, bad.params.sample_weights = weights[0], INVALID, "row 2");
    REFUSED(NU_SVR, RBF, bad.params.sample_weights = weights[1], INVALID, "row 1");
    REFUSED(ONE_CLASS, RBF, bad.params.sample_weights = weights[2], INVALID, "weight");
    REFUSED(C_SVC, RBF, bad.params.class_weight_count = 1, INVALID, "class_weights");
    const kiln_svm_class_weight negative = {2, -3};
    REFUSED(C_SVC, RBF, (bad.params.class_weights = &negative, bad.params.class_weight_count = 1), INVALID, "-3");
}

static void bad_data_is_refused(void **state)
{
    (void)state;
    REFUSED(C_SVC, RBF, bad.labels[1] = 2.5, INVALID, "label 2.5");
    REFUSED(NU_SVC, RBF, bad.labels[1] = 3e9, INVALID, "label 3");
    REFUSED(EPSILON_SVR, RBF, bad.labels[1] = HUGE_VAL, INVALID, "label inf");
    REFUSED(C_SVC, RBF, bad.values[5] = (double)NAN, INVALID, "row 1, column 1");
    REFUSED(C_SVC, LINEAR, bad.values[6] = HUGE_VAL, INVALID, "row 1, column 2");
    REFUSED(C_SVC, PRECOMPUTED, bad.values[7] = (double)NAN, INVALID, "row 1, column 3");
    REFUSED(C_SVC, RBF, bad.values[5] = 1e200, UNSUPPORTED, "scale the data");
    REFUSED(C_SVC, RBF, bad.data.rows = 0, INVALID, "no rows");
    REFUSED(C_SVC, RBF, bad.data.values = NULL, INVALID, "NULL");
    REFUSED(C_SVC, RBF, bad.data.type = KILN_I32, UNSUPPORTED, "f32 or f64");
    REFUSED(C_SVC, RBF, bad.data.first_index = 2, INVALID, "first_index is 2");
    REFUSED(C_SVC, RBF, bad.data.columns = UINT64_C(1) << 31, UNSUPPORTED, "highest index");
}

static void bad_sparse_rows_are_refused(void **state)
{
    (void)state;
    const uint64_t starts[][5] = {{0, 1, 3, 3, 3}, {0, 2, 1, 3, 3}};
    const int32_t indices[][3] = {{0, 1, 1}, {0, 1, 4}, {-1, 1, 2}, {0, 1, 2}};
    for (size_t i = 0; i < 3; i++)
        REFUSED(C_SVC, RBF, (bad.data.row_starts = starts[0], bad.data.indices = indices[i]), INVALID,
                "columns must ascend");
    REFUSED(C_SVC, RBF, (bad.data.row_starts = starts[1], bad.data.indices = indices[3]), INVALID, "row_starts falls");
    REFUSED(C_SVC, RBF, bad.data.row_starts = starts[0], INVALID, "NULL");
    REFUSED(C_SVC, RBF, bad.data.indices = indices[3], INVALID, "no row_starts");
}

static void a_precomputed_kernel_needs_its_serial_numbers_and_their_values(void **state)
{
    (void)state;
    REFUSED(C_SVC, PRECOMPUTED, bad.data.columns = 3, INVALID, "precomputed");
    REFUSED(C_SVC, PRECOMPUTED, bad.data.first_index = 0, INVALID, "serial number");
    REFUSED(C_SVC, PRECOMPUTED, (bad.data.first_index = 0, bad.values[12] = 0), INVALID, "serial number");
    REFUSED(C_SVC, PRECOMPUTED, (bad.data.first_index = 0, bad.values[12] = 1.5), INVALID, "serial number");

    kiln_svm_model *model = parsed_model(
        "svm_type epsilon_svr\nkernel_type precomputed\nnr_class 2\ntotal_sv 2\nrho 0\nSV\n2 0:3\n-1 0:1\n");
    kiln_svm_predictor *predictor = predictor_for(model, KILN_SVM_PRECISION_AUTO);
    kiln_svm_data data = kiln_svm_dense(KILN_F32, (const float[]){1, 2, 4}, 1, 3);
    double value = 0;
    assert_ok(kiln_svm_predict(predictor, &value, NULL, &data));
    assert_near(value, 7, 1e-6);
    data.columns = 2;
    assert_fails(kiln_svm_predict(predictor, &value, NULL, &data), INVALID, "needs feature 3");
    kiln_svm_predictor_destroy(&predictor);
    discard(model);
}

static void a_kernel_that_overflows_is_an_error_that_says_so(void **state)
{
    (void)state;
    REFUSED(C_SVC, POLYNOMIAL, bad.params.degree = 90, UNSUPPORTED, "overflow");
    REFUSED(EPSILON_SVR, LINEAR, bad.values[0] = 1e25, UNSUPPORTED, "overflow");
    REFUSED(C_SVC, PRECOMPUTED, bad.values[0] = 1e40, UNSUPPORTED, "overflow");

    kiln_svm_model *model = parsed_model("svm_type one_class\nkernel_type polynomial\ndegree 30\ngamma 1\ncoef0 0\n"
                                         "nr_class 2\ntotal_sv 1\nrho 1\nSV\n1 1:1\n");
    kiln_svm_predictor *predictor = predictor_for(model, KILN_SVM_PRECISION_AUTO);
    kiln_svm_data data = kiln_svm_dense(KILN_F32, (const float[]){1, 1e4f, 1e11f}, 2, 1);
    double decisions[3];
    assert_ok(kiln_svm_predict(predictor, NULL, decisions, &data));
    assert_near(decisions[1], 1e120, 1e106);
    data.rows = 3;
    assert_fails(kiln_svm_predict(predictor, (double[3]){0}, NULL, &data), UNSUPPORTED, "overflow at row 2");
    kiln_svm_predictor_destroy(&predictor);
    discard(model);
}

static void too_many_classes_are_refused(void **state)
{
    (void)state;
    kiln_svm_model *model = NULL;
    samples set = samples_create(6, KILN_SVM_MAX_CLASSES + 1, 1, KILN_SVM_MAX_CLASSES + 1);
    assert_fails(kiln_svm_train(queue, &model, &set.data, set.labels, NULL), UNSUPPORTED, "more than 4096 classes");
    samples_destroy(&set);
}

static void double_is_refused_where_the_device_has_none(void **state)
{
    (void)state;
    bool has_double = context->device.info.has_double;
    context->device.info.has_double = false;
    REFUSED(C_SVC, RBF, bad.params.precision = KILN_SVM_PRECISION_DOUBLE, UNSUPPORTED, "no double");
    context->device.info.has_double = has_double;
}

static void missing_arguments_and_bad_grids_are_refused(void **state)
{
    (void)state;
    call good;
    kiln_svm_model *model = NULL;
    kiln_svm_score score;
    reset(&good, KILN_SVM_C_SVC, KILN_SVM_RBF);
    assert_fails(kiln_svm_train(NULL, &model, &good.data, good.labels, NULL), INVALID, "queue is NULL");
    assert_fails(kiln_svm_train(queue, NULL, &good.data, good.labels, NULL), INVALID, "model is NULL");
    assert_fails(kiln_svm_train(queue, &model, NULL, good.labels, NULL), INVALID, "data is NULL");
    assert_fails(kiln_svm_train(queue, &model, &good.data, NULL, NULL), INVALID, "labels is NULL");
    assert_fails(kiln_svm_cross_validate(queue, &score, NULL, &good.data, good.labels, 1, NULL), INVALID, "at least 2");
    assert_fails(kiln_svm_search(queue, NULL, &good.data, good.labels, &(kiln_svm_grid)KILN_SVM_GRID_INIT, NULL),
                 INVALID, "scores is NULL");

    const double values[] = {1, -2};
    const struct {
        kiln_svm_grid grid;
        const char *words;
    } cases[] = {{{sizeof(kiln_svm_grid), values, 2, NULL, 0, 2}, "C is -2"},
                 {{sizeof(kiln_svm_grid), NULL, 0, values, 2, 2}, "gamma is -2"},
                 {{sizeof(kiln_svm_grid), NULL, 1, NULL, 0, 2}, "NULL"},
                 {{sizeof(kiln_svm_grid), NULL, 0, NULL, 0, 0}, "at least 2"}};
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++)
        assert_fails(kiln_svm_search(queue, (kiln_svm_score[2]){{0}}, &good.data, good.labels, &cases[i].grid, NULL),
                     INVALID, cases[i].words);
}

static kiln_tensor tensor_of(kiln_type type, int rank, int64_t rows, int64_t columns)
{
    kiln_tensor tensor;
    assert_ok(kiln_tensor_create(context, &tensor, type, rank, (int64_t[]){rows, columns}, NULL));
    return tensor;
}

static void bad_predictions_are_refused(void **state)
{
    (void)state;
    kiln_svm_model *model =
        parsed_model("svm_type nu_svr\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 1\nSV\n1 1:1\n");
    kiln_svm_predictor *predictor = NULL;
    assert_fails(kiln_svm_predictor_create(queue, &predictor, NULL, NULL), INVALID, "model is NULL");
    predictor = predictor_for(model, KILN_SVM_PRECISION_AUTO);
    double label = 0;
    const kiln_svm_data row = kiln_svm_dense(KILN_F64, &label, 1, 1);
    assert_fails(kiln_svm_predict(NULL, &label, NULL, &row), INVALID, "predictor is NULL");
    assert_fails(kiln_svm_predict(predictor, &label, NULL, NULL), INVALID, "data is NULL");
    assert_fails(kiln_svm_predict_probabilities(predictor, &label, NULL, &row), INVALID, "probabilit");

    kiln_tensor tensors[] = {tensor_of(KILN_F32, 2, 4, 3), tensor_of(KILN_F32, 1, 4, 0), tensor_of(KILN_F32, 1, 5, 0),
                             tensor_of(KILN_I32, 1, 4, 0), tensor_of(KILN_F32, 2, 4, 2), tensor_of(KILN_I32, 2, 4, 3)};
    const kiln_tensor *in = &tensors[0];
    const kiln_tensor *labels = &tensors[1];
    assert_fails(kiln_svm_predict_tensor(predictor, labels, NULL, NULL), INVALID, "samples is NULL");
    assert_fails(kiln_svm_predict_tensor(predictor, labels, NULL, &tensors[2]), INVALID, "[5]");
    assert_fails(kiln_svm_predict_tensor(predictor, &tensors[2], NULL, in), INVALID, "[5]");
    assert_fails(kiln_svm_predict_tensor(predictor, NULL, &tensors[4], in), INVALID, "[4, 2]");
    assert_fails(kiln_svm_predict_tensor(predictor, &tensors[3], NULL, in), UNSUPPORTED, "i32");
    assert_fails(kiln_svm_predict_tensor(predictor, labels, NULL, &tensors[5]), UNSUPPORTED, "i32");
    assert_fails(kiln_svm_predict_tensor_probabilities(predictor, labels, NULL, in), INVALID, "probabilit");
    for (size_t i = 0; i < KN_COUNT_OF(tensors); i++)
        kiln_buffer_destroy(&tensors[i].buffer);
    kiln_svm_predictor_destroy(&predictor);
    discard(model);
}

static void no_rows_need_no_prediction(void **state)
{
    (void)state;
    kiln_svm_model *model =
        parsed_model("svm_type one_class\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 1\nSV\n1 1:1\n");
    kiln_svm_predictor *predictor = predictor_for(model, KILN_SVM_PRECISION_AUTO);
    const kiln_svm_data none = kiln_svm_dense(KILN_F32, NULL, 0, 3);
    kiln_tensor in = tensor_of(KILN_F32, 2, 0, 3);
    kiln_tensor labels = tensor_of(KILN_I32, 1, 0, 0);
    uint64_t launches = context->counters.launches;
    assert_ok(kiln_svm_predict(predictor, &(double){0}, NULL, &none));
    assert_ok(kiln_svm_predict_tensor(predictor, &labels, NULL, &in));
    assert_int_equal(context->counters.launches, launches);
    kiln_buffer_destroy(&in.buffer);
    kiln_buffer_destroy(&labels.buffer);
    kiln_svm_predictor_destroy(&predictor);
    discard(model);
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(bad_parameters_are_refused),
    cmocka_unit_test(fields_of_no_use_are_ignored),
    cmocka_unit_test(bad_weights_are_refused),
    cmocka_unit_test(bad_data_is_refused),
    cmocka_unit_test(bad_sparse_rows_are_refused),
    cmocka_unit_test(a_precomputed_kernel_needs_its_serial_numbers_and_their_values),
    cmocka_unit_test(a_kernel_that_overflows_is_an_error_that_says_so),
    cmocka_unit_test(too_many_classes_are_refused),
    cmocka_unit_test(double_is_refused_where_the_device_has_none),
    cmocka_unit_test(missing_arguments_and_bad_grids_are_refused),
    cmocka_unit_test(bad_predictions_are_refused),
    cmocka_unit_test(no_rows_need_no_prediction),
};

TEST_LIST(refusal_tests, tests)
