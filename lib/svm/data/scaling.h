/* Mapping features and labels linearly onto an interval, with the results and the range files of svm-scale. */
#ifndef KN_SVM_DATA_SCALING_H
#define KN_SVM_DATA_SCALING_H

#include "svm/data/sparse.h"

/* Start from {0}. It owns the array that the info points to. */
struct kiln_svm_scaling {
    kiln_svm_scaling_info info;
};

/* Measures the ranges that kiln_svm_params.scale asks for. Release the scaling whether or not this succeeds. */
kiln_status kn_measure_for_training(kiln_svm_scaling *scaling, const kn_sparse *rows);

/* Release `scaled` whether or not this succeeds. */
kiln_status kn_scale_all(kn_sparse *scaled, const kiln_svm_data *data, const kiln_svm_scaling *scaling);

void kn_scaling_release(kiln_svm_scaling *scaling);

/* These three are in range_file.c. The first reads a whole range file, and the second one that stands within another
 * file, up to a line with the word `last`. Release the scaling whether or not they succeed. */
kiln_status kn_scaling_parse(kiln_svm_scaling *scaling, kn_bytes *text, const char *name);
kiln_status kn_scaling_scan(kiln_svm_scaling *scaling, kn_scanner *scanner, const char *last);
void kn_scaling_print(kn_bytes *text, const kiln_svm_scaling *scaling);

#endif
