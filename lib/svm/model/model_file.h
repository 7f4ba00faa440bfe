/* A model's file: LIBSVM's own, or a self-contained one, which has columns and scaling before that. */
#ifndef KN_SVM_MODEL_MODEL_FILE_H
#define KN_SVM_MODEL_MODEL_FILE_H

#include "svm/data/libsvm_range.h"
#include "svm/model/libsvm_model.h"
#include "svm/model/schema.h"

/* What makes features ready for LIBSVM's model. All zeros is nothing. */
typedef struct kn_preamble {
    kn_schema schema;
    bool scales;
    kn_libsvm_range range; /* never of the labels */
} kn_preamble;

/* Release both whether or not this succeeds. */
kiln_status kn_model_file_parse(kn_preamble *preamble, kn_libsvm_model *model, kn_bytes *text, const char *name);
kiln_status kn_model_file_print(kn_bytes *text, const kn_preamble *preamble, const kn_libsvm_model *model);
void kn_preamble_release(kn_preamble *preamble);

#endif
