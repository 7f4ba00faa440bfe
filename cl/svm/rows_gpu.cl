/* Computing the kernel rows of dense points in the gpu family. */
#pragma once

#define COLUMNS_AS_ROWS

#include "matmul/tile_gpu.h"
#include "svm/function.h"
#include "svm/task_gpu.h"

/* own_row and own_column give the place in the tile of a work-item's sums[r][c].x. */
#if defined(NO_LOCAL_MEMORY) && GROUP >= 64
/* Without staging, a load touches a cache line for each point that neighbouring work-items read. So sixteen neighbours
 * make a square, which reads four points of either operand, and not a line, which would read sixteen columns. */
#define square_number() ((uint)get_local_id(0) / 16)
#define first_own_row() ((square_number() / (SIDE / 4) * 4 + (uint)get_local_id(0) / 4 % 4) * 4)
#define own_column(c) ((square_number() % (SIDE / 4) * 4 + (uint)get_local_id(0) % 4 + (c)*SIDE) * 4)
#define loaded_row(load) own_row(load)
#define loaded_column(load) (own_column((load) / 4) + (load) % 4)
#else
#define first_own_row() result_row(0)
#define own_column(c) result_column(c)
#define loaded_row(load) row_of_load(load)
#define loaded_column(load) column_of_load(load)
#endif
#define own_row(r) (first_own_row() + ((r) / 4 * SIDE * 4 + (r) % 4))

INLINE float4 norms_at(const task *own, uint column)
{
    return (float4)(column_at(own, column).norm, column_at(own, column + 1).norm, column_at(own, column + 2).norm,
                    column_at(own, column + 3).norm);
}

/* Gives the value itself, since a block has fewer than 2^31 requests. A compiler cannot know that, so it cannot hoist
 * what follows from the value out of the loop over tiles, into registers that the product needs. */
#define for_this_tile(value, first_request) ((value) + ((first_request) >> 31))

/* Stores one quad of each of a work-item's rows. The kernel rows hold the sums of the runs before this one. */
INLINE void store_quads(const task *own, uint first, const tile *result, uint c, svm_function function, uint run,
                        bool usual)
{
    uint column = for_this_tile(own_column(c), first);
    if (column >= own->width)
        return;
    float4 norms = norms_at(own, column);
#pragma unroll
    for (uint r = 0; r < ITEM_ROWS; r++) {
        uint row = first + own_row(r);
        svm_request request = own->requests[min(row, own->request_count - 1)];
        if (row >= own->request_count)
            continue;
        global float4 *four = (global float4 *)(own->kernel_rows + (size_t)request.slot * own->pitch + column);
        float4 sum = run ? result->sums[r][c] + *four : result->sums[r][c];
        float4 distance = function.differences ? sum : distance_of(sum, own->rows[request.row].norm, norms);
        *four = usual ? rbf_of(distance, function) : sum;
    }
}

/* The usual RBF is applied in registers. For any other kernel the sums are stored, and a second, rolled pass applies
 * it. */
INLINE void store_tile(const task *own, uint first, const tile *result, svm_function function, uint run)
{
    function.kind = for_this_tile(function.kind, first);
    function.degree = for_this_tile(function.degree, first);
    function.keep_underflow = for_this_tile(function.keep_underflow, first);
    bool last = run + SVM_RUN >= function.depth;
    bool usual = last && function.kind == SVM_RBF && !function.keep_underflow;
    /* Intel's compiler would not unroll a loop this long, and so would keep the sums in memory. */
    store_quads(own, first, result, 0, function, run, usual);
#if ITEM_QUADS == 2
    store_quads(own, first, result, 1, function, run, usual);
#endif
    for (uint n = 0; n < (usual || !last || function.kind == SVM_LINEAR ? 0 : ITEM_ROWS * ITEM_QUADS); n++) {
        uint column = for_this_tile(own_column(n % ITEM_QUADS), first);
        if (first + own_row(n / ITEM_QUADS) >= own->request_count || column >= own->width)
            continue;
        svm_request request = own->requests[first + own_row(n / ITEM_QUADS)];
        global float4 *four = (global float4 *)(own->kernel_rows + (size_t)request.slot * own->pitch + column);
        *four = kernel_of(*four, own->rows[request.row].norm, norms_at(own, column), function);
    }
}

INLINE void compute_rows(const task *own, uint parts, svm_function function, shards all, local slabs *shared)
{
    for (uint first = own->first_request, run = 0; first < own->request_count;) {
        load_pointers from;
#pragma unroll
        for (uint load = 0; load < ROW_LOADS; load++) {
            uint row = own->requests[min(first + loaded_row(load), own->request_count - 1)].row;
            from.rows[load] = row_pointer(values_of(all, own->rows[row]) + run, load);
        }
#pragma unroll
        for (uint load = 0; load < COLUMN_LOADS; load++)
            from.columns[load] = row_pointer(values_of(all, column_at(own, loaded_column(load))) + run, load);
        tile result;
        multiply_tile(&result, shared, &from, min(function.depth - run, SVM_RUN), function.differences);
        store_tile(own, first, &result, function, run);
        run = run + SVM_RUN < function.depth ? run + SVM_RUN : 0;
        first += run ? 0 : parts * TILE_ROWS;
    }
}

/* A work-group owns one tile at a time, and each work-item a block of it in registers. There is a kernel for each way
 * to find distances, since one with both would need the registers of both. */
#define DEFINE_ROWS_KERNEL(name, use_differences)              \
    GROUP_KERNEL void name(ROWS_PARAMETERS)                    \
    {                                                          \
        DECLARE_SLABS(shared);                                 \
        DECLARE_SHARDS(all);                                   \
        const task own = take_task(TASK_ARGUMENTS, TILE_ROWS); \
        function.differences = use_differences;                \
        compute_rows(&own, grid.parts, function, all, shared); \
    }

DEFINE_ROWS_KERNEL(svm_rows_by_products, false)
DEFINE_ROWS_KERNEL(svm_rows_by_differences, true)
