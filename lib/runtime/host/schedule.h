/* The inside of a pool, which its workers and its callers share. */
#ifndef KN_RUNTIME_HOST_SCHEDULE_H
#define KN_RUNTIME_HOST_SCHEDULE_H

#include "runtime/host/pool.h"
#include "runtime/host/threads.h"

static const double worth_sharing_seconds = 5e-6; /* Among threads that are awake. */
static const double worth_waking_seconds = 30e-6;
/* A shorter command leaves one processor to the caller, which is likely to be queueing more, or about to wait. */
static const double long_seconds = 500e-6;

struct kn_host_pool {
    kn_host_threads threads;
    unsigned most_running;
    cl_command_queue queues; /* Those that have commands, in the order in which they get their turns. */
    kn_condition caller_wakes;
    unsigned running_callers;
    unsigned sleeping_callers;
    unsigned polls;           /* Since the last wait. */
    atomic_bool is_contended; /* Threads must choose their command anew after each run. */
    atomic_uint offers;       /* This changes when there is work for a worker. */
    atomic_uint changes;      /* This changes then too, and when a thread leaves a command. */
    kn_host_scratch spare_scratch;
};

void kn_host_scratch_free(const kn_host_scratch *scratch);

/* The caller of each of the following holds the pool's lock. */

void kn_host_append_queue(kn_host_pool *pool, cl_command_queue queue);

/* Returns a command of another queue that must end before this one starts, or NULL. */
cl_event kn_host_blocker_of(cl_event command);

/* Tells whether the first command of the queue is ready, and is flushed or already running. */
bool kn_host_is_open_to_workers(cl_command_queue queue);

/* Tells whether one more thread may work on a command that is ready. */
bool kn_host_has_room(const kn_host_pool *pool, cl_event command, bool is_caller);

/* Calls for as many workers as could work. It follows every change that may give them more to do. */
void kn_host_offer(kn_host_pool *pool);

/* Runs parts of a command that is ready, without the lock, and completes the command if this thread leaves it last. */
void kn_host_work_on(kn_host_pool *pool, cl_event command, kn_host_scratch *scratch);

#endif
