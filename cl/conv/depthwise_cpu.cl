/* The cpu family's kernels for groups with too few output channels to fill a vector. Their filters are packed as if
 * they were all one group.
 *
 * These kernels do little with each value, so they test outside their loops whether whole vectors of f32 may be loaded,
 * and the loops are compiled once for each answer. */
#pragma once

#include "conv/pixels_cpu.h"

/* Gives the range of taps, [.x, .y), that are not in the padding. */
INLINE uint2 taps_inside(const conv_axis *axis, uint output)
{
    return inside_range(first_input(axis, output), axis->dilation, axis->taps, axis->in);
}

/* A pixel's taps that are not in the padding. */
typedef struct footprint {
    long at; /* the offset of the input under the first */
    long row_step;
    long column_step;
    size_t tap;
    uint rows;
    uint columns;
} footprint;

INLINE void accumulate_channels(floatv *sums, int vectors, bool whole, const global float *in,
                                const global float *weights, const conv_shape *shape, const footprint *taps,
                                uint channel)
{
    long row_at = taps->at + channel * (whole ? 1 : shape->in.channel);
    weights += taps->tap * PANEL;
    PLAIN_LOOP
    for (uint row = 0; row < taps->rows; row++, row_at += taps->row_step, weights += (size_t)shape->x.taps * PANEL) {
        long at = row_at;
        PLAIN_LOOP
        for (size_t column = 0; column < taps->columns; column++, at += taps->column_step) {
#pragma unroll
            for (int v = 0; v < vectors; v++) {
                floatv value = whole ? loadv(in + at + v * VEC)
                                     : gather(in, at, shape->in.channel, 0, shape->groups - channel, shape->is_half);
                sums[v] = multiply_add(value, loadv(weights + column * PANEL + v * VEC), sums[v]);
            }
        }
    }
}

INLINE void convolve_channels(int vectors, bool whole, global float *out, long out_at, const global float *in,
                              const global float *filters, const global float *bias, const conv_shape *shape,
                              const footprint *taps, uint channel)
{
    floatv sums[2];
#pragma unroll
    for (int v = 0; v < vectors; v++)
        sums[v] = loadv(bias + channel + v * VEC);
    filters += (size_t)(channel / PANEL) * shape->y.taps * shape->x.taps * PANEL + channel % PANEL;
    accumulate_channels(sums, vectors, whole, in, filters, shape, taps, channel);
#pragma unroll
    for (int v = 0; v < vectors; v++)
        store_first(shape->relu ? apply_relu(sums[v]) : sums[v], out, out_at + (channel + v * VEC) * shape->out.channel,
                    shape->out.channel, shape->groups - channel - v * VEC, shape->is_half);
}

/* For filters with one input channel for each output; a vector's lanes are channels. A work-group is one work-item,
 * which owns a band of rows of one image's output, in every channel. Any strides work, and NHWC is the fast layout. */
GROUP_KERNEL void conv_depthwise(global float *out, const global float *in, const global float *filters,
                                 const global float *bias, conv_shape given, ulong first_task, conv_bands tasks)
{
    const conv_shape shape = given;
    const uint band = tasks.rows;
    uint task = (uint)(first_task + get_global_id(0));
    uint bands = divide_up(shape.y.out, band);
    uint image = task / bands;
    uint first_y = task % bands * band;
    footprint taps = {.row_step = shape.y.dilation * shape.in.row, .column_step = shape.x.dilation * shape.in.column};
    for (uint y = first_y; y < min(first_y + band, shape.y.out); y++)
        for (uint x = 0; x < shape.x.out; x++) {
            uint2 down = taps_inside(&shape.y, y);
            uint2 across = taps_inside(&shape.x, x);
            taps.rows = down.y - down.x;
            taps.columns = across.y - across.x;
            taps.tap = down.x * shape.x.taps + across.x;
            taps.at = element_at(&shape.in, image, 0, first_input(&shape.y, y), first_input(&shape.x, x)) +
                      down.x * taps.row_step + across.x * taps.column_step;
            long last =
                taps.at + max((taps.rows - 1L) * taps.row_step, 0L) + max((taps.columns - 1L) * taps.column_step, 0L);
            bool whole = !shape.is_half && shape.in.channel == 1 && last + round_up(shape.groups, VEC) <= shape.in.end;
            long out_at = element_at(&shape.out, image, 0, y, x);
            uint c = 0;
            for (; whole && c + VEC < shape.groups; c += PANEL)
                convolve_channels(2, true, out, out_at, in, filters, bias, &shape, &taps, c);
            for (; whole && c < shape.groups; c += VEC)
                convolve_channels(1, true, out, out_at, in, filters, bias, &shape, &taps, c);
            for (; c < shape.groups; c += VEC)
                convolve_channels(1, false, out, out_at, in, filters, bias, &shape, &taps, c);
        }
}

#define BLOCK_ROWS CONV_PLANE_ROWS

/* Adds one input plane's terms to a vector of pixels in each of BLOCK_ROWS rows. `step` is 1 or 2 if whole vectors may
 * be loaded with that step, even for lanes in the padding, and otherwise 0. */
INLINE void accumulate_plane(floatv *sums, int step, const global float *in, long at, const global float *weights,
                             bool interleaved, const conv_shape *shape, uint y, uint x)
{
    const uintv columns = as_uintv(LANES) * shape->x.stride + (uint)first_input(&shape->x, x);
    const long row_step = shape->y.stride * shape->in.row;
    PLAIN_LOOP
    for (uint down = 0; down < shape->y.taps; down++, at += shape->y.dilation * shape->in.row) {
        uint row = (uint)first_input(&shape->y, y) + down * shape->y.dilation;
        bool inside[BLOCK_ROWS];
#pragma unroll
        for (uint i = 0; i < BLOCK_ROWS; i++)
            inside[i] = y + i < shape->y.out && row + i * shape->y.stride < shape->y.in;
        PLAIN_LOOP
        for (uint across = 0; across < shape->x.taps; across++, weights += (size_t)shape->in_channels * PANEL) {
            intv wanted = columns + across * shape->x.dilation < shape->x.in;
            floatv weight = interleaved ? loadv(weights) : *weights;
            wanted &= step == 0 ? LANES < (int)(shape->x.out - x) : -1;
#pragma unroll
            for (int i = 0; i < BLOCK_ROWS; i++) {
                long from = at + i * row_step + across * shape->x.dilation * (step ? 1 : shape->in.column);
                if (inside[i]) {
                    floatv value =
                        step == 0 ? gather_wanted(in, from, shape->x.stride * shape->in.column, wanted, shape->is_half)
                        : step == 1 ? loadv(in + from)
                                    : load_evens(in + from);
                    sums[i] = select(sums[i], multiply_add(value, weight, sums[i]), wanted);
                }
            }
        }
    }
}

/* Here a vector's lanes are the pixels of a row. A work-group is one work-item, which owns a band of rows in one output
 * channel of one image. Any strides work, and NCHW is the fast layout. */
GROUP_KERNEL void conv_planes(global float *out, const global float *in, const global float *filters,
                              const global float *bias, conv_shape given, ulong first_task, conv_bands tasks)
{
    const conv_shape shape = given;
    const uint band = tasks.rows;
    ulong task = first_task + get_global_id(0);
    uint channels = shape.groups * shape.out_channels;
    uint bands = divide_up(shape.y.out, band);
    uint first_y = task % bands * band;
    uint channel = task / bands % channels;
    uint image = task / bands / channels;
    uint first_plane = channel / shape.out_channels * shape.in_channels;
    filters += (size_t)(channel / PANEL) * shape.y.taps * shape.x.taps * shape.in_channels * PANEL + channel % PANEL;
    bool plain = !shape.is_half && shape.in.column == 1 && shape.in.row > 0 && shape.x.stride <= 2;
    long reach = ((BLOCK_ROWS - 1L) * shape.y.stride + (shape.y.taps - 1) * shape.y.dilation) * shape.in.row +
                 (shape.x.taps - 1) * shape.x.dilation + 2 * VEC;
    for (uint y = first_y; y < min(first_y + band, shape.y.out); y += BLOCK_ROWS)
        for (uint x = 0; x < shape.x.out; x += VEC) {
            uint phase = tasks.period > 1 ? x % tasks.period : 0;
            floatv sums[BLOCK_ROWS];
#pragma unroll
            for (int i = 0; i < BLOCK_ROWS; i++)
                sums[i] = tasks.period > 1 ? loadv(bias + phase) : bias[channel];
            for (uint c = 0; c < shape.in_channels; c++) {
                long at =
                    element_at(&shape.in, image, first_plane + c, first_input(&shape.y, y), first_input(&shape.x, x));
                const global float *weights = filters + (size_t)c * PANEL + phase;
                if (!plain || at < shape.in.first || at + reach > shape.in.end)
                    accumulate_plane(sums, 0, in, at, weights, tasks.period > 1, &shape, y, x);
                else if (shape.x.stride == 1)
                    accumulate_plane(sums, 1, in, at, weights, tasks.period > 1, &shape, y, x);
                else
                    accumulate_plane(sums, 2, in, at, weights, tasks.period > 1, &shape, y, x);
            }
#pragma unroll
            for (int i = 0; i < BLOCK_ROWS; i++)
                if (y + i < shape.y.out)
                    store_first(shape.relu ? apply_relu(sums[i]) : sums[i], out,
                                element_at(&shape.out, image, channel, y + i, x), shape.out.column, shape.x.out - x,
                                shape.is_half);
        }
}
