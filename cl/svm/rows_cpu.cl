/* Computing kernel rows in the cpu family. */
#pragma once

#include "common/task_queue.h"
#include "matmul/tile_cpu.h"
#include "svm/strip_cpu.h"

/* Computes up to TILE_ROWS requests against the panels of a strip. `kernel_rows` points at the strip's first column. */
OUT_OF_LINE void compute_tiles(global float *kernel_rows, uint pitch, uint width, const global svm_request *requests,
                               uint count, const global svm_point *rows, const core_scratch *scratch)
{
    const svm_function function = scratch->function;
    const global float *sources[TILE_ROWS];
    global float *targets[TILE_ROWS];
#pragma unroll
    for (uint r = 0; r < TILE_ROWS; r++) {
        svm_request request = requests[min(r, count - 1)];
        sources[r] = values_of(scratch->all, rows[request.row]);
        targets[r] = kernel_rows + (size_t)request.slot * pitch;
    }
    for (uint column = 0; column < width; column += PANEL) {
        const global float *panel = scratch->strips + STRIP + (size_t)column * ((function.depth + 3) / 4 * 4);
        for (uint k = 0; k == 0 || k < function.depth; k += SVM_RUN) {
            const global float *runs[TILE_ROWS];
#pragma unroll
            for (uint r = 0; r < TILE_ROWS; r++)
                runs[r] = sources[r] + k;
            tile result;
            if (function.differences)
                multiply_tile(&result, runs, panel + (size_t)k * PANEL, min(function.depth - k, SVM_RUN), true);
            else
                multiply_tile(&result, runs, panel + (size_t)k * PANEL, min(function.depth - k, SVM_RUN), false);
                /* Rows past the count repeat the last, so all are loaded before any is stored. */
#pragma unroll
            for (uint n = 0; n < 2 * TILE_ROWS; n++)
                result.sums[n / 2][n % 2] += k ? loadv(targets[n / 2] + column + n % 2 * VEC) : 0.0f;
#pragma unroll
            for (uint n = 0; n < 2 * TILE_ROWS; n++)
                storev(result.sums[n / 2][n % 2], targets[n / 2] + column + n % 2 * VEC);
        }
    }
    for (uint r = 0; r < min(count, (uint)TILE_ROWS); r++)
        apply_kernel(kernel_rows + (size_t)requests[r].slot * pitch, width, rows[requests[r].row].norm, scratch->strips,
                     scratch);
}

INLINE void look_up(global float *kernel_row, uint width, svm_point row, const columns *from,
                    const core_scratch *scratch)
{
    SHORT_LOOP
    for (uint i = 0; i < width; i++)
        kernel_row[i] = values_of(scratch->all, from->points[i])[row.count];
}

/* A kernel row ends with the panel that has its last column, so a short strip is evaluated in scratch. */
INLINE void evaluate_into(global float *kernel_row, uint width, const global svm_point *row,
                          const core_scratch *scratch)
{
    evaluate_strip(width == STRIP ? kernel_row : scratch->values, row, scratch->strips, scratch);
    SHORT_LOOP
    for (uint at = 0; at < width % STRIP; at += VEC)
        storev(loadv(scratch->values + at), kernel_row + at);
}

INLINE void compute_strip(global float *kernel_rows, uint pitch, const columns *from,
                          const global svm_request *requests, uint count, const global svm_point *rows,
                          const core_scratch *scratch)
{
    uint width = (from->count + PANEL - 1) / PANEL * PANEL;
    if (scratch->function.layout == SVM_PRECOMPUTED) {
        for (uint i = 0; i < count; i++)
            look_up(kernel_rows + (size_t)requests[i].slot * pitch, width, rows[requests[i].row], from, scratch);
    } else if (scratch->function.layout == SVM_DENSE &&
               (scratch->function.depth > SVM_FEW_FEATURES || width == PANEL)) {
        pack_norms(scratch->strips, from);
        pack_dense(scratch->strips, from->points, width, PANEL, scratch);
        for (uint i = 0; i < count; i += TILE_ROWS)
            compute_tiles(kernel_rows, pitch, width, requests + i, count - i, rows, scratch);
    } else {
        pack_strip(scratch->strips, from, scratch);
        for (uint i = 0; i < count; i++)
            evaluate_into(kernel_rows + (size_t)requests[i].slot * pitch, width, &rows[requests[i].row], scratch);
        clear_strip(scratch->strips, from, scratch);
    }
}

/* Packing wide points costs far more than going through them. So here the requests become the strip, and the values are
 * transposed on their way to the kernel rows. Gives how many requests it took. */
OUT_OF_LINE uint compute_transposed(global float *kernel_rows, uint pitch, const global svm_point *column_points,
                                    uint width, const global svm_request *requests, uint count,
                                    const global svm_point *rows, const core_scratch *scratch)
{
    columns from;
    from.count = 0;
    ulong entries = 0;
    SHORT_LOOP
    for (uint i = 0; i < STRIP; i++) {
        from.points[i] = rows[requests[min(i, count - 1)].row];
        entries += from.points[i].count;
        from.count += i == 0 || (i < count && entries <= SVM_CPU_STRIP_ENTRIES);
    }
    pack_strip(scratch->strips, &from, scratch);
    for (uint column = 0; column < (width + VEC - 1) / VEC * VEC; column += SVM_CPU_TERMS) {
        SHORT_LOOP
        for (uint j = 0; j < SVM_CPU_TERMS; j++)
            evaluate_strip(scratch->values + j * STRIP, &column_points[min(column + j, width - 1)], scratch->strips,
                           scratch);
        SHORT_LOOP
        for (uint i = 0; i < from.count; i++) {
            global float *to = kernel_rows + (size_t)requests[i].slot * pitch + column;
#pragma unroll
            for (uint j = 0; j < SVM_CPU_TERMS; j++)
                to[j] = scratch->values[j * STRIP + i];
        }
    }
    clear_strip(scratch->strips, &from, scratch);
    return from.count;
}

/* A work-item, which is also a work-group, owns one task at a time. A task is one of `parts` runs of a block's
 * requests, against a strip, or against `span` columns if that is not 0. */
GROUP_KERNEL void svm_compute_rows(global float *pool, const global svm_block *blocks, const global svm_strip *strips,
                                   const global svm_request *requests, const global svm_point *rows,
                                   const global svm_point *column_points, uint parts, uint span, SCRATCH_PARAMETERS,
                                   uint task_count, volatile global uint *task_counter)
{
    DECLARE_SCRATCH(scratch);
    for (uint task; claim_task(&task, task_counter, task_count);) {
        svm_strip strip = strips[task / parts];
        svm_block block = blocks[strip.block];
        uint least = span ? STRIP : GEMM_CPU_ROWS;
        uint run = (block.request_count + parts * least - 1) / (parts * least) * least;
        uint first = task % parts * run;
        uint count = min(run, sub_sat(block.request_count, first));
        global float *kernel_rows = pool + block.pool_start + strip.column;
        const global svm_request *own = requests + block.first_request + first;
        for (uint i = 0; span && i < count;)
            i += compute_transposed(kernel_rows, block.pitch, column_points + block.first + strip.column,
                                    min(span, block.width - strip.column), own + i, count - i, rows, &scratch);
        if (span || count == 0)
            continue;
        columns from;
        take_columns(&from, column_points, 0, block.first + strip.column, block.width - strip.column);
        compute_strip(kernel_rows, block.pitch, &from, own, count, rows, &scratch);
    }
}
