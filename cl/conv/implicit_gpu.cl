/* The gpu family's implicit GEMM: the product of matmul/tile_gpu.h, with pixels for rows, whose patches are gathered
 * straight into the slabs.
 *
 * A work-item gathers four depths of a pixel, and its neighbour the next four. So a warp reads runs of pixels if the
 * tensor is planar, and runs of channels if they come last. The results pass through local memory, to be stored in the
 * same way. */
#pragma once

#include "conv/access_gpu.h"

#define ITEM_ROWS CONV_ITEM_PIXELS
#define ITEM_COLUMNS CONV_ITEM_CHANNELS
#include "matmul/tile_gpu.h"

/* What one depth adds to a pixel's offset and coordinate. These are worked out a table at a time, while the previous
 * table is in use, so that gathering takes no division. */
typedef struct tap {
    long offset;
    uint down;
    uint across;
} tap;

#define TABLE_TAPS 128
#define HALF_ROWS (TILE_ROWS / 2)
#define NO_PIXEL LONG_MIN

typedef union stage {
    struct {
        slabs operands;
        tap taps[2 * TABLE_TAPS];
    } in;
    float sums[HALF_ROWS][TILE_COLUMNS + 1]; /* The odd pitch avoids bank conflicts in both directions. */
} stage;

/* The offset and the coordinate of the input under a pixel's first tap. */
typedef struct patch {
    long at;
    uint y;
    uint x;
} patch;

INLINE void fill_table(local tap *taps, const conv_shape *shape, uint first)
{
    PLAIN_LOOP
    for (uint k = first + get_local_id(0); k < first + TABLE_TAPS; k += GROUP) {
        uint number = k / shape->in_channels;
        uint down = number / shape->x.taps * shape->y.dilation;
        uint across = number % shape->x.taps * shape->x.dilation;
        local tap *entry = &taps[k % (2 * TABLE_TAPS)];
        entry->offset = k % shape->in_channels * shape->in.channel + down * shape->in.row + across * shape->in.column;
        entry->down = down;
        /* The depth's padding is to the right of the image, for every pixel. */
        entry->across = k < depth_of(shape) ? across : shape->x.pad + shape->x.in;
    }
}

/* The patches past the last pixel repeat it. */
INLINE void find_patches(patch *patches, const conv_shape *shape, uint first_pixel, uint group)
{
    UNROLL_ON_GPU
    for (uint load = 0; load < ROW_LOADS; load++) {
        coordinate pixel;
        find_coordinate(&pixel, min(first_pixel + row_of_load(load), pixels_of(shape) - 1), shape->y.out, shape->x.out);
        int y = first_input(&shape->y, pixel.y);
        int x = first_input(&shape->x, pixel.x);
        patches[load].at = element_at(&shape->in, pixel.image, group * shape->in_channels, y, x);
        patches[load].y = y;
        patches[load].x = x;
    }
}

INLINE float4 gather_quad(const global float *in, const patch *from, local const tap *taps, const conv_shape *shape)
{
    if (has_quads(shape))
        return load_quad(in, from->at + taps->offset, is_in_image(shape, from->y + taps->down, from->x + taps->across),
                         shape->is_half);
    long at[4];
    bool inside[4];
    float values[4];
#pragma unroll
    for (uint i = 0; i < 4; i++) {
        at[i] = from->at + taps[i].offset;
        inside[i] = is_in_image(shape, from->y + taps[i].down, from->x + taps[i].across);
    }
    load_elements(values, in, at, inside, 4, shape->is_half);
    return (float4)(values[0], values[1], values[2], values[3]);
}

INLINE void gather_slab(float4 *rows, const global float *in, const patch *patches, local const tap *taps, uint k,
                        const conv_shape *shape)
{
    UNROLL_ON_GPU
    for (uint load = 0; load < ROW_LOADS; load++)
        rows[load] = gather_quad(in, &patches[load], taps + k % (2 * TABLE_TAPS) + quad_of_load(load) * 4, shape);
}

INLINE void multiply_patches(tile *result, local stage *shared, const global float *in, const patch *patches,
                             const load_pointers *from, const conv_shape *shape)
{
    const uint depth = round_up(depth_of(shape), SLAB);
    float4 rows[ROW_LOADS];
    float4 columns[COLUMN_LOADS];
    clear_tile(result);
    fill_table(shared->in.taps, shape, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    gather_slab(rows, in, patches, shared->in.taps, 0, shape);
    load_columns(columns, from, 0);
    stage_slab(&shared->in.operands, 0, rows, columns);
    for (uint k = 0; k < depth; k += SLAB) {
        uint buffer = k / SLAB % 2;
        if (k % TABLE_TAPS == 0 && k + TABLE_TAPS < depth)
            fill_table(shared->in.taps, shape, k + TABLE_TAPS);
        uint next = min(k + SLAB, depth - SLAB);
        gather_slab(rows, in, patches, shared->in.taps, next, shape);
        load_columns(columns, from, next);
        multiply_slab(result, &shared->in.operands, buffer, depth - k, false);
        stage_slab(&shared->in.operands, buffer ^ 1, rows, columns);
    }
}

INLINE void find_output_offsets(local long *output_offsets, const conv_shape *shape, uint first_pixel, uint channel)
{
    PLAIN_LOOP
    for (uint row = get_local_id(0); row < TILE_ROWS; row += GROUP) {
        coordinate pixel;
        find_coordinate(&pixel, first_pixel + row, shape->y.out, shape->x.out);
        output_offsets[row] =
            pixel.image < shape->images ? element_at(&shape->out, pixel.image, channel, pixel.y, pixel.x) : NO_PIXEL;
    }
}

/* `sums` are four of an item's rows. */
INLINE void stage_sums(local stage *shared, const float4 (*sums)[ITEM_QUADS], float4 biases, const conv_shape *shape)
{
#pragma unroll
    for (uint r = 0; r < 4; r++) {
        float4 four = activated_quad(sums[r][0] + biases, shape);
        local float *to = &shared->sums[result_row(r)][result_column(0)];
        to[0] = four.x;
        to[1] = four.y;
        to[2] = four.z;
        to[3] = four.w;
    }
}

INLINE void store_sums(global float *out, local const stage *shared, local const long *output_offsets, uint channels,
                       const conv_shape *shape)
{
    bool channels_last = conv_has_channels_last(shape->out);
    PLAIN_LOOP
    for (uint i = get_local_id(0); i < HALF_ROWS * TILE_COLUMNS; i += GROUP) {
        uint row = channels_last ? i / TILE_COLUMNS : i % HALF_ROWS;
        uint column = channels_last ? i % TILE_COLUMNS : i / HALF_ROWS;
        if (output_offsets[row] != NO_PIXEL && column < channels)
            store_element(shared->sums[row][column], out, output_offsets[row] + column * shape->out.channel,
                          shape->is_half);
    }
}

/* A work-group owns one task of `grid`: TILE_ROWS pixels, in TILE_COLUMNS output channels of one group. A work-item
 * owns CONV_ITEM_PIXELS x CONV_ITEM_CHANNELS of those sums. The tensors may have any strides. */
GROUP_KERNEL void conv_implicit(global float *out, const global float *in, const global float *filters,
                                const global float *bias, conv_shape shape, conv_grid grid)
{
    local stage shared;
    local long output_offsets[TILE_ROWS];
    task own;
    find_task(&own, &grid, get_group_id(0));
    uint group = own.part / divide_up(shape.out_channels, TILE_COLUMNS);
    uint channel = own.part % divide_up(shape.out_channels, TILE_COLUMNS) * TILE_COLUMNS;
    uint group_column = group * round_up(shape.out_channels, PANEL);
    find_output_offsets(output_offsets, &shape, own.block * TILE_ROWS, group * shape.out_channels + channel);
    patch patches[ROW_LOADS];
    find_patches(patches, &shape, own.block * TILE_ROWS, group);
    load_pointers from;
#pragma unroll
    for (uint load = 0; load < COLUMN_LOADS; load++)
        from.columns[load] = panel_pointer(filters + weights_at(&shape, group_column), round_up(depth_of(&shape), SLAB),
                                           channel, shape.out_channels, load);
    tile result;
    multiply_patches(&result, &shared, in, patches, &from, &shape);

    float4 biases = *quad_in_panels(bias + group_column, 1, channel + result_column(0), shape.out_channels);
#pragma unroll
    for (uint r = 0; r < ITEM_ROWS; r += 4) {
        barrier(CLK_LOCAL_MEM_FENCE);
        stage_sums(&shared, result.sums + r, biases, &shape);
        barrier(CLK_LOCAL_MEM_FENCE);
        store_sums(out, &shared, output_offsets + r / 4 * HALF_ROWS, shape.out_channels - channel, &shape);
    }
}
