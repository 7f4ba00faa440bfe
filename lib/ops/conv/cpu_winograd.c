/* Winograd convolution in the cpu family: how many tiles a task takes. */
#include "ops/conv/cpu.h"

enum {
    RESIDENT_FLOATS = 3 << 16, /* This many floats of filters stay in the second-level cache between tasks. */
    FEW_TILES = 12,
    MANY_TILES = 96,
    TASK_CHANNELS = 512, /* A task has at most this many output channels. */
    SCRATCH_FLOATS = 1 << 21
};

/* Few tiles keep a task in the second-level cache, if its filters fit there too. If not, many make each pass over the
 * filters count. */
static uint32_t winograd_task_tiles(const conv_shape *shape, const kn_conv_machine *cpu)
{
    uint64_t outputs = kn_round_up(KN_MIN(shape->out_channels, TASK_CHANNELS), cpu->panel);
    if (WINOGRAD_POINTS * outputs * shape->in_channels <= RESIDENT_FLOATS)
        return FEW_TILES;
    uint64_t tiles = kn_conv_winograd_tiles(shape);
    uint64_t most = KN_MAX(SCRATCH_FLOATS / WINOGRAD_POINTS / (shape->in_channels + outputs), 1);
    uint64_t parts = kn_divide_up(tiles, KN_MIN(most, MANY_TILES));
    return (uint32_t)kn_round_up(kn_divide_up(tiles, parts > 1 ? kn_round_up(parts, cpu->cores) : 1), cpu->tile_rows);
}

static kn_conv_schedule plan_winograd(conv_winograd_plan *plan, const kn_conv_job *job)
{
    const conv_shape *shape = &job->shape;
    const kn_conv_machine cpu = kn_conv_machine_of(job);
    *plan = (conv_winograd_plan){.tiles = winograd_task_tiles(shape, &cpu)};
    uint64_t parts = kn_divide_up(kn_conv_winograd_tiles(shape), plan->tiles);
    kn_conv_schedule tasks = kn_conv_schedule_tasks(shape, &cpu, parts, TASK_CHANNELS / cpu.panel, cpu.cores);
    uint32_t inputs = (uint32_t)kn_round_up(shape->in_channels, CONV_LINE);
    plan->input_pitch = CONV_PITCH(inputs);
    plan->product_pitch = CONV_PITCH(tasks.tasks.panels * cpu.panel);
    /* An odd number of lines spreads the points over the cache's sets. */
    plan->input_step = kn_round_up((uint64_t)plan->tiles * plan->input_pitch, CONV_LINE) | CONV_LINE;
    plan->product_step = kn_round_up((uint64_t)plan->tiles * plan->product_pitch, CONV_LINE) | CONV_LINE;
    tasks.tasks.scratch_floats = WINOGRAD_POINTS * (plan->input_step + plan->product_step);
    return tasks;
}

static kiln_status measure(kn_conv_needs *needs, const kn_conv_job *job)
{
    conv_winograd_plan plan;
    kn_conv_schedule tasks = plan_winograd(&plan, job);
    *needs = (kn_conv_needs){kn_conv_scratch_bytes(&tasks), KN_CONV_PACK_WINOGRAD};
    return KILN_OK;
}

static kiln_status run(const kn_conv_job *job)
{
    conv_winograd_plan plan;
    kn_conv_schedule tasks = plan_winograd(&plan, job);
    return kn_conv_launch_workers(job, "conv_winograd", tasks, KN_ARG_STRUCT(plan));
}

const kn_conv_method kn_conv_cpu_winograd = {&kn_conv_winograd_program, measure, NULL, run};
