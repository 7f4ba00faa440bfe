/* The part of a device solver that depends only on the training set and the kernel, and not on the problems. */
#ifndef KN_SVM_SOLVER_DEVICE_LOAD_H
#define KN_SVM_SOLVER_DEVICE_LOAD_H

#include "svm/solver/device_solver.h"

#define KN_LEAST_WORKING_SET 16
#define KN_TILE_BYTES (256 << 20) /* The tiles may take this much on any device. */

/* Makes the solver ready for these params. It keeps what it can of an earlier load of the same set. */
kiln_status kn_device_solver_load(kn_device_solver *solver, kiln_queue *queue, const kn_training_set *set,
                                  const kiln_svm_params *params);

/* Sets the size of the working sets, and all that follows from it. */
void kn_device_solver_limit_working_set(kn_device_solver *solver, uint32_t size);

#endif
