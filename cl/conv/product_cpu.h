/* The micro-kernel of the direct and Winograd methods, which multiplies TILE_ROWS patches by one panel of filters. The
 * includer may define PREFETCH_PANELS. */
#pragma once

#include "conv/pixels_cpu.h"
#include "matmul/tile_cpu.h"

/* The layout of a patch's values, from its first: a grid of contiguous runs. */
typedef struct patch {
    uint rows;
    uint columns;
    uint length;
    long row_step;
    long column_step;
} patch;

typedef struct patches {
    const global float *from[TILE_ROWS];
    global float *to[TILE_ROWS];
    /* With PREFETCH_PANELS, each product prefetches the next `ahead_step` floats from here, which is at most a cache
     * line. */
    const global float *ahead;
    long ahead_step;
} patches;

/* The bias may be null. */
OUT_OF_LINE void multiply_patches(const patches *each, const patch *layout, const global float *panel,
                                  const global float *bias, bool relu)
{
    const global float *rows[TILE_ROWS];
    const global float *ahead = each->ahead;
    const long ahead_step = each->ahead_step;
    tile result;
#pragma unroll
    for (int r = 0; r < TILE_ROWS; r++) {
        rows[r] = each->from[r];
        result.sums[r][0] = bias ? loadv(bias) : 0.0f;
        result.sums[r][1] = bias ? loadv(bias + VEC) : 0.0f;
    }
    for (uint row = 0; row < layout->rows; row++)
        for (uint column = 0; column < layout->columns; column++) {
            long first = row * layout->row_step + column * layout->column_step;
            long end = first + layout->length;
            PLAIN_LOOP
            for (long k = first; k < end; k++, panel += PANEL, ahead += ahead_step) {
#ifdef PREFETCH_PANELS
                prefetch_to_l2(ahead);
#endif
                const floatv weights[] = {loadv(panel), loadv(panel + VEC)};
#pragma unroll
                for (int r = 0; r < TILE_ROWS; r++) {
                    floatv value = rows[r][k];
                    result.sums[r][0] = multiply_add(value, weights[0], result.sums[r][0]);
                    result.sums[r][1] = multiply_add(value, weights[1], result.sums[r][1]);
                }
            }
        }
    if (relu) {
#pragma unroll
        for (int r = 0; r < TILE_ROWS; r++) {
            result.sums[r][0] = apply_relu(result.sums[r][0]);
            result.sums[r][1] = apply_relu(result.sums[r][1]);
        }
    }
#pragma unroll
    for (int r = 0; r < TILE_ROWS; r++) {
        storev(result.sums[r][0], each->to[r]);
        storev(result.sums[r][1], each->to[r] + VEC);
    }
}
