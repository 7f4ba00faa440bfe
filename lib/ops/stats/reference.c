#include "ops/stats/reference.h"

#include "ops/histogram/reference.h"

#include <float.h>

/* Sums over the finite values, of their distances from a centre. */
typedef struct moments {
    kn_exact_sum distances;
    kn_exact_sum magnitudes;
    kn_exact_sum squares;
} moments;

static moments moments_about(double centre, double unit, const kiln_tensor *in, const void *values)
{
    moments sums = {0};
    for (size_t i = 0, count = (size_t)kn_element_count(in); i < count; i++) {
        double distance = kn_number_at(in->type, values, i) / unit - centre;
        if (isfinite(distance)) {
            kn_exact_add(&sums.distances, distance);
            kn_exact_add(&sums.magnitudes, fabs(distance));
            kn_exact_add(&sums.squares, distance * distance);
        }
    }
    return sums;
}

void kn_stats_reference(double summary[KILN_SUMMARY_LENGTH], const kiln_tensor *in, const void *values)
{
    for (int stat = 0; stat < KILN_SUMMARY_LENGTH; stat++)
        summary[stat] = stat >= KILN_STAT_MIN && stat <= KILN_STAT_MEAN_MAGNITUDE ? (double)NAN : 0;
    for (size_t i = 0, count = (size_t)kn_element_count(in); i < count; i++) {
        double value = kn_number_at(in->type, values, i);
        summary[isnan(value) ? KILN_STAT_NAN : isinf(value) ? KILN_STAT_INF : KILN_STAT_COUNT]++;
    }
    double count = summary[KILN_STAT_COUNT];
    if (count == 0)
        return;
    kn_finite_range(&summary[KILN_STAT_MIN], in, values);
    /* In a unit near the largest value, no sum overflows or underflows. */
    double unit = ldexp(1, ilogb(fmax(fmax(-summary[KILN_STAT_MIN], summary[KILN_STAT_MAX]), DBL_MIN)));
    const moments raw = moments_about(0, unit, in, values);
    double mean = kn_exact_total(raw.distances) / count;
    summary[KILN_STAT_MEAN] = mean * unit;
    summary[KILN_STAT_MEAN_MAGNITUDE] = kn_exact_total(raw.magnitudes) / count * unit;
    /* The distances from the mean add up to what rounding it has lost, and the squares are corrected for that. */
    const moments central = moments_about(mean, unit, in, values);
    double lost = kn_exact_total(central.distances);
    if (count > 1)
        summary[KILN_STAT_STDEV] = sqrt((kn_exact_total(central.squares) - lost * lost / count) / (count - 1)) * unit;
}

kn_expected kn_stats_expected(const double summary[KILN_SUMMARY_LENGTH], kiln_stat stat, kiln_type type)
{
    bool is_rounded = stat >= KILN_STAT_MEAN && stat <= KILN_STAT_MEAN_MAGNITUDE;
    double scale = is_rounded ? summary[stat == KILN_STAT_MEAN ? KILN_STAT_MEAN_MAGNITUDE : stat] : 0;
    return (kn_expected){.value = summary[stat], .bound = (type == KILN_F64 ? 1e-13 : 1e-5) * scale};
}
