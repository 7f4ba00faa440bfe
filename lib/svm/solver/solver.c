#include "svm/solver/solver.h"

#include "base/number.h"
#include "svm/model/libsvm_model.h"
#include "svm/solver/verify.h"

#include <inttypes.h>
#include <stdio.h>

/* A turn's problems, as one member has them to itself. */
typedef struct copies {
    kn_problem *problems;
    kn_problem **order;
    double *values;
} copies;

/* The problems of one call. */
typedef struct solving {
    kn_solver *solver;
    kn_stretch stretch;
    kn_problem **problems;
    size_t count;
    copies *copies; /* for each member */
} solving;

kiln_status kn_solver_init(kn_solver *solver, const char *op, kiln_queue *queue, const kn_training_set *set,
                           const kiln_svm_params *params)
{
    *solver = (kn_solver){.op = op, .set = set, .params = params};
    KILN_TRY(kn_queues_init(&solver->queues, op, queue, params));
    KILN_TRY(KN_NEW(solver->lanes, solver->queues.count));
    for (size_t i = 0; i < solver->queues.count; i++)
        solver->lanes[i] = (kn_lane){.op = op, .queue = solver->queues.at[i], .set = set, .params = params};
    return KILN_OK;
}

void kn_solver_unload(kn_solver *solver)
{
    for (size_t i = 0; solver->lanes && i < solver->queues.count; i++)
        kn_lane_unload(&solver->lanes[i]);
}

void kn_solver_release(kn_solver *solver)
{
    kn_solver_unload(solver);
    kn_queues_release(&solver->queues);
    free(solver->lanes);
    *solver = (kn_solver){0};
}

kiln_status kn_solver_report(kn_solver *solver, double done)
{
    solver->done = KN_MIN(KN_MAX(solver->done, done), 1);
    return kn_report_progress(solver->op, solver->params->progress, solver->params->progress_user, solver->done);
}

static bool report(void *user, double done)
{
    const solving *work = user;
    return kn_solver_report(work->solver, work->stretch.from + (work->stretch.to - work->stretch.from) * done) ==
           KILN_OK;
}

/* Work on the host may be cancelled, but has no share of the progress. */
static bool proceed(void *solver, double done)
{
    (void)done;
    return kn_solver_report(solver, 0) == KILN_OK;
}

static void release_copies(copies *own)
{
    free(own->problems);
    free(own->order);
    free(own->values);
    *own = (copies){0};
}

static kiln_status copy_turn(void *user, const kn_chunk *chunk)
{
    const solving *work = user;
    copies *own = &work->copies[chunk->worker];
    kn_problem *const *problems = work->problems + chunk->first;
    uint64_t values = 0;
    for (size_t i = 0; i < chunk->count; i++)
        values += kn_problem_values(problems[i]);
    release_copies(own);
    KILN_TRY(KN_NEW(own->problems, chunk->count));
    KILN_TRY(KN_NEW(own->values, values));
    own->order = kn_allocate(chunk->count, sizeof(kn_problem *));
    if (!own->order)
        return KILN_ERR_OUT_OF_MEMORY;
    double *room = own->values;
    for (size_t i = 0; i < chunk->count; room += kn_problem_values(problems[i++])) {
        own->order[i] = &own->problems[i];
        kn_problem_copy(&own->problems[i], room, problems[i]);
    }
    return KILN_OK;
}

static kiln_status solve_turn(void *user, kn_chunk *chunk)
{
    const solving *work = user;
    const kn_backlog own = {work->copies[chunk->worker].order, (size_t)chunk->count, NULL, kn_chunk_report, chunk};
    return kn_lane_solve(&work->solver->lanes[chunk->worker], &own);
}

static void keep_turn(void *user, const kn_chunk *chunk)
{
    const solving *work = user;
    for (size_t i = 0; i < chunk->count; i++)
        kn_problem_assign(work->problems[chunk->first + i], &work->copies[chunk->worker].problems[i]);
}

static kiln_status share_out(solving *work)
{
    kn_queues *queues = &work->solver->queues;
    KILN_TRY(KN_NEW(work->copies, queues->count));
    const kn_work job = {queues->op, work->count, work->count, solve_turn, copy_turn, keep_turn, work, report, work};
    kiln_status status = kn_queues_share(queues, &job);
    for (size_t i = 0; i < queues->count; i++)
        release_copies(&work->copies[i]);
    free(work->copies);
    return status;
}

static kiln_status work_off(solving *work)
{
    kn_solver *solver = work->solver;
    kn_recording *recording = solver->recording.recorder ? &solver->recording : NULL;
    if (solver->queues.count > 1 && work->count > 0 && !recording)
        return share_out(work);
    return kn_lane_solve(&solver->lanes[0], &(kn_backlog){work->problems, work->count, recording, report, work});
}

/* The pairs come as in a tournament, where no class plays twice in a round, since a small cache has room for few users
 * of a block. The folds of a pair are neighbours, since they need the same lines. */
static void list_problems(solving *work, const kn_solution *solutions, size_t count)
{
    size_t classes = kiln_svm_is_classifier(solutions->type) ? solutions->set->classes.count : 2;
    for (size_t round = 0; round < classes; round++) {
        for (size_t one = 0; one < classes; one++) {
            size_t other = (round + classes - one) % classes;
            for (size_t i = 0; one < other && i < count; i++)
                work->problems[work->count++] = &solutions[i].problems[kn_pair_number(classes, one, other)];
        }
    }
}

kiln_status kn_solve(kn_solver *solver, kn_solution *solutions, size_t count, kn_stretch stretch)
{
    solving work = {.solver = solver,
                    .stretch = stretch,
                    .problems = kn_allocate((uint64_t)count * solutions->count, sizeof(kn_problem *))};
    if (!work.problems)
        return KILN_ERR_OUT_OF_MEMORY;
    for (size_t i = 0; i < count; i++)
        kn_solution_pose(&solutions[i], solver->params);
    list_problems(&work, solutions, count);
    kiln_status status = work_off(&work);
    const kn_host_problem common = {
        .op = solver->op, .set = solver->set, .params = solver->params, .proceed = proceed, .proceed_user = solver};
    if (status == KILN_OK)
        status = kn_verify(&common, work.problems, work.count, solutions->is_fold);
    free(work.problems);
    return status;
}

/* A model that is far from its optimum is of no use, even to a caller who accepts a stall, unless it was the caller
 * who limited the iterations. */
static kiln_status check_converged(const kn_solver *solver, const kn_solution *solution, const kn_problem *problem)
{
    const kiln_svm_params *params = solver->params;
    bool was_cut_short = kn_is_out_of_iterations(problem);
    bool is_useless =
        !solution->is_fold && !was_cut_short && !(problem->gap < KN_MAX(params->tolerance, problem->scale / 16));
    if (problem->converged || (params->keep_unconverged && !is_useless))
        return KILN_OK;
    const int32_t *labels = solver->set->classes.labels;
    char subject[48] = "the solver";
    if (kn_block_count(problem) == 2)
        snprintf(subject, sizeof subject, "classes %" PRId32 " and %" PRId32, labels[problem->sides[0].block],
                 labels[problem->sides[1].block]);
    if (was_cut_short)
        return KN_FAIL(KILN_ERR_NOT_CONVERGED, "%s: %s reached max_iterations, %" PRIu64 ", at a gap of %s", solver->op,
                       subject, problem->max_iterations, kn_number_with_digits(problem->gap, 3).text);
    kn_largest largest = kn_largest_value(solver->set);
    return KN_FAIL(KILN_ERR_NOT_CONVERGED,
                   "%s: %s stalled at a gap of %s after %" PRIu64
                   " iterations, also in double precision; feature %" PRId32
                   " has the largest values, up to %s: scale the data, lower C or raise the tolerance",
                   solver->op, subject, kn_number_with_digits(problem->gap, 3).text, problem->iterations, largest.index,
                   kn_number(largest.value).text);
}

kiln_status kn_solver_check(const kn_solver *solver, const kn_solution *solution)
{
    for (size_t i = 0; i < solution->count; i++)
        KILN_TRY(check_converged(solver, solution, &solution->problems[i]));
    return KILN_OK;
}
