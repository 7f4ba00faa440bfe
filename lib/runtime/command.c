/* What happens around each command of a queue: failures that stick, timing, and the bound on queued work. */
#include "runtime/program.h"
#include "runtime/queue.h"

enum {
    /* After this many commands the host waits for those before the previous such point. So the device always has work,
     * and never more than twice this much. */
    MILESTONE_COMMANDS = 64
};

cl_int kn_late_error(cl_int error)
{
    /* This is how NVIDIA reports a fault or a reset, after which its context is dead. */
    return error == CL_OUT_OF_RESOURCES ? CL_DEVICE_NOT_AVAILABLE : error;
}

kiln_status kn_queue_check(kiln_queue *queue, const char *op)
{
    KN_REQUIRE(op, queue);
    KILN_TRY(kn_context_check(queue->context, op));
    kn_lock(&queue->lock);
    cl_int failure = queue->failure;
    kn_unlock(&queue->lock);
    kiln_status status = kn_cl_status(failure, "earlier work on this queue failed");
    return status == KILN_OK ? KILN_OK : KN_FAIL(status, "%s: %s", op, kiln_last_error());
}

void kn_queue_note_failure(kiln_queue *queue, cl_int error)
{
    if (error == CL_SUCCESS)
        return;
    kn_lock(&queue->lock);
    if (queue->failure == CL_SUCCESS)
        queue->failure = kn_late_error(error);
    kn_unlock(&queue->lock);
    kn_context_status(queue->context, kn_late_error(error), "queued work");
}

kiln_status kn_queue_waited(kiln_queue *queue, cl_int error, const char *op)
{
    kiln_context *context = queue->context;
    /* The call itself may have been refused, as for want of memory, which leaves the queue sound. */
    cl_int late = error == CL_SUCCESS ? CL_SUCCESS : context->cl->clFinish(queue->handle);
    kn_queue_note_failure(queue, late);
    KILN_TRY(kn_context_status(context, late != CL_SUCCESS ? kn_late_error(late) : error, op));
    kn_profile_collect(&context->profile, context->cl);
    kn_programs_store_launched(context, queue);
    return KILN_OK;
}

cl_event *kn_command_begin(kn_command *command, kiln_queue *queue, kn_activity activity, const char *name)
{
    bool timed = queue->context->profile.enabled;
    *command = (kn_command){.queue = queue, .activity = activity, .name = name, .queued = timed ? kn_now() : 0};
    kn_lock(&queue->lock);
    command->is_milestone = ++queue->commands % MILESTONE_COMMANDS == 0;
    kn_unlock(&queue->lock);
    return timed || command->is_milestone ? &command->event : NULL;
}

/* Takes the event. */
static kiln_status pass_milestone(kiln_queue *queue, cl_event event, const char *name)
{
    kiln_context *context = queue->context;
    kn_lock(&queue->lock);
    cl_event previous = queue->milestone;
    queue->milestone = event;
    kn_unlock(&queue->lock);
    cl_int error = context->cl->clFlush(queue->handle);
    if (previous) {
        error = error == CL_SUCCESS ? context->cl->clWaitForEvents(1, &previous) : error;
        context->cl->clReleaseEvent(previous);
    }
    kn_queue_note_failure(queue, error);
    kn_profile_collect(&context->profile, context->cl);
    return kn_context_status(context, kn_late_error(error), name);
}

kiln_status kn_command_end(kn_command *command, cl_int error, bool blocking)
{
    kiln_queue *queue = command->queue;
    kiln_context *context = queue->context;
    if (error == CL_SUCCESS && command->event) {
        if (context->profile.enabled)
            kn_profile_command(&context->profile, context->cl, command->event, command->activity, command->name,
                               queue->number, command->queued);
        if (command->is_milestone)
            KILN_TRY(pass_milestone(queue, command->event, command->name));
        else
            context->cl->clReleaseEvent(command->event);
    }
    return blocking ? kn_queue_waited(queue, error, command->name) : kn_context_status(context, error, command->name);
}
