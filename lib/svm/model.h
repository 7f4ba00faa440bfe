/* The state behind a model. */
#ifndef KN_SVM_MODEL_H
#define KN_SVM_MODEL_H

#include "formats/model_file.h"

struct kiln_svm_model {
    kn_preamble preamble;
    kn_libsvm_model contents;
    kiln_svm_model_info info;
    kiln_svm_fit *fits; /* for each pair; NULL for a model that was loaded */
};

/* Fills in the info from the contents. */
void kn_model_describe(kiln_svm_model *model);

#endif
