/* The gpu family's direct convolution. A work-item keeps a block of pixels in a few channels in registers. It uses no
 * local memory: neighbouring items either share their weights and read neighbouring inputs, or the other way round. */
#define KILN_ALLOW_SPIRV

#include "common/base.h"
#include "conv/layout.h"
#include "conv/access.h"
#include "conv/access_gpu.h"
#include "conv/pack.cl"

/* The input that one tap reads for the first pixel of a block. */
typedef struct window {
    long at;
    uint y;
    uint x;
} window;

INLINE void find_block(coordinate *corner, const conv_blocks *blocks, uint number)
{
    find_coordinate(corner, number, blocks->down, blocks->across);
    corner->y *= blocks->height;
}

INLINE void open_window(window *inputs, const conv_shape *shape, const coordinate *corner, uint channel)
{
    int y = first_input(&shape->y, corner->y);
    int x = first_input(&shape->x, corner->x);
    inputs->at = element_at(&shape->in, corner->image, channel, y, x);
    inputs->y = y;
    inputs->x = x;
}

INLINE void move_window(window *inputs, const conv_shape *shape, uint down, uint across)
{
    inputs->y += down;
    inputs->x += across;
    inputs->at += down * shape->in.row + across * shape->in.column;
}

/* A pixel past the output's edge may have a coordinate that has wrapped round, so only `wanted` pixels count as
 * inside. */
INLINE uint pixels_inside(const window *inputs, const conv_shape *shape, const conv_blocks *blocks, uint count,
                          uint wanted)
{
    return inside_mask(shape, inputs->y, inputs->x, blocks->in_step_down, blocks->in_step_across, count) &
           ((1u << wanted) - 1);
}

/* Gives how many of a block's pixels lie within the output. */
INLINE uint count_pixels(const conv_shape *shape, const conv_blocks *blocks, const coordinate *corner, uint most)
{
    if (blocks->step_down)
        return min(shape->y.out - corner->y, most);
    return divide_up(shape->x.out - corner->x, blocks->step_across);
}

#define PIXELS CONV_DIRECT_PIXELS
#define WEIGHTS_PITCH (PANEL / 4)

/* The next two functions add one tap's terms, for every input channel. */

INLINE void add_by_quads(float4 *sums, const global float *in, long at, long step, uint inside,
                         const global float4 **weights, uint channels, bool is_half)
{
    PLAIN_LOOP
    for (; channels > 0; channels -= 4, at += 4) {
        float4 quads[PIXELS];
        long pixel = at;
#pragma unroll
        for (uint p = 0; p < PIXELS; p++, pixel += step)
            quads[p] = load_quad(in, pixel, inside >> p & 1, is_half);
#pragma unroll
        for (uint i = 0; i < 4; i++, *weights += WEIGHTS_PITCH) {
            float4 four = **weights;
#pragma unroll
            for (uint p = 0; p < PIXELS; p++) {
                sums[p] = multiply_add((float4)quads[p].x, four, sums[p]);
                quads[p] = quads[p].yzwx;
            }
        }
    }
}

INLINE void add_one_by_one(float4 *sums, const global float *in, long at, long step, uint inside,
                           const global float4 **weights, const conv_shape *shape)
{
    PLAIN_LOOP
    for (uint c = 0; c < shape->in_channels; c++, at += shape->in.channel, *weights += WEIGHTS_PITCH) {
        float4 four = **weights;
        float values[PIXELS];
        load_spaced(values, in, at, step, inside, PIXELS, shape->is_half);
#pragma unroll
        for (uint p = 0; p < PIXELS; p++)
            sums[p] = multiply_add((float4)values[p], four, sums[p]);
    }
}

/* Leaves `weights` at the next tap. */
INLINE void add_tap(float4 *sums, const global float *in, const window *inputs, uint pixels,
                    const global float4 **weights, const conv_shape *shape, const conv_blocks *blocks)
{
    uint inside = pixels_inside(inputs, shape, blocks, PIXELS, pixels);
    if (!has_quads(shape))
        add_one_by_one(sums, in, inputs->at, blocks->in_step, inside, weights, shape);
    else if (shape->is_half)
        add_by_quads(sums, in, inputs->at, blocks->in_step, inside, weights, shape->in_channels, true);
    else
        add_by_quads(sums, in, inputs->at, blocks->in_step, inside, weights, shape->in_channels, false);
}

/* A work-item owns one task of `grid`: a block of CONV_DIRECT_PIXELS, in four output channels of one group. A
 * work-group owns GROUP consecutive tasks. The tensors may have any strides. */
GROUP_KERNEL void conv_direct(global float *out, const global float *in, const global float *filters,
                              const global float *bias, conv_shape shape, conv_grid grid, conv_blocks blocks)
{
    task own;
    if (!find_task(&own, &grid, get_global_id(0)))
        return;
    uint group = own.part / divide_up(shape.out_channels, CONV_DIRECT_CHANNELS);
    uint channel = own.part % divide_up(shape.out_channels, CONV_DIRECT_CHANNELS) * CONV_DIRECT_CHANNELS;
    uint column = group * round_up(shape.out_channels, PANEL) + channel;
    const global float4 *weights = (const global float4 *)(filters + weights_at(&shape, column));
    coordinate corner;
    find_block(&corner, &blocks, own.block);
    uint pixels = count_pixels(&shape, &blocks, &corner, PIXELS);
    window first;
    open_window(&first, &shape, &corner, group * shape.in_channels);
    long at = element_at(&shape.out, corner.image, group * shape.out_channels + channel, corner.y, corner.x);

    float4 sums[PIXELS] = {0};
    for (uint down = 0; down < shape.y.taps; down++)
        for (uint across = 0; across < shape.x.taps; across++) {
            window inputs = first;
            move_window(&inputs, &shape, down * shape.y.dilation, across * shape.x.dilation);
            add_tap(sums, in, &inputs, pixels, &weights, &shape, &blocks);
        }

    float4 biases = *(const global float4 *)(bias + column);
    UNROLL_ON_GPU
    for (uint p = 0; p < PIXELS; p++, at += blocks.out_step)
        if (p < pixels)
            store_quad(activated_quad(sums[p] + biases, &shape), out, at, shape.out.channel,
                       shape.out_channels - channel, shape.is_half);
}

#define STRIP CONV_DEPTHWISE_PIXELS

/* The next two functions add the terms of one column of taps, whose weights are `pitch` apart. */

INLINE void add_any_taps(float *sums, const global float *in, const window *first, uint pixels,
                         const global float *weights, uint pitch, const conv_shape *shape, const conv_blocks *blocks)
{
    window inputs = *first; /* rusticl 22.3 would not copy a struct that is passed by value. */
    for (uint down = 0; down < shape->y.taps; down++, move_window(&inputs, shape, shape->y.dilation, 0)) {
        float values[STRIP];
        float weight = weights[down * pitch];
        uint inside = pixels_inside(&inputs, shape, blocks, STRIP, pixels);
        load_spaced(values, in, inputs.at, blocks->in_step, inside, STRIP, shape->is_half);
#pragma unroll
        for (uint p = 0; p < STRIP; p++)
            sums[p] = multiply_add(values[p], weight, sums[p]);
    }
}

#define rows_under(stride) ((STRIP - 1) * (stride) + 3)

/* With three taps, each input row is loaded only once. */
INLINE void add_three_taps(float *sums, const global float *in, window inputs, const global float *weights, uint pitch,
                           const conv_shape *shape, uint stride)
{
    float values[rows_under(2)];
    float taps[3];
#pragma unroll
    for (uint i = 0; i < 3; i++)
        taps[i] = weights[i * pitch];
    uint inside = inside_mask(shape, inputs.y, inputs.x, 1, 0, rows_under(stride));
    load_spaced(values, in, inputs.at, shape->in.row, inside, rows_under(stride), shape->is_half);
#pragma unroll
    for (uint n = 0; n < 3 * STRIP; n++)
        sums[n / 3] = multiply_add(values[n / 3 * stride + n % 3], taps[n % 3], sums[n / 3]);
}

/* For groups of one input channel, whose filters are packed as one group. A work-item owns one task of `grid`: a block
 * of CONV_DEPTHWISE_PIXELS, in one output channel. A work-group owns GROUP consecutive tasks. The tensors may have any
 * strides. */
GROUP_KERNEL void conv_depthwise(global float *out, const global float *in, const global float *filters,
                                 const global float *bias, conv_shape shape, conv_grid grid, conv_blocks blocks)
{
    task own;
    if (!find_task(&own, &grid, get_global_id(0)))
        return;
    const global float *weights = filters + weights_at(&shape, own.part);
    coordinate corner;
    find_block(&corner, &blocks, own.block);
    uint pixels = count_pixels(&shape, &blocks, &corner, STRIP);
    window inputs;
    open_window(&inputs, &shape, &corner, shape.out_channels == 1 ? own.part : own.part / shape.out_channels);

    float sums[STRIP] = {0};
    bool three = blocks.step_down && shape.y.taps == 3 && shape.y.dilation == 1;
    uint pitch = shape.x.taps * PANEL;
    for (uint across = 0; across < shape.x.taps; across++, weights += PANEL) {
        if (three && shape.y.stride == 1)
            add_three_taps(sums, in, inputs, weights, pitch, &shape, 1);
        else if (three && shape.y.stride == 2)
            add_three_taps(sums, in, inputs, weights, pitch, &shape, 2);
        else
            add_any_taps(sums, in, &inputs, pixels, weights, pitch, &shape, &blocks);
        move_window(&inputs, &shape, 0, shape.x.dilation);
    }

    float own_bias = bias[own.part];
    long at = element_at(&shape.out, corner.image, own.part, corner.y, corner.x);
    UNROLL_ON_GPU
    for (uint p = 0; p < STRIP; p++, at += blocks.out_step)
        if (p < pixels)
            store_element(activated(sums[p] + own_bias, &shape), out, at, shape.is_half);
}
