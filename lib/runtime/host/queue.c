/* Contexts, queues and events on the host device. */
#include "base/arith.h"
#include "runtime/host/objects.h"

#include <stdlib.h>

enum {
    MAX_THREADS = 8192
};

struct _cl_context {
    atomic_uint references;
    kn_host_pool *pool;
};

static unsigned cap_in(const cl_context_properties *properties)
{
    for (; properties && properties[0]; properties += 2)
        if (properties[0] == KN_CONTEXT_HOST_THREADS)
            return (unsigned)KN_MIN((uintptr_t)properties[1], MAX_THREADS);
    return 0;
}

static cl_context CL_API_CALL create_context(const cl_context_properties *properties, cl_uint count,
                                             const cl_device_id *devices,
                                             void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *),
                                             void *user, cl_int *error)
{
    KN_IGNORE(count, devices, notify, user);
    cl_context context = malloc(sizeof *context);
    kn_host_pool *pool = context ? kn_host_pool_create(cap_in(properties)) : NULL;
    if (!pool) {
        free(context);
        return kn_host_created(NULL, error);
    }
    *context = (struct _cl_context){.references = 1, .pool = pool};
    return kn_host_created(context, error);
}

static cl_int CL_API_CALL retain_context(cl_context context)
{
    context->references++;
    return CL_SUCCESS;
}

static cl_int CL_API_CALL release_context(cl_context context)
{
    if (--context->references == 0) {
        kn_host_pool_destroy(context->pool);
        free(context);
    }
    return CL_SUCCESS;
}

static cl_command_queue CL_API_CALL create_queue(cl_context context, cl_device_id device,
                                                 cl_command_queue_properties properties, cl_int *error)
{
    KN_IGNORE(device);
    cl_command_queue queue = malloc(sizeof *queue);
    if (queue) {
        *queue = (struct _cl_command_queue){
            .references = 1, .context = context, .pool = context->pool, .properties = properties};
        retain_context(context);
    }
    return kn_host_created(queue, error);
}

static cl_int CL_API_CALL retain_queue(cl_command_queue queue)
{
    queue->references++;
    return CL_SUCCESS;
}

static cl_int CL_API_CALL release_queue(cl_command_queue queue)
{
    if (--queue->references == 0) {
        kn_host_finish(queue);
        release_context(queue->context);
        free(queue);
    }
    return CL_SUCCESS;
}

static cl_int CL_API_CALL get_queue_info(cl_command_queue queue, cl_command_queue_info name, size_t capacity,
                                         void *value, size_t *size)
{
    const kn_query query = kn_query_for(capacity, value, size);
    if (name != CL_QUEUE_PROPERTIES)
        return CL_INVALID_VALUE;
    return KN_ANSWER(query, cl_command_queue_properties, queue->properties);
}

static cl_int CL_API_CALL flush(cl_command_queue queue)
{
    kn_host_flush(queue);
    return CL_SUCCESS;
}

static cl_int CL_API_CALL finish(cl_command_queue queue)
{
    kn_host_finish(queue);
    return CL_SUCCESS;
}

static cl_int CL_API_CALL retain_event(cl_event event)
{
    event->references++;
    return CL_SUCCESS;
}

static cl_int CL_API_CALL release_event(cl_event event)
{
    kn_host_command_release(event);
    return CL_SUCCESS;
}

/* One allocation holds the command, the list of what it awaits, and its task. */
cl_event kn_host_command_create(const kn_host_request *request, size_t task_bytes)
{
    size_t head_bytes =
        (size_t)kn_round_up(sizeof(struct _cl_event) + request->awaited_count * sizeof(cl_event), sizeof(max_align_t));
    cl_event command = malloc(head_bytes + task_bytes);
    if (!command)
        return NULL;
    bool is_timed = request->queue->properties & CL_QUEUE_PROFILING_ENABLE;
    *command = (struct _cl_event){.references = 2,
                                  .state = CL_QUEUED,
                                  .queue = request->queue,
                                  .work.parts = 1,
                                  .task = (char *)command + head_bytes,
                                  .awaited = (cl_event *)(command + 1),
                                  .awaited_count = request->awaited_count,
                                  .run_length = 1,
                                  .queued_at = is_timed ? kn_now() : 0};
    for (cl_uint i = 0; i < request->awaited_count; i++)
        retain_event(command->awaited[i] = request->awaited[i]);
    return command;
}

cl_int kn_host_enqueue(const kn_host_request *request, cl_event command)
{
    kn_host_submit(command, request->blocking);
    cl_int error = request->blocking ? kn_host_wait(command) : CL_SUCCESS;
    if (request->event && error == CL_SUCCESS)
        *request->event = command;
    else
        kn_host_command_release(command);
    return error;
}

cl_int kn_host_enqueue_marker(const kn_host_request *request)
{
    cl_event command = kn_host_command_create(request, 0);
    return command ? kn_host_enqueue(request, command) : CL_OUT_OF_HOST_MEMORY;
}

/* In a queue that runs in order, a barrier is a marker. */
static cl_int CL_API_CALL enqueue_marker(cl_command_queue queue, cl_uint count, const cl_event *awaited,
                                         cl_event *event)
{
    return kn_host_enqueue_marker(&(kn_host_request){queue, count, awaited, event, CL_FALSE});
}

static cl_int CL_API_CALL wait_for_events(cl_uint count, const cl_event *events)
{
    cl_int error = CL_SUCCESS;
    for (cl_uint i = 0; i < count; i++)
        if (kn_host_wait(events[i]) != CL_COMPLETE)
            error = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    return error;
}

static cl_int CL_API_CALL get_event_info(cl_event event, cl_event_info name, size_t capacity, void *value, size_t *size)
{
    const kn_query query = kn_query_for(capacity, value, size);
    if (name != CL_EVENT_COMMAND_EXECUTION_STATUS)
        return CL_INVALID_VALUE;
    return KN_ANSWER(query, cl_int, kn_host_poll(event));
}

static cl_int CL_API_CALL get_event_time(cl_event event, cl_profiling_info name, size_t capacity, void *value,
                                         size_t *size)
{
    const kn_query query = kn_query_for(capacity, value, size);
    if (event->state != CL_COMPLETE || event->ended_at == 0)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    double seconds = name == CL_PROFILING_COMMAND_END     ? event->ended_at
                     : name == CL_PROFILING_COMMAND_START ? event->started_at
                                                          : event->queued_at;
    return KN_ANSWER(query, cl_ulong, (cl_ulong)(1e9 * seconds));
}

void kn_host_add_queue_calls(kn_cl *table)
{
    table->clCreateContext = create_context;
    table->clRetainContext = retain_context;
    table->clReleaseContext = release_context;
    table->clCreateCommandQueue = create_queue;
    table->clRetainCommandQueue = retain_queue;
    table->clReleaseCommandQueue = release_queue;
    table->clGetCommandQueueInfo = get_queue_info;
    table->clFlush = flush;
    table->clFinish = finish;
    table->clRetainEvent = retain_event;
    table->clReleaseEvent = release_event;
    table->clEnqueueMarkerWithWaitList = enqueue_marker;
    table->clEnqueueBarrierWithWaitList = enqueue_marker;
    table->clWaitForEvents = wait_for_events;
    table->clGetEventInfo = get_event_info;
    table->clGetEventProfilingInfo = get_event_time;
}
