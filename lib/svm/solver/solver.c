#include "svm/solver/solver.h"

#include "base/number.h"
#include "svm/model/libsvm_model.h"
#include "svm/solver/host_problem.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static const double balance_error = 1e-6; /* A share of the sum of the bounds, far above any rounding. */

kiln_status kn_solver_init(kn_solver *solver, const char *op, kiln_queue *queue, const kiln_svm_params *params)
{
    *solver = (kn_solver){0};
    KILN_TRY(kn_queues_init(&solver->queues, op, queue, params));
    return KN_NEW(solver->devices, solver->queues.count);
}

void kn_solver_unload(kn_solver *solver)
{
    for (size_t i = 0; solver->devices && i < solver->queues.count; i++)
        kn_device_solver_unload(&solver->devices[i]);
}

void kn_solver_release(kn_solver *solver)
{
    kn_solver_unload(solver);
    kn_queues_release(&solver->queues);
    free(solver->devices);
    solver->devices = NULL;
}

/* The solver keeps the sum of the betas constant, however coarse its kernel values are. A solution with another sum
 * comes from a faulty device, and the host's solver would only carry the fault on. */
static kiln_status check_balance(const char *op, const kn_problem *problem, const kiln_svm_params *params)
{
    double sums[2] = {0, 0};
    double bounds = 0;
    for (unsigned side = 0; side < 2; side++) {
        const kn_side *own = &problem->sides[side];
        for (uint32_t i = 0; i < own->count; i++) {
            sums[side] += own->alphas[i];
            bounds += kn_bound_of(own, i);
        }
    }
    double expected = params->type == KILN_SVM_ONE_CLASS ? params->nu * bounds : sums[1];
    if (fabs(sums[0] - expected) > balance_error * bounds)
        return KN_FAIL(KILN_ERR_DEVICE_LOST, "%s: the device computes wrongly: its solution breaks the constraints",
                       op);
    return KILN_OK;
}

/* Each device's solutions are checked apart, so that a faulty one is left out and the others redo its work. */
static kiln_status solve_on(kn_solver *solver, size_t device, const kn_problem_list *list)
{
    KILN_TRY(kn_device_solve(&solver->devices[device], solver->queues.at[device], list));
    for (size_t i = 0; i < list->count; i++)
        KILN_TRY(check_balance(solver->queues.op, list->problems[i], list->params));
    return KILN_OK;
}

/* A worker's own copies of the problems of its chunk, since the chunk may fail or be run twice. */
typedef struct chunk_copy {
    kn_problem *problems;
    kn_problem **order;
    double *values;
} chunk_copy;

typedef struct shared_list {
    kn_solver *solver;
    const kn_problem_list *list;
    chunk_copy *copies; /* There is one for each worker. */
} shared_list;

static void release_copy(chunk_copy *own)
{
    free(own->problems);
    free(own->order);
    free(own->values);
    *own = (chunk_copy){0};
}

static kiln_status copy_chunk(void *user, const kn_chunk *chunk)
{
    const shared_list *shared = user;
    chunk_copy *own = &shared->copies[chunk->worker];
    kn_problem *const *problems = shared->list->problems + chunk->first;
    uint64_t values = 0;
    for (size_t i = 0; i < chunk->count; i++)
        values += kn_problem_values(problems[i]);
    release_copy(own);
    KILN_TRY(KN_NEW(own->problems, chunk->count));
    KILN_TRY(KN_NEW(own->values, values));
    own->order = kn_allocate(chunk->count, sizeof(kn_problem *));
    if (!own->order)
        return KILN_ERR_OUT_OF_MEMORY;
    double *storage = own->values;
    for (size_t i = 0; i < chunk->count; storage += kn_problem_values(problems[i++])) {
        own->order[i] = &own->problems[i];
        kn_problem_copy(&own->problems[i], storage, problems[i]);
    }
    return KILN_OK;
}

static kiln_status solve_chunk(void *user, kn_chunk *chunk)
{
    const shared_list *shared = user;
    kn_solver *solver = shared->solver;
    kn_progress_sink sink = {solver->queues.op, kn_chunk_report, chunk, 0};
    kn_problem_list own = *shared->list;
    own.problems = shared->copies[chunk->worker].order;
    own.count = (size_t)chunk->count;
    own.progress = (kn_progress){&sink, 0, 1};
    return solve_on(solver, chunk->worker, &own);
}

static void commit_chunk(void *user, const kn_chunk *chunk)
{
    const shared_list *shared = user;
    for (size_t i = 0; i < chunk->count; i++)
        kn_problem_assign(shared->list->problems[chunk->first + i], &shared->copies[chunk->worker].problems[i]);
}

static kiln_status solve_on_devices(kn_solver *solver, kn_problem_list *list)
{
    kn_queues *queues = &solver->queues;
    if (queues->count == 1 || list->count == 0 || list->recorder)
        return solve_on(solver, 0, list);
    shared_list shared = {solver, list, NULL};
    KILN_TRY(KN_NEW(shared.copies, queues->count));
    kiln_status status =
        kn_queues_share(queues, &(kn_work){queues->op, list->count, list->count, solve_chunk, copy_chunk, commit_chunk,
                                           &shared, kn_progress_callback, &list->progress});
    for (size_t i = 0; i < queues->count; i++)
        release_copy(&shared.copies[i]);
    free(shared.copies);
    return status;
}

/* The pairs come as in a round-robin tournament, where no class plays twice in a round, since a small kernel cache
 * serves only a few problems of one block. The folds of a pair are neighbours, since they need the same kernel rows. */
static void list_problems(kn_problem_list *list, const kn_solution *solutions, size_t count)
{
    size_t classes = kiln_svm_is_classifier(solutions->type) ? solutions->set->classes.count : 2;
    for (size_t round = 0; round < classes; round++) {
        for (size_t one = 0; one < classes; one++) {
            size_t other = (round + classes - one) % classes;
            for (size_t i = 0; one < other && i < count; i++)
                list->problems[list->count++] = &solutions[i].problems[kn_pair_number(classes, one, other)];
        }
    }
}

kiln_status kn_solve(kn_solver *solver, const kiln_svm_params *params, kn_solution *solutions, size_t count,
                     kn_progress progress)
{
    kn_problem_list list = {.set = solutions->set,
                            .params = params,
                            .problems = kn_allocate((uint64_t)count * solutions->count, sizeof(kn_problem *)),
                            .recorder = solutions->is_fold ? NULL : params->recorder,
                            .progress = progress};
    if (!list.problems)
        return KILN_ERR_OUT_OF_MEMORY;
    for (size_t i = 0; i < count; i++)
        kn_solution_set_up(&solutions[i], params);
    list_problems(&list, solutions, count);
    kiln_status status = solve_on_devices(solver, &list);
    if (status == KILN_OK)
        status =
            kn_verify(list.problems, list.count, solutions, params, progress, kn_job_threads(solver->queues.at[0]));
    free(list.problems);
    return status;
}

static kiln_status fail_unconverged(const char *op, const kn_training_set *set, const kn_problem *problem)
{
    const int32_t *labels = set->classes.labels;
    char subject[48] = "the solver";
    if (kn_block_count(problem) == 2)
        snprintf(subject, sizeof subject, "classes %" PRId32 " and %" PRId32, labels[problem->sides[0].block],
                 labels[problem->sides[1].block]);
    if (kn_is_out_of_iterations(problem))
        return KN_FAIL(KILN_ERR_NOT_CONVERGED, "%s: %s reached max_iterations, %" PRIu64 ", at a gap of %s", op,
                       subject, problem->max_iterations, kn_number_with_digits(problem->gap, 3).text);
    kn_largest largest = kn_largest_value(set);
    return KN_FAIL(KILN_ERR_NOT_CONVERGED,
                   "%s: %s stalled at a gap of %s after %" PRIu64
                   " iterations, also in double precision; feature %" PRId32
                   " has the largest values, up to %s: scale the data, lower C or raise the tolerance",
                   op, subject, kn_number_with_digits(problem->gap, 3).text, problem->iterations, largest.index,
                   kn_number(largest.value).text);
}

kiln_status kn_check_converged(const char *op, const kiln_svm_params *params, const kn_solution *solution)
{
    for (const kn_problem *problem = solution->problems; problem < solution->problems + solution->count; problem++) {
        /* A model that stalled far from its optimum is of no use, even to a caller who accepts a stall. */
        bool is_usable = solution->is_fold || kn_is_out_of_iterations(problem) ||
                         problem->gap < KN_MAX(params->tolerance, problem->scale / 16);
        if (!problem->converged && !(params->keep_unconverged && is_usable))
            return fail_unconverged(op, solution->set, problem);
    }
    return KILN_OK;
}
