/* Launches on the host device. The parts of a launch are its work-groups, with the first axis fastest. */
#include "base/arith.h"
#include "os/machine/machine.h"
#include "runtime/host/objects.h"

#include <string.h>

enum {
    /* The application's threads may have stacks as small as musl's, which are 128 KiB. */
    CALLER_STACK_BYTES = 64 << 10,
    /* The rest of a worker's stack is for what the compiler's estimate leaves out. */
    WORKER_STACK_BYTES = KN_HOST_STACK_BYTES / 4 * 3,
    DEFAULT_GROUP = 256,
    BYTES_PER_WEIGHT = 16
};

static uint64_t stack_bytes_of(const host_kernel *code)
{
    return code->sizes[HOST_OWN_LOCAL_BYTES] + code->sizes[HOST_PRIVATE_BYTES];
}

bool kn_host_has_stack_for(const host_kernel *code)
{
    return stack_bytes_of(code) <= WORKER_STACK_BYTES;
}

/* A launch's weight counts its work-items and the memory of its arguments. This is the cost of a light kernel. */
static const double first_seconds_per_weight = 1e-9;
/* A group of one work-item is how a kernel for CPUs takes a large piece of work. */
static const double first_seconds_per_weight_of_lone_items = 30e-9;

/* It is followed by the arguments, by their addresses, and by their values. */
typedef struct launch {
    const host_kernel *code;
    cl_kernel kernel; /* A repetition has none, and has the next two instead. */
    const kn_host_repetition *repetition;
    atomic_bool *has_rounded;
    host_group group;
    double weight;
    uint64_t local_bytes;
    kn_host_argument arguments[];
} launch;

/* Gives this thread its own local memory, and so its own list of arguments. Returns NULL if memory runs out. */
static void *const *place_locals(const launch *task, kn_host_block *block)
{
    size_t count = task->code->parameter_count;
    if (!kn_host_block_reserve(block, task->local_bytes + 2 * count * sizeof(void *)))
        return NULL;
    unsigned char *local = block->start;
    void **args = (void **)(block->start + task->local_bytes);
    void **pointers = args + count;
    for (size_t i = 0; i < count; i++) {
        pointers[i] = local;
        args[i] = task->arguments[i].local_bytes ? &pointers[i] : task->group.args[i];
        local += kn_round_up(task->arguments[i].local_bytes, HOST_ALIGNMENT);
    }
    return args;
}

static bool run_group(const host_kernel *code, host_group *group, kn_host_block *frames)
{
    for (;;) {
        group->frames = frames->start;
        group->frame_bytes = frames->bytes;
        uint64_t needed = code->run(group);
        if (needed == 0)
            return true;
        if (!kn_host_block_reserve(frames, needed))
            return false;
    }
}

static cl_int run_groups(void *given, kn_host_scratch *scratch, uint64_t first, uint64_t end)
{
    const launch *task = given;
    const host_kernel *code = task->code;
    host_group group = task->group;
    if (task->local_bytes > 0)
        group.args = place_locals(task, &scratch->locals);
    if (!group.args)
        return CL_OUT_OF_HOST_MEMORY;
    group.group_id[0] = first % group.group_count[0];
    group.group_id[1] = first / group.group_count[0] % group.group_count[1];
    group.group_id[2] = first / group.group_count[0] / group.group_count[1];
    for (uint64_t i = first; i < end; i++) {
        if (!run_group(code, &group, &scratch->frames))
            return CL_OUT_OF_HOST_MEMORY;
        for (unsigned axis = 0; axis < 3 && ++group.group_id[axis] == group.group_count[axis]; axis++)
            group.group_id[axis] = 0;
    }
    return CL_SUCCESS;
}

static cl_int run_groups_flushing(void *given, kn_host_scratch *scratch, uint64_t first, uint64_t end)
{
    kn_float_environment environment;
    kn_float_environment_reset(&environment);
    kn_flush_subnormals();
    cl_int error = run_groups(given, scratch, first, end);
    kn_float_environment_restore(&environment);
    return error;
}

/* The estimate falls slowly, since a needless wake-up costs less than a long launch on one thread. */
static void end_launch(void *given, double seconds)
{
    const launch *task = given;
    cl_kernel kernel = task->kernel;
    double before = kernel->seconds_per_weight;
    kernel->seconds_per_weight = KN_MAX((seconds + 1e-9) / task->weight, before / 2);
    for (uint32_t i = 0; i < kernel->code->parameter_count; i++)
        kn_host_memory_release(task->arguments[i].memory);
    kn_host_kernel_release(kernel);
}

static uint64_t pick_local_size(const host_kernel *code, unsigned axis, uint64_t items)
{
    if (code->required_group[0])
        return code->required_group[axis];
    uint64_t size = axis == 0 ? KN_MAX(KN_MIN(items, DEFAULT_GROUP), 1) : 1;
    while (items % size != 0)
        size--;
    return size;
}

static cl_int shape_groups(host_group *group, uint64_t *count, const host_kernel *code, const size_t *offset,
                           const size_t *items, const size_t *local_size)
{
    uint64_t group_items = 1;
    *count = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        bool has_axis = axis < group->axes;
        uint64_t length = has_axis ? items[axis] : 1;
        uint64_t size = !has_axis ? 1 : local_size ? local_size[axis] : pick_local_size(code, axis, length);
        if (size == 0 || length % size != 0 || (code->required_group[0] && size != code->required_group[axis]))
            return CL_INVALID_WORK_GROUP_SIZE;
        group->offset[axis] = has_axis && offset ? offset[axis] : 0;
        group->global_size[axis] = length;
        group->local_size[axis] = size;
        group->group_count[axis] = length / size;
        group_items = kn_saturating_mul(group_items, size);
        if (!kn_checked_mul(count, *count, length / size))
            return CL_INVALID_GLOBAL_WORK_SIZE;
    }
    return group_items <= kn_host_max_group_size(code) ? CL_SUCCESS : CL_INVALID_WORK_GROUP_SIZE;
}

/* Copies the kernel's arguments, and keeps what they name alive. */
static void capture(launch *task, cl_kernel kernel, const host_group *group)
{
    uint32_t count = kernel->code->parameter_count;
    void **args = (void **)(task->arguments + count);
    unsigned char *values = memcpy(args + count, kernel->values, kernel->value_bytes);
    kernel->references++;
    task->code = kernel->code;
    task->kernel = kernel;
    task->group = *group;
    task->group.args = args;
    task->local_bytes = 0;
    uint64_t memory_bytes = 0;
    for (uint32_t i = 0; i < count; i++) {
        const kn_host_argument *argument = &kernel->arguments[i];
        task->arguments[i] = *argument;
        args[i] = values + argument->offset;
        task->local_bytes += kn_round_up(argument->local_bytes, HOST_ALIGNMENT);
        memory_bytes += argument->memory ? argument->memory->bytes : 0;
        kn_host_memory_retain(argument->memory);
    }
    task->weight = (double)group->global_size[0] * (double)group->global_size[1] * (double)group->global_size[2] +
                   (double)memory_bytes / BYTES_PER_WEIGHT;
}

static double expected_seconds(const launch *task, uint64_t groups)
{
    const uint64_t *size = task->group.local_size;
    double known = task->kernel->seconds_per_weight;
    if (known > 0)
        return known * task->weight;
    bool has_lone_items = groups > 1 && size[0] * size[1] * size[2] == 1;
    return (has_lone_items ? first_seconds_per_weight_of_lone_items : first_seconds_per_weight) * task->weight;
}

static cl_int CL_API_CALL enqueue_launch(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t *offset,
                                         const size_t *items, const size_t *local_size, cl_uint count,
                                         const cl_event *awaited, cl_event *event)
{
    const kn_host_request request = {queue, count, awaited, event, CL_FALSE};
    const host_kernel *code = kernel->code;
    if (!kn_host_has_stack_for(code))
        return CL_OUT_OF_RESOURCES;
    host_group group = {.axes = axes};
    uint64_t groups = 0;
    cl_int error = shape_groups(&group, &groups, code, offset, items, local_size);
    if (error != CL_SUCCESS || groups == 0)
        return error != CL_SUCCESS ? error : kn_host_enqueue_marker(&request);
    cl_event command = kn_host_command_create(
        &request,
        sizeof(launch) + code->parameter_count * (sizeof(kn_host_argument) + sizeof(void *)) + kernel->value_bytes);
    if (!command)
        return CL_OUT_OF_HOST_MEMORY;
    capture(command->task, kernel, &group);
    command->work = (kn_host_work){.run = kernel->flushes_denormals ? run_groups_flushing : run_groups,
                                   .end = end_launch,
                                   .parts = groups,
                                   .expected_seconds = expected_seconds(command->task, groups),
                                   .is_kernel = true,
                                   .needs_large_stack = stack_bytes_of(code) > CALLER_STACK_BYTES};
    return kn_host_enqueue(&request, command);
}

static cl_int run_repeated_groups(void *given, kn_host_scratch *scratch, uint64_t first, uint64_t end)
{
    const launch *task = given;
    const uint64_t *counts = task->group.group_count;
    uint64_t total = counts[0] * counts[1] * counts[2];
    kn_float_environment environment;
    kn_float_environment_reset(&environment);
    if (task->repetition->rounding)
        kn_float_environment_skew(task->repetition->rounding > 0);
    cl_int error = task->repetition->is_reversed ? CL_SUCCESS : run_groups(given, scratch, first, end);
    for (uint64_t i = first; task->repetition->is_reversed && i < end && error == CL_SUCCESS; i++)
        error = run_groups(given, scratch, total - 1 - i, total - i);
    if (fetestexcept(FE_INEXACT))
        *task->has_rounded = true;
    kn_float_environment_restore(&environment);
    return error;
}

static void end_repetition(void *given, double seconds)
{
    KN_IGNORE(given, seconds);
}

cl_int kn_host_repeat(cl_command_queue queue, bool *has_rounded, const kn_host_repetition *repetition)
{
    const kn_host_request request = {.queue = queue, .blocking = CL_TRUE};
    const host_kernel *code = repetition->code;
    if (!kn_host_has_stack_for(code))
        return CL_OUT_OF_RESOURCES;
    host_group group = {.axes = repetition->axes, .args = repetition->args, .is_silent = 1};
    uint64_t groups = 0;
    cl_int error = shape_groups(&group, &groups, code, repetition->offset, repetition->items, repetition->group);
    if (error != CL_SUCCESS)
        return error;
    cl_event command =
        kn_host_command_create(&request, sizeof(launch) + code->parameter_count * sizeof(kn_host_argument));
    if (!command)
        return CL_OUT_OF_HOST_MEMORY;
    atomic_bool rounded = false;
    launch *task = command->task;
    *task = (launch){.code = code, .repetition = repetition, .has_rounded = &rounded, .group = group};
    for (uint32_t i = 0; i < code->parameter_count; i++) {
        task->arguments[i] = (kn_host_argument){.local_bytes = repetition->local_bytes[i]};
        task->local_bytes += kn_round_up(repetition->local_bytes[i], HOST_ALIGNMENT);
    }
    double items = (double)group.global_size[0] * (double)group.global_size[1] * (double)group.global_size[2];
    command->work = (kn_host_work){.run = run_repeated_groups,
                                   .end = end_repetition,
                                   .parts = groups,
                                   .expected_seconds = first_seconds_per_weight * items,
                                   .is_kernel = true,
                                   .needs_large_stack = stack_bytes_of(code) > CALLER_STACK_BYTES};
    error = kn_host_enqueue(&request, command);
    *has_rounded = rounded;
    return error;
}

void kn_host_add_launch_calls(kn_cl *table)
{
    table->clEnqueueNDRangeKernel = enqueue_launch;
}
