/* Verification of the histogram. */
#ifndef KN_OPS_HISTOGRAM_CHECK_H
#define KN_OPS_HISTOGRAM_CHECK_H

#include "ops/common/check.h"

#include <kiln/histogram.h>

/* Takes the status of queueing the op, and fetches and compares every output. If the counts accumulate, the check's
 * second and third inputs are the counts and the outliers as they were. */
void kn_histogram_compare(kn_op_check *check, kiln_status status, const kiln_tensor *counts,
                          const kiln_histogram_params *params);

#endif
