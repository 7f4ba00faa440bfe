/* Moving one lane's part of a tile between memory and registers. The tile has `count` elements. */

#define QUADS (SOFTMAX_PER_ITEM / 4)

typedef struct tile {
    numbers quads[QUADS];
} tile;

/* The strided paths step a pointer, from a start that depends on `count`. Otherwise compilers keep all sixteen
 * addresses in registers across a loop over tiles. */
APART tile load_tile(const global element *from, long stride, uint count, seat own)
{
    const elements padding = to_element(4, (numbers)PADDING);
    tile values;
#pragma unroll
    for (uint q = 0; q < QUADS; q++)
        values.quads[q] = PADDING;
    if (own.quads) {
#pragma unroll
        for (uint q = 0; q < QUADS && 4 * q < own.values; q++) {
            uint at = q * own.lanes + own.lane;
            values.quads[q] = to_number(4, 4 * at < count ? ((const global elements *)from)[at] : padding);
        }
        return values;
    }
    from += min(own.lane, count) * stride;
#pragma unroll
    for (uint q = 0; q < QUADS && 4 * q < own.values; q++) {
        elements four = padding;
#pragma unroll
        for (uint i = 4 * q; i < 4 * q + 4; i++) {
            four = (elements)(four.yzw, (int)(i * own.lanes) < (int)(count - own.lane) ? *from : padding.x);
            from += own.lanes * stride;
        }
        values.quads[q] = to_number(4, four);
    }
    return values;
}

APART void store_tile(global element *to, long stride, const tile *values, uint count, seat own)
{
    if (own.quads) {
#pragma unroll
        for (uint q = 0; q < QUADS && 4 * q < own.values; q++) {
            uint at = q * own.lanes + own.lane;
            if (4 * at < count)
                ((global elements *)to)[at] = to_element(4, values->quads[q]);
        }
        return;
    }
    to += min(own.lane, count) * stride;
#pragma unroll
    for (uint q = 0; q < QUADS && 4 * q < own.values; q++) {
        elements four = to_element(4, values->quads[q]);
#pragma unroll
        for (uint i = 4 * q; i < 4 * q + 4; i++) {
            if ((int)(i * own.lanes) < (int)(count - own.lane))
                *to = four.x;
            to += own.lanes * stride;
            four = four.yzwx;
        }
    }
}
