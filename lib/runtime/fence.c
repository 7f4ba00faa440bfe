/* Fences are polled, not called back by the driver: Wine has no event callbacks, and others run them under their locks.
 */
#include "runtime/fence.h"

#include "base/arith.h"
#include "base/number.h"
#include "runtime/queue.h"

#include <math.h>

struct kiln_fence {
    kn_link link;
    kiln_context *context;
    cl_event event;
};

typedef struct notice {
    kn_job job;
    kiln_fence fence;
    kiln_fence_fn callback;
    void *user;
} notice;

static const double shortest_nap = 50e-6;
static const double longest_nap = 1e-3;

kiln_status kiln_fence_create(kiln_queue *queue, kiln_fence **fence)
{
    KN_REQUIRE("create fence", fence);
    *fence = NULL;
    KILN_TRY(kn_queue_check(queue, "create fence"));
    kiln_context *context = queue->context;
    kiln_fence *made = NULL;
    KILN_TRY(KN_NEW(made, 1));
    cl_int error = context->cl->clEnqueueMarkerWithWaitList(queue->handle, 0, NULL, &made->event);
    kiln_status status = kn_context_status(context, error, "create fence");
    if (status != KILN_OK) {
        free(made);
        return status;
    }
    made->context = context;
    kn_lock(&context->lock);
    kn_list_append(&context->fences, &made->link);
    kn_unlock(&context->lock);
    /* Without this, polling could go on for ever. */
    status = kiln_flush(queue);
    if (status != KILN_OK)
        kiln_fence_destroy(&made);
    *fence = made;
    return status;
}

void kiln_fence_destroy(kiln_fence **fence)
{
    if (fence && *fence && !kn_is_forked_child()) {
        kiln_context *context = (*fence)->context;
        kn_lock(&context->lock);
        kn_list_remove(&(*fence)->link);
        kn_unlock(&context->lock);
        context->cl->clReleaseEvent((*fence)->event);
        free(*fence);
    }
    if (fence)
        *fence = NULL;
}

void kn_fences_destroy(kiln_context *context)
{
    kiln_fence *next = kn_list_first(&context->fences);
    while (next) {
        kiln_fence *fence = next;
        next = kn_list_next(&context->fences, fence);
        kiln_fence_destroy(&fence);
    }
}

kiln_status kiln_fence_poll(kiln_fence *fence)
{
    KN_REQUIRE("poll fence", fence);
    kiln_context *context = fence->context;
    KILN_TRY(kn_context_check(context, "poll fence"));
    cl_int state = CL_QUEUED;
    cl_int error =
        context->cl->clGetEventInfo(fence->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    KILN_TRY(kn_context_status(context, error, "poll fence"));
    if (state > CL_COMPLETE)
        return KN_FAIL(KILN_ERR_NOT_READY, "the fence has not passed yet");
    kn_profile_collect(&context->profile, context->cl);
    return kn_context_status(context, kn_late_error(state), "the work before the fence");
}

static double nap_after(double waited)
{
    return KN_MIN(KN_MAX(waited / 8, shortest_nap), longest_nap);
}

kiln_status kiln_fence_wait(kiln_fence *fence, const kiln_wait_params *params)
{
    kiln_wait_params resolved = KILN_WAIT_PARAMS_INIT;
    KILN_TRY(kn_take_params("wait for fence", &resolved, params));
    KILN_TRY(kn_take_seconds("wait for fence", &resolved.seconds));
    double start = kn_now();
    for (;;) {
        kiln_status status = kiln_fence_poll(fence);
        double waited = kn_now() - start;
        if (status != KILN_ERR_NOT_READY)
            return status;
        if (waited >= resolved.seconds)
            return KN_FAIL(KILN_ERR_TIMED_OUT, "the fence did not pass in %s s", kn_number(resolved.seconds).text);
        if (resolved.sleep || isfinite(resolved.seconds)) {
            kn_sleep(nap_after(waited));
            continue;
        }
        /* For work that has failed, the next poll has the cause. */
        cl_int error = fence->context->cl->clWaitForEvents(1, &fence->event);
        if (error != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
            KILN_TRY(kn_context_status(fence->context, kn_late_error(error), "wait for fence"));
    }
}

kiln_status kiln_context_wait_builds(kiln_context *context, const kiln_wait_params *params)
{
    kiln_wait_params resolved = KILN_WAIT_PARAMS_INIT;
    KILN_TRY(kn_take_params("wait for builds", &resolved, params));
    KILN_TRY(kn_take_seconds("wait for builds", &resolved.seconds));
    for (double start = kn_now();; kn_sleep(nap_after(kn_now() - start))) {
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
    KILN_TRY(kn_queue_check(queue, "await fence"));
    KN_REQUIRE("await fence", fence);
    if (fence->context != queue->context)
        return KN_INVALID("await fence: the fence and the queue belong to different contexts");
    cl_int error = queue->context->cl->clEnqueueBarrierWithWaitList(queue->handle, 1, &fence->event, NULL);
    return kn_context_status(queue->context, error, "await fence");
}

static void release_notice(notice *ending)
{
    ending->fence.context->cl->clReleaseEvent(ending->fence.event);
    free(ending);
}

static bool notify_if_passed(kn_job *job)
{
    notice *waiting = (notice *)job;
    kiln_status status = kiln_fence_poll(&waiting->fence);
    if (status == KILN_ERR_NOT_READY)
        return false;
    waiting->callback(waiting->user, status);
    release_notice(waiting);
    return true;
}

kiln_status kiln_fence_notify(kiln_fence *fence, kiln_fence_fn callback, void *user)
{
    KN_REQUIRE("notify", fence);
    KN_REQUIRE("notify", callback);
    kiln_context *context = fence->context;
    KILN_TRY(kn_context_check(context, "notify"));
    notice *made = NULL;
    KILN_TRY(KN_NEW(made, 1));
    *made = (notice){{.run = notify_if_passed}, {.context = context, .event = fence->event}, callback, user};
    context->cl->clRetainEvent(fence->event);
    kiln_status status = kn_worker_add(&context->notifier, &made->job);
    if (status != KILN_OK)
        release_notice(made);
    return status;
}
