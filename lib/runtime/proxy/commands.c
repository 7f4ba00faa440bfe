/* The life of a command in the proxy: it is sent, it holds what it uses, and its outcome ends it. */
#include "runtime/proxy/objects.h"

static void drop_event(kn_proxy_event *event)
{
    if (--event->holds == 0)
        free(event);
}

void kn_proxy_event_release(cl_event event)
{
    if (!event)
        return;
    kn_proxy *proxy = kn_event_of(event)->proxy;
    kn_lock(&proxy->lock);
    drop_event(kn_event_of(event));
    kn_unlock(&proxy->lock);
}

static void end_oldest(kn_proxy_queue *queue, cl_int state)
{
    kn_proxy *proxy = queue->object.proxy;
    kn_proxy_event *event = queue->unfinished[queue->ended++ % KN_OUTCOMES];
    for (size_t i = 0; i < event->memory_count; i++)
        kn_proxy_memory_drop(event->memories[i]);
    kn_proxy_kernel_drop(event->kernel);
    kn_shared_give(&proxy->heap, event->block);
    event->queue = NULL;
    event->state = state;
    drop_event(event);
}

/* Returns CL_SUBMITTED unless the command has a whole outcome. */
static cl_int read_outcome(const kn_proxy_queue *queue, kn_proxy_event *event)
{
    kn_outcome *outcome = (kn_outcome *)(void *)queue->outcomes->memory + event->number % KN_OUTCOMES;
    uint64_t seal = outcome->seal;
    cl_int state = outcome->state;
    unsigned was_refused = outcome->was_refused;
    if (seal != kn_seal(event->number, state, was_refused) || state > CL_COMPLETE)
        return CL_SUBMITTED;
    event->was_refused = was_refused;
    if (event->is_gate)
        return state == CL_COMPLETE ? event->transfer_state : state;
    for (int i = 0; i < 3; i++)
        event->ticks[i] = outcome->ticks[i];
    return state;
}

/* What the kernels have printed is passed on before anybody can learn that they have ended. */
void kn_proxy_collect(kn_proxy_queue *queue)
{
    kn_proxy *proxy = queue->object.proxy;
    cl_int states[KN_OUTCOMES];
    size_t count = 0;
    bool may_have_printed = false;
    for (; count < queue->submitted - queue->ended; count++) {
        kn_proxy_event *event = queue->unfinished[(queue->ended + count) % KN_OUTCOMES];
        states[count] = proxy->has_loss ? KN_CHILD_ENDED : read_outcome(queue, event);
        if (states[count] > CL_COMPLETE || event->is_copying)
            break;
        may_have_printed |= event->kernel != NULL;
    }
    if (may_have_printed)
        kn_channel_relay_output(&proxy->channel);
    for (size_t i = 0; i < count; i++)
        end_oldest(queue, states[i]);
    proxy->channel.progress += count;
}

/* A gate whose command has failed, or whose child has ended, still lasts until its transfer has. */
static bool has_reached(kn_proxy_queue *queue, uint64_t end, bool awaits_copies)
{
    kn_proxy *proxy = queue->object.proxy;
    kn_lock(&proxy->lock);
    kn_proxy_collect(queue);
    while (awaits_copies && queue->ended < end && queue->unfinished[queue->ended % KN_OUTCOMES]->is_copying) {
        kn_condition_wait(&proxy->copy_ended, &proxy->lock);
        kn_proxy_collect(queue);
    }
    bool reached = queue->ended >= end;
    kn_unlock(&proxy->lock);
    return reached;
}

/* Commands may be using their memory, so there is no returning without them while the child lives. */
cl_int kn_proxy_await(kn_proxy_queue *queue, uint64_t end)
{
    kn_proxy *proxy = queue->object.proxy;
    if (!has_reached(queue, end, false)) {
        const kn_call call = {.subject = queue->object.remote, .name = end};
        if (kn_proxy_call(&queue->object, KN_WAIT, call, (kn_span){0}, NULL) == CL_OUT_OF_HOST_MEMORY)
            kn_channel_stop(&proxy->channel, KN_END_OUTSIDE, "could not be waited for, for lack of handles");
        if (!has_reached(queue, end, true))
            kn_channel_distrust(&proxy->channel);
    }
    if (!kn_proxy_loss_of(proxy))
        return CL_SUCCESS;
    has_reached(queue, end, true);
    return KN_CHILD_ENDED;
}

cl_int kn_proxy_await_own(cl_command_queue queue, cl_event *event)
{
    const kn_proxy_event *own = kn_event_of(*event);
    kn_proxy_await((void *)queue, own->number + 1);
    if (!own->was_refused || own->state == CL_COMPLETE)
        return CL_SUCCESS;
    cl_int error = own->state;
    kn_proxy_event_release(*event);
    *event = NULL;
    return error;
}

/* Drivers commit memory at its first use, and may then refuse. The caller holds the lock. */
static bool is_novel(const kn_order *order)
{
    for (size_t i = 0; i < order->memory_count; i++)
        if (!(kn_root_of(order->memories[i])->accepted >> order->kind & 1))
            return !order->is_awaited;
    return order->is_novel;
}

/* The caller holds the lock, which keeps the commands in the ring in the order of their numbers. */
static void submit(kn_proxy_queue *queue, const kn_order *order, kn_proxy_event *event, const kn_sitting *sitting)
{
    for (size_t i = 0; i < order->memory_count; i++) {
        event->memories[i] = order->memories[i];
        event->memories[i]->holds++;
    }
    if (order->kernel)
        order->kernel->holds++;
    event->number = queue->submitted++;
    queue->unfinished[event->number % KN_OUTCOMES] = event;
    const kn_request request = {.kind = (uint8_t)order->kind,
                                .platform = queue->object.platform,
                                .is_awaited = order->is_awaited,
                                .queue = queue->object.remote};
    kn_channel_send(&queue->object.proxy->channel, sitting, request, order->body, order->rest);
}

static cl_int await_acceptance(kn_proxy *proxy, const kn_order *order, const kn_sitting *sitting)
{
    kn_answer answer;
    if (!kn_channel_await(&proxy->channel, sitting, &answer))
        return KN_CHILD_ENDED;
    kn_lock(&proxy->lock);
    for (size_t i = 0; i < order->memory_count && answer.error == CL_SUCCESS; i++)
        kn_root_of(order->memories[i])->accepted |= 1u << order->kind;
    kn_unlock(&proxy->lock);
    return answer.error;
}

/* Takes the lock once the queue has room for a command. No seat is held meanwhile, since the wait needs one. */
static void lock_with_room(kn_proxy_queue *queue)
{
    kn_proxy *proxy = queue->object.proxy;
    kn_lock(&proxy->lock);
    while (queue->submitted + queue->reserved - queue->ended >= KN_OUTCOMES) {
        uint64_t older_half = queue->ended + (queue->submitted - queue->ended + 1) / 2;
        kn_unlock(&proxy->lock);
        kn_proxy_await(queue, older_half);
        kn_lock(&proxy->lock);
    }
}

/* Returns the event with a hold for the caller, or NULL. */
static kn_proxy_event *send_order(kn_proxy_queue *queue, const kn_order *order, cl_int *error)
{
    kn_proxy *proxy = queue->object.proxy;
    kn_proxy_event *event = malloc(sizeof *event + order->memory_count * sizeof(kn_proxy_memory *));
    kn_sitting sitting;
    lock_with_room(queue);
    bool is_asked = event && is_novel(order);
    bool can_send = event != NULL;
    if (is_asked) {
        queue->reserved++;
        kn_unlock(&proxy->lock);
        can_send = is_asked = kn_channel_sit(&proxy->channel, &sitting);
        kn_lock(&proxy->lock);
        queue->reserved--;
    }
    can_send = can_send && !proxy->channel.has_ended;
    if (can_send) {
        *event = (kn_proxy_event){.holds = 2,
                                  .proxy = proxy,
                                  .queue = queue,
                                  .state = CL_SUBMITTED,
                                  .is_gate = order->kind == KN_GATE,
                                  .transfer_state = CL_INVALID_OPERATION,
                                  .ticks = {KN_NO_TICKS},
                                  .kernel = order->kernel,
                                  .block = order->block,
                                  .memory_count = order->memory_count};
        submit(queue, order, event, is_asked ? &sitting : NULL);
    }
    kn_unlock(&proxy->lock);
    *error = is_asked ? await_acceptance(proxy, order, &sitting) : can_send ? CL_SUCCESS : kn_proxy_shortage(proxy);
    if (can_send)
        return event;
    kn_shared_give(&proxy->heap, order->block);
    free(event);
    return NULL;
}

cl_int kn_proxy_enqueue(cl_command_queue queue, const kn_order *order, cl_event *event)
{
    cl_int error = CL_SUCCESS;
    cl_event made = (void *)send_order((void *)queue, order, &error);
    if (error == CL_SUCCESS && event)
        *event = made;
    else
        kn_proxy_event_release(made);
    return error;
}
