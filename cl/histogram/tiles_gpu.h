/* The gpu family reads an iterator's elements in tiles, which have HISTOGRAM_PER_ITEM values for each work-item. When
 * the host sets a kernel's `quads`, the iterator has rank 1 and stride 1, starts on a multiple of four elements, and
 * goes through the channels forwards. An item's values are then quads that lie QUAD_STEP elements apart. */
#pragma once

#include "histogram/keys.h"

#define HISTOGRAM_PER_ITEM (HISTOGRAM_ITEM_BYTES / KEY_BYTES)
#define TILE (GROUP * HISTOGRAM_PER_ITEM)
#define QUADS (HISTOGRAM_PER_ITEM / 4)
#define QUAD_STEP (4 * GROUP)
typedef PASTE(word, 4) word4;

/* Unlike vload4, this tells the compiler that the address is aligned. */
#define load_quad(stored, pointer) (*(const global PASTE(stored, 4) *)(pointer))

/* Gives how many of an iterator's first elements are read in quads. The rest are read one by one. */
#define in_quads(iterator, quads) ((quads) ? (iterator)->count & ~3u : 0)

/* `type.bytes` must be a constant, so that all the loads are in flight together. */
INLINE void load_quads(word *words, const global uchar *in, long start, uint count, histogram_type type)
{
    UNROLL_ON_GPU
    for (uint q = 0; q < QUADS; q++) {
        word4 four = LOAD_WORDS(4, load_quad, in, start + (4 * q < count ? q * QUAD_STEP : 0), type);
        words[4 * q] = four.x;
        words[4 * q + 1] = four.y;
        words[4 * q + 2] = four.z;
        words[4 * q + 3] = four.w;
    }
}

/* Loads an item's quads of a tile, from the index `first` on, and gives the number of its values that are before `end`.
 * The first quad must be, and it stands in for any that is not. */
OUT_OF_LINE uint load_tile(word *words, const global uchar *in, long offset, uint first, uint end, histogram_type type)
{
    uint count = 4 * min((end - first + QUAD_STEP - 1) / QUAD_STEP, (uint)QUADS);
    histogram_type one_byte = {.bytes = 1}, two_bytes = {.bytes = 2}, whole = {.bytes = KEY_BYTES};
    if (type.bytes == 1)
        load_quads(words, in, offset + first, count, one_byte);
    else if (type.bytes == 2)
        load_quads(words, in, offset + first, count, two_bytes);
    else
        load_quads(words, in, offset + first, count, whole);
    return count;
}

/* Moves an item's values one place down, and gives them a new last one. A loop that does this keeps them in registers
 * without being unrolled. */
#define SHIFT_IN(values, last)                                                                                 \
    do {                                                                                                       \
        _Pragma("unroll") for (uint to = 0; to < HISTOGRAM_PER_ITEM - 1; to++)(values)[to] = (values)[to + 1]; \
        (values)[HISTOGRAM_PER_ITEM - 1] = (last);                                                             \
    } while (0)
