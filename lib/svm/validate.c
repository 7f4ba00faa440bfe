/* Cross-validation, at one point or over a grid. For each gamma, each fold's solution is carried up through the Cs. */
#include "svm/folds.h"
#include "svm/params.h"
#include "svm/predictor.h"
#include "svm/score.h"
#include "svm/trainer.h"

#include <inttypes.h>
#include <math.h>

enum {
    /* Folds are solved together, up to this many or this many variables. */
    MAX_GROUP = 64,
    MAX_GROUP_VARIABLES = 1 << 22
};

typedef struct cost {
    double c;
    size_t place; /* in the grid */
} cost;

typedef struct validation {
    const char *op;
    kiln_queue *queue;
    kn_trainer trainer;
    const kiln_svm_data *data;
    const double *labels;
    uint32_t folds;
    uint32_t *fold_of;
    cost *costs; /* ascending */
    size_t cost_count;
    double *predictions; /* for each cost, for each row */
    uint64_t *stalls;    /* for each cost */
    uint32_t *held_out;  /* working space for a fold's rows, and their predictions */
    double *predicted;
    kn_solution group[MAX_GROUP];
} validation;

static kiln_status predict_fold(validation *job, double *predictions, const kiln_svm_model *model, uint32_t fold)
{
    const kn_training_set *set = &job->trainer.set;
    kn_prediction wanted = {.data = &set->data, .rows = job->held_out, .labels = job->predicted};
    wanted.by_probability = model->info.has_probabilities;
    for (uint32_t row = 0; row < set->row_count; row++)
        if (job->fold_of[row] == fold)
            job->held_out[wanted.count++] = row;
    kiln_svm_predictor_params params = KILN_SVM_PREDICTOR_PARAMS_INIT;
    params.precision = job->trainer.params.precision;
    kiln_svm_predictor *predictor = NULL;
    KN_TRY(kiln_svm_predictor_create(job->queue, &predictor, model, &params));
    kiln_status status = kn_predict(predictor, &wanted);
    kiln_svm_predictor_destroy(&predictor);
    for (size_t i = 0; status == KILN_OK && i < wanted.count; i++)
        predictions[job->held_out[i]] = job->predicted[i];
    return status;
}

static kiln_status judge_fold(validation *job, size_t step, const kn_solution *solution, uint32_t fold,
                              kn_stretch stretch)
{
    kiln_svm_model *model = NULL;
    kiln_status status = kn_trainer_finish(&job->trainer, &model, solution, stretch);
    if (status == KILN_OK)
        status = predict_fold(job, job->predictions + step * job->trainer.set.row_count, model, fold);
    for (size_t pair = 0; status == KILN_OK && pair < model->info.pairs; pair++)
        job->stalls[step] += !model->fits[pair].converged;
    kiln_svm_model_destroy(&model);
    return status;
}

static kiln_status climb_costs(validation *job, uint32_t first, uint32_t count, kn_stretch stretch)
{
    kn_trainer *trainer = &job->trainer;
    for (uint32_t i = 0; i < count; i++)
        KN_TRY(kn_solution_init(&job->group[i], &trainer->set, trainer->params.type, NULL,
                                (kn_fold){job->fold_of, first + i}));
    for (size_t step = 0; step < job->cost_count; step++) {
        kn_stretch own = kn_part_of(stretch, step, step + 1, job->cost_count);
        kn_stretch solving = kn_trainer_first_stage(trainer, own);
        trainer->params.c = job->costs[step].c;
        KN_TRY(kn_solve(&trainer->solver, job->group, count, solving));
        for (uint32_t i = 0; i < count; i++)
            KN_TRY(judge_fold(job, step, &job->group[i], first + i,
                              kn_part_of((kn_stretch){solving.to, own.to}, i, i + 1, count)));
    }
    return KILN_OK;
}

/* Starts the trainer again, with the scaling of this fold. */
static kiln_status rescale(validation *job, uint32_t fold)
{
    kiln_svm_params params = job->trainer.params;
    kn_trainer_release(&job->trainer);
    return kn_trainer_init(&job->trainer, job->op, job->queue, job->data, job->labels, &params,
                           (kn_fold){job->fold_of, fold});
}

/* Sets the predictions and the stalls, for the gamma that the params have. */
static kiln_status validate_costs(validation *job, kn_stretch stretch)
{
    const kn_training_set *set = &job->trainer.set;
    uint64_t affordable = MAX_GROUP_VARIABLES / ((uint64_t)set->point_count * set->classes.count);
    uint32_t most = job->trainer.params.scale ? 1 : (uint32_t)KN_MIN(KN_MAX(affordable, 1), MAX_GROUP);
    memset(job->stalls, 0, job->cost_count * sizeof *job->stalls);
    for (uint32_t first = 0; first < job->folds; first += most) {
        uint32_t count = KN_MIN(job->folds - first, most);
        if (job->trainer.params.scale)
            KN_TRY(rescale(job, first));
        kiln_status status = climb_costs(job, first, count, kn_part_of(stretch, first, first + count, job->folds));
        for (uint32_t i = 0; i < count; i++)
            kn_solution_release(&job->group[i]);
        KN_TRY(status);
    }
    return KILN_OK;
}

static kiln_svm_score score_at(const validation *job, size_t step)
{
    uint64_t rows = job->trainer.set.row_count;
    const double *predictions = job->predictions + step * rows;
    const double *labels = job->labels;
    if (!labels) {
        for (uint64_t row = 0; row < rows; row++)
            job->predicted[row] = 1;
        labels = job->predicted;
    }
    kiln_svm_score score = kn_svm_score(predictions, labels, job->trainer.params.sample_weights, rows);
    score.stalls = job->stalls[step];
    return score;
}

static int compare_costs(const void *a, const void *b)
{
    const cost *one = a;
    const cost *other = b;
    int order = kn_compare_doubles(&one->c, &other->c);
    return order ? order : (one->place > other->place) - (one->place < other->place);
}

static kiln_status take_axes(validation *job, const kiln_svm_grid *grid)
{
    kiln_svm_params params = job->trainer.params;
    if ((grid->c_count > 0 && !grid->c) || (grid->gamma_count > 0 && !grid->gamma))
        return KN_INVALID("%s: an axis of the grid has a count, but is NULL", job->op);
    for (size_t i = 0; kn_kernel_has_gamma(params.kernel) && i < grid->gamma_count; i++)
        KN_TRY(kn_svm_check_gamma(job->op, grid->gamma[i]));
    job->cost_count = KN_MAX(grid->c_count, 1);
    KN_TRY(KN_NEW(job->costs, job->cost_count));
    for (size_t i = 0; i < job->cost_count; i++) {
        params.c = !kn_type_has_c(params.type) ? 1 : grid->c_count ? grid->c[i] : params.c;
        KN_TRY(kn_svm_check_c(job->op, params.c));
        KN_TRY(kn_svm_fit_params(job->op, &params, &job->trainer.set));
        job->costs[i] = (cost){params.c, i};
    }
    qsort(job->costs, job->cost_count, sizeof *job->costs, compare_costs);
    return KILN_OK;
}

static kiln_status prepare(validation *job, const kiln_svm_grid *grid)
{
    const kn_training_set *set = &job->trainer.set;
    if (grid->folds < 2)
        return KN_INVALID("%s: %" PRIu64 " folds; there must be at least 2", job->op, grid->folds);
    KN_TRY(take_axes(job, grid));
    job->folds = (uint32_t)KN_MIN(grid->folds, set->row_count);
    KN_TRY(KN_NEW(job->predictions, kn_saturating_mul(job->cost_count, set->row_count)));
    KN_TRY(KN_NEW(job->stalls, job->cost_count));
    KN_TRY(KN_NEW(job->held_out, set->row_count));
    KN_TRY(KN_NEW(job->predicted, set->row_count));
    KN_TRY(KN_NEW(job->fold_of, set->row_count));
    return kn_deal_folds(job->fold_of, set->classes.class_of, set->row_count, set->classes.count + 1, job->folds,
                         job->trainer.params.seed);
}

static kiln_status search(validation *job, kiln_svm_score *scores, const kiln_svm_grid *grid)
{
    kn_trainer *trainer = &job->trainer;
    KN_TRY(prepare(job, grid));
    size_t gammas = KN_MAX(grid->gamma_count, 1);
    bool has_gamma = kn_kernel_has_gamma(trainer->params.kernel);
    for (size_t i = 0; i < gammas; i++) {
        if (has_gamma && grid->gamma_count > 0) {
            trainer->params.gamma = grid->gamma[i];
            trainer->params.c = job->costs[0].c;
            KN_TRY(kn_svm_fit_params(job->op, &trainer->params, &trainer->set));
            kn_solver_unload(&trainer->solver);
        }
        if (has_gamma || i == 0)
            KN_TRY(validate_costs(job, kn_part_of((kn_stretch){0, 1}, i, i + 1, has_gamma ? gammas : 1)));
        for (size_t step = 0; scores && step < job->cost_count; step++)
            scores[job->costs[step].place * gammas + i] = score_at(job, step);
    }
    return kn_solver_report(&trainer->solver, 1);
}

/* `predictions` gets those of the last gamma's least C. */
static kiln_status run(validation *job, kiln_svm_score *scores, double *predictions, const kiln_svm_data *data,
                       const kiln_svm_grid *grid, const kiln_svm_params *params)
{
    job->data = data;
    kiln_status status = kn_trainer_init(&job->trainer, job->op, job->queue, data, job->labels, params, (kn_fold){0});
    if (status == KILN_OK)
        status = search(job, scores, grid);
    if (status == KILN_OK && predictions)
        memcpy(predictions, job->predictions, job->trainer.set.row_count * sizeof *predictions);
    kn_trainer_release(&job->trainer);
    free(job->fold_of);
    free(job->costs);
    free(job->predictions);
    free(job->stalls);
    free(job->held_out);
    free(job->predicted);
    return status;
}

kiln_status kiln_svm_cross_validate(kiln_queue *queue, kiln_svm_score *score, double *predictions,
                                    const kiln_svm_data *data, const double *labels, uint32_t folds,
                                    const kiln_svm_params *params)
{
    kiln_svm_grid grid = KILN_SVM_GRID_INIT;
    grid.folds = folds;
    validation job = {.op = "svm cross-validate", .queue = queue, .labels = labels};
    return run(&job, score, predictions, data, &grid, params);
}

kiln_status kiln_svm_search(kiln_queue *queue, kiln_svm_score *scores, const kiln_svm_data *data, const double *labels,
                            const kiln_svm_grid *grid, const kiln_svm_params *params)
{
    validation job = {.op = "svm search", .queue = queue, .labels = labels};
    KN_REQUIRE(job.op, scores);
    kiln_svm_grid taken = KILN_SVM_GRID_INIT;
    KN_TRY(kn_take_params(job.op, &taken, grid));
    return run(&job, scores, NULL, data, &taken, params);
}
