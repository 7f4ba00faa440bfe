/* Computing the kernel rows of dense points in the gpu family. */
#pragma once

#define COLUMNS_AS_ROWS

#include "matmul/tile_gpu.h"
#include "svm/function.h"
#include "svm/task_gpu.h"

/* Gives the value itself, since `counter` is below 2^31. A compiler cannot know that, so it cannot work out what
 * follows from the value any earlier, and hold that in registers that the product needs. */
#define for_this_tile(value, counter) ((value) + ((counter) >> 31))

#define rows_down(r) ((r) / 4 * SIDE * 4 + (r) % 4)

/* own_row and own_column give the place of a work-item's sums[r][c].x in the tile that starts at request `first`. */
#if defined(NO_LOCAL_MEMORY) && GROUP >= 64
/* Without staging, a load touches a cache line for each point that neighbouring work-items read. So sixteen neighbours
 * make a square, which reads four points of either operand, and not a line, which would read sixteen columns. */
#define row_of_item(item, r) (((item) / (4 * SIDE) * 4 + (item) / 4 % 4) * 4 + rows_down(r))
#define column_of_item(item, c) (((item) / 16 % (SIDE / 4) * 4 + (item) % 4 + (c)*SIDE) * 4)
#define own_row(r, first) row_of_item(for_this_tile((uint)get_local_id(0), first), r)
#define own_column(c, first) column_of_item(for_this_tile((uint)get_local_id(0), first), c)
#define loaded_row(load) row_of_item((uint)get_local_id(0), load)
#define loaded_column(load) (column_of_item((uint)get_local_id(0), (load) / 4) + (load) % 4)
#else
#define own_row(r, first) (result_row(0) + rows_down(r))
#define own_column(c, first) for_this_tile(result_column(c), first)
#define loaded_row(load) row_of_load(load)
#define loaded_column(load) column_of_load(load)
#endif

INLINE float4 norms_at(const task *own, uint column)
{
    return (float4)(column_at(own, column).norm, column_at(own, column + 1).norm, column_at(own, column + 2).norm,
                    column_at(own, column + 3).norm);
}

/* Stores one quad of each of a work-item's rows. The kernel rows hold the sums of the runs before this one. */
INLINE void store_quads(const task *own, uint first, const tile *result, uint c, svm_function function, uint run,
                        bool usual)
{
    uint column = own_column(c, first);
    if (column >= own->width)
        return;
    float4 norms = norms_at(own, column);
#pragma unroll
    for (uint r = 0; r < ITEM_ROWS; r++) {
        uint row = first + own_row(0, first) + rows_down(r);
        svm_request request = own->requests[min(row, own->request_count - 1)];
        if (row >= own->request_count)
            continue;
        global float4 *four = (global float4 *)(own->kernel_rows + (size_t)request.slot * own->pitch + column);
        float4 sum = run ? result->sums[r][c] + *four : result->sums[r][c];
        float4 distance = function.differences ? sum : distance_of(sum, own->rows[request.row].norm, norms);
        *four = usual ? rbf_of(distance, function) : sum;
    }
}

INLINE void store_tile(const task *own, uint first, const tile *result, svm_function function, uint run, bool usual)
{
    /* Intel's compiler would not unroll a loop this long, and so would keep the sums in memory. */
    store_quads(own, first, result, 0, function, run, usual);
#if ITEM_QUADS == 2
    store_quads(own, first, result, 1, function, run, usual);
#endif
}

/* Turns the sums that a work-item has stored into kernel values, in a rolled loop. */
INLINE void apply_function(const task *own, uint first, svm_function function)
{
    function.kind = for_this_tile(function.kind, first);
    function.degree = for_this_tile(function.degree, first);
    function.keep_underflow = for_this_tile(function.keep_underflow, first);
#pragma nounroll
    for (uint n = 0; n < ITEM_ROWS * ITEM_QUADS; n++) {
        uint column = own_column(n % ITEM_QUADS, first);
        uint row = first + own_row(n / ITEM_QUADS, first);
        if (row >= own->request_count || column >= own->width)
            continue;
        svm_request request = own->requests[row];
        global float4 *four = (global float4 *)(own->kernel_rows + (size_t)request.slot * own->pitch + column);
        *four = kernel_of(*four, own->rows[request.row].norm, norms_at(own, column), function);
    }
}

INLINE void point_at_tile(load_pointers *from, const task *own, uint first, uint run, shards all)
{
#pragma unroll
    for (uint load = 0; load < ROW_LOADS; load++) {
        uint row = own->requests[min(first + loaded_row(load), own->request_count - 1)].row;
        from->rows[load] = row_pointer(values_of(all, own->rows[row]) + run, load);
    }
#pragma unroll
    for (uint load = 0; load < COLUMN_LOADS; load++)
        from->columns[load] = row_pointer(values_of(all, column_at(own, loaded_column(load))) + run, load);
}

#ifdef NO_LOCAL_MEMORY
INLINE float4 add_depth(float4 sum, float row, float4 columns, bool differences)
{
    float4 difference = row - columns;
    return differences ? multiply_add(difference, difference, sum) : multiply_add((float4)row, columns, sum);
}

/* This is multiply_tile with one row loaded at a time, since the columns' pointers take the registers of the others. */
INLINE void multiply_points(tile *result, local slabs *shared, load_pointers *from, uint depth, bool differences)
{
    clear_tile(result);
    for (; depth > 0; depth -= 4) {
        float4 columns[4 * ITEM_QUADS];
        load_columns(columns, from, 0);
#pragma unroll
        for (uint load = 0; load < COLUMN_LOADS; load++)
            from->columns[load]++;
#pragma unroll
        for (uint r = 0; r < ITEM_ROWS; r++) {
            float4 row = *from->rows[r]++;
#pragma unroll
            for (uint c = 0; c < ITEM_QUADS; c++) {
                float4 sum = add_depth(result->sums[r][c], row.x, columns[c], differences);
                sum = add_depth(sum, row.y, columns[ITEM_QUADS + c], differences);
                sum = add_depth(sum, row.z, columns[2 * ITEM_QUADS + c], differences);
                result->sums[r][c] = add_depth(sum, row.w, columns[3 * ITEM_QUADS + c], differences);
            }
        }
    }
}
#else
#define multiply_points multiply_tile
#endif

/* The task is read again for each step, so that it takes no registers meanwhile. The usual RBF is applied in registers,
 * and any other kernel to the stored sums. */
INLINE void compute_rows(TASK_PARAMETERS, svm_function function, shards all, uint first_group, local slabs *shared)
{
    uint strip = own_strip(grid, first_group);
    for (uint first = first_own_tile(grid, first_group) * TILE_ROWS, run = 0;;) {
        const task loading = take_task(TASK_ARGUMENTS, for_this_tile(strip, run));
        if (first >= loading.request_count)
            break;
        load_pointers from;
        point_at_tile(&from, &loading, first, run, all);
        tile result;
        multiply_points(&result, shared, &from, min(function.depth - run, SVM_RUN), function.differences);

        const task storing = take_task(TASK_ARGUMENTS, for_this_tile(strip, first));
        bool last = run + SVM_RUN >= function.depth;
        bool usual = last && function.kind == SVM_RBF && !function.keep_underflow;
        store_tile(&storing, first, &result, function, run, usual);
        if (last && !usual && function.kind != SVM_LINEAR) {
            const task applying = take_task(TASK_ARGUMENTS, for_this_tile(strip, first + run));
            apply_function(&applying, first, function);
        }
        run = last ? 0 : run + SVM_RUN;
        first += last ? grid.parts * TILE_ROWS : 0;
    }
}

/* A work-group owns one tile at a time, and each work-item a block of it in registers. There is a kernel for each way
 * to find distances, since one with both would need the registers of both. */
#define DEFINE_ROWS_KERNEL(name, use_differences)                         \
    GROUP_KERNEL void name(ROWS_PARAMETERS)                               \
    {                                                                     \
        DECLARE_SLABS(shared);                                            \
        DECLARE_SHARDS(all);                                              \
        function.differences = use_differences;                           \
        compute_rows(TASK_ARGUMENTS, function, all, first_group, shared); \
    }

DEFINE_ROWS_KERNEL(svm_rows_by_products, false)
DEFINE_ROWS_KERNEL(svm_rows_by_differences, true)
