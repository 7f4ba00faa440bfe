/* Shared with the host. */
#ifndef KN_CL_STATS_LAYOUT_H
#define KN_CL_STATS_LAYOUT_H

#define STATS_MEAN 1
#define STATS_STDEV 2
#define STATS_MAGNITUDE 4
#define STATS_ALL 7

#define STATS_PARTIAL_BYTES 96 /* that a work-group leaves, at the most */

#define STATS_SMALL_TENSORS 8 /* in one launch of stats_of_small, which has an argument for each */
#define STATS_SMALL_BINS 64   /* at the most */

/* A tensor that is one run in memory. Its summary starts at `out_offset`, and its counts follow that. */
typedef struct stats_small_tensor {
    int64_t offset;
    int64_t stride;
    int64_t out_offset;
    uint32_t count;
    uint32_t wanted;
    uint32_t bins;
    uint32_t reading; /* the family's: `chunk` or `quads` */
} stats_small_tensor;

typedef struct stats_small_tensors {
    stats_small_tensor of[STATS_SMALL_TENSORS];
} stats_small_tensors;

#endif
