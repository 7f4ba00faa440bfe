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
#pragma unroll
    for (uint q = 0; q < QUADS; q++)
        values[q] = PADDING;
    if (own.quads) {
#pragma unroll
        for (uint q = 0; q < QUADS && 4 * q < own.values; q++) {
            uint at = q * own.cluster_size + own.index;
            values[q] = 4 * at < count ? read_numbers(from + 4 * (size_t)at) : (numbers)PADDING;
        }
        return;
    }
    from += min(own.index, count) * stride;
#pragma unroll
    for (uint q = 0; q < QUADS && 4 * q < own.values; q++) {
        numbers four = PADDING;
#pragma unroll
        for (uint i = 0; i < 4; i++) {
            four = (numbers)(four.yzw, has_value(own, 4 * q + i, count) ? read_number(from) : PADDING);
            from += own.cluster_size * stride;
        }
        values[q] = four;
    }
}

OUT_OF_LINE void store_tile(global element *to, long stride, const numbers *values, uint count, item_mapping own)
{
    if (own.quads) {
#pragma unroll
        for (uint q = 0; q < QUADS && 4 * q < own.values; q++) {
            uint at = q * own.cluster_size + own.index;
            if (4 * at < count)
                write_numbers(values[q], to + 4 * (size_t)at);
        }
        return;
    }
    to += min(own.index, count) * stride;
#pragma unroll
    for (uint q = 0; q < QUADS && 4 * q < own.values; q++) {
        numbers four = values[q];
#pragma unroll
        for (uint i = 0; i < 4; i++) {
            if (has_value(own, 4 * q + i, count))
                write_number(four.x, to);
            to += own.cluster_size * stride;
            four = four.yzwx;
        }
    }
}
