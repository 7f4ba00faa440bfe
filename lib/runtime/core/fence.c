/* Fences. Kiln polls them, since Wine has no event callbacks, and other drivers run callbacks under their own locks. */

#include "base/arith.h"
#include "base/number.h"
#include "runtime/core/queue.h"

#include <kiln/fence.h>

#include <math.h>

/* The application's handle and each of Kiln's jobs hold a reference. */
typedef struct kn_fence {
    kn_link link;
    kiln_fence *self;
    atomic_uint references;
    kn_queue_point point;
    cl_event marker;
    kn_reading reading;
    double made_at;
    atomic_bool is_watched;
} kn_fence;

typedef struct fence_job {
    kn_job job;
    kn_fence *fence;
    kiln_fence_fn callback;
    void *user;
} fence_job;

static const double shortest_sleep_seconds = 50e-6;
static const double longest_sleep_seconds = 1e-3;

/* Work that takes longer than this may have hung. */
static const double watch_after_seconds = 0.5;

static kiln_context *context_of(const kn_fence *fence)
{
    return fence->point.queue->context;
}

static void release(kn_fence *fence)
{
    if (--fence->references > 0)
        return;
    if (fence->marker)
        context_of(fence)->cl->clReleaseEvent(fence->marker);
    kn_reading_cancel(&fence->reading, fence->point.queue);
    kn_queue_point_release(fence->point);
    free(fence);
}

static kiln_status enqueue_marker(kn_fence *fence, kn_queue *queue)
{
    const kn_cl *cl = queue->context->cl;
    kn_command command;
    kn_reading_request(&fence->reading, queue);
    fence->point.end = fence->reading.end + 1;
    cl_event *event = kn_command_begin(&command, queue, KN_UNTIMED, "create fence");
    cl_int error = cl->clEnqueueMarkerWithWaitList(queue->handle, 0, NULL, event);
    if (error == CL_SUCCESS) {
        fence->marker = *event;
        cl->clRetainEvent(*event);
    }
    KILN_TRY(kn_command_end(&command, queue, error, false));
    /* Without a flush, polling could go on for ever. */
    return kiln_flush(queue->self);
}

kiln_status kiln_fence_create(kiln_queue *queue, kiln_fence **fence)
{
    KN_REQUIRE("create fence", fence);
    *fence = NULL;
    kn_queue *state = NULL;
    KILN_TRY(kn_queue_check(&state, queue, "create fence"));
    kn_fence *made = kn_handle_object(*fence = kn_handle_create(sizeof *made));
    if (!made)
        return KILN_ERR_OUT_OF_MEMORY;
    *made = (kn_fence){.self = *fence, .references = 1, .point = kn_queue_point_hold(state, 0), .made_at = kn_now()};
    kn_context_own(state->context, &state->context->fences, &made->link);
    kiln_status status = enqueue_marker(made, state);
    if (status != KILN_OK)
        kiln_fence_destroy(fence);
    return status;
}

void kiln_fence_destroy(kiln_fence **fence)
{
    kn_fence *ended = NULL;
    KN_END_HANDLE(ended, fence);
    if (!ended)
        return;
    kn_context_disown(context_of(ended), &ended->link);
    release(ended);
}

void kn_fences_destroy(kiln_context *context)
{
    for (const kn_fence *fence; (fence = kn_list_first(&context->fences));)
        kiln_fence_destroy(&(kiln_fence *){fence->self});
}

static bool end_job(fence_job *job)
{
    release(job->fence);
    free(job);
    return true;
}

static kiln_status start_job(kn_worker *worker, fence_job wanted)
{
    fence_job *made = NULL;
    KILN_TRY(KN_NEW(made, 1));
    *made = wanted;
    made->fence->references++;
    kiln_status status = kn_worker_add(worker, &made->job);
    if (status != KILN_OK)
        end_job(made);
    return status;
}

static bool wait_inside_driver(kn_job *job)
{
    kn_queue_point point = ((fence_job *)job)->fence->point;
    kn_queue_retire(point.queue, point.end, true);
    return end_job((fence_job *)job);
}

/* Where the driver finds a hang only in a wait, a thread of Kiln's waits on behalf of those who poll. */
static void watch_if_overdue(kn_fence *fence)
{
    kiln_context *context = context_of(fence);
    if (context->quirks.finds_hangs_only_in_waits && kn_now() - fence->made_at > watch_after_seconds &&
        !atomic_exchange(&fence->is_watched, true))
        fence->is_watched =
            start_job(&context->watcher, (fence_job){.job.run = wait_inside_driver, .fence = fence}) == KILN_OK;
}

static kiln_status poll_or_wait(kn_fence *fence, bool wait)
{
    const char *op = wait ? "wait for fence" : "poll fence";
    kn_queue_point point = fence->point;
    KILN_TRY(kn_queue_check_context(point.queue, op));
    if (kn_queue_retire(point.queue, point.end, wait))
        return kn_queue_wait_status(point.queue, point.end, op);
    watch_if_overdue(fence);
    return KN_FAIL(KILN_ERR_NOT_READY, "the fence has not passed yet");
}

kiln_status kiln_fence_poll(kiln_fence *fence)
{
    kn_fence *state = NULL;
    KN_RESOLVE("poll fence", state, fence);
    return poll_or_wait(state, false);
}

static double sleep_after(double waited)
{
    return KN_MIN(KN_MAX(waited / 8, shortest_sleep_seconds), longest_sleep_seconds);
}

kiln_status kiln_fence_wait(kiln_fence *fence, const kiln_wait_params *params)
{
    kiln_wait_params resolved = KILN_WAIT_PARAMS_INIT;
    KILN_TRY(kn_take_params("wait for fence", &resolved, params));
    KILN_TRY(kn_take_seconds("wait for fence", &resolved.seconds));
    kn_fence *state = NULL;
    KN_RESOLVE("wait for fence", state, fence);
    bool polls = resolved.sleep || isfinite(resolved.seconds);
    for (double start = kn_now();; kn_sleep(sleep_after(kn_now() - start))) {
        kiln_status status = poll_or_wait(state, !polls);
        if (status != KILN_ERR_NOT_READY)
            return status;
        if (kn_now() - start >= resolved.seconds)
            return KN_FAIL(KILN_ERR_TIMED_OUT, "the fence did not pass in %s s", kn_number(resolved.seconds).text);
    }
}

static kiln_status check_interval(const kn_fence *first, const kn_fence *last)
{
    if (first->point.queue != last->point.queue)
        return KN_INVALID("time fences: they belong to different queues");
    if (!last->point.queue->is_timed)
        return KN_INVALID("time fences: their queue is not timed; make one with kiln_queue_create_timed, or open the "
                          "context with time_kernels");
    if (first->point.end > last->point.end)
        return KN_INVALID("time fences: `from` was made after `to`");
    return KILN_OK;
}

kiln_status kiln_fence_elapsed(double *seconds, kiln_fence *from, kiln_fence *to)
{
    KN_REQUIRE("time fences", seconds);
    *seconds = 0;
    const kn_fence *first = NULL;
    kn_fence *last = NULL;
    KN_RESOLVE("time fences", first, from);
    KN_RESOLVE("time fences", last, to);
    KILN_TRY(check_interval(first, last));
    KILN_TRY(poll_or_wait(last, true));
    const kiln_context *context = context_of(last);
    if (last->reading.busy.unknown != first->reading.busy.unknown)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "time fences: the driver of %s did not report the time of every command",
                       context->device.info.name);
    *seconds = context->quirks.tick_seconds * (double)(last->reading.busy.ticks - first->reading.busy.ticks);
    return KILN_OK;
}

kiln_status kiln_context_wait_builds(kiln_context *context, const kiln_wait_params *params)
{
    kiln_wait_params resolved = KILN_WAIT_PARAMS_INIT;
    KILN_TRY(kn_take_params("wait for builds", &resolved, params));
    KILN_TRY(kn_take_seconds("wait for builds", &resolved.seconds));
    for (double start = kn_now();; kn_sleep(sleep_after(kn_now() - start))) {
        kiln_counters counters = KILN_COUNTERS_INIT;
        KILN_TRY(kiln_context_counters(context, &counters));
        if (counters.background_builds_done == counters.background_builds)
            return KILN_OK;
        if (kn_now() - start >= resolved.seconds)
            return KN_FAIL(KILN_ERR_TIMED_OUT, "the builds did not end in %s s", kn_number(resolved.seconds).text);
    }
}

kiln_status kiln_queue_await(kiln_queue *queue, kiln_fence *fence)
{
    kn_queue *waiting = NULL;
    const kn_fence *awaited = NULL;
    KILN_TRY(kn_queue_check(&waiting, queue, "await fence"));
    KN_RESOLVE("await fence", awaited, fence);
    if (context_of(awaited) != waiting->context)
        return KN_INVALID("await fence: the fence and the queue belong to different contexts");
    KILN_TRY(kn_queue_status(awaited->point.queue, awaited->point.end, "await fence"));
    kn_command command;
    cl_event *event = kn_command_begin(&command, waiting, KN_UNTIMED, "await fence");
    command.awaited = kn_queue_point_hold(awaited->point.queue, awaited->point.end);
    cl_int error = waiting->context->cl->clEnqueueBarrierWithWaitList(waiting->handle, 1, &awaited->marker, event);
    return kn_command_end(&command, waiting, error, false);
}

static bool notify_if_passed(kn_job *job)
{
    fence_job *waiting = (fence_job *)job;
    kiln_status status = poll_or_wait(waiting->fence, false);
    if (status == KILN_ERR_NOT_READY)
        return false;
    waiting->callback(waiting->user, status);
    return end_job(waiting);
}

kiln_status kiln_fence_notify(kiln_fence *fence, kiln_fence_fn callback, void *user)
{
    kn_fence *state = NULL;
    KN_RESOLVE("notify", state, fence);
    KN_REQUIRE("notify", callback);
    KILN_TRY(kn_context_check(context_of(state), "notify"));
    return start_job(&context_of(state)->notifier, (fence_job){{.run = notify_if_passed}, state, callback, user});
}
