#include "ops/matmul/reference.h"

static double rounding_share(const kiln_tensor *a, const kiln_matmul_params *params)
{
    return (double)(a->shape[!params->transpose_a] + 2) * kn_roundoff(KILN_F32);
}

kn_expected kn_matmul_worst_case(size_t index, const kiln_tensor *a, const float *a_values, const kiln_tensor *b,
                                 const float *b_values, double old, const kiln_matmul_params *params)
{
    int a_inner = !params->transpose_a;
    int b_inner = params->transpose_b;
    int64_t columns = b->shape[!b_inner];
    int64_t row_start = (int64_t)index / columns * a->strides[!a_inner];
    int64_t column_start = (int64_t)index % columns * b->strides[!b_inner];
    double sum = params->beta == 0 ? 0 : (double)params->beta * old;
    double magnitudes = fabs(sum);
    for (int64_t k = 0; k < a->shape[a_inner]; k++) {
        double term = (double)params->alpha * (double)a_values[row_start + k * a->strides[a_inner]] *
                      (double)b_values[column_start + k * b->strides[b_inner]];
        sum += term;
        magnitudes += fabs(term);
    }
    /* At worst, each of depth + 2 roundings is in proportion to all the terms' magnitudes. */
    return (kn_expected){.value = sum, .bound = rounding_share(a, params) * magnitudes};
}

/* With seeded signs the partial sums stay near sqrt(depth) / 3 and their roundings add up as a random walk, to far less
 * than with magnitudes of 2. */
kn_expected kn_matmul_reference(size_t index, const kiln_tensor *a, const float *a_values, const kiln_tensor *b,
                                const float *b_values, double old, const kiln_matmul_params *params)
{
    kn_expected result = kn_matmul_worst_case(index, a, a_values, b, b_values, old, params);
    result.bound = fmin(result.bound, rounding_share(a, params) * 2);
    return result;
}
