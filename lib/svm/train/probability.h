/* Getting the decision values that a model's probabilities are fitted to. */
#ifndef KN_SVM_TRAIN_PROBABILITY_H
#define KN_SVM_TRAIN_PROBABILITY_H

#include "svm/model/model.h"
#include "svm/solver/solver.h"

/* Sets the sigmoids, the Laplace scale or the density marks of the solution's model. A pair of which a fold
 * stalls has not converged. */
kiln_status kn_fit_probabilities(kiln_svm_model *model, kn_solver *solver, const kn_solution *solution,
                                 kn_stretch stretch);

#endif
