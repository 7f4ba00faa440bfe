#include "reference/softmax.h"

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
