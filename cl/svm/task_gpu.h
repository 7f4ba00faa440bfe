/* The part of the requested kernel rows that a work-group of the gpu family computes. */
#pragma once

#include "svm/base.h"
#include "svm/layout_gpu.h"
#include "svm/points.h"

/* The kernels that compute kernel rows take these. */
#define TASK_PARAMETERS                                                                                    \
    global float *pool, const global svm_block *blocks, const global svm_strip *strips,                    \
        const global svm_request *requests, const global svm_point *rows, const global svm_point *columns, \
        svm_grid grid
#define ROWS_PARAMETERS TASK_PARAMETERS, svm_function function, SHARD_PARAMETERS, uint first_group
#define TASK_ARGUMENTS pool, blocks, strips, requests, rows, columns, grid

/* These give a work-group's strip, and the first of its tiles of requests. */
#define own_strip(grid, first_group) (group_from(first_group) % (grid).strips)
#define first_own_tile(grid, first_group) (group_from(first_group) / (grid).strips)

typedef struct task {
    global float *kernel_rows; /* This points at the strip's first column. */
    uint pitch;
    const global svm_request *requests;
    uint request_count;
    const global svm_point *rows;
    const global svm_point *columns;
    bool is_square;
    uint first_column; /* The strip's first point, or in a square its first request. */
    uint width;        /* The number of columns from there to the end of the block. */
} task;

INLINE task take_task(TASK_PARAMETERS, uint strip_number)
{
    svm_strip strip = strips[strip_number];
    svm_block block = blocks[strip.block];
    task own = {pool + block.pool_start + strip.column,
                block.pitch,
                requests + block.first_request,
                block.request_count,
                rows,
                columns,
                grid.is_square,
                block.first + strip.column,
                block.width - strip.column};
    return own;
}

/* Gives the number of the point in a column of the strip. Past the end of the block, it repeats the last. */
INLINE uint point_in_column(const task *own, uint column)
{
    column = own->first_column + min(column, own->width - 1);
    return own->is_square ? own->requests[column].row : column;
}

#define column_at(own, column) (own)->columns[point_in_column(own, column)]
