/* The reference of a tensor's statistics, in two passes, with the bounds that <kiln/stats.h> states. */
#ifndef KN_OPS_STATS_REFERENCE_H
#define KN_OPS_STATS_REFERENCE_H

#include "ops/common/reference.h"

#include <kiln/stats.h>

/* The input is dense. */
void kn_stats_reference(double summary[KILN_SUMMARY_LENGTH], const kiln_tensor *in, const void *values);

/* Gives one statistic of such a summary with its bound, for data of this type. */
kn_expected kn_stats_expected(const double summary[KILN_SUMMARY_LENGTH], kiln_stat stat, kiln_type type);

#endif
