/* LIBSVM's data files: a label, then index:value pairs, on each line. */
#ifndef KN_SVM_DATA_LIBSVM_DATA_H
#define KN_SVM_DATA_LIBSVM_DATA_H

#include "svm/data/sparse.h"

typedef struct kn_libsvm_data {
    kn_sparse features;
    kn_bytes labels; /* double */
} kn_libsvm_data;

/* With `classes`, each label must be a whole number, and at most KILN_SVM_MAX_CLASSES may differ. Release the data
 * whether or not this succeeds. */
kiln_status kn_libsvm_data_parse(kn_libsvm_data *data, kn_bytes *text, const char *name, bool classes);
void kn_libsvm_data_release(kn_libsvm_data *data);

/* Whether a model file can hold this label of a class. */
bool kn_is_class_label(double label);

#endif
