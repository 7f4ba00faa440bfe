/* The gpu family's softmax and its gradient. A row is shared by a cluster of a group's work-items, whose size is a
 * power of two. A tile is a few values for each item of the cluster, held in registers. Neighbouring items have
 * neighbouring elements: of one row if that lies along memory, and of different rows if those lie side by side. */
#define KILN_ALLOW_SPIRV

#include "common/base.h"
#include "common/fold.h"
#include "softmax/tile_gpu.h"

/* A value that belongs to a whole row is the same in all four lanes of `numbers`. Only .x is read, so only that is
 * computed. */

/* Only a gradient has loaded dy. */
#define DY_QUAD(q) (GRADIENT ? dy[q] : (numbers)0)

INLINE number tile_maximum(const numbers *values)
{
    numbers maximum = values[0];
#pragma unroll
    for (uint q = 1; q < QUADS; q++)
        maximum = fmax(maximum, values[q]);
    return fmax(fmax(maximum.x, maximum.y), fmax(maximum.z, maximum.w));
}

/* `used` is the most values that any item has. With `keep`, the terms replace the inputs. */
OUT_OF_LINE number sum_tile(numbers *in, const numbers *dy, number shift, uint used, bool logarithmic, bool keep)
{
    numbers sum = 0;
#pragma unroll
    for (uint q = 0; q < QUADS; q++) {
        if (4 * q < used) {
            numbers terms = term_of(in[q], DY_QUAD(q), shift, logarithmic);
            in[q] = keep ? terms : in[q];
            sum += terms;
        }
    }
    return (sum.x + sum.y) + (sum.z + sum.w);
}

OUT_OF_LINE void finish_tile(numbers *in, const numbers *dy, number shift, number factor, uint used, bool logarithmic,
                             bool kept)
{
#pragma unroll
    for (uint q = 0; q < QUADS; q++)
        if (4 * q < used)
            in[q] = kept ? in[q] * factor : result_of(in[q], DY_QUAD(q), shift, factor, logarithmic);
}

/* For rows that fit a tile, which are read once. A group owns as many consecutive rows as it has clusters, and a
 * work-item up to SOFTMAX_PER_ITEM elements of one. The rows may have any strides unless `shape.quads` is set. */
GROUP_KERNEL void softmax_short(global element *out, const global element *in, const global element *dy,
                                kn_iterator rows, softmax_job job, softmax_gpu_shape shape)
{
    local number maximum_cells[GROUP];
    local number sum_cells[GROUP];
    numbers values[QUADS];
    numbers dy_values[QUADS];
    item_mapping own = map_item(shape, get_group_id(0), SOFTMAX_PER_ITEM);
    uint count = own.row < rows.count ? (uint)job.length : 0;
    location at = locate(&rows, min(own.row, rows.count - 1));

    load_tile(values, in + at.offset[IN], job.stride[IN], count, own);
    if (GRADIENT)
        load_tile(dy_values, dy + at.offset[DY], job.stride[DY], count, own);
    number shift =
        GRADIENT ? 0 : shift_for(max_in_cluster(maximum_cells, tile_maximum(values), own.cluster_size, own.spacing)).x;
    uint used = (count + own.cluster_size - 1) >> shape.cluster_log2;
    number sum = sum_tile(values, dy_values, shift, used, job.logarithmic, scales_terms(&job));
    number factor = factor_for(sum_in_cluster(sum_cells, sum, own.cluster_size, own.spacing), &job).x;
    finish_tile(values, dy_values, shift, factor, used, job.logarithmic, scales_terms(&job));
    store_tile(out + at.offset[OUT], job.stride[OUT], values, count, own);
}

/* For longer rows, which are read twice. A group owns one segment of as many consecutive rows as it has clusters, and a
 * work-item SOFTMAX_PER_ITEM_LONG elements of each tile of one row. The layout is that of softmax_short. A launch
 * has the segments from `first_segment` on, as many as its groups cover.
 *
 * A second launch takes the groups in the opposite order, and the tiles are written from the last, so as to start with
 * what the summing left in the cache. */
GROUP_KERNEL void softmax_long(global element *out, const global element *in, const global element *dy,
                               kn_iterator rows, softmax_job job, softmax_gpu_shape shape, global number2 *partials,
                               uint first_segment)
{
    local number maximum_cells[GROUP];
    local number sum_cells[GROUP];
    numbers values[QUADS];
    numbers dy_values[QUADS];
    uint group = job.phases & SOFTMAX_SUM ? get_group_id(0) : get_num_groups(0) - 1 - get_group_id(0);
    uint bands = (rows.count - 1) / (GROUP >> shape.cluster_log2) + 1;
    uint segment = first_segment + group / bands;
    item_mapping own = map_item(shape, group % bands, SOFTMAX_PER_ITEM_LONG);
    long first = segment * job.segment_length;
    long length = own.row < rows.count ? min(job.segment_length, job.length - first) : 0;
    uint row = min(own.row, rows.count - 1);
    location at = locate(&rows, row);
    in += at.offset[IN] + first * job.stride[IN];
    dy += at.offset[DY] + first * job.stride[DY];
    out += at.offset[OUT] + first * job.stride[OUT];
    /* The partial results lie as the rows do, so that neighbouring items read neighbouring ones. */
    uint partial_step = shape.spacing_log2 ? rows.count : 1;
    uint first_partial = shape.spacing_log2 ? row : row * job.segments;
    long tile_length = own.cluster_size * own.values;

    online_sum part;
    start_online_sum(&part);
    for (long done = 0; done < (job.phases & SOFTMAX_SUM ? length : 0); done += tile_length) {
        uint count = min(length - done, tile_length);
        load_tile(values, in + done * job.stride[IN], job.stride[IN], count, own);
        if (GRADIENT)
            load_tile(dy_values, dy + done * job.stride[DY], job.stride[DY], count, own);
        raise_maximum(&part, tile_maximum(values));
        add_terms(&part, sum_tile(values, dy_values, shift_for(part.maximum).x, own.values, job.logarithmic, false));
    }
    for (uint i = own.index; i < (job.phases & SOFTMAX_SUM ? 0 : job.segments); i += own.cluster_size) {
        number2 partial = partials[first_partial + i * partial_step];
        merge(&part, partial.x, partial.y);
    }
    number maximum = GRADIENT ? 0 : max_in_cluster(maximum_cells, part.maximum.x, own.cluster_size, own.spacing);
    number sum =
        sum_in_cluster(sum_cells, part.sum.x * rescaling(part.maximum, maximum).x, own.cluster_size, own.spacing);
    if (job.phases == SOFTMAX_SUM && own.index == 0 && length > 0)
        partials[first_partial + segment * partial_step] = (number2)(maximum, sum);

    number factor = factor_for(sum, &job).x;
    for (long done = job.phases & SOFTMAX_WRITE ? (length - 1) & -tile_length : -1; done >= 0; done -= tile_length) {
        uint count = min(length - done, tile_length);
        load_tile(values, in + done * job.stride[IN], job.stride[IN], count, own);
        if (GRADIENT)
            load_tile(dy_values, dy + done * job.stride[DY], job.stride[DY], count, own);
        finish_tile(values, dy_values, shift_for(maximum).x, factor, own.values, job.logarithmic, false);
        store_tile(out + done * job.stride[OUT], job.stride[OUT], values, count, own);
    }
}
