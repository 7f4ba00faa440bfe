/* The sums that a work-item of matmul/tile_gpu.h keeps in registers, and where they lie in its group's tile. An item's
 * rows, and its columns, come in runs of four that are SIDE runs apart, so neighbouring items read neighbouring
 * quads. */
#pragma once

#include "common/base.h"
#include "matmul/layout.h"

#define PANEL GEMM_GPU_PANEL
#define SIDE GEMM_GPU_SIDE(GROUP)
#define TILE_ROWS (SIDE * ITEM_ROWS)
#define TILE_COLUMNS (SIDE * ITEM_COLUMNS)
#define ITEM_QUADS (ITEM_COLUMNS / 4)

typedef struct tile {
    float4 sums[ITEM_ROWS][ITEM_QUADS];
} tile;

/* result_row and result_column give the coordinates, within the tile, of sums[r][c].x. */
INLINE uint result_row(uint r)
{
    return ((uint)get_local_id(0) / SIDE + r / 4 * SIDE) * 4 + r % 4;
}

INLINE uint result_column(uint c)
{
    return ((uint)get_local_id(0) % SIDE + c * SIDE) * 4;
}

INLINE void clear_tile(tile *result)
{
#pragma unroll
    for (uint n = 0; n < ITEM_ROWS * ITEM_QUADS; n++)
        result->sums[n / ITEM_QUADS][n % ITEM_QUADS] = 0.0f;
}

/* AMD's compiler for RDNA would take all of a depth's differences before it squares any, which needs 40 more registers.
 * This stops it from moving instructions past, and changes no result. */
#define keep_order() ((void)0)
#if defined(__AMDGCN__) && defined(__has_builtin)
#if __has_builtin(__builtin_amdgcn_sched_barrier)
#undef keep_order
#define keep_order() __builtin_amdgcn_sched_barrier(0)
#endif
#endif

/* Adds one depth's terms to sums[r] to sums[r + 3]. */
INLINE void add_terms_of(tile *result, uint r, float4 rows, const float4 *columns, bool differences)
{
#pragma unroll
    for (uint i = 0; i < 4; i++, rows = rows.yzwx) {
#pragma unroll
        for (uint c = 0; c < ITEM_QUADS; c++) {
            float4 difference = rows.x - columns[c];
            float4 sum = result->sums[r + i][c];
            result->sums[r + i][c] =
                differences ? multiply_add(difference, difference, sum) : multiply_add((float4)rows.x, columns[c], sum);
        }
        if (differences && i % 2)
            keep_order();
    }
}

/* Gives the address of a column's quad at depth 0. Past the last column, it repeats the last quad. */
INLINE const global float4 *quad_in_panels(const global float *panels, uint depth, uint column, uint columns)
{
    column = min(column, (columns - 1) & ~3u);
    return (const global float4 *)(panels + (size_t)(column / PANEL) * depth * PANEL + column % PANEL);
}
