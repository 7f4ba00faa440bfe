#include "svm/solver.h"

#include "base/number.h"
#include "formats/libsvm_model.h"
#include "svm/round.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    /* Each read-back idles the device, while a round after the last costs only its empty launches. */
    CPU_ROUNDS_PER_READ = 3,
    GPU_ROUNDS_PER_READ = 8
};

struct kn_lane {
    kiln_queue *queue;
    bool loaded;
    kn_engine engine;
    kn_wave wave; /* with no problems if it is idle */
    bool catching_up;
};

/* The problems of one call. */
typedef struct backlog {
    kn_problem **problems;
    size_t count;
    size_t begun;
    size_t solved;
} backlog;

kiln_status kn_solver_init(kn_solver *solver, const char *op, kiln_queue *queue, const kn_training_set *set,
                           const kiln_svm_params *params)
{
    *solver = (kn_solver){.op = op, .set = set, .params = params};
    KN_TRY(KN_NEW(solver->lanes, (uint64_t)params->other_queue_count + 1));
    solver->lane_count = params->other_queue_count + 1;
    for (size_t i = 0; i < solver->lane_count; i++)
        solver->lanes[i].queue = i == 0 ? queue : params->other_queues[i - 1];
    return KILN_OK;
}

void kn_solver_unload(kn_solver *solver)
{
    for (size_t i = 0; i < solver->lane_count; i++) {
        kn_engine_release(&solver->lanes[i].engine);
        solver->lanes[i].loaded = false;
    }
}

void kn_solver_release(kn_solver *solver)
{
    kn_solver_unload(solver);
    free(solver->lanes);
    *solver = (kn_solver){0};
}

kiln_status kn_solver_report(kn_solver *solver, double done)
{
    solver->done = KN_MIN(KN_MAX(solver->done, done), 1);
    return kn_report_progress(solver->op, solver->params->progress, solver->params->progress_user, solver->done);
}

static kiln_status load(const kn_solver *solver, kn_lane *lane)
{
    if (!lane->loaded)
        KN_TRY(kn_engine_init(&lane->engine, lane->queue, solver->set, solver->params));
    lane->loaded = true;
    return KILN_OK;
}

/* Gives the lane its next wave if it is idle, and some rounds. */
static kiln_status keep_busy(const kn_solver *solver, kn_lane *lane, backlog *work)
{
    if (lane->wave.count == 0 && work->begun < work->count) {
        uint64_t share = KN_MIN(kn_divide_up(work->count, solver->lane_count), work->count - work->begun);
        KN_TRY(load(solver, lane));
        KN_TRY(kn_wave_begin(&lane->wave, &lane->engine, work->problems + work->begun,
                             (uint32_t)KN_MIN(share, UINT32_MAX)));
        work->begun += lane->wave.count;
    }
    if (lane->wave.count == 0)
        return KILN_OK;
    KN_TRY(kn_queue_pending(&lane->wave, &lane->catching_up));
    int rounds = lane->engine.device.kernels.gpu ? GPU_ROUNDS_PER_READ : CPU_ROUNDS_PER_READ;
    if (solver->recording.recorder && !lane->catching_up) {
        rounds = 1;
        KN_TRY(kn_recording_before_round(&lane->wave, solver->set));
    }
    for (int i = 0; !lane->catching_up && i < rounds; i++)
        KN_TRY(kn_queue_round(&lane->wave));
    return solver->lane_count > 1 ? kiln_flush(lane->queue) : KILN_OK;
}

/* The gap falls roughly by a constant factor a round. */
static double share_done(const svm_problem *state, float eps)
{
    if (state->status != SVM_RUNNING)
        return 1;
    if (!(state->gap > eps && state->first_gap > eps && isfinite(state->first_gap)))
        return 0;
    return log((double)(state->first_gap / state->gap)) / log((double)state->first_gap / (double)eps);
}

/* Waits for the lane's rounds, and adds to `partly` what is done of a wave that goes on. */
static kiln_status collect(kn_lane *lane, backlog *work, double *partly)
{
    kn_wave *wave = &lane->wave;
    if (wave->count == 0 || lane->catching_up)
        return KILN_OK;
    KN_TRY(kn_wave_read_states(wave));
    double shares = 0;
    bool running = false;
    for (uint32_t p = 0; p < wave->count; p++) {
        running = running || wave->host_states[p].status == SVM_RUNNING;
        shares += share_done(&wave->host_states[p], lane->engine.rules.eps);
    }
    if (running) {
        *partly += shares;
        return KILN_OK;
    }
    KN_TRY(kn_wave_read_solution(wave));
    work->solved += wave->count;
    kn_wave_release(wave);
    return KILN_OK;
}

static kiln_status work_off(kn_solver *solver, backlog *work, kn_stretch stretch)
{
    /* Even with nothing to solve, for what it refuses. */
    KN_TRY(load(solver, &solver->lanes[0]));
    while (work->solved < work->count) {
        double partly = 0;
        for (size_t i = 0; i < solver->lane_count; i++)
            KN_TRY(keep_busy(solver, &solver->lanes[i], work));
        bool all_ran = true;
        for (size_t i = 0; i < solver->lane_count; i++) {
            all_ran = all_ran && !solver->lanes[i].catching_up;
            KN_TRY(collect(&solver->lanes[i], work, &partly));
        }
        if (solver->recording.recorder && all_ran)
            KN_TRY(kn_recording_after_round(&solver->recording, work->problems, work->begun));
        double share = ((double)work->solved + partly) / (double)work->count;
        KN_TRY(kn_solver_report(solver, stretch.from + (stretch.to - stretch.from) * share));
    }
    return KILN_OK;
}

/* The pairs come as in a tournament, where no class plays twice in a round, since a small cache has room for few users
 * of a block. The folds of a pair are neighbours, since they need the same lines. */
static void list_problems(backlog *work, const kn_solution *solutions, size_t count)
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
    backlog work = {.problems = kn_allocate((uint64_t)count * solutions->count, sizeof(kn_problem *))};
    if (!work.problems)
        return KILN_ERR_OUT_OF_MEMORY;
    for (size_t i = 0; i < count; i++)
        kn_solution_pose(&solutions[i], solver->params);
    list_problems(&work, solutions, count);
    kiln_status status = work_off(solver, &work, stretch);
    for (size_t i = 0; i < solver->lane_count; i++)
        kn_wave_release(&solver->lanes[i].wave);
    free(work.problems);
    return status;
}

static kiln_status check_converged(const kn_solver *solver, const kn_problem *problem)
{
    if (problem->converged || solver->params->keep_unconverged)
        return KILN_OK;
    const int32_t *labels = solver->set->classes.labels;
    char subject[48] = "the solver";
    if (kn_block_count(problem) == 2)
        snprintf(subject, sizeof subject, "classes %" PRId32 " and %" PRId32, labels[problem->sides[0].block],
                 labels[problem->sides[1].block]);
    return KN_FAIL(KILN_ERR_NOT_CONVERGED,
                   "%s: %s stalled at a gap of %s after %" PRIu64 " iterations; scale the data, lower C or raise eps",
                   solver->op, subject, kn_number_with_digits(problem->gap, 3).text, problem->iterations);
}

kiln_status kn_solver_check(const kn_solver *solver, const kn_solution *solution)
{
    for (size_t i = 0; i < solution->count; i++)
        KN_TRY(check_converged(solver, &solution->problems[i]));
    return KILN_OK;
}
