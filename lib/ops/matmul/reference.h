/* The reference of the matrix product, one result at a time. */
#ifndef KN_OPS_MATMUL_REFERENCE_H
#define KN_OPS_MATMUL_REFERENCE_H

#include "ops/common/reference.h"

#include <kiln/matmul.h>

/* Gives the result with this row-major index, whose old value is `old`. The bound holds for seeded operands from -1 to
 * 1, and for factors that keep a result about as large as theirs. */
kn_expected kn_matmul_reference(size_t index, const kiln_tensor *a, const float *a_values, const kiln_tensor *b,
                                const float *b_values, double old, const kiln_matmul_params *params);

/* The same, with the bound that holds for any operands. */
kn_expected kn_matmul_worst_case(size_t index, const kiln_tensor *a, const float *a_values, const kiln_tensor *b,
                                 const float *b_values, double old, const kiln_matmul_params *params);

#endif
