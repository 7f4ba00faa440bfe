/* What the files of the driver's process share. */
#ifndef KN_RUNTIME_SERVER_STATE_H
#define KN_RUNTIME_SERVER_STATE_H

#include "runtime/core/staging.h"
#include "runtime/isolation/channel.h"

/* Returns the object or the memory that a kn_remote stands for. */
static inline void *kn_local(uint64_t remote)
{
    return (void *)(uintptr_t)remote; /* NOLINT(performance-no-int-to-ptr) */
}

/* A command whose outcome the application has not been told. */
typedef struct kn_served_command {
    cl_event event; /* This is NULL if the driver did not get it, and `error` then says why. */
    cl_int error;
    bool is_marker;
    kn_staged staged;
} kn_served_command;

typedef struct kn_served_queue {
    kn_link link;
    const kn_cl *cl;
    cl_command_queue handle;
    kn_outcome *outcomes;
    bool is_timed;
    bool needs_locked_pages;
    kn_staging staging;
    cl_int refusal; /* That of a command whose caller has gone on. Only the reader uses this. */
    atomic_bool is_unflushed;
    bool is_polled; /* An idle thread is looking at it. The lock of the list of queues guards this. */

    kn_mutex lock; /* Guards the fields below. It is not held during a wait. */
    uint64_t submitted;
    uint64_t ended;
    uint64_t markers; /* Those among the unfinished commands. */
    kn_served_command unfinished[KN_OUTCOMES];
} kn_served_queue;

/* server.c: these go around whatever may keep a thread for long, so that another is free to read requests. */
void kn_server_leave(void);
void kn_server_return(void);

/* Call this before the application can learn that some work has ended. */
void kn_server_note_end(void);

/* calls.c */
kn_answer kn_serve_call(const kn_request *request, const kn_call *call);

/* commands.c: returns the driver's refusal, if any. Only the thread that reads requests calls this. */
cl_int kn_serve_command(const kn_request *request, const void *body);

/* queues.c */

kn_served_queue *kn_served_queue_create(const kn_cl *cl, const kn_call *call, cl_int *error);
cl_int kn_served_queue_release(kn_served_queue *queue);
void kn_served_queue_add(kn_served_queue *queue, const kn_served_command *command);
void kn_served_queue_flush(kn_served_queue *queue);

/* Returns a new reference to the command's event, or NULL if the command has ended. */
cl_event kn_served_queue_event(kn_served_queue *queue, uint64_t number);

/* Waits for the commands below `end`, and publishes their outcomes. */
void kn_served_queue_await(kn_served_queue *queue, uint64_t end);

typedef enum kn_backlog {
    KN_NOTHING_UNFINISHED,
    KN_WORK_UNFINISHED,
    KN_MARKER_UNFINISHED /* The application may be polling for it. */
} kn_backlog;

/* Publishes what has ended on every queue, and with `flushes` starts what the driver may be holding back. */
kn_backlog kn_served_queues_poll(bool flushes);

void kn_served_queues_init(void);

#endif
