/* The last kernel of the statistics, for both families. */
#pragma once

#include "stats/moments.h"

#ifdef VEC
#define merged_in_group(cells, value, type) (value)
#else
#define MERGE_CELLS ((GROUP + 1) / 2)

/* A merge costs far more than a barrier, so this is a tree, and not the two passes of common/reduce.h. At each level
 * the upper half of the remaining items hands its moments to the lower. An item writes only a cell that no other has
 * read. The whole group must call this. Every item gets the bounds, but only the first gets the other moments. */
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
        cells[0].bounds = own.bounds;
    barrier(CLK_LOCAL_MEM_FENCE);
    own.bounds = cells[0].bounds;
    return own;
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

OUT_OF_LINE long bits_in_unit(pair value, int unit)
{
    soft_double sum = soft_add(soft_of(value.x), soft_of(value.y));
    sum.exponent += unit;
    return bits_of(sum);
}

/* The summary has the bits of doubles, in the order of kiln_stat. */
OUT_OF_LINE void write_summary(global long *summary, long stride, moments all, ulong elements, uint wanted,
                               histogram_type type)
{
    bool any = all.finite > 0;
    number variance = all.variance.x + all.variance.x / (number)(all.finite - 1);
    pair mean = all.mean;
#ifdef MEAN_LESS_PIVOT
    pair pivot = integer_gap(key_of(0, type), pivot_of(all.bounds, type));
    mean = pair_add(pair_add(mean, pivot.x), pivot.y);
#endif
    summary[0] = bits_of(soft_round(false, all.finite, 0));
    summary[stride] = any ? bits_of(value_of(inverted(all.bounds.x, type), type)) : NAN_BITS;
    summary[2 * stride] = any ? bits_of(value_of(all.bounds.y, type)) : NAN_BITS;
    summary[3 * stride] = any && (wanted & STATS_MEAN) ? bits_in_unit(mean, all.unit) : NAN_BITS;
    summary[4 * stride] =
        all.finite > 1 && (wanted & STATS_STDEV) ? bits_in_unit((pair)(sqrt(variance), 0), all.unit) : NAN_BITS;
    summary[5 * stride] = any && (wanted & STATS_MAGNITUDE) ? bits_in_unit(all.magnitude, all.unit) : NAN_BITS;
    summary[6 * stride] = bits_of(soft_round(false, all.nan, 0));
    summary[7 * stride] = bits_of(soft_round(false, elements - all.finite - all.nan, 0));
}

/* One group merges all the partial moments, and a work-item owns every GROUPth of them. The first item writes the
 * summary, with any stride, and the bounds, which histogram_prepare reads. */
GROUP_KERNEL void stats_finish(global long *summary, histogram_output at, global key2 *bounds,
                               const global moments *partials, uint partial_count, ulong elements, uint wanted,
                               histogram_type type)
{
#ifndef VEC
    local moments cells[MERGE_CELLS];
#endif
    moments all = no_moments();
    PLAIN_LOOP
    for (uint i = get_local_id(0); i < partial_count; i += GROUP)
        all = merged(all, partials[i], type);
    all = merged_in_group(cells, all, type);
    if (get_local_id(0) != 0)
        return;
    *bounds = all.bounds;
    write_summary(summary + at.offset, at.stride, all, elements, wanted, type);
}
