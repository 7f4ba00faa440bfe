/* The gpu family reads an iterator's elements in tiles, which have HISTOGRAM_PER_ITEM values for each work-item. When
 * the host sets a kernel's `quads`, the iterator has rank 1 and stride 1, starts on a multiple of four elements, and
 * goes through the channels forwards. */
#pragma once

#include "histogram/keys.h"

#define TILE (GROUP * HISTOGRAM_PER_ITEM)
#define QUADS (HISTOGRAM_PER_ITEM / 4)
typedef PASTE(word, 4) word4;

/* Unlike vload4, this tells the compiler that the address is aligned. */
#define load_quad(stored, pointer) (*(const global PASTE(stored, 4) *)(pointer))

/* Gives the index of an item's nth value in a tile of quads. */
INLINE uint index_in_quads(uint tile, uint nth)
{
    return tile + (nth / 4 * GROUP + (uint)get_local_id(0)) * 4 + nth % 4;
}

/* `type.bytes` must be a constant, so that all the loads are in flight together. */
INLINE void load_quads(word *words, const global uchar *in, long start, histogram_type type)
{
    UNROLL_ON_GPU
    for (uint q = 0; q < QUADS; q++) {
        word4 four = LOAD_WORDS(4, load_quad, in, start + q * 4 * GROUP, type);
        words[4 * q] = four.x;
        words[4 * q + 1] = four.y;
        words[4 * q + 2] = four.z;
        words[4 * q + 3] = four.w;
    }
}

OUT_OF_LINE void load_tile(word *words, const global uchar *in, long start, histogram_type type)
{
    histogram_type one_byte = {.bytes = 1}, two_bytes = {.bytes = 2}, whole = {.bytes = KEY_BYTES};
    if (type.bytes == 1)
        load_quads(words, in, start, one_byte);
    else if (type.bytes == 2)
        load_quads(words, in, start, two_bytes);
    else
        load_quads(words, in, start, whole);
}
