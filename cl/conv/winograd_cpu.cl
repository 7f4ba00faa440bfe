/* The cpu family's Winograd convolution. A task transforms its inputs, multiplies, and transforms back, all in its
 * scratch area, so that the 36 points need never leave the cache. */
#define KILN_ALLOW_SPIRV
#define PREFETCH_PANELS

#include "common/base.h"
#include "common/task_queue.h"
#include "matmul/layout.h"
#include "conv/layout.h"
#include "common/vector.h"
#include "conv/access.h"
#include "conv/layout_cpu.h"
#include "conv/product_cpu.h"
#include "conv/tasks_cpu.h"
#include "conv/winograd.cl"

#define STRIP_TILES 8
#define STRIP_PITCH (STRIP_TILES * WINOGRAD_TILE + 2)

/* Tiles that stand side by side. */
typedef struct strip {
    uint image;
    uint first_y;
    uint first_x;
    uint tiles;
} strip;

INLINE void find_strip(strip *found, const conv_shape *shape, uint first_tile, uint most)
{
    uint across = divide_up(shape->x.out, WINOGRAD_TILE);
    uint down = divide_up(shape->y.out, WINOGRAD_TILE);
    found->image = first_tile / across / down;
    found->first_y = first_tile / across % down * WINOGRAD_TILE;
    found->first_x = first_tile % across * WINOGRAD_TILE;
    found->tiles = min(min(most, across - first_tile % across), (uint)STRIP_TILES);
}

/* Neighbouring tiles share two columns, and so share the transform down those. */
OUT_OF_LINE void transform_strip(global float *to, const global float *in, const conv_shape *shape,
                                 const conv_winograd_plan *plan, const strip *tiles, uint group, uint channel)
{
    floatv pixels[WINOGRAD_SIDE * STRIP_PITCH + SPARE_PIXELS];
    run line = {tiles->image,
                group * shape->in_channels + channel,
                shape->in_channels - channel,
                (long)tiles->first_y - shape->y.pad,
                (long)tiles->first_x - shape->x.pad,
                1,
                tiles->tiles * WINOGRAD_TILE + 2};
    PLAIN_LOOP
    for (uint row = 0; row < WINOGRAD_SIDE; row++, line.row++)
        read_pixels(pixels + row * STRIP_PITCH, in, shape, &line);
    PLAIN_LOOP
    for (uint column = 0; column < line.count; column++)
        transform_input(pixels + column, STRIP_PITCH);
    const ulong step = plan->input_step;
    for (uint row = 0; row < WINOGRAD_SIDE; row++) {
        PLAIN_LOOP
        for (uint tile = 0; tile < tiles->tiles; tile++) {
            floatv points[WINOGRAD_SIDE];
#pragma unroll
            for (uint i = 0; i < WINOGRAD_SIDE; i++)
                points[i] = pixels[row * STRIP_PITCH + tile * WINOGRAD_TILE + i];
            transform_input(points, 1);
            global float *first = to + (size_t)tile * plan->input_pitch + row * WINOGRAD_SIDE * step;
#pragma unroll
            for (uint i = 0; i < WINOGRAD_SIDE; i++)
                storev(points[i], first + i * step);
        }
    }
}

/* A short last block repeats its last tile. */
INLINE void multiply_point(global float *products, const global float *inputs, const global float *filters,
                           const conv_shape *shape, const conv_winograd_plan *plan, const task_extent *own, uint tiles,
                           uint point)
{
    const patch layout = {1, 1, shape->in_channels, 0, 0};
    patches each;
    each.ahead_step = min(divide_up((uint)PANEL, divide_up(tiles, TILE_ROWS)), (uint)CONV_LINE);
    for (uint channel = own->first_channel; channel < own->end_channel; channel += PANEL)
        for (uint first = 0; first < tiles; first += TILE_ROWS) {
#pragma unroll
            for (uint r = 0; r < TILE_ROWS; r++) {
                size_t tile = min(first + r, tiles - 1);
                each.from[r] = inputs + point * plan->input_step + tile * plan->input_pitch;
                each.to[r] =
                    products + point * plan->product_step + tile * plan->product_pitch + channel - own->first_channel;
            }
            const global float *panel =
                filters + packed_channel(shape, own->group * WINOGRAD_POINTS + point, channel) * shape->in_channels;
            each.ahead = panel + (PANEL + first / TILE_ROWS * each.ahead_step) * shape->in_channels;
            multiply_patches(&each, &layout, panel, 0, false);
        }
}

OUT_OF_LINE void finish_strip(global float *out, const global float *products, floatv bias, const conv_shape *shape,
                              const conv_winograd_plan *plan, const strip *tiles, uint group, uint channel)
{
    floatv pixels[WINOGRAD_TILE * STRIP_PITCH];
    const ulong step = plan->product_step;
    for (uint tile = 0; tile < tiles->tiles; tile++) {
        floatv points[WINOGRAD_POINTS];
        const global float *from = products + (size_t)tile * plan->product_pitch;
#pragma unroll
        for (uint row = 0; row < WINOGRAD_SIDE; row++) {
#pragma unroll
            for (uint i = 0; i < WINOGRAD_SIDE; i++, from += step)
                points[row * WINOGRAD_SIDE + i] = loadv(from);
            transform_output(points + row * WINOGRAD_SIDE, 1);
        }
#pragma unroll
        for (uint column = 0; column < WINOGRAD_TILE; column++) {
            transform_output(points + column, WINOGRAD_SIDE);
#pragma unroll
            for (uint row = 0; row < WINOGRAD_TILE; row++) {
                floatv value = points[row * WINOGRAD_SIDE + column] + bias;
                pixels[row * STRIP_PITCH + tile * WINOGRAD_TILE + column] = shape->relu ? apply_relu(value) : value;
            }
        }
    }
    uint count = min(tiles->tiles * WINOGRAD_TILE, shape->x.out - tiles->first_x);
    PLAIN_LOOP
    for (uint row = 0; row < min(shape->y.out - tiles->first_y, (uint)WINOGRAD_TILE); row++) {
        long at = element_at(&shape->out, tiles->image, group * shape->out_channels + channel, tiles->first_y + row,
                             tiles->first_x);
        write_pixels(out, shape, at, pixels + row * STRIP_PITCH, count, shape->out_channels - channel);
    }
}

/* A work-group is one work-item, which claims tasks until none is left. A task owns `plan.tiles` tiles of 4 x 4
 * outputs, numbered through the images, in a run of one group's panels. The tensors may have any strides. */
GROUP_KERNEL void conv_winograd(global float *out, const global float *in, const global float *filters,
                                const global float *bias, conv_shape shape, global float *workspace, conv_tasks tasks,
                                conv_winograd_plan plan)
{
    global float *inputs = own_scratch(workspace, &tasks);
    global float *products = inputs + WINOGRAD_POINTS * plan.input_step;
    uint all_tiles = shape.images * divide_up(shape.y.out, WINOGRAD_TILE) * divide_up(shape.x.out, WINOGRAD_TILE);
    for (uint task; claim_task(&task, (global uint *)workspace, tasks.count);) {
        task_extent own;
        strip tiles;
        find_task_extent(&own, &shape, tasks.panels, tasks.first + task, divide_up(all_tiles, plan.tiles));
        uint first = own.part * plan.tiles;
        uint count = min(plan.tiles, all_tiles - first);
        for (uint done = 0; done < count; done += tiles.tiles) {
            find_strip(&tiles, &shape, first + done, count - done);
            for (uint c = 0; c < shape.in_channels; c += VEC)
                transform_strip(inputs + (size_t)done * plan.input_pitch + c, in, &shape, &plan, &tiles, own.group, c);
        }
        for (uint point = 0; point < WINOGRAD_POINTS; point++)
            multiply_point(products, inputs, filters, &shape, &plan, &own, count, point);
        for (uint done = 0; done < count; done += tiles.tiles) {
            find_strip(&tiles, &shape, first + done, count - done);
            for (uint c = own.first_channel; c < own.end_channel; c += VEC)
                finish_strip(out, products + (size_t)done * plan.product_pitch + c - own.first_channel,
                             loadv(bias + packed_channel(&shape, own.group, c)), &shape, &plan, &tiles, own.group, c);
        }
    }
}
