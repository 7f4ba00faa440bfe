/* Histogram. A work-item takes chunks of `chunk` consecutive indices of the walk, and counts them in copies of its own.
 */
#include "common/base.h"
#include "common/vector.h"
#include "common/walk.h"
#include "histogram/keys.h"

#include "histogram/binning.h"
#include "histogram/blocks.h"
#include "histogram/merge.h"
#include "histogram/prepare.h"

#define LINE_WORDS (64 / KEY_BYTES)
#define ALL_BATCHES ((1u << BLOCK / BATCH) - 1)
#define BLOCKS_WITHOUT_ESTIMATES 15 /* after one in which they were of no use */
#define either(a, b) ((a) | (b))

/* Two slots are loaded at once, which spares a quarter of the loads that counting makes. */
typedef union slot_block {
    intv vectors[BLOCK / VEC];
    ulong pairs[BLOCK / 2];
    uint single[BLOCK];
} slot_block;

/* The items take turns at the chunks. Each leaves bounds of its own, which unless `fresh` take in its earlier ones. */
GROUP_KERNEL void histogram_bounds(global key2 *partial_bounds, const global uchar *in, kn_walk walk,
                                   histogram_type type, uint fresh, uint chunk)
{
    stage staged;
    key2 earlier = fresh ? (key2)KEY_MIN : partial_bounds[get_global_id(0)];
    keyv inverted_least = earlier.x;
    keyv greatest = earlier.y;
    for (uint first = get_global_id(0) * chunk; first < walk.count; first += get_global_size(0) * chunk) {
        for (uint index = first, end = min(first + chunk, walk.count); index < end;) {
            block next = read_block(&staged, in, &walk, index, end, 1, type);
            PLAIN_LOOP
            for (size_t i = 0; i < next.count; i += VEC) {
                if (next.in_place)
                    fetch_ahead(next.in_place + i + FETCH_DISTANCE / KEY_BYTES);
                widen_bounds(&inverted_least, &greatest, words_at(next, &staged, next.in_place != 0, i), type);
            }
            index += next.count;
        }
    }
    partial_bounds[get_global_id(0)] = (key2)(fold(max, inverted_least), fold(max, greatest));
}

/* Gives a bit for each batch that is in doubt. `in_place` must be a constant. */
INLINE uint estimate_block(slot_block *slots, block from, const stage *staged, bool in_place, binning plan)
{
    uint doubtful = 0;
#pragma nounroll
    for (size_t first = 0; first < from.count; first += BATCH) {
        intv worst = 0; /* as integers, so that NaN is the worst of all */
#pragma unroll
        for (size_t i = 0; i < BATCH; i += VEC) {
            if (in_place && i % LINE_WORDS == 0)
                fetch_ahead(from.in_place + first + i + FETCH_DISTANCE / KEY_BYTES);
            floatv doubt;
            slots->vectors[first / VEC + i / VEC] =
                likely_slots(&doubt, words_at(from, staged, in_place, first + i), plan);
            worst = max(worst, as_intv(doubt));
        }
        intv unsure = worst >= as_int(plan.certainty);
        if (fold(either, unsure))
            doubtful |= 1u << first / BATCH;
    }
    return doubtful;
}

INLINE void settle_block(slot_block *slots, block from, const stage *staged, uint doubtful,
                         const global key *thresholds, binning plan)
{
    for (size_t first = 0; doubtful && first < from.count; first += BATCH, doubtful >>= 1) {
        if (!(doubtful & 1))
            continue;
#pragma nounroll
        for (size_t i = first; i < first + BATCH; i += VEC) {
            if (from.in_place)
                fetch_ahead(from.in_place + i + FETCH_DISTANCE / KEY_BYTES);
            slots->vectors[i / VEC] = exact_slots(words_at(from, staged, from.in_place != 0, i), thresholds, plan);
        }
    }
}

/* A slot that the block's first two vectors share in some lane, or -1. An increment must wait for the one before it in
 * the same counter, which makes such a slot several times as slow. */
INLINE int find_busy_slot(const slot_block *slots)
{
    intv shared = slots->vectors[0] == slots->vectors[1] ? slots->vectors[0] : -1;
    return fold(max, shared);
}

/* For want of copies to spread it over: counts the busy slot with vectors, and sends its increments to the spares. */
INLINE void divert_busy_slot(global uint *counts, slot_block *slots, uint count, int busy, int spares)
{
    intv hits = 0;
    PLAIN_LOOP
    for (size_t i = 0; i < count / VEC; i++) {
        intv hit = slots->vectors[i] == busy;
        hits -= hit;
        slots->vectors[i] = hit ? spares + LANES : slots->vectors[i];
    }
    counts[busy] += fold(plus, hits);
}

/* Neighbours go to copies that are `spread` slots apart. */
INLINE void tally_block(global uint *counts, const slot_block *slots, uint count, size_t spread)
{
    size_t pair = 0;
#pragma nounroll
    for (; pair + HISTOGRAM_WAYS / 2 <= count / 2; pair += HISTOGRAM_WAYS / 2) {
#pragma unroll
        for (size_t way = 0; way < HISTOGRAM_WAYS; way += 2) {
            ulong both = slots->pairs[pair + way / 2];
            (counts + way * spread)[(uint)both]++;
            (counts + (way + 1) * spread)[both >> 32]++;
        }
    }
#pragma nounroll
    for (size_t i = 2 * pair; i < count; i++)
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

/* A driver deals out items in runs, which would leave cores idle. So there are more items than owners of `ways` copies:
 * the first to start become the owners, and take chunks until none is left. */
GROUP_KERNEL void histogram_count(global uint *counts, histogram_counters counters, global histogram_plan *shared_plan,
                                  const global key *thresholds, const global uchar *in, kn_walk walk,
                                  histogram_type type, uint ways, uint chunk)
{
    uint owner = claim(shared_plan, 0);
    if (owner >= counters.copies / ways)
        return;
    counts += (size_t)owner * ways * counters.pitch;
    binning plan = plan_binning(shared_plan, counters.bins, type);
    int row = counters.bins + HISTOGRAM_EXTRA_SLOTS;
    int cycle[BLOCK + HISTOGRAM_MAX_CHANNELS];
    PLAIN_LOOP
    for (uint i = 0; counters.channels > 1 && i < BLOCK + counters.channels; i++)
        cycle[i] = i % counters.channels * row;

    stage staged;
    slot_block slots;
    uint pause = 0;
    for (ulong first; (first = (ulong)claim(shared_plan, 1) * chunk) < walk.count;) {
        for (uint index = first, end = min(index + chunk, walk.count); index < end;) {
            block next = read_block(&staged, in, &walk, index, end, counters.channels, type);
            uint doubtful = ALL_BATCHES;
            if (pause > 0) {
                pause--;
            } else {
                doubtful = next.in_place ? estimate_block(&slots, next, &staged, true, plan)
                                         : estimate_block(&slots, next, &staged, false, plan);
                pause = doubtful == ALL_BATCHES ? BLOCKS_WITHOUT_ESTIMATES : 0;
            }
            settle_block(&slots, next, &staged, doubtful, thresholds, plan);
            int busy = next.count >= BATCH ? find_busy_slot(&slots) : -1;
            if (counters.channels > 1)
                add_rows(&slots, next, &staged, cycle, walk.stride[0].of[1] != 0, row);
            if (busy >= 0 && ways == 1)
                divert_busy_slot(counts, &slots, next.count, busy + next.channel * row,
                                 counters.pitch - HISTOGRAM_SPARE_SLOTS);
            tally_block(counts, &slots, next.count, busy >= 0 && ways > 1 ? counters.pitch : 0);
            index += next.count;
        }
    }
}
