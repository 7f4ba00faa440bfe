/* Shared with the host: one launch of the gpu family's matrix product, which reads its operands where they lie. */
#ifndef KN_CL_MATMUL_LAYOUT_GPU_H
#define KN_CL_MATMUL_LAYOUT_GPU_H

#include "matmul/layout.h"

/* A line is a row of the left operand, or a column of the right one. Lines come in panels of GEMM_GPU_PANEL, so that
 * this describes packed filters as well as a matrix of any strides. Offsets, strides and steps count floats. */
typedef struct gemm_operand {
    int64_t offset;
    int64_t step; /* This leads from one product of a batch to the next. */
    int64_t panel_stride;
    int64_t line_stride;
    int64_t depth_stride;
    int64_t near_stride; /* These repeat the two strides above, in the order of `along_depth`, which saves registers. */
    int64_t far_stride;
    uint32_t along_depth; /* A load takes four depths of one line if this is set, and otherwise four lines. */
    uint32_t has_quads;   /* Those four are contiguous, and start on a 16-byte boundary. */
} gemm_operand;

/* out = alpha * left x right + beta * out, for a range of tasks. A task is one tile of one part of one product. Each
 * part of the depth has an output of its own. One launch adds the same run of every part's depths. */
typedef struct gemm_launch {
    gemm_matrix out;
    int64_t out_step;
    int64_t part_step; /* This leads from one part's output to the next. */
    gemm_operand left;
    gemm_operand right;
    uint32_t depth;
    uint32_t parts;
    uint32_t part_depth;
    uint32_t run_start; /* The start and the depth of the run count from the start of each part. */
    uint32_t run_depth;
    uint32_t first_task;
    uint32_t cluster;    /* In a thin product this many items share a block of results. It is a power of two. */
    uint32_t turn_depth; /* An item of a cluster moves on by this many depths, which are these strides. */
    int64_t left_turn;
    int64_t right_turn;
    float alpha;
    float beta; /* If this is 0, the output is not read. */
} gemm_launch;

/* A work-item of a thin product holds a square block of results with this side. */
#define GEMM_BLOCK 4

#endif
