/* The state behind a context. */
#ifndef KN_RUNTIME_CORE_CONTEXT_H
#define KN_RUNTIME_CORE_CONTEXT_H

#include "base/handle.h"
#include "base/list.h"
#include "base/worker.h"
#include "runtime/core/failure.h"
#include "runtime/core/profile.h"
#include "runtime/core/staging.h"
#include "runtime/driver/device.h"
#include "runtime/driver/quirks.h"
#include "runtime/isolation/guard.h"
#include "runtime/program/bundle_file.h"
#include "runtime/program/cache.h"
#include "runtime/tune/choices.h"

#include <kiln/context.h>

#include <stdatomic.h>

/* Of queued work. */
typedef struct kn_failure {
    kiln_status status;
    char message[256];
} kn_failure;

struct kiln_context {
    /* Fixed once the context is open. */
    kn_device device;
    const kn_cl *cl;
    cl_context handle;
    kiln_launch_hints hints;
    kn_quirks quirks;
    kn_logger logger;
    kn_guard guard;
    kn_cache cache;
    uint64_t scratch_limit;
    kiln_queue *default_queue;
    struct kn_clblast *clblast;
    char no_clblast[256]; /* why that is NULL */

    /* These have locks of their own. */
    kn_profile profile;
    kn_choices choices;
    kn_staging staging;
    kn_worker builder;
    kn_worker notifier;
    kn_worker watcher; /* waits for fences, where only that finds a hang */

    atomic_bool lost;
    atomic_bool has_failed_work;
    atomic_bool compiler_has_failed; /* it crashed or hung on a program, and may well on the next that is tried */
    atomic_bool has_orphan;          /* changes under `lock` */

    kn_mutex lock;     /* for the rest; never held across a call into the driver */
    kn_failure orphan; /* of a queue that ended before any call had reported it */
    kn_link buffers;
    kn_link images;
    kn_link samplers;
    kn_link programs;
    kn_link fences;
    size_t stores_due; /* programs that have a first_queue */
    kiln_counters counters;
    kiln_bundle bundled; /* what this device can use of the bundles */

    kn_mutex queues_lock; /* held while waiting for all the queues, so that none ends meanwhile */
    kn_link queues;
    unsigned queues_made;
};

/* Opening is these two steps, with the device set between them. A context that has had the first can be closed. */
kiln_status kn_context_create(kiln_context **context, kiln_open_params *resolved, const kiln_open_params *params);

/* Makes the OpenCL context, unless it is already set, and the default queue. */
kiln_status kn_context_start(kiln_context *context, const kiln_open_params *resolved);

/* A context for testing a device, with no cache, state, helper or trace. It shares `adopted`, unless that is NULL.
 * Close it whether or not this succeeds. */
kiln_status kn_context_open_bare(kiln_context **context, const kn_device *device, cl_context adopted);

/* Fails if the context is NULL, has lost its device, or is a parent process's. In a forked child no lock may be taken
 * and no driver called, so there the calls that end a handle do nothing. */
kiln_status kn_context_check(kiln_context *context, const char *op);

/* Add an object to one of the lists of what ends with the context, and take it off. */
void kn_context_own(kiln_context *context, kn_link *list, kn_link *link);
void kn_context_disown(kiln_context *context, kn_link *link);

/* Ending a queue gives no status, so the next wait on any queue reports a failure that only that found. */
void kn_context_keep_orphan(kiln_context *context, const kn_failure *failure);
kiln_status kn_context_report_orphan(kiln_context *context, const char *op);

/* Adds one to a field of context->counters. */
void kn_count(kiln_context *context, uint64_t *counter);

#endif
