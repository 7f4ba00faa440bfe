/* The configuration of matmul/tile_gpu.h with no local memory and no barrier. On Mali local memory is ordinary memory
 * behind the same cache, so staging only adds a copy. Each item loads its own quads, and the cache shares them with its
 * neighbours. */
#pragma once

#include "matmul/accumulator_gpu.h"

#define ROW_LOADS ITEM_ROWS
#ifdef COLUMNS_AS_ROWS
#define COLUMN_LOADS ITEM_COLUMNS
#else
#define COLUMN_LOADS ITEM_QUADS
#endif

typedef float slabs;
#define DECLARE_SLABS(name) local slabs *const name = 0

/* The addresses from which an item loads, at depth 0. */
typedef struct load_pointers {
    const global float4 *rows[ROW_LOADS];
    const global float4 *columns[COLUMN_LOADS];
} load_pointers;

#define row_of_load(load) result_row(load)
#define column_of_load(load) (result_column((load) / 4) + (load) % 4)
#define row_pointer(row, load) ((const global float4 *)(row))
#define panel_pointer(panels, depth, first_column, columns, load) \
    quad_in_panels(panels, depth, (first_column) + result_column(load), columns)

/* Loads what four rows hold at each of the depths k to k + 3, into quads that are `pitch` apart. */
INLINE void load_transposed(float4 *to, uint pitch, const global float4 *const *rows, uint k)
{
    float4 a = rows[0][k / 4], b = rows[1][k / 4], c = rows[2][k / 4], d = rows[3][k / 4];
    to[0] = (float4)(a.x, b.x, c.x, d.x);
    to[pitch] = (float4)(a.y, b.y, c.y, d.y);
    to[2 * pitch] = (float4)(a.z, b.z, c.z, d.z);
    to[3 * pitch] = (float4)(a.w, b.w, c.w, d.w);
}

INLINE void load_columns(float4 *columns, const load_pointers *from, uint k)
{
#pragma unroll
    for (uint c = 0; c < ITEM_QUADS; c++) {
#ifdef COLUMNS_AS_ROWS
        load_transposed(columns + c, ITEM_QUADS, from->columns + 4 * c, k);
#else
#pragma unroll
        for (uint i = 0; i < 4; i++)
            columns[i * ITEM_QUADS + c] = from->columns[c][((size_t)k + i) * (PANEL / 4)];
#endif
    }
}

INLINE void multiply_tile(tile *result, local slabs *shared, const load_pointers *from, uint depth, bool differences)
{
    clear_tile(result);
    for (uint k = 0; k < depth; k += 4) {
        float4 columns[4 * ITEM_QUADS];
        load_columns(columns, from, k);
#pragma unroll
        for (uint r = 0; r < ITEM_ROWS; r += 4) {
            float4 rows[4];
            load_transposed(rows, 1, from->rows + r, k);
#pragma unroll
            for (uint i = 0; i < 4; i++)
                add_terms_of(result, r, rows[i], columns + i * ITEM_QUADS, differences);
        }
    }
}
