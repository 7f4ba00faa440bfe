/* Computing kernel rows, and adding them to sums, in the gpu family. */
#pragma once

#define COLUMNS_AS_ROWS

#include "matmul/tile_gpu.h"
#include "svm/cache.h"
#include "svm/function.h"
#include "svm/points.h"

/* The kernels that compute kernel rows take these. A work-group owns a strip, and every `parts`-th tile of its block's
 * requests. */
#define ROWS_PARAMETERS                                                                                                \
    global float *pool, const global svm_block *blocks, const global svm_strip *strips,                                \
        const global svm_request *requests, const global svm_point *rows, const global svm_point *columns, uint parts, \
        svm_function function, SHARD_PARAMETERS

typedef struct task {
    global float *kernel_rows; /* This points at the strip's first column. */
    uint pitch;
    const global svm_request *requests;
    uint first_request;
    uint request_count;
    const global svm_point *rows;
    const global svm_point *columns; /* These start at the strip's first column. */
    uint width;                      /* The number of columns from there to the end of the block. */
} task;

INLINE task take_task(global float *pool, const global svm_block *blocks, const global svm_strip *strips,
                      const global svm_request *requests, const global svm_point *rows, const global svm_point *columns,
                      uint parts)
{
    uint strip_count = (uint)get_num_groups(0) / parts;
    svm_strip strip = strips[(uint)get_group_id(0) % strip_count];
    svm_block block = blocks[strip.block];
    task own = {pool + block.pool_start + strip.column,
                block.pitch,
                requests + block.first_request,
                (uint)get_group_id(0) / strip_count * TILE_ROWS,
                block.request_count,
                rows,
                columns + block.first + strip.column,
                block.width - strip.column};
    return own;
}

#define column_at(own, column) (own)->columns[min((uint)(column), (own)->width - 1)]

INLINE float4 norms_at(const task *own, uint column)
{
    return (float4)(column_at(own, column).norm, column_at(own, column + 1).norm, column_at(own, column + 2).norm,
                    column_at(own, column + 3).norm);
}

/* Gives the value itself, since a block has fewer than 2^31 requests. A compiler cannot know that, so it cannot hoist
 * what follows from the value out of the loop over tiles, into registers that the product needs. */
#define for_this_tile(value, first_request) ((value) + ((first_request) >> 31))

/* Gives result_row(r) less result_row(0), as a constant. */
#define rows_down(r) ((r) / 4 * SIDE * 4 + (r) % 4)

/* Stores one quad of each of a work-item's rows. The kernel rows hold the sums of the runs before this one. */
INLINE void store_quads(const task *own, uint first, const tile *result, uint c, svm_function function, uint run,
                        bool usual)
{
    uint column = for_this_tile(result_column(c), first);
    if (column >= own->width)
        return;
    float4 norms = norms_at(own, column);
#pragma unroll
    for (uint r = 0; r < ITEM_ROWS; r++) {
        uint row = first + result_row(0) + rows_down(r);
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
        uint column = for_this_tile(result_column(n % ITEM_QUADS), first);
        if (first + result_row(n / ITEM_QUADS) >= own->request_count || column >= own->width)
            continue;
        svm_request request = own->requests[first + result_row(n / ITEM_QUADS)];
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
            uint row = own->requests[min(first + row_of_load(load), own->request_count - 1)].row;
            from.rows[load] = row_pointer(values_of(all, own->rows[row]) + run, load);
        }
#pragma unroll
        for (uint load = 0; load < COLUMN_LOADS; load++)
            from.columns[load] = row_pointer(values_of(all, column_at(own, column_of_load(load))) + run, load);
        tile result;
        multiply_tile(&result, shared, &from, min(function.depth - run, SVM_RUN), function.differences);
        store_tile(own, first, &result, function, run);
        run = run + SVM_RUN < function.depth ? run + SVM_RUN : 0;
        first += run ? 0 : parts * TILE_ROWS;
    }
}

/* A work-group owns one tile at a time, and each work-item a block of it in registers. There is a kernel for each way
 * to find distances, since one with both would need the registers of both. */
#define DEFINE_ROWS_KERNEL(name, use_differences)                                         \
    GROUP_KERNEL void name(ROWS_PARAMETERS)                                               \
    {                                                                                     \
        DECLARE_SLABS(shared);                                                            \
        DECLARE_SHARDS(all);                                                              \
        const task own = take_task(pool, blocks, strips, requests, rows, columns, parts); \
        function.differences = use_differences;                                           \
        compute_rows(&own, parts, function, all, shared);                                 \
    }

DEFINE_ROWS_KERNEL(svm_rows_by_products, false)
DEFINE_ROWS_KERNEL(svm_rows_by_differences, true)

INLINE float sparse_product(const global svm_entry *a, uint a_count, const global svm_entry *b, uint b_count)
{
    float sum = 0;
    for (uint i = 0, j = 0; i < a_count && j < b_count;) {
        svm_entry left = a[i];
        svm_entry right = b[j];
        sum = left.feature == right.feature ? multiply_add(left.value, right.value, sum) : sum;
        i += left.feature <= right.feature;
        j += right.feature <= left.feature;
    }
    return sum;
}

/* This serves sparse points and precomputed kernels. A work-group owns one tile at a time, and a work-item one value at
 * a time. A work-item keeps to one column where it can, so that its entries stay cached. */
GROUP_KERNEL void svm_rows_one_by_one(ROWS_PARAMETERS)
{
    DECLARE_SHARDS(all);
    const task own = take_task(pool, blocks, strips, requests, rows, columns, parts);
    for (uint first = own.first_request; first < own.request_count; first += parts * TILE_ROWS) {
        for (uint n = get_local_id(0); n < min(own.request_count - first, (uint)TILE_ROWS) * TILE_COLUMNS; n += GROUP) {
            if (n % TILE_COLUMNS >= own.width)
                continue;
            svm_request request = own.requests[first + n / TILE_COLUMNS];
            svm_point row = rows[request.row];
            svm_point column = own.columns[n % TILE_COLUMNS];
            float sum = function.layout == SVM_PRECOMPUTED
                            ? values_of(all, column)[row.count]
                            : sparse_product(entries_of(all, row), row.count, entries_of(all, column), column.count);
            own.kernel_rows[(size_t)request.slot * own.pitch + n % TILE_COLUMNS] =
                kernel_of(sum, row.norm, column.norm, function).x;
        }
    }
}

#define TERM_BATCH (GROUP < 16 ? GROUP : 16)

/* The kernel rows are far apart in memory, so a batch of values is loaded before any of it is used. The last batch is
 * filled up with terms of weight zero, since behind a branch compilers put each load back beside its use. */
INLINE wide add_terms(wide total, const global float *column, local const ulong *starts, local const wide *weights,
                      uint count)
{
    for (uint first = 0; first < count; first += TERM_BATCH) {
        float values[TERM_BATCH];
#pragma unroll
        for (uint t = 0; t < TERM_BATCH; t++)
            values[t] = column[starts[first + t]];
#pragma unroll
        for (uint t = 0; t < TERM_BATCH; t++)
            total = wide_add_product(total, weights[first + t], values[t]);
    }
    return total;
}

/* A work-group owns a segment, and a work-item one of its columns. Without `slot_of`, the sums start from zero. */
GROUP_KERNEL void svm_add_rows(global wide *sums, const global svm_segment *segments, const global svm_list *lists,
                               const global svm_term *terms, const global svm_block *blocks, const global float *pool,
                               const global uint *slot_of, uint row_count)
{
    local ulong starts[GROUP];
    local wide weights[GROUP];
    svm_segment segment = segments[get_group_id(0)];
    svm_list list = lists[segment.list];
    svm_block block = blocks[segment.block];
    uint column = segment.column + get_local_id(0);
    bool inside = column < block.width && (list.count > 0 || !slot_of);
    wide total = inside && slot_of ? sums[segment.sums + column] : wide_from(0.0f);
    for (uint first = 0; first < list.count; first += GROUP) {
        uint count = min(list.count - first, (uint)GROUP);
        svm_term term = terms[list.first + first + min((uint)get_local_id(0), count - 1)];
        starts[get_local_id(0)] = row_start(block, segment.block, term.row, slot_of, row_count);
        weights[get_local_id(0)] = get_local_id(0) < count ? term.weight : wide_from(0.0f);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (inside)
            total = add_terms(total, pool + column, starts, weights, count);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (inside)
        sums[segment.sums + column] = total;
}

/* A work-group owns a row of one tile, and a work-item every GROUP-th value of it. A problem's tile is the kernel
 * matrix of its working set with itself, which this copies out of the kernel cache. */
GROUP_KERNEL void svm_gather_tiles(global float *tiles, const global svm_problem *problems,
                                   const global uint *working_points, const global uint *working_counts,
                                   uint working_set_size, const global svm_block *blocks, const global float *pool,
                                   const global uint *slot_of, uint row_count)
{
    uint number = (uint)get_group_id(0) / working_set_size;
    if ((uint)get_group_id(0) % working_set_size >= working_counts[number] ||
        working_points[get_group_id(0)] == SVM_NONE)
        return;
    const svm_problem problem = problems[number];
    sides both = sides_of(&problem, blocks, slot_of, row_count);
    long first_origin = row_origin(&both, 0, working_points[get_group_id(0)]);
    long second_origin = row_origin(&both, 1, working_points[get_group_id(0)]);
    for (uint j = get_local_id(0); j < working_counts[number]; j += GROUP) {
        uint column = working_points[number * working_set_size + j];
        bool second = column - both.blocks[1].first < both.blocks[1].width;
        tiles[get_group_id(0) * working_set_size + j] =
            column == SVM_NONE ? 0.0f : pool[(second ? second_origin : first_origin) + column];
    }
}
