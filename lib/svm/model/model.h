/* The state behind a model. */
#ifndef KN_SVM_MODEL_MODEL_H
#define KN_SVM_MODEL_MODEL_H

#include "svm/model/model_file.h"

#include <stdatomic.h>

struct kiln_svm_model {
    atomic_uint sharers; /* the predictors that hold it, besides its owner */
    kn_preamble preamble;
    kn_libsvm_model contents;
    kiln_svm_model_info info;
    kiln_svm_fit *fits; /* for each pair; NULL for a model that was loaded */
    /* For each support vector, the number of its training row, from 0; NULL for a model that was loaded. */
    uint64_t *support_rows;
};

/* Fills in the info from the contents. */
void kn_model_describe(kiln_svm_model *model);

/* Gives another handle of the model, which kiln_svm_model_destroy ends. */
kiln_svm_model *kn_model_share(const kiln_svm_model *model);

#endif
