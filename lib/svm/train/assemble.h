/* From a solution to a model. */
#ifndef KN_SVM_TRAIN_ASSEMBLE_H
#define KN_SVM_TRAIN_ASSEMBLE_H

#include "svm/model/model.h"
#include "svm/solver/solution.h"

/* Whether both of a problem's classes have rows, so that the model has its pair. */
static inline bool kn_is_in_model(const kn_solution *solution, const kn_problem *problem)
{
    return solution->class_weights[problem->sides[0].block] > 0 && solution->class_weights[problem->sides[1].block] > 0;
}

/* Makes all but the probabilities and the info. Destroy the model whether or not this succeeds. */
kiln_status kn_model_assemble(kiln_svm_model **model, const kn_solution *solution, const kiln_svm_params *params);

#endif
