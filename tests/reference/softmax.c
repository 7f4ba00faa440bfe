#include "reference/softmax.h"

#include <float.h>

static void softmax_row(softmax_answer *out, const double *in, size_t end, size_t stride, unsigned flags)
{
    double top = -(double)INFINITY;
    bool masked = flags & KILN_SOFTMAX_MASKED_ROWS_ZERO;
    for (size_t i = 0; i < end; i += stride) {
        top = fmax(top, in[i]);
        masked = masked && in[i] == -(double)INFINITY;
    }
    long double sum = 0;
    for (size_t i = 0; i < end; i += stride) {
        /* exp(a + b) is exp(a) (1 + b) where b is a rounding error, and expl is slow. */
        long double exact = (long double)in[i] - (long double)top;
        double term = exp((double)exact);
        out[i].value = term > 0 ? term * (1 + (double)(exact - (long double)(double)exact)) : term;
        sum += (long double)out[i].value;
    }
    double log_sum = log((double)sum);
    for (size_t i = 0; i < end; i += stride) {
        if (flags & KILN_SOFTMAX_LOG)
            out[i].value = masked ? -(double)INFINITY : in[i] - top - log_sum;
        else
            out[i].value = masked ? 0 : out[i].value / (double)sum;
        out[i].magnitude = fmax(fabs(out[i].value), flags & KILN_SOFTMAX_LOG ? 1 : 0);
    }
}

static void gradient_row(softmax_answer *out, const double *y, const double *dy, size_t end, size_t stride,
                         bool logarithmic)
{
    long double sum = 0;
    double magnitudes = 0;
    for (size_t i = 0; i < end; i += stride) {
        long double term = (long double)dy[i] * (logarithmic ? 1 : (long double)y[i]);
        sum += term;
        magnitudes += fabs((double)term);
    }
    for (size_t i = 0; i < end; i += stride) {
        if (logarithmic)
            out[i] = (softmax_answer){dy[i] - exp(y[i]) * (double)sum, fabs(dy[i]) + exp(y[i]) * magnitudes};
        else
            out[i] = (softmax_answer){y[i] * (dy[i] - (double)sum), fabs(y[i]) * (fabs(dy[i]) + magnitudes)};
    }
}

softmax_answer *reference_softmax(const double *in, const double *dy, shape of, int axis, unsigned flags)
{
    softmax_answer *out = test_alloc(shape_count(of), sizeof *out);
    size_t inner = 1;
    for (int i = axis + 1; i < of.rank; i++)
        inner *= (size_t)of.extents[i];
    size_t plane = (size_t)of.extents[axis] * inner;
    for (size_t block = 0; block < shape_count(of); block += plane) {
        for (size_t i = block; i < block + inner; i++) {
            if (dy)
                gradient_row(out + i, in + i, dy + i, plane, inner, flags & KILN_SOFTMAX_LOG);
            else
                softmax_row(out + i, in + i, plane, inner, flags);
        }
    }
    return out;
}

bool softmax_is_close(kiln_type type, double got, softmax_answer expected)
{
    if (!isfinite(expected.value))
        return isnan(expected.value) ? isnan(got) : got == expected.value;
    double error = type == KILN_F64 ? 1e-13 * expected.magnitude + 1e-307 : 1e-5 * expected.magnitude + 1e-37;
    if (type == KILN_F16)
        error += fmax(0x1p-11 * (fabs(expected.value) + error), 0x1p-25);
    double most = type == KILN_F16 ? 65504 : type == KILN_F32 ? (double)FLT_MAX : DBL_MAX;
    if (isinf(got))
        return (got > 0 ? expected.value : -expected.value) + error > most;
    return fabs(got - expected.value) <= error;
}
