/* The cpu family's kernel that runs before counting. */
#pragma once

#include "histogram/plan.h"

/* Makes the thresholds and the plan, and clears the counters. A group is one work-item, which owns `per_item`
 * consecutive slots of every copy, and the edges with the same numbers.
 *
 * The range is that of `bound_count` partial bounds. With none it is `given_range`, which for `given_edges` is their
 * two ends. `given_edges` and `edges_out` may be null. */
GROUP_KERNEL void histogram_prepare(global key *thresholds, global histogram_plan *plan_out, global uint *counts,
                                    histogram_counters counters, histogram_type type, const global key2 *partial_bounds,
                                    uint bound_count, long2 given_range, const global long *given_edges,
                                    global uchar *edges_out, histogram_output edges_at, uint per_item)
{
    uint bins = counters.bins;
    key2 found = KEY_MIN;
    PLAIN_LOOP
    for (uint i = 0; i < bound_count; i++)
        found = max(found, partial_bounds[i]);
    soft_double width;
    linspace even = space_evenly(&width, bound_count > 0, found, given_range, bins, type);
    long edge_key;
    threshold low = find_threshold(&edge_key, given_edges, even, 0, bins, type);
    threshold high = find_threshold(&edge_key, given_edges, even, bins, bins, type);
    histogram_plan plan = plan_positions(low, high, width, bins);

    int4 worst = INT_MIN;
    uint first = get_global_id(0) * per_item;
    uint end = min(first + per_item, counters.pitch);
    PLAIN_LOOP
    for (uint copy = 0; copy < counters.copies; copy++)
        for (uint slot = first; slot < end; slot++)
            counts[(size_t)copy * counters.pitch + slot] = 0;
    PLAIN_LOOP
    for (uint edge = first; edge < min(end, bins + 1); edge++) {
        threshold at = find_threshold(&edge_key, given_edges, even, edge, bins, type);
        thresholds[edge] = at.least;
        if (edges_out)
            store_edge(edges_out, edges_at.offset + edge * edges_at.stride, edge_key, type.edge_bytes);
        worst = max(worst, measure(at, edge, bins, plan, type));
    }

    atomic_max(&plan_out->shortfall, worst.x);
    atomic_max(&plan_out->overshoot, worst.y);
    atomic_max(&plan_out->passable, worst.z);
    if (get_global_id(0) == 0) {
        plan_out->first = plan.first;
        plan_out->last = plan.last;
        plan_out->scale = plan.scale;
        plan_out->shift = plan.shift;
    }
}
