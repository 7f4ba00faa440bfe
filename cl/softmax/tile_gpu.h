/* Moves one work-item's part of a tile between memory and registers. The tile has `count` elements, and the
 * item's part is an array of QUADS quads. */
#pragma once

#include "softmax/mapping_gpu.h"

#define QUADS (SOFTMAX_PER_ITEM / 4)

#define has_value(own, nth, count) ((int)((nth) * (own).cluster_size) < (int)((count) - (own).index))

/* The strided paths step a pointer, from a start that depends on `count`. Otherwise compilers keep all sixteen
 * addresses in registers across a loop over tiles. */
OUT_OF_LINE void load_tile(numbers *values, const global element *from, long stride, uint count, item_mapping own)
{
    const elements padding = to_element(4, (numbers)PADDING);
#pragma unroll
    for (uint q = 0; q < QUADS; q++)
        values[q] = PADDING;
    if (own.quads) {
#pragma unroll
        for (uint q = 0; q < QUADS && 4 * q < own.values; q++) {
            uint at = q * own.cluster_size + own.index;
            values[q] = to_number(4, 4 * at < count ? ((const global elements *)from)[at] : padding);
        }
        return;
    }
    from += min(own.index, count) * stride;
#pragma unroll
    for (uint q = 0; q < QUADS && 4 * q < own.values; q++) {
        elements four = padding;
#pragma unroll
        for (uint i = 0; i < 4; i++) {
            four = (elements)(four.yzw, has_value(own, 4 * q + i, count) ? *from : padding.x);
            from += own.cluster_size * stride;
        }
        values[q] = to_number(4, four);
    }
}

OUT_OF_LINE void store_tile(global element *to, long stride, const numbers *values, uint count, item_mapping own)
{
    if (own.quads) {
#pragma unroll
        for (uint q = 0; q < QUADS && 4 * q < own.values; q++) {
            uint at = q * own.cluster_size + own.index;
            if (4 * at < count)
                ((global elements *)to)[at] = to_element(4, values[q]);
        }
        return;
    }
    to += min(own.index, count) * stride;
#pragma unroll
    for (uint q = 0; q < QUADS && 4 * q < own.values; q++) {
        elements four = to_element(4, values[q]);
#pragma unroll
        for (uint i = 0; i < 4; i++) {
            if (has_value(own, 4 * q + i, count))
                *to = four.x;
            to += own.cluster_size * stride;
            four = four.yzwx;
        }
    }
}
