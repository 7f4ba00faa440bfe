/* The cpu family's convolution: which method is likely to be fastest, and dealing its tasks out. */
#include "ops/conv/cpu.h"

enum {
    /* With fewer channels or tiles, Winograd's transforms, or fetching its fourfold filters, cost more than it
     * saves. */
    WINOGRAD_LEAST_CHANNELS = 16,
    WINOGRAD_LEAST_TILES = 12
};

kn_conv_machine kn_conv_machine_of(const kn_conv_job *job)
{
    uint32_t width = kiln_context_hints(job->context)->vector_width;
    return (kn_conv_machine){KN_MAX(kiln_context_device(job->context)->compute_units, 1), GEMM_CPU_PANEL(width),
                             GEMM_CPU_USUAL_TILE_ROWS(width)};
}

static uint64_t tasks_per_launch(const kn_conv_job *job, uint64_t tasks)
{
    uint64_t outputs = kn_conv_pixels(&job->shape) * job->shape.groups * job->shape.out_channels;
    uint64_t products_each = kn_saturating_mul(kn_divide_up(outputs, tasks), kn_conv_depth(&job->shape));
    return KN_MAX(KN_MIN(job->kernels.slice_products / KN_MAX(products_each, 1), KN_FEW_ITEMS), 1);
}

kiln_status kn_conv_launch_items(const kn_conv_job *job, const char *kernel, uint64_t tasks, kiln_arg details)
{
    uint64_t most = tasks_per_launch(job, tasks);
    for (uint64_t first = 0; first < tasks; first += most)
        KILN_TRY(KN_LAUNCH(&job->kernels, kernel, KN_MIN(most, tasks - first), KN_CONV_ARGS(job), kiln_arg_u64(first),
                           details));
    return KILN_OK;
}

kn_conv_schedule kn_conv_schedule_tasks(const conv_shape *shape, const kn_conv_machine *cpu, uint64_t parts,
                                        uint32_t most_panels, uint32_t wanted_tasks)
{
    uint64_t panels = kn_divide_up(shape->out_channels, cpu->panel);
    uint64_t runs = kn_divide_up(wanted_tasks, parts * shape->groups);
    kn_conv_schedule plan = {.tasks.panels =
                                 (uint32_t)kn_even_share(panels, KN_MIN(kn_divide_up(panels, runs), most_panels))};
    plan.count = parts * shape->groups * kn_divide_up(panels, plan.tasks.panels);
    plan.workers = (uint32_t)KN_MIN(plan.count, KN_MIN(cpu->cores, KN_FEW_ITEMS));
    return plan;
}

uint64_t kn_conv_scratch_bytes(const kn_conv_schedule *plan)
{
    uint64_t floats = kn_saturating_mul(plan->tasks.scratch_floats, plan->workers);
    return kn_saturating_mul(KN_MAX(floats, floats + CONV_LINE), sizeof(float));
}

kiln_status kn_conv_launch_workers(const kn_conv_job *job, const char *kernel, kn_conv_schedule plan, kiln_arg details)
{
    uint64_t most = tasks_per_launch(job, plan.count);
    KILN_TRY(kiln_fill(job->kernels.queue, job->workspace, 0, sizeof(uint32_t), &(uint32_t){0}, sizeof(uint32_t)));
    for (; plan.tasks.first < plan.count; plan.tasks.first += most) {
        plan.tasks.count = (uint32_t)KN_MIN(most, plan.count - plan.tasks.first);
        KILN_TRY(KN_LAUNCH(&job->kernels, kernel, plan.workers, KN_CONV_ARGS(job), kiln_arg_buffer(job->workspace),
                           KN_ARG_STRUCT(plan.tasks), details));
    }
    return KILN_OK;
}

static bool winograd_pays(const kn_conv_job *job)
{
    const conv_shape *shape = &job->shape;
    bool has_outputs = job->layout == KILN_CONV_NHWC || shape->out_channels > kn_conv_machine_of(job).panel / 4;
    return has_outputs && shape->in_channels >= WINOGRAD_LEAST_CHANNELS &&
           kn_conv_winograd_tiles(shape) >= WINOGRAD_LEAST_TILES && kn_conv_tiles_are_half_full(shape);
}

/* On NCHW the direct method transposes both tensors, which pays only if it then does much with each value. */
static bool transposing_pays(const conv_shape *shape, uint32_t panel)
{
    bool pointwise = kn_conv_depth(shape) == shape->in_channels && shape->x.stride == 1;
    return !pointwise && shape->out_channels > panel / 2;
}

static kiln_conv_algo guess(const kn_conv_job *job)
{
    const conv_shape *shape = &job->shape;
    uint32_t panel = kn_conv_machine_of(job).panel;
    bool planar = job->layout == KILN_CONV_NCHW;
    if (shape->in_channels == 1 && shape->out_channels <= 2)
        return KILN_CONV_DIRECT;
    return planar && !transposing_pays(shape, panel) ? KILN_CONV_IMPLICIT_GEMM : KILN_CONV_DIRECT;
}

const kn_conv_family kn_conv_cpu_family = {{[KILN_CONV_DIRECT] = &kn_conv_cpu_direct,
                                            [KILN_CONV_IMPLICIT_GEMM] = &kn_conv_cpu_implicit,
                                            [KILN_CONV_IM2COL] = &kn_conv_cpu_im2col,
                                            [KILN_CONV_WINOGRAD] = &kn_conv_cpu_winograd},
                                           guess,
                                           winograd_pays};
