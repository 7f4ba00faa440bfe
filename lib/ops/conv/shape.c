/* Checks a convolution's arguments, and works out its geometry. */
#include "ops/conv/conv.h"

#include "ops/common/tensor.h"

#include <inttypes.h>

typedef struct axes {
    int channel;
    int row;
    int column;
} axes;

static axes axes_of(kiln_conv_layout layout)
{
    return layout == KILN_CONV_NHWC ? (axes){3, 1, 2} : (axes){1, 2, 3};
}

conv_view kn_conv_view_of(const kiln_tensor *tensor, kiln_conv_layout layout)
{
    if (kn_element_count(tensor) == 0)
        return (conv_view){.channel = 1};
    /* An axis of one element may have any stride, which would overflow, or hide that the elements lie side by side. */
    int64_t strides[4];
    conv_view view = {.offset = tensor->offset, .first = tensor->offset, .end = tensor->offset + 1};
    for (int axis = 0; axis < 4; axis++) {
        strides[axis] = tensor->shape[axis] == 1 ? 1 : tensor->strides[axis];
        *(strides[axis] < 0 ? &view.first : &view.end) += strides[axis] * (tensor->shape[axis] - 1);
    }
    axes order = axes_of(layout);
    view.image = strides[0];
    view.channel = strides[order.channel];
    view.row = strides[order.row];
    view.column = strides[order.column];
    return view;
}

static kiln_status check_params(const kiln_conv_params *params)
{
    if (params->layout != KILN_CONV_NCHW && params->layout != KILN_CONV_NHWC)
        return KN_INVALID("conv2d: layout %d is not a kiln_conv_layout", (int)params->layout);
    if (!kiln_conv_algo_name(params->algo))
        return KN_INVALID("conv2d: algorithm %d is not a kiln_conv_algo", (int)params->algo);
    if (params->stride[0] < 1 || params->stride[1] < 1)
        return KN_INVALID("conv2d: the stride is %" PRId64 " by %" PRId64 "; each must be at least 1",
                          params->stride[0], params->stride[1]);
    if (params->dilation[0] < 1 || params->dilation[1] < 1)
        return KN_INVALID("conv2d: the dilation is %" PRId64 " by %" PRId64 "; each must be at least 1",
                          params->dilation[0], params->dilation[1]);
    for (int side = 0; side < 4; side++)
        if (params->pad[side] < 0)
            return KN_INVALID("conv2d: a padding of %" PRId64 " is negative", params->pad[side]);
    if (params->groups < 1)
        return KN_INVALID("conv2d: groups is %" PRId64 "; it must be at least 1", params->groups);
    return KILN_OK;
}

static kiln_status check_operand(const char *role, const kiln_device_info *device, const kiln_tensor *tensor, int rank,
                                 const kiln_tensor *in)
{
    KILN_TRY(kn_check_description("conv2d", role, device, tensor));
    if (tensor->rank != rank)
        return KN_INVALID("conv2d: %s has shape %s; it must have rank %d", role, kn_shape_of(tensor).text, rank);
    if (tensor->type != in->type)
        return KN_INVALID("conv2d: %s is %s, but in is %s", role, kiln_type_name(tensor->type),
                          kiln_type_name(in->type));
    if (tensor->type != KILN_F32 && tensor->type != KILN_F16)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "conv2d: %s is %s; it must be f32 or f16", role,
                       kiln_type_name(tensor->type));
    for (int axis = 0; axis < rank; axis++)
        if (tensor->shape[axis] > INT32_MAX)
            return KN_FAIL(KILN_ERR_UNSUPPORTED, "conv2d: %s has shape %s, with an extent of 2^31 or more", role,
                           kn_shape_of(tensor).text);
    return KILN_OK;
}

static kiln_status check_channels(int64_t in_channels, const kiln_tensor *filters, const kiln_tensor *bias,
                                  int64_t groups)
{
    if (in_channels % groups != 0 || filters->shape[0] % groups != 0)
        return KN_INVALID("conv2d: %" PRId64 " groups do not divide %" PRId64 " input and %" PRId64 " output channels",
                          groups, in_channels, filters->shape[0]);
    if (filters->shape[1] != in_channels / groups)
        return KN_INVALID(
            "conv2d: the channels do not match: filters of shape %s take %" PRId64 ", and in has %" PRId64 "%s",
            kn_shape_of(filters).text, filters->shape[1], in_channels / groups, groups > 1 ? " in each group" : "");
    if (bias && bias->shape[0] != filters->shape[0])
        return KN_INVALID("conv2d: bias has %" PRId64 " values, for %" PRId64 " output channels", bias->shape[0],
                          filters->shape[0]);
    return KILN_OK;
}

/* `index` is 0 for the vertical axis and 1 for the horizontal one. */
static kiln_status describe_axis(conv_axis *axis, int index, int64_t extent, int64_t taps,
                                 const kiln_conv_params *params)
{
    const char *name = index == 0 ? "height" : "width";
    int64_t before = params->pad[index];
    int64_t after = params->pad[index + 2];
    if (before > INT32_MAX || after > INT32_MAX || before + extent + after > INT32_MAX)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "conv2d: the padded image has a %s of 2^31 or more", name);
    if (taps == 0)
        return KN_INVALID("conv2d: the filters have a %s of 0", name);
    uint64_t padded = (uint64_t)(before + extent + after);
    uint64_t reach = kn_saturating_mul((uint64_t)taps - 1, (uint64_t)params->dilation[index]);
    if (reach >= padded)
        return KN_INVALID("conv2d: the filter is larger than the padded image: its %s of %" PRId64
                          ", with a dilation of %" PRId64 ", does not fit in %" PRIu64,
                          name, taps, params->dilation[index], padded);
    uint64_t outputs = (padded - reach - 1) / (uint64_t)params->stride[index] + 1;
    /* A step that is never taken may be any size. */
    *axis = (conv_axis){.in = (uint32_t)extent,
                        .out = (uint32_t)outputs,
                        .taps = (uint32_t)taps,
                        .stride = outputs == 1 ? 1 : (uint32_t)params->stride[index],
                        .dilation = taps == 1 ? 1 : (uint32_t)params->dilation[index],
                        .pad = (uint32_t)before};
    return KILN_OK;
}

static kiln_status check_sizes(const conv_shape *shape, const kiln_tensor *filters)
{
    if ((uint64_t)shape->y.out * shape->x.out > INT32_MAX)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "conv2d: an output image of %u by %u has 2^31 pixels or more",
                       (unsigned)shape->y.out, (unsigned)shape->x.out);
    if (kn_saturating_mul((uint64_t)shape->y.taps * shape->x.taps, shape->in_channels) > INT32_MAX)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "conv2d: filters of shape %s have 2^31 weights or more each",
                       kn_shape_of(filters).text);
    return KILN_OK;
}

kiln_status kn_conv_describe(kn_conv_problem *problem, const kiln_device_info *device, const kiln_tensor *in,
                             const kiln_tensor *filters, const kiln_tensor *bias, const kiln_conv_params *given)
{
    *problem = (kn_conv_problem){.params = KILN_CONV_PARAMS_INIT};
    const kiln_conv_params *params = &problem->params;
    conv_shape *shape = &problem->shape;
    KILN_TRY(kn_take_params("conv2d", &problem->params, given));
    KILN_TRY(check_params(params));
    KILN_TRY(check_operand("in", device, in, 4, in));
    KILN_TRY(check_operand("filters", device, filters, 4, in));
    if (bias)
        KILN_TRY(check_operand("bias", device, bias, 1, in));
    axes order = axes_of(params->layout);
    KILN_TRY(check_channels(in->shape[order.channel], filters, bias, params->groups));
    KILN_TRY(describe_axis(&shape->y, 0, in->shape[order.row], filters->shape[2], params));
    KILN_TRY(describe_axis(&shape->x, 1, in->shape[order.column], filters->shape[3], params));
    shape->images = (uint32_t)in->shape[0];
    shape->groups = (uint32_t)KN_MIN(params->groups, INT32_MAX);
    shape->in_channels = (uint32_t)KN_MAX(filters->shape[1], 1);
    shape->out_channels = (uint32_t)(filters->shape[0] / params->groups);
    shape->is_half = in->type == KILN_F16;
    shape->relu = params->relu;
    if (kn_element_count(in) == 0)
        shape->y.in = shape->x.in = 0;
    KILN_TRY(check_sizes(shape, filters));

    int64_t extents[4] = {in->shape[0]};
    extents[order.channel] = filters->shape[0];
    extents[order.row] = shape->y.out;
    extents[order.column] = shape->x.out;
    KILN_TRY(kn_describe_output("conv2d", device, &problem->out, in->type, 4, extents));
    problem->in = kiln_tensor_dense(NULL, in->type, 4, in->shape);
    shape->in = kn_conv_view_of(&problem->in, params->layout);
    shape->out = kn_conv_view_of(&problem->out, params->layout);
    return KILN_OK;
}

kiln_status kiln_conv2d_check(const kiln_device_info *device, kiln_tensor *out, const kiln_tensor *in,
                              const kiln_tensor *filters, const kiln_tensor *bias, const kiln_conv_params *params)
{
    kn_conv_problem problem;
    KN_REQUIRE("conv2d", out);
    KILN_TRY(kn_conv_describe(&problem, device, in, filters, bias, params));
    *out = problem.out;
    return KILN_OK;
}

const char *kiln_conv_algo_name(kiln_conv_algo algo)
{
    static const char *const names[KN_CONV_ALGO_END] = {"auto",   "direct",   "implicit-gemm",
                                                        "im2col", "winograd", "clblast"};
    return (unsigned)algo < KN_CONV_ALGO_END ? names[algo] : NULL;
}
