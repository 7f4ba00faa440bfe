/* The cpu family's two methods that gather patches into the rows of a matrix. Implicit GEMM does so a slab at a time in
 * private memory, and im2col in the workspace. */
#define KILN_ALLOW_SPIRV

#include "common/base.h"
#include "matmul/layout.h"
#include "conv/layout.h"
#include "common/vector.h"
#include "conv/access.h"
#include "conv/layout_cpu.h"
#include "conv/pixels_cpu.h"
#include "conv/tasks_cpu.h"
#include "matmul/tile_cpu.h"
#include "conv/implicit_planes_cpu.cl"
#include "conv/pack.cl"

#define SLAB_VECTORS 16

/* Consecutive pixels, cut where the output's rows end. */
typedef struct block {
    uint segments;
    struct {
        uint image;
        uint y;
        uint x;
        uint count;
    } segment[CONV_CHUNK_PIXELS];
} block;

OUT_OF_LINE void find_block(block *pixels, const conv_shape *shape, uint first, uint count)
{
    for (pixels->segments = 0; count > 0; pixels->segments++) {
        uint row = first / shape->x.out;
        uint x = first % shape->x.out;
        uint taken = min(count, shape->x.out - x);
        pixels->segment[pixels->segments].image = row / shape->y.out;
        pixels->segment[pixels->segments].y = row % shape->y.out;
        pixels->segment[pixels->segments].x = x;
        pixels->segment[pixels->segments].count = taken;
        first += taken;
        count -= taken;
    }
}

/* Reads each pixel's inputs at the depth `at`, moves `at` on, and gives how many lanes count. */
OUT_OF_LINE uint read_next(floatv *to, const global float *in, const conv_shape *shape, const block *pixels, uint group,
                           depth_coordinate *at)
{
    run line = {0, group * shape->in_channels + at->channel, shape->in_channels - at->channel, 0, 0, shape->x.stride,
                0};
    for (uint i = 0; i < pixels->segments; i++, to += line.count) {
        line.image = pixels->segment[i].image;
        line.row = first_input(&shape->y, pixels->segment[i].y) + at->down * shape->y.dilation;
        line.column = first_input(&shape->x, pixels->segment[i].x) + at->across * shape->x.dilation;
        line.count = pixels->segment[i].count;
        read_pixels(to, in, shape, &line);
    }
    advance_depth(at, shape, VEC);
    return min(line.channels, (uint)VEC);
}

/* Adds the bias to a vector of channels, and writes them. */
OUT_OF_LINE void finish_block(global float *out, const conv_shape *shape, const block *pixels, floatv *sums,
                              const global float *bias, uint group, uint channel)
{
    floatv biases = loadv(bias + packed_channel(shape, group, channel));
    for (uint i = 0; i < pixels->segments; sums += pixels->segment[i++].count) {
        PLAIN_LOOP
        for (uint j = 0; j < pixels->segment[i].count; j++)
            sums[j] = shape->relu ? apply_relu(sums[j] + biases) : sums[j] + biases;
        long at = element_at(&shape->out, pixels->segment[i].image, group * shape->out_channels + channel,
                             pixels->segment[i].y, pixels->segment[i].x);
        write_pixels(out, shape, at, sums, pixels->segment[i].count, shape->out_channels - channel);
    }
}

typedef struct slab {
    union {
        floatv vectors[SLAB_VECTORS * TILE_ROWS + SPARE_PIXELS];
        float values[SLAB_VECTORS][TILE_ROWS][VEC];
    } as;
    uint lengths[SLAB_VECTORS];
    uint count;
} slab;

INLINE void multiply_slab(floatv *sums, const slab *inputs, const global float *panel, bool is_first)
{
    tile result;
#pragma unroll
    for (int r = 0; r < TILE_ROWS; r++) {
        result.sums[r][0] = is_first ? 0.0f : sums[r];
        result.sums[r][1] = is_first ? 0.0f : sums[TILE_ROWS + r];
    }
    for (uint v = 0; v < inputs->count; v++) {
        PLAIN_LOOP
        for (size_t k = 0; k < inputs->lengths[v]; k++, panel += PANEL) {
            const floatv weights[] = {loadv(panel), loadv(panel + VEC)};
#pragma unroll
            for (int r = 0; r < TILE_ROWS; r++) {
                floatv value = inputs->as.values[v][r][k];
                result.sums[r][0] = multiply_add(value, weights[0], result.sums[r][0]);
                result.sums[r][1] = multiply_add(value, weights[1], result.sums[r][1]);
            }
        }
    }
#pragma unroll
    for (int r = 0; r < TILE_ROWS; r++) {
        sums[r] = result.sums[r][0];
        sums[TILE_ROWS + r] = result.sums[r][1];
    }
}

INLINE void convolve_block(global float *out, const global float *in, const global float *filters,
                           const global float *bias, const conv_shape *shape, const task_extent *own, uint first,
                           uint count)
{
    floatv sums[CONV_IMPLICIT_PANELS * 2 * TILE_ROWS + SPARE_PIXELS];
    uint depth = shape->y.taps * shape->x.taps * shape->in_channels;
    block pixels;
    find_block(&pixels, shape, first, count);
    depth_coordinate at = {0, 0, 0};
    for (uint k = 0, end = 0; k < depth; k = end) {
        slab inputs;
        for (inputs.count = 0; inputs.count < SLAB_VECTORS && end < depth; end += inputs.lengths[inputs.count++]) {
            floatv *to = inputs.as.vectors + inputs.count * TILE_ROWS;
            inputs.lengths[inputs.count] = read_next(to, in, shape, &pixels, own->group, &at);
            PLAIN_LOOP
            for (uint r = count; r < TILE_ROWS; r++)
                to[r] = 0.0f;
        }
        for (uint c = own->first_channel; c < own->end_channel; c += PANEL)
            multiply_slab(sums + (c - own->first_channel) / VEC * TILE_ROWS, &inputs,
                          filters + packed_channel(shape, own->group, c) * depth + (size_t)k * PANEL, k == 0);
    }
    for (uint c = own->first_channel; c < own->end_channel; c += VEC)
        finish_block(out, shape, &pixels, sums + (c - own->first_channel) / VEC * TILE_ROWS, bias, own->group, c);
}

/* A work-group is one work-item, which owns `task_pixels` consecutive pixels, in up to CONV_IMPLICIT_PANELS of one
 * group. The tensors may have any strides. */
GROUP_KERNEL void conv_implicit(global float *out, const global float *in, const global float *filters,
                                const global float *bias, conv_shape shape, ulong first_task, uint task_pixels)
{
    uint all = shape.images * shape.y.out * shape.x.out;
    task_extent own;
    find_task_extent(&own, &shape, CONV_IMPLICIT_PANELS, first_task + get_global_id(0), divide_up(all, task_pixels));
    uint end = min((own.part + 1) * task_pixels, all);
    for (uint first = own.part * task_pixels; first < end; first += TILE_ROWS)
        convolve_block(out, in, filters, bias, &shape, &own, first, min(end - first, (uint)TILE_ROWS));
}

/* Copies patches from an input of any strides into the rows of conv_chunk. A work-group is one work-item, which owns
 * CONV_CHUNK_PIXELS of one group. */
GROUP_KERNEL void conv_spread(global float *workspace, const global float *in, conv_shape shape, conv_chunk chunk)
{
    uint group = get_global_id(0) % shape.groups;
    uint first = get_global_id(0) / shape.groups * CONV_CHUNK_PIXELS;
    uint count = min(chunk.pixels - first, (uint)CONV_CHUNK_PIXELS);
    block pixels;
    find_block(&pixels, &shape, chunk.first + first, count);
    depth_coordinate at = {0, 0, 0};
    for (uint k = 0, length; k < chunk.depth; k += length) {
        floatv values[CONV_CHUNK_PIXELS + SPARE_PIXELS];
        length = read_next(values, in, &shape, &pixels, group, &at);
        /* The next store overwrites what this one spills within the row. */
        int stored = k + VEC <= chunk.depth ? VEC : length;
        PLAIN_LOOP
        for (uint i = 0; i < count; i++)
            store_first(values[i], workspace, ((long)group * chunk.pixels + first + i) * chunk.depth + k, 1, stored,
                        false);
    }
}

/* Adds the bias to the sums of conv_chunk, and stores them with any strides. The work is shared out as in
 * conv_spread. */
GROUP_KERNEL void conv_finish(global float *out, const global float *workspace, const global float *bias,
                              conv_shape shape, conv_chunk chunk)
{
    uint group = get_global_id(0) % shape.groups;
    uint first = get_global_id(0) / shape.groups * CONV_CHUNK_PIXELS;
    uint count = min(chunk.pixels - first, (uint)CONV_CHUNK_PIXELS);
    block pixels;
    find_block(&pixels, &shape, chunk.first + first, count);
    for (uint c = 0; c < shape.out_channels; c += VEC) {
        floatv sums[CONV_CHUNK_PIXELS + SPARE_PIXELS];
        PLAIN_LOOP
        for (uint i = 0; i < count; i++) {
            long at = chunk.sums + ((long)(first + i) * shape.groups + group) * shape.out_channels + c;
            sums[i] = c + VEC <= shape.out_channels ? loadv(workspace + at)
                                                    : gather(workspace, at, 1, 0, shape.out_channels - c, false);
        }
        finish_block(out, &shape, &pixels, sums, bias, group, c);
    }
}
