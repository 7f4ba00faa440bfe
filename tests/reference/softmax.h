/* Softmax and its gradient in plain C, on row-major arrays. The sums are in long double, so as to judge f64. */
#ifndef KILN_TEST_REFERENCE_SOFTMAX_H
#define KILN_TEST_REFERENCE_SOFTMAX_H

#include "support/views.h"

/* A result, and what its error is relative to, as kiln/softmax.h has it. */
typedef struct softmax_answer {
    double value;
    double magnitude;
} softmax_answer;

/* The gradient if there is a `dy`. The caller frees the result. */
softmax_answer *reference_softmax(const double *in, const double *dy, shape of, int axis, unsigned flags);

/* Whether an element of this type is as close as kiln/softmax.h promises. */
bool softmax_is_close(kiln_type type, double got, softmax_answer expected);

#endif
