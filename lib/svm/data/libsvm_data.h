/* Datasets, and LIBSVM's data files, where each line has a label and then index:value pairs. */
#ifndef KN_SVM_DATA_LIBSVM_DATA_H
#define KN_SVM_DATA_LIBSVM_DATA_H

#include "svm/data/sparse.h"

typedef struct kn_libsvm_data {
    kn_sparse features;
    kn_bytes labels; /* double */
} kn_libsvm_data;

struct kiln_svm_dataset {
    kn_libsvm_data contents;
    kiln_svm_data view;
    kiln_svm_dataset_info info;
};

/* Points the info at the contents if `status` is KILN_OK, and otherwise destroys the dataset. Gives the status. */
kiln_status kn_dataset_finish(kiln_svm_dataset **dataset, kiln_status status);

/* With `classes`, each label must be a whole number, and at most KILN_SVM_MAX_CLASSES may differ. Release the data
 * whether or not this succeeds. */
kiln_status kn_libsvm_data_parse(kn_libsvm_data *data, kn_bytes *text, const char *name, bool classes);
void kn_libsvm_data_release(kn_libsvm_data *data);

#endif
