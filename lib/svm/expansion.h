/* A model's decision functions: some vectors, and for each pair of classes a list of weighted ones. */
#ifndef KN_SVM_EXPANSION_H
#define KN_SVM_EXPANSION_H

#include "formats/libsvm_model.h"
#include "svm/device.h"
#include "svm/survey.h"

typedef struct kn_expansion {
    kiln_svm_data vectors; /* the model's, or those below */
    kn_sparse own_vectors;
    kn_bytes lists; /* of svm_list */
    kn_bytes terms; /* of svm_term */
    uint32_t longest_list;
    double weight; /* the sum of the terms' magnitudes */
} kn_expansion;

/* Also takes the survey of the vectors. A linear model becomes one vector for each pair, where that is less to go
 * through. Release both whether or not this succeeds. */
kiln_status kn_expand_model(kn_expansion *expansion, kn_survey *survey, const kn_svm_device *device,
                            const kn_libsvm_model *model);
void kn_expansion_release(kn_expansion *expansion);

#endif
