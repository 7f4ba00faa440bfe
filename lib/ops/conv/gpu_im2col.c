/* im2col in the gpu family: a chunk of pixels at a time is spread into patches, and multiplied by the filters. Of the
 * methods with full maths only this one has a workspace, and so can split the depth of a small output. */
#include "ops/conv/conv.h"
#include "ops/matmul/gpu.h"

#include "conv/layout_gpu.h"

enum {
    CHUNK_FLOATS = 1 << 23, /* A chunk of this size fills a GPU. */
    CHUNK_UNIT = 128        /* This many pixels are whole tasks of the product, in every tile configuration. */
};

/* The whole output decides this, so that no result depends on the chunks. */
static uint32_t parts_for(const kn_conv_job *job)
{
    const conv_shape *shape = &job->shape;
    const kn_gemm_size size = {kn_conv_pixels(shape), shape->out_channels, kn_conv_depth(shape)};
    return kn_gemm_parts(kiln_context_device(job->context), size, shape->groups);
}

/* Fewer floats or pixels never give a larger chunk, so a run stays within the workspace whatever its slice. */
static conv_patches largest_chunk(const conv_shape *shape, uint32_t parts, uint64_t floats)
{
    uint64_t depth = kn_round_up(kn_conv_depth(shape), GEMM_GPU_DEPTH_STEP);
    uint64_t most = KN_MAX(floats / (depth + (uint64_t)parts * shape->out_channels) / shape->groups, 1);
    uint64_t pixels = KN_MIN(most > CHUNK_UNIT ? most - most % CHUNK_UNIT : most, kn_conv_pixels(shape));
    uint64_t pitch = kn_round_up(pixels, CONV_PATCH_STRIP);
    return (conv_patches){.sums = pitch * shape->groups * depth,
                          .pixels = (uint32_t)pixels,
                          .pitch = (uint32_t)pitch,
                          .depth = (uint32_t)depth,
                          .parts = parts};
}

static kiln_status measure(kn_conv_needs *needs, const kn_conv_job *job)
{
    conv_patches chunk = largest_chunk(&job->shape, parts_for(job), CHUNK_FLOATS);
    uint64_t floats = chunk.sums + (uint64_t)chunk.parts * chunk.pixels * job->shape.groups * job->shape.out_channels;
    *needs = (kn_conv_needs){kn_saturating_mul(floats, sizeof(float)), KN_CONV_PACK_GROUPS};
    return KILN_OK;
}

static kiln_status prepare(kn_conv_job *job)
{
    conv_patches chunk = largest_chunk(&job->shape, parts_for(job), CHUNK_FLOATS);
    job->parts = chunk.parts;
    const kn_gemm_size size = {chunk.pixels, job->shape.out_channels, chunk.depth};
    return kn_gemm_kernels_get(&job->product, job->kernels.queue, size, (uint64_t)job->shape.groups * chunk.parts,
                               NULL);
}

static kiln_status multiply(const kn_conv_job *job, conv_patches chunk)
{
    const conv_shape *shape = &job->shape;
    int64_t channels = (int64_t)shape->groups * shape->out_channels;
    int64_t step = (int64_t)chunk.pitch * chunk.depth;
    kn_gemm_products products = {
        .out = job->workspace,
        .left = job->workspace,
        .right = job->filters,
        .count = shape->groups,
        .launch = {.out = {(int64_t)chunk.sums, channels, 1, chunk.pixels, shape->out_channels},
                   .out_step = shape->out_channels,
                   .part_step = chunk.pixels * channels,
                   .left = conv_has_channels_last(shape->in) ? kn_gemm_packed(chunk.depth, 1, step)
                                                             : kn_gemm_packed(1, chunk.pitch, step),
                   .right = kn_gemm_panels(shape->out_channels, chunk.depth),
                   .depth = chunk.depth,
                   .parts = chunk.parts,
                   .alpha = 1}};
    if (!conv_has_channels_last(shape->out)) {
        products.launch.out.row_stride = 1;
        products.launch.out.column_stride = chunk.pixels;
        products.launch.out_step *= chunk.pixels;
        kn_gemm_transpose(&products);
    }
    return kn_gemm_launch(&job->product, &products);
}

static kiln_status run_chunk(const kn_conv_job *job, conv_patches chunk)
{
    const conv_shape *shape = &job->shape;
    uint64_t strips = (uint64_t)shape->groups * chunk.pitch * chunk.depth / CONV_PATCH_STRIP;
    uint64_t outputs = (uint64_t)shape->groups * shape->out_channels * chunk.pixels;
    KILN_TRY(KN_LAUNCH(&job->kernels, "conv_spread", kn_divide_up(strips, job->kernels.group),
                       kiln_arg_buffer(job->workspace), kiln_arg_buffer(job->in), KN_ARG_STRUCT(*shape),
                       KN_ARG_STRUCT(chunk)));
    KILN_TRY(multiply(job, chunk));
    return KN_LAUNCH(&job->kernels, "conv_finish", kn_divide_up(outputs, job->kernels.group), kiln_arg_buffer(job->out),
                     kiln_arg_buffer(job->workspace), kiln_arg_buffer(job->bias), KN_ARG_STRUCT(*shape),
                     KN_ARG_STRUCT(chunk));
}

static kiln_status run(const kn_conv_job *job)
{
    uint32_t pixels = (uint32_t)kn_conv_pixels(&job->shape);
    conv_patches chunk = largest_chunk(&job->shape, job->parts, KN_MIN(CHUNK_FLOATS, job->kernels.slice_elements));
    for (; chunk.first < pixels; chunk.first += chunk.pixels) {
        chunk.pixels = KN_MIN(chunk.pixels, pixels - chunk.first);
        chunk.pitch = (uint32_t)kn_round_up(chunk.pixels, CONV_PATCH_STRIP);
        KILN_TRY(run_chunk(job, chunk));
    }
    return KILN_OK;
}

const kn_conv_method kn_conv_gpu_im2col = {&kn_conv_patches_program, measure, prepare, run};
