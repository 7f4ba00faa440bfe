/* The gpu family's histogram. The groups take the tiles of histogram/tiles_gpu.h round-robin. */
#define KILN_ALLOW_SPIRV

#include "common/base.h"
#include "common/compact.h"
#include "common/reduce.h"
#include "histogram/layout.h"
#include "histogram/key_types.h"
#include "histogram/soft_double.h"
#include "histogram/keys.h"
#include "histogram/counters_gpu.h"
#include "histogram/prepare_gpu.h"
#include "histogram/rounding_gpu.h"
#include "histogram/tiles_gpu.h"

/* These loop over the index of an item's first quad in each of its tiles, and over the indices that it reads singly. */
#define EACH_TILE(first, end) \
    for (uint first = get_group_id(0) * TILE + 4 * get_local_id(0); first < (end); first += get_num_groups(0) * TILE)
#define EACH_SINGLE(index, start, end) \
    PLAIN_LOOP for (uint index = (start) + get_global_id(0); index < (end); index += get_global_size(0))

DEFINE_REDUCE(greatest_in_group, key2, max)

/* Finds the range of the input, which may have any strides unless `quads` is set. A group owns whole tiles, and a
 * work-item HISTOGRAM_PER_ITEM values of each. Each group writes its own partial bounds, which after the first slice
 * include its earlier ones. */
GROUP_KERNEL void histogram_bounds(global key2 *partial_bounds, const global uchar *in, kn_iterator iterator,
                                   histogram_type type, uint first_slice, uint quads)
{
    local key2 cells[GROUP];
    key inverted_least = KEY_MIN;
    key greatest = KEY_MIN;
    uint tiled = in_quads(&iterator, quads);
    EACH_TILE(first, tiled)
    {
        word words[HISTOGRAM_PER_ITEM];
        load_tile(words, in, iterator.offset[0], first, tiled, type);
        UNROLL_ON_GPU
        for (uint nth = 0; nth < HISTOGRAM_PER_ITEM; nth++)
            widen_bounds(&inverted_least, &greatest, words[nth], type);
    }
    EACH_SINGLE(index, tiled, iterator.count)
    {
        word single = load_word(in, locate_out_of_line(&iterator, index).offset[0], type);
        widen_bounds(&inverted_least, &greatest, single, type);
    }
    key2 found = greatest_in_group(cells, (key2)(inverted_least, greatest), GROUP, 1);
    if (get_local_id(0) == 0)
        partial_bounds[get_group_id(0)] = first_slice ? found : max(found, partial_bounds[get_group_id(0)]);
}

/* Clears the outputs, and prepares the edges as prepare_edges says. The range is that of `bound_count` partial bounds,
 * if there are any. */
GROUP_KERNEL void histogram_prepare(global key *thresholds, global histogram_plan *plans, global long *counts,
                                    global long *outliers, global uchar *edges_out, histogram_job job,
                                    histogram_type type, const global key2 *partial_bounds, uint bound_count,
                                    long2 given_range, const global long *given_edges)
{
    local key2 bound_cells[GROUP];
    local preparation_cells cells;
    clear_outputs(counts, outliers, &job);
    key2 found = KEY_MIN;
    PLAIN_LOOP
    for (uint i = get_local_id(0); i < bound_count; i += GROUP)
        found = max(found, partial_bounds[i]);
    found = greatest_in_group(bound_cells, found, GROUP, 1);
    prepare_edges(&cells, thresholds, plans, edges_out, &job, bound_count > 0, found, given_range, given_edges, type);
}

/* Moves the slots of an item's quads into the rows of their channels. */
INLINE void add_rows(uint *slots, const kn_iterator *iterator, uint first, const histogram_job *job)
{
    uint step = iterator->stride[0].of[1];
    uint channel = ((uint)iterator->offset[1] + first * step) % job->channels;
    uint to_next_quad = (QUAD_STEP - 3) * step % job->channels;
    UNROLL_ON_GPU
    for (uint nth = 0; nth < HISTOGRAM_PER_ITEM; nth++) {
        slots[nth] += channel * row_length(job);
        channel += nth % 4 == 3 ? to_next_quad : step;
        channel = min(channel, channel - job->channels);
    }
}

/* Combines the plans of the groups that prepared. The whole group must call this, and it includes a barrier. */
INLINE binning combine_plans(local int *worst, const global histogram_plan *plans, uint plan_count, uint bins,
                             histogram_type type)
{
    int4 measured = INT_MIN;
    PLAIN_LOOP
    for (uint i = get_local_id(0); i < plan_count; i += GROUP)
        measured = max(measured, measurements_of(plans + i));
    if (get_local_id(0) == 0)
        worst[0] = worst[1] = worst[2] = INT_MIN;
    barrier(CLK_LOCAL_MEM_FENCE);
    raise_measurements(worst, measured, get_local_id(0) < plan_count);
    barrier(CLK_LOCAL_MEM_FENCE);
    return plan_binning(plans, (int4)(worst[0], worst[1], worst[2], 0), bins, type);
}

/* Adds the input, which may have any strides unless `quads` is set, to the outputs. A group owns whole tiles, and a
 * work-item HISTOGRAM_PER_ITEM values of each. If the edges are uneven, every value is read singly and searched for. */
GROUP_KERNEL void histogram_count(global long *counts, global long *outliers, histogram_job job,
                                  const global histogram_plan *plans, uint plan_count, const global key *thresholds,
                                  const global uchar *in, kn_iterator iterator, histogram_type type, uint quads)
{
    local uint cells[HISTOGRAM_LOCAL_SLOTS];
    local int worst[3];
    PLAIN_LOOP
    for (uint i = get_local_id(0); i < job.channels * row_length(&job) * job.ways; i += GROUP)
        cells[i] = 0;
    binning plan = combine_plans(worst, plans, plan_count, job.bins, type);
    rounding by = plan_rounding(plan);
    local uint *own_cells = cells + (job.ways ? (uint)get_local_id(0) & (job.ways - 1) : 0);
    pending_runs runs;
    runs.slots = UINT_MAX;
    runs.lengths = 0;

    uint tiled = in_quads(&iterator, quads && can_round(by));
    EACH_TILE(first, tiled)
    {
        word words[HISTOGRAM_PER_ITEM];
        uint slots[HISTOGRAM_PER_ITEM];
        uint count = load_tile(words, in, iterator.offset[0], first, tiled, type);
        UNROLL_ON_GPU
        for (uint nth = 0; nth < HISTOGRAM_PER_ITEM; nth++)
            slots[nth] = rounded_slot(words[nth], thresholds, plan, by);
        if (job.channels > 1)
            add_rows(slots, &iterator, first, &job);
        if (job.ways) {
            UNROLL_ON_GPU
            for (uint nth = 0; nth < HISTOGRAM_PER_ITEM; nth++)
                if ((nth & ~3u) < count)
                    atomic_inc(&own_cells[slots[nth] * job.ways]);
            continue;
        }
        PLAIN_LOOP
        for (; count > 0; count--) {
            add_to_runs(&runs, counts, outliers, &job, slots[0]);
            SHIFT_IN(slots, 0);
        }
    }
    EACH_SINGLE(index, tiled, iterator.count)
    {
        location at = locate_out_of_line(&iterator, index);
        uint slot = exact_slots(load_word(in, at.offset[0], type), thresholds, plan);
        slot += job.channels > 1 ? (uint)at.offset[1] % job.channels * row_length(&job) : 0;
        if (job.ways)
            atomic_inc(&own_cells[slot * job.ways]);
        else
            add_to_runs(&runs, counts, outliers, &job, slot);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    flush_counters(&runs, cells, counts, outliers, &job);
}
