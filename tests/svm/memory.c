/* Training and predicting with little memory on the device. */
#include "svm/lists.h"

#include "runtime/core/context.h"
#include "support/views.h"

static uint64_t device_limit;

static int note_limit(void **state)
{
    (void)state;
    device_limit = context->device.info.max_buffer_bytes;
    return 0;
}

static int restore_limit(void **state)
{
    (void)state;
    context->device.info.max_buffer_bytes = device_limit;
    return 0;
}

static void small_caches_evict_and_still_reach_the_optimum(void **state)
{
    (void)state;
    static const uint64_t sizes[] = {0, 100000, 600000};
    for (size_t i = 0; i < sized(2 * KN_COUNT_OF(sizes), 1); i++) {
        samples set =
            i % 2 ? samples_create(1, 900, 6, 4) : samples_create(1, sized(500, 22), sized(70, 40), (int)sized(4, 2));
        kiln_svm_params params = params_with(1, 3 / (double)set.features, KILN_SVM_PRECISION_AUTO);
        params.cache_bytes = sizes[i / 2];
        discard(trained_optimally(&set, &params));
        samples_destroy(&set);
    }
}

/* Gives the most that the buffers grew by. */
static uint64_t peak_of_training(kiln_svm_model **model, const samples *set, uint64_t cache_bytes)
{
    kiln_svm_params params = params_with(1, 0.02, KILN_SVM_PRECISION_AUTO);
    params.cache_bytes = cache_bytes;
    params.tolerance = FINE_EPS;
    uint64_t before = context->counters.peak_buffer_bytes = context->counters.buffer_bytes;
    *model = trained(set, &params);
    return context->counters.peak_buffer_bytes - before;
}

static void cache_bytes_bound_the_device_memory(void **state)
{
    (void)state;
    skip_if_small();
    enum {
        ROWS = 2000,
        FEATURES = 100,
        CACHE_BYTES = 1 << 20,
        /* This allows for the data twice, in case of a second layout, and the solver's own state. It is a fifth
         * of the size of all the kernel values. */
        OTHER_BYTES = 2 * ROWS * FEATURES * 4 + ROWS * 256 + (1 << 20)
    };
    samples set = samples_for(KILN_SVM_C_SVC, 1, ROWS, FEATURES);
    kiln_svm_model *bounded = NULL;
    kiln_svm_model *roomy = NULL;
    assert_in_range(peak_of_training(&bounded, &set, CACHE_BYTES), 1, CACHE_BYTES + OTHER_BYTES);
    assert_in_range(peak_of_training(&roomy, &set, KILN_BYTES_AUTO), 1, 2 * ROWS * ROWS * 4 + OTHER_BYTES);
    require_same_solution(bounded, roomy, &set);
    samples_destroy(&set);
}

static void require_trained_within(const samples *set, kiln_svm_params params, uint64_t buffer_bytes)
{
    params.tolerance = FINE_EPS;
    context->device.info.max_buffer_bytes = buffer_bytes;
    kiln_svm_model *model = trained(set, &params);
    samples some = *set;
    some.rows = some.data.rows = 20;
    require_predictions(model, &some, KILN_SVM_PRECISION_AUTO);
    restore_limit(NULL);
    require_same_solution(model, trained(set, &params), &some);
}

/* Each set takes three buffers or more, and its support vectors more than one. */
static void data_may_be_larger_than_the_biggest_buffer(void **state)
{
    (void)state;
    skip_if_small();
    samples dense = samples_for(KILN_SVM_C_SVC, 1, 400, 600);
    require_trained_within(&dense, params_for(KILN_SVM_C_SVC, KILN_SVM_RBF, dense.features), 320000);
    /* One buffer must hold 128 rows made dense, and the kernel values of 128 rows with every support vector. */
    samples sparse = samples_scattered(KILN_SVM_EPSILON_SVR, 2, 600, 600, 300, false);
    assert_true(sparse.row_starts[sparse.rows] * (sizeof(float) + sizeof(int32_t)) > 2 * (size_t)320000);
    require_trained_within(&sparse, params_for(KILN_SVM_EPSILON_SVR, KILN_SVM_RBF, 60), 320000);
    samples basis = samples_for(KILN_SVM_C_SVC, 3, 480, 5);
    samples table = samples_precomputed(&basis, &basis, false);
    require_trained_within(&table, params_for(KILN_SVM_C_SVC, KILN_SVM_PRECOMPUTED, 1), 320000);
    samples_destroy(&dense);
    samples_destroy(&sparse);
    samples_destroy(&basis);
    samples_destroy(&table);
}

static void data_past_eight_buffers_is_refused(void **state)
{
    (void)state;
    skip_if_small();
    samples set = samples_for(KILN_SVM_C_SVC, 1, 400, 600);
    kiln_svm_model *model = NULL;
    context->device.info.max_buffer_bytes = 100000;
    assert_fails(kiln_svm_train(queue, &model, &set.data, set.labels, NULL), KILN_ERR_UNSUPPORTED, "buffer");
    samples_destroy(&set);
}

static const kn_cl *real_functions;
static int refusals;

static cl_mem CL_API_CALL create_small_buffer(cl_context owner, cl_mem_flags flags, size_t size, void *host,
                                              cl_int *error)
{
    if (size <= 2 << 20)
        return real_functions->clCreateBuffer(owner, flags, size, host, error);
    refusals++;
    *error = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return NULL;
}

/* The caller frees the decisions. */
static float *decisions_for_tensor(const kiln_svm_model *model, const kiln_tensor *rows)
{
    kiln_svm_predictor *predictor = NULL;
    kiln_tensor out;
    float *decisions = test_alloc((size_t)rows->shape[0], sizeof *decisions);
    assert_ok(kiln_tensor_create(context, &out, KILN_F32, 2, (int64_t[]){rows->shape[0], 1}, decisions));
    assert_ok(kiln_svm_predictor_create(queue, &predictor, model, NULL));
    assert_ok(kiln_svm_predict_tensor(predictor, NULL, &out, rows));
    assert_ok(kiln_read(queue, decisions, out.buffer, 0, kiln_buffer_size(out.buffer)));
    kiln_svm_predictor_destroy(&predictor);
    kiln_tensor_destroy(&out);
    return decisions;
}

static void a_tensor_is_predicted_in_narrower_batches_when_memory_is_short(void **state)
{
    (void)state;
    skip_if_small();
    enum {
        ROWS = 10000,
        FEATURES = 5
    };
    samples set = samples_for(KILN_SVM_EPSILON_SVR, 1, 400, FEATURES);
    kiln_svm_params params = params_for(KILN_SVM_EPSILON_SVR, KILN_SVM_RBF, FEATURES);
    kiln_svm_model *model = trained(&set, &params);
    float *values = random_floats(&(rng){2}, (size_t)ROWS * FEATURES, 1, false);
    kiln_tensor rows;
    assert_ok(kiln_tensor_create(context, &rows, KILN_F32, 2, (int64_t[]){ROWS, FEATURES}, values));
    float *roomy = decisions_for_tensor(model, &rows);

    static kn_cl stingy;
    real_functions = context->cl;
    stingy = *real_functions;
    stingy.clCreateBuffer = create_small_buffer;
    context->cl = &stingy;
    refusals = 0;
    float *tight = decisions_for_tensor(model, &rows);
    context->cl = real_functions;
    assert_true(refusals > 0);
    assert_memory_equal(tight, roomy, ROWS * sizeof *tight);
    free(tight);
    free(roomy);
    free(values);
    kiln_tensor_destroy(&rows);
    discard(model);
    samples_destroy(&set);
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(small_caches_evict_and_still_reach_the_optimum),
    cmocka_unit_test(cache_bytes_bound_the_device_memory),
    cmocka_unit_test(a_tensor_is_predicted_in_narrower_batches_when_memory_is_short),
    cmocka_unit_test_setup_teardown(data_may_be_larger_than_the_biggest_buffer, note_limit, restore_limit),
    cmocka_unit_test_setup_teardown(data_past_eight_buffers_is_refused, note_limit, restore_limit),
};

TEST_LIST(memory_tests, tests)
