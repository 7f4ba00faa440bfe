#include "ops/histogram/reference.h"

#include <string.h>

void kn_finite_range(double range[2], const kiln_tensor *in, const void *values)
{
    range[0] = HUGE_VAL;
    range[1] = -HUGE_VAL;
    for (size_t i = 0, count = (size_t)kn_element_count(in); i < count; i++) {
        double value = kn_number_at(in->type, values, i);
        if (isfinite(value)) {
            range[0] = KN_MIN(range[0], value);
            range[1] = KN_MAX(range[1], value);
        }
    }
}

void kn_histogram_reference_spacing(double *edges, size_t bins, kiln_type type, double low, double high)
{
    if (low == high) {
        low -= 0.5;
        high += 0.5;
    }
    /* Where NumPy's width overflows, halves give what it would without a limit to the exponent. */
    double unit = isinf(high - low) ? 2 : 1;
    double step = (high / unit - low / unit) / (double)bins;
    for (size_t i = 0; i <= bins; i++) {
        volatile double offset = (double)i * step; /* NumPy rounds this by itself, so it must not be fused. */
        double edge = i < bins ? fmin((offset + low / unit) * unit, high) : high;
        edges[i] = kn_is_float(type) ? kn_round_to(type, edge) : edge;
    }
}

/* Rounds to the nearest f16 or f32, as if the type had no greatest exponent. */
static double rounded(kiln_type type, double value)
{
    int exponent = 0;
    frexp(value, &exponent);
    int last_place = type == KILN_F16 ? KN_MAX(exponent - 11, -24) : KN_MAX(exponent - 24, -149);
    return ldexp(nearbyint(ldexp(value, -last_place)), last_place);
}

/* Spaces the range of f16 or f32 data in that type. It fails where the type has no step, or cannot number the edges. */
static bool space_in_type(double *edges, size_t bins, kiln_type type, double low, double high)
{
    double widening = low == high ? 0.5 : 0;
    low = rounded(type, low - widening);
    high = rounded(type, high + widening);
    double step = rounded(type, rounded(type, high - low) / rounded(type, (double)bins));
    if (step == 0 || (type == KILN_F16 && bins > 2049))
        return false;
    for (size_t i = 0; i <= bins; i++)
        edges[i] = i < bins ? fmin(rounded(type, rounded(type, (double)i * step) + low), high) : high;
    return true;
}

static void space_over_data(double *edges, size_t bins, const kiln_tensor *in, const void *values)
{
    double range[2];
    kn_finite_range(range, in, values);
    bool is_narrow = in->type == KILN_F16 || in->type == KILN_F32;
    if (range[0] > range[1])
        kn_histogram_reference_spacing(edges, bins, in->type, 0, 1);
    else if (!is_narrow || !space_in_type(edges, bins, in->type, range[0], range[1]))
        kn_histogram_reference_spacing(edges, bins, in->type, range[0], range[1]);
}

static void count_value(int64_t *counts, int64_t *outliers, const double *edges, size_t bins, bool clamps, double value)
{
    if (!(value >= edges[0] && value <= edges[bins])) {
        outliers[isnan(value) ? 2 : value > edges[bins]]++;
        if (!clamps || isnan(value))
            return;
    }
    size_t bin = 0;
    for (size_t step = (size_t)1 << kn_log2_up(bins); step > 0; step /= 2)
        bin += bin + step < bins && edges[bin + step] <= value ? step : 0;
    counts[bin]++;
}

void kn_histogram_reference(int64_t *counts, int64_t *outliers, double *edges, size_t bins, const kiln_tensor *in,
                            const void *values, const kiln_histogram_params *params)
{
    if (params->range == KILN_HISTOGRAM_RANGE_EDGES)
        memmove(edges, params->given_edges, (bins + 1) * sizeof *edges);
    else if (params->range == KILN_HISTOGRAM_RANGE_GIVEN)
        kn_histogram_reference_spacing(edges, bins, in->type, params->low, params->high);
    else
        space_over_data(edges, bins, in, values);
    size_t channels = params->flags & KILN_HISTOGRAM_CHANNELS ? (size_t)in->shape[in->rank - 1] : 1;
    for (size_t i = 0, count = (size_t)kn_element_count(in); i < count; i++)
        count_value(counts + i % channels * bins, outliers + i % channels * KN_OUTLIER_KINDS, edges, bins,
                    params->flags & KILN_HISTOGRAM_CLAMP, kn_number_at(in->type, values, i));
}
