/* From a value to its slot, which is the number of edges that it has passed. Arithmetic estimates it; where the
 * estimate is too near an edge to be trusted, the edges themselves decide. */

typedef struct binning {
    float low;
    float scale;  /* bins per unit */
    float margin; /* in bins: how far an estimate, or an edge, can be from its ideal place */
    int bins;
} binning;

INLINE binning plan_binning(const global int *edges, int bins)
{
    float low = as_float(edges[0]);
    float high = as_float(edges[bins]);
    float scale = bins / (high - low);
    /* The rounding of the edges, the flushing of denormals, and the estimate's own rounding and division. */
    float margin = (fmax(fabs(low), fabs(high)) * 0x1p-22f + 4 * FLT_MIN) * scale + bins * 0x1p-20f;
    bool estimable = scale >= FLT_MIN && margin < bins;
    binning plan = {low, estimable ? scale : 0.0f, estimable ? margin : bins, bins};
    return plan;
}

/* The last bin is closed, so a value passes the last edge only by exceeding it. */
INLINE bool passes(int key, const global int *edges, int edge, int bins)
{
    return key >= ORDER_KEY(edges[edge]) + (edge == bins);
}

INLINE uint slot_of(float value, const global int *edges, binning plan)
{
    int bits = as_int(value);
    if ((bits & INT_MAX) > INFINITY_BITS)
        return plan.bins + 2;
    float position = fmin(fmax((value - plan.low) * plan.scale, -1.0f), plan.bins + 1.0f);
    float nearest = fmin(fmax(rint(position), 0.0f), (float)plan.bins);
    if (plan.margin < 0.5f && fabs(position - nearest) > plan.margin)
        return (int)nearest + (position > nearest);

    int reach = (int)(plan.margin + 0.5f);
    int first = max((int)nearest - reach, 0);
    int end = min((int)nearest + reach, plan.bins) + 1;
    while (first < end) {
        int middle = (first + end) / 2;
        if (passes(ORDER_KEY(bits), edges, middle, plan.bins))
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}
