/* The cpu family's histogram. A work-item takes chunks of `chunk` consecutive indices of the iterator, and counts them
 * in its own copies of the counters. */
#define KILN_ALLOW_SPIRV

#include "common/base.h"
#include "common/compact.h"
#include "histogram/layout.h"
#include "common/fold.h"
#include "histogram/key_types.h"
#include "histogram/soft_double.h"
#include "histogram/keys.h"
#include "histogram/binning.h"
#include "histogram/block_slots_cpu.h"
#include "histogram/bit_planes_cpu.h"
#include "histogram/bytes_cpu.h"
#include "histogram/merge_cpu.cl"
#include "histogram/prepare_cpu.cl"

#define TALLY_STEP 16 /* This many values of 32 bits fill a cache line. */

/* Finds the range of an input of any strides. A group is one work-item, and the items take the chunks round-robin. Each
 * writes its own partial bounds, which after the first slice include its earlier ones. */
GROUP_KERNEL void histogram_bounds(global key2 *partial_bounds, const global uchar *in, kn_iterator iterator,
                                   histogram_type type, uint first_slice, uint chunk)
{
    stage staged;
    key2 earlier = first_slice ? (key2)KEY_MIN : partial_bounds[get_global_id(0)];
    keyv inverted_least = earlier.x;
    keyv greatest = earlier.y;
    for (uint first = get_global_id(0) * chunk; first < iterator.count; first += get_global_size(0) * chunk) {
        for (uint index = first, end = min(first + chunk, iterator.count); index < end;) {
            block next = read_block(&staged, in, &iterator, index, end, 1, type);
            PLAIN_LOOP
            for (size_t i = 0; i < next.count; i += VEC) {
                prefetch_line(next.start + i * type.bytes + PREFETCH_DISTANCE);
                widen_bounds(&inverted_least, &greatest, words_at(next, &staged, next.in_place, i), type);
            }
            index += next.count;
        }
    }
    partial_bounds[get_global_id(0)] = (key2)(fold(max, inverted_least), fold(max, greatest));
}

/* Gives a slot that the block's first two vectors share in some lane, or -1. An increment must wait for the one before
 * it in the same counter, which makes such a hot slot several times as slow. */
INLINE int find_hot_slot(const slot_block *slots)
{
    intv shared = slots->vectors[0] == slots->vectors[1] ? slots->vectors[0] : -1;
    return fold(max, shared);
}

/* Counts a hot slot with vectors, and sends its increments to the spare slots. This is for an item that has no copies
 * to spread them over. */
INLINE void divert_hot_slot(global uint *counts, slot_block *slots, uint count, int hot, int spares)
{
    intv hits = 0;
    PLAIN_LOOP
    for (size_t i = 0; i < count / VEC; i++) {
        intv hit = slots->vectors[i] == hot;
        hits -= hit;
        slots->vectors[i] = hit ? spares + LANES : slots->vectors[i];
    }
    counts[hot] += fold(plus, hits);
}

/* Counts a block, with neighbouring values in copies that are `spread` slots apart. Most of the time goes here, with
 * the memory bus idle, so this is where later input is prefetched. */
INLINE void tally_block(global uint *counts, const slot_block *slots, block from, size_t spread, uint bytes)
{
    const global uchar *ahead = from.start + PREFETCH_DISTANCE;
    const ulong *pairs = slots->pairs;
#pragma nounroll
    for (uint steps = from.count / TALLY_STEP; steps > 0;
         steps--, pairs += TALLY_STEP / 2, ahead += TALLY_STEP * bytes) {
#pragma unroll
        for (size_t line = 0; line < TALLY_STEP * KEY_BYTES; line += 64)
            prefetch_line(ahead + line);
#pragma unroll
        for (size_t i = 0; i < TALLY_STEP; i += 2) {
            ulong both = pairs[i / 2];
            (counts + i % HISTOGRAM_WAYS * spread)[(uint)both]++;
            (counts + (i + 1) % HISTOGRAM_WAYS * spread)[both >> 32]++;
        }
    }
#pragma nounroll
    for (size_t i = from.count - from.count % TALLY_STEP; i < from.count; i++)
        counts[slots->single[i]]++;
}

/* Moves the slots into the rows of their channels. `cycle` has the row of each element of an interleaved run. */
INLINE void add_rows(slot_block *slots, block from, const stage *staged, const int *cycle, bool interleaved, int row)
{
    PLAIN_LOOP
    for (size_t i = 0; i < from.count; i += VEC)
        slots->vectors[i / VEC] += from.gathered ? loadv(staged->channels + i) * row
                                   : interleaved ? loadv(cycle + from.channel + i)
                                                 : (intv)(from.channel * row);
}

INLINE uint claim(global histogram_plan *plan, uint what)
{
    return (uint)atomic_inc(&plan->claims[what]) - (uint)INT_MIN;
}

/* Counts an input of any strides. A group is one work-item. A driver deals out items in runs, which would leave cores
 * idle, so there are more items than sets of `ways` copies. The first items to start each own a set, and claim chunks
 * until none is left. */
GROUP_KERNEL void histogram_count(global uint *counts, histogram_counters counters, global histogram_plan *shared_plan,
                                  const global key *thresholds, const global uchar *in, kn_iterator iterator,
                                  histogram_type type, uint ways, uint chunk)
{
    uint owner = claim(shared_plan, 0);
    if (owner >= counters.copies / ways)
        return;
    counts += (size_t)owner * ways * counters.pitch;
    binning plan = plan_binning(shared_plan, measurements_of(shared_plan), counters.bins, type);
    int row = counters.bins + HISTOGRAM_EXTRA_SLOTS;
    int cycle[BLOCK + HISTOGRAM_MAX_CHANNELS];
    PLAIN_LOOP
    for (uint i = 0; counters.channels > 1 && i < BLOCK + counters.channels; i++)
        cycle[i] = i % counters.channels * row;

    stage staged;
    slot_block slots;
    estimate_history history = {first_lane(exact_slots((wordv)0, thresholds, plan)), false, 0};
    byte_counts bytes;
    bool by_value = counts_by_value(&iterator, counters.channels, type);
    bool by_planes = !by_value && counters.channels == 1 && row <= PLANE_SLOTS && chunk / VEC < 1 << PLANES;
    if (by_value)
        clear_bytes(&bytes);
    for (ulong first; (first = (ulong)claim(shared_plan, 1) * chunk) < iterator.count;) {
        uint index = first;
        uint end = min(index + chunk, iterator.count);
        if (by_value)
            count_bytes(&bytes, in, &iterator, index, end, counters.channels);
        bit_planes planes = {0};
        while (!by_value && index < end) {
            block next = read_block(&staged, in, &iterator, index, end, counters.channels, type);
            index += next.count;
            find_slots(&slots, &history, next, &staged, thresholds, plan, by_planes);
            if (by_planes) {
                add_to_planes(&planes, counts, &slots, next.count);
                continue;
            }
            int hot = next.count >= BATCH ? find_hot_slot(&slots) : -1;
            if (counters.channels > 1)
                add_rows(&slots, next, &staged, cycle, iterator.stride[0].of[1] != 0, row);
            if (hot >= 0 && ways == 1)
                divert_hot_slot(counts, &slots, next.count, hot + next.channel * row,
                                counters.pitch - HISTOGRAM_SPARE_SLOTS);
            tally_block(counts, &slots, next, hot >= 0 && ways > 1 ? counters.pitch : 0, type.bytes);
        }
        if (by_planes)
            add_planes_to_counts(counts, &planes, row);
    }
    if (by_value)
        bin_bytes(counts, &bytes, counters.channels, thresholds, plan);
}
