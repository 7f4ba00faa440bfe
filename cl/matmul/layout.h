/* Shared with the host: how the two operands of a product are laid out. Both have `depth` as their inner extent.
 *
 * The left one is rows, each contiguous. The right one is panels of a few columns: a panel holds its columns' values at
 * depth 0, then those at depth 1, and so on. Padding is zero. For the gpu family the depth is padded to a multiple of
 * GEMM_GPU_DEPTH_STEP, and rows start on 16-byte boundaries. */
#ifndef KN_CL_GEMM_LAYOUT_H
#define KN_CL_GEMM_LAYOUT_H

#define GEMM_CPU_PANEL(vector_width) (2 * (vector_width))
/* Sums for this many rows by a panel fill three quarters of x86's vector registers. */
#define GEMM_CPU_USUAL_TILE_ROWS(vector_width) ((vector_width) == 16 ? 12 : 6)
/* The rows and columns of the results that one task owns. Its rows stay in the second-level cache while the panels
 * stream past. */
#define GEMM_CPU_ROWS 96
#define GEMM_CPU_COLUMNS 256

#define GEMM_GPU_PANEL 16
#define GEMM_GPU_DEPTH_STEP 8
/* A group is a square of items. */
#define GEMM_GPU_SIDE(group) ((group) == 256 ? 16 : (group) == 64 ? 8 : (group) == 16 ? 4 : 1)

typedef struct gemm_matrix {
    int64_t offset;
    int64_t row_stride;
    int64_t column_stride;
    uint32_t rows;
    uint32_t columns;
} gemm_matrix;

/* A batch of products of one shape: out = alpha * left x right + beta * out. Offsets, strides and steps count floats,
 * and a step leads from one product of the batch to the next. */
typedef struct gemm_batch {
    gemm_matrix out;
    int64_t out_step;
    int64_t left_offset;
    int64_t left_stride;
    int64_t left_step;
    int64_t right_offset;
    int64_t right_step;
    uint32_t depth; /* with its padding */
    uint32_t count;
    float alpha;
    float beta; /* If this is 0, the output is not read. */
} gemm_batch;

#endif
