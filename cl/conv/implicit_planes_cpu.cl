/* The cpu family's implicit GEMM for NCHW, where a vector's lanes are pixels and nothing need be transposed. It gathers
 * the patches of a few vectors of pixels, a slab of the depth at a time, and multiplies each slab by all of the task's
 * filters. */
#pragma once

#include "conv/pixels_cpu.h"
#include "conv/tasks_cpu.h"
#include "matmul/tile_cpu.h"

#define PIXEL_VECTORS CONV_PLANE_VECTORS
#define BLOCK_CHANNELS (TILE_ROWS * 2 / PIXEL_VECTORS)
#define PLANE_SLAB 64

typedef struct pixel_vector {
    intv rows; /* the coordinates of each lane's first input */
    intv columns;
    long in_at;
    long out_at;
    int count;
} pixel_vector;

INLINE void find_pixel_vector(pixel_vector *found, const conv_shape *shape, const conv_pixel_vectors *all, uint index,
                              uint group)
{
    uint lines = all->joined ? 1 : shape->y.out;
    uint length = all->joined ? shape->y.out * shape->x.out : shape->x.out;
    uint across = divide_up(length, VEC);
    uint image = index / across / lines;
    uint first = index % across * VEC;
    uint y = all->joined ? first / shape->x.out : index / across % lines;
    uint x = all->joined ? first % shape->x.out : first;
    long row = first_input(&shape->y, y);
    long column = first_input(&shape->x, x);
    found->count = index < all->count ? min(length - first, (uint)VEC) : 0;
    found->in_at = element_at(&shape->in, image, group * shape->in_channels, row, column);
    found->out_at = element_at(&shape->out, image, group * shape->out_channels, y, x);
    int rows[VEC];
    int columns[VEC];
    PLAIN_LOOP
    for (int i = 0; i < VEC; i++) {
        rows[i] = i < found->count ? first_input(&shape->y, y) : INT_MIN;
        columns[i] = first_input(&shape->x, x);
        x = x + 1 < shape->x.out ? x + 1 : 0;
        y += x == 0;
    }
    found->rows = loadv(rows);
    found->columns = loadv(columns);
}

/* Gathers the inputs of one tap, in `count` channels from `at->channel` on. */
INLINE void gather_tap(floatv *to, const global float *in, const conv_shape *shape, const pixel_vector *pixels,
                       const depth_coordinate *at, uint count)
{
    int down = at->down * shape->y.dilation;
    int across = at->across * shape->x.dilation;
    intv wanted = as_uintv(pixels->rows + down) < shape->y.in & as_uintv(pixels->columns + across) < shape->x.in;
    const long plane = shape->in.channel;
    const long step = shape->x.stride * shape->in.column;
    long from = pixels->in_at + at->channel * plane + down * shape->in.row + across * shape->in.column;
    long last = from + (count - 1) * plane;
    bool whole = !shape->is_half && min(from, last) >= shape->in.first && max(from, last) + step * VEC <= shape->in.end;
    if (whole && step == 1) {
        PLAIN_LOOP
        for (uint c = 0; c < count; c++, from += plane)
            to[c * PIXEL_VECTORS] = select((floatv)0.0f, loadv(in + from), wanted);
    } else if (whole && step == 2) {
        PLAIN_LOOP
        for (uint c = 0; c < count; c++, from += plane)
            to[c * PIXEL_VECTORS] = select((floatv)0.0f, load_evens(in + from), wanted);
    } else {
        PLAIN_LOOP
        for (uint c = 0; c < count; c++, from += plane)
            to[c * PIXEL_VECTORS] = select((floatv)0.0f, gather_wanted(in, from, step, wanted, shape->is_half), wanted);
    }
}

/* Gathers `depth` depths from `at` on, and moves `at` past them. */
OUT_OF_LINE void gather_slab(floatv *inputs, const global float *in, const conv_shape *shape,
                             const pixel_vector *pixels, depth_coordinate *at, uint depth)
{
    for (uint k = 0, count; k < depth; k += count) {
        count = min(depth - k, shape->in_channels - at->channel);
        PLAIN_LOOP
        for (int s = 0; s < PIXEL_VECTORS; s++)
            gather_tap(inputs + k * PIXEL_VECTORS + s, in, shape, pixels + s, at, count);
        advance_depth(at, shape, count);
    }
}

/* While it multiplies, this prefetches a cache line of each plane, from `ahead` on. */
INLINE void multiply_planes(floatv *sums, const floatv *inputs, const global float *weights, uint depth,
                            const global float *ahead, long plane)
{
    floatv held[BLOCK_CHANNELS * PIXEL_VECTORS];
#pragma unroll
    for (int i = 0; i < BLOCK_CHANNELS * PIXEL_VECTORS; i++)
        held[i] = sums[i];
    PLAIN_LOOP
    for (const floatv *end = inputs + depth * PIXEL_VECTORS; inputs < end;
         inputs += PIXEL_VECTORS, weights += PANEL, ahead += plane) {
        prefetch_to_l2(ahead);
#pragma unroll
        for (int i = 0; i < BLOCK_CHANNELS * PIXEL_VECTORS; i++)
            held[i] = multiply_add((floatv)weights[i / PIXEL_VECTORS], inputs[i % PIXEL_VECTORS], held[i]);
    }
#pragma unroll
    for (int i = 0; i < BLOCK_CHANNELS * PIXEL_VECTORS; i++)
        sums[i] = held[i];
}

INLINE void convolve_pixel_vectors(global float *out, const global float *in, const global float *filters,
                                   const global float *bias, const conv_shape *shape, const task_extent *own,
                                   const pixel_vector *pixels)
{
    floatv sums[CONV_IMPLICIT_PANELS * PANEL * PIXEL_VECTORS];
    uint channels = own->end_channel - own->first_channel;
    uint depth = shape->y.taps * shape->x.taps * shape->in_channels;
    size_t packed = packed_channel(shape, own->group, own->first_channel);
    PLAIN_LOOP
    for (uint c = 0; c < round_up(channels, BLOCK_CHANNELS); c++)
        sums[c * PIXEL_VECTORS] = sums[c * PIXEL_VECTORS + 1] = sums[c * PIXEL_VECTORS + 2] = bias[packed + c];
    depth_coordinate at = {0, 0, 0};
    for (uint k = 0; k < depth; k += PLANE_SLAB) {
        floatv inputs[PLANE_SLAB * PIXEL_VECTORS];
        uint count = min(depth - k, (uint)PLANE_SLAB);
        const global float *ahead = in + pixels->in_at + at.channel * shape->in.channel + PIXEL_VECTORS * VEC;
        gather_slab(inputs, in, shape, pixels, &at, count);
        for (uint c = 0; c < channels; c += BLOCK_CHANNELS) {
            uint line = c / BLOCK_CHANNELS * CONV_LINE;
            bool prefetches = depth == shape->in_channels && line <= PIXEL_VECTORS * VEC;
            PLAIN_LOOP
            for (uint i = 0; k + count == depth && i < BLOCK_CHANNELS; i++) {
#pragma unroll
                for (int s = 0; s < PIXEL_VECTORS; s++)
                    prefetch_to_l2(out + pixels[s].out_at + (own->first_channel + c + i) * shape->out.channel + VEC -
                                   1);
            }
            multiply_planes(sums + c * PIXEL_VECTORS, inputs,
                            filters + (packed + c / PANEL * PANEL) * depth + (size_t)k * PANEL + c % PANEL, count,
                            prefetches ? ahead + line : filters, prefetches ? shape->in.channel : 0);
        }
    }
    const conv_view view = shape->out;
    const bool relu = shape->relu, is_half = shape->is_half;
    for (uint c = 0; c < channels; c++) {
#pragma unroll
        for (int s = 0; s < PIXEL_VECTORS; s++)
            store_first(relu ? apply_relu(sums[c * PIXEL_VECTORS + s]) : sums[c * PIXEL_VECTORS + s], out,
                        pixels[s].out_at + (own->first_channel + c) * view.channel, view.column, pixels[s].count,
                        is_half);
    }
}

/* A work-group is one work-item, which owns `all.per_task` vectors of VEC pixels, numbered through the images, in up to
 * CONV_IMPLICIT_PANELS of one group. It is meant for tensors whose columns lie side by side. */
GROUP_KERNEL void conv_implicit_planes(global float *out, const global float *in, const global float *filters,
                                       const global float *bias, conv_shape shape, ulong first_task,
                                       conv_pixel_vectors all)
{
    task_extent own;
    find_task_extent(&own, &shape, all.panels, first_task + get_global_id(0), divide_up(all.count, all.per_task));
    for (uint first = own.part * all.per_task; first < min((own.part + 1) * all.per_task, all.count);
         first += PIXEL_VECTORS) {
        pixel_vector pixels[PIXEL_VECTORS];
        PLAIN_LOOP
        for (uint s = 0; s < PIXEL_VECTORS; s++)
            find_pixel_vector(pixels + s, &shape, &all, first + s, own.group);
        convolve_pixel_vectors(out, in, filters, bias, &shape, &own, pixels);
    }
}
