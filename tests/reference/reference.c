#include "reference/reference.h"

static size_t broadcast_index(size_t index, shape out, shape in)
{
    size_t place = 0;
    size_t stride = 1;
    for (int distance = 1; distance <= in.rank; distance++) {
        size_t extent = (size_t)in.extents[in.rank - distance];
        size_t out_extent = (size_t)out.extents[out.rank - distance];
        place += (extent == 1 ? 0 : index % out_extent) * stride;
        index /= out_extent;
        stride *= extent;
    }
    return place;
}

void reference_max(double *out, shape out_shape, const float *a, shape a_shape, const float *b, shape b_shape)
{
    for (size_t i = 0, count = shape_count(out_shape); i < count; i++) {
        double left = (double)a[broadcast_index(i, out_shape, a_shape)];
        double right = (double)b[broadcast_index(i, out_shape, b_shape)];
        out[i] = isnan(left) || isnan(right) ? (double)NAN : fmax(left, right);
    }
}

static void softmax_row(double *out, const float *in, size_t length, size_t stride, bool masked_rows_zero)
{
    double top = -(double)INFINITY;
    bool masked = true;
    for (size_t i = 0; i < length; i++) {
        top = fmax(top, (double)in[i * stride]);
        masked = masked && in[i * stride] == -INFINITY;
    }
    double sum = 0;
    for (size_t i = 0; i < length; i++)
        sum += exp((double)in[i * stride] - top);
    for (size_t i = 0; i < length; i++)
        out[i * stride] = masked && masked_rows_zero ? 0 : exp((double)in[i * stride] - top) / sum;
}

void reference_softmax(double *out, const float *in, shape of, int axis, bool masked_rows_zero)
{
    size_t length = (size_t)of.extents[axis];
    size_t inner = 1;
    for (int i = axis + 1; i < of.rank; i++)
        inner *= (size_t)of.extents[i];
    for (size_t block = 0; block < shape_count(of); block += length * inner)
        for (size_t i = block; i < block + inner; i++)
            softmax_row(out + i, in + i, length, inner, masked_rows_zero);
}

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

void reference_matmul(double *out, const float *a, const float *b, size_t m, size_t k, size_t n, double alpha,
                      double beta)
{
    for (size_t row = 0; row < m; row++) {
        for (size_t column = 0; column < n; column++) {
            double sum = 0;
            for (size_t i = 0; i < k; i++)
                sum += (double)a[row * k + i] * (double)b[i * n + column];
            out[row * n + column] = alpha * sum + (beta == 0 ? 0 : beta * out[row * n + column]);
        }
    }
}

double reference_rbf(const double *u, const double *v, size_t features, double gamma)
{
    double distance = 0;
    for (size_t i = 0; i < features; i++)
        distance += (u[i] - v[i]) * (u[i] - v[i]);
    return exp(-gamma * distance);
}
