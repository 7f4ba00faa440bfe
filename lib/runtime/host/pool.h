/* The threads of a context on the host device, and the order in which they run the commands of its queues. */
#ifndef KN_RUNTIME_HOST_POOL_H
#define KN_RUNTIME_HOST_POOL_H

#include "runtime/host/host.h"

#include <stdatomic.h>

enum {
    KN_HOST_STACK_BYTES = 16 << 20
};

/* Memory that is aligned to HOST_ALIGNMENT. Start from {0}, and free `allocation`. */
typedef struct kn_host_block {
    void *allocation;
    unsigned char *start;
    size_t bytes;
} kn_host_block;

/* Makes the block at least this large. Growing loses its contents, and a failure leaves it empty. */
bool kn_host_block_reserve(kn_host_block *block, uint64_t bytes);

/* What a thread keeps from one launch to the next. */
typedef struct kn_host_scratch {
    kn_host_block locals;
    kn_host_block frames;
} kn_host_scratch;

typedef struct kn_host_work {
    /* Runs the parts from `first` up to `end`. Several threads may call it at once. It is NULL for a marker. */
    cl_int (*run)(void *task, kn_host_scratch *scratch, uint64_t first, uint64_t end);
    /* Releases what the task holds, after the last part. `seconds` is summed over the threads. */
    void (*end)(void *task, double seconds);
    uint64_t parts;
    double expected_seconds; /* On one thread. */
    bool is_kernel;
    bool needs_large_stack;
} kn_host_work;

/* A command, which is also its own event. The pool's lock guards what changes and is not atomic. */
struct _cl_event {
    atomic_uint references;
    atomic_int state;
    cl_command_queue queue; /* It lives at least until the command ends. */
    cl_event next;
    kn_host_work work;
    void *task;
    cl_event *awaited;
    cl_uint awaited_count;
    unsigned threads;
    bool has_sleeping_caller;
    bool is_long;
    atomic_bool is_shared; /* It is worth a second thread. */
    atomic_int error;
    _Atomic uint64_t claimed_parts;
    _Atomic uint64_t ended_parts;
    _Atomic uint64_t run_length;
    _Atomic uint64_t busy_nanoseconds;
    double queued_at;
    double started_at;
    double ended_at;
};

typedef struct kn_host_pool kn_host_pool;

struct _cl_command_queue {
    atomic_uint references;
    cl_context context;
    kn_host_pool *pool;
    cl_command_queue_properties properties;
    cl_command_queue next; /* Among the queues that have commands. */
    cl_event first;
    cl_event last;
    double expected_seconds; /* For the commands that came since it was last empty. */
    bool is_flushed;         /* Workers run it until it is empty. */
    cl_int error;            /* After a command has failed, the later ones fail too, and do not run. */
};

/* `cap` is 0 for the default. This starts no thread, and returns NULL if memory runs out. */
kn_host_pool *kn_host_pool_create(unsigned cap);

/* Every queue must be empty. */
void kn_host_pool_destroy(kn_host_pool *pool);

/* Adds the command to its queue, which takes over one reference. `will_wait` promises a call of kn_host_wait. */
void kn_host_submit(cl_event command, bool will_wait);
void kn_host_flush(cl_command_queue queue);

/* These return the command's state. Only the second runs anything on the calling thread. */
cl_int kn_host_poll(cl_event command);
cl_int kn_host_wait(cl_event command);
void kn_host_finish(cl_command_queue queue);

void kn_host_command_release(cl_event command);

#endif
