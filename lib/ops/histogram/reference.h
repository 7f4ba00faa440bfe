/* The reference of the histogram, which follows NumPy 2. Its edges and counts are exact, so it has no bound. */
#ifndef KN_OPS_HISTOGRAM_REFERENCE_H
#define KN_OPS_HISTOGRAM_REFERENCE_H

#include "ops/common/reference.h"

#include <kiln/histogram.h>

enum {
    KN_OUTLIER_KINDS = 3 /* These are the values below the range, those above it, and the NaNs. */
};

/* Sets the least and the greatest finite value. With none, the first is greater than the second. */
void kn_finite_range(double range[2], const kiln_tensor *in, const void *values);

/* Spaces bins + 1 edges evenly over a given range, for data of this type. */
void kn_histogram_reference_spacing(double *edges, size_t bins, kiln_type type, double low, double high);

/* Sets the bins + 1 edges that the params ask for, and adds to the counts and the outliers of each channel. The input
 * is dense. */
void kn_histogram_reference(int64_t *counts, int64_t *outliers, double *edges, size_t bins, const kiln_tensor *in,
                            const void *values, const kiln_histogram_params *params);

#endif
