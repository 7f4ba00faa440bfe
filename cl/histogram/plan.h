/* The steps that turn edges into the plan of histogram/binning.h, for both families. */
#pragma once

#include "histogram/edges.h"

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
