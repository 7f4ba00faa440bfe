/* Verification of a tensor's statistics. */
#ifndef KN_OPS_STATS_CHECK_H
#define KN_OPS_STATS_CHECK_H

#include "ops/common/check.h"

#include <kiln/stats.h>

/* Compares the summary that the check has fetched. The flags are those of kiln_stats. */
void kn_stats_compare(kn_op_check *check, unsigned flags);

#endif
