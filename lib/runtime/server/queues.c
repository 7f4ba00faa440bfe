/* The queues of the driver's process: keeping their commands' events, and publishing each outcome in order. */
#include "runtime/server/state.h"

#include "base/memory.h"

static kn_mutex queues_lock = KN_MUTEX_INIT;
static kn_link queues;

static const double poller_seconds = 1e-4;

void kn_served_queues_init(void)
{
    kn_list_init(&queues);
}

kn_served_queue *kn_served_queue_create(const kn_cl *cl, const kn_call *call, cl_int *error)
{
    const kn_queue_plan *plan = kn_local(call->data);
    kn_served_queue *queue = kn_allocate(1, sizeof *queue);
    *error = CL_OUT_OF_HOST_MEMORY;
    if (queue)
        queue->handle = cl->clCreateCommandQueue(kn_local(call->subject), kn_local(call->other), call->name, error);
    if (!queue || *error != CL_SUCCESS) {
        free(queue);
        return NULL;
    }
    queue->cl = cl;
    queue->outcomes = kn_local(plan->outcomes);
    queue->is_timed = call->name & CL_QUEUE_PROFILING_ENABLE;
    queue->needs_locked_pages = plan->needs_locked_pages;
    kn_staging_init(&queue->staging);
    queue->staging.source = (kn_staging_source){cl, kn_local(call->subject), kn_local(call->other), NULL};
    kn_mutex_init(&queue->lock);
    kn_lock(&queues_lock);
    kn_list_append(&queues, &queue->link);
    kn_unlock(&queues_lock);
    return queue;
}

cl_int kn_served_queue_release(kn_served_queue *queue)
{
    kn_lock(&queues_lock);
    while (queue->is_polled) {
        kn_unlock(&queues_lock);
        kn_sleep(poller_seconds);
        kn_lock(&queues_lock);
    }
    kn_list_remove(&queue->link);
    kn_unlock(&queues_lock);
    /* The thread that published the last outcome may not have let go yet. */
    kn_lock(&queue->lock);
    kn_unlock(&queue->lock);
    kn_staging_release(&queue->staging);
    cl_int error = queue->cl->clReleaseCommandQueue(queue->handle);
    kn_mutex_destroy(&queue->lock);
    free(queue);
    return error;
}

static kn_served_command *command_at(kn_served_queue *queue, uint64_t number)
{
    return &queue->unfinished[number % KN_OUTCOMES];
}

void kn_served_queue_add(kn_served_queue *queue, const kn_served_command *command)
{
    kn_lock(&queue->lock);
    *command_at(queue, queue->submitted++) = *command;
    queue->markers += command->is_marker;
    atomic_store_explicit(&queue->is_unflushed, true, memory_order_relaxed);
    kn_unlock(&queue->lock);
}

void kn_served_queue_flush(kn_served_queue *queue)
{
    queue->is_unflushed = false;
    if (queue->cl->clFlush(queue->handle) != CL_SUCCESS)
        queue->is_unflushed = true;
}

cl_event kn_served_queue_event(kn_served_queue *queue, uint64_t number)
{
    kn_lock(&queue->lock);
    cl_event event = number >= queue->ended ? command_at(queue, number)->event : NULL;
    if (event)
        queue->cl->clRetainEvent(event);
    kn_unlock(&queue->lock);
    return event;
}

static void publish_ticks(const kn_served_queue *queue, kn_outcome *outcome, cl_event event)
{
    kn_ticks ticks;
    if (!event || !kn_event_ticks(queue->cl, event, &ticks))
        ticks = (kn_ticks){KN_NO_TICKS, KN_NO_TICKS, KN_NO_TICKS};
    atomic_store_explicit(&outcome->ticks[0], ticks.queued, memory_order_relaxed);
    atomic_store_explicit(&outcome->ticks[1], ticks.start, memory_order_relaxed);
    atomic_store_explicit(&outcome->ticks[2], ticks.end, memory_order_relaxed);
}

/* The caller holds the lock. */
static void publish_oldest(kn_served_queue *queue, cl_int state)
{
    kn_served_command *command = command_at(queue, queue->ended);
    kn_outcome *outcome = &queue->outcomes[queue->ended % KN_OUTCOMES];
    bool was_refused = !command->event;
    kn_staged_end(&queue->staging, &command->staged, state == CL_COMPLETE);
    publish_ticks(queue, outcome, queue->is_timed && state == CL_COMPLETE ? command->event : NULL);
    if (command->event)
        queue->cl->clReleaseEvent(command->event);
    queue->markers -= command->is_marker;
    if (queue->ended + 1 == queue->submitted)
        atomic_store_explicit(&queue->is_unflushed, false, memory_order_relaxed);
    kn_server_note_end();
    atomic_store_explicit(&outcome->state, state, memory_order_relaxed);
    atomic_store_explicit(&outcome->was_refused, was_refused, memory_order_relaxed);
    atomic_store_explicit(&outcome->seal, kn_seal(queue->ended++, state, was_refused), memory_order_release);
}

/* Publishes the commands that are plainly over, and returns the state of the next. A negative one may be the failure of
 * the query alone, which only a wait can tell. The caller holds the lock. */
static cl_int publish_ended(kn_served_queue *queue)
{
    while (queue->ended < queue->submitted) {
        const kn_served_command *oldest = command_at(queue, queue->ended);
        cl_int state = oldest->event ? kn_event_state(queue->cl, oldest->event) : oldest->error;
        if (oldest->event && state != CL_COMPLETE)
            return state;
        publish_oldest(queue, state);
    }
    return CL_COMPLETE;
}

/* Returns the command to wait for on the way to `end`: the last, or else the first marker, which another of the
 * application's threads may be polling. The caller holds the lock, and the oldest command has an event. */
static uint64_t next_goal(kn_served_queue *queue, uint64_t end)
{
    uint64_t goal = queue->markers > 0 ? queue->ended : end - 1;
    while (goal + 1 < end && !command_at(queue, goal)->is_marker)
        goal++;
    while (!command_at(queue, goal)->event)
        goal--;
    return goal;
}

/* Waits for the oldest command at least, and publishes it. The caller holds the lock, which this releases meanwhile. */
static void await_oldest(kn_served_queue *queue, uint64_t goal)
{
    const kn_cl *cl = queue->cl;
    uint64_t number = queue->ended;
    cl_event oldest = command_at(queue, number)->event;
    cl_event later = command_at(queue, goal)->event;
    cl->clRetainEvent(oldest);
    cl->clRetainEvent(later);
    kn_unlock(&queue->lock);
    cl_int state = kn_event_await(cl, oldest, later);
    cl->clReleaseEvent(later);
    cl->clReleaseEvent(oldest);
    kn_lock(&queue->lock);
    if (queue->ended == number)
        publish_oldest(queue, state);
}

/* This never calls clFinish, in which rusticl 22.3 keeps every other thread off the queue. */
void kn_served_queue_await(kn_served_queue *queue, uint64_t end)
{
    kn_lock(&queue->lock);
    while (publish_ended(queue) != CL_COMPLETE && queue->ended < end)
        await_oldest(queue, next_goal(queue, end));
    kn_unlock(&queue->lock);
}

static kn_backlog poll_queue(kn_served_queue *queue, bool flushes)
{
    if (flushes && queue->is_unflushed) {
        kn_server_leave();
        kn_served_queue_flush(queue);
        kn_server_return();
    }
    kn_lock(&queue->lock);
    while (publish_ended(queue) < CL_COMPLETE) {
        kn_server_leave();
        await_oldest(queue, queue->ended);
        kn_server_return();
    }
    kn_backlog backlog = queue->markers > 0                ? KN_MARKER_UNFINISHED
                         : queue->ended < queue->submitted ? KN_WORK_UNFINISHED
                                                           : KN_NOTHING_UNFINISHED;
    kn_unlock(&queue->lock);
    return backlog;
}

kn_backlog kn_served_queues_poll(bool flushes)
{
    kn_backlog most = KN_NOTHING_UNFINISHED;
    kn_lock(&queues_lock);
    for (kn_served_queue *queue = kn_list_first(&queues); queue; queue = kn_list_next(&queues, queue)) {
        /* Each thread that waited here for a failed command would start another. This one looks again soon. */
        if (queue->is_polled) {
            most = KN_MARKER_UNFINISHED;
            continue;
        }
        queue->is_polled = true;
        kn_unlock(&queues_lock);
        kn_backlog backlog = poll_queue(queue, flushes);
        most = backlog > most ? backlog : most;
        kn_lock(&queues_lock);
        queue->is_polled = false;
    }
    kn_unlock(&queues_lock);
    return most;
}
