/* The state behind a context. */
#ifndef KN_RUNTIME_CONTEXT_H
#define KN_RUNTIME_CONTEXT_H

#include "base/list.h"
#include "base/log.h"
#include "os/os.h"
#include "runtime/device.h"

#include <kiln/context.h>

struct kiln_context {
    /* Fixed once the context is open. */
    kn_device device;
    const kn_cl *cl;
    cl_context handle;
    kiln_launch_hints hints;
    kn_logger logger;
    char *cache_dir; /* NULL if there is no cache */
    kiln_queue *default_queue;

    kn_mutex lock; /* for the rest; never held across a call into the driver */
    kn_link buffers;
    kn_link images;
    kn_link samplers;
    kn_link programs;
    size_t stores_due; /* programs that have a first_queue */
    kiln_counters counters;

    kn_mutex queues_lock; /* held while waiting for all the queues, so that none ends meanwhile */
    kn_link queues;
};

/* Gives a context that is being opened its device, cl and handle. After a failure kiln_close releases what it set. */
typedef kiln_status (*kn_attach_fn)(kiln_context *context, const kiln_open_params *params, const void *user);

/* All of kiln_open but the making of the cl_context. */
kiln_status kn_context_open(kiln_context **context, const kiln_open_params *params, kn_attach_fn attach,
                            const void *user);

/* Adds one to a field of context->counters. */
void kn_count(kiln_context *context, uint64_t *counter);

#endif
