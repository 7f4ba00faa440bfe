/* The state behind a model. */
#ifndef KN_SVM_MODEL_H
#define KN_SVM_MODEL_H

#include "formats/libsvm_model.h"
#include "svm/classes.h"

struct kiln_svm_model {
    kn_libsvm_model contents;
    kiln_svm_model_info info;
    kiln_svm_fit *fits; /* for each pair; NULL for a model that was loaded */
};

/* Fills in the info from the contents. */
void kn_model_describe(kiln_svm_model *model);

/* Fills in a model that has its gamma and its fits. `coefficients` has classes - 1 for every point, in the order of a
 * model file; the model takes it, and keeps those of the support vectors. */
kiln_status kn_model_assemble(kiln_svm_model *model, double **coefficients, const kn_classes *classes,
                              const kiln_svm_data *data);

#endif
