/* Shared with the host. Counters are 32 bits, in several copies that are merged afterwards. A copy has a row of slots
 * for each channel: one for the values below the range, one for each bin, one for the values above, and one for NaN.
 *
 * In a walk, operand 0 is the input, and the offset of operand 1, modulo the number of channels, is the channel. */
#ifndef KN_CL_HISTOGRAM_LAYOUT_H
#define KN_CL_HISTOGRAM_LAYOUT_H

#define HISTOGRAM_EXTRA_SLOTS 3
#define HISTOGRAM_MAX_CHANNELS 16
#define HISTOGRAM_LOCAL_SLOTS 4352 /* gpu family: 17 KiB, or sixteen copies of 256 bins */
#define HISTOGRAM_PER_ITEM 16      /* gpu family: values that an item has in flight */
#define HISTOGRAM_WAYS 8           /* cpu family: copies that one item uses in turn, so equal values do not queue */
#define HISTOGRAM_SPARE_SLOTS 16   /* cpu family: at the end of a copy, one for each lane; they are never merged */

/* What a program's specialization leaves open about the type of the input. */
typedef struct histogram_type {
    uint64_t flip; /* of an integer: the bit to invert, so that its bits, widened with zeros, order as a signed key */
    uint32_t bytes;
    uint32_t edge_bytes;
} histogram_type;

typedef struct histogram_counters {
    uint32_t bins;
    uint32_t channels;
    uint32_t copies;
    uint32_t pitch; /* slots from one copy to the next */
} histogram_counters;

/* What histogram_prepare leaves for histogram_count. The host fills it with INT32_MIN beforehand. */
typedef struct histogram_plan {
    int64_t first; /* the least key within the range */
    int64_t last;  /* the greatest */
    float scale;   /* bins per unit; a unit is 2^shift */
    int32_t shift;
    int32_t shortfall; /* the key of a float: the most that a position is short of an edge that its value passes */
    int32_t overshoot; /* the same: the most that a position is past an edge that its value does not pass */
    int32_t passable;  /* the edges that the greatest key passes */
    int32_t claims[3]; /* cpu family: how many owners and chunks items have taken, from INT32_MIN; and padding */
} histogram_plan;

typedef struct histogram_output {
    int64_t offset;
    int64_t stride;
    int64_t channel_stride;
} histogram_output;

#endif
