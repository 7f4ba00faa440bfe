/* Checking a launch, and handing it to the driver. */
#include "runtime/launch/launch.h"
#include "base/arith.h"
#include "runtime/launch/guard.h"
#include "runtime/source/analyses.h"

#include <inttypes.h>
#include <math.h>

enum {
    AUTO_GROUP_SIZE = 256, /* This fills a compute unit of every vendor's GPUs. */
    POOR_GROUP_SIZE = 16,  /* A smaller group leaves most of a GPU's SIMD lanes idle. */
    STACK_SHARE = 2 << 20  /* This is a quarter of a usual stack, since inlining may copy an array. */
};

typedef struct ndrange {
    cl_uint axes;
    size_t items[3];
    size_t group[3];
    size_t offset[3];
    bool driver_picks_group;
} ndrange;

static kiln_status limit_by_stack(size_t *limit, kn_program *program)
{
    kiln_status status = KILN_OK;
    kn_lock(&program->build_lock);
    if (program->stack_group_limit == 0) {
        kn_bytes text = {0};
        double bytes = 0;
        kn_build_key_print_with_options(&text, &program->build_key);
        status = kn_bytes_status(&text);
        if (status == KILN_OK)
            status = kn_estimate_private_bytes(&bytes, text.data, text.size);
        if (status == KILN_OK)
            program->stack_group_limit = (size_t)fmax(STACK_SHARE / fmax(bytes, 1), 1);
        free(text.data);
    }
    *limit = KN_MIN(*limit, program->stack_group_limit);
    kn_unlock(&program->build_lock);
    return status;
}

static kiln_status find_auto_limit(size_t *limit, kiln_kernel *kernel)
{
    kn_lock(&kernel->lock);
    *limit = kernel->auto_group_limit;
    kn_unlock(&kernel->lock);
    if (*limit > 0)
        return KILN_OK;
    *limit = KN_MIN(kernel->max_group_size, AUTO_GROUP_SIZE);
    if (kernel->context->quirks.has_private_memory_on_stack)
        KILN_TRY(limit_by_stack(limit, kernel->program));
    kn_lock(&kernel->lock);
    kernel->auto_group_limit = *limit;
    kn_unlock(&kernel->lock);
    return KILN_OK;
}

/* Picks only powers of two, so that few local sizes ever occur: PoCL compiles a kernel again for each. */
static kiln_status pick_group(ndrange *shape, kiln_kernel *kernel)
{
    const kiln_device_info *device = &kernel->context->device.info;
    size_t limit = 0;
    KILN_TRY(find_auto_limit(&limit, kernel));
    size_t size = 1;
    for (cl_uint axis = 0; axis < shape->axes; axis++) {
        size_t *extent = &shape->group[axis];
        for (*extent = 1; 2 * size <= limit && 2 * *extent <= device->max_group_extent[axis] &&
                          shape->items[axis] % (2 * *extent) == 0;
             *extent *= 2)
            size *= 2;
    }
    shape->driver_picks_group = size < POOR_GROUP_SIZE && device->kind != KILN_DEVICE_CPU;
    return KILN_OK;
}

static kiln_status check_group(const ndrange *shape, const kiln_kernel *kernel)
{
    const kiln_device_info *device = &kernel->context->device.info;
    uint64_t size = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        size_t extent = shape->group[axis];
        if (extent == 0 || shape->items[axis] % extent != 0)
            return KN_INVALID("launch %s: %zu items on axis %u are not a multiple of the group's %zu", kernel->name,
                              shape->items[axis], axis, extent);
        if (kernel->required_group[0] && extent != kernel->required_group[axis])
            return KN_INVALID("launch %s: the group is %zu on axis %u, but the kernel requires %zu", kernel->name,
                              extent, axis, kernel->required_group[axis]);
        if (extent > device->max_group_extent[axis])
            return KN_FAIL(KILN_ERR_UNSUPPORTED, "launch %s: a group of %zu on axis %u is over the limit of %zu on %s",
                           kernel->name, extent, axis, device->max_group_extent[axis], device->name);
        size *= extent;
    }
    if (size > kernel->max_group_size)
        return KN_FAIL(KILN_ERR_UNSUPPORTED,
                       "launch %s: a group of %" PRIu64 " is over this kernel's limit of %zu on %s", kernel->name, size,
                       kernel->max_group_size, device->name);
    return KILN_OK;
}

static kiln_status resolve_ndrange(ndrange *shape, kiln_kernel *kernel, const kiln_range *range)
{
    if (range->axes < 1 || range->axes > 3)
        return KN_INVALID("launch %s: the range has %u axes; it must have 1 to 3", kernel->name, range->axes);
    *shape = (ndrange){.axes = range->axes, .items = {1, 1, 1}, .group = {1, 1, 1}};
    for (unsigned axis = 0; axis < range->axes; axis++) {
        if (range->items[axis] > PTRDIFF_MAX || range->offset[axis] > PTRDIFF_MAX)
            return KN_FAIL(KILN_ERR_UNSUPPORTED, "launch %s: %" PRIu64 " items on axis %u are too many", kernel->name,
                           range->items[axis], axis);
        if (range->group[0] == KILN_GROUP_AUTO && range->group[axis] > 1 && range->group[axis] != KILN_GROUP_AUTO)
            return KN_INVALID(
                "launch %s: group[%u] is %zu, but group[0] is KILN_GROUP_AUTO; set the whole group or none",
                kernel->name, axis, range->group[axis]);
        shape->items[axis] = (size_t)range->items[axis];
        shape->group[axis] = range->group[axis];
        shape->offset[axis] = (size_t)range->offset[axis];
    }
    if (range->group[0] == KILN_GROUP_AUTO && kernel->required_group[0])
        memcpy(shape->group, kernel->required_group, sizeof shape->group);
    else if (range->group[0] == KILN_GROUP_AUTO)
        KILN_TRY(pick_group(shape, kernel));
    return check_group(shape, kernel);
}

kiln_status kn_range_fix_group(kiln_range *range, size_t group[3], kiln_kernel *kernel)
{
    ndrange shape;
    KILN_TRY(resolve_ndrange(&shape, kernel, range));
    if (!shape.driver_picks_group)
        memcpy(range->group, shape.group, sizeof range->group);
    memcpy(group, shape.group, sizeof shape.group);
    return KILN_OK;
}

static kiln_status enqueue(kn_queue *queue, kiln_kernel *kernel, const ndrange *shape, const kiln_arg *args)
{
    kn_command command;
    cl_event *event = kn_command_begin(&command, queue, KN_LAUNCH_OF_KERNEL, kernel->name);
    kn_lock(&kernel->lock);
    cl_int error = kn_args_set(kernel, args);
    if (error == CL_SUCCESS)
        error = kernel->context->cl->clEnqueueNDRangeKernel(
            queue->handle, kernel->handle, shape->axes, shape->offset, shape->items,
            shape->driver_picks_group ? NULL : shape->group, 0, NULL, event);
    kn_unlock(&kernel->lock);
    kiln_status status = kn_command_end(&command, queue, error, false);
    return status == KILN_OK ? KILN_OK : KN_FAIL(status, "launch %s", kiln_last_error());
}

static kiln_status enqueue_guarded(kn_queue *queue, kiln_kernel *kernel, const ndrange *shape, const kiln_arg *args)
{
    kn_guarded_launch launch;
    KILN_TRY(kn_guarded_launch_begin(&launch, queue, kernel, args));
    return kn_guarded_launch_end(&launch, enqueue(queue, kernel, shape, launch.args));
}

kiln_status kiln_launch(kiln_queue *queue, kiln_kernel *kernel, kiln_range range, const kiln_arg *args,
                        size_t arg_count)
{
    kn_queue *state = NULL;
    KILN_TRY(kn_queue_check(&state, queue, "launch"));
    KN_REQUIRE("launch", kernel);
    if (kernel->context != state->context)
        return KN_INVALID("launch %s: the kernel and the queue belong to different contexts", kernel->name);
    ndrange shape;
    KILN_TRY(kn_args_check(kernel, args, arg_count));
    KILN_TRY(resolve_ndrange(&shape, kernel, &range));
    if (shape.items[0] == 0 || shape.items[1] == 0 || shape.items[2] == 0)
        return KILN_OK;

    KILN_TRY((state->context->debug ? enqueue_guarded : enqueue)(state, kernel, &shape, args));
    kn_program_launched(kernel->program, state);
    return KILN_OK;
}
