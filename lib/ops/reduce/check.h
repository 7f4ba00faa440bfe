/* Verification of the reductions. */
#ifndef KN_OPS_REDUCE_CHECK_H
#define KN_OPS_REDUCE_CHECK_H

#include "ops/common/check.h"

#include <kiln/reduce.h>

/* Compares the output that the check has fetched. */
void kn_reduce_compare(kn_op_check *check, const bool is_reduced[KILN_MAX_RANK], kiln_reduction op, bool last_tie);

#endif
