/* Merges a group's moments, and turns them into the summary, for both families. */
#pragma once

#include "stats/moments.h"

#ifdef VEC
#define merged_in_group(cells, value, type) (value)
#else
#define MERGE_CELLS ((GROUP + 1) / 2)

/* A merge costs far more than a barrier, so this is a tree, and not the two passes of common/reduce.h. At each level
 * the upper half of the remaining items hands its moments to the lower. An item writes only a cell that no other has
 * read. The whole group must call this, and every item gets the result. */
INLINE moments merged_in_group(local moments *cells, moments own, histogram_type type)
{
    uint id = get_local_id(0);
    PLAIN_LOOP
    for (uint left = GROUP / 2; left > 0; left /= 2) {
        if (id >= left && id < 2 * left)
            cells[id % MERGE_CELLS] = own;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < left)
            own = merged(own, cells[(id + left) % MERGE_CELLS], type);
    }
    if (id == 0)
        cells[0] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    return cells[0];
}
#endif

#define NAN_BITS 0x7ff8000000000000l

INLINE long bits_of(soft_double value)
{
    long encoded = soft_encode(value, 8);
    return MIRROR(encoded, LONG_MIN);
}

INLINE soft_double soft_of(number value)
{
#if defined(FLOAT_KEYS) && KEY_BYTES == 8
    return soft_decode(MIRROR(as_long(value), LONG_MIN), 8);
#else
    return soft_decode(MIRROR(as_int(value), INT_MIN), 4);
#endif
}

/* These repeat kiln_stat, whose values are fixed by the ABI. */
enum {
    STAT_COUNT,
    STAT_MIN,
    STAT_MAX,
    STAT_MEAN,
    STAT_STDEV,
    STAT_MAGNITUDE,
    STAT_NAN,
    STAT_INF,
    SUMMARY_LENGTH
};

/* Gives the mean, the standard deviation or the mean magnitude, in the moments' unit. */
INLINE pair moment_of(moments all, uint stat, histogram_type type)
{
    number variance = all.variance.x + all.variance.x / (number)(all.finite - 1);
#ifdef MEAN_LESS_PIVOT
    pair pivot = integer_gap(key_of(0, type), pivot_of(all.bounds, type));
    all.mean = pair_add(pair_add(all.mean, pivot.x), pivot.y);
#endif
    return stat == STAT_MEAN ? all.mean : stat == STAT_STDEV ? (pair)(sqrt(variance), 0) : all.magnitude;
}

/* Gives one entry of the summary, as the bits of a double. */
OUT_OF_LINE long statistic(moments all, uint stat, ulong elements, uint wanted, histogram_type type)
{
    bool known = all.finite > (stat == STAT_STDEV);
    soft_double value;
    if (stat == STAT_MIN || stat == STAT_MAX) {
        value = value_of(stat == STAT_MIN ? inverted(all.bounds.x, type) : all.bounds.y, type);
    } else if (stat >= STAT_MEAN && stat <= STAT_MAGNITUDE) {
        pair moment = moment_of(all, stat, type);
        value = soft_add(soft_of(moment.x), soft_of(moment.y));
        value.exponent += all.unit;
        known = known && (wanted & (stat == STAT_MEAN    ? STATS_MEAN
                                    : stat == STAT_STDEV ? STATS_STDEV
                                                         : STATS_MAGNITUDE));
    } else {
        ulong count = stat == STAT_COUNT ? all.finite : stat == STAT_NAN ? all.nan : elements - all.finite - all.nan;
        value = soft_round(false, count, 0);
        known = true;
    }
    return known ? bits_of(value) : NAN_BITS;
}

/* A work-item owns every GROUPth entry of the summary, which may have any stride. */
INLINE void write_summary(global long *summary, long stride, moments all, ulong elements, uint wanted,
                          histogram_type type)
{
    PLAIN_LOOP
    for (uint stat = get_local_id(0); stat < SUMMARY_LENGTH; stat += GROUP)
        summary[stat * stride] = statistic(all, stat, elements, wanted, type);
}

/* Merges every GROUPth of the partial moments, for one work-item. */
INLINE moments merged_share(const global moments *partials, uint count, histogram_type type)
{
    moments all = no_moments();
    PLAIN_LOOP
    for (uint i = get_local_id(0); i < count; i += GROUP)
        all = merged(all, partials[i], type);
    return all;
}
