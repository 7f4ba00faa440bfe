/* Scheduling the rounds of the solver. All of the solving happens on the device. */
#include "svm/solver.h"

#include "svm/wave.h"

#include <float.h>
#include <math.h>

enum {
    MAX_TILE_BYTES = 64 << 20,    /* of a wave */
    MAX_WAVE_VARIABLES = 1 << 22, /* unless one problem has more */
    /* Each read-back idles the device, while a round after the last costs only its empty launches. */
    ROUNDS_PER_READ = 8
};

static uint32_t wave_limit(const kn_provider *provider, const kn_problem *problems, size_t count)
{
    uint64_t most = KN_MIN(count, MAX_TILE_BYTES / sizeof(float) / provider->set_size / provider->set_size);
    uint32_t taken = 1;
    for (uint64_t variables = problems[0].count; taken < most; taken++) {
        variables += problems[taken].count;
        if (variables > MAX_WAVE_VARIABLES)
            break;
    }
    return taken;
}

static kiln_status queue_round(const kn_wave *wave, float eps)
{
    const kn_round *round = &wave->round;
#define SOLVER_ARGS                                                                                  \
    kiln_arg_buffer(wave->states), kiln_arg_buffer(wave->variables), kiln_arg_buffer(wave->targets), \
        kiln_arg_buffer(wave->places), kiln_arg_buffer(wave->flags), kiln_arg_buffer(round->sums),   \
        kiln_arg_buffer(wave->sets), kiln_arg_u32(wave->provider->set_size), kiln_arg_f32(eps)
    KN_TRY(KN_LAUNCH_TASKS(wave->device, "svm_select", round->problems, kiln_arg_buffer(round->members),
                           kiln_arg_buffer(round->active), SOLVER_ARGS));
    KN_TRY(wave->provider->fill_tiles(wave->provider, round));
    KN_TRY(KN_LAUNCH_TASKS(wave->device, "svm_solve", round->problems, kiln_arg_buffer(round->lists),
                           kiln_arg_buffer(round->terms), kiln_arg_buffer(round->tiles), SOLVER_ARGS));
    return wave->provider->add_changes(wave->provider, round);
}

/* The gap falls roughly by a constant factor a round. */
static double share_done(const svm_problem *state, float eps)
{
    if (state->status != SVM_RUNNING)
        return 1;
    if (state->gap <= eps || state->first_gap <= eps)
        return 0;
    return log((double)(state->first_gap / state->gap)) / log((double)state->first_gap / (double)eps);
}

/* The wave is the part of the job from `from` to `to`. */
static kiln_status run_wave(kn_wave *wave, const kn_solver_params *params, double from, double to)
{
    float eps = (float)KN_MIN(KN_MAX(params->eps, (double)FLT_MIN), (double)FLT_MAX);
    double done = 0;
    for (uint32_t running = wave->round.problems; running > 0;) {
        for (int i = 0; i < ROUNDS_PER_READ; i++)
            KN_TRY(queue_round(wave, eps));
        KN_TRY(kn_wave_read_states(wave));
        double shares = 0;
        running = 0;
        for (uint32_t i = 0; i < wave->round.problems; i++) {
            running += wave->host_states[i].status == SVM_RUNNING;
            shares += share_done(&wave->host_states[i], eps);
        }
        done = KN_MAX(done, shares / wave->round.problems);
        KN_TRY(kn_report_progress("svm train", params->progress, params->progress_user,
                                  running ? KN_MIN(from + (to - from) * done, to) : to));
    }
    return kn_wave_read_solution(wave);
}

static double progress_at(const kn_solver_params *params, size_t solved, size_t count)
{
    if (solved == count)
        return params->progress_to;
    return params->progress_from + (params->progress_to - params->progress_from) * (double)solved / (double)count;
}

kiln_status kn_solve(const kn_svm_device *device, kn_provider *provider, kn_problem *problems, size_t count,
                     const kn_solver_params *params)
{
    for (size_t first = 0; first < count;) {
        kn_wave wave;
        kiln_status status = kn_wave_begin(&wave, device, provider, problems + first,
                                           wave_limit(provider, problems + first, count - first));
        size_t end = first + wave.round.problems;
        if (status == KILN_OK)
            status = run_wave(&wave, params, progress_at(params, first, count), progress_at(params, end, count));
        kn_wave_release(&wave);
        KN_TRY(status);
        first = end;
    }
    return KILN_OK;
}
