/* The gpu family's matrix product, on the layouts of matmul/layout.h. */
#define KILN_ALLOW_SPIRV

#include "matmul/tile_gpu.h"

INLINE float element(const global float *from, gemm_matrix matrix, uint row, uint column)
{
    bool inside = row < matrix.rows && column < matrix.columns;
    return inside ? from[matrix.offset + row * matrix.row_stride + column * matrix.column_stride] : 0.0f;
}

/* Packs the left operand, of any strides, into rows of the padded `depth`. A group owns a square of PANEL x PANEL, and
 * so uses whole cache lines whichever way the source runs. A work-item owns every GROUPth element of the square. */
GROUP_KERNEL void gemm_pack_rows(global float *to, const global float *from, gemm_matrix matrix, uint depth)
{
    uint squares = (depth + PANEL - 1) / PANEL;
    for (uint i = get_local_id(0); i < PANEL * PANEL; i += GROUP) {
        uint row = (uint)get_group_id(0) / squares * PANEL + i / PANEL;
        uint k = (uint)get_group_id(0) % squares * PANEL + i % PANEL;
        if (row < matrix.rows && k < depth)
            to[(size_t)row * depth + k] = element(from, matrix, row, k);
    }
}

/* Packs the right operand into panels of the padded `depth`. The work is shared out as in gemm_pack_rows. */
GROUP_KERNEL void gemm_pack_panels(global float *to, const global float *from, gemm_matrix matrix, uint depth)
{
    uint squares = (depth + PANEL - 1) / PANEL;
    uint panel = (uint)get_group_id(0) / squares;
    for (uint i = get_local_id(0); i < PANEL * PANEL; i += GROUP) {
        uint k = (uint)get_group_id(0) % squares * PANEL + i / PANEL;
        if (k < depth)
            to[((size_t)panel * depth + k) * PANEL + i % PANEL] = element(from, matrix, k, panel * PANEL + i % PANEL);
    }
}

INLINE void write_quad(global float *out, gemm_matrix matrix, float4 four, uint row, uint column, float beta)
{
    long at = matrix.offset + row * matrix.row_stride + column * matrix.column_stride;
    if (row >= matrix.rows)
        return;
    if (matrix.column_stride == 1 && at % 4 == 0 && column + 4 <= matrix.columns) {
        global float4 *to = (global float4 *)(out + at);
        *to = beta != 0 ? four + beta * *to : four;
        return;
    }
    for (uint i = column; i < min(column + 4, matrix.columns); i++) {
        out[at] = beta != 0 ? four.x + beta * out[at] : four.x;
        at += matrix.column_stride;
        four = four.yzwx;
    }
}

/* Multiplies packed rows by panels. A group owns TILE_ROWS x TILE_COLUMNS results of one product, and a work-item
 * ITEM_ROWS x ITEM_COLUMNS of them. The output may have any strides. */
GROUP_KERNEL void gemm(global float *out, const global float *left, const global float *panels, gemm_batch batch)
{
    DECLARE_SLABS(shared);
    gemm_matrix matrix = batch.out;
    uint row_tiles = (matrix.rows + TILE_ROWS - 1) / TILE_ROWS;
    uint column_tiles = (matrix.columns + TILE_COLUMNS - 1) / TILE_COLUMNS;
    uint first_row = (uint)get_group_id(0) % row_tiles * TILE_ROWS;
    uint first_column = (uint)get_group_id(0) / row_tiles % column_tiles * TILE_COLUMNS;
    uint product = (uint)get_group_id(0) / row_tiles / column_tiles;
    matrix.offset += product * batch.out_step;
    left += batch.left_offset + product * batch.left_step;
    panels += batch.right_offset + product * batch.right_step;
    load_pointers from;
#pragma unroll
    for (uint load = 0; load < ROW_LOADS; load++) {
        uint row = min(first_row + row_of_load(load), matrix.rows - 1);
        from.rows[load] = row_pointer(left + row * batch.left_stride, load);
    }
#pragma unroll
    for (uint load = 0; load < COLUMN_LOADS; load++)
        from.columns[load] = panel_pointer(panels, batch.depth, first_column, matrix.columns, load);
    tile result;
    multiply_tile(&result, shared, &from, batch.depth, false);
#pragma unroll
    for (uint r = 0; r < ITEM_ROWS; r++) {
#pragma unroll
        for (uint c = 0; c < ITEM_QUADS; c++)
            write_quad(out, matrix, batch.alpha * result.sums[r][c], first_row + result_row(r),
                       first_column + result_column(c), batch.beta);
    }
}
