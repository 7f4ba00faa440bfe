/* Solving problems of one training set on one queue, in waves. A problem's result does not depend on the others. */
#ifndef KN_SVM_SOLVER_LANE_H
#define KN_SVM_SOLVER_LANE_H

#include "svm/solver/recording.h"
#include "svm/solver/wave.h"

/* Start with the first four fields, which must outlive it. It must not be moved. */
typedef struct kn_lane {
    const char *op;
    kiln_queue *queue;
    const kn_training_set *set;
    const kiln_svm_params *params;
    bool loaded;
    kn_engine engine;
} kn_lane;

typedef struct kn_backlog {
    kn_problem **problems; /* which get reordered */
    size_t count;
    kn_recording *recording; /* or NULL */
    kiln_progress_fn progress;
    void *progress_user;
} kn_backlog;

/* It puts the set on the device even if there is nothing to solve, for what that refuses. */
kiln_status kn_lane_solve(kn_lane *lane, const kn_backlog *work);

/* Frees what the device holds. */
void kn_lane_unload(kn_lane *lane);

#endif
