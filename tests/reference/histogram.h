/* The histogram in plain C and in double, on row-major arrays. */
#ifndef KILN_TEST_REFERENCE_HISTOGRAM_H
#define KILN_TEST_REFERENCE_HISTOGRAM_H

#include "support/views.h"

/* As numpy.histogram spaces them for f32 data. */
void reference_edges(float *edges, size_t bins, double low, double high);
void reference_range(double *low, double *high, const float *in, size_t count);
void reference_histogram(int64_t *counts, int64_t outliers[3], const float *edges, size_t bins, const float *in,
                         size_t count);

#endif
