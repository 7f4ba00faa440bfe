/* Reductions in plain C, on a row-major array. */
#ifndef KILN_TEST_REFERENCE_REDUCE_H
#define KILN_TEST_REFERENCE_REDUCE_H

#include "support/numbers.h"
#include "support/views.h"

/* What a reduction says of one output: its sums, or its best element. */
typedef struct reduced {
    size_t count;
    long double sum; /* of floats */
    long double magnitudes;
    uint64_t integer_sum;
    size_t best_at;    /* in the array */
    int64_t best_rank; /* among this output's elements */
} reduced;

/* `outputs` start as zeros. */
void reference_reduce(reduced *outputs, const void *in, kiln_type type, shape of, const bool *is_reduced,
                      kiln_reduction op, bool last_tie);

#endif
