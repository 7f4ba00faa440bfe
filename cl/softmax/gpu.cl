/* Softmax and its gradient. A row is shared by a power of two of a group's items, its lanes, and a tile is
 * a few values for each, held in registers. Neighbouring items have neighbouring elements: of one row if
 * that lies along memory, and of different rows if those lie side by side.
 *
 * A row that fits a tile is read once. A longer one is read twice, and may be cut into segments, one a group. */
#include "common/base.h"

#define WIDTH 4
#include "softmax/maths.h"

#include "softmax/lanes_gpu.h"
#include "softmax/tile_gpu.h"

/* What a whole row has one of is the same in all four parts of `numbers`. Only .x is read, so only that is computed. */

INLINE number tile_top(const tile *values)
{
    numbers top = values->quads[0];
#pragma unroll
    for (uint q = 1; q < QUADS; q++)
        top = fmax(top, values->quads[q]);
    return fmax(fmax(top.x, top.y), fmax(top.z, top.w));
}

/* `used` is the most values that any lane has. With `keep`, the terms replace the inputs. */
APART number sum_tile(tile *in, const tile *dy, number shift, uint used, bool logarithmic, bool keep)
{
    numbers sum = 0;
#pragma unroll
    for (uint q = 0; q < QUADS; q++) {
        if (4 * q < used) {
            numbers terms = term_of(in->quads[q], dy->quads[q], shift, logarithmic);
            in->quads[q] = keep ? terms : in->quads[q];
            sum += terms;
        }
    }
    return (sum.x + sum.y) + (sum.z + sum.w);
}

APART void finish_tile(tile *in, const tile *dy, number shift, number factor, uint used, bool logarithmic, bool kept)
{
#pragma unroll
    for (uint q = 0; q < QUADS; q++)
        if (4 * q < used)
            in->quads[q] =
                kept ? in->quads[q] * factor : result_of(in->quads[q], dy->quads[q], shift, factor, logarithmic);
}

GROUP_KERNEL void softmax_short(global element *out, const global element *in, const global element *dy,
                                kn_iterator rows, softmax_job job, softmax_gpu_shape shape)
{
    local number top_cells[GROUP];
    local number sum_cells[GROUP];
    seat own = seat_of(shape, get_group_id(0), SOFTMAX_PER_ITEM);
    uint count = own.row < rows.count ? (uint)job.length : 0;
    location at = locate(&rows, min(own.row, rows.count - 1));

    tile values = load_tile(in + at.offset[IN], job.stride[IN], count, own);
    tile slopes = GRADIENT ? load_tile(dy + at.offset[DY], job.stride[DY], count, own) : values;
    number shift = GRADIENT ? 0 : shift_for(greatest_of_lanes(top_cells, tile_top(&values), own.lanes, own.spacing)).x;
    uint used = (count + own.lanes - 1) >> shape.cluster_log2;
    number sum = sum_tile(&values, &slopes, shift, used, job.logarithmic, scales_terms(&job));
    number factor = factor_for(sum_of_lanes(sum_cells, sum, own.lanes, own.spacing), &job).x;
    finish_tile(&values, &slopes, shift, factor, used, job.logarithmic, scales_terms(&job));
    store_tile(out + at.offset[OUT], job.stride[OUT], &values, count, own);
}

/* A second launch takes the groups in the opposite order, and the tiles are written from the last, so as to start with
 * what the summing left in the cache. */
GROUP_KERNEL void softmax_long(global element *out, const global element *in, const global element *dy,
                               kn_iterator rows, softmax_job job, softmax_gpu_shape shape, global number2 *partials)
{
    local number top_cells[GROUP];
    local number sum_cells[GROUP];
    uint group = job.phases & SOFTMAX_SUM ? get_group_id(0) : get_num_groups(0) - 1 - get_group_id(0);
    uint bands = (uint)get_num_groups(0) / job.segments;
    uint segment = group / bands;
    seat own = seat_of(shape, group - segment * bands, SOFTMAX_PER_ITEM_LONG);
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
    long tile_length = own.lanes * own.values;

    summary part;
    start_summary(&part);
    for (long done = 0; done < (job.phases & SOFTMAX_SUM ? length : 0); done += tile_length) {
        uint count = min(length - done, tile_length);
        tile values = load_tile(in + done * job.stride[IN], job.stride[IN], count, own);
        tile slopes = GRADIENT ? load_tile(dy + done * job.stride[DY], job.stride[DY], count, own) : values;
        raise_top(&part, tile_top(&values));
        add_terms(&part, sum_tile(&values, &slopes, shift_for(part.top).x, own.values, job.logarithmic, false));
    }
    for (uint i = own.lane; i < (job.phases & SOFTMAX_SUM ? 0 : job.segments); i += own.lanes) {
        number2 partial = partials[first_partial + i * partial_step];
        merge(&part, partial.x, partial.y);
    }
    number top = GRADIENT ? 0 : greatest_of_lanes(top_cells, part.top.x, own.lanes, own.spacing);
    number sum = sum_of_lanes(sum_cells, part.sum.x * rescaling(part.top, top).x, own.lanes, own.spacing);
    if (job.phases == SOFTMAX_SUM && own.lane == 0 && length > 0)
        partials[first_partial + segment * partial_step] = (number2)(top, sum);

    number factor = factor_for(sum, &job).x;
    for (long done = job.phases & SOFTMAX_WRITE ? (length - 1) & -tile_length : -1; done >= 0; done -= tile_length) {
        uint count = min(length - done, tile_length);
        tile values = load_tile(in + done * job.stride[IN], job.stride[IN], count, own);
        tile slopes = GRADIENT ? load_tile(dy + done * job.stride[DY], job.stride[DY], count, own) : values;
        finish_tile(&values, &slopes, shift_for(top).x, factor, own.values, job.logarithmic, false);
        store_tile(out + done * job.stride[OUT], job.stride[OUT], &values, count, own);
    }
}
