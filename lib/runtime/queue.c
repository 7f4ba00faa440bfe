#include "runtime/queue.h"

#include "base/memory.h"
#include "runtime/program.h"

kiln_status kiln_queue_create(kiln_context *context, kiln_queue **queue)
{
    KN_REQUIRE("create queue", queue);
    *queue = NULL;
    KILN_TRY(kn_context_check(context, "create queue"));
    cl_int error = CL_SUCCESS;
    cl_command_queue_properties properties = context->profile.enabled ? CL_QUEUE_PROFILING_ENABLE : 0;
    cl_command_queue handle =
        context->cl->clCreateCommandQueue(context->handle, context->device.id, properties, &error);
    KILN_TRY(kn_context_status(context, error, "create queue"));
    return kn_queue_register(context, queue, handle);
}

kiln_status kn_queue_register(kiln_context *context, kiln_queue **queue, cl_command_queue handle)
{
    kiln_queue *made = NULL;
    if (KN_NEW(made, 1) != KILN_OK) {
        context->cl->clReleaseCommandQueue(handle);
        return KILN_ERR_OUT_OF_MEMORY;
    }
    made->handle = handle;
    made->context = context;
    kn_mutex_init(&made->lock);
    kn_lock(&context->queues_lock);
    made->number = ++context->queues_made;
    kn_list_append(&context->queues, &made->link);
    kn_unlock(&context->queues_lock);
    *queue = made;
    return KILN_OK;
}

static void destroy(kiln_queue *queue)
{
    kiln_context *context = queue->context;
    context->cl->clFinish(queue->handle);
    kn_programs_store_launched(context, queue);
    kn_lock(&context->queues_lock);
    kn_list_remove(&queue->link);
    kn_unlock(&context->queues_lock);
    kn_scratch_empty(queue);
    if (queue->milestone)
        context->cl->clReleaseEvent(queue->milestone);
    context->cl->clReleaseCommandQueue(queue->handle);
    kn_mutex_destroy(&queue->lock);
    free(queue);
}

void kiln_queue_destroy(kiln_queue **queue)
{
    if (!queue || !*queue)
        return;
    if (*queue != (*queue)->context->default_queue && !kn_is_forked_child())
        KN_KEEPING_MESSAGE(destroy(*queue));
    *queue = NULL;
}

void kn_queues_destroy(kiln_context *context)
{
    kiln_queue *next = kn_list_first(&context->queues);
    while (next) {
        kiln_queue *queue = next;
        next = kn_list_next(&context->queues, queue);
        destroy(queue);
    }
}

kiln_context *kiln_queue_context(const kiln_queue *queue)
{
    return queue ? queue->context : NULL;
}

void kiln_queue_set_no_wait(kiln_queue *queue, bool no_wait)
{
    if (!queue || kn_is_forked_child())
        return;
    kn_lock(&queue->lock);
    queue->no_wait = no_wait;
    kn_unlock(&queue->lock);
}

bool kiln_queue_no_wait(kiln_queue *queue)
{
    if (!queue || kn_is_forked_child())
        return false;
    kn_lock(&queue->lock);
    bool no_wait = queue->no_wait;
    kn_unlock(&queue->lock);
    return no_wait;
}

kiln_status kiln_flush(kiln_queue *queue)
{
    KILN_TRY(kn_queue_check(queue, "flush"));
    return kn_context_status(queue->context, queue->context->cl->clFlush(queue->handle), "flush");
}

kiln_status kiln_finish(kiln_queue *queue)
{
    KILN_TRY(kn_queue_check(queue, "finish"));
    cl_int error = queue->context->cl->clFinish(queue->handle);
    kn_queue_note_failure(queue, error);
    return error == CL_SUCCESS ? kn_queue_waited(queue, error, "finish") : kn_cl_status(kn_late_error(error), "finish");
}

void kn_queues_finish(kiln_context *context)
{
    kn_lock(&context->queues_lock);
    for (kiln_queue *queue = kn_list_first(&context->queues); queue; queue = kn_list_next(&context->queues, queue))
        KN_KEEPING_MESSAGE(kn_queue_note_failure(queue, context->cl->clFinish(queue->handle)));
    kn_unlock(&context->queues_lock);
}
