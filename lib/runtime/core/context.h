/* The state behind a context. */
#ifndef KN_RUNTIME_CORE_CONTEXT_H
#define KN_RUNTIME_CORE_CONTEXT_H

#include "runtime/core/failure.h"
#include "runtime/core/handle.h"
#include "runtime/core/list.h"
#include "runtime/core/profile.h"
#include "runtime/core/staging.h"
#include "runtime/core/worker.h"
#include "runtime/driver/device.h"
#include "runtime/driver/quirks.h"
#include "runtime/isolation/isolation.h"

#include <kiln/context.h>

#include <stdatomic.h>

/* The status and the message of queued work that failed. */
typedef struct kn_failure {
    kiln_status status;
    char message[256];
} kn_failure;

typedef struct kn_queue kn_queue;

struct kiln_context {
    /* These fields do not change once the context is open. */
    kn_device device;
    const kn_cl *cl;
    cl_context handle;
    kiln_launch_hints hints;
    kn_quirks quirks;
    kn_logger logger;
    kn_isolation isolation;
    uint64_t scratch_limit;
    kiln_queue *default_queue;

    /* The folders above core/ own these fields, and open/ sets them up. */
    struct kn_programs *programs;
    struct kn_choices *choices;
    struct kn_clblast *clblast; /* If this is NULL, `clblast_error` says why. */
    char clblast_error[256];
    void (*after_wait)(kiln_context *context, const kn_queue *queue); /* Runs when a wait has drained a queue. */

    /* These fields have locks of their own. */
    kn_profile profile;
    kn_staging staging;
    kn_worker builder;  /* Builds programs in the background. */
    kn_worker notifier; /* Polls fences, and runs their callbacks. */
    kn_worker watcher;  /* Waits for fences on a driver that finds a hang only in a wait. */

    atomic_bool lost;
    atomic_bool has_failed_work;
    atomic_bool has_unreported; /* Changes only under `lock`. */

    kn_mutex lock;         /* Guards the fields below. It is never held across a call into the driver. */
    kn_failure unreported; /* The failure of a queue that was destroyed before any call had reported it. */
    kn_link buffers;
    kn_link images;
    kn_link samplers;
    kn_link fences;
    kiln_counters counters;

    kn_mutex queues_lock; /* held while waiting for all the queues, so that none ends meanwhile */
    kn_link queues;
    unsigned queues_made;
};

/* Fails if the context is NULL, has lost its device, or is a parent process's. In a forked child no lock may be taken
 * and no driver called, so there the calls that end a handle do nothing. */
kiln_status kn_context_check(kiln_context *context, const char *op);

/* Add an object to one of the lists of what ends with the context, and take it off. */
void kn_context_own(kiln_context *context, kn_link *list, kn_link *link);
void kn_context_disown(kiln_context *context, kn_link *link);

/* Ending a queue gives no status, so the next wait on any queue reports a failure that only that found. */
void kn_context_keep_unreported(kiln_context *context, const kn_failure *failure);
kiln_status kn_context_take_unreported(kiln_context *context, const char *op);

/* Adds one to a field of context->counters. */
void kn_count(kiln_context *context, uint64_t *counter);

#endif
