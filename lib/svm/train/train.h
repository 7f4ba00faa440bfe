/* The steps of a training that a cross-validation also takes. */
#ifndef KN_SVM_TRAIN_TRAIN_H
#define KN_SVM_TRAIN_TRAIN_H

#include "svm/model/model.h"
#include "svm/solver/solver.h"

/* params.c */

/* Copies and checks the caller's struct, and clears the fields that its kernel has no use for. */
kiln_status kn_svm_take_params(const char *op, kiln_svm_params *taken, const kiln_svm_params *given);

kiln_status kn_svm_check_c(const char *op, double c);
kiln_status kn_svm_check_gamma(const char *op, double gamma);

static inline bool kn_type_has_c(kiln_svm_type type)
{
    return type == KILN_SVM_C_SVC || kiln_svm_is_regression(type);
}

/* Gives gamma itself, or the value that KILN_SVM_GAMMA_AUTO stands for. */
double kn_svm_resolve_gamma(double gamma, const kn_training_set *set);

/* Checks that C times the weights is within range, and that the classes' weights allow a nu-SVC's nu. */
kiln_status kn_svm_check_weights(const char *op, const kiln_svm_params *params, const kn_training_set *set);

/* train.c */

/* Gives how many equal parts a model's progress has. Solving is the first, and its probabilities take the rest. */
uint64_t kn_training_stages(const kiln_svm_params *params);

/* Makes the model of a solution, and fits its probabilities if the params ask for them. It fails if a problem has not
 * converged, unless the params allow that. Destroy the model whether or not this succeeds. */
kiln_status kn_finish_model(kiln_svm_model **model, kn_solver *solver, const kiln_svm_params *params,
                            const kn_solution *solution, kn_progress progress);

/* placement.c */

/* Gives a new queue of the host device if that would train on this set sooner than the queue's GPU, and otherwise NULL.
 * A job that is shared with other queues stays where it is. */
kiln_status kn_place_training(kiln_queue **on_host, const char *op, kiln_queue *queue, const kn_training_set *set,
                              size_t other_queue_count);

/* assemble.c */

/* Makes all of a model but its probabilities and its info. Destroy the model whether or not this succeeds. */
kiln_status kn_model_assemble(kiln_svm_model **model, const kn_solution *solution, const kiln_svm_params *params);

/* probability.c */

/* Sets the sigmoids, the Laplace scale or the density marks of the solution's model. A pair counts as converged only if
 * all its folds have converged too. */
kiln_status kn_fit_probabilities(kiln_svm_model *model, kn_solver *solver, const kiln_svm_params *params,
                                 const kn_solution *solution, kn_progress progress);

#endif
