/* Checking the parameters of a training. */
#ifndef KN_SVM_TRAIN_PARAMS_H
#define KN_SVM_TRAIN_PARAMS_H

#include "svm/solver/training_set.h"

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

#endif
