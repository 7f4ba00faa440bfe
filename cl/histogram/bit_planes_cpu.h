/* Bit-sliced counters, with which the cpu family counts few slots in vectors alone. A slot becomes one bit of a word,
 * and each lane has a binary counter for each bit: plane p holds digit p of them all. Carry-save adders then count a
 * vector in a few operations. */
#pragma once

#include "histogram/block_slots_cpu.h"

#define PLANE_SLOTS 32
#define PLANES 15         /* A lane of the narrowest vector gets 2^14 values of a chunk. */
#define PLANES_PER_STEP 4 /* This many planes take in two words at a time. The rest only get a carry. */
#define PLANE_STEP (VEC << PLANES_PER_STEP)

typedef struct bit_planes {
    vector_of(uint) of[PLANES];
} bit_planes;

/* The slots that do not fill a step go straight to the counts. */
OUT_OF_LINE void add_to_planes(bit_planes *planes, global uint *counts, const slot_block *slots, uint count)
{
    PLAIN_LOOP
    for (size_t step = 0; step < count / PLANE_STEP; step++) {
        vector_of(uint) carries[1 << PLANES_PER_STEP];
#pragma unroll
        for (uint i = 0; i < 1 << PLANES_PER_STEP; i++)
            carries[i] = (vector_of(uint))1 << as_vector(uint, slots->vectors[(step << PLANES_PER_STEP) + i]);
#pragma unroll
        for (uint plane = 0; plane < PLANES_PER_STEP; plane++) {
#pragma unroll
            for (uint i = 0; i < 1 << (PLANES_PER_STEP - 1); i++) {
                if (i >> (PLANES_PER_STEP - 1 - plane))
                    continue;
                vector_of(uint) odd = planes->of[plane] ^ carries[2 * i];
                vector_of(uint) both = planes->of[plane] & carries[2 * i];
                planes->of[plane] = odd ^ carries[2 * i + 1];
                carries[i] = both | (odd & carries[2 * i + 1]);
            }
        }
#pragma unroll
        for (uint plane = PLANES_PER_STEP; plane < PLANES; plane++) {
            vector_of(uint) both = planes->of[plane] & carries[0];
            planes->of[plane] ^= carries[0];
            carries[0] = both;
        }
    }
#pragma nounroll
    for (size_t i = count - count % PLANE_STEP; i < count; i++)
        counts[slots->single[i]]++;
}

OUT_OF_LINE void add_planes_to_counts(global uint *counts, const bit_planes *planes, uint slot_count)
{
    PLAIN_LOOP
    for (uint slot = 0; slot < slot_count; slot++) {
        vector_of(uint) total = 0;
        PLAIN_LOOP
        for (uint plane = 0; plane < PLANES; plane++)
            total += (planes->of[plane] >> slot & 1) << plane;
        counts[slot] += fold(plus, total);
    }
}
