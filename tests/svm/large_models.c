/* Prediction with models of many support vectors: runs, chunks, slices and batches that overlap. */
#include "svm/lists.h"

#include "runtime/core/context.h"
#include "svm/predict/predictor.h"

/* Every row of the set is a support vector, and the first class has most of them. A few coefficients are zero. */
static kiln_svm_model *random_model(const samples *vectors, size_t classes, double gamma, double rho_scale)
{
    rng random = {7};
    size_t pairs = kn_pair_count(classes);
    int32_t *labels = test_alloc(classes, sizeof *labels);
    uint64_t *sizes = test_alloc(classes, sizeof *sizes);
    double *numbers = test_alloc(vectors->rows * (classes - 1) + 2 * pairs, sizeof *numbers);
    for (size_t i = 0; i < classes; i++) {
        labels[i] = (int32_t)i;
        sizes[i] = i ? vectors->rows / (4 * classes) : vectors->rows - (classes - 1) * (vectors->rows / (4 * classes));
    }
    for (size_t i = 0; i < pairs; i++) {
        numbers[i] = rho_scale * rng_uniform(&random, -1, 1);
        numbers[pairs + i] = rng_uniform(&random, -2, -0.5);
    }
    for (size_t i = 0; i < vectors->rows * (classes - 1); i++)
        numbers[2 * pairs + i] = i % 29 ? rng_uniform(&random, -1, 1) : 0;
    kiln_svm_arrays arrays = KILN_SVM_ARRAYS_INIT;
    arrays.gamma = gamma;
    arrays.classes = classes;
    arrays.labels = labels;
    arrays.class_sizes = sizes;
    arrays.vectors = &vectors->data;
    arrays.rho = arrays.probability_b = numbers;
    arrays.probability_a = numbers + pairs;
    arrays.coefficients = numbers + 2 * pairs;
    kiln_svm_model *model = NULL;
    assert_ok(kiln_svm_model_create(&model, &arrays, NULL));
    free(numbers);
    free(sizes);
    free(labels);
    return model;
}

/* Gives the labels, the decisions and the probabilities, one after the other. The caller frees them. */
static double *all_outputs(const kiln_svm_model *model, const samples *set, kn_predictor_limits limits, size_t *count)
{
    const kiln_svm_model_info *info = kiln_svm_model_describe(model);
    *count = set->rows * (1 + info->pairs + info->classes);
    double *outputs = test_alloc(*count, sizeof *outputs);
    kiln_svm_predictor *predictor = NULL;
    kiln_svm_predictor_params params = KILN_SVM_PREDICTOR_PARAMS_INIT;
    params.precision = precision_number(variant_number());
    assert_ok(kn_predictor_create(queue, &predictor, model, &params, limits));
    assert_ok(kiln_svm_predict(predictor, outputs, NULL, &set->data));
    assert_ok(kiln_svm_predict(predictor, NULL, outputs + set->rows, &set->data));
    assert_ok(kiln_svm_predict_probabilities(predictor, NULL, outputs + set->rows * (1 + info->pairs), &set->data));
    kiln_svm_predictor_destroy(&predictor);
    return outputs;
}

/* Destroys both sets. The first row is put on the boundary of the first pair, so that the host predicts it again. */
static void check_limits(samples vectors, samples set, size_t classes)
{
    kiln_svm_model *model = random_model(&vectors, classes, 0.125, 1);
    double decisions[REFERENCE_PAIRS];
    reference_decisions(decisions, &model->contents, row_of(&set.data, 0));
    model->contents.rho[0] += decisions[0] - 1e-9;
    size_t count = 0;
    double *usual = all_outputs(model, &set, (kn_predictor_limits){UINT32_MAX, UINT64_MAX}, &count);
    static const kn_predictor_limits limits[] = {
        {SVM_STRIPE, 6 << 10}, {2 * SVM_STRIPE, 24 << 10}, {SVM_STRIPE, 192 << 10}};
    for (size_t i = 0; i < (small_cases_only() ? 1 : KN_COUNT_OF(limits)); i++) {
        set_slice_elements(i == 1 ? 0 : 1 << 14);
        double *limited = all_outputs(model, &set, limits[i], &count);
        set_slice_elements(0);
        assert_memory_equal(limited, usual, count * sizeof *usual);
        free(limited);
    }
    require_predictions(model, &set, precision_number(variant_number()));
    free(usual);
    discard(model);
    samples_destroy(&vectors);
    samples_destroy(&set);
}

static void chunks_slices_and_batches_change_no_bit(void **state)
{
    (void)state;
    check_limits(samples_create(1, sized(1301, 341), 3, 2), samples_create(2, sized(301, 9), 3, 2), 3);
    if (small_cases_only())
        return;
    check_limits(samples_create(1, 5003, 41, 2), samples_create(2, 149, 41, 2), 2);
    check_limits(samples_create(1, 700, 5, 2), samples_create(2, 77, 5, 2), 19);
    check_limits(samples_scattered(KILN_SVM_C_SVC, 1, 901, 3000, 12, false),
                 samples_scattered(KILN_SVM_C_SVC, 2, 211, 3000, 12, false), 3);
}

static int refused_queues;

static cl_command_queue CL_API_CALL refuse_queue(cl_context owner, cl_device_id device,
                                                 cl_command_queue_properties properties, cl_int *error)
{
    (void)owner;
    (void)device;
    (void)properties;
    refused_queues++;
    *error = CL_INVALID_VALUE;
    return NULL;
}

static void batches_that_cannot_be_sent_ahead_change_no_bit(void **state)
{
    (void)state;
    skip_if_small();
    samples vectors = samples_create(1, 341, 3, 2);
    samples set = samples_create(2, 41, 3, 2);
    kiln_svm_model *model = random_model(&vectors, 3, 0.125, 1);
    const kn_predictor_limits limits = {SVM_STRIPE, 6 << 10};
    size_t count = 0;
    double *usual = all_outputs(model, &set, limits, &count);

    static kn_cl refusing;
    const kn_cl *real_functions = context->cl;
    refusing = *real_functions;
    refusing.clCreateCommandQueue = refuse_queue;
    refused_queues = 0;
    context->cl = &refusing;
    double *one_by_one = all_outputs(model, &set, limits, &count);
    context->cl = real_functions;
    assert_int_equal(refused_queues > 0, kiln_context_hints(context)->family == KILN_FAMILY_GPU);
    assert_memory_equal(one_by_one, usual, count * sizeof *usual);
    free(one_by_one);
    free(usual);
    discard(model);
    samples_destroy(&vectors);
    samples_destroy(&set);
}

/* The samples lie so far from the vectors that every kernel value underflows a float. */
static void values_that_underflow_decide_in_a_large_model_too(void **state)
{
    (void)state;
    skip_if_small();
    enum {
        ROWS = 9
    };
    samples vectors = samples_create(1, 18001, 2, 2);
    kiln_svm_model *model = random_model(&vectors, 2, 1, 0);
    float values[2 * ROWS];
    double exact_values[2 * ROWS];
    for (size_t row = 0; row < ROWS; row++) {
        values[2 * row] = (float)(18 * cos((double)row));
        values[2 * row + 1] = (float)(18 * sin((double)row));
    }
    for (size_t i = 0; i < KN_COUNT_OF(values); i++)
        exact_values[i] = (double)values[i];
    const kiln_svm_data data = kiln_svm_dense(KILN_F64, exact_values, ROWS, 2);
    kiln_svm_predictor *predictor = predictor_for(model, KILN_SVM_PRECISION_AUTO);
    double labels[ROWS];
    int32_t tensor_labels[ROWS];
    kiln_tensor in;
    kiln_tensor out;
    assert_ok(kiln_tensor_create(context, &in, KILN_F32, 2, (int64_t[]){ROWS, 2}, values));
    assert_ok(kiln_tensor_create(context, &out, KILN_I32, 1, (int64_t[]){ROWS}, NULL));
    assert_ok(kiln_svm_predict(predictor, labels, NULL, &data));
    assert_ok(kiln_svm_predict_tensor(predictor, &out, NULL, &in));
    assert_ok(kiln_tensor_read(queue, tensor_labels, &out, sizeof tensor_labels));
    size_t firsts = 0;
    for (size_t row = 0; row < ROWS; row++) {
        double decision = 0;
        reference_decisions(&decision, &model->contents, row_of(&data, row));
        assert_true(decision != 0 && fabs(decision) < 1e-50);
        assert_near(labels[row], decision <= 0, 0);
        assert_int_equal(tensor_labels[row], decision <= 0);
        firsts += decision > 0;
    }
    assert_in_range(firsts, 1, ROWS - 1);
    kiln_tensor_destroy(&in);
    kiln_tensor_destroy(&out);
    kiln_svm_predictor_destroy(&predictor);
    discard(model);
    samples_destroy(&vectors);
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(chunks_slices_and_batches_change_no_bit),
    cmocka_unit_test(batches_that_cannot_be_sent_ahead_change_no_bit),
    cmocka_unit_test(values_that_underflow_decide_in_a_large_model_too),
};

TEST_LIST(large_model_tests, tests)
