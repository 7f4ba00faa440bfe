/* The matrix product: its checks, and the cpu family's way, which packs the operands and then multiplies. */
#include "ops/matmul/matmul.h"

#include "ops/matmul/check.h"
#include "ops/matmul/gpu.h"

#include "ops/common/tensor.h"

typedef struct job {
    kn_kernels kernels;
    kiln_matmul_params params;
    uint32_t depth;
    kiln_buffer *rows;
    kiln_buffer *panels;
} job;

static kiln_status take_factor(kiln_tensor *factor, const char *role, const kiln_device_info *device,
                               const kiln_tensor *given, bool transpose)
{
    KILN_TRY(kn_check_description("matmul", role, device, given));
    if (given->type != KILN_F32)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "matmul: %s is %s; it must be f32", role, kiln_type_name(given->type));
    *factor = *given;
    for (int axis = 0; axis < 2 && transpose && given->rank == 2; axis++) {
        factor->shape[axis] = given->shape[1 - axis];
        factor->strides[axis] = given->strides[1 - axis];
    }
    return KILN_OK;
}

/* Gives the factors as they are multiplied. */
static kiln_status describe_product(const kiln_device_info *device, kiln_tensor *out, kiln_tensor factors[2],
                                    const kiln_tensor *a, const kiln_tensor *b, const kiln_matmul_params *params)
{
    KILN_TRY(take_factor(&factors[0], "a", device, a, params->transpose_a));
    KILN_TRY(take_factor(&factors[1], "b", device, b, params->transpose_b));
    a = &factors[0];
    b = &factors[1];
    if (a->rank != 2 || b->rank != 2 || a->shape[1] != b->shape[0])
        return KN_INVALID("matmul: shapes %s and %s%s are not [m, k] and [k, n]", kn_shape_of(a).text,
                          kn_shape_of(b).text, params->transpose_a || params->transpose_b ? ", once transposed," : "");
    if (KN_MAX(KN_MAX(a->shape[0], a->shape[1]), b->shape[1]) > INT32_MAX)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "matmul: shapes %s and %s have an extent of 2^31 or more",
                       kn_shape_of(a).text, kn_shape_of(b).text);
    return kn_describe_output("matmul", device, out, KILN_F32, 2, (int64_t[]){a->shape[0], b->shape[1]});
}

kiln_status kiln_matmul_check(const kiln_device_info *device, kiln_tensor *out, const kiln_tensor *a,
                              const kiln_tensor *b, const kiln_matmul_params *params)
{
    kiln_matmul_params resolved = KILN_MATMUL_PARAMS_INIT;
    kiln_tensor factors[2];
    KILN_TRY(kn_take_params("matmul", &resolved, params));
    return describe_product(device, out, factors, a, b, &resolved);
}

/* `extent` counts the rows or columns to write, and `share` those that a work-item takes. */
static kiln_status pack(const job *work, const char *kernel, kiln_buffer **to, const kiln_tensor *from, uint64_t extent,
                        uint32_t share)
{
    const kn_kernels *kernels = &work->kernels;
    KILN_TRY(kiln_scratch_borrow(kernels->queue, to, kn_saturating_mul(extent * work->depth, sizeof(float))));
    gemm_matrix matrix = kn_gemm_matrix_of(from);
    return KN_LAUNCH(kernels, kernel, kn_divide_up(extent, share), kiln_arg_buffer(*to),
                     kiln_arg_buffer(kn_element_count(from) ? from->buffer : NULL), KN_ARG_STRUCT(matrix),
                     kiln_arg_u32(work->depth));
}

static kiln_status multiply(job *work, const kiln_tensor *out, const kiln_tensor *a, const kiln_tensor *b)
{
    gemm_matrix matrix = kn_gemm_matrix_of(out);
    kiln_tensor left = *a;
    if (work->depth == 0 || a->strides[1] != 1) {
        KILN_TRY(pack(work, "gemm_pack_rows", &work->rows, a, matrix.rows, GEMM_CPU_ROWS));
        left = (kiln_tensor){.buffer = work->rows, .strides = {work->depth}};
    }
    KILN_TRY(pack(work, "gemm_pack_panels", &work->panels, b,
                  kn_round_up(matrix.columns, kn_gemm_shape_for(&work->kernels).panel), GEMM_CPU_COLUMNS));
    const gemm_batch batch = {.out = matrix,
                              .left_offset = left.offset,
                              .left_stride = left.strides[0],
                              .depth = work->depth,
                              .count = 1,
                              .alpha = work->params.alpha,
                              .beta = work->params.beta};
    return kn_gemm_multiply(&work->kernels, out->buffer, left.buffer, work->panels, &batch);
}

static kiln_tensor part_of(const kiln_tensor *matrix, int axis, int64_t first, int64_t count)
{
    kiln_tensor part = *matrix;
    part.offset += kn_element_count(matrix) ? first * part.strides[axis] : 0;
    part.shape[axis] = KN_MIN(count, part.shape[axis] - first);
    return part;
}

static kn_gemm_size size_of(const kiln_tensor *a, const kiln_tensor *b)
{
    return (kn_gemm_size){(uint64_t)a->shape[0], (uint64_t)b->shape[1], (uint64_t)a->shape[1]};
}

/* Packing a block at a time bounds the scratch. */
static kiln_status multiply_in_blocks(job *work, const kiln_tensor *out, const kiln_tensor *a, const kiln_tensor *b)
{
    kn_gemm_size most = kn_gemm_block(&work->kernels, size_of(a, b));
    int64_t rows = (int64_t)most.rows;
    int64_t columns = (int64_t)most.columns;
    for (int64_t row = 0; row < out->shape[0]; row += rows) {
        kiln_tensor band = part_of(out, 0, row, rows);
        kiln_tensor left = part_of(a, 0, row, rows);
        for (int64_t column = 0; column < out->shape[1]; column += columns) {
            kiln_tensor block = part_of(&band, 1, column, columns);
            kiln_tensor right = part_of(b, 1, column, columns);
            kiln_status status = multiply(work, &block, &left, &right);
            kiln_scratch_return(work->kernels.queue, &work->rows);
            kiln_scratch_return(work->kernels.queue, &work->panels);
            KILN_TRY(status);
        }
    }
    return KILN_OK;
}

kiln_status kn_matmul(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *a, const kiln_tensor *b,
                      const kiln_matmul_params *params, const kn_tile_config *tile)
{
    job work = {.params = KILN_MATMUL_PARAMS_INIT};
    KILN_TRY(kn_take_params("matmul", &work.params, params));
    kiln_tensor expected;
    kiln_tensor factors[2];
    KILN_TRY(describe_product(kn_device_of(queue), &expected, factors, a, b, &work.params));
    KILN_TRY(kn_check_input("matmul", "a", queue, a));
    KILN_TRY(kn_check_input("matmul", "b", queue, b));
    KILN_TRY(kn_check_output("matmul", "out", queue, out, &expected));
    KILN_TRY(kn_check_apart("matmul", "out", out, "a", a));
    KILN_TRY(kn_check_apart("matmul", "out", out, "b", b));
    if (kn_element_count(out) == 0)
        return KILN_OK;
    kn_gemm_size size = size_of(&factors[0], &factors[1]);
    kn_clblast_matmul by_clblast;
    bool uses_clblast =
        !tile && kn_clblast_is_chosen(kiln_queue_context(queue), kn_gemm_class_of(size)) &&
        kn_clblast_matmul_of(&by_clblast, queue, out, &factors[0], &factors[1], &work.params) == KILN_OK;
    bool on_gpu = kiln_context_hints(kiln_queue_context(queue))->family == KILN_FAMILY_GPU;
    kn_gpu_product by_gpu;
    work.depth = (uint32_t)size.depth;
    if (!uses_clblast)
        KILN_TRY(on_gpu ? kn_gpu_product_plan(&by_gpu, queue, out, &factors[0], &factors[1], tile)
                        : kn_gemm_kernels_get(&work.kernels, queue, size, 1, tile));
    kn_op_check check;
    kn_op_check_begin(&check, queue, "matmul", (const kiln_tensor *[]){a, b, out}, work.params.beta == 0 ? 2 : 3);
    kiln_status status = uses_clblast ? kn_clblast_multiply(queue, &by_clblast)
                         : on_gpu     ? kn_gpu_product_run(&by_gpu, work.params.alpha, work.params.beta)
                                      : multiply_in_blocks(&work, out, &factors[0], &factors[1]);
    if (kn_op_check_fetch(&check, status, "out", out))
        kn_matmul_compare(&check, &work.params);
    return kn_op_check_end(&check, status);
}

kiln_status kiln_matmul(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *a, const kiln_tensor *b,
                        const kiln_matmul_params *params)
{
    return kn_matmul(queue, out, a, b, params, NULL);
}
