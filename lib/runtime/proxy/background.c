/* Large transfers that do not block. The queue gets a *gate*, a command that ends only when the proxy opens it. A
 * thread of the queue's own waits for the work before the gate, does the transfer on a second queue, and opens it. */
#include "runtime/proxy/objects.h"

typedef struct transfer_job {
    kn_job job;
    kn_proxy_queue *queue;
    kn_proxy_transfer transfer;
    uint64_t latch; /* The child's user event, for which the gate waits. */
    kn_proxy_event *gate;
} transfer_job;

static void open_gate(const kn_proxy_queue *queue, uint64_t latch)
{
    if (kn_proxy_call(&queue->object, KN_OPEN_LATCH, (kn_call){.subject = (kn_remote)latch}, (kn_span){0}, NULL) !=
        CL_SUCCESS)
        kn_channel_stop(&queue->object.proxy->channel, KN_END_FAULT, "could not go on after a transfer");
}

/* Once the gate's command has ended, as it does at a loss, the application may free its memory. So it cannot end while
 * that is being copied. */
static void transfer_behind_gate(const transfer_job *job)
{
    kn_proxy *proxy = job->queue->object.proxy;
    kn_proxy_event *gate = job->gate;
    kn_lock(&proxy->lock);
    bool may_copy = gate->is_copying = gate->queue && !proxy->has_loss;
    kn_unlock(&proxy->lock);
    if (!may_copy)
        return;
    cl_event done = NULL;
    cl_int error = kn_proxy_transfer_now(job->queue->second, &job->transfer, &done);
    kn_lock(&proxy->lock);
    gate->transfer_state = done ? kn_event_of(done)->state : error;
    for (int i = 0; i < 3 && done; i++)
        gate->ticks[i] = kn_event_of(done)->ticks[i];
    gate->is_copying = false;
    kn_condition_wake(&proxy->copy_ended);
    kn_unlock(&proxy->lock);
    kn_proxy_event_release(done);
}

static bool run(kn_job *link)
{
    transfer_job *job = (transfer_job *)link;
    kn_proxy *proxy = job->queue->object.proxy;
    kn_proxy_await(job->queue, job->gate->number);
    transfer_behind_gate(job);
    /* A driver may wait in a release for the commands behind the gate. */
    open_gate(job->queue, job->latch);
    kn_proxy_memory *root = kn_root_of(job->transfer.memory);
    kn_proxy_memory_release(job->transfer.memory);
    kn_lock(&proxy->lock);
    root->background_transfers--;
    kn_proxy_memory_drop(root);
    kn_unlock(&proxy->lock);
    kn_proxy_event_release((void *)job->gate);
    free(job);
    return true;
}

static cl_int enqueue_gate(transfer_job *job, cl_event *event)
{
    kn_proxy_queue *queue = job->queue;
    cl_int error = CL_SUCCESS;
    if (!queue->second)
        queue->second = kn_proxy_calls()->clCreateCommandQueue(queue->context, (void *)queue->object.proxy->device,
                                                               queue->properties, &error);
    if (error == CL_SUCCESS)
        error = kn_proxy_call(&queue->object, KN_CREATE_LATCH, (kn_call){.subject = kn_remote_of(queue->context)},
                              (kn_span){0}, &job->latch);
    if (error != CL_SUCCESS)
        return error;
    const kn_remote latch = (kn_remote)job->latch;
    error = kn_proxy_enqueue((void *)queue, &(kn_order){.kind = KN_GATE, .body = {&latch, sizeof latch}}, event);
    if (error != CL_SUCCESS)
        open_gate(queue, job->latch);
    return error;
}

static void start_job(transfer_job *job, cl_event gate)
{
    kn_proxy *proxy = job->queue->object.proxy;
    kn_proxy_memory *memory = job->transfer.memory;
    job->gate = kn_event_of(gate);
    kn_lock(&proxy->lock);
    job->gate->holds++;
    memory->users++;
    kn_root_of(memory)->holds++;
    kn_root_of(memory)->background_transfers++;
    kn_unlock(&proxy->lock);
    if (kn_worker_add(&job->queue->copier, &job->job) != KILN_OK)
        run(&job->job);
}

cl_int kn_proxy_transfer_later(cl_command_queue handle, const kn_proxy_transfer *transfer, cl_event *event)
{
    kn_proxy_queue *queue = (void *)handle;
    transfer_job *job = malloc(sizeof *job);
    if (!job)
        return CL_OUT_OF_HOST_MEMORY;
    *job = (transfer_job){.job.run = run, .queue = queue, .transfer = *transfer};
    kn_lock(&queue->gate_lock);
    cl_int error = enqueue_gate(job, event);
    if (error == CL_SUCCESS)
        start_job(job, *event);
    else
        free(job);
    kn_unlock(&queue->gate_lock);
    return error;
}
