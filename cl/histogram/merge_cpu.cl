/* The cpu family's last kernel of a histogram. */
#pragma once

#include "common/compact.h"
#include "histogram/layout.h"

/* Adds up the copies of a slot, and clears them for the next slice. */
INLINE uint drain(global uint *slot, histogram_counters counters)
{
    uint total = 0;
    PLAIN_LOOP
    for (uint copy = 0; copy < counters.copies; copy++, slot += counters.pitch) {
        total += *slot;
        *slot = 0;
    }
    return total;
}

INLINE void put(global long *out, histogram_output at, uint channel, uint index, uint count, bool accumulate)
{
    if (!out)
        return;
    out += at.offset + channel * at.channel_stride + index * at.stride;
    *out = accumulate ? *out + count : count;
}

/* Adds up the copies of the counters into outputs of any strides. A group is one work-item, which owns `per_item`
 * consecutive bins in every channel. The item that owns an end bin also owns the slots beyond it. `outliers` may be
 * null. */
GROUP_KERNEL void histogram_merge(global long *bins, histogram_output bins_at, global long *outliers,
                                  histogram_output outliers_at, global uint *counts, histogram_counters counters,
                                  global histogram_plan *plan, uint accumulate, uint clamps, uint per_item)
{
    if (get_global_id(0) == 0)
        plan->claims[0] = plan->claims[1] = INT_MIN;
    uint first = get_global_id(0) * per_item;
    PLAIN_LOOP
    for (uint channel = 0; channel < counters.channels; channel++) {
        global uint *row = counts + channel * (counters.bins + HISTOGRAM_EXTRA_SLOTS);
        for (uint bin = first; bin < min(first + per_item, counters.bins); bin++) {
            uint total = drain(row + bin + 1, counters);
            uint end = bin + 1 == counters.bins ? HISTOGRAM_EXTRA_SLOTS : 1;
            PLAIN_LOOP
            for (uint kind = bin > 0; kind < end; kind++) {
                uint outside = drain(row + (kind ? counters.bins + kind : 0), counters);
                put(outliers, outliers_at, channel, kind, outside, accumulate);
                total += clamps && kind < 2 ? outside : 0;
            }
            put(bins, bins_at, channel, bin, total, accumulate);
        }
    }
}
