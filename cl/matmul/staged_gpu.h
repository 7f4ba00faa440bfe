/* The configurations of matmul/tile_gpu.h that pass the operands through local memory, in slabs of SLAB depths. The
 * slabs are double-buffered, so each costs one barrier, and the next one's loads are under way during the arithmetic.
 * An iteration stages what it has loaded itself, because LLVM would move a load that the next iteration uses into that
 * one. */
#pragma once

#include "matmul/accumulator_gpu.h"

#define SLAB GEMM_GPU_DEPTH_STEP
#define slab_quads(extent) ((extent)*SLAB / 4)
#define ROW_LOADS ((slab_quads(TILE_ROWS) + GROUP - 1) / GROUP)
#define COLUMN_LOADS ((slab_quads(TILE_COLUMNS) + GROUP - 1) / GROUP)
#define ROW_PITCH (TILE_ROWS / 4 + 1) /* The extra quad keeps the transposing stores off each other's banks. */

#ifdef COLUMNS_AS_ROWS
#define COLUMN_PITCH (TILE_COLUMNS / 4 + 1)
#define column_quad(k) ((k) / 4)
#else
#define COLUMN_PITCH (TILE_COLUMNS / 4)
#define column_quad(k) ((size_t)(k) * (PANEL / 4))
#endif

typedef struct slabs {
    float4 rows[2][SLAB][ROW_PITCH];
    float4 columns[2][SLAB][COLUMN_PITCH];
} slabs;

#define DECLARE_SLABS(name)   \
    local slabs name##_space; \
    local slabs *const name = &name##_space

/* The addresses from which an item loads, at depth 0. */
typedef struct load_pointers {
    const global float4 *rows[ROW_LOADS];
    const global float4 *columns[COLUMN_LOADS];
} load_pointers;

/* A slab may have fewer quads than the group has items. Those beyond it load as the first do, and stage nothing. */
INLINE uint load_index(uint load, uint extent)
{
    return ((uint)get_local_id(0) + load * GROUP) % slab_quads(extent);
}

INLINE bool stages(uint extent)
{
    return slab_quads(extent) >= GROUP || get_local_id(0) < slab_quads(extent);
}

INLINE uint row_of_load(uint load)
{
    return load_index(load, TILE_ROWS) / 2;
}

INLINE uint column_of_load(uint load)
{
    return load_index(load, TILE_COLUMNS) / 2;
}

/* Says which of its row's two quads in a slab a load takes. */
INLINE uint quad_of_load(uint load)
{
    return load_index(load, TILE_ROWS) % 2;
}

INLINE const global float4 *row_pointer(const global float *row, uint load)
{
    return (const global float4 *)row + quad_of_load(load);
}

INLINE const global float4 *panel_pointer(const global float *panels, uint depth, uint first_column, uint columns,
                                          uint load)
{
    uint index = load_index(load, TILE_COLUMNS);
    return quad_in_panels(panels, depth, first_column + index % (TILE_COLUMNS / 4) * 4, columns) +
           index / (TILE_COLUMNS / 4) * (PANEL / 4);
}

INLINE void stage_transposed(local float4 *slab, uint pitch, float4 four, uint index)
{
    local float *cell = (local float *)(slab + index % 2 * 4 * pitch) + index / 2;
    cell[0] = four.x;
    cell[4 * pitch] = four.y;
    cell[8 * pitch] = four.z;
    cell[12 * pitch] = four.w;
}

INLINE void stage_rows(local slabs *shared, uint buffer, const float4 *rows)
{
#pragma unroll
    for (uint load = 0; load < ROW_LOADS; load++)
        if (stages(TILE_ROWS))
            stage_transposed(shared->rows[buffer][0], ROW_PITCH, rows[load], load_index(load, TILE_ROWS));
}

INLINE void stage_columns(local slabs *shared, uint buffer, const float4 *columns)
{
#pragma unroll
    for (uint load = 0; load < COLUMN_LOADS; load++) {
        uint index = load_index(load, TILE_COLUMNS);
        if (stages(TILE_COLUMNS))
#ifdef COLUMNS_AS_ROWS
            stage_transposed(shared->columns[buffer][0], COLUMN_PITCH, columns[load], index);
#else
            shared->columns[buffer][index / COLUMN_PITCH][index % COLUMN_PITCH] = columns[load];
#endif
    }
}

INLINE void stage_slab(local slabs *shared, uint buffer, const float4 *rows, const float4 *columns)
{
    stage_rows(shared, buffer, rows);
    stage_columns(shared, buffer, columns);
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* Compilers cannot know `depth_left`, and so leave the loop rolled unless the configuration asks otherwise. Unrolled,
 * it needs more registers, and it adds the whole slab, with any padding. AMD's own compiler would then
 * double its registers, and Intel's would spill 8 x 8 sums, so they keep the loop. */
INLINE void multiply_slab(tile *result, local const slabs *shared, uint buffer, uint depth_left, bool differences)
{
#if defined(UNROLLED) && !defined(__AMDGCN__) && (ITEM_QUADS == 1 || !defined(cl_intel_subgroups))
#pragma unroll
    for (uint k = 0; k < SLAB; k++) {
#else
#pragma nounroll
    for (uint k = 0; k < min(depth_left, (uint)SLAB); k++) {
#endif
        float4 columns[ITEM_QUADS];
#pragma unroll
        for (uint c = 0; c < ITEM_QUADS; c++)
            columns[c] = shared->columns[buffer][k][result_column(c) / 4];
#pragma unroll
        for (uint r = 0; r < ITEM_ROWS; r += 4)
            add_terms_of(result, r, shared->rows[buffer][k][result_row(r) / 4], columns, differences);
    }
}

INLINE void load_columns(float4 *columns, const load_pointers *from, uint k)
{
#pragma unroll
    for (uint load = 0; load < COLUMN_LOADS; load++)
        columns[load] = from->columns[load][column_quad(k)];
}

INLINE void load_slab(float4 *rows, float4 *columns, const load_pointers *from, uint k)
{
#pragma unroll
    for (uint load = 0; load < ROW_LOADS; load++)
        rows[load] = from->rows[load][k / 4];
    load_columns(columns, from, k);
}

INLINE void multiply_tile(tile *result, local slabs *shared, const load_pointers *from, uint depth, bool differences)
{
    float4 rows[ROW_LOADS];
    float4 columns[COLUMN_LOADS];
    clear_tile(result);
    load_slab(rows, columns, from, 0);
    stage_slab(shared, 0, rows, columns);
    for (uint k = 0; k < depth; k += SLAB) {
        uint buffer = k / SLAB % 2;
        load_slab(rows, columns, from, min(k + SLAB, depth - SLAB));
        multiply_slab(result, shared, buffer, depth - k, differences);
        stage_slab(shared, buffer ^ 1, rows, columns);
    }
}
