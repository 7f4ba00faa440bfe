/* Checking the device's solutions against kernel values from the host, and going on there where they fail. */
#ifndef KN_SVM_SOLVER_VERIFY_H
#define KN_SVM_SOLVER_VERIFY_H

#include "svm/solver/host_problem.h"

/* `common` has all but the problem and what follows from it. The folds of a cross-validation or of the probabilities
 * give only predictions, and so may be less exact than a model. */
kiln_status kn_verify(const kn_host_problem *common, kn_problem *const *problems, size_t count, bool are_folds);

#endif
