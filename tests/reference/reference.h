/* Each op in plain C and in double, on row-major arrays. */
#ifndef KILN_TEST_REFERENCE_H
#define KILN_TEST_REFERENCE_H

#include "support/views.h"

void reference_max(double *out, shape out_shape, const float *a, shape a_shape, const float *b, shape b_shape);
void reference_softmax(double *out, const float *in, shape of, int axis, bool masked_rows_zero);

/* As numpy.histogram spaces them for f32 data. */
void reference_edges(float *edges, size_t bins, double low, double high);
void reference_range(double *low, double *high, const float *in, size_t count);
void reference_histogram(int64_t *counts, int64_t outliers[3], const float *edges, size_t bins, const float *in,
                         size_t count);

/* `out` comes in with its old contents. */
void reference_matmul(double *out, const float *a, const float *b, size_t m, size_t k, size_t n, double alpha,
                      double beta);

double reference_rbf(const double *u, const double *v, size_t features, double gamma);

#endif
