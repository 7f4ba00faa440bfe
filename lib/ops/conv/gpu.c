/* The gpu family's methods of convolution that need no workspace, and its guess at the fastest method. */
#include "ops/matmul/gpu.h"
#include "ops/conv/conv.h"

#include "conv/layout_gpu.h"

enum {
    /* A work-item's loops take this many iterations if the compiler unrolls none of them. */
    ITERATIONS_PER_DEPTH = 48,
    FIXED_ITERATIONS = 1024,
    LONGEST_RUN = 256, /* The inputs of this many blocks are still cached when the next channels want them. */
    /* Below these, the transforms move more than the smaller product saves, or most of its tiles are empty. */
    WINOGRAD_LEAST_CHANNELS = 64,
    WINOGRAD_LEAST_TILES = 64,
    SPLIT_LEAST_DEPTH = 256,  /* A shallower layer ends sooner than im2col's two further launches would. */
    SPLIT_GREAT_DEPTH = 1024, /* From here on im2col wins even where half of the busy groups would run. */
    DIRECT_MOST_CHANNELS = 16 /* With more channels, implicit GEMM wins although its tile is part empty. */
};

/* All of a method's tasks. Each computes one block of pixels for one part of the output channels. */
typedef struct work {
    const char *kernel;
    uint32_t blocks;
    uint32_t parts;
    uint32_t longest_run;
    uint32_t task_outputs;
    uint32_t group_tasks;
    conv_blocks *shape_of_blocks; /* This is NULL if the kernel takes no such argument. */
} work;

static kn_slice work_of(const kn_conv_job *job, const work *all, uint64_t tasks)
{
    uint64_t outputs = tasks * all->task_outputs;
    return (kn_slice){outputs, outputs * kn_conv_depth(&job->shape)};
}

static kiln_status launch_grid(const kn_conv_job *job, const work *all, conv_grid grid)
{
    uint64_t runs = kn_divide_up(grid.blocks, all->longest_run);
    grid.run = (uint32_t)kn_divide_up(grid.blocks, runs);
    uint64_t groups = kn_divide_up(runs * grid.run * grid.parts, all->group_tasks);
    const kn_slice slice = work_of(job, all, (uint64_t)grid.blocks * grid.parts);
    if (!all->shape_of_blocks)
        return KN_LAUNCH_SLICE(&job->kernels, slice, all->kernel, groups, KN_CONV_ARGS(job), KN_ARG_STRUCT(grid));
    return KN_LAUNCH_SLICE(&job->kernels, slice, all->kernel, groups, KN_CONV_ARGS(job), KN_ARG_STRUCT(grid),
                           KN_ARG_STRUCT(*all->shape_of_blocks));
}

static kiln_status launch_in_slices(const kn_conv_job *job, const work *all)
{
    uint64_t groups = kn_divide_up((uint64_t)all->blocks * all->parts, all->group_tasks);
    uint64_t tasks =
        all->group_tasks * kn_gemm_groups_per_launch(&job->kernels, groups, work_of(job, all, all->group_tasks));
    uint32_t parts = (uint32_t)kn_even_share(all->parts, tasks);
    uint32_t blocks = (uint32_t)kn_even_share(all->blocks, kn_divide_up(tasks, parts));
    for (uint32_t block = 0; block < all->blocks; block += blocks)
        for (uint32_t part = 0; part < all->parts; part += parts)
            KILN_TRY(launch_grid(job, all,
                                 (conv_grid){.first_block = block,
                                             .blocks = KN_MIN(blocks, all->blocks - block),
                                             .first_part = part,
                                             .parts = KN_MIN(parts, all->parts - part)}));
    return KILN_OK;
}

static kiln_status check_iterations(kn_conv_job *job)
{
    return kn_check_iterations(&job->kernels, "conv2d",
                               ITERATIONS_PER_DEPTH * kn_conv_depth(&job->shape) + FIXED_ITERATIONS);
}

static bool goes_depthwise(const conv_shape *shape)
{
    return shape->in_channels == 1 && shape->out_channels < CONV_DIRECT_CHANNELS;
}

static kiln_status measure_direct(kn_conv_needs *needs, const kn_conv_job *job)
{
    *needs = (kn_conv_needs){0, goes_depthwise(&job->shape) ? KN_CONV_PACK_AS_ONE_GROUP : KN_CONV_PACK_GROUPS};
    return KILN_OK;
}

static conv_blocks block_geometry(const conv_shape *shape, uint32_t pixels)
{
    if (shape->y.out <= pixels / 2 && shape->x.out > shape->y.out) {
        uint32_t across = (uint32_t)kn_divide_up(shape->x.out, pixels);
        return (conv_blocks){.down = shape->y.out, .across = across, .height = 1, .step_across = across};
    }
    uint32_t down = (uint32_t)kn_divide_up(shape->y.out, pixels);
    return (conv_blocks){.down = down, .across = shape->x.out, .height = pixels, .step_down = 1};
}

/* A step may wrap round only where it leads past the output's edge, to a pixel that is not wanted. */
static conv_blocks cut_into_blocks(const conv_shape *shape, uint32_t pixels)
{
    conv_blocks blocks = block_geometry(shape, pixels);
    blocks.in_step_down = blocks.step_down * shape->y.stride;
    blocks.in_step_across = blocks.step_across * shape->x.stride;
    blocks.in_step =
        (int64_t)(blocks.in_step_down * (uint64_t)shape->in.row + blocks.in_step_across * (uint64_t)shape->in.column);
    blocks.out_step =
        (int64_t)(blocks.step_down * (uint64_t)shape->out.row + blocks.step_across * (uint64_t)shape->out.column);
    return blocks;
}

static kiln_status run_direct(const kn_conv_job *job)
{
    const conv_shape *shape = &job->shape;
    bool depthwise = goes_depthwise(shape);
    uint32_t pixels = depthwise ? CONV_DEPTHWISE_PIXELS : CONV_DIRECT_PIXELS;
    uint32_t channels = depthwise ? 1 : CONV_DIRECT_CHANNELS;
    conv_blocks blocks = cut_into_blocks(shape, pixels);
    const work all = {.kernel = depthwise ? "conv_depthwise" : "conv_direct",
                      .blocks = shape->images * blocks.down * blocks.across,
                      .parts = shape->groups * (uint32_t)kn_divide_up(shape->out_channels, channels),
                      .longest_run = conv_has_channels_last(shape->in) ? 1 : LONGEST_RUN,
                      .task_outputs = pixels * channels,
                      .group_tasks = job->kernels.group,
                      .shape_of_blocks = &blocks};
    return launch_in_slices(job, &all);
}

static kiln_status run_implicit(const kn_conv_job *job)
{
    const conv_shape *shape = &job->shape;
    uint32_t side = GEMM_GPU_SIDE(job->kernels.group);
    uint32_t pixels = side * CONV_ITEM_PIXELS;
    uint32_t channels = side * CONV_ITEM_CHANNELS;
    const work all = {.kernel = "conv_implicit",
                      .blocks = (uint32_t)kn_divide_up(kn_conv_pixels(shape), pixels),
                      .parts = shape->groups * (uint32_t)kn_divide_up(shape->out_channels, channels),
                      .longest_run = 1,
                      .task_outputs = pixels * channels,
                      .group_tasks = 1};
    return launch_in_slices(job, &all);
}

static bool winograd_pays(const kn_conv_job *job)
{
    const conv_shape *shape = &job->shape;
    return KN_MIN(shape->in_channels, shape->out_channels) >= WINOGRAD_LEAST_CHANNELS &&
           kn_conv_winograd_tiles(shape) >= WINOGRAD_LEAST_TILES && kn_conv_tiles_are_half_full(shape);
}

/* Gives about how many groups a method would launch, whose items each hold a block of this size. */
static uint64_t groups_of(const kn_conv_job *job, uint32_t item_pixels, uint32_t item_channels)
{
    const conv_shape *shape = &job->shape;
    uint64_t items = kn_divide_up(kn_conv_pixels(shape), item_pixels) * shape->groups *
                     kn_divide_up(shape->out_channels, item_channels);
    return items / kiln_context_hints(job->context)->group_size;
}

/* The guess rests on counts of loads and multiply-adds, and not on times from a GPU. */
static kiln_conv_algo guess(const kn_conv_job *job)
{
    const kiln_device_info *device = kiln_context_device(job->context);
    bool is_direct = job->shape.out_channels <= DIRECT_MOST_CHANNELS || kn_should_avoid_local_memory(device);
    uint64_t groups = is_direct ? groups_of(job, CONV_DIRECT_PIXELS, CONV_DIRECT_CHANNELS)
                                : groups_of(job, CONV_ITEM_PIXELS, CONV_ITEM_CHANNELS);
    uint64_t depth = kn_conv_depth(&job->shape);
    if (depth >= SPLIT_LEAST_DEPTH && groups * (depth >= SPLIT_GREAT_DEPTH ? 2 : 4) < kn_gemm_busy_groups(device))
        return KILN_CONV_IM2COL;
    return is_direct ? KILN_CONV_DIRECT : KILN_CONV_IMPLICIT_GEMM;
}

static const kn_conv_method direct = {&kn_conv_direct_program, measure_direct, check_iterations, run_direct};
static const kn_conv_method implicit = {&kn_conv_patches_program, NULL, check_iterations, run_implicit};

const kn_conv_family kn_conv_gpu_family = {{[KILN_CONV_DIRECT] = &direct,
                                            [KILN_CONV_IMPLICIT_GEMM] = &implicit,
                                            [KILN_CONV_IM2COL] = &kn_conv_gpu_im2col,
                                            [KILN_CONV_WINOGRAD] = &kn_conv_gpu_winograd},
                                           guess,
                                           winograd_pays};

/* Without dedicated local memory nothing is gained by staging, and on Mali conv_implicit would spill. The direct kernel
 * is the same product with no staging, so it serves as both. */
const kn_conv_family kn_conv_unstaged_gpu_family = {{[KILN_CONV_DIRECT] = &direct,
                                                     [KILN_CONV_IMPLICIT_GEMM] = &direct,
                                                     [KILN_CONV_IM2COL] = &kn_conv_gpu_im2col,
                                                     [KILN_CONV_WINOGRAD] = &kn_conv_gpu_winograd},
                                                    guess,
                                                    winograd_pays};
