#include "workloads.h"

#include "base/error.h"

#include <kiln/ops.h>

extern const kiln_source cli_bench_cl;

enum {
    BASE_ELEMENTS = 1 << 24,
    CPU_STEPS = 4096,
    GPU_READ_STEPS = 4,
    FMA_CHAINS = 12, /* This must match bench.cl. */
    FMA_STEPS = 4096,
    FMA_GROUPS_PER_UNIT = 256,
    CONV_BATCH = 8
};

/* A workload's layout says what is broadcast, or what each result is reduced over. */
enum {
    WHOLE,
    SCALAR,
    ROW,
    COLUMN,
    TRANSPOSED
};

static kiln_status fill_uniformly(const cli_bench_data *data, kiln_buffer *buffer, uint32_t state)
{
    void *mapped = NULL;
    KILN_TRY(kiln_map(data->queue, &mapped, buffer, 0, kiln_buffer_size(buffer), KILN_ACCESS_OVERWRITE));
    for (int64_t i = 0; i < data->elements; i++) {
        state = state * 1664525 + 1013904223;
        ((float *)mapped)[i] = (float)(state >> 8) * 0x1p-21f - 4;
    }
    return kiln_unmap(data->queue, &mapped, buffer);
}

/* Builds bench.cl with the defines that the ops get. A kernel's own limit on its group shows only once it is built. */
static kiln_status build_limits(cli_bench_data *data, kiln_context *context)
{
    const kiln_device_info *device = kiln_context_device(context);
    const kiln_launch_hints *hints = kiln_context_hints(context);
    data->gpu = hints->family == KILN_FAMILY_GPU;
    if (!data->gpu && device->loop_cap)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "the cpu kernels need longer loops than the driver runs");
    bool slow_fma = !device->has_fma;
    for (uint32_t group = data->gpu ? hints->group_size : 1;; group = group > 16 ? group / 4 : 1) {
        char options[64];
        snprintf(options, sizeof options, "-w -D%s=%u%s", data->gpu ? "GROUP" : "VEC",
                 (unsigned)(data->gpu ? group : hints->vector_width), slow_fma ? " -DSLOW_FMA" : "");
        kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
        params.options = options;
        params.group[0] = data->group = group;
        data->group_floats = data->gpu ? 4 * group : hints->vector_width;
        kiln_status status = kiln_program_get(context, &data->limits, &cli_bench_cl, &params);
        bool too_large =
            status == KILN_OK ? group > kiln_program_max_group_size(data->limits) : status == KILN_ERR_BUILD_FAILED;
        if (!too_large || group == 1)
            return status;
    }
}

kiln_status cli_bench_data_create(cli_bench_data *data, kiln_context *context, int64_t scale)
{
    kiln_buffer_destroy(&data->a);
    kiln_buffer_destroy(&data->b);
    kiln_buffer_destroy(&data->out);
    *data = (cli_bench_data){.queue = kiln_default_queue(context), .elements = scale * BASE_ELEMENTS};
    uint64_t bytes = (uint64_t)data->elements * sizeof(float);
    KILN_TRY(kiln_buffer_create(context, &data->a, bytes, NULL));
    KILN_TRY(kiln_buffer_create(context, &data->b, bytes, NULL));
    KILN_TRY(kiln_buffer_create(context, &data->out, bytes, NULL));
    KILN_TRY(fill_uniformly(data, data->a, 1));
    KILN_TRY(fill_uniformly(data, data->b, 2));
    return build_limits(data, context);
}

static kiln_status launch_limit(const cli_bench_data *data, const char *name, uint64_t groups, uint32_t steps)
{
    kiln_kernel *kernel = NULL;
    KILN_TRY(kiln_program_kernel(data->limits, &kernel, name));
    const kiln_arg args[] = {kiln_arg_buffer(data->out), kiln_arg_buffer(data->a), kiln_arg_u32(steps)};
    return kiln_launch(data->queue, kernel, kiln_range_groups(groups, data->group), args, 3);
}

static double bytes_of(const cli_bench_data *data, int passes)
{
    return (double)data->elements * sizeof(float) * passes;
}

/* Measures one of the two limits on memory: a copy, or a read. */
static kiln_status run_sweep(cli_bench_data *data, const cli_workload *workload, double *work)
{
    bool copies = workload->limit == CLI_COPY_LIMIT;
    uint32_t steps = !data->gpu ? CPU_STEPS : copies ? 1 : GPU_READ_STEPS;
    *work = bytes_of(data, copies ? 2 : 1);
    return launch_limit(data, copies ? "bench_copy" : "bench_read",
                        (uint64_t)data->elements / data->group_floats / steps, steps);
}

static kiln_status run_fma(cli_bench_data *data, const cli_workload *workload, double *work)
{
    (void)workload;
    uint64_t units = kiln_context_device(kiln_queue_context(data->queue))->compute_units;
    uint64_t groups = units * (data->gpu ? 8 : FMA_GROUPS_PER_UNIT);
    *work = 2.0 * FMA_CHAINS * FMA_STEPS * (double)(groups * data->group_floats);
    return launch_limit(data, "bench_fma", groups, FMA_STEPS);
}

static kiln_tensor matrix(kiln_buffer *buffer, kiln_type type, int64_t rows, int64_t columns)
{
    return kiln_tensor_dense(buffer, type, 2, (int64_t[]){rows, columns});
}

/* Gives a matrix of as many of the workload's rows as the buffer holds. */
static kiln_tensor rows_in(kiln_buffer *buffer, const cli_workload *workload)
{
    int64_t elements = (int64_t)(kiln_buffer_size(buffer) / kiln_type_size(workload->type));
    return matrix(buffer, workload->type, elements / workload->extent, workload->extent);
}

static kiln_status run_elementwise(cli_bench_data *data, const cli_workload *workload, double *work)
{
    const kiln_tensor out = rows_in(data->out, workload);
    const kiln_tensor a = rows_in(data->a, workload);
    int layout = workload->layout;
    kiln_tensor b = matrix(data->b, workload->type, layout == SCALAR || layout == ROW ? 1 : a.shape[0],
                           layout == SCALAR || layout == COLUMN ? 1 : a.shape[1]);
    if (layout == TRANSPOSED)
        memcpy(b.strides, (int64_t[]){1, b.shape[0]}, 2 * sizeof *b.strides);
    *work = bytes_of(data, 2) + (double)(b.shape[0] * b.shape[1]) * (double)kiln_type_size(b.type);
    return kiln_elementwise(data->queue, &out, &a, &b, (kiln_elementwise_op)workload->op);
}

static kiln_status run_convert(cli_bench_data *data, const cli_workload *workload, double *work)
{
    const kiln_tensor out = matrix(data->out, workload->type, 1, data->elements);
    const kiln_tensor in = matrix(data->a, KILN_F32, 1, data->elements);
    *work = bytes_of(data, 1) + (double)data->elements * (double)kiln_type_size(out.type);
    return kiln_convert(data->queue, &out, &in);
}

static kiln_status run_reduce(cli_bench_data *data, const cli_workload *workload, double *work)
{
    const kiln_tensor in = rows_in(data->a, workload);
    kiln_reduce_params params = KILN_REDUCE_PARAMS_INIT;
    params.axis_count = workload->layout != WHOLE;
    params.axes = params.axis_count ? (int[]){workload->layout == ROW} : NULL;
    kiln_tensor out;
    KILN_TRY(kiln_reduce_check(NULL, &out, &in, (kiln_reduction)workload->op, &params));
    out.buffer = data->out;
    *work = bytes_of(data, 1);
    return kiln_reduce(data->queue, &out, &in, (kiln_reduction)workload->op, &params);
}

static kiln_status run_softmax(cli_bench_data *data, const cli_workload *workload, double *work)
{
    const kiln_tensor out = rows_in(data->out, workload);
    const kiln_tensor in = rows_in(data->a, workload);
    *work = bytes_of(data, 2);
    return kiln_softmax(data->queue, &out, &in, workload->layout == ROW, (unsigned)workload->op);
}

/* With the layout SCALAR, the first bin spans all the data. */
static kiln_status run_histogram(cli_bench_data *data, const cli_workload *workload, double *work)
{
    const kiln_tensor counts = kiln_tensor_dense(data->out, KILN_I64, 1, &workload->extent);
    const kiln_tensor in = rows_in(data->a, workload);
    kiln_histogram_params params = KILN_HISTOGRAM_PARAMS_INIT;
    params.range = KILN_HISTOGRAM_RANGE_GIVEN;
    params.low = -4;
    params.high = -4 + 8 * (double)(workload->layout == SCALAR ? workload->extent : 1);
    *work = bytes_of(data, 1);
    return kiln_histogram(data->queue, &counts, &in, &params);
}

/* A histogram takes a second pass over the data. */
static kiln_status run_stats(cli_bench_data *data, const cli_workload *workload, double *work)
{
    const kiln_tensor summary = kiln_tensor_dense(data->out, KILN_F64, 1, (int64_t[]){KILN_SUMMARY_LENGTH});
    const kiln_tensor in = matrix(data->a, KILN_F32, 1, data->elements);
    kiln_tensor counts = kiln_tensor_dense(data->out, KILN_I64, 1, &workload->extent);
    counts.offset = KILN_SUMMARY_LENGTH;
    kiln_stats_params params = KILN_STATS_PARAMS_INIT;
    params.counts = workload->extent ? &counts : NULL;
    *work = bytes_of(data, params.counts ? 2 : 1);
    return kiln_stats(data->queue, &summary, &in, &params);
}

/* Each lists its rows, depth and columns, and which of the three grows with the scale. */
static const struct product {
    int64_t extents[3];
    int scaled;
} products[] = {{{960, 784, 8192}, 0}, {{4096, 4096, 1}, 0}, {{1, 4096, 4096}, 2},   {{4096, 4096, 16}, 0},
                {{64, 262144, 64}, 1}, {{4, 4194304, 4}, 1}, {{4096, 4096, 4096}, 0}};

/* A product that memory limits counts the bytes of its inputs. */
static kiln_status run_matmul(cli_bench_data *data, const cli_workload *workload, double *work)
{
    struct product product = products[workload->op];
    product.extents[product.scaled] *= data->elements / BASE_ELEMENTS;
    int64_t rows = product.extents[0];
    int64_t depth = product.extents[1];
    int64_t columns = product.extents[2];
    const kiln_tensor out = matrix(data->out, KILN_F32, rows, columns);
    const kiln_tensor a = matrix(data->a, KILN_F32, rows, depth);
    const kiln_tensor b = matrix(data->b, KILN_F32, depth, columns);
    *work = workload->limit == CLI_FMA_LIMIT ? 2.0 * (double)(rows * depth * columns)
                                             : (double)((rows + columns) * depth) * sizeof(float);
    return kiln_matmul(data->queue, &out, &a, &b, NULL);
}

typedef struct conv_layer {
    int64_t channels;
    int64_t outputs;
    int64_t image;
    int64_t filter;
    int64_t stride;
    bool relaxed;
} conv_layer;

static const conv_layer conv_layers[] = {{64, 64, 56, 3, 1, false},  {256, 256, 14, 3, 1, false},
                                         {256, 64, 56, 1, 1, false}, {3, 64, 224, 7, 2, false},
                                         {64, 64, 56, 3, 1, true},   {256, 256, 14, 3, 1, true}};

static kiln_status plan_conv(cli_bench_data *data, const conv_layer *layer, const kiln_tensor *in,
                             kiln_conv_layout layout)
{
    const kiln_tensor filters = kiln_tensor_dense(
        data->b, KILN_F32, 4, (int64_t[]){layer->outputs, layer->channels, layer->filter, layer->filter});
    kiln_conv_params params = KILN_CONV_PARAMS_INIT;
    params.layout = layout;
    params.relaxed = layer->relaxed;
    params.stride[0] = params.stride[1] = layer->stride;
    for (int side = 0; side < 4; side++)
        params.pad[side] = layer->filter / 2;
    return kiln_conv_plan_create(data->queue, &data->plan, in, &filters, NULL, &params);
}

/* The work counts the operations of a direct convolution, so Winograd can exceed the limit. */
static kiln_status run_conv(cli_bench_data *data, const cli_workload *workload, double *work)
{
    const conv_layer *layer = &conv_layers[workload->op];
    int64_t shape[] = {CONV_BATCH * (data->elements / BASE_ELEMENTS), layer->image, layer->image, layer->image};
    shape[workload->layout == KILN_CONV_NHWC ? 3 : 1] = layer->channels;
    const kiln_tensor in = kiln_tensor_dense(data->a, KILN_F32, 4, shape);
    if (!data->plan)
        KILN_TRY(plan_conv(data, layer, &in, (kiln_conv_layout)workload->layout));
    kiln_tensor out = kiln_conv_plan_describe(data->plan)->out;
    out.buffer = data->out;
    *work = 2.0 * (double)(out.shape[0] * out.strides[0]) * (double)(layer->channels * layer->filter * layer->filter);
    return kiln_conv_plan_run(data->queue, data->plan, &out, &in, NULL);
}

#define COPY CLI_COPY_LIMIT
#define READ CLI_READ_LIMIT
#define FMA CLI_FMA_LIMIT

const cli_workload cli_workloads[] = {
    [COPY] = {"copy", "a limit: bytes read and written", run_sweep, 0, COPY, 0, 0, KILN_F32},
    [READ] = {"read", "a limit", run_sweep, 0, READ, 0, 0, KILN_F32},
    [FMA] = {"fma", "a limit", run_fma, 0, FMA, 0, 0, KILN_F32},
    {"max", "of two matrices", run_elementwise, 4096, COPY, KILN_OP_MAX, WHOLE, KILN_F32},
    {"max-scalar", "with one number", run_elementwise, 4096, COPY, KILN_OP_MAX, SCALAR, KILN_F32},
    {"max-row", "with one row of 4096", run_elementwise, 4096, COPY, KILN_OP_MAX, ROW, KILN_F32},
    {"max-short-row", "with one row of 3", run_elementwise, 3, COPY, KILN_OP_MAX, ROW, KILN_F32},
    {"max-column", "with one column", run_elementwise, 4096, COPY, KILN_OP_MAX, COLUMN, KILN_F32},
    {"max-transposed", "with a transposed matrix", run_elementwise, 4096, COPY, KILN_OP_MAX, TRANSPOSED, KILN_F32},
    {"max-u8", "of two matrices of u8", run_elementwise, 4096, COPY, KILN_OP_MAX, WHOLE, KILN_U8},
    {"max-f16", "of two matrices of f16", run_elementwise, 4096, COPY, KILN_OP_MAX, WHOLE, KILN_F16},
    {"convert-f16", "from f32", run_convert, 0, COPY, 0, 0, KILN_F16},
    {"convert-u8", "from f32", run_convert, 0, COPY, 0, 0, KILN_U8},
    {"sum", "of all", run_reduce, 4096, READ, KILN_REDUCE_SUM, WHOLE, KILN_F32},
    {"sum-rows", "of each row of 4096", run_reduce, 4096, READ, KILN_REDUCE_SUM, ROW, KILN_F32},
    {"sum-short-rows", "of each row of 16", run_reduce, 16, READ, KILN_REDUCE_SUM, ROW, KILN_F32},
    {"sum-tiny-rows", "of each row of 10", run_reduce, 10, READ, KILN_REDUCE_SUM, ROW, KILN_F32},
    {"sum-columns", "of each of 4096 columns", run_reduce, 4096, READ, KILN_REDUCE_SUM, COLUMN, KILN_F32},
    {"sum-few-columns", "of each of 3 columns", run_reduce, 3, READ, KILN_REDUCE_SUM, COLUMN, KILN_F32},
    {"sum-u8", "of all", run_reduce, 4096, READ, KILN_REDUCE_SUM, WHOLE, KILN_U8},
    {"reduce-max", "of all", run_reduce, 4096, READ, KILN_REDUCE_MAX, WHOLE, KILN_F32},
    {"argmax", "of all", run_reduce, 4096, READ, KILN_REDUCE_ARGMAX, WHOLE, KILN_F32},
    {"argmax-rows", "of each row of 4096", run_reduce, 4096, READ, KILN_REDUCE_ARGMAX, ROW, KILN_F32},
    {"argmax-columns", "of each of 4096 columns", run_reduce, 4096, READ, KILN_REDUCE_ARGMAX, COLUMN, KILN_F32},
    {"softmax", "rows of 4096", run_softmax, 4096, COPY, 0, ROW, KILN_F32},
    {"softmax-short", "rows of 16", run_softmax, 16, COPY, 0, ROW, KILN_F32},
    {"softmax-long", "rows of 131072", run_softmax, 131072, COPY, 0, ROW, KILN_F32},
    {"softmax-columns", "4096 columns", run_softmax, 4096, COPY, 0, COLUMN, KILN_F32},
    {"histogram", "256 bins", run_histogram, 256, READ, 0, WHOLE, KILN_F32},
    {"histogram-one-bin", "the same, with every value in one", run_histogram, 256, READ, 0, SCALAR, KILN_F32},
    {"stats", "mean, deviation, magnitude, range and 20 bins", run_stats, 20, READ, 0, 0, KILN_F32},
    {"stats-summary", "the same with no histogram", run_stats, 0, READ, 0, 0, KILN_F32},
    {"matmul", "960 x 784 by 784 x 8192", run_matmul, 0, FMA, 0, 0, KILN_F32},
    {"matmul-vector", "4096 x 4096 by a vector", run_matmul, 0, READ, 1, 0, KILN_F32},
    {"matmul-row", "a vector by 4096 x 4096", run_matmul, 0, READ, 2, 0, KILN_F32},
    {"matmul-thin", "4096 x 4096 by 4096 x 16", run_matmul, 0, READ, 3, 0, KILN_F32},
    {"matmul-deep", "64 x 262144 by 262144 x 64", run_matmul, 0, FMA, 4, 0, KILN_F32},
    {"matmul-deep-tiny", "4 x 4194304 by 4194304 x 4", run_matmul, 0, READ, 5, 0, KILN_F32},
    {"conv-3x3", "64 to 64 channels, 56 x 56, batch 8", run_conv, 0, FMA, 0, KILN_CONV_NCHW, KILN_F32},
    {"conv-3x3-nhwc", "the same, with channels last", run_conv, 0, FMA, 0, KILN_CONV_NHWC, KILN_F32},
    {"conv-3x3-deep", "256 to 256 channels, 14 x 14, batch 8", run_conv, 0, FMA, 1, KILN_CONV_NCHW, KILN_F32},
    {"conv-3x3-deep-nhwc", "the same, with channels last", run_conv, 0, FMA, 1, KILN_CONV_NHWC, KILN_F32},
    {"conv-1x1", "256 to 64 channels, 56 x 56, batch 8", run_conv, 0, FMA, 2, KILN_CONV_NCHW, KILN_F32},
    {"conv-1x1-nhwc", "the same, with channels last", run_conv, 0, FMA, 2, KILN_CONV_NHWC, KILN_F32},
    {"conv-7x7", "3 to 64 channels, 224 x 224, stride 2, batch 8", run_conv, 0, FMA, 3, KILN_CONV_NCHW, KILN_F32},
    {"conv-7x7-nhwc", "the same, with channels last", run_conv, 0, FMA, 3, KILN_CONV_NHWC, KILN_F32},
    {"relaxed-3x3", "conv-3x3 with relaxed maths", run_conv, 0, FMA, 4, KILN_CONV_NCHW, KILN_F32},
    {"relaxed-3x3-nhwc", "the same, with channels last", run_conv, 0, FMA, 4, KILN_CONV_NHWC, KILN_F32},
    {"relaxed-deep", "conv-3x3-deep with relaxed maths", run_conv, 0, FMA, 5, KILN_CONV_NCHW, KILN_F32},
    {"relaxed-deep-nhwc", "the same, with channels last", run_conv, 0, FMA, 5, KILN_CONV_NHWC, KILN_F32},
    {0},
};

const cli_workload cli_large_workloads[] = {
    {"matmul-square", "4096 x 4096 by 4096 x 4096", run_matmul, 0, FMA, 6, 0, KILN_F32},
    {0},
};
