/* The queues of one call, as the workers of a scheduler. A queue that fails is left out for the rest of the call. */
#ifndef KN_SVM_SOLVER_QUEUES_H
#define KN_SVM_SOLVER_QUEUES_H

#include "base/scheduler.h"

#include <kiln/svm.h>

typedef struct kn_queues {
    const char *op;
    kiln_queue **at; /* The call's own queue is first, and the params' other queues follow. */
    bool *retired;
    size_t count;
} kn_queues;

/* Release the queues whether or not this succeeds. */
kiln_status kn_queues_init(kn_queues *queues, const char *op, kiln_queue *queue, const kiln_svm_params *params);
void kn_queues_release(kn_queues *queues);

/* A chunk's worker is the index of its queue. A single queue works on the calling thread, a whole period at a time. */
kiln_status kn_queues_share(kn_queues *queues, const kn_work *work);

#endif
