/* The steps of a training that a cross-validation also takes. */
#ifndef KN_SVM_TRAIN_TRAIN_H
#define KN_SVM_TRAIN_TRAIN_H

#include "svm/model/model.h"
#include "svm/solver/solver.h"

/* train.c */

/* Gives how many equal parts a model's progress has. Solving is the first, and its probabilities take the rest. */
uint64_t kn_training_stages(const kiln_svm_params *params);

/* Makes the model of a solution, and fits its probabilities if the params ask for them. It fails if a problem has not
 * converged, unless the params allow that. Destroy the model whether or not this succeeds. */
kiln_status kn_finish_model(kiln_svm_model **model, kn_solver *solver, const kiln_svm_params *params,
                            const kn_solution *solution, kn_progress progress);

/* assemble.c */

/* Makes all of a model but its probabilities and its info. Destroy the model whether or not this succeeds. */
kiln_status kn_model_assemble(kiln_svm_model **model, const kn_solution *solution, const kiln_svm_params *params);

/* probability.c */

/* Sets the sigmoids, the Laplace scale or the density marks of the solution's model. A pair counts as converged only if
 * all its folds have converged too. */
kiln_status kn_fit_probabilities(kiln_svm_model *model, kn_solver *solver, const kiln_svm_params *params,
                                 const kn_solution *solution, kn_progress progress);

#endif
