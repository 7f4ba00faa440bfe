/* The life of a command: it is submitted, its event is kept, and once its outcome is known it is retired. */
#include "runtime/core/queue.h"

#include <string.h>

uint64_t kn_queue_submitted(kn_queue *queue)
{
    kn_lock(&queue->lock);
    uint64_t submitted = queue->submitted;
    kn_unlock(&queue->lock);
    return submitted;
}

/* Records the queue's first failure, with this thread's message. The caller holds the queue's lock. */
static void note_failure(kn_queue *queue, kiln_status status)
{
    if (status == KILN_OK || queue->has_failed)
        return;
    queue->failure.status = status;
    strncat(queue->failure.message, kiln_last_error(), sizeof queue->failure.message - 1);
    queue->failed_command = queue->retired;
    queue->has_failed = true;
    queue->context->has_failed_work = true;
}

/* Fills in the readings whose commands are all retired. The caller holds the queue's lock. */
static void take_readings(kn_queue *queue)
{
    for (kn_reading *reading; (reading = kn_list_first(&queue->readings)) && reading->end <= queue->retired;) {
        reading->busy = queue->busy;
        reading->is_due = false;
        kn_list_remove(&reading->link);
    }
}

void kn_reading_request(kn_reading *reading, kn_queue *queue)
{
    kn_lock(&queue->lock);
    reading->end = queue->submitted;
    reading->is_due = true;
    kn_list_append(&queue->readings, &reading->link);
    take_readings(queue);
    kn_unlock(&queue->lock);
}

void kn_reading_cancel(kn_reading *reading, kn_queue *queue)
{
    kn_lock(&queue->lock);
    if (reading->is_due)
        kn_list_remove(&reading->link);
    kn_unlock(&queue->lock);
}

/* The times of fences' own markers are not used, since some drivers report none, or report them out of order. The
 * caller holds the queue's lock. */
static void count_time(kn_queue *queue, const kn_command *command)
{
    uint64_t ticks = 0;
    if (kn_profile_command(queue->context, &ticks, command->event, &command->tag))
        queue->busy.ticks += ticks;
    else
        queue->busy.unknown++;
}

/* The caller holds the queue's lock. */
static void retire_oldest(kn_queue *queue, kiln_status outcome)
{
    kiln_context *context = queue->context;
    kn_command *command = kn_command_at(queue, queue->retired);
    /* The application may have freed the memory when it learnt of the loss. */
    if (outcome == KILN_OK && context->lost && command->staged.block && command->staged.read_into)
        outcome = KN_FAIL(KILN_ERR_DEVICE_LOST, "%s: %s was lost", command->name, context->device.info.name);
    note_failure(queue, outcome);
    if (outcome == KILN_OK && queue->is_timed && command->kind != KN_UNTIMED)
        count_time(queue, command);
    kn_staged_end(&context->staging, &command->staged, outcome == KILN_OK);
    kn_queue_point_release(command->awaited);
    context->cl->clReleaseEvent(command->event);
    queue->retired++;
    take_readings(queue);
}

/* NOLINTBEGIN(misc-no-recursion): a command awaits only work that was queued before it */
static kiln_status outcome_of(const kn_queue *queue, const kn_command *command, cl_int state)
{
    kn_queue_point awaited = command->awaited;
    if (awaited.queue) {
        kn_queue_retire(awaited.queue, awaited.end, true);
        KILN_TRY(kn_queue_status(awaited.queue, awaited.end, command->name));
    }
    return kn_execution_status(queue->context, state, command->name);
}

/* Retires a command that is still running, has failed, or awaits another queue. It releases the queue's lock while it
 * waits or tests the device. */
static void examine_oldest(kn_queue *queue, uint64_t end, cl_int state)
{
    const kn_cl *cl = queue->context->cl;
    uint64_t number = queue->retired;
    kn_command command = *kn_command_at(queue, number);
    cl_event later = kn_command_at(queue, state > CL_COMPLETE ? end - 1 : number)->event;
    cl->clRetainEvent(command.event);
    cl->clRetainEvent(later);
    kn_queue_point_hold(command.awaited.queue, 0);
    kn_unlock(&queue->lock);
    /* A negative state may be the failure of the query alone. The wait returns at once if it is not. */
    if (state != CL_COMPLETE)
        state = kn_event_await(cl, command.event, later);
    /* Only the first failure is reported, so the device need not be tested again. */
    kiln_status outcome =
        state != CL_COMPLETE && queue->has_failed ? queue->failure.status : outcome_of(queue, &command, state);
    kn_queue_point_release(command.awaited);
    cl->clReleaseEvent(later);
    cl->clReleaseEvent(command.event);
    kn_lock(&queue->lock);
    if (queue->retired == number)
        retire_oldest(queue, outcome);
}

bool kn_queue_retire(kn_queue *queue, uint64_t end, bool wait)
{
    kn_lock(&queue->lock);
    while (queue->retired < end) {
        const kn_command *oldest = kn_command_at(queue, queue->retired);
        cl_int state = kn_event_state(queue->context->cl, oldest->event);
        if (state > CL_COMPLETE && !wait)
            break;
        if (state == CL_COMPLETE && !oldest->awaited.queue)
            retire_oldest(queue, KILN_OK);
        else
            examine_oldest(queue, end, state);
    }
    bool all = queue->retired >= end;
    kn_unlock(&queue->lock);
    return all;
}
/* NOLINTEND(misc-no-recursion) */

void kn_queue_fail(kn_queue *queue, kiln_status status)
{
    kn_lock(&queue->lock);
    note_failure(queue, status);
    kn_unlock(&queue->lock);
}

/* Records an error of the queue as a whole, unless a failed command already gives a more precise one. */
static void fail_queue(kn_queue *queue, cl_int error, const char *doing)
{
    if (error != CL_SUCCESS && !queue->has_failed)
        kn_queue_fail(queue, kn_execution_status(queue->context, error, doing));
}

void kn_queue_drain(kn_queue *queue)
{
    uint64_t end = kn_queue_submitted(queue);
    cl_int error = queue->context->cl->clFinish(queue->handle);
    kn_queue_retire(queue, end, true);
    fail_queue(queue, error, "wait for the queue");
}

kiln_status kn_queue_status(kn_queue *queue, uint64_t end, const char *op)
{
    if (!queue->has_failed || queue->failed_command >= end)
        return KILN_OK;
    queue->has_reported = true;
    KILN_TRY(kn_context_check_process(queue->context, op));
    return KN_FAIL(queue->failure.status, "%s: queued work failed: %s", op, queue->failure.message);
}

kiln_status kn_queue_wait_status(kn_queue *queue, uint64_t end, const char *op)
{
    KILN_TRY(kn_queue_status(queue, end, op));
    return kn_context_take_unreported(queue->context, op);
}

const void *kn_thread_mark(void)
{
    static KN_THREAD_LOCAL char mark;
    return &mark;
}

/* The driver gets a command between its beginning and its end, so both call this. */
static void note_disturbance(kn_queue *queue)
{
    const void *checker = queue->checker;
    if (checker && checker != kn_thread_mark())
        queue->is_disturbed = true;
}

cl_event *kn_command_begin(kn_command *command, kn_queue *queue, kn_command_kind kind, const char *name)
{
    *command =
        (kn_command){.kind = kind, .tag = kn_profile_tag_for(&queue->context->profile, kind, name, queue->number)};
    strncat(command->name, name, sizeof command->name - 1);
    note_disturbance(queue);
    kn_queueing_begin(queue->context);
    return &command->event;
}

/* Adds the command to the ring, and returns its number plus 1. */
static uint64_t submit(kn_queue *queue, const kn_command *command)
{
    kn_lock(&queue->lock);
    while (queue->submitted - queue->retired == KN_MAX_PENDING) {
        uint64_t older_half = queue->retired + KN_MAX_PENDING / 2;
        kn_unlock(&queue->lock);
        kn_queue_retire(queue, older_half, true);
        kn_lock(&queue->lock);
    }
    *kn_command_at(queue, queue->submitted) = *command;
    uint64_t end = ++queue->submitted;
    kn_unlock(&queue->lock);
    return end;
}

/* A blocking call also fails for earlier work, which is then the cause to report. Otherwise the driver refused the call
 * itself, for example for lack of memory, and the queue is still usable. */
static kiln_status explain_refusal(kn_command *command, kn_queue *queue, cl_int error, bool blocking)
{
    kn_staged_end(&queue->context->staging, &command->staged, false);
    kn_queue_point_release(command->awaited);
    if (blocking)
        kn_queue_drain(queue);
    KILN_TRY(kn_queue_status(queue, UINT64_MAX, command->name));
    return kn_enqueue_status(queue->context, queue->handle, error, command->name);
}

kiln_status kn_command_end(kn_command *command, kn_queue *queue, cl_int error, bool blocking)
{
    kn_queueing_end(queue->context);
    note_disturbance(queue);
    if (error != CL_SUCCESS)
        return explain_refusal(command, queue, error, blocking);
    uint64_t end = submit(queue, command);
    if (!blocking) {
        /* A driver may otherwise hold work back until a wait. The host starts work once it is worth a thread. */
        if (end % (KN_MAX_PENDING / 2) == 0 && !queue->context->device.is_host)
            fail_queue(queue, queue->context->cl->clFlush(queue->handle), "flush");
        return kn_queue_status(queue, UINT64_MAX, command->name);
    }
    kn_queue_retire(queue, end, true);
    KILN_TRY(kn_queue_wait_status(queue, UINT64_MAX, command->name));
    queue->context->after_wait(queue->context, queue);
    return KILN_OK;
}
