/* The cpu family's matrix product, on the layouts of matmul/layout.h. */
#define KILN_ALLOW_SPIRV

#include "matmul/tile_cpu.h"

/* The depth is taken in slabs of this size. More would push a task's rows out of the second-level cache. */
#define SLAB 1024

/* Packs the left operand, of any strides, into contiguous rows. A group is one work-item, which owns GEMM_CPU_ROWS
 * rows. */
GROUP_KERNEL void gemm_pack_rows(global float *to, const global float *from, gemm_matrix matrix, uint depth)
{
    uint first = get_global_id(0) * GEMM_CPU_ROWS;
    for (uint k = 0; k < depth; k += VEC)
        for (uint row = first; row < min(first + GEMM_CPU_ROWS, matrix.rows); row++) {
            const global float *source = from + matrix.offset + row * matrix.row_stride + k * matrix.column_stride;
            store_partial(load_partial(source, matrix.column_stride, depth - k, 0), to + (size_t)row * depth + k, 1,
                          depth - k);
        }
}

/* Packs the right operand, of any strides, into panels. A group is one work-item, which owns GEMM_CPU_COLUMNS
 * columns. */
GROUP_KERNEL void gemm_pack_panels(global float *to, const global float *from, gemm_matrix matrix, uint depth)
{
    uint first = get_global_id(0) * GEMM_CPU_COLUMNS;
    uint end = min(first + GEMM_CPU_COLUMNS, (matrix.columns + PANEL - 1) / PANEL * PANEL);
    /* Sixteen depths at a time fill whole cache lines, whichever way the source runs. */
    for (uint first_k = 0; first_k < depth; first_k += 16)
        for (uint column = first; column < end; column += VEC)
            for (uint k = first_k; k < min(first_k + 16, depth); k++) {
                const global float *source =
                    from + matrix.offset + k * matrix.row_stride + column * matrix.column_stride;
                storev(load_partial(source, matrix.column_stride, (long)matrix.columns - column, 0),
                       to + ((size_t)(column / PANEL) * depth + k) * PANEL + column % PANEL);
            }
}

INLINE void write_tile(global float *out, gemm_matrix matrix, const tile *result, uint row, uint column, float alpha,
                       float beta)
{
#pragma unroll
    for (uint r = 0; r < TILE_ROWS; r++) {
#pragma unroll
        for (uint c = 0; c < 2; c++) {
            long count = row + r < matrix.rows ? (long)matrix.columns - (column + c * VEC) : 0;
            global float *to =
                out + matrix.offset + (row + r) * matrix.row_stride + (column + c * VEC) * matrix.column_stride;
            floatv value = alpha * result->sums[r][c];
            if (beta != 0)
                value += beta * load_partial(to, matrix.column_stride, count, 0);
            store_partial(value, to, matrix.column_stride, count);
        }
    }
}

/* Multiplies contiguous rows by panels. A group is one work-item, which owns GEMM_CPU_ROWS x GEMM_CPU_COLUMNS results
 * of one product. The output may have any strides. */
GROUP_KERNEL void gemm(global float *out, const global float *left, const global float *panels, gemm_batch batch)
{
    const gemm_matrix matrix = batch.out;
    const uint depth = batch.depth;
    uint row_tasks = (matrix.rows + GEMM_CPU_ROWS - 1) / GEMM_CPU_ROWS;
    uint column_tasks = (matrix.columns + GEMM_CPU_COLUMNS - 1) / GEMM_CPU_COLUMNS;
    uint first_row = (uint)get_global_id(0) % row_tasks * GEMM_CPU_ROWS;
    uint first_column = (uint)get_global_id(0) / row_tasks % column_tasks * GEMM_CPU_COLUMNS;
    uint product = (uint)get_global_id(0) / row_tasks / column_tasks;
    out += product * batch.out_step;
    left += batch.left_offset + product * batch.left_step;
    panels += batch.right_offset + product * batch.right_step;
    for (uint k = 0; k == 0 || k < depth; k += SLAB)
        for (uint column = first_column; column < min(first_column + GEMM_CPU_COLUMNS, matrix.columns); column += PANEL)
            for (uint row = first_row; row < min(first_row + GEMM_CPU_ROWS, matrix.rows); row += TILE_ROWS) {
                const global float *rows[TILE_ROWS];
                for (uint r = 0; r < TILE_ROWS; r++)
                    rows[r] = left + min(row + r, matrix.rows - 1) * batch.left_stride + k;
                tile result;
                multiply_tile(&result, rows, panels + (size_t)column * depth + (size_t)k * PANEL,
                              min(depth - k, (uint)SLAB), false);
                write_tile(out, matrix, &result, row, column, batch.alpha, k == 0 ? batch.beta : 1.0f);
            }
}
