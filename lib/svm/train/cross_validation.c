/* Cross-validation, at one point or over a grid of C and gamma. The items that the queues share are the folds of the
 * first gamma, then those of the second, and so on. Each fold follows a warm-started C path: it is solved for each C in
 * ascending order, starting from its solution for the C before. */
#include "svm/data/folds.h"
#include "svm/predict/predictor.h"
#include "svm/train/train.h"

#include <inttypes.h>

enum {
    MOST_FOLDS_TOGETHER = 64,
    MOST_VARIABLES_TOGETHER = 1 << 22
};

typedef struct path_step {
    double c;
    size_t position; /* Its index in the caller's grid. */
} path_step;

/* What every worker reads, and none changes. */
typedef struct validation_plan {
    const char *op;
    const kiln_svm_data *data;
    const double *labels;
    kiln_svm_params params; /* These have no other queues. */
    kn_training_set set;    /* This is released before the work begins if each fold scales the data for itself. */
    size_t threads;
    uint32_t rows;
    uint32_t folds;
    uint32_t *fold_of;
    path_step *path;
    size_t steps;
    double *gammas;
    size_t gamma_count; /* This is 1 for a kernel that has no gamma. */
} validation_plan;

/* The results of some folds of one gamma. */
typedef struct fold_results {
    double *predictions; /* For each step of the path, there is one for each row. */
    uint64_t *stalls;    /* There is a count for each step. */
    uint64_t folds;
} fold_results;

typedef struct fold_worker {
    const validation_plan *plan;
    kiln_queue *queue;
    kn_solver solver;
    fold_results results; /* These are for the latest chunk. */
    uint32_t *held_out;   /* Scratch for the rows of a fold, and for their predictions. */
    double *predicted;
    kn_solution solutions[MOST_FOLDS_TOGETHER];
} fold_worker;

typedef struct validation {
    validation_plan plan;
    kiln_svm_score *scores; /* These two are the caller's, or NULL. */
    double *predictions;
    size_t score_columns; /* The number of gammas in `scores`. */
    double *ones;         /* These stand in for the labels of one-class. */
    kn_queues queues;
    kiln_queue *on_host;
    fold_worker *workers;
    fold_results *gathered; /* For each gamma, this has what has come in so far. */
} validation;

static void release_results(fold_results *results)
{
    free(results->predictions);
    free(results->stalls);
    *results = (fold_results){0};
}

static kiln_status reset_results(fold_results *results, const validation_plan *plan)
{
    release_results(results);
    KILN_TRY(KN_NEW(results->predictions, kn_saturating_mul(plan->steps, plan->rows)));
    return KN_NEW(results->stalls, plan->steps);
}

static kiln_status predict_rows(const fold_worker *worker, const kiln_svm_model *model, const kn_prediction *wanted)
{
    kiln_svm_predictor_params params = KILN_SVM_PREDICTOR_PARAMS_INIT;
    params.precision = worker->plan->params.precision;
    kiln_svm_predictor *predictor = NULL;
    KILN_TRY(kiln_svm_predictor_create(worker->queue, &predictor, model, &params));
    kiln_status status = kn_predict(predictor, wanted);
    kiln_svm_predictor_destroy(&predictor);
    return status;
}

static kiln_status predict_fold(fold_worker *worker, size_t step, const kiln_svm_model *model,
                                const kn_training_set *set, uint32_t fold)
{
    kn_prediction wanted = {.data = &set->data, .rows = worker->held_out, .labels = worker->predicted};
    wanted.by_probability = model->info.has_probabilities;
    for (uint32_t row = 0; row < set->row_count; row++)
        if (worker->plan->fold_of[row] == fold)
            worker->held_out[wanted.count++] = row;
    kiln_status status = predict_rows(worker, model, &wanted);
    /* The kernel cache may hold the memory that the model needs. */
    if (kn_svm_may_retry(worker->queue, status)) {
        kn_solver_unload(&worker->solver);
        status = predict_rows(worker, model, &wanted);
    }
    KILN_TRY(status);
    for (size_t i = 0; i < wanted.count; i++)
        worker->results.predictions[step * set->row_count + worker->held_out[i]] = worker->predicted[i];
    for (size_t pair = 0; pair < model->info.pairs; pair++)
        worker->results.stalls[step] += !model->fits[pair].converged;
    return KILN_OK;
}

/* The items from `first` on are folds of one gamma, and are solved together. */
static kiln_status follow_c_path(fold_worker *worker, const kn_training_set *set, uint64_t first, uint32_t count,
                                 kn_progress progress)
{
    const validation_plan *plan = worker->plan;
    uint32_t first_fold = (uint32_t)(first % plan->folds);
    kiln_svm_params params = plan->params;
    params.gamma = plan->gammas[first / plan->folds];
    uint64_t stages = kn_training_stages(&params);
    for (uint32_t i = 0; i < count; i++)
        KILN_TRY(
            kn_solution_init(&worker->solutions[i], set, params.type, NULL, (kn_fold){plan->fold_of, first_fold + i}));
    for (size_t step = 0; step < plan->steps; step++) {
        kn_progress own = kn_progress_part(progress, step, step + 1, plan->steps);
        kn_progress finishing = kn_progress_part(own, 1, stages, stages);
        params.c = plan->path[step].c;
        KILN_TRY(kn_solve(&worker->solver, &params, worker->solutions, count, kn_progress_part(own, 0, 1, stages)));
        for (uint32_t i = 0; i < count; i++) {
            kiln_svm_model *model = NULL;
            kiln_status status = kn_finish_model(&model, &worker->solver, &params, &worker->solutions[i],
                                                 kn_progress_part(finishing, i, i + 1, count));
            if (status == KILN_OK)
                status = predict_fold(worker, step, model, set, first_fold + i);
            kiln_svm_model_destroy(&model);
            KILN_TRY(status);
        }
    }
    return KILN_OK;
}

/* Each fold is scaled by the ranges of its own training rows. */
static kiln_status follow_scaled_c_path(fold_worker *worker, uint64_t item, kn_progress progress)
{
    const validation_plan *plan = worker->plan;
    const kn_fold fold = {plan->fold_of, (uint32_t)(item % plan->folds)};
    kn_training_set set;
    kiln_status status =
        kn_training_set_init(&set, plan->op, plan->data, plan->labels, &plan->params, fold, plan->threads);
    if (status == KILN_OK)
        status = follow_c_path(worker, &set, item, 1, progress);
    kn_solver_unload(&worker->solver);
    kn_training_set_release(&set);
    return status;
}

static uint64_t folds_together(const validation_plan *plan)
{
    if (plan->params.scale)
        return 1;
    uint64_t affordable = MOST_VARIABLES_TOGETHER / ((uint64_t)plan->set.point_count * plan->set.classes.count);
    return KN_MIN(KN_MAX(affordable, 1), MOST_FOLDS_TOGETHER);
}

static kiln_status run_chunk(void *user, kn_chunk *chunk)
{
    fold_worker *worker = &((validation *)user)->workers[chunk->worker];
    const validation_plan *plan = worker->plan;
    KILN_TRY(reset_results(&worker->results, plan));
    kn_progress_sink sink = {plan->op, kn_chunk_report, chunk, 0};
    uint64_t most = folds_together(plan);
    for (uint64_t done = 0; done < chunk->count; done += most) {
        uint32_t count = (uint32_t)KN_MIN(chunk->count - done, most);
        kn_progress progress = kn_progress_part((kn_progress){&sink, 0, 1}, done, done + count, chunk->count);
        kiln_status status = plan->params.scale
                                 ? follow_scaled_c_path(worker, chunk->first + done, progress)
                                 : follow_c_path(worker, &plan->set, chunk->first + done, count, progress);
        for (uint32_t i = 0; i < count; i++)
            kn_solution_release(&worker->solutions[i]);
        KILN_TRY(status);
    }
    return KILN_OK;
}

static kiln_status begin_chunk(void *user, const kn_chunk *chunk)
{
    validation *job = user;
    fold_results *gathered = &job->gathered[chunk->first / job->plan.folds];
    return gathered->stalls ? KILN_OK : reset_results(gathered, &job->plan);
}

static void score_gamma(const validation *job, size_t gamma)
{
    const validation_plan *plan = &job->plan;
    const fold_results *results = &job->gathered[gamma];
    for (size_t step = 0; job->scores && step < plan->steps; step++) {
        kiln_svm_score own;
        kiln_svm_score_predictions(&own, results->predictions + step * plan->rows,
                                   plan->labels ? plan->labels : job->ones, plan->params.sample_weights, plan->rows);
        own.stalls = results->stalls[step];
        for (size_t i = gamma; i < job->score_columns; i += plan->gamma_count)
            job->scores[plan->path[step].position * job->score_columns + i] = own;
    }
    if (job->predictions)
        memcpy(job->predictions, results->predictions, plan->rows * sizeof(double));
}

static void commit_chunk(void *user, const kn_chunk *chunk)
{
    validation *job = user;
    const validation_plan *plan = &job->plan;
    size_t gamma = (size_t)(chunk->first / plan->folds);
    uint64_t first = chunk->first % plan->folds;
    const fold_results *from = &job->workers[chunk->worker].results;
    fold_results *to = &job->gathered[gamma];
    for (size_t step = 0; step < plan->steps; step++) {
        to->stalls[step] += from->stalls[step];
        for (size_t row = 0, at = step * plan->rows; row < plan->rows; row++, at++)
            if (plan->fold_of[row] >= first && plan->fold_of[row] < first + chunk->count)
                to->predictions[at] = from->predictions[at];
    }
    to->folds += chunk->count;
    if (to->folds < plan->folds)
        return;
    score_gamma(job, gamma);
    release_results(to);
}

static kiln_status plan_gammas(validation_plan *plan, const kiln_svm_grid *grid)
{
    bool is_searched = kn_kernel_has_gamma(plan->params.kernel) && grid->gamma_count > 0;
    plan->gamma_count = is_searched ? grid->gamma_count : 1;
    KILN_TRY(KN_NEW(plan->gammas, plan->gamma_count));
    for (size_t i = 0; i < plan->gamma_count; i++) {
        double gamma = is_searched ? grid->gamma[i] : plan->params.gamma;
        KILN_TRY(kn_svm_check_gamma(plan->op, gamma));
        plan->gammas[i] = kn_svm_resolve_gamma(gamma, &plan->set);
    }
    return KILN_OK;
}

static int compare_steps(const void *a, const void *b)
{
    const path_step *one = a;
    const path_step *other = b;
    int order = kn_compare_doubles(&one->c, &other->c);
    return order ? order : (one->position > other->position) - (one->position < other->position);
}

static kiln_status plan_c_path(validation_plan *plan, const kiln_svm_grid *grid)
{
    kiln_svm_params params = plan->params;
    plan->steps = KN_MAX(grid->c_count, 1);
    KILN_TRY(KN_NEW(plan->path, plan->steps));
    for (size_t i = 0; i < plan->steps; i++) {
        params.c = !kn_type_has_c(params.type) ? 1 : grid->c_count ? grid->c[i] : params.c;
        KILN_TRY(kn_svm_check_c(plan->op, params.c));
        KILN_TRY(kn_svm_check_weights(plan->op, &params, &plan->set));
        plan->path[i] = (path_step){params.c, i};
    }
    qsort(plan->path, plan->steps, sizeof *plan->path, compare_steps);
    return KILN_OK;
}

static kiln_status make_plan(validation_plan *plan, const kiln_svm_grid *grid)
{
    kn_training_set *set = &plan->set;
    KILN_TRY(kn_training_set_init(set, plan->op, plan->data, plan->labels, &plan->params, (kn_fold){0}, plan->threads));
    KILN_TRY(kn_svm_check_weights(plan->op, &plan->params, set));
    if (grid->folds < 2)
        return KN_INVALID("%s: %" PRIu64 " folds; there must be at least 2", plan->op, grid->folds);
    if ((grid->c_count > 0 && !grid->c) || (grid->gamma_count > 0 && !grid->gamma))
        return KN_INVALID("%s: an axis of the grid has a count, but is NULL", plan->op);
    KILN_TRY(plan_gammas(plan, grid));
    KILN_TRY(plan_c_path(plan, grid));
    plan->rows = set->row_count;
    plan->folds = (uint32_t)KN_MIN(grid->folds, plan->rows);
    KILN_TRY(KN_NEW(plan->fold_of, plan->rows));
    KILN_TRY(kn_deal_groups(plan->fold_of, &plan->folds, plan->params.groups, set->classes.class_of, plan->rows,
                            set->classes.count + 1, plan->params.seed));
    return KILN_OK;
}

static kiln_status start_worker(fold_worker *worker, const validation_plan *plan, kiln_queue *queue)
{
    worker->plan = plan;
    worker->queue = queue;
    KILN_TRY(KN_NEW(worker->held_out, plan->rows));
    KILN_TRY(KN_NEW(worker->predicted, plan->rows));
    return kn_solver_init(&worker->solver, plan->op, queue, &plan->params);
}

static kiln_status search(validation *job, kiln_queue *queue, const kiln_svm_grid *grid, const kiln_svm_params *given)
{
    validation_plan *plan = &job->plan;
    kiln_svm_params *params = &plan->params;
    KILN_TRY(kn_svm_take_params(plan->op, params, given));
    KILN_TRY(kn_queues_init(&job->queues, plan->op, queue, params));
    params->other_queue_count = 0;
    plan->threads = kn_job_threads(queue);
    KILN_TRY(make_plan(plan, grid));
    KILN_TRY(kn_place_training(&job->on_host, plan->op, queue, &plan->set, job->queues.count - 1));
    if (job->on_host)
        job->queues.at[0] = job->on_host;
    if (params->scale)
        kn_training_set_release(&plan->set);
    job->score_columns = KN_MAX(grid->gamma_count, 1);
    KILN_TRY(KN_NEW(job->gathered, plan->gamma_count));
    if (!plan->labels)
        KILN_TRY(KN_NEW(job->ones, plan->rows));
    for (uint32_t row = 0; job->ones && row < plan->rows; row++)
        job->ones[row] = 1;
    KILN_TRY(KN_NEW(job->workers, job->queues.count));
    for (size_t i = 0; i < job->queues.count; i++)
        KILN_TRY(start_worker(&job->workers[i], plan, job->queues.at[i]));
    uint64_t items = (uint64_t)plan->gamma_count * plan->folds;
    KILN_TRY(kn_queues_share(&job->queues, &(kn_work){plan->op, items, plan->folds, run_chunk, begin_chunk,
                                                      commit_chunk, job, params->progress, params->progress_user}));
    return kn_report_progress(plan->op, params->progress, params->progress_user, 1);
}

static kiln_status search_and_release(validation *job, kiln_queue *queue, const kiln_svm_grid *grid,
                                      const kiln_svm_params *params)
{
    kiln_status status = search(job, queue, grid, params);
    for (size_t i = 0; job->workers && i < job->queues.count; i++) {
        kn_solver_release(&job->workers[i].solver);
        release_results(&job->workers[i].results);
        free(job->workers[i].held_out);
        free(job->workers[i].predicted);
    }
    for (size_t i = 0; job->gathered && i < job->plan.gamma_count; i++)
        release_results(&job->gathered[i]);
    kn_queues_release(&job->queues);
    kiln_queue_destroy(&job->on_host);
    kn_training_set_release(&job->plan.set);
    free(job->workers);
    free(job->gathered);
    free(job->ones);
    free(job->plan.fold_of);
    free(job->plan.path);
    free(job->plan.gammas);
    return status;
}

kiln_status kiln_svm_cross_validate(kiln_queue *queue, kiln_svm_score *score, double *predictions,
                                    const kiln_svm_data *data, const double *labels, uint64_t folds,
                                    const kiln_svm_params *params)
{
    kiln_svm_grid grid = KILN_SVM_GRID_INIT;
    grid.folds = folds;
    validation job = {.plan = {.op = "svm cross-validate", .data = data, .labels = labels}, .scores = score};
    job.predictions = predictions;
    return search_and_release(&job, queue, &grid, params);
}

kiln_status kiln_svm_search(kiln_queue *queue, kiln_svm_score *scores, const kiln_svm_data *data, const double *labels,
                            const kiln_svm_grid *grid, const kiln_svm_params *params)
{
    validation job = {.plan = {.op = "svm search", .data = data, .labels = labels}, .scores = scores};
    KN_REQUIRE(job.plan.op, scores);
    kiln_svm_grid taken = KILN_SVM_GRID_INIT;
    KILN_TRY(kn_take_params(job.plan.op, &taken, grid));
    return search_and_release(&job, queue, &taken, params);
}
