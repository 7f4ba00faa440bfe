/* Finds a value's slot, which is the number of edges that it passes. Arithmetic estimates the slot from the value's
 * position, its distance above the first edge in bins. Where the estimate is too near an edge to be trusted, the
 * thresholds decide.
 *
 * The margin of error is measured, not derived. A position never falls as the value rises, so its worst errors are on
 * either side of some threshold, and histogram_prepare tries them all. That holds for any edges, and however the device
 * divides or flushes. For integers between whole-numbered edges, the estimate turns out never to be uncertain. */
#pragma once

#include "histogram/keys.h"

#define UNMEASURED_KEY -0x4c000000 /* the key of an error of -2^25 bins */

typedef struct binning {
    key first;
    key last;
    int shift;
    float scale;
    float offset;   /* what is added to a position to make an estimate */
    float margin;   /* The slot is the whole part of some number between the estimate and twice this above it. */
    int first_step; /* the first step of a binary search of those slots */
    int bins;
    int passable;
    histogram_type type;
} binning;

INLINE float error_of(int measured)
{
    return as_float(MIRROR(max(measured, UNMEASURED_KEY), INT_MIN));
}

/* Gives a plan's shortfall, overshoot and passable. */
#define measurements_of(plan) (int4)((plan)->shortfall, (plan)->overshoot, (plan)->passable, 0)

/* `measured` has the greatest measurements of all the edges. */
INLINE binning plan_binning(const global histogram_plan *plan, int4 measured, int bins, histogram_type type)
{
    float shortfall = error_of(measured.x);
    float overshoot = error_of(measured.y);
    /* The measurement did not see two roundings of the position, or vectors that flush unlike scalars. */
    float unseen = (bins + 4) * 0x1p-23f + (fabs(shortfall) + fabs(overshoot)) * 0x1p-22f + 4 * FLT_MIN * plan->scale;
    float margin = (shortfall + overshoot) * 0.5f + unseen;
    bool estimable = plan->scale >= FLT_MIN && margin < bins;
    margin = estimable ? fmax(margin, 0.0f) : bins;
    int undecided = min((int)(2 * margin) + 1, bins + 1);
    binning made = {.first = plan->first,
                    .last = plan->last,
                    .shift = plan->shift,
                    .scale = estimable ? plan->scale : 0.0f,
                    .offset = estimable ? (shortfall - overshoot) * 0.5f + (1 - margin) : 0.0f,
                    .margin = margin,
                    .first_step = 1 << (31 - clz(undecided)),
                    .bins = bins,
                    .passable = max(measured.z, 0),
                    .type = type};
    return made;
}

/* Gives estimates from 0 to bins + 1, and in the cpu family NaN for NaN. An estimate that the keys alone decide has no
 * fraction. */
INLINE floatv estimate_slots(wordv words, binning plan)
{
    floatv distance = distance_of(words, plan.first, plan.shift, plan.type);
    floatv estimate = multiply_add(distance, (floatv)plan.scale, (floatv)plan.offset);
#if defined(VEC) && defined(FLOAT_KEYS)
    /* On a CPU, comparing keys here would cost more than searching for the values at the ends of the range. */
    return smaller((floatv)(plan.bins + 1), larger((floatv)0.0f, estimate));
#else
    keyv keys = key_of(words, plan.type);
    estimate = at_most(at_least(estimate, (floatv)1.0f), (floatv)plan.bins);
    estimate = to_intv(keys > plan.last) ? (floatv)(plan.bins + 1) : estimate;
    return to_intv(keys < plan.first) ? (floatv)0.0f : estimate;
#endif
}

INLINE keyv gather(const global key *thresholds, intv edges)
{
#ifdef VEC
    uint indices[VEC];
    key lanes[VEC];
    storev(as_vector(uint, edges), indices);
#pragma unroll
    for (int i = 0; i < VEC; i++)
        lanes[i] = thresholds[indices[i]];
    return loadv(lanes);
#else
    return thresholds[edges];
#endif
}

/* Finds slots by a binary search of the edges that the estimate leaves undecided. There is only one such edge, unless
 * the edges are uneven or very close. */
INLINE intv exact_slots(wordv words, const global key *thresholds, binning plan)
{
    keyv keys = key_of(words, plan.type);
    intv slots = to_intv(at_least(estimate_slots(words, plan), (floatv)0.0f));
    for (int step = plan.first_step; step > 0; step >>= 1) {
        keyv least = gather(thresholds, min(slots + (step - 1), (intv)plan.bins));
        slots += to_intv(keys >= least) ? (intv)step : (intv)0;
    }
    return is_nan(words) ? (intv)(plan.bins + 2) : min(slots, (intv)plan.passable);
}
