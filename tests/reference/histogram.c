#include "reference/histogram.h"

void reference_edges(float *edges, size_t bins, double low, double high)
{
    if (low == high) {
        low -= 0.5;
        high += 0.5;
    }
    double step = (high - low) / (double)bins;
    for (size_t i = 0; i < bins; i++) {
        volatile double offset = (double)i * step; /* rounded by itself, as in NumPy */
        edges[i] = (float)(offset + low);
    }
    edges[bins] = (float)high;
}

void reference_range(double *low, double *high, const float *in, size_t count)
{
    *low = (double)INFINITY;
    *high = -(double)INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (isfinite(in[i])) {
            *low = fmin(*low, (double)in[i]);
            *high = fmax(*high, (double)in[i]);
        }
    }
    if (*low > *high) {
        *low = 0;
        *high = 1;
    }
}

void reference_histogram(int64_t *counts, int64_t outliers[3], const float *edges, size_t bins, const float *in,
                         size_t count)
{
    memset(counts, 0, bins * sizeof *counts);
    memset(outliers, 0, 3 * sizeof *outliers);
    for (size_t i = 0; i < count; i++) {
        if (!(in[i] >= edges[0] && in[i] <= edges[bins])) {
            outliers[isnan(in[i]) ? 2 : in[i] > edges[bins]]++;
            continue;
        }
        size_t bin = 0;
        for (size_t step = (size_t)1 << 24; step > 0; step /= 2)
            bin += bin + step < bins && edges[bin + step] <= in[i] ? step : 0;
        counts[bin]++;
    }
}
