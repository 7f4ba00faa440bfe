/* Reads and writes f32 or f16 elements, in both families. `floatv` is a vector in the cpu family, and one float in the
 * gpu family. */
#pragma once

#include "common/compact.h"
#include "conv/layout.h"

#ifdef VEC
#include "common/vector.h"
#define LANE_COUNT VEC
#define PANEL GEMM_CPU_PANEL(VEC)
#else
typedef float floatv;
#define LANE_COUNT 1
#define PANEL GEMM_GPU_PANEL
#define storev(value, pointer) (void)(*(pointer) = (value))
#endif

#define divide_up(value, divisor) (((value) + (divisor)-1) / (divisor))
#define round_up(value, multiple) (divide_up(value, multiple) * (multiple))

/* ReLU leaves NaN as it is. */
#define apply_relu(value) select(value, (floatv)0.0f, (value) < 0.0f)

INLINE long element_at(const conv_view *view, uint image, uint channel, long row, long column)
{
    return view->offset + image * view->image + channel * view->channel + row * view->row + column * view->column;
}

INLINE float load_element(const global float *data, long at, bool is_half)
{
    return is_half ? vload_half(0, (const global half *)data + at) : data[at];
}

INLINE void store_element(float value, global float *data, long at, bool is_half)
{
    if (is_half)
        vstore_half_rte(value, 0, (global half *)data + at);
    else
        data[at] = value;
}

/* Lanes outside [begin, end) are zero, and are not read. */
#ifdef VEC
OUT_OF_LINE floatv gather(const global float *data, long at, long stride, int begin, int end, bool is_half)
{
    end = min(end, VEC);
    if (is_half) {
        ushort halves[VEC] = {0};
        if (stride == 1 && begin == 0 && end == VEC)
            return PASTE(vload_half, VEC)(0, (const global half *)data + at);
        PLAIN_LOOP
        for (int i = begin; i < end; i++)
            halves[i] = ((const global ushort *)data)[at + i * stride];
        return PASTE(vload_half, VEC)(0, (const half *)halves);
    }
    float values[VEC] = {0};
    PLAIN_LOOP
    for (int i = begin; i < end; i++)
        values[i] = data[at + i * stride];
    return loadv(values);
}
#else
INLINE floatv gather(const global float *data, long at, long stride, int begin, int end, bool is_half)
{
    return begin <= 0 && end > 0 ? load_element(data, at, is_half) : 0.0f;
}
#endif
