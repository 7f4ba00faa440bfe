/* Timing long launches as they run, so that whoever cuts a program's work into slices can correct their size.
 *
 * A queue that reports times is slower on some drivers, so the notifier's thread watches the launch instead. It polls
 * about every millisecond, which is exact enough for a slice. */
#include "runtime/launch/launch.h"

#include "base/arith.h"

#include <kiln/fence.h>

#include <math.h>

static const double shortest_timed_seconds = 5e-3;
static const double slowest_pace = 128; /* Some GPUs take 64 times as long over a double as over a float. */

typedef struct timing_job {
    kn_job job;
    kn_queue_point after; /* The launch is the last command before this point. */
    const kiln_program *program;
    double planned_seconds;
    double start; /* This is 0 until the work before the launch is seen to have ended. */
} timing_job;

/* The caller holds the context's lock. A program that has no entry takes the oldest. */
static kn_pace *find_pace(kiln_context *context, const kiln_program *program, bool adds)
{
    for (kn_pace *pace = context->paces; pace < context->paces + KN_PACES; pace++)
        if (pace->program == program)
            return pace;
    if (!adds)
        return NULL;
    kn_pace *added = &context->paces[context->paces_added++ % KN_PACES];
    *added = (kn_pace){program, {1, 1}};
    return added;
}

static void note_pace(kiln_context *context, const kiln_program *program, double ratio)
{
    kn_lock(&context->lock);
    kn_pace *pace = find_pace(context, program, true);
    pace->latest[1] = pace->latest[0];
    pace->latest[0] = fmin(fmax(ratio, 1), slowest_pace);
    kn_unlock(&context->lock);
}

static bool watch(kn_job *link)
{
    timing_job *job = (timing_job *)link;
    kn_queue *queue = job->after.queue;
    bool had_started = job->start > 0;
    if (!queue->context->lost && !kn_worker_is_stopping(&queue->context->notifier)) {
        if (!had_started && kn_queue_retire(queue, job->after.end - 1, false))
            job->start = kn_now();
        if (!kn_queue_retire(queue, job->after.end, false))
            return false;
        if (had_started && !queue->has_failed)
            note_pace(queue->context, job->program, (kn_now() - job->start) / job->planned_seconds);
    }
    kn_queue_point_release(job->after);
    free(job);
    return true;
}

/* A slow program's slices are planned short, and must still be timed, or its pace could never recover. */
static bool is_long(const kiln_kernel *kernel, double planned_seconds)
{
    return planned_seconds * slowest_pace >= shortest_timed_seconds &&
           planned_seconds * kiln_program_pace(kernel->program->self) >= shortest_timed_seconds;
}

kiln_status kiln_launch_paced(kiln_queue *queue, kiln_kernel *kernel, kiln_range range, const kiln_arg *args,
                              size_t arg_count, double planned_seconds)
{
    KILN_TRY(kiln_launch(queue, kernel, range, args, arg_count));
    kn_queue *state = kn_handle_object(queue);
    uint64_t end = is_long(kernel, planned_seconds) ? kn_queue_submitted(state) : 0;
    if (end == 0)
        return KILN_OK;
    /* A fence has the driver start the work, and has an isolated one tell of its end at once. */
    kiln_fence *fence = NULL;
    KILN_TRY(kiln_fence_create(queue, &fence));
    kiln_fence_destroy(&fence);
    timing_job *job = malloc(sizeof *job);
    if (!job)
        return KILN_OK; /* The launch only goes untimed. */
    *job = (timing_job){{.run = watch}, kn_queue_point_hold(state, end), kernel->program->self, planned_seconds, 0};
    if (kn_worker_add(&state->context->notifier, &job->job) != KILN_OK) {
        kn_queue_point_release(job->after);
        free(job);
    }
    return KILN_OK;
}

double kiln_program_pace(const kiln_program *program)
{
    const kn_program *state = kn_handle_object(program);
    if (!state || kn_context_is_inherited(state->context))
        return 1;
    kn_lock(&state->context->lock);
    const kn_pace *pace = find_pace(state->context, program, false);
    /* One slow launch may have been compiled, or held up. */
    double ratio = pace ? fmin(pace->latest[0], pace->latest[1]) : 1;
    kn_unlock(&state->context->lock);
    return ratio;
}
