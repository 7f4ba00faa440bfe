/* Moves one work-item's part of a tile between memory and registers. The tile has `count` elements. */
#pragma once

#include "softmax/mapping_gpu.h"

#define QUADS (SOFTMAX_PER_ITEM / 4)

typedef struct tile {
    numbers quads[QUADS];
} tile;

/* The strided paths step a pointer, from a start that depends on `count`. Otherwise compilers keep all sixteen
 * addresses in registers across a loop over tiles. */
OUT_OF_LINE tile load_tile(const global element *from, long stride, uint count, item_mapping own)
{
    const elements padding = to_element(4, (numbers)PADDING);
    tile values;
#pragma unroll
    for (uint q = 0; q < QUADS; q++)
        values.quads[q] = PADDING;
    if (own.quads) {
#pragma unroll
        for (uint q = 0; q < QUADS && 4 * q < own.values; q++) {
            uint at = q * own.cluster_size + own.index;
            values.quads[q] = to_number(4, 4 * at < count ? ((const global elements *)from)[at] : padding);
        }
        return values;
    }
    from += min(own.index, count) * stride;
#pragma unroll
    for (uint q = 0; q < QUADS && 4 * q < own.values; q++) {
        elements four = padding;
#pragma unroll
        for (uint i = 4 * q; i < 4 * q + 4; i++) {
            four = (elements)(four.yzw, (int)(i * own.cluster_size) < (int)(count - own.index) ? *from : padding.x);
            from += own.cluster_size * stride;
        }
        values.quads[q] = to_number(4, four);
    }
    return values;
}

OUT_OF_LINE void store_tile(global element *to, long stride, const tile *values, uint count, item_mapping own)
{
    if (own.quads) {
#pragma unroll
        for (uint q = 0; q < QUADS && 4 * q < own.values; q++) {
            uint at = q * own.cluster_size + own.index;
            if (4 * at < count)
                ((global elements *)to)[at] = to_element(4, values->quads[q]);
        }
        return;
    }
    to += min(own.index, count) * stride;
#pragma unroll
    for (uint q = 0; q < QUADS && 4 * q < own.values; q++) {
        elements four = to_element(4, values->quads[q]);
#pragma unroll
        for (uint i = 4 * q; i < 4 * q + 4; i++) {
            if ((int)(i * own.cluster_size) < (int)(count - own.index))
                *to = four.x;
            to += own.cluster_size * stride;
            four = four.yzwx;
        }
    }
}
