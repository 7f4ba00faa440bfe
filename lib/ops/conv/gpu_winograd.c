/* Winograd in the gpu family: a chunk of tiles at a time is transformed, multiplied by the filters at each point, and
 * transformed back. */
#include "ops/conv/conv.h"
#include "ops/matmul/gpu.h"

#include "conv/layout_gpu.h"

enum {
    CHUNK_FLOATS = 1 << 23, /* A chunk of this size fills a GPU. */
    CHUNK_UNIT = 128,       /* This many tiles are whole tasks of the product, in every tile configuration. */
    PLANAR_RUN = 16         /* This is one cache line of channels. */
};

/* Fewer floats or tiles never give a larger chunk, so a run stays within the workspace whatever its slice. */
static conv_tiles largest_chunk(const conv_shape *shape, uint64_t floats)
{
    uint64_t operands = (uint64_t)shape->groups * WINOGRAD_POINTS;
    uint64_t depth = kn_round_up(shape->in_channels, GEMM_GPU_DEPTH_STEP);
    uint64_t pitch = kn_round_up(shape->out_channels, 4);
    uint64_t most = KN_MAX(floats / (depth + pitch) / operands, 1);
    uint64_t count = KN_MIN(most > CHUNK_UNIT ? most - most % CHUNK_UNIT : most, kn_conv_winograd_tiles(shape));
    return (conv_tiles){
        .sums = operands * count * depth, .count = (uint32_t)count, .depth = (uint32_t)depth, .pitch = (uint32_t)pitch};
}

static kiln_status measure(kn_conv_needs *needs, const kn_conv_job *job)
{
    conv_tiles chunk = largest_chunk(&job->shape, CHUNK_FLOATS);
    uint64_t floats = chunk.sums + chunk.sums / chunk.depth * chunk.pitch;
    *needs = (kn_conv_needs){floats * sizeof(float), KN_CONV_PACK_WINOGRAD};
    return KILN_OK;
}

static kiln_status prepare(kn_conv_job *job)
{
    conv_tiles chunk = largest_chunk(&job->shape, CHUNK_FLOATS);
    const kn_gemm_size size = {chunk.count, job->shape.out_channels, chunk.depth};
    return kn_gemm_kernels_get(&job->product, job->kernels.queue, size, (uint64_t)job->shape.groups * WINOGRAD_POINTS,
                               NULL);
}

/* Sets the run for a pass over this view, with this many channels to a group, and gives the work-groups. */
static uint64_t plan_pass(conv_tiles *chunk, const kn_conv_job *job, conv_view view, uint32_t channels)
{
    uint32_t all = job->shape.groups * channels;
    chunk->run = conv_has_channels_last(view) ? all : KN_MIN(all, PLANAR_RUN);
    return kn_divide_up(kn_round_up(all, chunk->run) * chunk->count, job->kernels.group);
}

static kiln_status multiply(const kn_conv_job *job, conv_tiles chunk)
{
    const conv_shape *shape = &job->shape;
    const kn_gemm_products products = {
        .out = job->workspace,
        .left = job->workspace,
        .right = job->filters,
        .count = shape->groups * WINOGRAD_POINTS,
        .launch = {.out = {(int64_t)chunk.sums, chunk.pitch, 1, chunk.count, shape->out_channels},
                   .out_step = (int64_t)chunk.count * chunk.pitch,
                   .left = kn_gemm_packed(chunk.depth, 1, (int64_t)chunk.count * chunk.depth),
                   .right = kn_gemm_panels(shape->out_channels, chunk.depth),
                   .depth = chunk.depth,
                   .parts = 1,
                   .alpha = 1}};
    return kn_gemm_launch(&job->product, &products);
}

static kiln_status run_chunk(const kn_conv_job *job, conv_tiles chunk)
{
    const conv_shape *shape = &job->shape;
    uint64_t groups = plan_pass(&chunk, job, shape->in, chunk.depth);
    KILN_TRY(KN_LAUNCH(&job->kernels, "conv_transform_inputs", groups, kiln_arg_buffer(job->workspace),
                       kiln_arg_buffer(job->in), KN_ARG_STRUCT(*shape), KN_ARG_STRUCT(chunk)));
    KILN_TRY(multiply(job, chunk));
    groups = plan_pass(&chunk, job, shape->out, shape->out_channels);
    return KN_LAUNCH(&job->kernels, "conv_transform_sums", groups, kiln_arg_buffer(job->out),
                     kiln_arg_buffer(job->workspace), kiln_arg_buffer(job->bias), KN_ARG_STRUCT(*shape),
                     KN_ARG_STRUCT(chunk));
}

static kiln_status run(const kn_conv_job *job)
{
    uint32_t tiles = (uint32_t)kn_conv_winograd_tiles(&job->shape);
    conv_tiles chunk = largest_chunk(&job->shape, KN_MIN(CHUNK_FLOATS, job->kernels.slice_elements));
    for (; chunk.first < tiles; chunk.first += chunk.count) {
        chunk.count = KN_MIN(chunk.count, tiles - chunk.first);
        KILN_TRY(run_chunk(job, chunk));
    }
    return KILN_OK;
}

const kn_conv_method kn_conv_gpu_winograd = {&kn_conv_winograd_program, measure, prepare, run};
