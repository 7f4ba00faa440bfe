/* From a value to its slot, which is the number of edges that it passes. Arithmetic estimates it; where the estimate is
 * too near an edge to be trusted, the thresholds decide.
 *
 * How near is too near is measured, not derived. A position never falls as the value rises, so its worst errors are on
 * either side of some threshold, and histogram_prepare tries them all. That holds for any edges, and however the device
 * divides or flushes. Integers between whole-numbered edges turn out never to be in doubt. */

#define UNMEASURED_KEY -0x4c000000 /* -2^25 bins */

typedef struct binning {
    key first;
    key last;
    int shift;
    float scale;
    float offset;   /* from a position to an estimate */
    float margin;   /* the slot is the whole part of some number from the estimate to twice this above it */
    int first_step; /* of a search of those slots */
    int bins;
    int passable;
    histogram_type type;
} binning;

INLINE float error_of(int measured)
{
    return as_float(MIRROR(max(measured, UNMEASURED_KEY), INT_MIN));
}

INLINE binning plan_binning(const global histogram_plan *plan, int bins, histogram_type type)
{
    float shortfall = error_of(plan->shortfall);
    float overshoot = error_of(plan->overshoot);
    /* What the measurement did not see: two roundings of the position, and vectors that flush unlike scalars. */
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
                    .passable = max(plan->passable, 0),
                    .type = type};
    return made;
}

/* From 0 to bins + 1, and in the cpu family NaN for NaN. What the keys alone decide has the least fraction. */
INLINE floatv estimate_slots(wordv words, binning plan)
{
    floatv distance = distance_of(words, plan.first, plan.shift, plan.type);
    floatv estimate = multiply_add(distance, (floatv)plan.scale, (floatv)plan.offset);
#if defined(VEC) && defined(FLOAT_KEYS)
    /* Keys would cost a CPU more here than settling the values at the ends of the range does. */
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
    storev(as_lanes(uint, edges), indices);
#pragma unroll
    for (int i = 0; i < VEC; i++)
        lanes[i] = thresholds[indices[i]];
    return loadv(lanes);
#else
    return thresholds[edges];
#endif
}

/* A binary search of the edges that the estimate leaves undecided: one, unless they are uneven or very close. */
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
