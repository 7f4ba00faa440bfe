/* The gpu family's statistics. The groups take the tiles of histogram/tiles_gpu.h round-robin, and a work-item's part
 * of a tile is a batch. */
#define KILN_ALLOW_SPIRV

#include "common/base.h"
#include "common/compact.h"
#include "histogram/key_types.h"
#include "histogram/soft_double.h"
#include "histogram/keys.h"
#include "histogram/tiles_gpu.h"
#include "stats/moments.h"
#include "stats/finish.cl"

#define STEP 1
#define EACH_STEP(i, count) UNROLL_ON_GPU for (uint i = 0; i < HISTOGRAM_PER_ITEM; i++)
#define prefetch_quarter(ahead, nth, i, count)
#include "stats/batch.h"

/* Gives the moments of an item's part of the tiles that fall to one of `workers` groups. */
INLINE moments gather_moments(const global uchar *in, const kn_iterator *iterator, histogram_type type, uint wanted,
                              uint quads, uint worker, uint workers)
{
    moments own = no_moments();
    for (uint tile = worker * TILE; tile + get_local_id(0) < iterator->count; tile += workers * TILE) {
        word words[HISTOGRAM_PER_ITEM];
        uint count = HISTOGRAM_PER_ITEM;
        if (quads && tile + TILE <= iterator->count) {
            load_tile(words, in, iterator->offset[0] + index_in_quads(tile, 0), type);
        } else {
            uint first = tile + get_local_id(0);
            count = min((iterator->count - first + GROUP - 1) / GROUP, count);
            /* Shifting the words along keeps them in registers, with no need to unroll the loop that locates them. */
            PLAIN_LOOP
            for (uint nth = 0; nth < HISTOGRAM_PER_ITEM; nth++) {
#pragma unroll
                for (uint i = 0; i < HISTOGRAM_PER_ITEM - 1; i++)
                    words[i] = nth == 0 ? 0 : words[i + 1];
                words[HISTOGRAM_PER_ITEM - 1] =
                    load_word(in, locate_out_of_line(iterator, first + min(nth, count - 1) * GROUP).offset[0], type);
            }
        }
        own = merged(own, moments_of(words, in, count, count == HISTOGRAM_PER_ITEM, wanted, type), type);
    }
    return own;
}

/* A group owns whole tiles, and a work-item HISTOGRAM_PER_ITEM values of each. The input may have any strides unless
 * `quads` is set. Each group writes its own partial moments, which after the first slice include its earlier ones. */
GROUP_KERNEL void stats_gather(global moments *partials, const global uchar *in, kn_iterator iterator,
                               histogram_type type, uint wanted, uint first_slice, uint quads)
{
    local moments cells[MERGE_CELLS];
    moments own = gather_moments(in, &iterator, type, wanted, quads, get_group_id(0), get_num_groups(0));
    own = merged_in_group(cells, own, type);
    if (get_local_id(0) == 0)
        partials[get_group_id(0)] = first_slice ? own : merged(partials[get_group_id(0)], own, type);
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
