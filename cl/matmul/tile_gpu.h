/* The gpu family's inner product. A group is a square of items. It computes TILE_ROWS x TILE_COLUMNS results, and each
 * item ITEM_ROWS x ITEM_COLUMNS of them in registers. An item's rows, and its columns, are runs of four, a side of
 * the square apart: neighbours then read neighbouring quads.
 *
 * The form is set by ITEM_ROWS and ITEM_COLUMNS, which are 4 or 8, and by NO_LOCAL_MEMORY. Every form sums in order of
 * depth, so all give the same bits.
 *
 * With COLUMNS_AS_ROWS defined, the right operand is laid out as the left is, and not in panels. */
#include "matmul/layout.h"

#define PANEL GEMM_GPU_PANEL
#define SIDE GEMM_GPU_SIDE(GROUP)
#define TILE_ROWS (SIDE * ITEM_ROWS)
#define TILE_COLUMNS (SIDE * ITEM_COLUMNS)
#define ITEM_QUADS (ITEM_COLUMNS / 4)

typedef struct tile {
    float4 sums[ITEM_ROWS][ITEM_QUADS];
} tile;

/* The row and column, within the tile, of sums[r][c].x */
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

/* Adds one depth's terms to sums[r] to sums[r + 3]. */
INLINE void add_terms_of(tile *result, uint r, float4 rows, const float4 *columns, bool differences)
{
    const float values[] = {rows.x, rows.y, rows.z, rows.w};
#pragma unroll
    for (uint i = 0; i < 4; i++) {
#pragma unroll
        for (uint c = 0; c < ITEM_QUADS; c++) {
            float4 gap = values[i] - columns[c];
            float4 sum = result->sums[r + i][c];
            result->sums[r + i][c] =
                differences ? multiply_add(gap, gap, sum) : multiply_add((float4)values[i], columns[c], sum);
        }
    }
}

/* In a panel, at depth 0. Past the last column, it repeats the last quad. */
INLINE const global float4 *quad_in_panels(const global float *panels, uint depth, uint column, uint columns)
{
    column = min(column, (columns - 1) & ~3u);
    return (const global float4 *)(panels + (size_t)(column / PANEL) * depth * PANEL + column % PANEL);
}

/* Either of these has the following.
 *
 * An item reads ROW_LOADS rows of the left operand, and feed_row(load) says which row of the tile each is. It sets
 * feeds.rows[load] to the row_feed of that row. The right operand's COLUMN_LOADS go the same way with feed_column, or
 * for panels with panel_feed.
 *
 * multiply_tile gives dot products, or with `differences` squared distances. The depth must not be zero. The whole
 * group must call it, with what TAKE_SLABS declared in the kernel. */
#ifdef NO_LOCAL_MEMORY
#include "matmul/unstaged_gpu.h"
#else
#include "matmul/staged_gpu.h"
#endif
