/* From a value to its slot, which is the number of edges that it passes. Arithmetic estimates it; where the estimate is
 * too near an edge to be trusted, the thresholds decide.
 *
 * How near is too near is measured, not derived. A position never falls as the value rises, so its worst errors are on
 * either side of some threshold, and histogram_prepare tries them all. That holds for any edges, and however the device
 * divides or flushes. Integers between whole-numbered edges turn out never to be in doubt. */

#define ROUNDER 0x1p23f            /* adding it leaves the nearest integer in the low bits, with no conversion */
#define UNMEASURED_KEY -0x4c000000 /* -2^25 bins */

typedef struct binning {
    key first;
    key last;
    int shift;
    float scale;
    float offset;    /* from a position to an estimate, whose nearest integer is the slot */
    float certainty; /* that holds for an estimate that is less than this from the integer; 0 if for none */
    float back;      /* from an estimate to the least slot that it allows */
    int first_step;  /* of the search from there */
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
    /* What the measurement did not see: the roundings that follow a position, and vectors that flush unlike scalars. */
    float rounding = (bins + 2) * 0x1p-22f;
    float unseen = rounding + (fabs(shortfall) + fabs(overshoot)) * 0x1p-22f + 4 * FLT_MIN * plan->scale;
    float margin = (shortfall + overshoot) * 0.5f + unseen;
    bool estimable = plan->scale >= FLT_MIN && margin < bins;
    margin = estimable ? fmax(margin, 0.0f) : 2 * bins + 2;
    float reach = margin + rounding;
    int undecided = min((int)(2 * reach + 2 * rounding) + 1, bins + 1);
    binning made = {.first = plan->first,
                    .last = plan->last,
                    .shift = plan->shift,
                    .scale = plan->scale,
                    .offset = estimable ? (shortfall - overshoot) * 0.5f + 0.5f : 0.0f,
                    .certainty = rounding < 0.5f ? fmax(0.5f - margin, 0.0f) : 0.0f,
                    .back = reach - 0.5f,
                    .first_step = 1 << (31 - clz(undecided)),
                    .bins = bins,
                    .passable = max(plan->passable, 0),
                    .type = type};
    return made;
}

/* From 0 to bins + 1. In the cpu family it is NaN for NaN. */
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

/* The slots hold where `doubt` is less than the plan's certainty. */
INLINE intv likely_slots(floatv *doubt, wordv words, binning plan)
{
    floatv estimate = estimate_slots(words, plan);
    floatv rounded = estimate + ROUNDER;
    *doubt = fabs(estimate - (rounded - ROUNDER));
    return as_intv(rounded) - as_int(ROUNDER);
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
    intv slots = to_intv(at_least(estimate_slots(words, plan) - plan.back, (floatv)0.0f));
    for (int step = plan.first_step; step > 0; step >>= 1) {
        keyv least = gather(thresholds, min(slots + (step - 1), plan.bins));
        slots += to_intv(keys >= least) ? (intv)step : (intv)0;
    }
    return is_nan(words) ? (intv)(plan.bins + 2) : min(slots, plan.passable);
}
