/* Verification of the elementwise ops and of conversion. */
#ifndef KN_OPS_ELEMENTWISE_CHECK_H
#define KN_OPS_ELEMENTWISE_CHECK_H

#include "ops/common/check.h"

#include <kiln/elementwise.h>

/* These compare the output that the check has fetched. An `op` of 0 stands for conversion. */
void kn_elementwise_compare(kn_op_check *check, kiln_elementwise_op op);

/* The scales and the zero points are those of the output and the two inputs. */
void kn_quantized_compare(kn_op_check *check, kiln_elementwise_op op, const float scales[3],
                          const float zero_points[3]);

#endif
