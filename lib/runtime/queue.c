#include "runtime/queue.h"

#include "base/memory.h"
#include "runtime/program.h"

kiln_status kiln_queue_create(kiln_context *context, kiln_queue **queue)
{
    KN_REQUIRE("create queue", queue);
    *queue = NULL;
    KN_REQUIRE("create queue", context);
    cl_int error = CL_SUCCESS;
    cl_command_queue handle = context->cl->clCreateCommandQueue(context->handle, context->device.id, 0, &error);
    KN_TRY(kn_cl_status(error, "create queue"));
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
    for (size_t i = 0; i < KN_SCRATCH_SLOTS; i++)
        kiln_buffer_destroy(&queue->scratch[i]);
    context->cl->clReleaseCommandQueue(queue->handle);
    kn_mutex_destroy(&queue->lock);
    free(queue);
}

void kiln_queue_destroy(kiln_queue **queue)
{
    if (!queue || !*queue)
        return;
    if (*queue != (*queue)->context->default_queue)
        destroy(*queue);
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

kiln_status kn_queue_check(kiln_queue *queue, const char *op)
{
    KN_REQUIRE(op, queue);
    kn_lock(&queue->lock);
    cl_int failure = queue->failure;
    kn_unlock(&queue->lock);
    kiln_status status = kn_cl_status(failure, "earlier work on this queue failed");
    return status == KILN_OK ? KILN_OK : KN_FAIL(status, "%s: %s", op, kiln_last_error());
}

static void note_failure(kiln_queue *queue, cl_int error)
{
    kn_lock(&queue->lock);
    if (queue->failure == CL_SUCCESS)
        queue->failure = error;
    kn_unlock(&queue->lock);
}

kiln_status kn_queue_waited(kiln_queue *queue, cl_int error, const char *op)
{
    note_failure(queue, error);
    if (error == CL_SUCCESS)
        kn_programs_store_launched(queue->context, queue);
    return kn_cl_status(error, op);
}

kiln_status kiln_finish(kiln_queue *queue)
{
    KN_TRY(kn_queue_check(queue, "finish"));
    return kn_queue_waited(queue, queue->context->cl->clFinish(queue->handle), "finish");
}

void kn_queues_finish(kiln_context *context)
{
    kn_lock(&context->queues_lock);
    for (kiln_queue *queue = kn_list_first(&context->queues); queue; queue = kn_list_next(&context->queues, queue))
        note_failure(queue, context->cl->clFinish(queue->handle));
    kn_unlock(&context->queues_lock);
}
