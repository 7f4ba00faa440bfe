/* Softmax in plain C and in double, on row-major arrays. */
#ifndef KILN_TEST_REFERENCE_SOFTMAX_H
#define KILN_TEST_REFERENCE_SOFTMAX_H

#include "support/views.h"

void reference_softmax(double *out, const float *in, shape of, int axis, bool masked_rows_zero);

#endif
