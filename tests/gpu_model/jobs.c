/* Runs the workloads of kiln bench on the fake driver's dry device, for count.py.
 *
 * usage: gpu_model_jobs DRIVER [NAME...]
 *
 * With no name it runs them all. Each job's commands are between a line with its name and a line with what it was
 * given. A workload of the SVM has a job that trains, a job that predicts, or both. */
#include "../fake_driver/dry/dry.h"
#include "workloads/workloads.h"

#include "base/arith.h"
#include "base/memory.h"

#include <dlfcn.h>
#include <stdio.h>

enum {
    DRY_ROUNDS = 32,
    VECTOR_SHARE = 4, /* One training row in this many stands in for a support vector. */
    MOST_CLASSES = 32,
    PRODUCT_FEATURES = 64, /* With fewer, the kernel function's own multiply-adds would hide those that are wasted. */
    /* With kernel values of 0, this keeps every vote far from close, so that the host checks none of them again. */
    RHO = 1000
};

/* These are small enough to run whole, since their counts depend on their results. */
static const cli_svm_workload whole_workloads[] = {{.name = "whole-training",
                                                    .task = CLI_SVM_TRAIN,
                                                    .kind = CLI_ROWS_DENSE,
                                                    .rows = 6000,
                                                    .features = 16,
                                                    .entries = 16,
                                                    .classes = 3,
                                                    .noise = 0.6,
                                                    .c = 16,
                                                    .gamma = 4},
                                                   {.name = "whole-search",
                                                    .task = CLI_SVM_SEARCH,
                                                    .kind = CLI_ROWS_DENSE,
                                                    .rows = 300,
                                                    .features = 784,
                                                    .entries = 784,
                                                    .classes = 2,
                                                    .noise = 3.9,
                                                    .c = 10,
                                                    .gamma = 0.02},
                                                   {0}};

static void (*tell_driver)(dry_job *next);
static dry_job job;
static char **names;

/* Time stands still, so that no plan depends on how busy this machine is. Kiln then never corrects a slice. */
double __wrap_kn_now(void); /* NOLINT(bugprone-reserved-identifier) */

double __wrap_kn_now(void) /* NOLINT(bugprone-reserved-identifier) */
{
    return 1;
}

static bool is_wanted(const char *name)
{
    for (char **each = names; *each; each++)
        if (strcmp(*each, name) == 0)
            return true;
    return !*names;
}

static void begin_job(const char *name, const char *suffix, dry_mode mode)
{
    job = (dry_job){.mode = mode, .round_kernel = "svm_solve"};
    tell_driver(&job);
    printf("{\"job\": \"%s%s\"}\n", name, suffix);
}

/* The bytes are those of the inputs and the outputs in the host's memory. */
static void end_job(const char *kind, double host_bytes, double multiply_adds)
{
    printf("{\"end\": \"%s\", \"host_bytes\": %.0f, \"multiply_adds\": %.0f}\n", kind, host_bytes, multiply_adds);
}

/* The ops */

/* A new queue has no scratch yet. Making a convolution's plan is no part of its job. */
static kiln_status run_op(cli_bench_data *data, kiln_context *context, const cli_workload *workload)
{
    if (!data->limits)
        KILN_TRY(cli_bench_data_create(data, context, 1));
    KILN_TRY(kiln_queue_create(context, &data->queue));
    double work = 0;
    for (bool has_plan = false;; has_plan = true) {
        begin_job(workload->name, "", DRY_SAMPLED);
        KILN_TRY(workload->run(data, workload, &work));
        if (!data->plan || has_plan)
            break;
        KILN_TRY(kiln_finish(data->queue));
    }
    end_job("op", 0, workload->limit == CLI_FMA_LIMIT ? work / 2 : 0);
    kiln_conv_plan_destroy(&data->plan);
    kiln_queue_destroy(&data->queue);
    return KILN_OK;
}

/* The SVM */

static kiln_svm_data rows_of(const cli_svm_samples *samples, size_t first, uint32_t rows)
{
    const cli_svm_workload *shape = samples->workload;
    size_t start = first * shape->entries;
    if (!samples->indices)
        return kiln_svm_dense(KILN_F32, samples->values + start, rows, shape->features);
    return kiln_svm_sparse(KILN_F32, samples->values + start, samples->indices + start, samples->row_starts, rows,
                           shape->features);
}

/* Each row has its label too. */
static double bytes_of(const cli_svm_samples *samples, uint32_t rows)
{
    return (double)rows * (samples->workload->entries * (samples->indices ? 8.0 : 4.0) + 8);
}

static bool wants_more_rounds(void *user, double done)
{
    (void)user;
    (void)done;
    return job.mode == DRY_WHOLE || job.rounds < DRY_ROUNDS;
}

static kiln_status search(kiln_queue *queue, const kiln_svm_data *data, const double *labels,
                          const kiln_svm_params *params)
{
    kiln_svm_grid grid = KILN_SVM_GRID_INIT;
    grid.c = (const double[]){params->c / 4, params->c};
    grid.gamma = (const double[]){params->gamma / 4, params->gamma, params->gamma * 4};
    grid.c_count = 2;
    grid.gamma_count = grid.folds = 3;
    kiln_svm_score scores[2 * 3];
    return kiln_svm_search(queue, scores, data, labels, &grid, params);
}

static kiln_status train(kiln_queue *queue, const cli_svm_samples *samples, dry_mode mode)
{
    const cli_svm_workload *workload = samples->workload;
    const kiln_svm_data data = rows_of(samples, 0, workload->rows);
    kiln_svm_params params = KILN_SVM_PARAMS_INIT;
    params.type = workload->classes ? KILN_SVM_C_SVC : KILN_SVM_EPSILON_SVR;
    params.c = workload->c;
    params.gamma = workload->gamma;
    params.epsilon = 0.125;
    params.progress = wants_more_rounds;
    begin_job(workload->name, "", mode);
    kiln_svm_model *model = NULL;
    kiln_status status = workload->task == CLI_SVM_SEARCH
                             ? search(queue, &data, samples->labels, &params)
                             : kiln_svm_train(queue, &model, &data, samples->labels, &params);
    kiln_svm_model_destroy(&model);
    if (status != (mode == DRY_WHOLE ? KILN_OK : KILN_ERR_CANCELLED))
        return status == KILN_OK ? KN_FAIL(KILN_ERR_UNSUPPORTED, "a dry training has converged") : status;
    end_job(mode == DRY_WHOLE ? "whole" : "rounds", bytes_of(samples, workload->rows), 0);
    return KILN_OK;
}

static kiln_status make_model(kiln_svm_model **model, const cli_svm_workload *workload, const kiln_svm_data *vectors)
{
    size_t classes = KN_MAX(workload->classes, 2);
    int32_t labels[MOST_CLASSES];
    uint64_t class_sizes[MOST_CLASSES] = {0};
    double rho[MOST_CLASSES * MOST_CLASSES];
    for (size_t pair = 0; pair < KN_COUNT_OF(rho); pair++)
        rho[pair] = RHO;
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
    arrays.type = workload->classes ? KILN_SVM_C_SVC : KILN_SVM_EPSILON_SVR;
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

static kiln_status predict(kiln_queue *queue, const cli_svm_samples *samples)
{
    const cli_svm_workload *workload = samples->workload;
    bool only_predicts = workload->task == CLI_SVM_PREDICT;
    uint32_t count = workload->rows / (only_predicts ? 1 : VECTOR_SHARE);
    const kiln_svm_data vectors = rows_of(samples, 0, count);
    const kiln_svm_data unseen = rows_of(samples, workload->rows, samples->unseen_rows);
    kiln_svm_model *model = NULL;
    KILN_TRY(make_model(&model, workload, &vectors));
    begin_job(workload->name, only_predicts ? "" : "/predict", DRY_STEERED);
    kiln_svm_predictor *predictor = NULL;
    kiln_status status = kiln_svm_predictor_create(queue, &predictor, model, NULL);
    if (status == KILN_OK)
        status = kiln_svm_predict(predictor, samples->predictions, NULL, &unseen);
    kiln_svm_predictor_destroy(&predictor);
    kiln_svm_model_destroy(&model);
    KILN_TRY(status);
    bool is_product = !samples->indices && workload->features >= PRODUCT_FEATURES;
    double coefficient_bytes = 8.0 * count * (KN_MAX(workload->classes, 2) - 2);
    end_job("prediction", bytes_of(samples, count + samples->unseen_rows) + coefficient_bytes,
            is_product ? (double)count * samples->unseen_rows * workload->features : 0);
    return KILN_OK;
}

static kiln_status run_svm(kiln_context *context, const cli_svm_workload *workload, dry_mode mode)
{
    if (workload->classes > MOST_CLASSES)
        return KN_INVALID("%s has too many classes", workload->name);
    kiln_queue *queue = NULL;
    KILN_TRY(kiln_queue_create(context, &queue));
    cli_svm_samples samples;
    kiln_status status = cli_svm_samples_create(&samples, workload);
    if (status == KILN_OK && workload->task != CLI_SVM_PREDICT)
        status = train(queue, &samples, mode);
    if (status == KILN_OK && mode != DRY_WHOLE && workload->task != CLI_SVM_SEARCH &&
        workload->group != CLI_GROUP_LAYOUTS)
        status = predict(queue, &samples);
    cli_svm_samples_release(&samples);
    kiln_queue_destroy(&queue);
    return status;
}

static kiln_status run_all(kiln_context *context)
{
    cli_bench_data data = {0};
    const cli_workload *const lists[] = {cli_workloads + CLI_FMA_LIMIT + 1, cli_large_workloads, NULL};
    for (size_t i = 0; lists[i]; i++)
        for (const cli_workload *each = lists[i]; each->name; each++)
            if (is_wanted(each->name))
                KILN_TRY(run_op(&data, context, each));
    for (const cli_svm_workload *each = cli_svm_workloads; each->name; each++)
        if (is_wanted(each->name))
            KILN_TRY(run_svm(context, each, DRY_STEERED));
    for (const cli_svm_workload *each = whole_workloads; each->name; each++)
        if (is_wanted(each->name))
            KILN_TRY(run_svm(context, each, DRY_WHOLE));
    return KILN_OK;
}

int main(int argc, char **argv)
{
    void *driver = argc >= 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    void *symbol = driver ? dlsym(driver, "fake_driver_dry") : NULL;
    if (!symbol) {
        fprintf(stderr, "usage: gpu_model_jobs DRIVER [NAME...]\n");
        return 2;
    }
    memcpy(&tell_driver, &symbol, sizeof symbol);
    names = argv + 2;
    kiln_context *context = NULL;
    kiln_status status = kiln_open(&context, NULL);
    if (status == KILN_OK)
        status = run_all(context);
    if (status != KILN_OK)
        fprintf(stderr, "%s\n", kiln_last_error());
    kiln_close(&context);
    return status != KILN_OK;
}
