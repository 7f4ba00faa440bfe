/* Packs a convolution's filters and bias, as cl/conv/layout.h describes. */
#include "ops/conv/conv.h"

#include "ops/common/tensor.h"

#include <kiln/elementwise.h>

/* The filters or the bias, as they are to be packed. */
typedef struct packed {
    const char *kernel;
    const kiln_tensor *from; /* NULL packs zeros. */
    conv_packing packing;
    uint64_t floats;
} packed;

static kiln_status measure(packed *what, const kn_kernels *kernels, uint64_t depth, uint32_t operands)
{
    uint32_t panel = kernels->gpu ? GEMM_GPU_PANEL : GEMM_CPU_PANEL(kernels->vector_width);
    uint64_t columns = what->packing.groups * kn_round_up(what->packing.out_channels, panel);
    what->floats = kn_saturating_mul(columns, depth * operands);
    if (what->floats > INT32_MAX)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "conv2d: the prepared filters would have 2^31 values or more");
    what->packing.depth = (uint32_t)depth;
    what->packing.items =
        (uint32_t)(kernels->gpu ? columns * depth
                                : columns / kernels->vector_width * kn_divide_up(depth, CONV_CPU_PACK_DEPTH));
    return KILN_OK;
}

static kiln_status allocate(kiln_buffer **to, kiln_queue *queue, uint64_t bytes, bool borrow)
{
    return borrow ? kiln_scratch_borrow(queue, to, bytes)
                  : kiln_buffer_create(kiln_queue_context(queue), to, bytes, NULL);
}

static kiln_status copy_plain(kiln_buffer **to, kiln_queue *queue, const kiln_tensor *from, bool borrow)
{
    KILN_TRY(allocate(to, queue, kn_element_count(from) * sizeof(float), borrow));
    kiln_tensor dense = kiln_tensor_dense(*to, KILN_F32, from->rank, from->shape);
    return kiln_convert(queue, &dense, from);
}

static kiln_status prepare_plain(kn_conv_job *job, const kiln_tensor *filters, const kiln_tensor *bias, bool borrow)
{
    kiln_queue *queue = job->kernels.queue;
    KILN_TRY(copy_plain(&job->filters, queue, filters, borrow));
    return bias ? copy_plain(&job->bias, queue, bias, borrow) : KILN_OK;
}

static kiln_status pack(kiln_buffer **to, packed *what, const kn_kernels *kernels, bool borrow)
{
    uint64_t bytes = what->floats * sizeof(float);
    KILN_TRY(allocate(to, kernels->queue, bytes, borrow));
    if (!what->from || kn_element_count(what->from) == 0)
        return kiln_fill(kernels->queue, *to, 0, bytes, &(float){0}, sizeof(float));
    what->packing.from = kn_conv_view_of(what->from, KILN_CONV_NCHW);
    return KN_LAUNCH(kernels, what->kernel, kn_divide_up(what->packing.items, kernels->group), kiln_arg_buffer(*to),
                     kiln_arg_buffer(what->from->buffer), KN_ARG_STRUCT(what->packing));
}

kiln_status kn_conv_prepare_filters(kn_conv_job *job, kn_conv_packing packing, const kiln_tensor *filters,
                                    const kiln_tensor *bias, bool borrow)
{
    if (packing == KN_CONV_PACK_PLAIN)
        return prepare_plain(job, filters, bias, borrow);
    const conv_shape *shape = &job->shape;
    bool winograd = packing == KN_CONV_PACK_WINOGRAD;
    uint32_t groups = packing == KN_CONV_PACK_AS_ONE_GROUP || packing == KN_CONV_PACK_REPEATED ? 1 : shape->groups;
    packed offsets = {.kernel = "conv_pack",
                      .packing = {.groups = groups,
                                  .out_channels = shape->groups / groups * shape->out_channels,
                                  .in_channels = 1,
                                  .height = 1,
                                  .width = 1,
                                  .is_half = shape->is_half,
                                  .repeats = packing == KN_CONV_PACK_REPEATED}};
    packed weights = {winograd ? "conv_transform_filters" : "conv_pack", filters, offsets.packing, 0};
    weights.packing.in_channels = shape->in_channels;
    weights.packing.height = shape->y.taps;
    weights.packing.width = shape->x.taps;
    kiln_tensor bias_as_filters;
    if (bias) {
        bias_as_filters = *bias;
        bias_as_filters.rank = 4;
        bias_as_filters.shape[1] = bias_as_filters.shape[2] = bias_as_filters.shape[3] = 1;
        offsets.from = &bias_as_filters;
    }
    uint64_t depth = winograd ? shape->in_channels : kn_conv_depth(shape);
    KILN_TRY(measure(&weights, &job->kernels, job->kernels.gpu ? kn_round_up(depth, GEMM_GPU_DEPTH_STEP) : depth,
                     winograd ? WINOGRAD_POINTS : 1));
    KILN_TRY(measure(&offsets, &job->kernels, 1, 1));
    KILN_TRY(pack(&job->filters, &weights, &job->kernels, borrow));
    return pack(&job->bias, &offsets, &job->kernels, borrow);
}
