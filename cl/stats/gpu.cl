/* The gpu family's statistics. The groups take the tiles of histogram/tiles_gpu.h round-robin, and a work-item's part
 * of a tile is a batch. */
#define KILN_ALLOW_SPIRV

#include "common/base.h"
#include "common/compact.h"
#include "histogram/key_types.h"
#include "histogram/soft_double.h"
#include "histogram/keys.h"
#include "histogram/edges.h"
#include "histogram/prepare_gpu.h"
#include "histogram/tiles_gpu.h"
#include "stats/moments.h"
#include "stats/summary.h"

#define STEP 1
#define EACH_STEP(i, count) UNROLL_ON_GPU for (uint i = 0; i < HISTOGRAM_PER_ITEM; i++)
#define prefetch_quarter(ahead, nth, i, count)
#include "stats/batch.h"

/* Loads an item's values of a tile one by one, from the index `first` on, and gives their number. The last stands in
 * for any that is past the end. */
INLINE uint load_singly(word *words, const global uchar *in, const kn_iterator *iterator, uint first,
                        histogram_type type)
{
    uint count = min((iterator->count - first + GROUP - 1) / GROUP, (uint)HISTOGRAM_PER_ITEM);
    word last = 0;
    EACH_STEP(i, count) words[i] = 0;
    PLAIN_LOOP
    for (uint nth = 0; nth < HISTOGRAM_PER_ITEM; nth++) {
        if (nth < count)
            last = load_word(in, locate_out_of_line(iterator, first + nth * GROUP).offset[0], type);
        SHIFT_IN(words, last);
    }
    return count;
}

/* An infinity is neither finite nor NaN, so no moment counts it. */
INLINE void pad_with_infinities(word *words, uint count)
{
    EACH_STEP(i, count) words[i] = i < count ? words[i] : INFINITY_KEY;
}

/* Gives the moments of an item's part of the tiles that fall to one of `workers` groups. The elements that are not read
 * in quads start a tile of their own. */
INLINE moments gather_moments(const global uchar *in, const kn_iterator *iterator, histogram_type type, uint wanted,
                              uint quads, uint worker, uint workers)
{
    uint tiled = in_quads(iterator, quads);
    uint gap = -tiled % TILE;
    moments own = no_moments();
    for (uint start = worker * TILE; start < iterator->count + gap; start += workers * TILE) {
        bool is_tiled = start < tiled;
        uint first = is_tiled ? start + 4 * (uint)get_local_id(0) : start - gap + (uint)get_local_id(0);
        if (first >= (is_tiled ? tiled : iterator->count))
            continue;
        word words[HISTOGRAM_PER_ITEM];
        uint count = is_tiled ? load_tile(words, in, iterator->offset[0], first, tiled, type)
                              : load_singly(words, in, iterator, first, type);
        bool whole = count == HISTOGRAM_PER_ITEM;
#ifdef FLOAT_KEYS
        if (!whole)
            pad_with_infinities(words, count);
        count = HISTOGRAM_PER_ITEM;
#endif
        own = merged(own, moments_of(words, in, count, whole, wanted, type), type);
    }
    return own;
}

/* For Battlemage, which this extension tells from older chips, Intel's compiler would rather spill than take fewer than
 * 32 items at a time. */
#if defined(cl_intel_subgroup_2d_block_io) && GROUP >= 16
#define FEW_ITEMS_AT_A_TIME __attribute__((intel_reqd_sub_group_size(16)))
#else
#define FEW_ITEMS_AT_A_TIME
#endif

/* A group is one of `workers`, of which a launch may have only some. It owns whole tiles, and a work-item
 * HISTOGRAM_PER_ITEM values of each. The input may have any strides unless `quads` is set. Each worker writes its own
 * partial moments, which after the first section include its earlier ones. */
FEW_ITEMS_AT_A_TIME
GROUP_KERNEL void stats_gather(global moments *partials, const global uchar *in, kn_iterator iterator,
                               histogram_type type, uint wanted, uint first_section, uint quads, uint first_worker,
                               uint workers)
{
    local moments cells[MERGE_CELLS];
    uint worker = first_worker + get_group_id(0);
    moments own = merged_in_group(cells, gather_moments(in, &iterator, type, wanted, quads, worker, workers), type);
    if (get_local_id(0) != 0)
        return;
    if (!first_section)
        own = merged(partials[worker], own, type);
    partials[worker] = own;
}

/* Every group merges all the partial moments, and the first writes the summary. Unless `counts` is null, the groups
 * then do the work of histogram_prepare, over the data's range. */
GROUP_KERNEL void stats_finish(global long *summary, histogram_output at, const global moments *partials,
                               uint partial_count, ulong elements, uint wanted, histogram_type type,
                               global key *thresholds, global histogram_plan *plans, global long *counts,
                               global uchar *edges_out, histogram_job job)
{
    local moments cells[MERGE_CELLS];
    local preparation_cells preparation;
    moments all = merged_in_group(cells, merged_share(partials, partial_count, type), type);
    if (get_group_id(0) == 0)
        write_summary(summary + at.offset, at.stride, all, elements, wanted, type);
    if (!counts)
        return;
    clear_outputs(counts, 0, &job);
    prepare_edges(&preparation, thresholds, plans, edges_out, &job, true, all.bounds, (long2)0, 0, type);
}

/* Neighbouring items count in different copies, and so different banks, even when their values are equal. */
#define TALLY_COPIES (GROUP < 16 ? GROUP : 16)

typedef struct bin_tally {
    key least[STATS_SMALL_BINS + 1];
    uint passable[STATS_SMALL_BINS + 1];
    uint slots[STATS_SMALL_BINS + 2][TALLY_COPIES]; /* indexed by the number of edges that a value passes */
} bin_tally;

INLINE void count_bins(global long *counts, local bin_tally *edges, uint bins, const global uchar *in,
                       const kn_iterator *iterator, histogram_type type)
{
    PLAIN_LOOP
    for (uint i = get_local_id(0); i < (bins + 2) * TALLY_COPIES; i += GROUP)
        edges->slots[i / TALLY_COPIES][i % TALLY_COPIES] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    PLAIN_LOOP
    for (uint i = get_local_id(0); bins > 0 && i < iterator->count; i += GROUP) {
        key value = key_of(load_word(in, iterator->offset[0] + i * iterator->stride[0].of[0], type), type);
        uint passed = 0;
        for (uint step = STATS_SMALL_BINS; step > 0; step >>= 1) {
            uint edge = passed + step - 1;
            passed += edge <= bins && edges->passable[edge] && value >= edges->least[edge] ? step : 0;
        }
        atomic_inc(&edges->slots[passed][get_local_id(0) % TALLY_COPIES]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    PLAIN_LOOP
    for (uint bin = get_local_id(0); bin < bins; bin += GROUP) {
        uint total = 0;
        PLAIN_LOOP
        for (uint i = 0; i < TALLY_COPIES; i++)
            total += edges->slots[bin + 1][(bin + i) % TALLY_COPIES];
        counts[bin] = total;
    }
}

#include "stats/small.cl"
