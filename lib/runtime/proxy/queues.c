/* The proxy's queues and events. */
#include "runtime/proxy/objects.h"

#include <string.h>

static cl_command_queue CL_API_CALL create_queue(cl_context context, cl_device_id device,
                                                 cl_command_queue_properties properties, cl_int *error)
{
    const kn_object *via = kn_object_of(context);
    kn_proxy *proxy = via->proxy;
    kn_shared_block *outcomes = kn_shared_take(&proxy->heap, KN_OUTCOMES * sizeof(kn_outcome));
    *error = kn_proxy_shortage(proxy);
    if (!outcomes)
        return NULL;
    memset(outcomes->memory, 0, outcomes->bytes);
    const kn_queue_plan plan = {outcomes->remote, proxy->needs_locked_pages};
    kn_proxy_queue *queue = kn_proxy_create(via, sizeof *queue, KN_CREATE_QUEUE,
                                            (kn_call){via->remote, kn_remote_of(device), properties, 0, 0},
                                            (kn_span){&plan, sizeof plan}, error);
    if (!queue) {
        kn_shared_give(&proxy->heap, outcomes);
        return NULL;
    }
    queue->properties = properties;
    queue->context = context;
    queue->outcomes = outcomes;
    kn_mutex_init(&queue->gate_lock);
    kn_worker_init(&queue->copier);
    kn_lock(&proxy->lock);
    kn_list_append(&proxy->queues, &queue->object.link);
    kn_unlock(&proxy->lock);
    return (void *)queue;
}

static cl_int CL_API_CALL finish(cl_command_queue handle)
{
    kn_proxy_queue *queue = (void *)handle;
    kn_lock(&queue->object.proxy->lock);
    uint64_t end = queue->submitted;
    kn_unlock(&queue->object.proxy->lock);
    return kn_proxy_await(queue, end);
}

/* Returns the queue's second one, which may be NULL. */
static cl_command_queue destroy(cl_command_queue handle)
{
    kn_proxy_queue *queue = (void *)handle;
    kn_proxy *proxy = queue->object.proxy;
    finish(handle);
    kn_worker_stop(&queue->copier);
    kn_proxy_release(&queue->object, KN_RELEASE_QUEUE);
    kn_lock(&proxy->lock);
    kn_list_remove(&queue->object.link);
    kn_unlock(&proxy->lock);
    kn_shared_give(&proxy->heap, queue->outcomes);
    kn_worker_destroy(&queue->copier);
    kn_mutex_destroy(&queue->gate_lock);
    cl_command_queue second = queue->second;
    free(queue);
    return second;
}

static cl_int CL_API_CALL release_queue(cl_command_queue queue)
{
    while (queue)
        queue = destroy(queue);
    return CL_SUCCESS;
}

static cl_int CL_API_CALL describe_queue(cl_command_queue queue, cl_command_queue_info name, size_t capacity,
                                         void *value, size_t *size)
{
    if (name != CL_QUEUE_PROPERTIES)
        return CL_INVALID_VALUE;
    return KN_ANSWER(kn_query_for(capacity, value, size), cl_command_queue_properties,
                     ((const kn_proxy_queue *)(void *)queue)->properties);
}

static cl_int CL_API_CALL flush(cl_command_queue handle)
{
    const kn_object *queue = kn_object_of(handle);
    kn_channel *channel = &queue->proxy->channel;
    kn_channel_send(channel, NULL, (kn_request){.kind = KN_FLUSH, .queue = queue->remote}, (kn_span){0}, (kn_span){0});
    return channel->has_ended ? KN_CHILD_ENDED : CL_SUCCESS;
}

static cl_int CL_API_CALL enqueue_marker(cl_command_queue queue, cl_uint count, const cl_event *waits, cl_event *event)
{
    KN_IGNORE(count, waits);
    return kn_proxy_enqueue(queue, &(kn_order){.kind = KN_MARKER}, event);
}

/* Returns the event's queue, or NULL if the command has ended. Kiln keeps a queue for as long as its events. */
static kn_proxy_queue *queue_of(const kn_proxy_event *event)
{
    kn_lock(&event->proxy->lock);
    if (event->queue)
        kn_proxy_collect(event->queue);
    kn_proxy_queue *queue = event->queue;
    kn_unlock(&event->proxy->lock);
    return queue;
}

static cl_int CL_API_CALL enqueue_barrier(cl_command_queue queue, cl_uint count, const cl_event *waits, cl_event *event)
{
    if (count != 1)
        return CL_INVALID_VALUE;
    const kn_awaited awaited = {kn_remote_of(queue_of(kn_event_of(waits[0]))), kn_event_of(waits[0])->number};
    return kn_proxy_enqueue(queue, &(kn_order){.kind = KN_BARRIER, .body = {&awaited, sizeof awaited}}, event);
}

static cl_int CL_API_CALL await_events(cl_uint count, const cl_event *events)
{
    cl_int error = CL_SUCCESS;
    for (cl_uint i = 0; i < count; i++) {
        const kn_proxy_event *event = kn_event_of(events[i]);
        kn_proxy_queue *queue = queue_of(event);
        if (queue)
            kn_proxy_await(queue, event->number + 1);
        if (event->state != CL_COMPLETE)
            error = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
    return error;
}

static cl_int CL_API_CALL describe_event(cl_event handle, cl_event_info name, size_t capacity, void *value,
                                         size_t *size)
{
    const kn_proxy_event *event = kn_event_of(handle);
    if (name != CL_EVENT_COMMAND_EXECUTION_STATUS)
        return CL_INVALID_VALUE;
    if (event->state > CL_COMPLETE) {
        kn_proxy_loss_of(event->proxy);
        queue_of(event);
    }
    return KN_ANSWER(kn_query_for(capacity, value, size), cl_int, event->state);
}

static cl_int CL_API_CALL time_event(cl_event handle, cl_profiling_info name, size_t capacity, void *value,
                                     size_t *size)
{
    const kn_proxy_event *event = kn_event_of(handle);
    if (event->state != CL_COMPLETE || event->ticks[0] == KN_NO_TICKS)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    int which = name == CL_PROFILING_COMMAND_END ? 2 : name == CL_PROFILING_COMMAND_START;
    return KN_ANSWER(kn_query_for(capacity, value, size), cl_ulong, event->ticks[which]);
}

static cl_int CL_API_CALL retain_event(cl_event handle)
{
    kn_proxy_event *event = kn_event_of(handle);
    kn_lock(&event->proxy->lock);
    event->holds++;
    kn_unlock(&event->proxy->lock);
    return CL_SUCCESS;
}

static cl_int CL_API_CALL release_event(cl_event event)
{
    kn_proxy_event_release(event);
    return CL_SUCCESS;
}

void kn_proxy_add_queue_calls(kn_cl *table)
{
    table->clCreateCommandQueue = create_queue;
    table->clReleaseCommandQueue = release_queue;
    table->clGetCommandQueueInfo = describe_queue;
    table->clFlush = flush;
    table->clFinish = finish;
    table->clEnqueueMarkerWithWaitList = enqueue_marker;
    table->clEnqueueBarrierWithWaitList = enqueue_barrier;
    table->clWaitForEvents = await_events;
    table->clGetEventInfo = describe_event;
    table->clGetEventProfilingInfo = time_event;
    table->clRetainEvent = retain_event;
    table->clReleaseEvent = release_event;
}
