#include "reference/reference.h"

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
