/* Adopting the application's OpenCL objects, and lending it Kiln's. */
#include "base/arith.h"
#include "base/memory.h"
#include "runtime/core/buffer.h"
#include "runtime/image/image.h"
#include "runtime/open/device_list.h"
#include "runtime/open/lifecycle.h"

#include <kiln/interop.h>

/* The handle is the application's, so here a driver's refusal of it does not mean that the device is lost. */
static kiln_status handle_status(cl_int error, const char *op)
{
    if (error == CL_INVALID_CONTEXT || error == CL_INVALID_DEVICE || error == CL_INVALID_COMMAND_QUEUE)
        return KN_INVALID("%s: the driver does not know the handle, and reports error %d", op, (int)error);
    return kn_cl_status(error, op);
}

static kiln_status check_membership(const kn_cl *cl, const kn_adoption *given)
{
    size_t bytes = 0;
    KILN_TRY(handle_status(cl->clGetContextInfo(given->handle, CL_CONTEXT_DEVICES, 0, NULL, &bytes), "adopt context"));
    cl_device_id *members = kn_allocate(bytes, 1);
    if (!members)
        return KILN_ERR_OUT_OF_MEMORY;
    cl_int error = cl->clGetContextInfo(given->handle, CL_CONTEXT_DEVICES, bytes, members, NULL);
    bool found = false;
    for (size_t i = 0; i < bytes / sizeof(cl_device_id); i++)
        found = found || members[i] == given->device;
    free(members);
    KILN_TRY(handle_status(error, "adopt context"));
    return found ? KILN_OK : KN_INVALID("adopt context: the device is not one of the cl_context's");
}

static kiln_status check_device(const kn_device *device, const kiln_open_params *params)
{
    const char *defect = kn_device_defect(device, true);
    if (defect)
        return KN_FAIL(KILN_ERR_NO_DEVICE, "adopt context: %s cannot be used: %s", device->info.name, defect);
    kiln_open_params any_device = *params;
    any_device.device = ""; /* This keeps KILN_DEVICE out of the choice. */
    return kn_device_choose(&(size_t){0}, device, 1, &any_device);
}

kiln_status kn_device_adopt(kiln_context *context, kn_prober *prober, const kn_adoption *given)
{
    const kiln_open_params *params = prober->params;
    if (!given->handle || !given->device)
        return KN_INVALID("adopt context: %s is NULL", given->handle ? "device" : "handle");
    if (params->device)
        return KN_INVALID("adopt context: params->device is \"%s\"; it must be NULL", params->device);
    if (kn_opencl_is_off(NULL))
        return KN_FAIL(KILN_ERR_NO_DEVICE, "OpenCL is switched off: KILN_DEVICE is \"none\"");
    KILN_TRY(kn_cl_load(&context->cl));
    KILN_TRY(kn_isolation_find_drivers(prober->isolation));
    KILN_TRY(kn_isolation_find_helper(prober->isolation, params->helper_path));
    const kn_cl *cl = context->cl;
    KILN_TRY(check_membership(cl, given));
    cl_platform_id platform = NULL;
    KILN_TRY(
        handle_status(cl->clGetDeviceInfo(given->device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL),
                      "adopt context"));
    KILN_TRY(kn_device_query(&context->device, cl, platform, given->device));
    KILN_TRY(check_device(&context->device, params));
    kn_verdict verdict;
    prober->adopted = given->handle;
    KILN_TRY(kn_probe_device(prober, &context->device, &verdict));
    if (verdict.health != KN_GOOD)
        return KN_FAIL(KILN_ERR_NO_DEVICE, "%s cannot be used: %s", context->device.info.name, verdict.reason);
    KILN_TRY(handle_status(cl->clRetainContext(given->handle), "adopt context"));
    context->handle = given->handle;
    return KILN_OK;
}

static kiln_status check_driver(kiln_context *context, const char *op)
{
    KILN_TRY(kn_context_check(context, op));
    if (context->device.is_host)
        return KN_FAIL(KILN_ERR_UNSUPPORTED,
                       "%s: the host device takes no OpenCL objects; open the device with KILN_REQUIRE_COMPILER", op);
    if (context->device.proxy)
        return KN_FAIL(KILN_ERR_UNSUPPORTED,
                       "%s: the driver runs in another process; load OpenCL before opening the device, or open it with "
                       "KILN_ISOLATION_OFF",
                       op);
    return KILN_OK;
}

static kiln_status check_queue(const kiln_context *context, cl_command_queue handle)
{
    const kn_cl *cl = context->cl;
    cl_context owner = NULL;
    cl_device_id device = NULL;
    cl_command_queue_properties properties = 0;
    cl_int error = cl->clGetCommandQueueInfo(handle, CL_QUEUE_CONTEXT, sizeof(cl_context), &owner, NULL);
    if (error == CL_SUCCESS)
        error = cl->clGetCommandQueueInfo(handle, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    if (error == CL_SUCCESS)
        error = cl->clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    KILN_TRY(handle_status(error, "adopt queue"));
    if (owner != context->handle)
        return KN_INVALID("adopt queue: it belongs to another cl_context");
    if (device != context->device.id)
        return KN_INVALID("adopt queue: it runs on another device of the cl_context");
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "adopt queue: it runs work out of order, and Kiln relies on order");
    return KILN_OK;
}

kiln_status kiln_adopt_queue(kiln_context *context, kiln_queue **queue, cl_command_queue handle)
{
    KN_REQUIRE("adopt queue", queue);
    *queue = NULL;
    KILN_TRY(check_driver(context, "adopt queue"));
    KN_REQUIRE("adopt queue", handle);
    KILN_TRY(check_queue(context, handle));
    KILN_TRY(handle_status(context->cl->clRetainCommandQueue(handle), "adopt queue"));
    KILN_TRY(kn_queue_register(context, queue, handle));
    ((kn_queue *)kn_handle_object(*queue))->is_shared = true;
    return KILN_OK;
}

typedef struct memory_facts {
    cl_mem_object_type type;
    cl_mem_flags flags;
    size_t bytes;
} memory_facts;

static kiln_status describe_memory(memory_facts *facts, kiln_context *context, cl_mem handle, const char *op)
{
    KILN_TRY(check_driver(context, op));
    KN_REQUIRE(op, handle);
    const kn_cl *cl = context->cl;
    cl_context owner = NULL;
    cl_int error = cl->clGetMemObjectInfo(handle, CL_MEM_CONTEXT, sizeof(cl_context), &owner, NULL);
    if (error == CL_SUCCESS)
        error = cl->clGetMemObjectInfo(handle, CL_MEM_TYPE, sizeof facts->type, &facts->type, NULL);
    if (error == CL_SUCCESS)
        error = cl->clGetMemObjectInfo(handle, CL_MEM_FLAGS, sizeof facts->flags, &facts->flags, NULL);
    if (error == CL_SUCCESS)
        error = cl->clGetMemObjectInfo(handle, CL_MEM_SIZE, sizeof facts->bytes, &facts->bytes, NULL);
    KILN_TRY(kn_cl_status(error, op));
    return owner == context->handle ? KILN_OK : KN_INVALID("%s: it belongs to another cl_context", op);
}

/* A sub-buffer's parent is never a sub-buffer itself. */
static kiln_status locate_buffer(kn_buffer *buffer)
{
    const kn_cl *cl = buffer->context->cl;
    cl_mem parent = NULL;
    size_t offset = 0;
    void *host = NULL;
    cl_int error = cl->clGetMemObjectInfo(buffer->handle, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent, NULL);
    if (error == CL_SUCCESS)
        error = cl->clGetMemObjectInfo(buffer->handle, CL_MEM_OFFSET, sizeof offset, &offset, NULL);
    if (error == CL_SUCCESS && buffer->in_place)
        error = cl->clGetMemObjectInfo(parent ? parent : buffer->handle, CL_MEM_HOST_PTR, sizeof host, &host, NULL);
    buffer->root = host ? NULL : parent ? parent : buffer->handle;
    buffer->start = (uintptr_t)host + offset;
    return kn_cl_status(error, "adopt buffer");
}

kiln_status kiln_adopt_buffer(kiln_context *context, kiln_buffer **buffer, cl_mem handle)
{
    KN_REQUIRE("adopt buffer", buffer);
    *buffer = NULL;
    memory_facts facts = {0};
    KILN_TRY(describe_memory(&facts, context, handle, "adopt buffer"));
    if (facts.type != CL_MEM_OBJECT_BUFFER)
        return KN_INVALID("adopt buffer: the cl_mem is not a buffer");
    kn_buffer fields = {.context = context,
                        .handle = handle,
                        .bytes = facts.bytes,
                        .in_place = facts.flags & CL_MEM_USE_HOST_PTR,
                        .is_adopted = true};
    KILN_TRY(locate_buffer(&fields));
    KILN_TRY(kn_cl_status(context->cl->clRetainMemObject(handle), "adopt buffer"));
    return kn_buffer_register(buffer, &fields);
}

static kiln_access access_of(cl_mem_flags flags)
{
    if (flags & CL_MEM_READ_ONLY)
        return KILN_ACCESS_READ;
    return flags & CL_MEM_WRITE_ONLY ? KILN_ACCESS_OVERWRITE : KILN_ACCESS_READ_WRITE;
}

static kiln_status describe_image(kiln_image_info *info, const kn_cl *cl, cl_mem handle, const memory_facts *facts)
{
    static const cl_image_info extents[] = {CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH};
    if (facts->type == CL_MEM_OBJECT_BUFFER)
        return KN_INVALID("adopt image: the cl_mem is a buffer");
    unsigned axes = KN_COUNT_OF(extents);
    while (axes > 0 && kn_image_type(axes) != facts->type)
        axes--;
    if (axes == 0)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "adopt image: its type is 0x%x; it must be a plain 1-D, 2-D or 3-D image",
                       (unsigned)facts->type);
    cl_image_format format = {0};
    KILN_TRY(kn_cl_status(cl->clGetImageInfo(handle, CL_IMAGE_FORMAT, sizeof format, &format, NULL), "adopt image"));
    *info = (kiln_image_info){.format = kn_image_format_from_cl(format),
                              .axes = axes,
                              .access = access_of(facts->flags),
                              .extent = {1, 1, 1}};
    if (kiln_pixel_size(info->format) == 0)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "adopt image: channel order 0x%x of type 0x%x has no kiln_image_format",
                       (unsigned)format.image_channel_order, (unsigned)format.image_channel_data_type);
    for (unsigned axis = 0; axis < info->axes; axis++) {
        size_t extent = 0;
        KILN_TRY(kn_cl_status(cl->clGetImageInfo(handle, extents[axis], sizeof extent, &extent, NULL), "adopt image"));
        info->extent[axis] = extent;
    }
    return KILN_OK;
}

kiln_status kiln_adopt_image(kiln_context *context, kiln_image **image, cl_mem handle)
{
    KN_REQUIRE("adopt image", image);
    *image = NULL;
    KILN_TRY(kn_images_check(context, "adopt image"));
    memory_facts facts = {0};
    KILN_TRY(describe_memory(&facts, context, handle, "adopt image"));
    kn_image fields = {.context = context, .handle = handle, .in_place = facts.flags & CL_MEM_USE_HOST_PTR};
    KILN_TRY(describe_image(&fields.info, context->cl, handle, &facts));
    KILN_TRY(kn_cl_status(context->cl->clRetainMemObject(handle), "adopt image"));
    return kn_image_register(image, &fields);
}

/* The objects of the host device and of a proxy would crash the OpenCL loader. */
static bool can_lend(const kiln_context *context)
{
    return context && !context->device.is_host && !context->device.proxy;
}

cl_context kiln_cl_context(const kiln_context *context)
{
    return can_lend(context) ? context->handle : NULL;
}

cl_device_id kiln_cl_device(const kiln_context *context)
{
    return can_lend(context) ? context->device.id : NULL;
}

cl_command_queue kiln_cl_queue(const kiln_queue *queue)
{
    kn_queue *state = kn_handle_object(queue);
    if (!state || !can_lend(state->context))
        return NULL;
    if (!atomic_exchange(&state->is_shared, true) && !kn_context_is_inherited(state->context))
        kn_queue_await_all_reads(state);
    return state->handle;
}

cl_mem kiln_cl_buffer(const kiln_buffer *buffer)
{
    return can_lend(kiln_buffer_context(buffer)) ? kn_buffer_memory(buffer) : NULL;
}

cl_mem kiln_cl_image(const kiln_image *image)
{
    return can_lend(kiln_image_context(image)) ? kn_image_memory(image) : NULL;
}
