/* im2col in the cpu family: a chunk of pixels at a time, spread into rows and multiplied by the filters. */
#include "ops/conv/conv.h"

#include "ops/matmul/gemm.h"

enum {
    CHUNK_FLOATS = 1 << 23, /* This bounds the workspace. */
    CHUNK_UNIT = 384        /* This many pixels are whole tasks of the product. */
};

static conv_chunk largest_chunk(const conv_shape *shape, uint64_t floats)
{
    uint64_t depth = kn_conv_depth(shape);
    uint64_t pixels = KN_MAX(floats / (depth + shape->out_channels) / shape->groups, 1);
    pixels = KN_MIN(pixels > CHUNK_UNIT ? pixels - pixels % CHUNK_UNIT : pixels, kn_conv_pixels(shape));
    return (conv_chunk){.sums = pixels * shape->groups * depth, .pixels = (uint32_t)pixels, .depth = (uint32_t)depth};
}

static kiln_status measure(kn_conv_needs *needs, const kn_conv_job *job)
{
    conv_chunk chunk = largest_chunk(&job->shape, CHUNK_FLOATS);
    uint64_t floats = chunk.sums + (uint64_t)chunk.pixels * job->shape.groups * job->shape.out_channels;
    *needs = (kn_conv_needs){kn_saturating_mul(floats, sizeof(float)), KN_CONV_PACK_GROUPS};
    return KILN_OK;
}

static kiln_status prepare(kn_conv_job *job)
{
    conv_chunk chunk = largest_chunk(&job->shape, CHUNK_FLOATS);
    const kn_gemm_size size = {chunk.pixels, job->shape.out_channels, chunk.depth};
    return kn_gemm_kernels_get(&job->product, job->kernels.queue, size, job->shape.groups, NULL);
}

static kiln_status run_chunk(const kn_conv_job *job, conv_chunk chunk)
{
    const conv_shape *shape = &job->shape;
    uint64_t tasks = kn_divide_up(chunk.pixels, CONV_CHUNK_PIXELS) * shape->groups;
    uint64_t columns = kn_round_up(shape->out_channels, kn_gemm_shape_for(&job->product).panel);
    const gemm_batch batch = {.out = {(int64_t)chunk.sums, (int64_t)shape->groups * shape->out_channels, 1,
                                      chunk.pixels, shape->out_channels},
                              .out_step = shape->out_channels,
                              .left_stride = chunk.depth,
                              .left_step = (int64_t)chunk.pixels * chunk.depth,
                              .right_step = (int64_t)columns * chunk.depth,
                              .depth = chunk.depth,
                              .count = shape->groups,
                              .alpha = 1};
    KILN_TRY(KN_LAUNCH(&job->kernels, "conv_spread", tasks, kiln_arg_buffer(job->workspace), kiln_arg_buffer(job->in),
                       KN_ARG_STRUCT(*shape), KN_ARG_STRUCT(chunk)));
    KILN_TRY(kn_gemm_multiply(&job->product, job->workspace, job->workspace, job->filters, &batch));
    return KN_LAUNCH(&job->kernels, "conv_finish", tasks, kiln_arg_buffer(job->out), kiln_arg_buffer(job->workspace),
                     kiln_arg_buffer(job->bias), KN_ARG_STRUCT(*shape), KN_ARG_STRUCT(chunk));
}

static kiln_status run(const kn_conv_job *job)
{
    uint32_t pixels = (uint32_t)kn_conv_pixels(&job->shape);
    conv_chunk chunk = largest_chunk(&job->shape, KN_MIN(CHUNK_FLOATS, job->kernels.slice_elements));
    for (; chunk.first < pixels; chunk.first += chunk.pixels) {
        chunk.pixels = KN_MIN(chunk.pixels, pixels - chunk.first);
        KILN_TRY(run_chunk(job, chunk));
    }
    return KILN_OK;
}

const kn_conv_method kn_conv_cpu_im2col = {&kn_conv_patches_program, measure, prepare, run};
