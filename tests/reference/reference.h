/* Each op in plain C and in double, on row-major arrays. */
#ifndef KILN_TEST_REFERENCE_H
#define KILN_TEST_REFERENCE_H

#include "support/views.h"

void reference_max(double *out, shape out_shape, const float *a, shape a_shape, const float *b, shape b_shape);

/* `out` comes in with its old contents. */
void reference_matmul(double *out, const float *a, const float *b, size_t m, size_t k, size_t n, double alpha,
                      double beta);

double reference_rbf(const double *u, const double *v, size_t features, double gamma);

#endif
