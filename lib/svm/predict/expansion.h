/* A model's decision functions: some vectors, and for each pair of classes a list of weighted ones. */
#ifndef KN_SVM_PREDICT_EXPANSION_H
#define KN_SVM_PREDICT_EXPANSION_H

#include "svm/kernel/device.h"
#include "svm/kernel/survey.h"
#include "svm/model/libsvm_model.h"

/* How the errors of its kernel values add up in a pair's sum. */
typedef struct kn_pair_weights {
    double length; /* the Euclidean norm of the weights */
    double reach;  /* see kn_error_reach */
} kn_pair_weights;

typedef struct kn_expansion {
    kiln_svm_data vectors; /* the model's, or those below */
    kn_sparse own_vectors;
    kn_bytes lists; /* of svm_list */
    kn_bytes terms; /* of svm_term */
    kn_bytes pair_weights;
    double total;   /* of the magnitudes of the weights in the list that is being made */
    double squares; /* likewise */
    uint32_t longest_list;
    double weight; /* the sum of the terms' magnitudes */
} kn_expansion;

/* Also takes the survey of the vectors. A linear model becomes one vector for each pair, where that is less to go
 * through. Release both whether or not this succeeds. */
kiln_status kn_expand_model(kn_expansion *expansion, kn_survey *survey, const kn_svm_device *device,
                            const kn_libsvm_model *model);
void kn_expansion_release(kn_expansion *expansion);

#endif
