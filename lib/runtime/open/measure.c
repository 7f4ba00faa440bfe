/* Measuring a device's speed.
 *
 * Times are those of the device's clock where it has one, and the best of several, so that a busy machine matters
 * little. Each test starts small and grows until a launch is long enough to time, so none lasts long on a slow device.
 */
#include "runtime/open/probe.h"

#include "base/arith.h"
#include "probe/layout.h"
#include "runtime/program/program.h"

#include <math.h>

extern const kiln_source kn_measure_cl;

enum {
    STREAM_LAUNCHES = 64,
    GPU_GROUPS_PER_UNIT = 32, /* These are more than fill any card. */
    CPU_GROUPS_PER_UNIT = 4,
    FIRST_MULTIPLY_ADDS = MEASURE_CHAINS * MEASURE_UNROLLING * 16,
    MOST_MULTIPLY_ADDS = 1 << 30,
    MOST_ARITHMETIC_RUNS = 32,
    QUAD_BYTES = 16,
    FIRST_COPY_BYTES = 1 << 20,
    /* Two such buffers exceed the caches. Memory that is the host's costs time at its first touch. */
    SEPARATE_COPY_BYTES = 256 << 20,
    SHARED_COPY_BYTES = 64 << 20,
    COPY_RUNS = 3 /* The first two touch the buffers. */
};

static const double shortest_seconds = 50e-9;
static const double long_wait_seconds = 0.2;
static const double long_launch_seconds = 4e-3;
static const double arithmetic_seconds = 0.1; /* An idle GPU takes a while to raise its clock. */
static const double whole_seconds = 0.25;     /* No optional step starts after this. */
static const double full_share = 0.95;        /* Groups fill the device if they reach this share of its bandwidth. */

typedef struct meter {
    kiln_context *context;
    kiln_queue *queue;
    kiln_kernel *nothing;
    kiln_kernel *copy;
    kiln_kernel *arithmetic;
    kiln_buffer *buffers[2];
    uint64_t buffer_bytes;
    size_t group;
    uint64_t groups;
    double spent; /* The sum of the times so far. */
} meter;

static kiln_program_spec measure_spec(const kn_device *device, kiln_program_params *params)
{
    static const char *const options[][2] = {{"-w -DSLOW_FMA", "-w"},
                                             {"-w -DVEC=4 -DSLOW_FMA", "-w -DVEC=4"},
                                             {"-w -DVEC=8 -DSLOW_FMA", "-w -DVEC=8"},
                                             {"-w -DVEC=16 -DSLOW_FMA", "-w -DVEC=16"}};
    const kiln_device_info *info = &device->info;
    size_t shape = info->kind == KILN_DEVICE_CPU ? 1 + kn_device_lanes(info) / 8 : 0;
    *params = (kiln_program_params)KILN_PROGRAM_PARAMS_INIT;
    params->options = options[shape][info->has_fma];
    return (kiln_program_spec){&kn_measure_cl, params};
}

/* Some drivers give no times, or constants, as rusticl 22.3 does. Trusting those would make launches grow for minutes.
 */
static bool is_plausible(double told, double waited)
{
    return told >= shortest_seconds && (waited < long_wait_seconds || told > waited / 16);
}

/* Gives the time from the start of the first of `count` equal launches to the end of the last. */
static kiln_status time_launches(meter *tools, double *seconds, kiln_kernel *kernel, uint64_t groups,
                                 const kiln_arg *args, size_t arg_count, uint64_t count)
{
    const kn_cl *cl = tools->context->cl;
    kn_queue *queue = kn_handle_object(tools->queue);
    uint64_t first = kn_queue_submitted(queue);
    double start = kn_now();
    for (uint64_t i = 0; i < count; i++)
        KILN_TRY(kiln_launch(tools->queue, kernel, kiln_range_groups(groups, tools->group), args, arg_count));
    /* No other thread knows the queue, so its commands keep their events until kiln_finish. */
    kn_ticks from = {0};
    kn_ticks to = {0};
    bool is_told = cl->clFinish(queue->handle) == CL_SUCCESS &&
                   kn_event_ticks(cl, kn_command_at(queue, first)->event, &from) &&
                   kn_event_ticks(cl, kn_command_at(queue, first + count - 1)->event, &to) && to.end >= from.start;
    KILN_TRY(kiln_finish(tools->queue));
    double waited = kn_now() - start;
    double told = is_told ? tools->context->quirks.tick_seconds * (double)(to.end - from.start) : 0;
    *seconds = is_plausible(told, waited) ? told : fmax(waited, shortest_seconds);
    tools->spent += *seconds;
    return KILN_OK;
}

static kiln_status time_arithmetic(meter *tools, double *seconds, uint32_t multiply_adds)
{
    const kiln_arg args[] = {kiln_arg_buffer(tools->buffers[0]), kiln_arg_u32(multiply_adds)};
    return time_launches(tools, seconds, tools->arithmetic, tools->groups, args, KN_COUNT_OF(args), 1);
}

static kiln_status time_copy(meter *tools, double *best, uint64_t bytes, uint64_t groups, int runs)
{
    *best = HUGE_VAL;
    for (int run = 0; run < runs; run++) {
        const kiln_arg args[] = {kiln_arg_buffer(tools->buffers[run % 2]), kiln_arg_buffer(tools->buffers[1 - run % 2]),
                                 kiln_arg_u32((uint32_t)(bytes / QUAD_BYTES))};
        double seconds = 0;
        KILN_TRY(time_launches(tools, &seconds, tools->copy, groups, args, KN_COUNT_OF(args), 1));
        *best = fmin(*best, seconds);
    }
    return KILN_OK;
}

static bool has_time(const meter *tools)
{
    return tools->spent < whole_seconds;
}

static kiln_status measure_arithmetic(meter *tools, kiln_device_speed *speed)
{
    uint32_t multiply_adds = FIRST_MULTIPLY_ADDS;
    double items = (double)tools->groups * (double)tools->group;
    for (int run = 0; run < MOST_ARITHMETIC_RUNS && tools->spent < arithmetic_seconds; run++) {
        double seconds = 0;
        KILN_TRY(time_arithmetic(tools, &seconds, multiply_adds));
        speed->flops = fmax(speed->flops, 2 * items * multiply_adds / seconds);
        /* The best rate so far decides, since a launch that was held up only seems long. */
        if (2 * items * multiply_adds / speed->flops < long_launch_seconds && multiply_adds < MOST_MULTIPLY_ADDS)
            multiply_adds *= 4;
    }
    return KILN_OK;
}

static kiln_status measure_launches(meter *tools, kiln_device_speed *speed)
{
    speed->launch_seconds = HUGE_VAL;
    for (int run = 0; run < 3 && (run == 0 || has_time(tools)); run++) {
        double seconds = 0;
        KILN_TRY(time_launches(tools, &seconds, tools->nothing, 1, NULL, 0, STREAM_LAUNCHES));
        speed->launch_seconds = fmin(speed->launch_seconds, seconds / STREAM_LAUNCHES);
    }
    return KILN_OK;
}

static kiln_status measure_memory(meter *tools, kiln_device_speed *speed)
{
    uint64_t bytes = KN_MIN(FIRST_COPY_BYTES, tools->buffer_bytes);
    double best = 0;
    for (;; bytes = KN_MIN(4 * bytes, tools->buffer_bytes)) {
        KILN_TRY(time_copy(tools, &best, bytes, tools->groups, COPY_RUNS));
        if (best >= long_launch_seconds || bytes == tools->buffer_bytes || !has_time(tools))
            break;
    }
    bool is_cpu = tools->context->device.info.kind == KILN_DEVICE_CPU;
    uint64_t groups = is_cpu ? tools->context->device.info.compute_units : tools->groups;
    for (; !is_cpu && groups > 1 && has_time(tools); groups /= 2) {
        double seconds = 0;
        KILN_TRY(time_copy(tools, &seconds, bytes, groups / 2, 2));
        best = fmin(best, seconds);
        if (best < full_share * seconds)
            break;
    }
    speed->bandwidth = 2 * (double)bytes / best;
    speed->filling_items = groups * tools->group;
    return KILN_OK;
}

/* Some drivers compile at a kernel's first launch, which is not to count. */
static kiln_status prepare(meter *tools)
{
    kiln_context *context = tools->context;
    const kiln_device_info *device = &context->device.info;
    kiln_program_params params;
    const kiln_program_spec spec = measure_spec(&context->device, &params);
    kiln_program *program = NULL;
    KILN_TRY(kiln_program_get(context, &program, spec.source, spec.params));
    KILN_TRY(kiln_program_kernel(program, &tools->nothing, "measure_nothing"));
    KILN_TRY(kiln_program_kernel(program, &tools->copy, "measure_copy"));
    KILN_TRY(kiln_program_kernel(program, &tools->arithmetic, "measure_arithmetic"));
    KILN_TRY(kiln_queue_create_timed(context, &tools->queue));
    bool is_cpu = device->kind == KILN_DEVICE_CPU;
    tools->group = is_cpu ? 1 : KN_MIN(context->hints.group_size, kiln_program_max_group_size(program));
    tools->groups = (uint64_t)(is_cpu ? CPU_GROUPS_PER_UNIT : GPU_GROUPS_PER_UNIT) * device->compute_units;
    uint64_t room = KN_MIN(device->max_buffer_bytes, device->memory_bytes / 16) / QUAD_BYTES * QUAD_BYTES;
    tools->buffer_bytes = KN_MIN(device->shares_host_memory ? SHARED_COPY_BYTES : SEPARATE_COPY_BYTES, room);
    for (int i = 0; i < 2; i++)
        KILN_TRY(kiln_buffer_create(context, &tools->buffers[i], tools->buffer_bytes, NULL));
    double seconds = 0;
    KILN_TRY(time_launches(tools, &seconds, tools->nothing, 1, NULL, 0, 1));
    KILN_TRY(time_copy(tools, &seconds, QUAD_BYTES, tools->groups, 1));
    return time_arithmetic(tools, &seconds, FIRST_MULTIPLY_ADDS);
}

static kiln_status measure(kiln_context *context, kn_verdict *verdict)
{
    meter tools = {.context = context};
    kiln_device_speed speed = {0};
    KILN_TRY(prepare(&tools));
    tools.spent = 0;
    double start = kn_now();
    KILN_TRY(measure_arithmetic(&tools, &speed));
    KILN_TRY(measure_launches(&tools, &speed));
    KILN_TRY(measure_memory(&tools, &speed));
    speed.measuring_seconds = kn_now() - start;
    verdict->speed = speed;
    return KILN_OK;
}

const kn_device_test kn_measurement = {"measure", "being measured", measure_spec, measure};
