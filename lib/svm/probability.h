/* Getting the decision values that a model's probabilities are fitted to. */
#ifndef KN_SVM_PROBABILITY_H
#define KN_SVM_PROBABILITY_H

#include "formats/libsvm_model.h"
#include "svm/solver.h"

/* Sets the sigmoids, the Laplace scale or the density marks of the solution's model. */
kiln_status kn_fit_probabilities(kn_libsvm_model *model, kn_solver *solver, const kn_solution *solution,
                                 kn_stretch stretch);

#endif
