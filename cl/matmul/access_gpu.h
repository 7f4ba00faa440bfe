/* How the gpu family's products find their tasks, read their operands and write their results. */
#pragma once

#include "common/compact.h"
#include "matmul/layout_gpu.h"

typedef struct product_task {
    uint row; /* These are the tile's first row and first column. */
    uint column;
    int depth;
    long out; /* The offsets lead to row 0 and column 0, at the first depth of the task. */
    long left;
    long right;
} product_task;

/* Neighbouring groups go across the shorter side of the result, and so share their lines of the larger operand. */
INLINE void find_product_task(product_task *own, const gemm_launch *launch, uint tile_rows, uint tile_columns)
{
    uint down = (launch->out.rows + tile_rows - 1) / tile_rows;
    uint across = (launch->out.columns + tile_columns - 1) / tile_columns;
    uint number = launch->first_task + (uint)get_group_id(0);
    uint layer = number / (down * across);
    uint place = number - layer * down * across;
    uint fewer = min(down, across);
    own->row = (down == fewer ? place % fewer : place / fewer) * tile_rows;
    own->column = (down == fewer ? place / fewer : place % fewer) * tile_columns;
    uint product = layer / launch->parts;
    uint part = layer - product * launch->parts;
    uint first = min(part * launch->part_depth + launch->run_start, launch->depth);
    own->depth = (int)min(launch->depth - first, launch->run_depth);
    own->out = launch->out.offset + product * launch->out_step + part * launch->part_step;
    own->left = launch->left.offset + product * launch->left.step + first * launch->left.depth_stride;
    own->right = launch->right.offset + product * launch->right.step + first * launch->right.depth_stride;
}

INLINE long line_offset(const gemm_operand *operand, uint line)
{
    return line / GEMM_GPU_PANEL * operand->panel_stride + line % GEMM_GPU_PANEL * operand->line_stride;
}

/* Past the end of the depth, a term is the product of these. Adding its -0 changes no sum, not even a sum of -0. */
#define LEFT_PADDING (-0.0f)
#define RIGHT_PADDING 0.0f

/* Loads no more than `count` values, which may be none or less, and pads them. */
INLINE float4 load_four(const global float *from, long stride, int count, bool is_quad, float padding)
{
    if (is_quad && count >= 4)
        return *(const global float4 *)from;
    float4 four = padding;
    if (count > 0)
        four.x = *from;
    from += stride;
    if (count > 1)
        four.y = *from;
    from += stride;
    if (count > 2)
        four.z = *from;
    from += stride;
    if (count > 3)
        four.w = *from;
    return four;
}

INLINE void transpose_quads(float4 *quads)
{
    const float4 a = quads[0], b = quads[1], c = quads[2], d = quads[3];
    quads[0] = (float4)(a.x, b.x, c.x, d.x);
    quads[1] = (float4)(a.y, b.y, c.y, d.y);
    quads[2] = (float4)(a.z, b.z, c.z, d.z);
    quads[3] = (float4)(a.w, b.w, c.w, d.w);
}

/* Adds four depths of one row to its sums in four columns. `columns` has a quad for each depth. */
INLINE float4 add_depths(float4 sums, float4 row, const float4 *columns)
{
    sums = multiply_add((float4)row.x, columns[0], sums);
    sums = multiply_add((float4)row.y, columns[1], sums);
    sums = multiply_add((float4)row.z, columns[2], sums);
    return multiply_add((float4)row.w, columns[3], sums);
}

INLINE void write_result(global float *to, float sum, float alpha, float beta)
{
    *to = beta != 0 ? multiply_add(beta, *to, alpha * sum) : alpha * sum;
}

/* A GPU's compiler unrolls only a loop of constant length. PoCL puts barriers into a loop whose length all items share,
 * and then copies all the code that follows, for minutes. */
#ifdef NATIVE_CPU
#define steps_for(count) min(count, 4)
#else
#define steps_for(count) 4
#endif

/* Writes no more than `count` of four results. */
INLINE void write_four(global float *out, long at, long stride, int count, float4 sums, const gemm_launch *launch)
{
    const float alpha = launch->alpha, beta = launch->beta;
    if (stride == 1 && (at & 3) == 0 && count >= 4) {
        global float4 *to = (global float4 *)(out + at);
        *to = beta != 0 ? multiply_add((float4)beta, *to, alpha * sums) : alpha * sums;
        return;
    }
    UNROLL_ON_GPU
    for (int i = 0; i < steps_for(count); i++, at += stride, sums = sums.yzwx)
        if (i < count)
            write_result(out + at, sums.x, alpha, beta);
}

/* Writes four results of a row, or as many of them as the output has. */
INLINE void write_in_row(global float *out, long origin, uint row, uint column, float4 sums, const gemm_launch *launch)
{
    write_four(out, origin + row * launch->out.row_stride + column * launch->out.column_stride,
               launch->out.column_stride, row < launch->out.rows ? as_int(launch->out.columns - column) : 0, sums,
               launch);
}
