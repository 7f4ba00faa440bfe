/* Solving the problems of some solutions, on one queue or several. A problem's result does not depend on which of two
 * like devices takes it. */
#ifndef KN_SVM_SOLVER_SOLVER_H
#define KN_SVM_SOLVER_SOLVER_H

#include "svm/solver/lane.h"
#include "svm/solver/queues.h"
#include "svm/solver/solution.h"

/* A part of a whole job, which runs from 0 to 1. */
typedef struct kn_stretch {
    double from;
    double to;
} kn_stretch;

/* Parts `first` up to `end`, of `count` equal ones. */
static inline kn_stretch kn_part_of(kn_stretch whole, uint64_t first, uint64_t end, uint64_t count)
{
    double step = (whole.to - whole.from) / (double)count;
    return (kn_stretch){whole.from + step * (double)first, whole.from + step * (double)end};
}

typedef struct kn_solver {
    const char *op;
    const kn_training_set *set;
    const kiln_svm_params *params;
    kn_queues queues;
    kn_lane *lanes; /* one for each of its members */
    double done;
    kn_recording recording; /* with a recorder, the call's own queue does all the work */
} kn_solver;

/* The set and the params must outlive the solver. Release it whether or not this succeeds. */
kiln_status kn_solver_init(kn_solver *solver, const char *op, kiln_queue *queue, const kn_training_set *set,
                           const kiln_svm_params *params);
void kn_solver_release(kn_solver *solver);

/* Frees what the devices hold. It must be called when gamma changes. */
void kn_solver_unload(kn_solver *solver);

/* Poses the solutions' problems for the params as they now are, and solves them. One that stalls is no failure here. */
kiln_status kn_solve(kn_solver *solver, kn_solution *solutions, size_t count, kn_stretch stretch);

/* Fails if a problem stalled, unless the params allow that. */
kiln_status kn_solver_check(const kn_solver *solver, const kn_solution *solution);

/* Reports progress, which never goes back. */
kiln_status kn_solver_report(kn_solver *solver, double done);

#endif
