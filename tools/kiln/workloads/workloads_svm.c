/* The SVM's workloads. */
#include "workloads.h"

#include "base/memory.h"
#include "os/os.h"

#include <math.h>

enum {
    CLUSTERS_PER_CLASS = 6,
    REGRESSION_CLUSTERS = 40,
    WARM_UP_ROWS = 600 /* This is more than one working set. */
};

/* Each has the shape and the options of a well-known dataset. The noise leaves some rows misclassified, as there. */
const cli_svm_workload cli_svm_workloads[] = {
    {"svm-many-classes", "15000 x 16, 26 classes, as letter", 15000, 16, 16, 26, 0.6, 16, 4},
    {"svm-tall", "43500 x 9, 7 classes, as shuttle", 43500, 9, 9, 7, 0.33, 2048, 8},
    {"svm-regression", "20433 x 8, epsilon-SVR, as housing", 20433, 8, 8, 0, 0.6, 4, 1},
    {"svm-wide", "10000 x 784, 10 classes, as Fashion-MNIST", 10000, 784, 784, 10, 3.9, 10, 0.02},
    {"svm-sparse", "32561 x 123, 14 ones a row, 2 classes, as a9a", 32561, 123, 14, 2, 2.3, 32, 0.0078125},
    {"svm-sparse-wide", "49749 x 300, 12 ones a row, 2 classes, as w8a", 49749, 300, 12, 2, 0.9, 16, 0.03125},
    {0},
};

static double uniform(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return (double)(*state >> 11) * 0x1p-53;
}

static uint32_t unseen_rows(uint32_t rows)
{
    return rows / 4;
}

/* A dense value lies from 0 to 1. A sparse entry is its cluster's own category or, as often as the noise says, any. */
static void draw_row(const cli_svm_samples *samples, size_t row, uint64_t *random)
{
    const cli_svm_workload *shape = samples->workload;
    uint32_t clusters = shape->classes ? shape->classes * CLUSTERS_PER_CLASS : REGRESSION_CLUSTERS;
    uint32_t cluster = (uint32_t)(uniform(random) * clusters);
    uint64_t centre = (cluster + UINT64_C(1)) * UINT64_C(0x9e3779b97f4a7c15);
    double sines = 0;
    for (size_t i = 0, at = row * shape->entries; i < shape->entries; i++, at++) {
        double own = uniform(&centre);
        if (samples->indices) {
            size_t first = i * shape->features / shape->entries;
            size_t categories = (i + 1) * shape->features / shape->entries - first;
            double draw = uniform(random) * (1 + shape->noise) < 1 ? own : uniform(random);
            samples->indices[at] = (int32_t)(first + (size_t)(draw * (double)categories));
            samples->values[at] = 1;
        } else {
            samples->values[at] = (float)((own + shape->noise * uniform(random)) / (1 + shape->noise));
            sines += sin(6 * (double)samples->values[at] + (double)i);
        }
    }
    samples->labels[row] = shape->classes ? cluster % shape->classes : sines / 4 + (uniform(random) - 0.5) / 2;
    samples->row_starts[row + 1] = (row + 1) * shape->entries;
}

kiln_status cli_svm_samples_create(cli_svm_samples *samples, const cli_svm_workload *workload)
{
    *samples = (cli_svm_samples){.workload = workload};
    size_t rows = workload->rows + unseen_rows(workload->rows);
    KILN_TRY(KN_NEW(samples->values, rows * workload->entries));
    KILN_TRY(KN_NEW(samples->row_starts, rows + 1));
    KILN_TRY(KN_NEW(samples->labels, rows));
    KILN_TRY(KN_NEW(samples->predictions, unseen_rows(workload->rows)));
    if (workload->entries < workload->features)
        KILN_TRY(KN_NEW(samples->indices, rows * workload->entries));
    uint64_t random = 1;
    for (size_t row = 0; row < rows; row++)
        draw_row(samples, row, &random);
    return KILN_OK;
}

void cli_svm_samples_release(cli_svm_samples *samples)
{
    free(samples->values);
    free(samples->indices);
    free(samples->row_starts);
    free(samples->labels);
    free(samples->predictions);
}

/* All rows have the same number of entries, so the same row starts serve for any range of rows. */
static kiln_svm_data rows_from(const cli_svm_samples *samples, size_t first, uint32_t rows)
{
    const cli_svm_workload *shape = samples->workload;
    const float *values = samples->values + first * shape->entries;
    if (!samples->indices)
        return kiln_svm_dense(KILN_F32, values, rows, shape->features);
    return kiln_svm_sparse(KILN_F32, values, samples->indices + first * shape->entries, samples->row_starts, rows,
                           shape->features);
}

static bool is_in_time(void *deadline, double done)
{
    return done >= 1 || kn_now() < *(const double *)deadline;
}

static kiln_status predict(kiln_queue *queue, const cli_svm_samples *samples, const kiln_svm_model *model,
                           uint32_t rows, double deadline)
{
    const kiln_svm_data data = rows_from(samples, samples->workload->rows, rows);
    kiln_svm_predictor_params params = KILN_SVM_PREDICTOR_PARAMS_INIT;
    params.progress = is_in_time;
    params.progress_user = &deadline;
    kiln_svm_predictor *predictor = NULL;
    KILN_TRY(kiln_svm_predictor_create(queue, &predictor, model, &params));
    kiln_status status = kiln_svm_predict(predictor, samples->predictions, NULL, &data);
    kiln_svm_predictor_destroy(&predictor);
    return status;
}

kiln_status cli_svm_time(cli_svm_timing *timing, kiln_queue *queue, const cli_svm_samples *samples, bool warm_up,
                         double deadline)
{
    const cli_svm_workload *workload = samples->workload;
    uint32_t rows = warm_up ? WARM_UP_ROWS : workload->rows;
    const kiln_svm_data data = rows_from(samples, 0, rows);
    kiln_svm_params params = KILN_SVM_PARAMS_INIT;
    params.type = workload->classes ? KILN_SVM_C_SVC : KILN_SVM_EPSILON_SVR;
    params.c = workload->c;
    params.gamma = workload->gamma;
    params.epsilon = 0.125;
    params.progress = is_in_time;
    params.progress_user = &deadline;

    kiln_svm_model *model = NULL;
    double start = kn_now();
    KILN_TRY(kiln_svm_train(queue, &model, &data, samples->labels, &params));
    timing->train_seconds = kn_now() - start;
    kiln_status status = predict(queue, samples, model, unseen_rows(rows), deadline);
    timing->predict_seconds = kn_now() - start - timing->train_seconds;
    timing->support_vectors = kiln_svm_model_describe(model)->support_vectors;
    kiln_svm_model_destroy(&model);
    KILN_TRY(status);
    kiln_svm_score score;
    status = kiln_svm_score_predictions(&score, samples->predictions, samples->labels + workload->rows, NULL,
                                        unseen_rows(rows));
    timing->score = workload->classes ? score.accuracy : sqrt(score.mean_squared_error);
    return status;
}
