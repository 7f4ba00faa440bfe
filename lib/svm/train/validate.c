/* Cross-validation, at one point or over a grid: the folds of each gamma are shared out, and their predictions scored.
 */
#include "svm/data/folds.h"
#include "svm/data/score.h"
#include "svm/train/climber.h"
#include "svm/train/params.h"

#include <inttypes.h>

/* What has come in for one gamma, until that is scored. */
typedef struct tally {
    kn_outcome outcome;
    uint64_t folds;
} tally;

typedef struct validation {
    kn_route route;
    kiln_svm_score *scores; /* these two are the caller's, or NULL */
    double *predictions;
    size_t gamma_count; /* in the scores */
    size_t tally_count; /* the same, or 1 for a kernel that has no gamma */
    tally *tallies;
    double *ones; /* in place of labels */
    kn_queues queues;
    kn_climber *climbers; /* for each member */
} validation;

static kiln_status open_tally(void *user, const kn_chunk *chunk)
{
    validation *job = user;
    kn_outcome *outcome = &job->tallies[chunk->first / job->route.folds].outcome;
    return outcome->stalls ? KILN_OK : kn_outcome_init(outcome, &job->route);
}

static kiln_status climb(void *user, kn_chunk *chunk)
{
    validation *job = user;
    return kn_climb(&job->climbers[chunk->worker], chunk);
}

static void score(const validation *job, size_t gamma)
{
    const kn_route *route = &job->route;
    const kn_outcome *outcome = &job->tallies[gamma].outcome;
    for (size_t step = 0; job->scores && step < route->cost_count; step++) {
        kiln_svm_score own =
            kn_svm_score(outcome->predictions + step * route->rows, route->labels ? route->labels : job->ones,
                         route->params.sample_weights, route->rows);
        own.stalls = outcome->stalls[step];
        for (size_t i = gamma; i < job->gamma_count; i += job->tally_count)
            job->scores[route->costs[step].place * job->gamma_count + i] = own;
    }
    if (job->predictions)
        memcpy(job->predictions, outcome->predictions, route->rows * sizeof(double));
}

static void add_to_tally(void *user, const kn_chunk *chunk)
{
    validation *job = user;
    const kn_route *route = &job->route;
    const kn_outcome *from = &job->climbers[chunk->worker].outcome;
    size_t gamma = (size_t)(chunk->first / route->folds);
    uint64_t first = chunk->first % route->folds;
    tally *own = &job->tallies[gamma];
    for (size_t step = 0; step < route->cost_count; step++) {
        own->outcome.stalls[step] += from->stalls[step];
        for (size_t row = 0, at = step * route->rows; row < route->rows; row++, at++)
            if (route->fold_of[row] >= first && route->fold_of[row] < first + chunk->count)
                own->outcome.predictions[at] = from->predictions[at];
    }
    own->folds += chunk->count;
    if (own->folds < route->folds)
        return;
    score(job, gamma);
    kn_outcome_release(&own->outcome);
}

static int compare_costs(const void *a, const void *b)
{
    const kn_cost *one = a;
    const kn_cost *other = b;
    int order = kn_compare_doubles(&one->c, &other->c);
    return order ? order : (one->place > other->place) - (one->place < other->place);
}

static kiln_status take_axes(kn_route *route, const kiln_svm_grid *grid, const kn_training_set *set)
{
    kiln_svm_params params = route->params;
    if ((grid->c_count > 0 && !grid->c) || (grid->gamma_count > 0 && !grid->gamma))
        return KN_INVALID("%s: an axis of the grid has a count, but is NULL", route->op);
    route->gammas = kn_kernel_has_gamma(params.kernel) && grid->gamma_count > 0 ? grid->gamma : NULL;
    for (size_t i = 0; route->gammas && i < grid->gamma_count; i++)
        KILN_TRY(kn_svm_check_gamma(route->op, grid->gamma[i]));
    route->cost_count = KN_MAX(grid->c_count, 1);
    KILN_TRY(KN_NEW(route->costs, route->cost_count));
    for (size_t i = 0; i < route->cost_count; i++) {
        params.c = !kn_type_has_c(params.type) ? 1 : grid->c_count ? grid->c[i] : params.c;
        KILN_TRY(kn_svm_check_c(route->op, params.c));
        KILN_TRY(kn_svm_fit_params(route->op, &params, set));
        route->costs[i] = (kn_cost){params.c, i};
    }
    qsort(route->costs, route->cost_count, sizeof *route->costs, compare_costs);
    return KILN_OK;
}

static kiln_status plan_route(kn_route *route, const kiln_svm_grid *grid, const kn_trainer *trainer)
{
    const kn_training_set *set = &trainer->set;
    if (grid->folds < 2)
        return KN_INVALID("%s: %" PRIu64 " folds; there must be at least 2", route->op, grid->folds);
    route->params = trainer->params;
    KILN_TRY(take_axes(route, grid, set));
    route->rows = set->row_count;
    route->folds = (uint32_t)KN_MIN(grid->folds, route->rows);
    KILN_TRY(KN_NEW(route->fold_of, route->rows));
    return kn_deal_groups(route->fold_of, &route->folds, route->params.groups, set->classes.class_of, route->rows,
                          set->classes.count + 1, route->params.seed);
}

static kiln_status hire_climbers(validation *job, kiln_queue *queue, const kiln_svm_params *params)
{
    kn_route *route = &job->route;
    KILN_TRY(kn_svm_take_params(route->op, &route->params, params));
    KILN_TRY(kn_queues_init(&job->queues, route->op, queue, &route->params));
    route->params.other_queue_count = 0;
    KILN_TRY(KN_NEW(job->climbers, job->queues.count));
    for (size_t i = 0; i < job->queues.count; i++) {
        job->climbers[i].route = route;
        job->climbers[i].queue = job->queues.at[i];
    }
    return kn_climber_start(job->climbers);
}

static kiln_status search(validation *job, const kiln_svm_grid *grid)
{
    const kn_route *route = &job->route;
    KILN_TRY(plan_route(&job->route, grid, &job->climbers->trainer));
    job->gamma_count = KN_MAX(grid->gamma_count, 1);
    job->tally_count = route->gammas ? job->gamma_count : 1;
    KILN_TRY(KN_NEW(job->tallies, job->tally_count));
    if (!route->labels)
        KILN_TRY(KN_NEW(job->ones, route->rows));
    for (uint32_t row = 0; job->ones && row < route->rows; row++)
        job->ones[row] = 1;
    const kiln_svm_params *params = &route->params;
    KILN_TRY(kn_queues_share(&job->queues,
                             &(kn_work){route->op, (uint64_t)job->tally_count * route->folds, route->folds, climb,
                                        open_tally, add_to_tally, job, params->progress, params->progress_user}));
    return kn_report_progress(route->op, params->progress, params->progress_user, 1);
}

static kiln_status run(validation *job, kiln_queue *queue, const kiln_svm_grid *grid, const kiln_svm_params *params)
{
    kiln_status status = hire_climbers(job, queue, params);
    if (status == KILN_OK)
        status = search(job, grid);
    for (size_t i = 0; job->climbers && i < job->queues.count; i++)
        kn_climber_release(&job->climbers[i]);
    for (size_t i = 0; job->tallies && i < job->tally_count; i++)
        kn_outcome_release(&job->tallies[i].outcome);
    kn_queues_release(&job->queues);
    free(job->climbers);
    free(job->tallies);
    free(job->ones);
    free(job->route.fold_of);
    free(job->route.costs);
    return status;
}

kiln_status kiln_svm_cross_validate(kiln_queue *queue, kiln_svm_score *score, double *predictions,
                                    const kiln_svm_data *data, const double *labels, uint64_t folds,
                                    const kiln_svm_params *params)
{
    kiln_svm_grid grid = KILN_SVM_GRID_INIT;
    grid.folds = folds;
    validation job = {.route = {.op = "svm cross-validate", .data = data, .labels = labels}, .scores = score};
    job.predictions = predictions;
    return run(&job, queue, &grid, params);
}

kiln_status kiln_svm_search(kiln_queue *queue, kiln_svm_score *scores, const kiln_svm_data *data, const double *labels,
                            const kiln_svm_grid *grid, const kiln_svm_params *params)
{
    validation job = {.route = {.op = "svm search", .data = data, .labels = labels}, .scores = scores};
    KN_REQUIRE(job.route.op, scores);
    kiln_svm_grid taken = KILN_SVM_GRID_INIT;
    KILN_TRY(kn_take_params(job.route.op, &taken, grid));
    return run(&job, queue, &taken, params);
}
