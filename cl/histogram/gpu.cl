/* The gpu family's histogram. The groups take the tiles of histogram/tiles_gpu.h round-robin. */
#define KILN_ALLOW_SPIRV

#include "common/base.h"
#include "common/compact.h"
#include "histogram/layout.h"
#include "histogram/key_types.h"
#include "histogram/soft_double.h"
#include "histogram/keys.h"
#include "histogram/binning.h"
#include "histogram/merge.cl"
#include "histogram/prepare.cl"
#include "histogram/tiles_gpu.h"

#define PENDING_RUNS 4    /* An item has this many, one for each channel of an ordinary image. */
#define ROUNDER 0x1.8p23f /* Adding this leaves the nearest integer in the low bits. */
#define ROUNDER_LIMIT (1 << 21)

/* Finds the range of the input, which may have any strides unless `quads` is set. A group owns whole tiles, and a
 * work-item HISTOGRAM_PER_ITEM values of each. Each group writes its own partial bounds, which after the first slice
 * include its earlier ones. */
GROUP_KERNEL void histogram_bounds(global key2 *partial_bounds, const global uchar *in, kn_iterator iterator,
                                   histogram_type type, uint first_slice, uint quads)
{
    local key2 bounds[GROUP];
    key inverted_least = KEY_MIN;
    key greatest = KEY_MIN;
    for (uint tile = get_group_id(0) * TILE; tile < iterator.count; tile += get_num_groups(0) * TILE) {
        if (quads && tile + TILE <= iterator.count) {
            word words[HISTOGRAM_PER_ITEM];
            load_tile(words, in, iterator.offset[0] + index_in_quads(tile, 0), type);
            UNROLL_ON_GPU
            for (uint nth = 0; nth < HISTOGRAM_PER_ITEM; nth++)
                widen_bounds(&inverted_least, &greatest, words[nth], type);
        } else {
            PLAIN_LOOP
            for (uint i = tile + get_local_id(0); i < min(tile + TILE, iterator.count); i += GROUP)
                widen_bounds(&inverted_least, &greatest,
                             load_word(in, locate_out_of_line(&iterator, i).offset[0], type), type);
        }
    }
    key2 found = greatest_in_group(bounds, (key2)(inverted_least, greatest));
    if (get_local_id(0) == 0)
        partial_bounds[get_group_id(0)] = first_slice ? found : max(found, partial_bounds[get_group_id(0)]);
}

/* The counters that a work-item increments. If the slots fit in local memory, its group has `ways` interleaved copies
 * there: neighbouring items use different copies, and so different banks, even when their values are equal. If not,
 * `ways` is 0, and local memory holds the item's pending runs. Each is a slot and the number of successive values that
 * fell in it, and costs one global atomic. */
typedef struct counter_target {
    local uint *own;
    global uint *counts;
    uint ways;
    uint row;
} counter_target;

OUT_OF_LINE void tally(counter_target to, uint channel, uint slot)
{
    slot += channel * to.row;
    if (to.ways) {
        atomic_inc(&to.own[slot * to.ways]);
        return;
    }
    local uint *pending = to.own + channel % PENDING_RUNS * 2 * GROUP;
    uint length = pending[GROUP];
    if (pending[0] != slot) {
        if (length)
            atomic_add(&to.counts[pending[0]], length);
        pending[0] = slot;
        length = 0;
    }
    pending[GROUP] = length + 1;
}

/* Estimates a value's slot, and says whether that is certain. It avoids conversions, which GPUs run at a fraction of
 * their full rate. */
INLINE bool estimate_holds(uint *slot, word of, binning plan)
{
    float estimate = estimate_slots(of, plan);
    float rounded = estimate + ROUNDER;
    float excess = estimate - (rounded - ROUNDER);
    *slot = as_uint(rounded) - as_uint(ROUNDER) - (excess < 0);
    return (excess >= 0 || excess < -2 * plan.margin) && !is_nan(of);
}

/* Counts those of the item's values in a tile of quads whose slots are certain, and gives a bit for each of the
 * others. */
INLINE uint count_estimates(counter_target to, const global uchar *in, const kn_iterator *iterator, uint tile,
                            uint channels, binning plan)
{
    word words[HISTOGRAM_PER_ITEM];
    load_tile(words, in, iterator->offset[0] + index_in_quads(tile, 0), plan.type);
    uint uncertain = 0;
    uint channel = 0;
    UNROLL_ON_GPU
    for (uint nth = 0; nth < HISTOGRAM_PER_ITEM; nth++) {
        if (nth % 4 == 0 && channels > 1)
            channel =
                ((uint)iterator->offset[1] + index_in_quads(tile, nth) * (uint)iterator->stride[0].of[1]) % channels;
        uint slot;
        if (estimate_holds(&slot, words[nth], plan))
            tally(to, channel, slot);
        else
            uncertain |= 1u << nth;
        channel += (uint)iterator->stride[0].of[1];
        channel = channel == channels ? 0 : channel;
    }
    return uncertain;
}

INLINE void flush(counter_target from, const local uint *cells, uint slots)
{
    PLAIN_LOOP
    for (uint i = 0; !from.ways && i < PENDING_RUNS * 2 * GROUP; i += 2 * GROUP)
        if (from.own[i + GROUP])
            atomic_add(&from.counts[from.own[i]], from.own[i + GROUP]);
    for (uint slot = get_local_id(0); from.ways && slot < slots; slot += GROUP) {
        uint total = 0;
        PLAIN_LOOP
        for (uint i = 0; i < from.ways; i++)
            total += cells[slot * from.ways + ((slot + i) & (from.ways - 1))];
        if (total)
            atomic_add(&from.counts[slot], total);
    }
}

/* Counts the input, which may have any strides unless `quads` is set. A group owns whole tiles, and a work-item
 * HISTOGRAM_PER_ITEM values of each. Uncertain values are put off to the end of their tile, where the items of a warp
 * search together. */
GROUP_KERNEL void histogram_count(global uint *counts, histogram_counters counters,
                                  const global histogram_plan *shared_plan, const global key *thresholds,
                                  const global uchar *in, kn_iterator iterator, histogram_type type, uint ways,
                                  uint quads)
{
    local uint cells[HISTOGRAM_LOCAL_SLOTS];
    uint row = counters.bins + HISTOGRAM_EXTRA_SLOTS;
    uint slots = counters.channels * row;
    counter_target to = {cells + ((uint)get_local_id(0) & (ways - 1)),
                         counts + (uint)get_group_id(0) % counters.copies * counters.pitch, ways, row};
    PLAIN_LOOP
    for (uint i = get_local_id(0); i < (ways ? slots * ways : PENDING_RUNS * 2 * GROUP); i += GROUP)
        cells[i] = 0;
    binning plan = plan_binning(shared_plan, counters.bins, type);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint tile = get_group_id(0) * TILE; tile < iterator.count; tile += get_num_groups(0) * TILE) {
        bool estimated = quads && tile + TILE <= iterator.count && plan.margin < 0.25f && plan.bins < ROUNDER_LIMIT;
        uint left = estimated ? count_estimates(to, in, &iterator, tile, counters.channels, plan)
                              : (1u << HISTOGRAM_PER_ITEM) - 1;
        while (left) {
            uint nth = 31 - clz(left);
            left ^= 1u << nth;
            uint index = estimated ? index_in_quads(tile, nth) : tile + nth * GROUP + (uint)get_local_id(0);
            if (index >= iterator.count)
                continue;
            location at = locate_out_of_line(&iterator, index);
            tally(to, counters.channels > 1 ? (uint)at.offset[1] % counters.channels : 0,
                  exact_slots(load_word(in, at.offset[0], type), thresholds, plan));
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    flush(to, cells, slots);
}
