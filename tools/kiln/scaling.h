/* Mapping features and labels linearly onto an interval, with svm-scale's results. It knows no file or option. */
#ifndef KILN_CLI_SCALING_H
#define KILN_CLI_SCALING_H

#include "indices.h"

#include "formats/libsvm_data.h"
#include "formats/libsvm_range.h"

/* Both set what the range has seen, and leave its targets. An absent feature counts as 0. */
kiln_status cli_measure_features(kn_libsvm_range *range, const kn_sparse *rows);
void cli_measure_labels(kn_libsvm_range *range, const kn_libsvm_data *data);

/* A value beyond what was seen lands beyond the target, and may not be finite. */
double cli_scale_label(const kn_libsvm_range *range, double label);

typedef struct cli_feature {
    int32_t index;
    double value;
} cli_feature;

typedef struct cli_scaler {
    const kn_libsvm_range *range;
    cli_directory directory;
    cli_feature *fills; /* the features that are not 0 once an absent value is scaled, with that value */
    size_t fill_count;
    struct cli_ranged_value *gathered; /* scratch for one row */

    cli_feature *row; /* the last that was scaled, without its zeros */
    size_t row_count;
    uint64_t dropped; /* values so far, other than 0, of features that the range lacks */
    int32_t first_dropped_index;
} cli_scaler;

/* The range must outlive it. Release it whether or not this succeeds. */
kiln_status cli_scaler_init(cli_scaler *scaler, const kn_libsvm_range *range);
void cli_scaler_release(cli_scaler *scaler);

void cli_scale_row(cli_scaler *scaler, const kn_sparse *rows, uint64_t row);

#endif
