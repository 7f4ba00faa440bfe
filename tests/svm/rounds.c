/* What the gpu family chooses for its rounds: the layout, the cache, the slices, and what a search keeps. */
#include "svm/lists.h"

#include "runtime/core/context.h"
#include "svm/kernel/transform.h"

static void skip_unless_gpu(void)
{
    if (kiln_context_hints(context)->family != KILN_FAMILY_GPU)
        skip_because("it is about the gpu family");
}

/* Gives the layout of 60000 rows of 784 features, which take 188 MB dense. */
static uint32_t layout_for(double density, uint64_t memory_bytes)
{
    const kiln_svm_data data = {.rows = 60000};
    const kn_data_stats stats = {.features = 784, .nonzeros = (uint64_t)(60000 * 784 * density)};
    const kn_kernels kernels = {.queue = queue, .gpu = true};
    uint64_t own_bytes = context->device.info.memory_bytes;
    context->device.info.memory_bytes = memory_bytes;
    kn_transform transform;
    kiln_status status =
        kn_transform_fit(&transform, &stats, &data, (kn_svm_kernel){.kind = KILN_SVM_LINEAR}, &kernels, NULL, 0);
    context->device.info.memory_bytes = own_bytes;
    uint32_t layout = transform.function.layout;
    kn_transform_release(&transform);
    assert_ok(status);
    return layout;
}

static void data_that_is_quicker_dense_is_dense_if_the_device_has_room(void **state)
{
    (void)state;
    skip_unless_gpu();
    assert_int_equal(layout_for(0.2, 1024 << 20), SVM_DENSE);
    assert_int_equal(layout_for(0.2, 512 << 20), SVM_SPARSE_NARROW);
    assert_int_equal(layout_for(0.02, 1024 << 20), SVM_SPARSE_NARROW);
}

static void require_same_text(const char *expected, const samples *set, const kiln_svm_params *params)
{
    char *text = text_of(trained(set, params));
    require(strcmp(text, expected) == 0, "the model is another");
    free(text);
}

/* The first two have so small a cache that their tiles are computed first. */
static void slices_change_no_bit_in_any_kind_of_round(void **state)
{
    (void)state;
    skip_unless_gpu();
    samples sets[] = {samples_scattered(KILN_SVM_ONE_CLASS, 3, 136, 5000, sized(40, 3), false),
                      samples_for(KILN_SVM_ONE_CLASS, 4, 132, 33), samples_for(KILN_SVM_C_SVC, 1, 700, 20),
                      samples_scattered(KILN_SVM_C_SVC, 2, 300, 5000, 70, false)};
    for (size_t i = 0; i < sized(KN_COUNT_OF(sets), 1); i++) {
        kiln_svm_params params = params_for(i < 2 ? KILN_SVM_ONE_CLASS : KILN_SVM_C_SVC, KILN_SVM_RBF, 30);
        params.cache_bytes = i < 2 ? 0 : KILN_BYTES_AUTO;
        params.nu = small_cases_only() ? 0.01 : 0.3;
        params.tolerance = small_cases_only() ? 0.05 : params.tolerance;
        char *whole = text_of(trained_optimally(&sets[i], &params));
        set_slice_elements(1);
        if (!small_cases_only())
            require_same_text(whole, &sets[i], &params);
        set_slice_elements(0);
        free(whole);
    }
    for (size_t i = 0; i < KN_COUNT_OF(sets); i++)
        samples_destroy(&sets[i]);
}

static const kn_cl *real_functions;
static size_t largest_buffer;
static size_t largest_refusal;

static cl_mem CL_API_CALL create_within_limit(cl_context owner, cl_mem_flags flags, size_t size, void *host,
                                              cl_int *error)
{
    if (size <= largest_buffer)
        return real_functions->clCreateBuffer(owner, flags, size, host, error);
    largest_refusal = KN_MAX(largest_refusal, size);
    *error = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return NULL;
}

/* The limit holds until the context has its real functions again. */
static void limit_buffers(size_t bytes)
{
    static kn_cl stingy;
    real_functions = context->cl;
    stingy = *real_functions;
    stingy.clCreateBuffer = create_within_limit;
    largest_buffer = bytes;
    largest_refusal = 0;
    context->cl = &stingy;
}

static char *text_within(size_t bytes, const samples *set, const kiln_svm_params *params)
{
    limit_buffers(bytes);
    kiln_svm_model *model = NULL;
    kiln_status status = kiln_svm_train(queue, &model, &set->data, set->labels, params);
    context->cl = real_functions;
    assert_ok(status);
    return text_of(model);
}

static uint64_t peak_of(char **text, const samples *set, const kiln_svm_params *params)
{
    uint64_t before = context->counters.peak_buffer_bytes = context->counters.buffer_bytes;
    *text = text_of(trained(set, params));
    return context->counters.peak_buffer_bytes - before;
}

/* Nearly every row is a support vector, and there are more than the cache first has slots for. */
static void the_cache_grows_within_its_limit_and_changes_no_bit(void **state)
{
    (void)state;
    skip_unless_gpu();
    skip_if_small();
    enum {
        FEATURES = 33,
        SPARE_BYTES = 2 << 20 /* On a GPU, each large buffer is tried with this much beside it. */
    };
    uint64_t working_set = KN_MIN(SVM_GPU_MAX_WORKING_SET(kiln_context_hints(context)->group_size), 512);
    uint64_t rows = KN_MAX(5 * working_set, 600);
    uint64_t row_bytes = (rows + 48) * sizeof(float);
    uint64_t other_bytes = 3 * working_set * working_set * sizeof(float) + 1000 * rows + SPARE_BYTES;
    samples set = samples_create(1, rows, FEATURES, 3);
    for (size_t row = 0; row < set.rows; row++)
        set.labels[row] = (double)(row % 3);
    kiln_svm_params params = params_with(1, 0.5, KILN_SVM_PRECISION_AUTO);
    char *texts[3];
    peak_of(&texts[0], &set, &params);
    /* The first limit holds every row, but no old pool beside them. With the second, rows are evicted. */
    const uint64_t limits[] = {rows * row_bytes, 2 * working_set * row_bytes};
    for (size_t i = 0; i < KN_COUNT_OF(limits); i++) {
        params.cache_bytes = limits[i];
        assert_in_range(peak_of(&texts[i + 1], &set, &params), 1, limits[i] + other_bytes);
        require(strcmp(texts[i + 1], texts[0]) == 0, "limit %zu gave another model", i);
        free(texts[i + 1]);
    }
    /* The device has room for the first pool, and none for a larger one. */
    params.cache_bytes = KILN_BYTES_AUTO;
    texts[1] = text_within(KN_MAX(4 * working_set * row_bytes, SPARE_BYTES), &set, &params);
    assert_true(largest_refusal > 0 || rows * row_bytes <= SPARE_BYTES);
    require(strcmp(texts[1], texts[0]) == 0, "a cache that could not grow gave another model");
    free(texts[1]);
    free(texts[0]);
    samples_destroy(&set);
}

static void memory_follows_the_rows_that_are_used(void **state)
{
    (void)state;
    skip_unless_gpu();
    skip_if_small();
    enum {
        ROWS = 12000
    };
    /* The first has no cache, and the second has few support vectors. All their kernel values take 576 MB. */
    static const struct {
        size_t features;
        uint64_t most_bytes;
    } cases[] = {{32, 12 << 20}, {33, 208 << 20}};
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        samples set = samples_for(KILN_SVM_ONE_CLASS, 1, ROWS, cases[i].features);
        kiln_svm_params params = params_for(KILN_SVM_ONE_CLASS, KILN_SVM_RBF, 1000);
        params.nu = 0.001;
        char *text = NULL;
        assert_in_range(peak_of(&text, &set, &params), 1, cases[i].most_bytes);
        free(text);
        samples_destroy(&set);
    }
}

/* Every row of the set is a support vector of the model. */
static void require_resident_within(size_t bytes, const samples *set)
{
    double *coefficients = test_alloc(set->rows, sizeof *coefficients);
    for (size_t row = 0; row < set->rows; row++)
        coefficients[row] = row < set->rows / 2 ? 1 : -1;
    kiln_svm_arrays arrays = KILN_SVM_ARRAYS_INIT;
    arrays.gamma = 1 / (double)set->features;
    arrays.classes = 2;
    arrays.labels = (const int32_t[]){0, 1};
    arrays.class_sizes = (const uint64_t[]){set->rows / 2, set->rows - set->rows / 2};
    arrays.vectors = &set->data;
    arrays.rho = (const double[]){0.5};
    arrays.coefficients = coefficients;
    kiln_svm_model *model = NULL;
    assert_ok(kiln_svm_model_create(&model, &arrays, NULL));
    kiln_svm_predictor *predictor = NULL;
    limit_buffers(bytes);
    kiln_status status = kiln_svm_predictor_create(queue, &predictor, model, NULL);
    context->cl = real_functions;
    assert_ok(status);
    assert_true(largest_refusal > bytes);
    kiln_svm_predictor_destroy(&predictor);
    discard(model);
    free(coefficients);
}

/* A step is enough to show that the points are there. */
static void dense_points_that_do_not_fit_are_held_sparse(void **state)
{
    (void)state;
    skip_unless_gpu();
    skip_if_small();
    enum {
        ROWS = 8400,
        FEATURES = 4096
    };
    samples set = samples_scattered(KILN_SVM_C_SVC, 1, ROWS, FEATURES, FEATURES / 4, false);
    kiln_svm_params params = params_for(KILN_SVM_C_SVC, KILN_SVM_RBF, FEATURES);
    params.cache_bytes = 0;
    params.max_iterations = 1;
    params.keep_unconverged = true;
    free(text_within(100 << 20, &set, &params));
    assert_in_range(largest_refusal, 120 << 20, (size_t)ROWS * FEATURES * sizeof(float));
    require_resident_within(100 << 20, &set);
    samples_destroy(&set);
}

/* The points stay on the device at the scale of the first gamma, until the last is too far from that. */
static void a_search_that_keeps_its_points_gives_the_bits_of_each_validation(void **state)
{
    (void)state;
    skip_unless_gpu();
    skip_if_small();
    static const double gammas[] = {0.02, 0.0001, 0.3, 1e-14};
    samples sets[] = {samples_for(KILN_SVM_EPSILON_SVR, 1, 60, 4), samples_for(KILN_SVM_EPSILON_SVR, 2, 60, 40),
                      samples_scattered(KILN_SVM_EPSILON_SVR, 3, 60, 5000, 9, false)};
    for (size_t i = 0; i < 2 * KN_COUNT_OF(sets); i++) {
        const samples *set = &sets[i / 2];
        kiln_svm_params params = params_for(KILN_SVM_EPSILON_SVR, i % 2 ? KILN_SVM_SIGMOID : KILN_SVM_RBF, 1);
        const kiln_svm_grid grid = {sizeof grid, NULL, 0, gammas, KN_COUNT_OF(gammas), 2};
        kiln_svm_score scores[KN_COUNT_OF(gammas)];
        assert_ok(kiln_svm_search(queue, scores, &set->data, set->labels, &grid, &params));
        for (size_t j = 0; j < KN_COUNT_OF(gammas); j++) {
            kiln_svm_score alone;
            params.gamma = gammas[j];
            assert_ok(kiln_svm_cross_validate(queue, &alone, NULL, &set->data, set->labels, 2, &params));
            assert_near(scores[j].mean_squared_error, alone.mean_squared_error, 0);
        }
    }
    for (size_t i = 0; i < KN_COUNT_OF(sets); i++)
        samples_destroy(&sets[i]);
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(data_that_is_quicker_dense_is_dense_if_the_device_has_room),
    cmocka_unit_test(slices_change_no_bit_in_any_kind_of_round),
    cmocka_unit_test(the_cache_grows_within_its_limit_and_changes_no_bit),
    cmocka_unit_test(memory_follows_the_rows_that_are_used),
    cmocka_unit_test(dense_points_that_do_not_fit_are_held_sparse),
    cmocka_unit_test(a_search_that_keeps_its_points_gives_the_bits_of_each_validation),
};

TEST_LIST(round_tests, tests)
