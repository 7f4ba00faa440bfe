/* Checking a launch, and handing it to the driver. */
#include "runtime/launch/launch.h"

#include "base/arith.h"
#include "runtime/launch/guard.h"

#include <inttypes.h>

enum {
    SMALL_GRID = 65535 /* PoCL has a form of each kernel for global sizes under this. */
};

static bool leaves_group(const kiln_range *range)
{
    return range->group[0] == KILN_GROUP_AUTO || range->group[0] == KILN_GROUP_DRIVER;
}

static kiln_status check_group(const kn_ndrange *shape, const kiln_kernel *kernel)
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

/* A local size that is left to Kiln or the driver is set to 1, for the caller to replace. */
static kiln_status resolve_ndrange(kn_ndrange *shape, kiln_kernel *kernel, const kiln_range *range)
{
    if (range->axes < 1 || range->axes > 3)
        return KN_INVALID("launch %s: the range has %u axes; it must have 1 to 3", kernel->name, range->axes);
    *shape = (kn_ndrange){.axes = range->axes, .items = {1, 1, 1}, .group = {1, 1, 1}};
    for (unsigned axis = 0; axis < range->axes; axis++) {
        if (range->items[axis] > PTRDIFF_MAX || range->offset[axis] > PTRDIFF_MAX)
            return KN_FAIL(KILN_ERR_UNSUPPORTED, "launch %s: %" PRIu64 " items on axis %u are too many", kernel->name,
                           range->items[axis], axis);
        if (leaves_group(range) && range->group[axis] > 1 && range->group[axis] != range->group[0])
            return KN_INVALID("launch %s: group[%u] is %zu, but group[0] is KILN_GROUP_%s; set the whole group or none",
                              kernel->name, axis, range->group[axis],
                              range->group[0] == KILN_GROUP_AUTO ? "AUTO" : "DRIVER");
        shape->items[axis] = (size_t)range->items[axis];
        shape->group[axis] = leaves_group(range) ? 1 : range->group[axis];
        shape->offset[axis] = (size_t)range->offset[axis];
    }
    if (leaves_group(range) && kernel->required_group[0])
        memcpy(shape->group, kernel->required_group, sizeof shape->group);
    else
        shape->picker = !leaves_group(range)                   ? KN_CALLER_PICKS
                        : range->group[0] == KILN_GROUP_DRIVER ? KN_DRIVER_PICKS
                                                               : KN_KILN_PICKS;
    return check_group(shape, kernel);
}

kiln_status kn_range_fix_group(kiln_range *range, size_t group[3], kiln_kernel *kernel)
{
    kn_ndrange shape;
    KILN_TRY(resolve_ndrange(&shape, kernel, range));
    if (shape.picker != KN_CALLER_PICKS)
        KILN_TRY(kn_group_pick_small(&shape, kernel));
    bool is_cpu = kernel->context->device.info.kind == KILN_DEVICE_CPU;
    if (shape.picker == KN_CALLER_PICKS || (shape.picker == KN_KILN_PICKS && is_cpu))
        memcpy(range->group, shape.group, sizeof range->group);
    memcpy(group, shape.group, sizeof shape.group);
    return KILN_OK;
}

/* Tells the cache of a kernel's first launch, and of the form that PoCL compiles for it. */
static void note_launch(kiln_kernel *kernel, kn_queue *queue, const kn_ndrange *shape)
{
    char form[KN_FORM_BYTES] = "";
    if (shape->picker != KN_DRIVER_PICKS)
        kn_pocl_form(form, shape->group, shape->offset[0] || shape->offset[1] || shape->offset[2],
                     KN_MAX(shape->items[0], KN_MAX(shape->items[1], shape->items[2])) < SMALL_GRID);
    kn_store_note_launch(kernel, queue, form);
}

static kiln_status enqueue(kn_queue *queue, kiln_kernel *original, const kn_ndrange *range, const kiln_arg *args)
{
    kn_coarsened_launch coarsened = {0};
    if (range->picker == KN_KILN_PICKS)
        kn_coarsened_plan(&coarsened, original, range);
    kiln_kernel *kernel = coarsened.kernel ? coarsened.kernel : original;
    const kn_ndrange *shape = coarsened.kernel ? &coarsened.shape : range;
    if (!kernel->is_kept)
        note_launch(kernel, queue, shape);
    kn_command command;
    cl_event *event = kn_command_begin(&command, queue, KN_LAUNCH_OF_KERNEL, original->name);
    kn_lock(&kernel->lock);
    if (kernel->context->device.proxy)
        kn_proxy_label(kernel->handle, original->name, original->program->is_trusted);
    cl_int error = kn_args_set(kernel, args, original->arg_count);
    if (error == CL_SUCCESS && coarsened.kernel)
        error = kn_coarsened_set_args(&coarsened);
    if (error == CL_SUCCESS)
        error = kernel->context->cl->clEnqueueNDRangeKernel(
            queue->handle, kernel->handle, shape->axes, shape->offset, shape->items,
            shape->picker == KN_DRIVER_PICKS ? NULL : shape->group, 0, NULL, event);
    kn_unlock(&kernel->lock);
    kiln_status status = kn_command_end(&command, queue, error, false);
    return status == KILN_OK ? KILN_OK : KN_FAIL(status, "launch %s", kiln_last_error());
}

static kiln_status enqueue_guarded(kn_queue *queue, kiln_kernel *kernel, const kn_ndrange *shape, const kiln_arg *args)
{
    kn_guarded_launch launch;
    KILN_TRY(kn_guarded_launch_begin(&launch, queue, kernel, args));
    return kn_guarded_launch_end(&launch, enqueue(queue, kernel, shape, launch.args));
}

kiln_status kn_launch_enqueue(kn_queue *queue, kiln_kernel *kernel, const kn_ndrange *shape, const kiln_arg *args)
{
    return (queue->context->debug ? enqueue_guarded : enqueue)(queue, kernel, shape, args);
}

kiln_status kn_launch_counted(kn_queue *queue, kiln_kernel *kernel, const kn_ndrange *shape, const kiln_arg *args)
{
    KILN_TRY(kn_launch_enqueue(queue, kernel, shape, args));
    kn_count(queue->context, &queue->context->counters.launches);
    return KILN_OK;
}

kiln_status kn_launch_prepare(kn_queue **state, kn_ndrange *shape, kiln_queue *queue, kiln_kernel *kernel,
                              const kiln_range *range, const kiln_arg *args, size_t arg_count)
{
    KILN_TRY(kn_queue_check(state, queue, "launch"));
    KN_REQUIRE("launch", kernel);
    if (kernel->context != (*state)->context)
        return KN_INVALID("launch %s: the kernel and the queue belong to different contexts", kernel->name);
    KILN_TRY(kn_args_check(kernel, args, arg_count));
    KILN_TRY(resolve_ndrange(shape, kernel, range));
    if (kn_ndrange_is_empty(shape))
        return KILN_OK;
    if (!kernel->handle)
        KILN_TRY(kn_program_complete(kernel->program));
    return shape->picker == KN_KILN_PICKS ? kn_group_pick(shape, kernel, *state) : KILN_OK;
}

kiln_status kn_launch(kiln_queue *queue, double *checking_seconds, kiln_kernel *kernel, const kiln_range *range,
                      const kiln_arg *args, size_t arg_count)
{
    kn_queue *state = NULL;
    kn_ndrange shape;
    KILN_TRY(kn_launch_prepare(&state, &shape, queue, kernel, range, args, arg_count));
    if (kn_ndrange_is_empty(&shape))
        return KILN_OK;
    if (kn_queue_verifies(state) && kn_launch_is_sampled(state, kernel))
        return kn_launch_sampled(state, checking_seconds, kernel, &shape, args);
    return kn_launch_counted(state, kernel, &shape, args);
}

kiln_status kiln_launch(kiln_queue *queue, kiln_kernel *kernel, kiln_range range, const kiln_arg *args,
                        size_t arg_count)
{
    return kn_launch(queue, &(double){0}, kernel, &range, args, arg_count);
}
