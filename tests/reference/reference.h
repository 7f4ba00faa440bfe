/* The matrix product in plain C and in double, on row-major arrays. */
#ifndef KILN_TEST_REFERENCE_H
#define KILN_TEST_REFERENCE_H

#include "support/views.h"

/* `out` comes in with its old contents. */
void reference_matmul(double *out, const float *a, const float *b, size_t m, size_t k, size_t n, double alpha,
                      double beta);

#endif
