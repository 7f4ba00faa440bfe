/* The state behind a context. */
#ifndef KN_RUNTIME_CORE_CONTEXT_H
#define KN_RUNTIME_CORE_CONTEXT_H

#include "runtime/common/list.h"
#include "runtime/common/worker.h"
#include "runtime/core/ended_views.h"
#include "runtime/core/handle.h"
#include "runtime/core/profile.h"
#include "runtime/core/staging.h"
#include "runtime/driver/device.h"
#include "runtime/driver/quirks.h"
#include "runtime/isolation/isolation.h"
#include "runtime/proxy/proxy.h"

#include <kiln/context.h>

#include <stdatomic.h>

/* The status and the message of queued work that failed. */
typedef struct kn_failure {
    kiln_status status;
    char message[256];
} kn_failure;

typedef struct kn_queue kn_queue;

/* How many times longer than planned a program's last two timed launches have taken. */
typedef struct kn_pace {
    const struct kiln_program *program;
    double latest[2];
} kn_pace;

enum {
    KN_PACES = 32
};

struct kiln_context {
    /* These fields do not change once the context is open. */
    unsigned generation; /* That of the process that opened it. */
    kn_device device;
    const kn_cl *cl;
    cl_context handle;
    kiln_launch_hints hints;
    kn_quirks quirks;
    kn_logger logger;
    kn_isolation isolation;
    uint64_t scratch_limit;
    bool debug;
    bool is_bare;     /* It is for a test or a build, and only borrows its device's proxy. */
    bool offers_host; /* kiln_context_host may open the host device, with these threads. */
    uint32_t host_threads;
    uint64_t verify_every; /* This is 0 if no sample of the work is checked against the host. */
    kiln_queue *default_queue;

    /* The folders above core/ own these fields, and open/ sets them up. */
    struct kn_programs *programs;
    struct kn_choices *choices;
    struct kn_verifier *verifier;
    struct kn_clblast_library *clblast; /* This is NULL unless CLBlast is in this process. */
    bool has_clblast;                   /* If it has not, `clblast_error` says why. */
    char clblast_error[256];
    void (*after_wait)(kiln_context *context, const kn_queue *queue); /* Runs when a wait has drained a queue. */

    /* These fields have locks of their own. */
    kn_profile profile;
    kn_staging staging;
    kn_ended_views ended_views;
    kn_worker builder;  /* Builds programs in the background. */
    kn_worker notifier; /* Polls fences, and runs their callbacks. */
    kn_worker watcher;  /* Waits for fences on a driver that finds a hang only in a wait. */

    atomic_bool lost;
    atomic_bool is_abandoned;
    atomic_bool has_noted_death; /* The end of the driver's process has been logged and counted. */
    atomic_bool has_failed_work;
    atomic_bool has_unreported; /* Changes only under `lock`. */

    kn_mutex lock;         /* Guards the fields below. It is never held across a call into the driver. */
    kn_failure unreported; /* The failure of a queue that was destroyed before any call had reported it. */
    kn_link buffers;
    kn_link images;
    kn_link samplers;
    kn_link fences;
    kiln_counters counters;
    kn_pace paces[KN_PACES];
    size_t paces_added;

    kn_mutex host_lock; /* Held while the host device is opened. */
    _Atomic(kiln_context *) host;

    kn_mutex debug_lock; /* Held through a launch when debugging, so that damage to guard bytes has one suspect. */

    kn_mutex queues_lock; /* Held while waiting for all the queues, so that none is destroyed meanwhile. */
    kn_link queues;
    unsigned queues_made;
};

/* Tells whether the context belongs to a parent process. A forked child may take none of its locks and call no driver
 * for it, so the calls that destroy its handles do nothing. */
bool kn_context_is_inherited(const kiln_context *context);

/* Fails if the context is NULL, is inherited, or has lost its device. */
kiln_status kn_context_check(kiln_context *context, const char *op);

/* Fails if the driver is isolated and its process has ended, with the cause and the kernels that were running. */
kiln_status kn_context_check_process(kiln_context *context, const char *op);

/* Tells whether that process has ended through the driver's own fault. */
bool kn_context_has_crashed(const kiln_context *context);

/* Sets a kernel's argument to a cl_mem or a cl_sampler. */
cl_int kn_set_object_argument(const kiln_context *context, cl_kernel kernel, cl_uint index, void *object);

/* For work that the host device cannot do for want of a compiler. It adds to this thread's message why the context has
 * no driver, and what to install, and returns KILN_ERR_NO_DEVICE. */
kiln_status kn_context_advise_driver(const kiln_context *context);

/* These add an object to one of the context's lists of what it destroys on closing, and remove it. */
void kn_context_own(kiln_context *context, kn_link *list, kn_link *link);
void kn_context_disown(kiln_context *context, kn_link *link);

/* Destroying a queue returns no status. The context keeps a failure that is found then, for the next wait to report. */
void kn_context_keep_unreported(kiln_context *context, const kn_failure *failure);
kiln_status kn_context_take_unreported(kiln_context *context, const char *op);

/* Adds one to a field of context->counters. */
void kn_count(kiln_context *context, uint64_t *counter);

/* failure.c. These turn a driver's error into a status, with a message that starts with `doing`. They also mark the
 * context if its device is lost. */

/* Takes the result of a call. */
kiln_status kn_context_status(kiln_context *context, cl_int error, const char *doing);

/* Takes the result of a call on a queue. A reset can leave that queue dead while a new one works. */
kiln_status kn_enqueue_status(kiln_context *context, cl_command_queue queue, cl_int error, const char *doing);

/* Takes the event state of work that the driver had accepted, or the result of a wait for that work. */
kiln_status kn_execution_status(kiln_context *context, cl_int error, const char *doing);

/* Takes the result of creating or building a program or its kernels. `has_log` tells if the compiler wrote anything. */
kiln_status kn_build_status(kiln_context *context, cl_int error, bool has_log, const char *doing);

#endif
