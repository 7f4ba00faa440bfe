/* Shared with the host: the arguments of the statistics kernels. */
#ifndef KN_CL_STATS_LAYOUT_H
#define KN_CL_STATS_LAYOUT_H

#define STATS_MEAN 1
#define STATS_STDEV 2
#define STATS_MAGNITUDE 4
#define STATS_ALL 7

#define STATS_PARTIAL_BYTES 96 /* the most that a work-group's partial moments take */

#define STATS_SMALL_TENSORS 8 /* the tensors in one launch of stats_of_small, which has an argument for each */
#define STATS_SMALL_BINS 64   /* the most bins that such a tensor may have */

/* A tensor that is one run in memory. Its summary starts at `out_offset`, and its counts follow the summary. */
typedef struct stats_small_tensor {
    int64_t offset;
    int64_t stride;
    int64_t out_offset;
    uint32_t count;
    uint32_t wanted;
    uint32_t bins;
    uint32_t reading; /* the cpu family's `chunk`, or the gpu family's `quads` */
} stats_small_tensor;

typedef struct stats_small_tensors {
    stats_small_tensor of[STATS_SMALL_TENSORS];
} stats_small_tensors;

#endif
