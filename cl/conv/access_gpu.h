/* The functions with which the gpu family's kernels find their tasks, and read and write the tensors. */
#pragma once

#include "conv/access.h"
#include "conv/layout_gpu.h"

typedef struct task {
    uint block;
    uint part;
} task;

/* Returns false for an index past the launch's tasks. */
INLINE bool find_task(task *found, const conv_grid *grid, uint index)
{
    uint runs = index / grid->run;
    uint block = runs / grid->parts * grid->run + index % grid->run;
    found->block = grid->first_block + block;
    found->part = grid->first_part + runs % grid->parts;
    return block < grid->blocks;
}

/* A coordinate in a batch of images of `down` x `across`. */
typedef struct coordinate {
    uint image;
    uint y;
    uint x;
} coordinate;

INLINE void find_coordinate(coordinate *found, uint number, uint down, uint across)
{
    found->x = number % across;
    found->y = number / across % down;
    found->image = number / across / down;
}

INLINE uint pixels_of(const conv_shape *shape)
{
    return shape->images * shape->y.out * shape->x.out;
}

INLINE uint depth_of(const conv_shape *shape)
{
    return shape->y.taps * shape->x.taps * shape->in_channels;
}

/* Gives the offset of a column of the prepared filters, at depth 0. Columns are counted through all the groups'
 * panels. */
INLINE uint weights_at(const conv_shape *shape, uint column)
{
    return column / PANEL * PANEL * round_up(depth_of(shape), GEMM_GPU_DEPTH_STEP) + column % PANEL;
}

/* Gives the input under an output's first tap. It is negative in the padding, and so too large if taken as unsigned. */
INLINE int first_input(const conv_axis *axis, uint output)
{
    return as_int(output * axis->stride - axis->pad);
}

INLINE bool is_in_image(const conv_shape *shape, uint y, uint x)
{
    return y < shape->y.in && x < shape->x.in;
}

/* Says whether each four input channels can be loaded as one quad. */
INLINE bool has_quads(const conv_shape *shape)
{
    const conv_view in = shape->in;
    return in.channel == 1 && ((in.offset | in.image | in.row | in.column | shape->in_channels) & 3) == 0;
}

/* EACH_OF is an unrolled loop, for a count that becomes a constant only once the function is inlined. LLVM unrolls
 * before that, and with no constant bound it would leave a loop, and the arrays in memory. */
#define MOST_AT_ONCE 17
#define EACH_OF(i, count) _Pragma("unroll") for (uint i = 0; i < MOST_AT_ONCE; i++) if (i < (count))

INLINE float load_bits(const global float *data, long at, bool inside, bool is_half)
{
    if (!inside)
        return 0.0f;
    return is_half ? as_float((uint)((const global ushort *)data)[at]) : data[at];
}

INLINE void widen_halves(float *values, uint count)
{
    EACH_OF(i, count)
    {
        ushort stored = (ushort)as_uint(values[i]);
        values[i] = vload_half(0, (const half *)&stored);
    }
}

/* Loads `count` elements, with zero for those that are not inside. All the loads are under way before any is
 * converted. */
INLINE void load_elements(float *values, const global float *data, const long *at, const bool *inside, uint count,
                          bool is_half)
{
    if (!is_half) {
        EACH_OF(i, count)
        values[i] = load_bits(data, at[i], inside[i], false);
        return;
    }
    EACH_OF(i, count)
    values[i] = load_bits(data, at[i], inside[i], true);
    widen_halves(values, count);
}

/* This is load_elements for elements that are `step` apart, with a bit of `inside` for each. It needs fewer
 * registers. */
INLINE void load_spaced(float *values, const global float *data, long at, long step, uint inside, uint count,
                        bool is_half)
{
    if (!is_half) {
        EACH_OF(i, count)
        {
            values[i] = load_bits(data, at, inside >> i & 1, false);
            at += step;
        }
        return;
    }
    EACH_OF(i, count)
    {
        values[i] = load_bits(data, at, inside >> i & 1, true);
        at += step;
    }
    widen_halves(values, count);
}

/* Gives a bit for each of `count` inputs in a line, which is set if that one is in the image. */
INLINE uint inside_mask(const conv_shape *shape, uint y, uint x, uint step_down, uint step_across, uint count)
{
    uint mask = 0;
    EACH_OF(i, count)
    mask |= (uint)is_in_image(shape, y + i * step_down, x + i * step_across) << i;
    return mask;
}

/* `at` must be a multiple of four. */
INLINE float4 load_quad(const global float *data, long at, bool inside, bool is_half)
{
    if (!inside)
        return 0.0f;
    return is_half ? vloada_half4(0, (const global half *)data + at) : *(const global float4 *)(data + at);
}

INLINE float activated(float sum, const conv_shape *shape)
{
    return shape->relu ? apply_relu(sum) : sum;
}

INLINE float4 activated_quad(float4 sums, const conv_shape *shape)
{
    return shape->relu ? select(sums, (float4)0.0f, sums < 0.0f) : sums;
}

/* Stores no more than `count` of the four. */
INLINE void store_quad(float4 four, global float *data, long at, long stride, uint count, bool is_half)
{
    if (stride != 1 || (at & 3) != 0 || count < 4) {
        PLAIN_LOOP
        for (uint i = 0; i < min(count, 4u); i++) {
            store_element(four.x, data, at, is_half);
            at += stride;
            four = four.yzwx;
        }
    } else if (is_half) {
        vstorea_half4_rte(four, 0, (global half *)data + at);
    } else {
        *(global float4 *)(data + at) = four;
    }
}
