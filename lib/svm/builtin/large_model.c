/* The self-test of prediction with a model that is large in some way. The models are random numbers, and the
 * predictor's limits are lowered so that they can be small. The host's own prediction is the reference. */
#include "svm/builtin/large_model.h"

#include "svm/predict/predictor.h"

#include <math.h>

enum {
    FEATURES = 37,
    CHUNK_VECTORS = 2 * SVM_STRIPE,
    BATCH_BYTES = 256 << 10,
    THIN_ROWS = 11
};

/* A decision value is about 1, and has up to some thousand terms. */
#define DECISION_TOLERANCE 2e-5
/* Rounding may end the coupling a sweep sooner or later. */
#define PROBABILITY_TOLERANCE 2e-3

typedef struct large_model {
    size_t classes;
    size_t class_size;
    size_t rows;
    size_t pairs;
    float *values; /* The samples are followed by the support vectors. */
    double *labels;
    double *outputs;
    double *expected; /* The decisions of one sample, and then the room for its probabilities. */
    kn_dd *kernel_values;
    kiln_svm_model *model;
    kiln_svm_predictor *predictor;
} large_model;

static kiln_status draw(kn_case *test, double **numbers, size_t count, double low, double high)
{
    KILN_TRY(KN_CASE_NEW(test, *numbers, count));
    for (size_t i = 0; i < count; i++)
        (*numbers)[i] = kn_random_uniform(&test->random, low, high);
    return KILN_OK;
}

static kiln_status make_model(kn_case *test, large_model *work)
{
    size_t vector_count = work->classes * work->class_size;
    int32_t *labels = NULL;
    uint64_t *sizes = NULL;
    double *coefficients = NULL;
    double *offsets = NULL;
    double *slopes = NULL;
    KILN_TRY(KN_CASE_NEW(test, work->values, (work->rows + vector_count) * FEATURES));
    KILN_TRY(KN_CASE_NEW(test, labels, work->classes));
    KILN_TRY(KN_CASE_NEW(test, sizes, work->classes));
    KILN_TRY(draw(test, &coefficients, vector_count * (work->classes - 1), -1, 1));
    KILN_TRY(draw(test, &offsets, work->pairs, -0.5, 0.5));
    KILN_TRY(draw(test, &slopes, work->pairs, -3, -1));
    for (size_t i = 0; i < (work->rows + vector_count) * FEATURES; i++)
        work->values[i] = (float)kn_random_uniform(&test->random, -1, 1);
    for (size_t i = 0; i < work->classes; i++) {
        labels[i] = (int32_t)i;
        sizes[i] = work->class_size;
    }
    const kiln_svm_data vectors =
        kiln_svm_dense(KILN_F32, work->values + work->rows * FEATURES, vector_count, FEATURES);
    kiln_svm_arrays arrays = KILN_SVM_ARRAYS_INIT;
    arrays.gamma = 0.125;
    arrays.classes = work->classes;
    arrays.labels = labels;
    arrays.class_sizes = sizes;
    arrays.vectors = &vectors;
    arrays.coefficients = coefficients;
    arrays.rho = arrays.probability_b = offsets;
    arrays.probability_a = slopes;
    return kiln_svm_model_create(&work->model, &arrays, NULL);
}

static void decide_on_host(const large_model *work, const kn_exact_model *exact, size_t row)
{
    const kiln_svm_data data = kiln_svm_dense(KILN_F32, work->values, work->rows, FEATURES);
    for (size_t i = 0; i < work->classes * work->class_size; i++)
        work->kernel_values[i].high = (double)NAN;
    for (size_t one = 0, pair = 0; one < work->classes; one++)
        for (size_t other = one + 1; other < work->classes; other++)
            work->expected[pair++] = kn_exact_decision(exact, one, other, &data, row, work->kernel_values);
}

/* The host then has to predict the last row again, and needs its sums. */
static kiln_status put_last_row_on_the_boundaries(const large_model *work)
{
    kn_exact_model exact;
    kiln_status status = kn_exact_model_init(&exact, &work->model->contents);
    if (status == KILN_OK)
        decide_on_host(work, &exact, work->rows - 1);
    for (size_t pair = 0; status == KILN_OK && pair < work->classes - 1; pair++)
        work->model->contents.rho[pair] += work->expected[pair] - 1e-9;
    kn_exact_model_release(&exact);
    return status;
}

static kiln_status expect_predictions(kn_case *test, const large_model *work, size_t rows)
{
    const kn_libsvm_model *model = &work->model->contents;
    const kiln_svm_data data = kiln_svm_dense(KILN_F32, work->values, rows, FEATURES);
    double *probabilities = work->outputs + rows * work->pairs;
    double *room = work->expected + work->pairs;
    KILN_TRY(kiln_svm_predict(work->predictor, work->labels, NULL, &data));
    KILN_TRY(kiln_svm_predict(work->predictor, NULL, work->outputs, &data));
    KILN_TRY(kiln_svm_predict_probabilities(work->predictor, NULL, probabilities, &data));
    for (size_t row = 0; row < rows; row++) {
        decide_on_host(work, &work->predictor->exact, row);
        kn_expect(test, "prediction", row, work->labels[row], kn_voted_label(model, work->expected), 0);
        for (size_t i = row * work->pairs; i < (row + 1) * work->pairs; i++)
            kn_expect(test, "decision value", i, work->outputs[i], work->expected[i % work->pairs], DECISION_TOLERANCE);
        (void)kn_most_probable(room, model, work->expected);
        for (size_t i = row * work->classes; i < (row + 1) * work->classes; i++)
            kn_expect(test, "probability", i, probabilities[i], room[i % work->classes],
                      PROBABILITY_TOLERANCE * room[i % work->classes]);
    }
    return KILN_OK;
}

static kiln_status predict(kn_case *test, large_model *work, kn_predictor_limits limits)
{
    KILN_TRY(KN_CASE_NEW(test, work->labels, work->rows));
    KILN_TRY(KN_CASE_NEW(test, work->outputs, work->rows * (work->pairs + work->classes)));
    KILN_TRY(KN_CASE_NEW(test, work->expected, work->pairs + kn_probability_room(work->classes)));
    KILN_TRY(KN_CASE_NEW(test, work->kernel_values, work->classes * work->class_size));
    KILN_TRY(make_model(test, work));
    KILN_TRY(put_last_row_on_the_boundaries(work));
    kiln_svm_predictor_params params = KILN_SVM_PREDICTOR_PARAMS_INIT;
    params.precision = test->type == KILN_F64 ? KILN_SVM_PRECISION_DOUBLE : KILN_SVM_PRECISION_FLOAT_PAIRS;
    KILN_TRY(kn_predictor_create(test->queue, &work->predictor, work->model, &params, limits));
    KILN_TRY(expect_predictions(test, work, work->rows));
    return expect_predictions(test, work, KN_MIN(work->rows - 1, THIN_ROWS));
}

/* The first two cases have several chunks and batches, and the second has runs enough to share their merging. The last
 * has more classes than a work-group has items. */
kiln_status kn_check_large_model(kn_case *test)
{
    size_t group = kiln_context_hints(kiln_queue_context(test->queue))->group_size;
    const large_model cases[KN_LARGE_MODEL_CASES] = {{.classes = 3, .class_size = 231, .rows = 301},
                                                     {.classes = 2, .class_size = 1100, .rows = 131},
                                                     {.classes = group + 3, .class_size = 1, .rows = 3}};
    large_model work = cases[test->index];
    work.pairs = kn_pair_count(work.classes);
    kn_case_describe(test, "[%zu, %d] by %zu classes of %zu vectors", work.rows, FEATURES, work.classes,
                     work.class_size);
    const kn_predictor_limits low = {CHUNK_VECTORS, BATCH_BYTES};
    const kn_predictor_limits none = {UINT32_MAX, UINT64_MAX};
    kiln_status status = predict(test, &work, work.class_size > 1 ? low : none);
    kiln_svm_predictor_destroy(&work.predictor);
    kiln_svm_model_destroy(&work.model);
    return status;
}
