/* The gpu family's matrix product in tiles, on the operands of matmul/layout_gpu.h. matmul/tile_gpu.h describes the
 * tile configurations. */
#define KILN_ALLOW_SPIRV

#include "common/base.h"
#include "matmul/layout.h"
#include "matmul/access_gpu.h"
#include "matmul/accumulator_gpu.h"

#ifdef NO_LOCAL_MEMORY

/* Sixteen consecutive items own a square of blocks. A load of theirs then touches at most four cache lines, whichever
 * way the operand runs. */
#define PATCH (SIDE < 4 ? SIDE : 4)

/* The four lines of an operand that an item reads. */
typedef struct lines {
    const global float *next;
    long line_stride;
    long depth_stride;
    int count;
} lines;

INLINE void find_lines(lines *found, const global float *data, const gemm_operand *operand, uint first, uint extent)
{
    found->next = data + line_offset(operand, first);
    found->line_stride = operand->line_stride;
    found->depth_stride = operand->depth_stride;
    found->count = (int)(extent - first);
}

/* Loads four contiguous floats, with any alignment. Mesa would turn vload4 into four loads. */
#ifdef CLANG
typedef float4 unaligned_quad __attribute__((aligned(4)));
#define load_contiguous(from) (*(const global unaligned_quad *)(from))
#else
#define load_contiguous(from) vload4(0, from)
#endif

/* Adds four depths at a time. The rows pass through one quad, since Mali has too few registers for all four. */
INLINE void add_squares(tile *result, lines *rows, lines *columns, int count, bool rows_along, bool columns_along)
{
#pragma nounroll
    for (; count > 0; count--) {
        float4 right[4];
        const global float *from = columns->next;
#pragma unroll
        for (uint i = 0; i < 4; i++, from += columns_along ? columns->line_stride : columns->depth_stride)
            right[i] = load_contiguous(from);
        columns->next = columns_along ? columns->next + 4 : from;
        if (columns_along)
            transpose_quads(right);
        from = rows->next;
#pragma unroll
        for (uint i = 0; i < 4; i++, from += rows_along ? rows->line_stride : rows->depth_stride) {
            if (rows_along)
                result->sums[i][0] = add_depths(result->sums[i][0], load_contiguous(from), right);
            else
                add_terms_of(result, 0, load_contiguous(from), right + i, false);
        }
        rows->next = rows_along ? rows->next + 4 : from;
    }
}

INLINE float4 take_depth(lines *from)
{
    float4 four = load_four(from->next, from->line_stride, from->count, false, 0.0f);
    from->next += from->depth_stride;
    return four;
}

/* Each pair of directions has a loop of its own, in which transposing costs nothing. */
INLINE void multiply_lines(tile *result, lines *rows, lines *columns, int depth, const gemm_launch *launch)
{
    bool is_dense = launch->left.near_stride == 1 && launch->right.near_stride == 1;
    int squares = is_dense && min(rows->count, columns->count) >= 4 ? depth / 4 : 0;
    clear_tile(result);
    if (launch->left.along_depth && launch->right.along_depth)
        add_squares(result, rows, columns, squares, true, true);
    else if (launch->left.along_depth)
        add_squares(result, rows, columns, squares, true, false);
    else if (launch->right.along_depth)
        add_squares(result, rows, columns, squares, false, true);
    else
        add_squares(result, rows, columns, squares, false, false);
#pragma nounroll
    for (int k = 4 * squares; k < depth; k++) {
        float4 right = take_depth(columns);
        add_terms_of(result, 0, take_depth(rows), &right, false);
    }
}

/* A group owns one task, of TILE_ROWS x TILE_COLUMNS results, and a work-item a block of 4 x 4 of them. */
GROUP_KERNEL void gemm(global float *out, const global float *left, const global float *right, gemm_launch launch)
{
    product_task own;
    find_product_task(&own, &launch, TILE_ROWS, TILE_COLUMNS);
    const uint item = get_local_id(0);
    uint row = own.row + (item / (PATCH * SIDE) * PATCH + item / PATCH % PATCH) * 4;
    uint column = own.column + (item / (PATCH * PATCH) % (SIDE / PATCH) * PATCH + item % PATCH) * 4;
    if (row >= launch.out.rows || column >= launch.out.columns)
        return;
    lines rows, columns;
    find_lines(&rows, left + own.left, &launch.left, row, launch.out.rows);
    find_lines(&columns, right + own.right, &launch.right, column, launch.out.columns);
    tile result;
    multiply_lines(&result, &rows, &columns, own.depth, &launch);
#pragma unroll
    for (uint r = 0; r < 4; r++)
        write_in_row(out, own.out, row + r, column, result.sums[r][0], &launch);
}

#else

#define COLUMNS_AS_ROWS
#include "matmul/staged_gpu.h"

/* Where one of an item's loads stands. Neighbouring items take neighbouring quads, whichever way the operand runs. */
typedef struct cursor {
    const global float *next;
    int lines; /* This many of the operand's lines are left, from the load's first. */
} cursor;

INLINE uint line_of_load(const gemm_operand *operand, uint load, uint extent)
{
    uint index = load_index(load, extent);
    return operand->along_depth ? index / 2 : index % (extent / 4) * 4;
}

INLINE uint depth_of_load(const gemm_operand *operand, uint load, uint extent)
{
    uint index = load_index(load, extent);
    return operand->along_depth ? index % 2 * 4 : index / (extent / 4);
}

INLINE void place_cursor(cursor *own, const global float *data, const gemm_operand *operand, uint first, uint lines,
                         uint load, uint extent)
{
    uint line = first + line_of_load(operand, load, extent);
    own->next = data + line_offset(operand, line) + depth_of_load(operand, load, extent) * operand->depth_stride;
    own->lines = stages(extent) ? as_int(lines - line) : 0;
}

/* Loads a quad of the slab from which `depth` is left. */
INLINE float4 take_quad(cursor *own, const gemm_operand *operand, int depth, float padding, uint load, uint extent)
{
    depth -= (int)depth_of_load(operand, load, extent);
    int count = min(depth, own->lines) <= 0 ? 0 : operand->along_depth ? depth : own->lines;
    float4 four = load_four(own->next, operand->near_stride, count, operand->has_quads, padding);
    own->next += SLAB * operand->depth_stride;
    return four;
}

INLINE void stage_quad(local float4 *slab, uint pitch, float4 four, const gemm_operand *operand, uint load, uint extent)
{
    uint index = load_index(load, extent);
    if (!stages(extent))
        return;
    if (operand->along_depth)
        stage_transposed(slab, pitch, four, index);
    else
        slab[index / (extent / 4) * pitch + index % (extent / 4)] = four;
}

/* Each iteration loads a slab while it multiplies the one before. */
INLINE void multiply_slabs(tile *result, local slabs *shared, cursor *rows, cursor *columns, int depth,
                           const gemm_launch *launch)
{
    clear_tile(result);
    for (int k = 0; k < depth + SLAB; k += SLAB) {
        uint buffer = (uint)k / SLAB % 2;
        float4 left[ROW_LOADS], right[COLUMN_LOADS];
#pragma unroll
        for (uint load = 0; load < ROW_LOADS; load++)
            left[load] = take_quad(&rows[load], &launch->left, depth - k, LEFT_PADDING, load, TILE_ROWS);
#pragma unroll
        for (uint load = 0; load < COLUMN_LOADS; load++)
            right[load] = take_quad(&columns[load], &launch->right, depth - k, RIGHT_PADDING, load, TILE_COLUMNS);
        if (k > 0)
            multiply_slab(result, shared, buffer ^ 1, depth + SLAB - k, false);
#pragma unroll
        for (uint load = 0; load < ROW_LOADS; load++)
            stage_quad(shared->rows[buffer][0], ROW_PITCH, left[load], &launch->left, load, TILE_ROWS);
#pragma unroll
        for (uint load = 0; load < COLUMN_LOADS; load++)
            stage_quad(shared->columns[buffer][0], COLUMN_PITCH, right[load], &launch->right, load, TILE_COLUMNS);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

/* A group owns one task, of TILE_ROWS x TILE_COLUMNS results, and a work-item ITEM_ROWS x ITEM_COLUMNS of them. */
GROUP_KERNEL void gemm(global float *out, const global float *left, const global float *right, gemm_launch launch)
{
    DECLARE_SLABS(shared);
    product_task own;
    find_product_task(&own, &launch, TILE_ROWS, TILE_COLUMNS);
    cursor rows[ROW_LOADS], columns[COLUMN_LOADS];
#pragma unroll
    for (uint load = 0; load < ROW_LOADS; load++)
        place_cursor(&rows[load], left + own.left, &launch.left, own.row, launch.out.rows, load, TILE_ROWS);
#pragma unroll
    for (uint load = 0; load < COLUMN_LOADS; load++)
        place_cursor(&columns[load], right + own.right, &launch.right, own.column, launch.out.columns, load,
                     TILE_COLUMNS);
    tile result;
    multiply_slabs(&result, shared, rows, columns, own.depth, &launch);
#pragma unroll
    for (uint r = 0; r < ITEM_ROWS; r++) {
#pragma unroll
        for (uint c = 0; c < ITEM_QUADS; c++)
            write_in_row(out, own.out, own.row + result_row(r), own.column + result_column(c), result.sums[r][c],
                         &launch);
    }
}

#endif
