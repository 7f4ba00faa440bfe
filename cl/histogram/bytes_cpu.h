/* The cpu family's path for long runs of 8-bit values. A work-item counts each value as it is, and finds the slots of
 * the 256 values at the end. */
#pragma once

#include "histogram/binning.h"

#define BYTE_VALUES 256
/* The tables are used in rotation. With 1, 2, 3, 4 or 6 channels, each sees only one channel. */
#define BYTE_TABLES 12
#define BYTE_TABLE_PITCH 272 /* The padding keeps a value's counters out of one set of the cache. */
#define LEAST_BYTE_RUN 96

/* Loads limit the speed of counting, so each brings four bytes. */
#define BYTE_SHIFT(nth) (8 * BYTE_POSITION(nth))

typedef struct byte_counts {
    uint tables[BYTE_TABLES][BYTE_TABLE_PITCH];
} byte_counts;

INLINE bool counts_by_value(const kn_iterator *iterator, uint channels, histogram_type type)
{
#if KEY_BYTES == 4 && !defined(FLOAT_KEYS)
    return type.bytes == 1 && iterator->stride[0].of[0] == 1 && iterator->size[0] >= LEAST_BYTE_RUN &&
           (channels == 1 || (iterator->stride[0].of[1] == 1 && BYTE_TABLES % channels == 0));
#else
    return false;
#endif
}

INLINE void clear_bytes(byte_counts *bytes)
{
    PLAIN_LOOP
    for (uint table = 0; table < BYTE_TABLES; table++) {
        PLAIN_LOOP
        for (uint value = 0; value < BYTE_VALUES; value += VEC)
            storev((vector_of(uint))0, bytes->tables[table] + value);
    }
}

OUT_OF_LINE void count_bytes(byte_counts *bytes, const global uchar *in, const kn_iterator *iterator, uint index,
                             uint end, uint channels)
{
    while (index < end) {
        location at = locate_out_of_line(iterator, index);
        uint run = min(at.run, end - index);
        const global uchar *next = in + at.offset[0];
        const global uchar *stop = next + run;
        PLAIN_LOOP
        for (uint table = (uint)at.offset[1] % channels; table % channels && next < stop; table++)
            bytes->tables[table][*next++]++;
        PLAIN_LOOP
        for (; stop - next >= BYTE_TABLES; next += BYTE_TABLES) {
#pragma unroll
            for (uint table = 0; table < BYTE_TABLES; table += 4) {
                uint four = as_uint(vload4(0, next + table));
#pragma unroll
                for (uint i = 0; i < 4; i++)
                    bytes->tables[table + i][four >> BYTE_SHIFT(i) & 255]++;
            }
        }
        PLAIN_LOOP
        for (uint table = 0; next < stop; table++)
            bytes->tables[table][*next++]++;
        index += run;
    }
}

OUT_OF_LINE void bin_bytes(global uint *counts, const byte_counts *bytes, uint channels, const global key *thresholds,
                           binning plan)
{
    PLAIN_LOOP
    for (int first = 0; first < BYTE_VALUES; first += VEC) {
        int slots[VEC];
        storev(exact_slots(to_vector(word, first + LANES), thresholds, plan), slots);
        PLAIN_LOOP
        for (uint table = 0; table < BYTE_TABLES; table++) {
            global uint *row = counts + table % channels * (plan.bins + HISTOGRAM_EXTRA_SLOTS);
            PLAIN_LOOP
            for (int lane = 0; lane < VEC; lane++)
                row[slots[lane]] += bytes->tables[table][first + lane];
        }
    }
}
