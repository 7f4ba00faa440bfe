/* The SVM's workloads. */
#include "workloads.h"

#include "base/arith.h"
#include "base/memory.h"
#include "os/os.h"

#include <math.h>

enum {
    WARM_UP_ROWS = 600, /* This is more than one working set. */
    GRID_SIDE = 4,
    MOST_MODEL_CLASSES = 10 /* This limits the workloads that only predict. */
};

#define USUAL CLI_GROUP_SVM, CLI_SVM_TRAIN
#define LARGE(task) CLI_GROUP_LARGE, CLI_SVM_##task
#define LAYOUT CLI_GROUP_LAYOUTS, CLI_SVM_TRAIN
#define DENSE CLI_ROWS_DENSE
#define ONES CLI_ROWS_ONES
#define PIXELS CLI_ROWS_PIXELS

/* Most have the shape and the options of a well-known dataset. The noise leaves some rows misclassified, as there. */
const cli_svm_workload cli_svm_workloads[] = {
    {"svm-many-classes", "15000 x 16, 26 classes, as letter", USUAL, DENSE, 15000, 16, 16, 26, 0.6, 16, 4},
    {"svm-tall", "43500 x 9, 7 classes, as shuttle", USUAL, DENSE, 43500, 9, 9, 7, 0.33, 2048, 8},
    {"svm-regression", "20433 x 8, epsilon-SVR, as housing", USUAL, DENSE, 20433, 8, 8, 0, 0.6, 4, 1},
    {"svm-wide", "10000 x 784, 10 classes, as Fashion-MNIST", USUAL, DENSE, 10000, 784, 784, 10, 3.9, 10, 0.02},
    {"svm-sparse", "32561 x 123, 14 ones a row, 2 classes, as a9a", USUAL, ONES, 32561, 123, 14, 2, 2.3, 32, 0.0078125},
    {"svm-sparse-wide", "49749 x 300, 12 ones a row, 2 classes, as w8a", USUAL, ONES, 49749, 300, 12, 2, 0.9, 16,
     0.03125},

    {"svm-fashion60k", "60000 x 784, 10 classes: Fashion-MNIST if it is installed", LARGE(TRAIN), CLI_ROWS_FASHION,
     60000, 784, 784, 10, 3.9, 10, 0.02},
    {"svm-mnist", "60000 x 784, a fifth full, 10 classes, as MNIST", LARGE(TRAIN), PIXELS, 60000, 784, 157, 10, 2, 10,
     0.005},
    {"svm-text", "20000 x 1000000, 100 words a row, 2 classes", LARGE(TRAIN), CLI_ROWS_WORDS, 20000, 1000000, 100, 2, 9,
     4, 1},
    {"svm-predict", "25000 rows by a model of 100000 x 32, 2 classes", LARGE(PREDICT), DENSE, 100000, 32, 32, 2, 1, 1,
     4},
    {"svm-predict-wide", "25000 rows by a model of 100000 x 128, 10 classes", LARGE(PREDICT), DENSE, 100000, 128, 128,
     10, 2, 1, 1},
    {"svm-search", "4 x 4 values of C and gamma, 5 folds, of 4000 x 16, 4 classes", LARGE(SEARCH), DENSE, 4000, 16, 16,
     4, 1, 4, 2},

    {"svm-features-under", "10000 x 32, with distances from differences, and no cache on a GPU", LAYOUT, DENSE, 10000,
     32, 32, 2, 1.5, 4, 1},
    {"svm-features-over", "10000 x 33, with distances from norms", LAYOUT, DENSE, 10000, 33, 33, 2, 1.5, 4, 1},
    {"svm-norm-under", "10000 x 256, with distances from norms", LAYOUT, DENSE, 10000, 256, 256, 2, 3.5, 4, 0.0625},
    {"svm-norm-over", "the same, but one far row calls for differences", LAYOUT, CLI_ROWS_OUTLIER, 10000, 256, 256, 2,
     3.5, 4, 0.0625},
    {"svm-cache-under", "10000 x 48, with no kernel cache on a CPU", LAYOUT, DENSE, 10000, 48, 48, 2, 1.8, 4, 0.5},
    {"svm-cache-over", "10000 x 49, with one", LAYOUT, DENSE, 10000, 49, 49, 2, 1.8, 4, 0.5},
    {"svm-density-under", "10000 x 600, 8.2% full, which a GPU holds sparse", LAYOUT, PIXELS, 10000, 600, 49, 2, 3.5, 4,
     0.02},
    {"svm-density-over", "10000 x 600, 8.5% full, which it holds dense", LAYOUT, PIXELS, 10000, 600, 51, 2, 3.5, 4,
     0.02},
    {"svm-fill-under", "10000 x 200, 29.5% full, which a CPU holds sparse", LAYOUT, PIXELS, 10000, 200, 59, 2, 2, 4,
     0.02},
    {"svm-fill-over", "10000 x 200, 30.5% full, which it holds dense", LAYOUT, PIXELS, 10000, 200, 61, 2, 2, 4, 0.02},
    {"svm-width-under", "10000 x 1024, 16 entries a row: sparse and narrow", LAYOUT, PIXELS, 10000, 1024, 16, 2, 3, 4,
     0.05},
    {"svm-width-over", "10000 x 1025, 16 entries a row: sparse and wide", LAYOUT, PIXELS, 10000, 1025, 16, 2, 3, 4,
     0.05},
    {"svm-set-under", "1920 x 64, in a GPU's smaller working sets", LAYOUT, DENSE, 1920, 64, 64, 2, 2, 4, 0.5},
    {"svm-set-over", "2000 x 64, in its larger ones", LAYOUT, DENSE, 2000, 64, 64, 2, 2, 4, 0.5},
    {"svm-tile-under", "8100 x 64, where a GPU gathers the tile from the cache", LAYOUT, DENSE, 8100, 64, 64, 2, 2, 4,
     0.5},
    {"svm-tile-over", "8300 x 64, where it computes the tile first", LAYOUT, DENSE, 8300, 64, 64, 2, 2, 4, 0.5},
    {0},
};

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

static kiln_svm_params params_of(const cli_svm_workload *workload, double *deadline)
{
    kiln_svm_params params = KILN_SVM_PARAMS_INIT;
    params.type = workload->classes ? KILN_SVM_C_SVC : KILN_SVM_EPSILON_SVR;
    params.c = workload->c;
    params.gamma = workload->gamma;
    params.epsilon = 0.125;
    params.progress = is_in_time;
    params.progress_user = deadline;
    return params;
}

static kiln_status search(cli_svm_timing *timing, kiln_queue *queue, const kiln_svm_data *data, const double *labels,
                          const kiln_svm_params *params)
{
    const double c[GRID_SIDE] = {params->c / 16, params->c / 4, params->c, params->c * 4};
    const double gamma[GRID_SIDE] = {params->gamma / 16, params->gamma / 4, params->gamma, params->gamma * 4};
    kiln_svm_grid grid = KILN_SVM_GRID_INIT;
    grid.c = c;
    grid.gamma = gamma;
    grid.c_count = grid.gamma_count = GRID_SIDE;
    kiln_svm_score scores[GRID_SIDE * GRID_SIDE];
    double start = kn_now();
    KILN_TRY(kiln_svm_search(queue, scores, data, labels, &grid, params));
    timing->train_seconds = kn_now() - start;
    for (size_t i = 0; i < KN_COUNT_OF(scores); i++)
        timing->score = fmax(timing->score, scores[i].accuracy);
    return KILN_OK;
}

/* The vectors are shared evenly among the classes, in order, and each has a coefficient of 1 for its own class. */
static kiln_status build_model(kiln_svm_model **model, const cli_svm_workload *workload, const kiln_svm_data *vectors)
{
    size_t classes = workload->classes;
    int32_t labels[MOST_MODEL_CLASSES];
    uint64_t class_sizes[MOST_MODEL_CLASSES] = {0};
    const double rho[MOST_MODEL_CLASSES * MOST_MODEL_CLASSES] = {0};
    double *coefficients = NULL;
    KILN_TRY(KN_NEW(coefficients, vectors->rows * (classes - 1)));
    for (size_t row = 0; row < vectors->rows; row++) {
        size_t own = (size_t)(row * classes / vectors->rows);
        labels[own] = (int32_t)own;
        class_sizes[own]++;
        for (size_t column = 0; column < classes - 1; column++)
            coefficients[row * (classes - 1) + column] = column < own ? -1 : 1;
    }
    kiln_svm_arrays arrays = KILN_SVM_ARRAYS_INIT;
    arrays.gamma = workload->gamma;
    arrays.classes = classes;
    arrays.labels = labels;
    arrays.class_sizes = class_sizes;
    arrays.vectors = vectors;
    arrays.coefficients = coefficients;
    arrays.rho = rho;
    kiln_status status = kiln_svm_model_create(model, &arrays, NULL);
    free(coefficients);
    return status;
}

kiln_status cli_svm_time(cli_svm_timing *timing, kiln_queue *queue, const cli_svm_samples *samples, bool warm_up,
                         double deadline)
{
    const cli_svm_workload *workload = samples->workload;
    const kiln_svm_data data = rows_from(samples, 0, warm_up ? WARM_UP_ROWS : workload->rows);
    const kiln_svm_params params = params_of(workload, &deadline);
    *timing = (cli_svm_timing){0};
    if (workload->task == CLI_SVM_SEARCH)
        return search(timing, queue, &data, samples->labels, &params);

    kiln_svm_model *model = NULL;
    bool trains = workload->task == CLI_SVM_TRAIN;
    double start = kn_now();
    KILN_TRY(trains ? kiln_svm_train(queue, &model, &data, samples->labels, &params)
                    : build_model(&model, workload, &data));
    double ready = kn_now();
    uint32_t unseen_rows = warm_up ? WARM_UP_ROWS / 4 : samples->unseen_rows;
    kiln_status status = predict(queue, samples, model, unseen_rows, deadline);
    timing->predict_seconds = kn_now() - ready;
    timing->train_seconds = trains ? ready - start : 0;
    timing->support_vectors = kiln_svm_model_describe(model)->support_vectors;
    kiln_svm_model_destroy(&model);
    KILN_TRY(status);
    kiln_svm_score score;
    status =
        kiln_svm_score_predictions(&score, samples->predictions, samples->labels + workload->rows, NULL, unseen_rows);
    timing->score = workload->classes ? score.accuracy : sqrt(score.mean_squared_error);
    return status;
}
