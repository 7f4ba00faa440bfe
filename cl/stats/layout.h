/* Shared with the host. */
#ifndef KN_CL_STATS_LAYOUT_H
#define KN_CL_STATS_LAYOUT_H

#define STATS_MEAN 1
#define STATS_STDEV 2
#define STATS_MAGNITUDE 4

#define STATS_PARTIAL_BYTES 96 /* that a work-group leaves, at the most */

#endif
