/* The entry to the solver. It shares problems among the queues of a call, where a device solver works on them, and then
 * verifies the results on the host. A problem's result does not depend on which of two like devices takes it. */
#ifndef KN_SVM_SOLVER_SOLVER_H
#define KN_SVM_SOLVER_SOLVER_H

#include "svm/solver/device_solver.h"
#include "svm/solver/queues.h"

typedef struct kn_solver {
    kn_queues queues;
    kn_device_solver *devices; /* There is one for each queue. */
} kn_solver;

/* Takes this queue and the params' other queues. Release the solver whether or not this succeeds. */
kiln_status kn_solver_init(kn_solver *solver, const char *op, kiln_queue *queue, const kiln_svm_params *params);
void kn_solver_release(kn_solver *solver);

/* Sets up the solutions' problems for these params, and solves them. A problem that stalls is no failure here. Unless
 * the solutions are folds, they are reported to the params' recorder, and then the first queue does all the work.
 *
 * The training set stays on the devices. Until it is unloaded, later calls may differ only in C and gamma. */
kiln_status kn_solve(kn_solver *solver, const kiln_svm_params *params, kn_solution *solutions, size_t count,
                     kn_progress progress);

/* Frees what the devices hold. */
void kn_solver_unload(kn_solver *solver);

/* Fails if a problem has not converged, unless the params allow that. */
kiln_status kn_check_converged(const char *op, const kiln_svm_params *params, const kn_solution *solution);

#endif
