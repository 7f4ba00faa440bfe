/* Checking a launch, and handing it to the driver. */
#include "base/arith.h"
#include "runtime/buffer.h"
#include "runtime/image.h"
#include "runtime/program.h"
#include "runtime/queue.h"

#include <inttypes.h>

enum {
    AUTO_GROUP_SIZE = 256, /* fills a compute unit of every vendor's GPUs */
    POOR_GROUP_SIZE = 16   /* a smaller group leaves most of a GPU's lanes idle */
};

typedef struct grid {
    cl_uint axes;
    size_t items[3];
    size_t group[3];
    size_t offset[3];
    bool driver_picks_group;
} grid;

/* Powers of two only, so that few sizes ever occur: PoCL compiles a kernel anew for each. */
static void pick_group(grid *shape, const kiln_kernel *kernel)
{
    const kiln_device_info *device = &kernel->context->device.info;
    size_t limit = KN_MIN(kernel->max_group_size, AUTO_GROUP_SIZE);
    size_t size = 1;
    for (cl_uint axis = 0; axis < shape->axes; axis++) {
        size_t *extent = &shape->group[axis];
        for (*extent = 1; 2 * size <= limit && 2 * *extent <= device->max_group_extent[axis] &&
                          shape->items[axis] % (2 * *extent) == 0;
             *extent *= 2)
            size *= 2;
    }
    shape->driver_picks_group = size < POOR_GROUP_SIZE && device->kind != KILN_DEVICE_CPU;
}

static kiln_status check_group(const grid *shape, const kiln_kernel *kernel)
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

static kiln_status resolve_grid(grid *shape, const kiln_kernel *kernel, const kiln_range *range)
{
    if (range->axes < 1 || range->axes > 3)
        return KN_INVALID("launch %s: the range has %u axes; it must have 1 to 3", kernel->name, range->axes);
    *shape = (grid){.axes = range->axes, .items = {1, 1, 1}, .group = {1, 1, 1}};
    for (unsigned axis = 0; axis < range->axes; axis++) {
        if (range->items[axis] > PTRDIFF_MAX || range->offset[axis] > PTRDIFF_MAX)
            return KN_FAIL(KILN_ERR_UNSUPPORTED, "launch %s: %" PRIu64 " items on axis %u are too many", kernel->name,
                           range->items[axis], axis);
        shape->items[axis] = (size_t)range->items[axis];
        shape->group[axis] = range->group[axis];
        shape->offset[axis] = (size_t)range->offset[axis];
    }
    if (range->group[0] == KILN_GROUP_AUTO && kernel->required_group[0])
        memcpy(shape->group, kernel->required_group, sizeof shape->group);
    else if (range->group[0] == KILN_GROUP_AUTO)
        pick_group(shape, kernel);
    return check_group(shape, kernel);
}

kiln_status kn_range_fix_group(kiln_range *range, size_t group[3], const kiln_kernel *kernel)
{
    grid shape;
    KILN_TRY(resolve_grid(&shape, kernel, range));
    if (!shape.driver_picks_group)
        memcpy(range->group, shape.group, sizeof range->group);
    memcpy(group, shape.group, sizeof shape.group);
    return KILN_OK;
}

static kiln_status check_args(const kiln_kernel *kernel, const kiln_arg *args, size_t count)
{
    if (count != kernel->arg_count)
        return KN_INVALID("launch %s: %zu arguments were given, but the kernel takes %u", kernel->name, count,
                          (unsigned)kernel->arg_count);
    if (count > 0)
        KN_REQUIRE("launch", args);
    uint64_t local_bytes = kernel->own_local_bytes;
    for (size_t i = 0; i < count; i++) {
        KILN_TRY(kn_parameter_check(&kernel->parameters[i], &args[i], kernel->name, i));
        if (args[i].kind == KILN_ARG_LOCAL && !kn_checked_add(&local_bytes, local_bytes, args[i].bytes))
            local_bytes = UINT64_MAX;
        if (args[i].kind == KILN_ARG_BUFFER && args[i].as.buffer && args[i].as.buffer->context != kernel->context)
            return KN_INVALID("launch %s: argument %zu is a buffer of another context", kernel->name, i);
        KILN_TRY(kn_image_arg_check(kernel->context, kernel->name, i, &args[i]));
    }
    const kiln_device_info *device = &kernel->context->device.info;
    /* A kernel that takes none has been built to fit, whatever a driver says that it uses: rusticl says double. */
    if (local_bytes > kernel->own_local_bytes && local_bytes > device->local_memory_bytes)
        return KN_FAIL(KILN_ERR_UNSUPPORTED,
                       "launch %s: %" PRIu64 " bytes of local memory are over the limit of %" PRIu64 " on %s",
                       kernel->name, local_bytes, device->local_memory_bytes, device->name);
    return KILN_OK;
}

static cl_int set_arg(const kiln_kernel *kernel, cl_uint index, const kiln_arg *arg)
{
    const kn_cl *cl = kernel->context->cl;
    if (arg->kind == KILN_ARG_BUFFER) {
        cl_mem handle = arg->as.buffer ? arg->as.buffer->handle : NULL;
        return cl->clSetKernelArg(kernel->handle, index, sizeof(cl_mem), &handle);
    }
    if (arg->kind == KILN_ARG_IMAGE)
        return cl->clSetKernelArg(kernel->handle, index, sizeof(cl_mem), &arg->as.image->handle);
    if (arg->kind == KILN_ARG_SAMPLER)
        return cl->clSetKernelArg(kernel->handle, index, sizeof(cl_sampler), &arg->as.sampler->handle);
    if (arg->kind == KILN_ARG_LOCAL)
        return cl->clSetKernelArg(kernel->handle, index, arg->bytes, NULL);
    const void *value = arg->kind == KILN_ARG_SCALAR ? arg->as.scalar : arg->as.value;
    return cl->clSetKernelArg(kernel->handle, index, arg->bytes, value);
}

static kiln_status enqueue(kiln_queue *queue, kiln_kernel *kernel, const grid *shape, const kiln_arg *args)
{
    kn_command command;
    cl_event *event = kn_command_begin(&command, queue, KN_LAUNCH_OF_KERNEL, kernel->name);
    cl_int error = CL_SUCCESS;
    kn_lock(&kernel->lock);
    for (cl_uint i = 0; i < kernel->arg_count && error == CL_SUCCESS; i++)
        error = set_arg(kernel, i, &args[i]);
    if (error == CL_SUCCESS)
        error = kernel->context->cl->clEnqueueNDRangeKernel(
            queue->handle, kernel->handle, shape->axes, shape->offset, shape->items,
            shape->driver_picks_group ? NULL : shape->group, 0, NULL, event);
    kn_unlock(&kernel->lock);
    kiln_status status = kn_command_end(&command, error, false);
    return status == KILN_OK ? KILN_OK : KN_FAIL(status, "launch %s", kiln_last_error());
}

kiln_status kiln_launch(kiln_queue *queue, kiln_kernel *kernel, kiln_range range, const kiln_arg *args,
                        size_t arg_count)
{
    KILN_TRY(kn_queue_check(queue, "launch"));
    KN_REQUIRE("launch", kernel);
    kiln_context *context = queue->context;
    if (kernel->context != context)
        return KN_INVALID("launch %s: the kernel and the queue belong to different contexts", kernel->name);
    grid shape;
    KILN_TRY(check_args(kernel, args, arg_count));
    KILN_TRY(resolve_grid(&shape, kernel, &range));
    if (shape.items[0] == 0 || shape.items[1] == 0 || shape.items[2] == 0)
        return KILN_OK;

    KILN_TRY(enqueue(queue, kernel, &shape, args));
    kn_program_launched(kernel->program, queue);
    return KILN_OK;
}
