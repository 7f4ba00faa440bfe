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
    unsigned number; /* from 1, for a trace */

    kn_mutex lock;  /* for the rest */
    cl_int failure; /* the first error of queued work */
    bool no_wait;
    uint64_t commands;
    cl_event milestone;
    uint64_t scratch_bytes;
    kiln_buffer *scratch[KN_SCRATCH_SLOTS]; /* those not on loan */
};

/* A command on its way to the driver. */
typedef struct kn_command {
    kiln_queue *queue;
    kn_activity activity;
    const char *name;
    double queued;
    bool is_milestone;
    cl_event event;
} kn_command;

/* Gives the event argument for the driver's call, and the second takes that call's result. */
cl_event *kn_command_begin(kn_command *command, kiln_queue *queue, kn_activity activity, const char *name);
kiln_status kn_command_end(kn_command *command, cl_int error, bool blocking);

/* What an error means when it comes from work that was already queued. */
cl_int kn_late_error(cl_int error);
void kn_queue_note_failure(kiln_queue *queue, cl_int error);

/* Makes a queue, and gives it to the context. It takes over one reference to the handle, which it releases if it
 * fails. */
kiln_status kn_queue_register(kiln_context *context, kiln_queue **queue, cl_command_queue handle);

/* Fails as kn_context_check does, and if earlier work on the queue has failed. */
kiln_status kn_queue_check(kiln_queue *queue, const char *op);

/* The status of a call that waited for the queue. If the error is that of earlier work, it sticks. */
kiln_status kn_queue_waited(kiln_queue *queue, cl_int error, const char *op);

void kn_scratch_empty(kiln_queue *queue);

void kn_queues_finish(kiln_context *context);
void kn_queues_destroy(kiln_context *context);

#endif
