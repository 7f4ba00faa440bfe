/* Shared with the host: the histogram's counters, and the arguments of its kernels.
 *
 * A slot is a counter of 32 bits. There are several copies of the slots, which are added up afterwards. A copy has a
 * row for each channel, with one slot for the values below the range, one for each bin, one for the values above, and
 * one for NaN.
 *
 * An iterator's operand 0 is the input. The offset of operand 1, modulo the number of channels, is the channel. */
#ifndef KN_CL_HISTOGRAM_LAYOUT_H
#define KN_CL_HISTOGRAM_LAYOUT_H

#define HISTOGRAM_EXTRA_SLOTS 3
#define HISTOGRAM_MAX_CHANNELS 16
#define HISTOGRAM_LOCAL_SLOTS 4352 /* gpu family: 17 KiB, or sixteen copies of 256 bins */
#define HISTOGRAM_ITEM_BYTES 64    /* gpu family: the keys that an item has in flight */
/* cpu family: the copies that one item rotates through, so equal values do not queue */
#define HISTOGRAM_WAYS 8
/* cpu family: slots at the end of a copy, one for each lane, that are never merged */
#define HISTOGRAM_SPARE_SLOTS 16

/* The properties of the input's type that a program's specialisation leaves open. */
typedef struct histogram_type {
    /* For an integer, this is the bit to invert so that its bits, widened with zeros, order as a signed key. */
    uint64_t flip;
    uint32_t bytes;
    uint32_t edge_bytes;
} histogram_type;

/* cpu family: the copies of the slots. */
typedef struct histogram_counters {
    uint32_t bins;
    uint32_t channels;
    uint32_t copies;
    uint32_t pitch; /* slots from one copy to the next */
} histogram_counters;

/* What histogram_prepare leaves for histogram_count. The cpu family has one, which the host fills with INT32_MIN
 * beforehand. The gpu family has one for each group that prepared, with the measurements of that group's edges. */
typedef struct histogram_plan {
    int64_t first; /* the least key within the range */
    int64_t last;  /* the greatest key within the range */
    float scale;   /* bins per unit; a unit is 2^shift */
    int32_t shift;
    /* The keys of two floats: the most that a position is short of an edge that its value passes, and the most that a
     * position is past an edge that its value does not pass. */
    int32_t shortfall;
    int32_t overshoot;
    int32_t passable; /* the number of edges that the greatest key passes */
    /* cpu family: how many sets of copies and how many chunks the items have claimed, counted from INT32_MIN. The third
     * is padding. */
    int32_t claims[3];
} histogram_plan;

typedef struct histogram_output {
    int64_t offset;
    int64_t stride;
    int64_t channel_stride;
} histogram_output;

/* gpu family: the outputs, which the groups add to directly. */
typedef struct histogram_job {
    histogram_output counts_at;
    histogram_output outliers_at;
    histogram_output edges_at;
    uint32_t bins;
    uint32_t channels;
    uint32_t accumulates;
    uint32_t clamps;
    uint32_t carries; /* whether a count may pass 32 bits */
    uint32_t ways;    /* a group's copies of the slots in local memory: a power of two, or 0 if not one fits */
} histogram_job;

#endif
