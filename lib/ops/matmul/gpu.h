/* The gpu family's matrix product, which reads its operands where they lie. The order of its additions depends on the
 * operands' shapes and directions and on what the driver reports, and never on a tile configuration or a slice. */
#ifndef KN_OPS_MATMUL_GPU_H
#define KN_OPS_MATMUL_GPU_H

#include "ops/matmul/gemm.h"

#include "matmul/layout_gpu.h"

extern const kn_builtin kn_gemm_thin_program;

/* Gives the number of parts into which to split the depth of `count` products, for their tiles to fill a GPU. */
uint32_t kn_gemm_parts(const kiln_device_info *device, kn_gemm_size size, uint64_t count);

/* Gives how many of `groups` to put in each launch, given the work of one, in which neither count is 0. */
uint64_t kn_gemm_groups_per_launch(const kn_kernels *kernels, uint64_t groups, kn_slice each);

/* A batch of products of one shape. */
typedef struct kn_gemm_products {
    kiln_buffer *out;
    kiln_buffer *left;
    kiln_buffer *right;
    uint32_t count;
    gemm_launch launch; /* kn_gemm_launch sets the depth of a part, the run and the first task. */
} kn_gemm_products;

/* Describes a batch of operands at the start of a buffer. One stride is 1, and the other a multiple of four. */
gemm_operand kn_gemm_packed(int64_t line_stride, int64_t depth_stride, int64_t step);

/* Describes a batch of operands in the panels of cl/matmul/layout.h, one after another. */
gemm_operand kn_gemm_panels(uint32_t columns, uint32_t depth);

/* Turns the products into those of the transposes, in the other order, which write the same results. */
void kn_gemm_transpose(kn_gemm_products *products);

/* Queues the products, in as many launches as keep each short. It borrows no scratch, and leaves the parts of a split
 * depth for the caller to add. */
kiln_status kn_gemm_launch(const kn_kernels *kernels, const kn_gemm_products *products);

/* One call of kiln_matmul. */
typedef struct kn_gpu_product {
    kn_kernels tiled; /* Each of these has a program only if the product needs it. */
    kn_kernels thin;
    kn_gemm_products work;
} kn_gpu_product;

/* Plans a product whose result is not empty, and gets its programs. A NULL tile stands for the chosen one. */
kiln_status kn_gpu_product_plan(kn_gpu_product *product, kiln_queue *queue, const kiln_tensor *out,
                                const kiln_tensor *a, const kiln_tensor *b, const kn_tile_config *tile);

/* Queues out = alpha * a x b + beta * out. */
kiln_status kn_gpu_product_run(const kn_gpu_product *product, float alpha, float beta);

#endif
