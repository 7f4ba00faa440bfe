/* The gpu family's inner product: a group computes TILE x TILE results, and each item 8 x 8 of them in registers. Slabs
 * of the operands pass through local memory, in two buffers, so that a slab costs one barrier. The next slab's loads
 * are written ahead of the arithmetic, though LLVM sinks them below it.
 *
 * An item's rows, and its columns, are two runs of four, half a tile apart: neighbours then read neighbouring quads.
 *
 * With COLUMNS_AS_ROWS defined, the right operand is laid out as the left is, and not in panels. */
#include "gemm/layout.h"

#define PANEL GEMM_GPU_PANEL
#define TILE GEMM_GPU_TILE(GROUP)
#define SIDE (TILE / 8)
#define SLAB GEMM_GPU_DEPTH_STEP
#define LOADS (TILE * SLAB / 4 / GROUP) /* quads of each operand that an item loads for a slab */
#define ROW_PITCH (TILE / 4 + 1)        /* the extra quad keeps the transposing stores off each other's banks */

#ifdef COLUMNS_AS_ROWS
#define COLUMN_PITCH ROW_PITCH
#define column_quad(k) ((k) / 4)
#else
#define COLUMN_PITCH (TILE / 4)
#define column_quad(k) ((size_t)(k) * (PANEL / 4))
#endif

typedef struct slabs {
    float4 rows[2][SLAB][ROW_PITCH];
    float4 columns[2][SLAB][COLUMN_PITCH];
} slabs;

typedef struct tile {
    float4 sums[8][2];
} tile;

/* Where an item's loads come from, at depth 0. */
typedef struct feeds {
    const global float4 *rows[LOADS];
    const global float4 *columns[LOADS];
} feeds;

/* The row and column, within the tile, of sums[r][c].x */
INLINE uint result_row(uint r)
{
    return (uint)get_local_id(0) / SIDE * 4 + r % 4 + r / 4 * (TILE / 2);
}

INLINE uint result_column(uint c)
{
    return (uint)get_local_id(0) % SIDE * 4 + c * (TILE / 2);
}

INLINE uint load_index(uint load)
{
    return (uint)get_local_id(0) + load * GROUP;
}

/* The row of the tile that a load reads. */
INLINE uint feed_row(uint load)
{
    return load_index(load) / 2;
}

INLINE const global float4 *row_feed(const global float *row, uint load)
{
    return (const global float4 *)row + load_index(load) % 2;
}

/* Past the last column, it repeats the last quad. */
INLINE const global float4 *column_feed(const global float *panels, uint depth, uint first_column, uint columns,
                                        uint load)
{
    uint column = min(first_column + load_index(load) % (TILE / 4) * 4, (columns - 1) & ~3u);
    uint k = load_index(load) / (TILE / 4);
    return (const global float4 *)(panels + ((size_t)(column / PANEL) * depth + k) * PANEL + column % PANEL);
}

INLINE void stage_transposed(local float4 *slab, float4 quad, uint load)
{
    local float *cell = (local float *)(slab + load_index(load) % 2 * 4 * ROW_PITCH) + feed_row(load);
    cell[0] = quad.x;
    cell[4 * ROW_PITCH] = quad.y;
    cell[8 * ROW_PITCH] = quad.z;
    cell[12 * ROW_PITCH] = quad.w;
}

INLINE void stage(local slabs *shared, uint side, const float4 *rows, const float4 *columns)
{
#pragma unroll
    for (uint load = 0; load < LOADS; load++) {
        stage_transposed(shared->rows[side][0], rows[load], load);
#ifdef COLUMNS_AS_ROWS
        stage_transposed(shared->columns[side][0], columns[load], load);
#else
        shared->columns[side][load_index(load) / (TILE / 4)][load_index(load) % (TILE / 4)] = columns[load];
#endif
    }
}

INLINE void multiply_slab(tile *result, local const slabs *shared, uint side, bool differences)
{
#pragma unroll
    for (uint k = 0; k < SLAB; k++) {
        float4 upper = shared->rows[side][k][result_row(0) / 4];
        float4 lower = shared->rows[side][k][result_row(4) / 4];
        const float values[] = {upper.x, upper.y, upper.z, upper.w, lower.x, lower.y, lower.z, lower.w};
        const float4 columns[] = {shared->columns[side][k][result_column(0) / 4],
                                  shared->columns[side][k][result_column(1) / 4]};
#pragma unroll
        for (uint r = 0; r < 8; r++) {
#pragma unroll
            for (uint c = 0; c < 2; c++) {
                float4 gap = values[r] - columns[c];
                result->sums[r][c] = differences ? multiply_add(gap, gap, result->sums[r][c])
                                                 : multiply_add((float4)values[r], columns[c], result->sums[r][c]);
            }
        }
    }
}

/* Dot products, or with `differences` squared distances. Each is summed in order of depth, which must not be zero. The
 * whole group must call it, and pass a barrier before it calls it again. */
INLINE void multiply_tile(tile *result, local slabs *shared, const feeds *from, uint depth, bool differences)
{
    float4 rows[LOADS];
    float4 columns[LOADS];
#pragma unroll
    for (uint r = 0; r < 8; r++)
        result->sums[r][0] = result->sums[r][1] = 0.0f;
#pragma unroll
    for (uint load = 0; load < LOADS; load++) {
        rows[load] = from->rows[load][0];
        columns[load] = from->columns[load][0];
    }
    for (uint k = 0; k < depth; k += SLAB) {
        uint side = k / SLAB % 2;
        stage(shared, side, rows, columns);
        barrier(CLK_LOCAL_MEM_FENCE);
        uint next = min(k + SLAB, depth - SLAB);
#pragma unroll
        for (uint load = 0; load < LOADS; load++) {
            rows[load] = from->rows[load][next / 4];
            columns[load] = from->columns[load][column_quad(next)];
        }
        multiply_slab(result, shared, side, differences);
    }
}
