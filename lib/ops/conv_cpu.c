/* The cpu family's methods of convolution: cutting the work into tasks that suit the caches. */
#include "ops/conv.h"

#include "conv/layout_cpu.h"

enum {
    TASKS_PER_CORE = 4,        /* so that none waits long for the last */
    TASK_PIXELS = 288,         /* enough to pay for fetching the filters again */
    WINDOW_FLOATS = 1 << 16,   /* a quarter of a second-level cache */
    RESIDENT_FLOATS = 3 << 16, /* of filters that stay in that cache from one task to the next */
    WINOGRAD_CHANNELS = 512,   /* of a task's output */
    WINOGRAD_BENCH_FLOATS = 1 << 21,
    IMPLICIT_TASK_PIXELS = 96,
    PLANE_TASK_BLOCKS = 16,
    THIN_CHANNELS = 4 /* up to this many outputs in a group, vectors of pixels beat panels that are mostly padding */
};

typedef struct machine {
    uint32_t cores;
    uint32_t panel;
    uint32_t tile_rows;
} machine;

static machine machine_of(const kiln_context *context)
{
    uint32_t width = kiln_context_hints(context)->vector_width;
    return (machine){KN_MAX(kiln_context_device(context)->compute_units, 1), GEMM_CPU_PANEL(width),
                     width == 16 ? 12 : 6};
}

static machine machine_for(const kn_conv_job *job)
{
    return machine_of(kiln_queue_context(job->kernels.queue));
}

/* The size that cuts `extent` into as few parts as `most` does, but evenly. */
static uint32_t even_share(uint64_t extent, uint64_t most)
{
    return (uint32_t)kn_divide_up(extent, kn_divide_up(extent, KN_MAX(most, 1)));
}

static uint64_t tasks_per_launch(const kn_conv_job *job, uint64_t tasks)
{
    uint64_t outputs = kn_conv_pixels(&job->shape) * job->shape.groups * job->shape.out_channels;
    uint64_t products_each = kn_saturating_mul(kn_divide_up(outputs, tasks), kn_conv_depth(&job->shape));
    return KN_MAX(KN_MIN(job->kernels.slice_products / products_each, KN_FEW_ITEMS), 1);
}

/* For the kernels that have a work-item for each task, and no workspace. */
static kiln_status launch_items(const kn_conv_job *job, const char *kernel, uint64_t tasks, kiln_arg details)
{
    uint64_t most = tasks_per_launch(job, tasks);
    for (uint64_t first = 0; first < tasks; first += most)
        KN_TRY(KN_LAUNCH(&job->kernels, kernel, KN_MIN(most, tasks - first), KN_CONV_ARGS(job), kiln_arg_u64(first),
                         details));
    return KILN_OK;
}

/* For those that have a bench for each core. */
typedef struct schedule {
    conv_tasks tasks;
    uint64_t count;
    uint32_t workers;
} schedule;

/* Where there are too few parts of the output to go round, the output channels are cut too. */
static schedule share_out(const conv_shape *shape, const machine *cpu, uint64_t parts, uint32_t most_panels,
                          uint32_t wanted_tasks)
{
    uint64_t panels = kn_divide_up(shape->out_channels, cpu->panel);
    uint64_t runs = kn_divide_up(wanted_tasks, parts * shape->groups);
    schedule plan = {.tasks.panels = even_share(panels, KN_MIN(kn_divide_up(panels, runs), most_panels))};
    plan.count = parts * shape->groups * kn_divide_up(panels, plan.tasks.panels);
    plan.workers = (uint32_t)KN_MIN(plan.count, KN_MIN(cpu->cores, KN_FEW_ITEMS));
    return plan;
}

static uint64_t workspace_bytes(const schedule *plan)
{
    uint64_t floats = kn_saturating_mul(plan->tasks.bench_floats, plan->workers);
    return kn_saturating_mul(KN_MAX(floats, floats + CONV_LINE), sizeof(float));
}

static kiln_status launch_workers(const kn_conv_job *job, const char *kernel, schedule plan, kiln_arg details)
{
    uint64_t most = tasks_per_launch(job, plan.count);
    KN_TRY(kiln_fill(job->kernels.queue, job->workspace, 0, sizeof(uint32_t), &(uint32_t){0}, sizeof(uint32_t)));
    for (; plan.tasks.first < plan.count; plan.tasks.first += most) {
        plan.tasks.count = (uint32_t)KN_MIN(most, plan.count - plan.tasks.first);
        KN_TRY(KN_LAUNCH(&job->kernels, kernel, plan.workers, KN_CONV_ARGS(job), kiln_arg_buffer(job->workspace),
                         KN_ARG_STRUCT(plan.tasks), details));
    }
    return KILN_OK;
}

/* Direct */

static conv_window window_for(const conv_axis *axis, uint32_t outputs)
{
    uint32_t span = (outputs - 1) * axis->stride + (axis->taps - 1) * axis->dilation + 1;
    if (span <= (uint64_t)outputs * axis->taps)
        return (conv_window){outputs, 1, span, 1, axis->stride, axis->dilation};
    return (conv_window){outputs, axis->taps, outputs, axis->stride, 1, outputs};
}

static uint64_t window_floats(const conv_shape *shape, const conv_direct_plan *plan)
{
    uint64_t slots = (uint64_t)plan->y.pieces * plan->y.length * plan->x.pieces * plan->x.length;
    return slots * CONV_PITCH(shape->in_channels);
}

/* The tiles that an image takes in bands of this many rows, with a little for starting each band. */
static uint64_t cost_of_bands(const conv_shape *shape, const machine *cpu, uint32_t rows, uint32_t columns)
{
    uint64_t tiles = shape->y.out / rows * kn_divide_up((uint64_t)rows * columns, cpu->tile_rows) +
                     kn_divide_up((uint64_t)(shape->y.out % rows) * columns, cpu->tile_rows);
    return 2 * tiles + kn_divide_up(shape->y.out, rows);
}

static schedule plan_direct(conv_direct_plan *plan, const conv_shape *shape, const machine *cpu)
{
    plan->y = window_for(&shape->y, 1);
    plan->x = window_for(&shape->x, even_share(shape->x.out, TASK_PIXELS));
    while (window_floats(shape, plan) > WINDOW_FLOATS && plan->x.outputs > 4 * cpu->tile_rows)
        plan->x = window_for(&shape->x, even_share(shape->x.out, plan->x.outputs / 2));
    uint32_t columns = plan->x.outputs;
    for (uint32_t rows = 2; rows <= KN_MIN(shape->y.out, TASK_PIXELS / columns); rows++) {
        conv_direct_plan taller = {window_for(&shape->y, rows), plan->x, 0};
        if (window_floats(shape, &taller) > WINDOW_FLOATS && rows * columns > 5 * cpu->tile_rows)
            break;
        if (cost_of_bands(shape, cpu, rows, columns) < cost_of_bands(shape, cpu, plan->y.outputs, columns))
            *plan = taller;
    }
    plan->sums = kn_round_up(window_floats(shape, plan), CONV_LINE) + CONV_LINE;
    uint64_t parts = shape->images * kn_divide_up(shape->y.out, plan->y.outputs) * kn_divide_up(shape->x.out, columns);
    schedule tasks = share_out(shape, cpu, parts, UINT32_MAX, TASKS_PER_CORE * cpu->cores);
    tasks.tasks.bench_floats = plan->sums + kn_round_up((uint64_t)plan->y.outputs * columns * cpu->panel, CONV_LINE);
    return tasks;
}

/* The kernel of conv/depthwise_cpu.h that suits, or NULL. */
static const char *thin_kernel(const kn_conv_job *job)
{
    const conv_shape *shape = &job->shape;
    bool planar = job->layout == KILN_CONV_NCHW || shape->groups * shape->in_channels == 1;
    if (planar)
        return shape->out_channels <= THIN_CHANNELS ? "conv_planes" : NULL;
    return kn_conv_is_depthwise(shape) ? "conv_depthwise" : NULL;
}

static kiln_status measure_direct(kn_conv_needs *needs, const kn_conv_job *job, const kiln_context *context)
{
    conv_direct_plan plan;
    machine cpu = machine_of(context);
    schedule tasks = plan_direct(&plan, &job->shape, &cpu);
    *needs = thin_kernel(job) ? (kn_conv_needs){0, KN_CONV_PACK_AS_ONE_GROUP}
                              : (kn_conv_needs){workspace_bytes(&tasks), KN_CONV_PACK_GROUPS};
    return KILN_OK;
}

static kiln_status run_thin(const kn_conv_job *job, const char *kernel)
{
    const conv_shape *shape = &job->shape;
    uint64_t channels = (uint64_t)shape->groups * shape->out_channels;
    bool planar = strcmp(kernel, "conv_planes") == 0;
    uint64_t row_products = kn_saturating_mul(shape->x.out * kn_conv_depth(shape), planar ? 1 : channels);
    uint32_t band = (uint32_t)kn_round_up(kn_divide_up(2 * KN_CPU_CHUNK, row_products), planar ? CONV_PLANE_ROWS : 1);
    return launch_items(job, kernel, shape->images * kn_divide_up(shape->y.out, band) * (planar ? channels : 1), kiln_arg_u32(band));
}

static kiln_status run_direct(const kn_conv_job *job)
{
    if (thin_kernel(job))
        return run_thin(job, thin_kernel(job));
    conv_direct_plan plan;
    machine cpu = machine_for(job);
    schedule tasks = plan_direct(&plan, &job->shape, &cpu);
    return launch_workers(job, "conv_direct", tasks, KN_ARG_STRUCT(plan));
}

/* Implicit GEMM */

static kiln_status measure_implicit(kn_conv_needs *needs, const kn_conv_job *job, const kiln_context *context)
{
    (void)job;
    (void)context;
    *needs = (kn_conv_needs){0, KN_CONV_PACK_GROUPS};
    return KILN_OK;
}

static bool are_rows_joined(const conv_shape *shape)
{
    return shape->y.stride == 1 && shape->x.stride == 1 && shape->in.row == shape->x.out * shape->in.column &&
           shape->out.row == shape->x.out * shape->out.column;
}

static kiln_status run_implicit_planes(const kn_conv_job *job)
{
    const conv_shape *shape = &job->shape;
    machine cpu = machine_for(job);
    uint32_t width = job->kernels.vector_width;
    conv_stretches all = {.joined = are_rows_joined(shape)};
    all.count = shape->images * (uint32_t)(all.joined ? kn_divide_up((uint64_t)shape->y.out * shape->x.out, width)
                                                      : shape->y.out * kn_divide_up(shape->x.out, width));
    uint64_t blocks = kn_divide_up(all.count, CONV_PLANE_STRETCHES);
    uint32_t wanted_tasks = TASKS_PER_CORE * cpu.cores;
    all.per_task = CONV_PLANE_STRETCHES * (uint32_t)KN_MIN(kn_divide_up(blocks, 4 * wanted_tasks), PLANE_TASK_BLOCKS);
    schedule plan = share_out(shape, &cpu, kn_divide_up(all.count, all.per_task), CONV_IMPLICIT_PANELS, wanted_tasks);
    all.panels = plan.tasks.panels;
    return launch_items(job, "conv_implicit_planes", plan.count, KN_ARG_STRUCT(all));
}

static kiln_status run_implicit(const kn_conv_job *job)
{
    if (job->layout == KILN_CONV_NCHW)
        return run_implicit_planes(job);
    const conv_shape *shape = &job->shape;
    machine cpu = machine_for(job);
    uint64_t runs = shape->groups * kn_divide_up(shape->out_channels, (uint64_t)CONV_IMPLICIT_PANELS * cpu.panel);
    uint64_t pixels = kn_conv_pixels(shape);
    uint64_t parts = kn_divide_up((uint64_t)TASKS_PER_CORE * cpu.cores, runs);
    uint32_t task_pixels =
        (uint32_t)kn_round_up(KN_MIN(kn_divide_up(pixels, parts), IMPLICIT_TASK_PIXELS), cpu.tile_rows);
    return launch_items(job, "conv_implicit", runs * kn_divide_up(pixels, task_pixels), kiln_arg_u32(task_pixels));
}

/* Winograd */

/* Few tiles keep a task in the second-level cache, if its filters fit there too. If not, many make each pass over the
 * filters count. */
static uint32_t winograd_task_tiles(const conv_shape *shape, const machine *cpu)
{
    uint64_t outputs = kn_round_up(KN_MIN(shape->out_channels, WINOGRAD_CHANNELS), cpu->panel);
    if (WINOGRAD_POINTS * outputs * shape->in_channels <= RESIDENT_FLOATS)
        return 12;
    uint64_t tiles = kn_conv_winograd_tiles(shape);
    uint64_t most = KN_MAX(WINOGRAD_BENCH_FLOATS / WINOGRAD_POINTS / (shape->in_channels + outputs), 1);
    uint64_t parts = kn_divide_up(tiles, KN_MIN(most, 96));
    return (uint32_t)kn_round_up(kn_divide_up(tiles, parts > 1 ? kn_round_up(parts, cpu->cores) : 1), cpu->tile_rows);
}

static schedule plan_winograd(conv_winograd_plan *plan, const conv_shape *shape, const machine *cpu)
{
    *plan = (conv_winograd_plan){.tiles = winograd_task_tiles(shape, cpu)};
    uint64_t parts = kn_divide_up(kn_conv_winograd_tiles(shape), plan->tiles);
    schedule tasks = share_out(shape, cpu, parts, WINOGRAD_CHANNELS / cpu->panel, cpu->cores);
    uint32_t inputs = (uint32_t)kn_round_up(shape->in_channels, CONV_LINE);
    plan->input_pitch = CONV_PITCH(inputs);
    plan->product_pitch = CONV_PITCH(tasks.tasks.panels * cpu->panel);
    /* An odd number of lines spreads the points over the cache's sets. */
    plan->input_step = kn_round_up((uint64_t)plan->tiles * plan->input_pitch, CONV_LINE) | CONV_LINE;
    plan->product_step = kn_round_up((uint64_t)plan->tiles * plan->product_pitch, CONV_LINE) | CONV_LINE;
    tasks.tasks.bench_floats = WINOGRAD_POINTS * (plan->input_step + plan->product_step);
    return tasks;
}

static kiln_status measure_winograd(kn_conv_needs *needs, const kn_conv_job *job, const kiln_context *context)
{
    conv_winograd_plan plan;
    machine cpu = machine_of(context);
    schedule tasks = plan_winograd(&plan, &job->shape, &cpu);
    *needs = (kn_conv_needs){workspace_bytes(&tasks), KN_CONV_PACK_WINOGRAD};
    return KILN_OK;
}

static kiln_status run_winograd(const kn_conv_job *job)
{
    conv_winograd_plan plan;
    machine cpu = machine_for(job);
    schedule tasks = plan_winograd(&plan, &job->shape, &cpu);
    return launch_workers(job, "conv_winograd", tasks, KN_ARG_STRUCT(plan));
}

static kiln_conv_algo guess(const kn_conv_job *job, const kiln_context *context)
{
    const conv_shape *shape = &job->shape;
    (void)context;
    bool pays = shape->in_channels >= 16 && shape->out_channels > THIN_CHANNELS && kn_conv_winograd_tiles(shape) >= 12;
    return kn_conv_is_plain_3x3(shape) && pays ? KILN_CONV_WINOGRAD : KILN_CONV_DIRECT;
}

static const kn_conv_method direct = {&kn_conv_direct_program, measure_direct, NULL, run_direct};
static const kn_conv_method implicit = {&kn_conv_patches_program, measure_implicit, NULL, run_implicit};
static const kn_conv_method winograd = {&kn_conv_winograd_program, measure_winograd, NULL, run_winograd};

const kn_conv_family kn_conv_cpu_family = {{[KILN_CONV_DIRECT] = &direct,
                                            [KILN_CONV_IMPLICIT_GEMM] = &implicit,
                                            [KILN_CONV_IM2COL] = &kn_conv_im2col,
                                            [KILN_CONV_WINOGRAD] = &winograd},
                                           guess};
