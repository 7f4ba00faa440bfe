/* The gpu family's quick way to a value's slot, for even edges. It moves the estimate of histogram/binning.h so that
 * the slot is the nearest integer, which takes no conversion; GPUs run those at a fraction of their full rate. Only a
 * value that lies about halfway between two integers looks at a threshold. */
#pragma once

#include "histogram/binning.h"

#define ROUNDER 0x1.8p23f /* Adding this leaves the nearest integer in the low bits. */

typedef struct rounding {
    float offset;  /* what is added to a position */
    float trusted; /* A number that is nearer than this to an integer has that slot. */
} rounding;

INLINE rounding plan_rounding(binning plan)
{
    /* The offset is rounded twice more, and so may be its sum with a position. */
    float doubt = plan.margin + (plan.bins + 4) * 0x1p-23f + fabs(plan.offset) * 0x1p-22f;
    rounding made = {plan.offset + (plan.margin - 0.5f), 0.5f - doubt};
    return made;
}

/* With more doubt than this, a value could be in any of three slots. */
#define can_round(by) ((by).trusted > 0.25f)

INLINE uint rounded_slot(word of, const global key *thresholds, binning plan, rounding by)
{
    float centre = multiply_add(distance_of(of, plan.first, plan.shift, plan.type), plan.scale, by.offset);
#ifdef FLOAT_KEYS
    centre = fmin(fmax(centre, 0.0f), (float)(plan.bins + 1));
    bool is_number = !isnan(PASTE(as_, real)(of));
#else
    /* Integers have positions only within the range. */
    centre = fmin(fmax(centre, 1.0f), (float)plan.bins);
    centre = key_of(of, plan.type) > plan.last ? (float)(plan.bins + 1) : centre;
    centre = key_of(of, plan.type) < plan.first ? 0.0f : centre;
    bool is_number = true;
#endif
    float rounded = centre + ROUNDER;
    float excess = centre - (rounded - ROUNDER);
    int slot = as_int(rounded) - as_int(ROUNDER);
    if (!(fabs(excess) < by.trusted && is_number)) {
        int edge = slot - (excess < 0);
        slot = is_number ? min(edge + (key_of(of, plan.type) >= thresholds[edge]), plan.passable) : plan.bins + 2;
    }
    return slot;
}
