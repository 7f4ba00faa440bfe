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
