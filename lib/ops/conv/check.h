/* Verification of convolution. */
#ifndef KN_OPS_CONV_CHECK_H
#define KN_OPS_CONV_CHECK_H

#include "ops/common/check.h"

#include <kiln/conv.h>

/* Compares the output that the check has fetched. `weights` are the filters and the bias. */
void kn_conv_compare(kn_op_check *check, const kn_host_tensor weights[2], const kiln_conv_params *params,
                     kiln_conv_algo algo);

#endif
