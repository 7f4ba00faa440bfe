/* The state behind a queue, and the commands on it.
 *
 * clFinish and blocking reads succeed on some drivers even if a command has failed. So every command has an event,
 * which the queue keeps until it has seen the outcome; the command is then *retired*. Commands are numbered from 0. */
#ifndef KN_RUNTIME_CORE_QUEUE_H
#define KN_RUNTIME_CORE_QUEUE_H

#include "runtime/core/context.h"

#include <kiln/buffer.h>

enum {
    KN_SCRATCH_SLOTS = 8,
    /* A host that is this many commands ahead waits for the older half, so the device always has work. */
    KN_MAX_PENDING = 128
};

/* A point stands for the commands below `end`. It holds a reference to the queue's state, so it may outlive the
 * handle. */
typedef struct kn_queue_point {
    kn_queue *queue;
    uint64_t end;
} kn_queue_point;

typedef struct kn_command {
    cl_event event;
    kn_command_kind kind;
    kn_profile_tag tag;
    kn_queue_point awaited; /* Work of another queue, whose failure is also this command's. */
    kn_staged staged;
    char name[48];
} kn_command;

/* The device's time in a timed queue's launches and transfers. */
typedef struct kn_busy_time {
    uint64_t ticks;
    uint64_t unknown; /* The commands whose time the driver would not tell. */
} kn_busy_time;

/* A reading gets the queue's busy time once the commands below `end` are retired. Start from {0}. */
typedef struct kn_reading {
    kn_link link;
    uint64_t end;
    bool is_due; /* The reading is on its queue's list. The queue's lock guards this. */
    kn_busy_time busy;
} kn_reading;

struct kn_queue {
    kn_link link;
    kiln_queue *self;
    kiln_context *context;
    cl_command_queue handle;
    unsigned number; /* Queues are numbered from 1, for the trace. */
    bool is_timed;
    atomic_uint references; /* The application holds one, and so does each kn_queue_point. */
    atomic_bool no_wait;
    atomic_bool is_shared;    /* The application has the cl_command_queue, and may wait for it without Kiln. */
    atomic_bool has_failed;   /* Once this is set, `failure` and `failed_command` never change. */
    atomic_bool has_reported; /* Some call has returned the failure. */
    kn_failure failure;
    uint64_t failed_command;
    bool skips_verification;       /* This is set before the queue is used. */
    _Atomic(const void *) checker; /* The kn_thread_mark of the thread that is verifying a step, or NULL. */
    atomic_bool is_disturbed;      /* Another thread has queued a command during that step. */

    kn_mutex lock; /* Guards the fields below. */
    uint64_t retired;
    uint64_t submitted;
    kn_command pending[KN_MAX_PENDING]; /* A ring, indexed by the command's number. */
    kn_busy_time busy;                  /* This covers the retired commands. */
    kn_link readings;                   /* The readings that are due, in order. */
    uint64_t scratch_bytes;
    kiln_buffer *scratch[KN_SCRATCH_SLOTS]; /* The scratch buffers that are not on loan. */
};

/* The caller holds the queue's lock. */
static inline kn_command *kn_command_at(kn_queue *state, uint64_t number)
{
    return &state->pending[number % KN_MAX_PENDING];
}

static inline bool kn_queue_verifies(const kn_queue *state)
{
    return state->context->verify_every && !state->skips_verification;
}

/* queue.c */

/* Creates a queue, and adds it to the context. It takes over one reference to `handle`, and releases that if it
 * fails. */
kiln_status kn_queue_register(kiln_context *context, kiln_queue **queue, cl_command_queue handle);

/* Works like kn_context_check. If the driver's process has ended, it also retires the queue's commands, so that none
 * touches the application's memory after the loss has been reported. */
kiln_status kn_queue_check_context(kn_queue *queue, const char *op);

/* Gets the state behind a handle. It fails as kn_context_check does, and also if earlier work on the queue has
 * failed. */
kiln_status kn_queue_check(kn_queue **state, const kiln_queue *queue, const char *op);

kn_queue_point kn_queue_point_hold(kn_queue *queue, uint64_t end);
void kn_queue_point_release(kn_queue_point point);

/* Waits for every queue, before something that queued work may use is destroyed. A failure stays with its queue. */
void kn_queues_finish(kiln_context *context);
void kn_queues_destroy(kiln_context *context);

/* Tells whether the context has been abandoned, and yet has work that nothing can stop. */
bool kn_queues_are_stuck(kiln_context *context);

/* command.c */

/* kn_command_begin returns the event argument for the driver's call, and kn_command_end takes that call's result.
 * A caller that gives a command up calls kn_queueing_end instead. */
cl_event *kn_command_begin(kn_command *command, kn_queue *queue, kn_command_kind kind, const char *name);
kiln_status kn_command_end(kn_command *command, kn_queue *queue, cl_int error, bool blocking);

/* Returns the number that the next command will get. */
uint64_t kn_queue_submitted(kn_queue *queue);

/* The first asks for a reading after the commands so far. Call the second before such a reading is freed. */
void kn_reading_request(kn_reading *reading, kn_queue *queue);
void kn_reading_cancel(kn_reading *reading, kn_queue *queue);

/* Retires the commands below `end`. Without `wait`, it stops at one that is still running and returns false. */
bool kn_queue_retire(kn_queue *queue, uint64_t end, bool wait);

/* Waits for all the queue's work and retires it, even after a failure, so that none still uses the host's memory. */
void kn_queue_drain(kn_queue *queue);

/* Makes the queue fail with this thread's message, as if its next command had. KILN_OK does nothing. */
void kn_queue_fail(kn_queue *queue, kiln_status status);

/* Returns an address that no other running thread has. */
const void *kn_thread_mark(void);

/* Fails if a retired command below `end` has failed. */
kiln_status kn_queue_status(kn_queue *queue, uint64_t end, const char *op);

/* Works like kn_queue_status, but also reports the context's unreported failure of a destroyed queue. */
kiln_status kn_queue_wait_status(kn_queue *queue, uint64_t end, const char *op);

/* staged_reads.c: waits for the earlier reads that will yet be copied into this box of host memory, on this queue or on
 * one that it awaits. With `only_staged`, it leaves out those that the queue's order already covers. */
void kn_queue_await_reads(kn_queue *queue, const void *host, const kn_box *box, bool only_staged);
void kn_queue_await_all_reads(kn_queue *queue);

/* scratch.c */
void kn_scratch_empty(kn_queue *queue);

/* fence.c */
void kn_fences_destroy(kiln_context *context);

#endif
