/* Softmax. A work-item owns `chunk` whole rows. */
#include "common/base.h"
#include "common/vector.h"

#include "common/exp.h"
#include "common/walk.h"
#include "softmax/scale.h"

#define BLOCK 4096     /* values whose exponentials wait in the first-level cache */
#define STEP (4 * VEC) /* independent vectors hide the latency of max and add */

INLINE float row_max(const global float *in, long stride, long length)
{
    floatv top[4] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
    long i = 0;
    for (; stride == 1 && i + STEP <= length; i += STEP) {
#pragma unroll
        for (int j = 0; j < 4; j++)
            top[j] = larger(loadv(in + i + j * VEC), top[j]);
    }
    for (; i < length; i += VEC)
        top[0] = larger(load_some(in + i * stride, stride, length - i, -INFINITY), top[0]);
    floatv all = larger(larger(top[0], top[1]), larger(top[2], top[3]));
    return fold(larger, all);
}

/* Fills `terms` for up to BLOCK values, and gives their sum. Memory would idle meanwhile, so `upcoming` is fetched. */
INLINE float exp_block(floatv *terms, const global float *in, long stride, int count, float shift,
                       const global float *upcoming)
{
    floatv sums[4] = {0.0f, 0.0f, 0.0f, 0.0f};
    int i = 0;
    for (; stride == 1 && i + STEP <= count; i += STEP) {
#pragma unroll
        for (int j = 0; j < 4; j++) {
            if (j * VEC % 16 == 0)
                fetch_ahead(upcoming + i + j * VEC);
            floatv term = exp_negative(loadv(in + i + j * VEC) - shift);
            terms[(uint)i / VEC + j] = term;
            sums[j] += term;
        }
    }
    for (; i < count; i += VEC) {
        floatv term = exp_negative(load_some(in + i * stride, stride, count - i, -INFINITY) - shift);
        terms[(uint)i / VEC] = term;
        sums[0] += term;
    }
    floatv all = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    return fold(plus, all);
}

INLINE void write_block(global float *out, long stride, const floatv *terms, int count, float scale, bool streaming)
{
    int i = 0;
    if (streaming && stride == 1 && floats_to_alignment(out) == 0)
        for (; i + VEC <= count; i += VEC)
            stream(terms[(uint)i / VEC] * scale, out + i);
    for (; i < count; i += VEC)
        store_some(terms[(uint)i / VEC] * scale, out + i * stride, stride, count - i);
}

INLINE void softmax_row(global float *out, const global float *in, const global float *next_in, softmax_axis axis)
{
    floatv terms[BLOCK / VEC];
    float shift = shift_for(row_max(in, axis.in_stride, axis.length));
    /* Compensated, so that a row of any length keeps its accuracy. */
    float sum = 0;
    float lost = 0;
    for (long at = 0; at < axis.length; at += BLOCK) {
        int count = min(axis.length - at, (long)BLOCK);
        float part = exp_block(terms, in + at * axis.in_stride, axis.in_stride, count, shift, next_in + at) - lost;
        float total = sum + part;
        lost = (total - sum) - part;
        sum = total;
    }
    float scale = scale_for(sum, axis.masked_rows_zero);
    for (long at = 0; at < axis.length; at += BLOCK) {
        int count = min(axis.length - at, (long)BLOCK);
        if (axis.length > BLOCK)
            exp_block(terms, in + at * axis.in_stride, axis.in_stride, count, shift, in + at + BLOCK);
        write_block(out + at * axis.out_stride, axis.out_stride, terms, count, scale, axis.wide_access);
    }
}

GROUP_KERNEL void softmax_rows(global float *out, const global float *in, kn_walk rows, softmax_axis axis, uint chunk)
{
    long in_step = rows.stride[0].of[SOFTMAX_IN];
    long out_step = rows.stride[0].of[SOFTMAX_OUT];
    uint row = get_global_id(0) * chunk;
    uint end = min(row + chunk, rows.count);
    while (row < end) {
        place at = locate(&rows, row);
        uint count = min(at.run, end - row);
        for (uint i = 0; i < count; i++) {
            const global float *row_in = in + at.offset[SOFTMAX_IN] + i * in_step;
            softmax_row(out + at.offset[SOFTMAX_OUT] + i * out_step, row_in, row_in + in_step, axis);
        }
        row += count;
    }
    end_streaming();
}
