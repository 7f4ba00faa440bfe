#include "svm/solver/lane.h"

#include "svm/solver/round.h"

#include <math.h>

enum {
    /* Each read-back idles the device, while a round after the last costs only its empty launches. */
    CPU_ROUNDS_PER_READ = 3,
    GPU_ROUNDS_PER_READ = 8
};

void kn_lane_unload(kn_lane *lane)
{
    kn_engine_release(&lane->engine);
    lane->loaded = false;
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

static bool is_running(const kn_wave *wave)
{
    for (uint32_t p = 0; p < wave->count; p++)
        if (wave->host_states[p].status == SVM_RUNNING)
            return true;
    return false;
}

/* `begun` counts the wave's problems and those before them. */
static kiln_status run_rounds(const kn_lane *lane, kn_wave *wave, const kn_backlog *work, size_t begun)
{
    int rounds = work->recording ? 1 : lane->engine.device.kernels.gpu ? GPU_ROUNDS_PER_READ : CPU_ROUNDS_PER_READ;
    if (work->recording)
        KILN_TRY(kn_recording_before_round(wave, lane->set));
    for (int i = 0; i < rounds; i++)
        KILN_TRY(kn_queue_round(wave));
    KILN_TRY(kn_wave_read_states(wave));
    return work->recording ? kn_recording_after_round(work->recording, work->problems, begun) : KILN_OK;
}

static kiln_status solve_wave(const kn_lane *lane, kn_wave *wave, const kn_backlog *work, size_t solved)
{
    while (is_running(wave)) {
        bool catching_up = false;
        KILN_TRY(kn_queue_pending(wave, &catching_up));
        if (!catching_up)
            KILN_TRY(run_rounds(lane, wave, work, solved + wave->count));
        double done = (double)solved;
        for (uint32_t p = 0; p < wave->count; p++)
            done += share_done(&wave->host_states[p], lane->engine.rules.eps);
        KILN_TRY(kn_report_progress(lane->op, work->progress, work->progress_user, done / (double)work->count));
    }
    return kn_wave_read_solution(wave);
}

static kiln_status begin_wave(kn_lane *lane, kn_wave *wave, kn_problem **problems, uint32_t count)
{
    kiln_status status = kn_wave_begin(wave, &lane->engine, problems, count);
    while (kn_svm_may_retry(lane->queue, status) && kn_engine_economize(&lane->engine, wave->count)) {
        kn_wave_release(wave);
        status = kn_wave_begin(wave, &lane->engine, problems, count);
    }
    return status;
}

kiln_status kn_lane_solve(kn_lane *lane, const kn_backlog *work)
{
    if (!lane->loaded)
        KILN_TRY(kn_engine_init(&lane->engine, lane->queue, lane->set, lane->params));
    lane->loaded = true;
    kiln_status status = KILN_OK;
    for (size_t solved = 0; solved < work->count && status == KILN_OK;) {
        kn_wave wave;
        status = begin_wave(lane, &wave, work->problems + solved, (uint32_t)KN_MIN(work->count - solved, UINT32_MAX));
        if (status == KILN_OK)
            status = solve_wave(lane, &wave, work, solved);
        solved += wave.count;
        kn_wave_release(&wave);
    }
    return status;
}
