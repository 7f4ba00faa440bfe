/* Softmax. A tile is SOFTMAX_PER_ITEM values for each of `lanes` work-items, which hold them in registers. A row that
 * fits a tile is read once, and short rows share a group. A longer row is cut into segments, one a group, and takes two
 * kernels. */
#include "common/base.h"
#include "common/exp.h"
#include "common/reduce.h"
#include "common/walk.h"
#include "softmax/scale.h"

#define QUADS (SOFTMAX_PER_ITEM / 4)
#define TILE (GROUP * SOFTMAX_PER_ITEM)

DEFINE_REDUCE(reduce_max, float, fmax)
DEFINE_REDUCE(reduce_sum, float, plus)

typedef struct tile {
    float4 quads[QUADS];
} tile;

/* Values past `count` are -inf, which adds nothing to a row. The strided paths step a pointer, from a start that
 * depends on `count`. Otherwise compilers keep all sixteen addresses in registers across a loop over tiles. */
INLINE tile load_tile(const global float *in, softmax_axis axis, uint count, uint lane, uint lanes)
{
    tile values;
    if (axis.wide_access) {
#pragma unroll
        for (uint q = 0; q < QUADS; q++) {
            uint at = q * lanes + lane;
            values.quads[q] = 4 * at < count ? ((const global float4 *)in)[at] : (float4)(-INFINITY);
        }
        return values;
    }
    in += min(lane, count) * axis.in_stride;
#pragma unroll
    for (uint q = 0; q < QUADS; q++) {
        float4 quad = 0;
#pragma unroll
        for (uint i = 4 * q; i < 4 * q + 4; i++) {
            quad = (float4)(quad.yzw, (int)(i * lanes) < (int)(count - lane) ? *in : -INFINITY);
            in += lanes * axis.in_stride;
        }
        values.quads[q] = quad;
    }
    return values;
}

INLINE void store_tile(global float *out, softmax_axis axis, const tile *values, float scale, uint count, uint lane,
                       uint lanes)
{
    if (axis.wide_access) {
#pragma unroll
        for (uint q = 0; q < QUADS; q++) {
            uint at = q * lanes + lane;
            if (4 * at < count)
                ((global float4 *)out)[at] = values->quads[q] * scale;
        }
        return;
    }
    out += min(lane, count) * axis.out_stride;
#pragma unroll
    for (uint q = 0; q < QUADS; q++) {
        float4 quad = values->quads[q] * scale;
#pragma unroll
        for (uint i = 4 * q; i < 4 * q + 4; i++) {
            if ((int)(i * lanes) < (int)(count - lane))
                *out = quad.x;
            out += lanes * axis.out_stride;
            quad = quad.yzwx;
        }
    }
}

INLINE float tile_max(const tile *values)
{
    float4 top = values->quads[0];
#pragma unroll
    for (uint q = 1; q < QUADS; q++)
        top = fmax(top, values->quads[q]);
    return fmax(fmax(top.x, top.y), fmax(top.z, top.w));
}

/* Replaces the values with their exponentials, and gives the sum. `used` is the most that any item of the tile has. */
INLINE float tile_exp(tile *values, float shift, uint used)
{
    float4 sum = 0;
#pragma unroll
    for (uint q = 0; q < QUADS; q++) {
        if (4 * q < used) {
            values->quads[q] = exp_negative(values->quads[q] - shift);
            sum += values->quads[q];
        }
    }
    return (sum.x + sum.y) + (sum.z + sum.w);
}

/* A sum taken relative to `top`, made relative to the greater `new_top`. */
INLINE float rescale(float sum, float top, float new_top)
{
    return sum * exp_negative((float4)(top - shift_for(new_top))).x;
}

GROUP_KERNEL void softmax_short(global float *out, const global float *in, kn_walk rows, softmax_axis axis,
                                uint lanes_log2)
{
    local float max_cells[GROUP];
    local float sum_cells[GROUP];
    uint lanes = 1u << lanes_log2;
    uint lane = get_local_id(0) & (lanes - 1);
    uint row = get_group_id(0) * (GROUP >> lanes_log2) + (get_local_id(0) >> lanes_log2);
    uint count = row < rows.count ? (uint)axis.length : 0;
    place at = locate(&rows, min(row, rows.count - 1));

    tile values = load_tile(in + at.offset[SOFTMAX_IN], axis, count, lane, lanes);
    float shift = shift_for(reduce_max(max_cells, tile_max(&values), lanes));
    float sum = reduce_sum(sum_cells, tile_exp(&values, shift, (count + lanes - 1) >> lanes_log2), lanes);
    store_tile(out + at.offset[SOFTMAX_OUT], axis, &values, scale_for(sum, axis.masked_rows_zero), count, lane, lanes);
}

/* Each group writes the maximum of its segment, and the sum relative to that. */
GROUP_KERNEL void softmax_long_sums(global float2 *partials, const global float *in, kn_walk rows, softmax_axis axis,
                                    uint segments, long segment_length)
{
    local float max_cells[GROUP];
    local float sum_cells[GROUP];
    uint row = (uint)get_group_id(0) / segments;
    long first = ((uint)get_group_id(0) - row * segments) * segment_length;
    long end = min(first + segment_length, axis.length);
    in += locate(&rows, row).offset[SOFTMAX_IN];

    float top = -INFINITY;
    float sum = 0;
    for (long at = first; at < end; at += TILE) {
        tile values = load_tile(in + at * axis.in_stride, axis, min(end - at, (long)TILE), get_local_id(0), GROUP);
        float new_top = fmax(top, tile_max(&values));
        sum = rescale(sum, top, new_top) + tile_exp(&values, shift_for(new_top), SOFTMAX_PER_ITEM);
        top = new_top;
    }
    float group_top = reduce_max(max_cells, top, GROUP);
    sum = reduce_sum(sum_cells, rescale(sum, top, group_top), GROUP);
    if (get_local_id(0) == 0)
        partials[get_group_id(0)] = (float2)(group_top, sum);
}

/* Each group combines the partials of its row, and writes its segment. The groups go in the opposite order to those of
 * the first kernel, so as to start with what that left in the cache. */
GROUP_KERNEL void softmax_long_write(global float *out, const global float *in, const global float2 *partials,
                                     kn_walk rows, softmax_axis axis, uint segments, long segment_length)
{
    local float max_cells[GROUP];
    local float sum_cells[GROUP];
    uint group = get_num_groups(0) - 1 - get_group_id(0);
    uint row = group / segments;
    partials += row * segments;

    float top = -INFINITY;
    for (uint i = get_local_id(0); i < segments; i += GROUP)
        top = fmax(top, partials[i].x);
    top = reduce_max(max_cells, top, GROUP);
    float sum = 0;
    for (uint i = get_local_id(0); i < segments; i += GROUP)
        sum += rescale(partials[i].y, partials[i].x, top);
    float scale = scale_for(reduce_sum(sum_cells, sum, GROUP), axis.masked_rows_zero);

    place start = locate(&rows, row);
    long first = (group - row * segments) * segment_length;
    long end = min(first + segment_length, axis.length);
    for (long at = first; at < end; at += TILE) {
        uint count = min(end - at, (long)TILE);
        tile values =
            load_tile(in + start.offset[SOFTMAX_IN] + at * axis.in_stride, axis, count, get_local_id(0), GROUP);
        tile_exp(&values, shift_for(top), SOFTMAX_PER_ITEM);
        store_tile(out + start.offset[SOFTMAX_OUT] + at * axis.out_stride, axis, &values, scale, count, get_local_id(0),
                   GROUP);
    }
}
