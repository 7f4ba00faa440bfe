/* The cpu family finds the slots of a block by estimating them all, and searching where an estimate is uncertain. */
#pragma once

#include "histogram/binning.h"
#include "histogram/blocks_cpu.h"

#define BLOCKS_WITHOUT_ESTIMATES 15

/* Two slots are loaded at once, which spares a quarter of the loads that counting makes. */
typedef union slot_block {
    intv vectors[BLOCK / VEC];
    ulong pairs[BLOCK / 2];
    uint single[BLOCK];
} slot_block;

/* What a work-item has learnt from its earlier estimates. */
typedef struct estimate_history {
    int zero_slot;
    /* This is set once many estimates have failed, because zero is often both common and on an edge. */
    bool special_cases_zero;
    uint pause; /* the blocks that will go straight to the search, since estimates failed even so */
} estimate_history;

/* Lists the first index of each batch that is uncertain, and gives their number. `plain` must be a constant. It says
 * that the words are in place, and that zero is no special case. */
INLINE uint estimate_block(slot_block *slots, ushort *uncertain, block from, const stage *staged, bool plain,
                           int zero_slot, binning plan, bool prefetches)
{
    int least_uncertain = as_int(fmax(1 - 2 * plan.margin, 0.0f));
    size_t listed = 0;
#pragma nounroll
    for (size_t first = 0; first < from.count; first += BATCH) {
        vector_of(uint) most = 0; /* the bits of the greatest fraction; NaN's are the greatest of all */
#pragma unroll
        for (size_t i = 0; i < BATCH; i += VEC) {
            if (prefetches && i * KEY_BYTES % 64 == 0)
                prefetch_line(from.start + (first + i) * (plain ? KEY_BYTES : plan.type.bytes) + PREFETCH_DISTANCE);
            wordv words = words_at(from, staged, plain || from.in_place, first + i);
            floatv estimate = estimate_slots(words, plan);
#ifdef FLOAT_KEYS
            if (!plain)
                estimate = to_intv(words == 0) ? (floatv)zero_slot : estimate;
#endif
            intv whole = to_intv(estimate);
            slots->vectors[first / VEC + i / VEC] = whole;
            most = max(most, as_vector(uint, estimate - to_floatv(whole)));
        }
        intv is_uncertain = most >= (uint)least_uncertain;
        uncertain[listed] = first;
        listed += fold(either, is_uncertain) != 0;
    }
    return listed;
}

INLINE void search_slots(slot_block *slots, block from, const stage *staged, size_t first, size_t count,
                         const global key *thresholds, binning plan)
{
#pragma nounroll
    for (size_t i = first; i < first + count; i += VEC)
        slots->vectors[i / VEC] = exact_slots(words_at(from, staged, from.in_place, i), thresholds, plan);
}

/* With `prefetches`, this also prefetches later input, for a caller whose counting is too quick to hide that. */
INLINE void find_slots(slot_block *slots, estimate_history *history, block from, const stage *staged,
                       const global key *thresholds, binning plan, bool prefetches)
{
    ushort uncertain[BLOCK / BATCH];
    uint listed = 1;
    uint length = BATCH;
    if (history->pause > 0) {
        history->pause--;
        uncertain[0] = 0;
        length = from.count;
    } else {
        bool plain = from.in_place && !history->special_cases_zero;
        listed = !plain ? estimate_block(slots, uncertain, from, staged, false, history->zero_slot, plan, prefetches)
                 : prefetches ? estimate_block(slots, uncertain, from, staged, true, 0, plan, true)
                              : estimate_block(slots, uncertain, from, staged, true, 0, plan, false);
        history->special_cases_zero |= listed > from.count / BATCH / 4 + 1;
        history->pause = !plain && listed > from.count / BATCH * 3 / 4 + 1 ? BLOCKS_WITHOUT_ESTIMATES : 0;
    }
    for (uint i = 0; i < listed; i++)
        search_slots(slots, from, staged, uncertain[i], length, thresholds, plan);
}
