/* Mapping features and labels linearly onto an interval, with svm-scale's results. */
#ifndef KN_SVM_DATA_SCALING_H
#define KN_SVM_DATA_SCALING_H

#include "svm/data/indices.h"

#include "svm/data/libsvm_data.h"
#include "svm/data/libsvm_range.h"

/* Both set what the range has seen, and leave its targets. An absent feature counts as 0. */
kiln_status kn_measure_features(kn_libsvm_range *range, const kn_sparse *rows);
void kn_measure_labels(kn_libsvm_range *range, const kn_libsvm_data *data);

/* A value beyond what was seen lands beyond the target, and may not be finite. */
double kn_scale_label(const kn_libsvm_range *range, double label);

typedef struct kn_feature {
    int32_t index;
    double value;
} kn_feature;

typedef struct kn_scaler {
    const kn_libsvm_range *range;
    kn_directory directory;
    kn_feature *fills; /* the features that are not 0 once an absent value is scaled, with that value */
    size_t fill_count;
    struct kn_ranged_value *gathered; /* scratch for one row */

    kn_feature *row; /* the last that was scaled, without its zeros */
    size_t row_count;
    uint64_t dropped; /* values so far, other than 0, of features that the range lacks */
    int32_t first_dropped_index;
} kn_scaler;

/* The range must outlive it. Release it whether or not this succeeds. */
kiln_status kn_scaler_init(kn_scaler *scaler, const kn_libsvm_range *range);
void kn_scaler_release(kn_scaler *scaler);

void kn_scale_row(kn_scaler *scaler, const kiln_svm_data *data, uint64_t row);

/* The ranges of kiln_svm_params.scale. */
kiln_status kn_measure_for_training(kn_libsvm_range *range, const kn_sparse *rows);

/* Release `scaled` whether or not this succeeds. */
kiln_status kn_scale_all(kn_sparse *scaled, const kiln_svm_data *data, const kn_libsvm_range *range);

#endif
