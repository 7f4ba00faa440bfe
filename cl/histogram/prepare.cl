/* The kernel that runs before counting, for both families. */
#pragma once

#include "histogram/edges.h"

#ifdef VEC
#define greatest_in_group(cells, value) (value)
#else
#include "common/reduce.h"
DEFINE_REDUCE(reduce_bounds, key2, max)
DEFINE_REDUCE(reduce_errors, int4, max)
#define greatest_in_group(cells, value) reduce_##cells(cells, value, GROUP, 1)
#endif

INLINE void store_edge(global uchar *edges, long index, long edge, uint bytes)
{
    ulong bits = abs(edge) | (ulong)(edge < 0) << (8 * bytes - 1);
    if (bytes == 2)
        ((global ushort *)edges)[index] = bits;
    else if (bytes == 4)
        ((global uint *)edges)[index] = bits;
    else
        ((global ulong *)edges)[index] = bits;
}

INLINE histogram_plan plan_positions(threshold low, threshold high, soft_double width, uint bins)
{
    histogram_plan plan = {.first = low.least, .last = KEY_MAX, .shift = unit_for(width.exponent + 52)};
    bool has_keys = low.passable && high.least > KEY_MIN;
    if (has_keys && high.passable)
        plan.last = high.least - 1;
    width.exponent -= plan.shift;
    plan.scale = has_keys ? bins / as_float((int)soft_encode(width, 4)) : 0.0f;
    return plan;
}

/* Gives the key of how far a key's position is past an edge, or with a `sign` of -1 short of it. NaN counts as the
 * worst error. */
OUT_OF_LINE int position_error(key of, uint edge, float sign, histogram_plan plan, histogram_type type)
{
    float position = first_lane(distance_of((wordv)word_of(of, type), plan.first, plan.shift, type)) * plan.scale;
    float error = sign * (position - edge);
    return isnan(error) ? INT_MAX : ORDER_KEY(as_int(error));
}

/* Gives one edge's contribution to the plan's shortfall, overshoot and passable. */
INLINE int4 measure(threshold at, uint edge, uint bins, histogram_plan plan, histogram_type type)
{
#ifdef FLOAT_KEYS
    bool any_pass = true;
    bool any_fail = true;
#else
    /* Integers have positions only within the range, and the keys alone decide its two ends. */
    bool inner = edge > 0 && edge < bins;
    bool any_pass = inner && at.passable && at.least <= plan.last;
    bool any_fail = inner && (!at.passable || at.least > plan.first);
#endif
    return (int4)(any_pass ? position_error(at.least, edge, -1.0f, plan, type) : INT_MIN,
                  any_fail ? position_error(at.least - at.passable, edge, 1.0f, plan, type) : INT_MIN,
                  at.passable ? edge + 1 : 0, 0);
}

/* Makes the thresholds and the plan, and clears the counters. A group owns GROUP * `per_item` consecutive slots of
 * every copy, and the edges with the same numbers. A work-item owns every GROUPth of them.
 *
 * The range is that of `bound_count` partial bounds. With none it is `given_range`, which for `given_edges` is their
 * two ends. `given_edges` and `edges_out` may be null. */
GROUP_KERNEL void histogram_prepare(global key *thresholds, global histogram_plan *plan_out, global uint *counts,
                                    histogram_counters counters, histogram_type type, const global key2 *partial_bounds,
                                    uint bound_count, long2 given_range, const global long *given_edges,
                                    global uchar *edges_out, histogram_output edges_at, uint per_item)
{
#ifndef VEC
    local key2 bounds[GROUP];
    local int4 errors[GROUP];
#endif
    uint bins = counters.bins;
    key2 found = KEY_MIN;
    PLAIN_LOOP
    for (uint i = get_local_id(0); i < bound_count; i += GROUP)
        found = max(found, partial_bounds[i]);
    found = greatest_in_group(bounds, found);
    soft_double width;
    linspace even = space_evenly(&width, bound_count > 0, found, given_range, bins, type);
    long edge_key;
    threshold low = find_threshold(&edge_key, given_edges, even, 0, bins, type);
    threshold high = find_threshold(&edge_key, given_edges, even, bins, bins, type);
    histogram_plan plan = plan_positions(low, high, width, bins);

    int4 worst = INT_MIN;
    uint first = get_group_id(0) * GROUP * per_item + get_local_id(0);
    uint end = min(first + GROUP * per_item, counters.pitch);
    PLAIN_LOOP
    for (uint copy = 0; copy < counters.copies; copy++)
        for (uint slot = first; slot < end; slot += GROUP)
            counts[(size_t)copy * counters.pitch + slot] = 0;
    PLAIN_LOOP
    for (uint edge = first; edge < min(end, bins + 1); edge += GROUP) {
        threshold at = find_threshold(&edge_key, given_edges, even, edge, bins, type);
        thresholds[edge] = at.least;
        if (edges_out)
            store_edge(edges_out, edges_at.offset + edge * edges_at.stride, edge_key, type.edge_bytes);
        worst = max(worst, measure(at, edge, bins, plan, type));
    }

    worst = greatest_in_group(errors, worst);
    if (get_local_id(0) == 0) {
        atomic_max(&plan_out->shortfall, worst.x);
        atomic_max(&plan_out->overshoot, worst.y);
        atomic_max(&plan_out->passable, worst.z);
    }
    if (get_global_id(0) == 0) {
        plan_out->first = plan.first;
        plan_out->last = plan.last;
        plan_out->scale = plan.scale;
        plan_out->shift = plan.shift;
    }
}
