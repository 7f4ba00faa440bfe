/* The state behind a queue. */
#ifndef KN_RUNTIME_QUEUE_H
#define KN_RUNTIME_QUEUE_H

#include "runtime/context.h"

#include <kiln/buffer.h>

enum {
    KN_SCRATCH_SLOTS = 8
};

struct kiln_queue {
    kn_link link;
    kiln_context *context;
    cl_command_queue handle;

    kn_mutex lock;                          /* for the rest */
    cl_int failure;                         /* the first error of queued work */
    kiln_buffer *scratch[KN_SCRATCH_SLOTS]; /* those not on loan */
};

/* Makes a queue, and gives it to the context. It takes over one reference to the handle, which it releases if it
 * fails. */
kiln_status kn_queue_register(kiln_context *context, kiln_queue **queue, cl_command_queue handle);

/* Fails if the queue is NULL, or if earlier work on it has failed. */
kiln_status kn_queue_check(kiln_queue *queue, const char *op);

/* The status of a call that waited for the queue. An error may be that of any earlier work, so it sticks. */
kiln_status kn_queue_waited(kiln_queue *queue, cl_int error, const char *op);

void kn_queues_finish(kiln_context *context);
void kn_queues_destroy(kiln_context *context);

#endif
