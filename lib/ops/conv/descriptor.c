/* The descriptor of convolution, with its self-test and its tuning problems. A check's `op` is the algorithm. */
#include "ops/common/op.h"
#include "ops/conv/conv.h"
#include "ops/conv/reference.h"
#include "runtime/tune/clblast_routines.h"

#include <string.h>

/* A layer has square filters, and is padded by half of their side. */
typedef struct layer {
    int64_t batch;
    int64_t channels;
    int64_t outputs;
    int64_t height;
    int64_t width;
    int64_t taps;
    int64_t stride;
    int64_t dilation;
    int64_t groups;
} layer;

/* These are plain, depthwise, grouped, pointwise, a stem, dilated, depthwise with a stride, and one so deep for its
 * output that a GPU splits it. */
static const layer tested_layers[] = {{2, 19, 21, 13, 18, 3, 1, 1, 1}, {1, 18, 18, 19, 37, 3, 1, 1, 18},
                                      {1, 6, 10, 9, 7, 3, 1, 1, 2},    {2, 36, 70, 9, 12, 1, 1, 1, 1},
                                      {1, 3, 17, 29, 35, 7, 2, 1, 1},  {1, 5, 7, 11, 13, 3, 1, 2, 1},
                                      {2, 9, 9, 15, 21, 5, 2, 1, 9},   {1, 60, 18, 5, 6, 3, 1, 1, 1}};

/* These are ResNet-18's plain 3 x 3 layers and its stem, a bottleneck of ResNet-50, and a layer of MobileNet. */
static const layer tuned_layers[] = {{1, 64, 64, 56, 56, 3, 1, 1, 1},    {1, 128, 128, 28, 28, 3, 1, 1, 1},
                                     {1, 256, 256, 14, 14, 3, 1, 1, 1},  {1, 512, 512, 7, 7, 3, 1, 1, 1},
                                     {1, 3, 64, 224, 224, 7, 2, 1, 1},   {1, 256, 64, 56, 56, 1, 1, 1, 1},
                                     {1, 128, 128, 56, 56, 3, 1, 1, 128}};

/* Sets the params, the input and the filters. */
static kn_conv_operands describe(const layer *size, kiln_type type, kiln_conv_layout layout)
{
    const int64_t nchw[] = {size->batch, size->channels, size->height, size->width};
    const int64_t nhwc[] = {size->batch, size->height, size->width, size->channels};
    const int64_t filters[] = {size->outputs, size->channels / size->groups, size->taps, size->taps};
    kn_conv_operands conv = {.params = KILN_CONV_PARAMS_INIT,
                             .in = kiln_tensor_dense(NULL, type, 4, layout == KILN_CONV_NHWC ? nhwc : nchw),
                             .filters = kiln_tensor_dense(NULL, type, 4, filters)};
    conv.params.layout = layout;
    conv.params.groups = size->groups;
    for (int axis = 0; axis < 2; axis++) {
        conv.params.stride[axis] = size->stride;
        conv.params.dilation[axis] = size->dilation;
        conv.params.pad[axis] = conv.params.pad[2 + axis] = size->taps / 2;
    }
    return conv;
}

static bool applies(kiln_conv_algo algo, const layer *size)
{
    if (algo == KILN_CONV_WINOGRAD)
        return size->taps == 3 && size->stride == 1 && size->dilation == 1;
    return algo != KILN_CONV_CLBLAST || size->groups == 1;
}

/* Makes the operands, and queues the convolution. */
static kiln_status convolve(kn_case *test, kn_array *out, kn_conv_operands *conv)
{
    kn_array in;
    kn_array filters;
    kn_array bias;
    KILN_TRY(kn_array_input(test, &in, test->type, 4, conv->in.shape, -1, 1));
    KILN_TRY(kn_array_input(test, &filters, test->type, 4, conv->filters.shape, -1, 1));
    KILN_TRY(kn_array_input(test, &bias, test->type, 1, conv->filters.shape, -1, 1));
    conv->in_values = in.values;
    conv->filter_values = filters.values;
    conv->bias_values = bias.values;
    KILN_TRY(kiln_conv2d_check(NULL, &conv->out, &in.tensor, &filters.tensor, &bias.tensor, &conv->params));
    KILN_TRY(kn_array_output(test, out, test->type, 4, conv->out.shape));
    kiln_status status =
        kiln_conv2d(test->queue, &out->tensor, &in.tensor, &filters.tensor, &bias.tensor, &conv->params);
    /* The workspace's limit is the device's largest buffer, so exceeding it is no fault. */
    bool too_large = status == KILN_ERR_OUT_OF_MEMORY && strstr(kiln_last_error(), "too little workspace");
    return too_large ? KILN_ERR_UNSUPPORTED : status;
}

/* Each layer is two cases, one in each layout. */
static kiln_status check_conv(kn_case *test)
{
    const layer *size = &tested_layers[test->index / 2];
    kn_conv_operands conv = describe(size, test->type, test->index % 2 ? KILN_CONV_NHWC : KILN_CONV_NCHW);
    conv.params.algo = (kiln_conv_algo)test->op;
    conv.params.relu = test->index % 3 == 2;
    if (conv.params.algo == KILN_CONV_CLBLAST)
        KILN_TRY(kn_clblast_check(kiln_queue_context(test->queue)));
    if (!applies(conv.params.algo, size))
        return KILN_OK;
    kn_case_describe(test, "%s %s with filters %s, stride %d, dilation %d", test->index % 2 ? "NHWC" : "NCHW",
                     kn_shape_of(&conv.in).text, kn_shape_of(&conv.filters).text, (int)size->stride,
                     (int)size->dilation);
    kn_array out;
    kn_expected *expected = NULL;
    KILN_TRY(convolve(test, &out, &conv));
    KILN_TRY(kn_array_download(test, &out));
    KILN_TRY(KN_CASE_NEW(test, expected, out.count));
    kn_conv_reference(expected, &conv);
    for (size_t i = 0; i < out.count; i++)
        kn_expect_element(test, "element", &out, i, expected[i]);
    return KILN_OK;
}

static kiln_status tune(kiln_queue *queue, kiln_findings **findings, size_t problem, const kiln_find_params *params)
{
    const kn_conv_operands conv = describe(&tuned_layers[problem], KILN_F32, KILN_CONV_NCHW);
    return kiln_conv2d_find(queue, findings, &conv.in, &conv.filters, &conv.params, params);
}

#define CASES (2 * KN_COUNT_OF(tested_layers))
#define TYPES (KN_TYPE_BIT(KILN_F16) | KN_TYPE_BIT(KILN_F32))

static const kn_selftest_check checks[] = {{"conv-direct", check_conv, CASES, KILN_CONV_DIRECT, TYPES},
                                           {"conv-implicit-gemm", check_conv, CASES, KILN_CONV_IMPLICIT_GEMM, TYPES},
                                           {"conv-im2col", check_conv, CASES, KILN_CONV_IM2COL, TYPES},
                                           {"conv-winograd", check_conv, CASES, KILN_CONV_WINOGRAD, TYPES},
                                           {"conv-clblast", check_conv, CASES, KILN_CONV_CLBLAST, TYPES}};

static const kn_op_program programs[] = {
    {.op = "conv2d", .builtin = &kn_conv_winograd_program},
    {.op = "conv2d", .builtin = &kn_conv_direct_program, .callee = {"convert", KILN_F32}},
    {.op = "conv2d", .builtin = &kn_conv_patches_program, .callee = {"matmul", KILN_F32}}};

const kn_op kn_conv_op = {
    programs, KN_COUNT_OF(programs), checks, KN_COUNT_OF(checks), {tune, KN_COUNT_OF(tuned_layers), true}};
