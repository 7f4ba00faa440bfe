/* Direct convolution in the cpu family: rectangles whose input stays in the cache, and the depthwise paths. */
#include "ops/conv/cpu.h"

enum {
    TASK_PIXELS = 288,       /* This many pixels pay for fetching the filters again. */
    WINDOW_FLOATS = 1 << 16, /* A window should take only a part of the second-level cache. */
    THIN_CHANNELS = 4        /* Up to this many outputs in a group, vectors of pixels beat half-empty panels. */
};

/* Describes the input that this many outputs read along an axis: as one span, or as a piece for each tap if that is
 * smaller. */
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

/* Estimates the cost of an image in bands of this many rows: its tiles, and a little for starting each band. */
static uint64_t cost_of_bands(const conv_shape *shape, const kn_conv_machine *cpu, uint32_t rows, uint32_t columns)
{
    uint64_t tiles = shape->y.out / rows * kn_divide_up((uint64_t)rows * columns, cpu->tile_rows) +
                     kn_divide_up((uint64_t)(shape->y.out % rows) * columns, cpu->tile_rows);
    return 2 * tiles + kn_divide_up(shape->y.out, rows);
}

static kn_conv_schedule plan_direct(conv_direct_plan *plan, const kn_conv_job *job)
{
    const conv_shape *shape = &job->shape;
    const kn_conv_machine cpu = kn_conv_machine_of(job);
    plan->y = window_for(&shape->y, 1);
    plan->x = window_for(&shape->x, (uint32_t)kn_even_share(shape->x.out, TASK_PIXELS));
    while (window_floats(shape, plan) > WINDOW_FLOATS && plan->x.outputs > 4 * cpu.tile_rows)
        plan->x = window_for(&shape->x, (uint32_t)kn_even_share(shape->x.out, plan->x.outputs / 2));
    uint32_t columns = plan->x.outputs;
    for (uint32_t rows = 2; rows <= KN_MIN(shape->y.out, TASK_PIXELS / columns); rows++) {
        conv_direct_plan taller = {window_for(&shape->y, rows), plan->x, 0};
        if (window_floats(shape, &taller) > WINDOW_FLOATS && rows * columns > 5 * cpu.tile_rows)
            break;
        if (cost_of_bands(shape, &cpu, rows, columns) < cost_of_bands(shape, &cpu, plan->y.outputs, columns))
            *plan = taller;
    }
    plan->sums = kn_round_up(window_floats(shape, plan), CONV_LINE) + CONV_LINE;
    uint64_t parts = shape->images * kn_divide_up(shape->y.out, plan->y.outputs) * kn_divide_up(shape->x.out, columns);
    kn_conv_schedule tasks = kn_conv_schedule_tasks(shape, &cpu, parts, UINT32_MAX, KN_CONV_TASKS_PER_CORE * cpu.cores);
    tasks.tasks.scratch_floats = plan->sums + kn_round_up((uint64_t)plan->y.outputs * columns * cpu.panel, CONV_LINE);
    return tasks;
}

/* This and has_thin_channels choose between the two kernels of cl/conv/depthwise_cpu.cl. */
static bool has_thin_planes(const kn_conv_job *job)
{
    const conv_shape *shape = &job->shape;
    return (job->layout == KILN_CONV_NCHW || shape->groups * shape->in_channels == 1) &&
           shape->out_channels <= THIN_CHANNELS;
}

static bool has_thin_channels(const kn_conv_job *job)
{
    return !has_thin_planes(job) && job->shape.in_channels == 1 && job->shape.out_channels == 1;
}

static kiln_status measure(kn_conv_needs *needs, const kn_conv_job *job)
{
    conv_direct_plan plan;
    kn_conv_schedule tasks = plan_direct(&plan, job);
    if (has_thin_channels(job) && job->shape.groups < kn_conv_machine_of(job).panel / 2)
        *needs = (kn_conv_needs){0, KN_CONV_PACK_REPEATED};
    else if (has_thin_channels(job) || has_thin_planes(job))
        *needs = (kn_conv_needs){0, KN_CONV_PACK_AS_ONE_GROUP};
    else
        *needs = (kn_conv_needs){kn_conv_scratch_bytes(&tasks), KN_CONV_PACK_GROUPS};
    return KILN_OK;
}

static uint32_t band_rows(const conv_shape *shape, uint64_t channels)
{
    uint64_t row_products = kn_saturating_mul(shape->x.out * kn_conv_depth(shape), channels);
    return (uint32_t)kn_divide_up(UINT64_C(2) * KN_CPU_CHUNK, KN_MAX(row_products, 1));
}

static kiln_status run_planes(const kn_conv_job *job, uint32_t period)
{
    const conv_shape *shape = &job->shape;
    conv_bands bands = {(uint32_t)kn_round_up(band_rows(shape, 1), CONV_PLANE_ROWS), period};
    uint64_t tasks = shape->images * kn_divide_up(shape->y.out, bands.rows) * shape->groups * shape->out_channels;
    return kn_conv_launch_items(job, "conv_planes", tasks, KN_ARG_STRUCT(bands));
}

/* Pixels of a few channels, as in an RGB picture, would leave most of a vector idle. Their rows count as one plane. */
static bool is_one_interleaved_plane(const kn_conv_job *job)
{
    const conv_shape *shape = &job->shape;
    uint64_t reach = shape->x.out + (uint64_t)(shape->x.taps - 1) * shape->x.dilation + shape->x.in + shape->x.pad;
    return shape->groups < job->kernels.vector_width && shape->x.stride == 1 && reach * shape->groups <= INT32_MAX &&
           shape->in.channel == 1 && shape->in.column == shape->groups && shape->out.channel == 1 &&
           shape->out.column == shape->groups;
}

static kiln_status run_channels(const kn_conv_job *job)
{
    uint32_t channels = job->shape.groups;
    if (is_one_interleaved_plane(job)) {
        kn_conv_job plane = *job;
        conv_axis x = job->shape.x;
        plane.shape.x =
            (conv_axis){x.in * channels, x.out * channels, x.taps, 1, x.dilation * channels, x.pad * channels};
        plane.shape.in.column = plane.shape.out.column = 1;
        plane.shape.groups = 1;
        return run_planes(&plane, channels);
    }
    conv_bands bands = {band_rows(&job->shape, channels), 1};
    return kn_conv_launch_items(job, "conv_depthwise", job->shape.images * kn_divide_up(job->shape.y.out, bands.rows),
                                KN_ARG_STRUCT(bands));
}

static kiln_status run(const kn_conv_job *job)
{
    if (has_thin_planes(job))
        return run_planes(job, 1);
    if (has_thin_channels(job))
        return run_channels(job);
    conv_direct_plan plan;
    kn_conv_schedule tasks = plan_direct(&plan, job);
    return kn_conv_launch_workers(job, "conv_direct", tasks, KN_ARG_STRUCT(plan));
}

const kn_conv_method kn_conv_cpu_direct = {&kn_conv_direct_program, measure, NULL, run};
