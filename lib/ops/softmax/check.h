/* Verification of softmax and its gradient. */
#ifndef KN_OPS_SOFTMAX_CHECK_H
#define KN_OPS_SOFTMAX_CHECK_H

#include "ops/common/check.h"

#include <kiln/softmax.h>

/* Compares the output that the check has fetched. The check's second input is dy, if it has one. */
void kn_softmax_compare(kn_op_check *check, int axis, unsigned flags);

#endif
