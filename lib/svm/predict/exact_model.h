/* Evaluating a model on the host, in double or wider. cl/svm/decide.cl has the same rules for floats. */
#ifndef KN_SVM_PREDICT_EXACT_MODEL_H
#define KN_SVM_PREDICT_EXACT_MODEL_H

#include "svm/kernel/exact.h"
#include "svm/model/libsvm_model.h"

typedef struct kn_exact_model {
    const kn_libsvm_model *model;
    kn_exact_kernel kernel;
    kiln_svm_data vectors;
    uint64_t *starts; /* The first vector of each class, and then the number of vectors. */
} kn_exact_model;

static inline kn_svm_kernel kn_kernel_of_model(const kn_libsvm_model *model)
{
    return (kn_svm_kernel){model->kernel, model->degree, model->gamma, model->coef0};
}

/* The model must outlive the result. Release that whether or not this succeeds. */
kiln_status kn_exact_model_init(kn_exact_model *exact, const kn_libsvm_model *model);
void kn_exact_model_release(kn_exact_model *exact);

/* Gives the decision value for the pair of classes one < other. Unless `values` is NULL, it caches the sample's kernel
 * value with each vector for the next pair, and has NaN for those that are not known yet. */
double kn_exact_decision(const kn_exact_model *exact, size_t one, size_t other, const kiln_svm_data *samples,
                         uint64_t sample, kn_dd *values);

/* Gives the label with the most votes, or a regression's one decision value. */
double kn_voted_label(const kn_libsvm_model *model, const double *decisions);

/* Gives the label, and leaves the probabilities at the start of `room`, which has kn_probability_room doubles. */
double kn_most_probable(double *room, const kn_libsvm_model *model, const double *decisions);

static inline size_t kn_probability_room(size_t classes)
{
    return 3 * classes + kn_pair_count(classes);
}

#endif
