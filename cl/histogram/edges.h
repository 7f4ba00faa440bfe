/* The kernels before and after counting, for both families. A work-item owns `chunk` consecutive slots. */
#include "histogram/layout.h"
#include "histogram/soft_double.h"

/* The data's range is kept as two order keys that only ever rise: that of -least, and that of the greatest. */
#define NO_BOUND INT_MIN
#define is_finite_bits(bits) (((bits)&INT_MAX) < INFINITY_BITS)

INLINE void resolve_range(soft *low, soft *high, const global int *bounds, long given_low, long given_high)
{
    if (!bounds) {
        *low = soft_from_double(given_low);
        *high = soft_from_double(given_high);
    } else if (bounds[0] == NO_BOUND) {
        *low = soft_round(false, 0, 0);
        *high = soft_round(false, 1, 0);
    } else {
        *low = soft_from_order_key(-bounds[0]);
        *high = soft_from_order_key(bounds[1]);
    }
    if (soft_add(*high, soft_negate(*low)).mantissa == 0) {
        *low = soft_add(*low, soft_round(true, 1, -1));
        *high = soft_add(*high, soft_round(false, 1, -1));
    }
}

/* Spaces the edges as numpy.linspace does, and clears the counters. Without `bounds` the range is the given one, as
 * the bits of two doubles. `edges_out` may be null. */
GROUP_KERNEL void histogram_prepare(global uint *edges, global uint *counts, histogram_counters counters,
                                    const global int *bounds, long given_low, long given_high, global uint *edges_out,
                                    histogram_output edges_at, uint chunk)
{
    soft low;
    soft high;
    resolve_range(&low, &high, bounds, given_low, given_high);
    soft step = soft_divide(soft_add(high, soft_negate(low)), counters.bins);
    uint first = get_global_id(0) * chunk;
    for (uint i = first; i < min(first + chunk, counters.bins + HISTOGRAM_EXTRA_SLOTS); i++) {
        for (uint copy = 0; copy < counters.copies; copy++)
            counts[copy * counters.pitch + i] = 0;
        if (i > counters.bins)
            continue;
        uint edge = soft_to_float_bits(i == counters.bins ? high : soft_add(soft_multiply(step, i), low));
        edges[i] = edge;
        if (edges_out)
            edges_out[edges_at.offset + i * edges_at.stride] = edge;
    }
}

/* Adds up the copies into the outputs, and clears them for the next slice. `outliers` may be null. */
GROUP_KERNEL void histogram_merge(global long *bins, histogram_output bins_at, global long *outliers,
                                  histogram_output outliers_at, global uint *counts, histogram_counters counters,
                                  uint accumulate, uint chunk)
{
    uint first = get_global_id(0) * chunk;
    for (uint slot = first; slot < min(first + chunk, counters.bins + HISTOGRAM_EXTRA_SLOTS); slot++) {
        uint total = 0;
        for (uint copy = 0; copy < counters.copies; copy++)
            total += counts[copy * counters.pitch + slot];
        for (uint copy = 0; copy < counters.copies; copy++)
            counts[copy * counters.pitch + slot] = 0;
        global long *to = bins + bins_at.offset + ((long)slot - 1) * bins_at.stride;
        if (slot == 0 || slot > counters.bins) {
            if (!outliers)
                continue;
            to = outliers + outliers_at.offset + (slot ? slot - counters.bins : 0) * outliers_at.stride;
        }
        *to = accumulate ? *to + total : total;
    }
}
