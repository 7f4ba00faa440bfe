/* The cpu family's micro-kernel: TILE_ROWS rows by one panel, held in vector registers. The host's tile configuration
 * may define TILE_ROWS. */
#pragma once

#include "common/vector.h"
#include "matmul/layout.h"

#define PANEL GEMM_CPU_PANEL(VEC)
#ifndef TILE_ROWS
#define TILE_ROWS GEMM_CPU_USUAL_TILE_ROWS(VEC)
#endif

typedef struct tile {
    floatv sums[TILE_ROWS][2];
} tile;

/* Computes dot products, or with `differences` squared distances. Each is summed in order of depth. */
INLINE void multiply_tile(tile *result, const global float *const *rows, const global float *panel, uint depth,
                          bool differences)
{
#pragma unroll
    for (int r = 0; r < TILE_ROWS; r++)
        result->sums[r][0] = result->sums[r][1] = 0.0f;
#pragma unroll 2
    for (size_t k = 0; k < depth; k++) {
        const floatv columns[] = {loadv(panel + k * PANEL), loadv(panel + k * PANEL + VEC)};
#pragma unroll
        for (int r = 0; r < TILE_ROWS; r++) {
            floatv value = rows[r][k];
#pragma unroll
            for (int c = 0; c < 2; c++) {
                floatv difference = value - columns[c];
                result->sums[r][c] = differences ? multiply_add(difference, difference, result->sums[r][c])
                                                 : multiply_add(value, columns[c], result->sums[r][c]);
            }
        }
    }
}
