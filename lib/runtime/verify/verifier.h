/* What a context keeps for verification, and how the outcome of a check reaches the application. */
#ifndef KN_RUNTIME_VERIFY_VERIFIER_H
#define KN_RUNTIME_VERIFY_VERIFIER_H

#include "base/memory.h"
#include "runtime/core/queue.h"

#include <kiln/verify.h>

typedef struct kn_verifier {
    kiln_verify_params tolerances;
    uint32_t host_threads;
    atomic_bool has_warned_of_step;

    kn_mutex lock;   /* Guards the fields below. */
    cl_context host; /* The first check of a launch makes this. */
    kn_bytes steps;  /* The counts of kiln_verify_begin, by name. */
} kn_verifier;

/* Sets the context's `verifier` and `verify_every`, once it has its device. */
kiln_status kn_verifier_create(kiln_context *context, const kiln_open_params *params);
void kn_verifier_destroy(kiln_context *context);

/* Refuses bad settings, and fills in `verify_every` from the environment. */
kiln_status kn_verify_resolve(kiln_open_params *params);
kiln_status kn_verify_check_tolerance(const char *op, const char *name, double tolerance);

/* Makes a queue of the host device, which the caller releases. */
kiln_status kn_verifier_host_queue(cl_command_queue *queue, kn_verifier *verifier);

/* Tells whether this thread is between kiln_verify_begin and kiln_verify_end on the queue. */
bool kn_verify_is_in_step(const kn_queue *queue);

/* Ends a read that was begun as KN_UNTIMED, and waits for it. A failure of the queue's work stays to be reported. */
kiln_status kn_verify_await_read(kn_command *command, kn_queue *queue, cl_int error);

/* Counts a check that has come to a verdict, and logs a mismatch. */
void kn_verify_record(kiln_context *context, kiln_status verdict);

/* Takes the outcome of a sampled check, with this thread's message, and returns what its caller is to return. A check
 * that could not be made is logged unless `has_warned` is set, and sets it. */
kiln_status kn_verify_conclude(kn_queue *queue, kiln_status outcome, atomic_bool *has_warned);

#endif
