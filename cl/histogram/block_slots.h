/* How the cpu family finds the slots of a block: it estimates them all, and searches again where there is doubt. */

#define BLOCKS_WITHOUT_ESTIMATES 15
#define either(a, b) ((a) | (b))

/* Two slots are loaded at once, which spares a quarter of the loads that counting makes. */
typedef union slot_block {
    intv vectors[BLOCK / VEC];
    ulong pairs[BLOCK / 2];
    uint single[BLOCK];
} slot_block;

/* What an item has learnt of its data. */
typedef struct habits {
    int zero_slot;
    bool minds_zero; /* once many estimates have failed: zero is often both common and on an edge */
    uint pause;      /* blocks that go straight to the search, since estimates failed even so */
} habits;

/* Lists the first index of each batch that is in doubt, and gives their number. `plain` must be a constant: it says
 * that the words are in place, and that zero needs no care. */
INLINE uint estimate_block(slot_block *slots, ushort *doubtful, block from, const stage *staged, bool plain,
                           int zero_slot, binning plan, bool fetches)
{
    int least_doubtful = as_int(fmax(1 - 2 * plan.margin, 0.0f));
    size_t listed = 0;
#pragma nounroll
    for (size_t first = 0; first < from.count; first += BATCH) {
        lanes_of(uint) most = 0; /* the bits of a fraction, by which NaN is the greatest of all */
#pragma unroll
        for (size_t i = 0; i < BATCH; i += VEC) {
            if (fetches && i * KEY_BYTES % 64 == 0)
                prefetch_line(from.start + (first + i) * (plain ? KEY_BYTES : plan.type.bytes) + FETCH_DISTANCE);
            wordv words = words_at(from, staged, plain || from.in_place, first + i);
            floatv estimate = estimate_slots(words, plan);
#ifdef FLOAT_KEYS
            if (!plain)
                estimate = to_intv(words == 0) ? (floatv)zero_slot : estimate;
#endif
            intv whole = to_intv(estimate);
            slots->vectors[first / VEC + i / VEC] = whole;
            most = max(most, as_lanes(uint, estimate - to_floatv(whole)));
        }
        intv unsure = most >= (uint)least_doubtful;
        doubtful[listed] = first;
        listed += fold(either, unsure) != 0;
    }
    return listed;
}

INLINE void settle(slot_block *slots, block from, const stage *staged, size_t first, size_t count,
                   const global key *thresholds, binning plan)
{
#pragma nounroll
    for (size_t i = first; i < first + count; i += VEC)
        slots->vectors[i / VEC] = exact_slots(words_at(from, staged, from.in_place, i), thresholds, plan);
}

/* It `fetches` later input where the counting is too quick to hide that. */
INLINE void find_slots(slot_block *slots, habits *seen, block from, const stage *staged, const global key *thresholds,
                       binning plan, bool fetches)
{
    ushort doubtful[BLOCK / BATCH];
    uint listed = 1;
    uint length = BATCH;
    if (seen->pause > 0) {
        seen->pause--;
        doubtful[0] = 0;
        length = from.count;
    } else {
        bool plain = from.in_place && !seen->minds_zero;
        listed = !plain    ? estimate_block(slots, doubtful, from, staged, false, seen->zero_slot, plan, fetches)
                 : fetches ? estimate_block(slots, doubtful, from, staged, true, 0, plan, true)
                           : estimate_block(slots, doubtful, from, staged, true, 0, plan, false);
        seen->minds_zero |= listed > from.count / BATCH / 4 + 1;
        seen->pause = !plain && listed > from.count / BATCH * 3 / 4 + 1 ? BLOCKS_WITHOUT_ESTIMATES : 0;
    }
    for (uint i = 0; i < listed; i++)
        settle(slots, from, staged, doubtful[i], length, thresholds, plan);
}
