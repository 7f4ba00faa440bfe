/* Creating, waiting for and destroying queues. */
#include "runtime/core/queue.h"

#include "base/memory.h"

static kiln_status create(kiln_context *context, kiln_queue **queue, bool is_timed)
{
    KN_REQUIRE("create queue", queue);
    *queue = NULL;
    KILN_TRY(kn_context_check(context, "create queue"));
    cl_int error = CL_SUCCESS;
    /* Profiling is not for every queue, since it slows down the launches of Intel's GPU driver, for one. */
    cl_command_queue_properties properties = is_timed || context->profile.enabled ? CL_QUEUE_PROFILING_ENABLE : 0;
    cl_command_queue handle =
        context->cl->clCreateCommandQueue(context->handle, context->device.id, properties, &error);
    KILN_TRY(kn_context_status(context, error, "create queue"));
    return kn_queue_register(context, queue, handle);
}

kiln_status kiln_queue_create(kiln_context *context, kiln_queue **queue)
{
    return create(context, queue, false);
}

kiln_status kiln_queue_create_timed(kiln_context *context, kiln_queue **queue)
{
    return create(context, queue, true);
}

kiln_status kn_queue_register(kiln_context *context, kiln_queue **queue, cl_command_queue handle)
{
    cl_command_queue_properties properties = 0;
    cl_int error =
        context->cl->clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    kiln_status status = kn_context_status(context, error, "create queue");
    kn_queue *made = status == KILN_OK ? kn_handle_object(*queue = kn_handle_create(sizeof *made)) : NULL;
    if (!made) {
        context->cl->clReleaseCommandQueue(handle);
        return status == KILN_OK ? KILN_ERR_OUT_OF_MEMORY : status;
    }
    made->is_timed = properties & CL_QUEUE_PROFILING_ENABLE;
    kn_list_init(&made->readings);
    made->self = *queue;
    made->handle = handle;
    made->context = context;
    made->references = 1;
    kn_mutex_init(&made->lock);
    kn_lock(&context->queues_lock);
    made->number = ++context->queues_made;
    kn_list_append(&context->queues, &made->link);
    kn_unlock(&context->queues_lock);
    return KILN_OK;
}

kiln_status kn_queue_check_context(kn_queue *queue, const char *op)
{
    kiln_status status = kn_context_check(queue->context, op);
    if (status == KILN_ERR_DEVICE_LOST && kn_proxy_loss_of(queue->context->device.proxy))
        KN_KEEPING_MESSAGE(kn_queue_retire(queue, kn_queue_submitted(queue), true));
    return status;
}

kiln_status kn_queue_check(kn_queue **state, const kiln_queue *queue, const char *op)
{
    KN_RESOLVE(op, *state, queue);
    KILN_TRY(kn_queue_check_context(*state, op));
    return kn_queue_status(*state, UINT64_MAX, op);
}

kn_queue_point kn_queue_point_hold(kn_queue *queue, uint64_t end)
{
    if (queue)
        queue->references++;
    return (kn_queue_point){queue, end};
}

void kn_queue_point_release(kn_queue_point point)
{
    if (!point.queue || --point.queue->references > 0)
        return;
    point.queue->context->cl->clReleaseCommandQueue(point.queue->handle);
    kn_mutex_destroy(&point.queue->lock);
    free(point.queue);
}

/* An isolated driver has been ended, so waiting for its work takes no time. */
static bool has_given_up_waiting(const kiln_context *context)
{
    return context->is_abandoned && !context->device.proxy;
}

static bool is_stuck(kn_queue *queue)
{
    return has_given_up_waiting(queue->context) && !kn_queue_retire(queue, kn_queue_submitted(queue), false);
}

bool kn_queues_are_stuck(kiln_context *context)
{
    if (!has_given_up_waiting(context))
        return false;
    kn_lock(&context->queues_lock);
    kn_queue *queue = kn_list_first(&context->queues);
    while (queue && !is_stuck(queue))
        queue = kn_list_next(&context->queues, queue);
    kn_unlock(&context->queues_lock);
    return queue != NULL;
}

static void destroy(kn_queue *queue)
{
    kiln_context *context = queue->context;
    kn_queue_drain(queue);
    /* The end of a driver's process has been logged, and every later call reports it. */
    if (queue->has_failed && !queue->has_reported && !context->has_noted_death)
        kn_context_keep_unreported(context, &queue->failure);
    context->after_wait(context, queue);
    kn_lock(&context->queues_lock);
    kn_list_remove(&queue->link);
    kn_unlock(&context->queues_lock);
    kn_scratch_empty(queue);
    kn_queue_point_release((kn_queue_point){queue, 0});
}

void kiln_queue_destroy(kiln_queue **queue)
{
    if (!queue)
        return;
    kn_queue *ended = *queue == kiln_default_queue(kiln_queue_context(*queue)) ? NULL : kn_handle_end(*queue);
    /* A queue that is stuck stays with its context. */
    if (ended)
        KN_KEEPING_MESSAGE(is_stuck(ended) ? (void)0 : destroy(ended));
    *queue = NULL;
}

void kn_queues_destroy(kiln_context *context)
{
    for (kn_queue *queue = kn_list_first(&context->queues), *next = NULL; queue; queue = next) {
        next = kn_list_next(&context->queues, queue);
        kn_handle_end(queue->self);
        destroy(queue);
    }
}

kiln_context *kiln_queue_context(const kiln_queue *queue)
{
    const kn_queue *state = kn_handle_object(queue);
    return state ? state->context : NULL;
}

void kiln_queue_set_no_wait(kiln_queue *queue, bool no_wait)
{
    kn_queue *state = kn_handle_object(queue);
    if (state)
        state->no_wait = no_wait;
}

bool kiln_queue_no_wait(kiln_queue *queue)
{
    const kn_queue *state = kn_handle_object(queue);
    return state && state->no_wait;
}

kiln_status kiln_flush(kiln_queue *queue)
{
    kn_queue *state = NULL;
    KILN_TRY(kn_queue_check(&state, queue, "flush"));
    return kn_enqueue_status(state->context, state->handle, state->context->cl->clFlush(state->handle), "flush");
}

kiln_status kiln_finish(kiln_queue *queue)
{
    kn_queue *state = NULL;
    KN_RESOLVE("finish", state, queue);
    if (!has_given_up_waiting(state->context))
        kn_queue_drain(state);
    KILN_TRY(kn_queue_wait_status(state, UINT64_MAX, "finish"));
    KILN_TRY(kn_context_check(state->context, "finish"));
    state->context->after_wait(state->context, state);
    return KILN_OK;
}

void kn_queues_finish(kiln_context *context)
{
    kn_lock(&context->queues_lock);
    for (kn_queue *queue = kn_list_first(&context->queues); queue; queue = kn_list_next(&context->queues, queue))
        KN_KEEPING_MESSAGE(kn_queue_drain(queue));
    kn_unlock(&context->queues_lock);
}
