/* Verification of the matrix product. */
#ifndef KN_OPS_MATMUL_CHECK_H
#define KN_OPS_MATMUL_CHECK_H

#include "ops/common/check.h"

#include <kiln/matmul.h>

/* Compares the output that the check has fetched. Its inputs are a, b and, unless beta is 0, the old output. */
void kn_matmul_compare(kn_op_check *check, const kiln_matmul_params *params);

#endif
