/* The gpu family's kernels for products that are bound by memory, and that therefore have no tile configuration: a few
 * rows times a matrix, and the sum of the parts of a split depth. */
#define KILN_ALLOW_SPIRV

#include "common/base.h"
#include "matmul/layout.h"
#include "matmul/access_gpu.h"

/* An item's place among the clusters of its group. */
typedef struct member {
    uint cluster;
    uint rank;
    uint spacing; /* The items of one cluster are this far apart. */
} member;

INLINE void find_member(member *own, uint size, bool consecutive)
{
    uint item = get_local_id(0), shift = 31 - clz(consecutive ? size : GROUP / size);
    uint low = item & ((1u << shift) - 1);
    own->cluster = consecutive ? item >> shift : low;
    own->rank = consecutive ? low : item >> shift;
    own->spacing = consecutive ? 1 : 1u << shift;
}

/* Loads a square of the matrix, of which only so many columns and depths are left, in its own direction. */
INLINE void load_square(float4 *quads, const global float *from, const gemm_operand *operand, int columns, int depths)
{
    int near = operand->along_depth ? depths : columns;
    int far = operand->along_depth ? columns : depths;
#pragma unroll
    for (int i = 0; i < GEMM_BLOCK; i++, from += operand->far_stride)
        quads[i] = load_four(from, operand->near_stride, i < far ? near : 0, operand->has_quads, 0.0f);
}

/* `square` has a quad for each depth. The few rows come from the cache, and pass through one quad, since Mali has too
 * few registers for all four. */
INLINE void add_square(float4 *sums, const global float *from, const gemm_operand *operand, const float4 *square,
                       int rows, int depths)
{
    int near = operand->along_depth ? depths : rows;
    int far = operand->along_depth ? rows : depths;
#pragma unroll
    for (int i = 0; i < GEMM_BLOCK; i++, from += operand->far_stride) {
        if (i >= far)
            continue;
        float4 four = load_four(from, operand->near_stride, near, operand->has_quads, 0.0f);
        if (operand->along_depth) {
            sums[i] = add_depths(sums[i], four, square);
            continue;
        }
#pragma unroll
        for (int r = 0; r < GEMM_BLOCK; r++, four = four.yzwx)
            sums[r] = multiply_add((float4)four.x, square[i], sums[r]);
    }
}

/* Leaves a cluster's totals with its first item. No cell is written twice, so each step needs only one barrier. */
INLINE void add_cluster(float4 *sums, local float4 (*cells)[GROUP], const member *own, uint size, int rows)
{
    const uint item = get_local_id(0);
    for (uint step = size / 2; step > 0; step /= 2) {
#pragma unroll
        for (int r = 0; r < GEMM_BLOCK; r++)
            if (r < rows && own->rank - step < step)
                cells[r][item] = sums[r];
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int r = 0; r < GEMM_BLOCK; r++)
            if (r < rows && own->rank < step)
                sums[r] += cells[r][item + step * own->spacing];
    }
}

/* Writes a block in quads that run the way that the output does. */
INLINE void write_block(global float *out, long at, int rows, int columns, float4 *sums, const gemm_launch *launch)
{
    const long down = launch->out.row_stride, across = launch->out.column_stride;
    bool by_columns = down == 1 && launch->out.rows > 1;
    if (by_columns)
        transpose_quads(sums);
#pragma unroll
    for (int i = 0; i < GEMM_BLOCK; i++, at += by_columns ? across : down)
        if (i < (by_columns ? columns : rows))
            write_four(out, at, by_columns ? 1 : across, by_columns ? rows : columns, sums[i], launch);
}

/* Multiplies a few rows by a matrix. A cluster owns a block of results, and its items take turns at four depths each.
 * A group owns one task, whose tile is a row of such blocks. Neighbouring items read neighbouring quads of the
 * matrix, whichever way it runs. */
GROUP_KERNEL void gemm_thin(global float *out, const global float *left, const global float *right, gemm_launch launch)
{
    local float4 cells[GEMM_BLOCK][GROUP];
    product_task task;
    find_product_task(&task, &launch, GEMM_BLOCK, GROUP / launch.cluster * GEMM_BLOCK);
    member own;
    find_member(&own, launch.cluster, launch.right.along_depth);
    uint column = task.column + own.cluster * GEMM_BLOCK;
    int rows = (int)(launch.out.rows - task.row), columns = as_int(launch.out.columns - column);
    long at = task.out + task.row * launch.out.row_stride + column * launch.out.column_stride;
    uint first = own.rank * GEMM_BLOCK;
    left += task.left + line_offset(&launch.left, task.row) + first * launch.left.depth_stride;
    right += task.right + line_offset(&launch.right, column) + first * launch.right.depth_stride;

    float4 sums[GEMM_BLOCK] = {0.0f, 0.0f, 0.0f, 0.0f};
#pragma nounroll
    for (int depths = columns > 0 ? task.depth - (int)first : 0; depths > 0; depths -= (int)launch.turn_depth) {
        float4 square[GEMM_BLOCK];
        load_square(square, right, &launch.right, columns, depths);
        if (launch.right.along_depth)
            transpose_quads(square);
        add_square(sums, left, &launch.left, square, rows, depths);
        left += launch.left_turn;
        right += launch.right_turn;
    }
    add_cluster(sums, cells, &own, launch.cluster, rows);
    if (own.rank == 0 && columns > 0)
        write_block(out, at, rows, columns, sums, &launch);
}

/* Adds `count` dense matrices, and writes alpha times their sum, plus beta times the output. A cluster owns one
 * result, and its items take turns at the parts. A group owns consecutive results. */
GROUP_KERNEL void gemm_add_parts(global float *out, const global float *parts, gemm_matrix matrix, uint count,
                                 uint cluster, float alpha, float beta)
{
    local float cells[GROUP];
    member own;
    find_member(&own, cluster, false);
    uint results = matrix.rows * matrix.columns;
    uint result = (uint)get_group_id(0) * own.spacing + own.cluster;
    float sum = 0;
    for (uint part = own.rank; part < count && result < results; part += cluster)
        sum += parts[(size_t)part * results + result];
    for (uint step = cluster / 2; step > 0; step /= 2) {
        if (own.rank - step < step)
            cells[get_local_id(0)] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own.rank < step)
            sum += cells[get_local_id(0) + step * own.spacing];
    }
    uint row = result / matrix.columns, column = result - row * matrix.columns;
    if (own.rank == 0 && result < results)
        write_result(out + matrix.offset + row * matrix.row_stride + column * matrix.column_stride, sum, alpha, beta);
}
