#include "ops/matmul/gemm.h"

#include <math.h>

extern const kiln_source kn_matmul_cpu;
extern const kiln_source kn_matmul_gpu;
const kn_builtin kn_gemm_program = {&kn_matmul_cpu, &kn_matmul_gpu,      &kn_plain_specialization, 1,
                                    false,          KILN_SUB_GROUPS_NONE};

kn_gemm_shape kn_gemm_shape_for(const kn_kernels *kernels)
{
    if (!kernels->gpu)
        return (kn_gemm_shape){GEMM_CPU_PANEL(kernels->vector_width), GEMM_CPU_ROWS, GEMM_CPU_COLUMNS};
    uint32_t side = GEMM_GPU_SIDE(kernels->group);
    return (kn_gemm_shape){GEMM_GPU_PANEL, side * kernels->tile->item_rows, side * kernels->tile->item_columns};
}

uint64_t kn_gemm_padded_depth(const kn_kernels *kernels, uint64_t depth)
{
    return kernels->gpu ? kn_round_up(KN_MAX(depth, 1), GEMM_GPU_DEPTH_STEP) : depth;
}

kiln_status kn_gemm_kernels_get(kn_kernels *kernels, kiln_queue *queue, kn_gemm_size size, uint64_t count,
                                const kn_tile_config *tile)
{
    tile = tile ? tile : kn_tile_config_fitting(kiln_queue_context(queue), size, count);
    return kn_kernels_get_tiled(kernels, queue, &kn_gemm_program, 0, tile);
}

gemm_matrix kn_gemm_matrix_of(const kiln_tensor *tensor)
{
    return (gemm_matrix){tensor->offset, tensor->strides[0], tensor->strides[1], (uint32_t)tensor->shape[0],
                         (uint32_t)tensor->shape[1]};
}

/* Gives as many whole units as `products` allows, and at least one. */
static uint64_t fitting_extent(uint64_t products, uint64_t products_each, uint32_t unit, uint64_t extent)
{
    uint64_t units = KN_MAX(products / KN_MAX(products_each, 1) / unit, 1);
    return KN_MIN(kn_saturating_mul(units, unit), extent);
}

/* The depth is never cut, so no sum changes its order. */
kn_gemm_size kn_gemm_block(const kn_kernels *kernels, kn_gemm_size size)
{
    kn_gemm_shape shape = kn_gemm_shape_for(kernels);
    uint64_t products = kernels->slice_products;
    uint64_t side = (uint64_t)sqrt((double)products / (double)KN_MAX(size.depth, 1));
    size.rows = fitting_extent(products, KN_MIN(side, size.columns) * size.depth, shape.task_rows, size.rows);
    size.columns =
        fitting_extent(products, size.rows * size.depth, KN_MAX(shape.task_columns, shape.panel), size.columns);
    return size;
}

/* Gives what is left of a batch from this product, row and column on, up to the size of `most`. */
static gemm_batch part_of(const gemm_batch *batch, const gemm_batch *most, uint32_t product, uint32_t row,
                          uint32_t column)
{
    gemm_batch part = *batch;
    part.out.offset += product * part.out_step + row * part.out.row_stride + column * part.out.column_stride;
    part.left_offset += product * part.left_step + row * part.left_stride;
    part.right_offset += product * part.right_step + (int64_t)column * part.depth;
    part.count = KN_MIN(most->count, part.count - product);
    part.out.rows = KN_MIN(most->out.rows, part.out.rows - row);
    part.out.columns = KN_MIN(most->out.columns, part.out.columns - column);
    return part;
}

static gemm_batch largest_part(const kn_kernels *kernels, const gemm_batch *batch)
{
    kn_gemm_shape shape = kn_gemm_shape_for(kernels);
    kn_gemm_size block = kn_gemm_block(kernels, (kn_gemm_size){batch->out.rows, batch->out.columns, batch->depth});
    uint64_t results = kn_round_up(block.rows, shape.task_rows) * kn_round_up(block.columns, shape.panel);
    uint64_t count = fitting_extent(kernels->slice_products, kn_saturating_mul(results, block.depth), 1, batch->count);
    return (gemm_batch){.out = {.rows = (uint32_t)block.rows, .columns = (uint32_t)block.columns},
                        .count = (uint32_t)count};
}

kiln_status kn_gemm_multiply(const kn_kernels *kernels, kiln_buffer *out, kiln_buffer *left, kiln_buffer *right,
                             const gemm_batch *batch)
{
    kn_gemm_shape shape = kn_gemm_shape_for(kernels);
    const gemm_batch most = largest_part(kernels, batch);
    for (uint32_t product = 0; product < batch->count; product += most.count)
        for (uint32_t row = 0; row < batch->out.rows; row += most.out.rows)
            for (uint32_t column = 0; column < batch->out.columns; column += most.out.columns) {
                gemm_batch part = part_of(batch, &most, product, row, column);
                uint64_t tasks = kn_divide_up(part.out.rows, shape.task_rows) *
                                 kn_divide_up(part.out.columns, shape.task_columns) * part.count;
                KILN_TRY(KN_LAUNCH(kernels, "gemm", tasks, kiln_arg_buffer(out), kiln_arg_buffer(left),
                                   kiln_arg_buffer(right), KN_ARG_STRUCT(part)));
            }
    return KILN_OK;
}
