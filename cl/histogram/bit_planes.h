/* How the cpu family counts few slots with vectors alone. A slot becomes one bit of a word, and each lane has a binary
 * counter for each bit: plane p holds digit p of them all. Carry-save adders then count a vector in a few operations.
 */

#define PLANE_SLOTS 32
#define PLANES 15       /* a lane of the narrowest vector gets 2^14 values of a chunk */
#define PLANES_A_STEP 4 /* that take in two words at a time; the rest only get a carry */
#define PLANE_STEP (VEC << PLANES_A_STEP)

typedef struct bit_planes {
    lanes_of(uint) of[PLANES];
} bit_planes;

/* What does not fill a step goes straight to the counts. */
OUT_OF_LINE void add_to_planes(bit_planes *planes, global uint *counts, const slot_block *slots, uint count)
{
    PLAIN_LOOP
    for (size_t step = 0; step < count / PLANE_STEP; step++) {
        lanes_of(uint) carries[1 << PLANES_A_STEP];
#pragma unroll
        for (uint i = 0; i < 1 << PLANES_A_STEP; i++)
            carries[i] = (lanes_of(uint))1 << as_lanes(uint, slots->vectors[(step << PLANES_A_STEP) + i]);
#pragma unroll
        for (uint plane = 0; plane < PLANES_A_STEP; plane++) {
#pragma unroll
            for (uint i = 0; i < 1 << (PLANES_A_STEP - 1); i++) {
                if (i >> (PLANES_A_STEP - 1 - plane))
                    continue;
                lanes_of(uint) odd = planes->of[plane] ^ carries[2 * i];
                lanes_of(uint) both = planes->of[plane] & carries[2 * i];
                planes->of[plane] = odd ^ carries[2 * i + 1];
                carries[i] = both | (odd & carries[2 * i + 1]);
            }
        }
#pragma unroll
        for (uint plane = PLANES_A_STEP; plane < PLANES; plane++) {
            lanes_of(uint) both = planes->of[plane] & carries[0];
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
        lanes_of(uint) total = 0;
        PLAIN_LOOP
        for (uint plane = 0; plane < PLANES; plane++)
            total += (planes->of[plane] >> slot & 1) << plane;
        counts[slot] += fold(plus, total);
    }
}
