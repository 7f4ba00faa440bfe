/* Shared with the host. Counters are 32 bits, in several copies that are merged afterwards. A copy has a slot for the
 * values below the range, one for each bin, one for the values above, and one for NaN. */
#ifndef KN_CL_HISTOGRAM_LAYOUT_H
#define KN_CL_HISTOGRAM_LAYOUT_H

#define HISTOGRAM_EXTRA_SLOTS 3
#define HISTOGRAM_LOCAL_SLOTS 4352 /* gpu family: 17 KiB, or sixteen copies of 256 bins */
#define HISTOGRAM_PER_ITEM 16      /* gpu family: values that an item has in flight */
#define HISTOGRAM_WAYS 4           /* cpu family: copies that one item uses in turn, so equal values do not queue */
#define HISTOGRAM_BLOCK 256        /* values that an item of either family takes a multiple of */

typedef struct histogram_counters {
    uint32_t bins;
    uint32_t copies;
    uint32_t pitch; /* slots from one copy to the next */
} histogram_counters;

/* An output of rank 1. */
typedef struct histogram_output {
    int64_t offset;
    int64_t stride;
} histogram_output;

#endif
