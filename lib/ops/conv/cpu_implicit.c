/* Implicit GEMM in the cpu family. A vector holds channels in NHWC, and pixels in NCHW. */
#include "ops/conv/cpu.h"

enum {
    /* A task takes at most this much, and less if that would leave cores idle. */
    IMPLICIT_TASK_PIXELS = 96,
    PLANE_TASK_BLOCKS = 16
};

static bool are_rows_joined(const conv_shape *shape)
{
    return shape->y.stride == 1 && shape->x.stride == 1 && shape->in.row == shape->x.out * shape->in.column &&
           shape->out.row == shape->x.out * shape->out.column;
}

static kiln_status run_implicit_planes(const kn_conv_job *job)
{
    const conv_shape *shape = &job->shape;
    kn_conv_machine cpu = kn_conv_machine_of(job);
    uint32_t width = job->kernels.vector_width;
    conv_pixel_vectors all = {.joined = are_rows_joined(shape)};
    all.count = shape->images * (uint32_t)(all.joined ? kn_divide_up((uint64_t)shape->y.out * shape->x.out, width)
                                                      : shape->y.out * kn_divide_up(shape->x.out, width));
    uint64_t blocks = kn_divide_up(all.count, CONV_PLANE_VECTORS);
    uint32_t wanted_tasks = KN_CONV_TASKS_PER_CORE * cpu.cores;
    all.per_task =
        CONV_PLANE_VECTORS * (uint32_t)KN_MIN(kn_divide_up(blocks, UINT64_C(4) * wanted_tasks), PLANE_TASK_BLOCKS);
    kn_conv_schedule plan =
        kn_conv_schedule_tasks(shape, &cpu, kn_divide_up(all.count, all.per_task), CONV_IMPLICIT_PANELS, wanted_tasks);
    all.panels = plan.tasks.panels;
    return kn_conv_launch_items(job, "conv_implicit_planes", plan.count, KN_ARG_STRUCT(all));
}

static kiln_status run(const kn_conv_job *job)
{
    if (job->layout == KILN_CONV_NCHW)
        return run_implicit_planes(job);
    const conv_shape *shape = &job->shape;
    kn_conv_machine cpu = kn_conv_machine_of(job);
    uint64_t runs = shape->groups * kn_divide_up(shape->out_channels, (uint64_t)CONV_IMPLICIT_PANELS * cpu.panel);
    uint64_t pixels = kn_conv_pixels(shape);
    uint64_t parts = kn_divide_up((uint64_t)KN_CONV_TASKS_PER_CORE * cpu.cores, runs);
    uint32_t task_pixels =
        (uint32_t)kn_round_up(KN_MIN(kn_divide_up(pixels, parts), IMPLICIT_TASK_PIXELS), cpu.tile_rows);
    return kn_conv_launch_items(job, "conv_implicit", runs * kn_divide_up(pixels, task_pixels),
                                kiln_arg_u32(task_pixels));
}

const kn_conv_method kn_conv_cpu_implicit = {&kn_conv_patches_program, NULL, NULL, run};
