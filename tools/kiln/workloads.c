#include "workloads.h"

#include <kiln/ops.h>

extern const kiln_source cli_bench_cl;
static const kn_builtin limits_program = {&cli_bench_cl, &cli_bench_cl, &kn_plain_flavor, 1};

enum {
    BASE_ELEMENTS = 1 << 24,
    CPU_STEPS = 4096,
    GPU_READ_STEPS = 4,
    FMA_CHAINS = 12, /* as in bench.cl */
    FMA_STEPS = 4096,
    FMA_GROUPS_PER_UNIT = 256,
    MATMUL_ROWS = 960,
    MATMUL_DEPTH = 784
};

static kiln_status fill_uniformly(const cli_bench_data *data, kiln_buffer *buffer, uint32_t state)
{
    void *mapped = NULL;
    KN_TRY(kiln_map(data->queue, &mapped, buffer, 0, kiln_buffer_size(buffer), KILN_ACCESS_OVERWRITE));
    for (int64_t i = 0; i < data->elements; i++) {
        state = state * 1664525 + 1013904223;
        ((float *)mapped)[i] = (float)(state >> 8) * 0x1p-21f - 4;
    }
    return kiln_unmap(data->queue, &mapped, buffer);
}

kiln_status cli_bench_data_create(cli_bench_data *data, kiln_context *context, int64_t scale)
{
    *data = (cli_bench_data){.queue = kiln_default_queue(context), .elements = scale * BASE_ELEMENTS};
    uint64_t bytes = (uint64_t)data->elements * sizeof(float);
    KN_TRY(kiln_buffer_create(context, &data->a, bytes, NULL));
    KN_TRY(kiln_buffer_create(context, &data->b, bytes, NULL));
    KN_TRY(kiln_buffer_create(context, &data->out, bytes, NULL));
    KN_TRY(fill_uniformly(data, data->a, 1));
    KN_TRY(fill_uniformly(data, data->b, 2));
    return kn_kernels_get(&data->limits, data->queue, &limits_program, 0);
}

static uint64_t lanes_of_group(const kn_kernels *kernels)
{
    return kernels->gpu ? 4 * kernels->group : kernels->vector_width;
}

static kiln_status sweep(const cli_bench_data *data, const char *kernel, uint32_t gpu_steps)
{
    uint32_t steps = data->limits.gpu ? gpu_steps : CPU_STEPS;
    return KN_LAUNCH(&data->limits, kernel, (uint64_t)data->elements / lanes_of_group(&data->limits) / steps,
                     kiln_arg_buffer(data->out), kiln_arg_buffer(data->a), kiln_arg_u32(steps));
}

static double bytes_of(const cli_bench_data *data, int passes)
{
    return (double)data->elements * sizeof(float) * passes;
}

static kiln_status run_copy(const cli_bench_data *data, int64_t extent, double *work)
{
    (void)extent;
    *work = bytes_of(data, 2);
    return sweep(data, "bench_copy", 1);
}

static kiln_status run_read(const cli_bench_data *data, int64_t extent, double *work)
{
    (void)extent;
    *work = bytes_of(data, 1);
    return sweep(data, "bench_read", GPU_READ_STEPS);
}

static kiln_status run_fma(const cli_bench_data *data, int64_t extent, double *work)
{
    (void)extent;
    uint64_t groups = (uint64_t)data->limits.compute_units * (data->limits.gpu ? 8 : FMA_GROUPS_PER_UNIT);
    *work = 2.0 * FMA_CHAINS * FMA_STEPS * (double)(groups * lanes_of_group(&data->limits));
    return KN_LAUNCH(&data->limits, "bench_fma", groups, kiln_arg_buffer(data->out), kiln_arg_buffer(data->a),
                     kiln_arg_u32(FMA_STEPS));
}

static kiln_tensor matrix(kiln_buffer *buffer, int64_t rows, int64_t columns)
{
    return kiln_tensor_dense(buffer, KILN_F32, 2, (int64_t[]){rows, columns});
}

static kiln_tensor rows_of(const cli_bench_data *data, kiln_buffer *buffer, int64_t length)
{
    return matrix(buffer, data->elements / length, length);
}

static kiln_status run_max(const cli_bench_data *data, int64_t extent, double *work)
{
    const kiln_tensor out = rows_of(data, data->out, extent);
    const kiln_tensor a = rows_of(data, data->a, extent);
    const kiln_tensor b = rows_of(data, data->b, extent);
    *work = bytes_of(data, 3);
    return kiln_elementwise(data->queue, &out, &a, &b, KILN_OP_MAX);
}

static kiln_status run_softmax(const cli_bench_data *data, int64_t extent, double *work)
{
    const kiln_tensor out = rows_of(data, data->out, extent);
    const kiln_tensor in = rows_of(data, data->a, extent);
    *work = bytes_of(data, 2);
    return kiln_softmax(data->queue, &out, &in, -1, 0);
}

static kiln_status run_softmax_columns(const cli_bench_data *data, int64_t extent, double *work)
{
    const kiln_tensor out = rows_of(data, data->out, extent);
    const kiln_tensor in = rows_of(data, data->a, extent);
    *work = bytes_of(data, 2);
    return kiln_softmax(data->queue, &out, &in, 0, 0);
}

static kiln_status count_in_range(const cli_bench_data *data, int64_t bins, double high, double *work)
{
    const kiln_tensor counts = kiln_tensor_dense(data->out, KILN_I64, 1, &bins);
    const kiln_tensor in = rows_of(data, data->a, 1);
    kiln_histogram_params params = KILN_HISTOGRAM_PARAMS_INIT;
    params.range = KILN_RANGE_GIVEN;
    params.low = -4;
    params.high = high;
    *work = bytes_of(data, 1);
    return kiln_histogram(data->queue, &counts, &in, &params);
}

static kiln_status run_histogram(const cli_bench_data *data, int64_t extent, double *work)
{
    return count_in_range(data, extent, 4, work);
}

static kiln_status run_histogram_one_bin(const cli_bench_data *data, int64_t extent, double *work)
{
    return count_in_range(data, extent, -4 + 8 * (double)extent, work);
}

static kiln_status run_matmul(const cli_bench_data *data, int64_t extent, double *work)
{
    int64_t rows = MATMUL_ROWS * (data->elements / BASE_ELEMENTS);
    const kiln_tensor out = matrix(data->out, rows, extent);
    const kiln_tensor a = matrix(data->a, rows, MATMUL_DEPTH);
    const kiln_tensor b = matrix(data->b, MATMUL_DEPTH, extent);
    *work = 2.0 * (double)(rows * extent * MATMUL_DEPTH);
    return kiln_matmul(data->queue, &out, &a, &b, NULL);
}

const cli_workload cli_workloads[] = {
    [CLI_COPY_LIMIT] = {"copy", CLI_COPY_LIMIT, 0, run_copy},
    [CLI_READ_LIMIT] = {"read", CLI_READ_LIMIT, 0, run_read},
    [CLI_FMA_LIMIT] = {"fma", CLI_FMA_LIMIT, 0, run_fma},
    {"max", CLI_COPY_LIMIT, 4096, run_max},
    {"softmax", CLI_COPY_LIMIT, 4096, run_softmax},
    {"softmax-short", CLI_COPY_LIMIT, 16, run_softmax},
    {"softmax-long", CLI_COPY_LIMIT, 131072, run_softmax},
    {"softmax-columns", CLI_COPY_LIMIT, 4096, run_softmax_columns},
    {"histogram", CLI_READ_LIMIT, 256, run_histogram},
    {"histogram-one-bin", CLI_READ_LIMIT, 256, run_histogram_one_bin},
    {"matmul", CLI_FMA_LIMIT, 8192, run_matmul},
    {0},
};
