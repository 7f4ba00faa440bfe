/* Multiplies operands that are packed as cl/matmul/layout.h describes, for the matrix product and for convolution. */
#ifndef KN_OPS_MATMUL_GEMM_H
#define KN_OPS_MATMUL_GEMM_H

#include "ops/matmul/tile_configs.h"

#include "matmul/layout.h"

typedef struct kn_gemm_shape {
    uint32_t panel;     /* A panel has this many columns. */
    uint32_t task_rows; /* A task is what one work-group computes. */
    uint32_t task_columns;
} kn_gemm_shape;

kn_gemm_shape kn_gemm_shape_for(const kn_kernels *kernels);
uint64_t kn_gemm_padded_depth(const kn_kernels *kernels, uint64_t depth);

/* Gets the kernels for `count` products of about this size, in the given tile configuration, or for NULL the chosen
 * one. */
kiln_status kn_gemm_kernels_get(kn_kernels *kernels, kiln_queue *queue, kn_gemm_size size, uint64_t count,
                                const kn_tile_config *tile);

gemm_matrix kn_gemm_matrix_of(const kiln_tensor *tensor);

/* The rest is for the cpu family. ops/matmul/gpu.h has the gpu family's. */

/* Gives the largest block of a result that one launch should compute. It is made of whole tasks and whole panels. */
kn_gemm_size kn_gemm_block(const kn_kernels *kernels, kn_gemm_size size);

/* Queues the products, in as many launches as keep each short. It borrows no scratch. */
kiln_status kn_gemm_multiply(const kn_kernels *kernels, kiln_buffer *out, kiln_buffer *left, kiln_buffer *right,
                             const gemm_batch *batch);

#endif
