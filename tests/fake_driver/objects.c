/* The platform and the device, and making, describing and counting the objects that are not programs. */
#include "clock.h"
#include "parts.h"

#define CREATE(type, name, parameters, arguments)                          \
    static type CL_API_CALL fake_##name(LIST parameters, cl_int *error)    \
    {                                                                      \
        *error = injected();                                               \
        return *error ? NULL : relabel(pocl->name(LIST arguments, error)); \
    }

#define COUNT(name, type, change)                      \
    static cl_int CL_API_CALL fake_##name(type object) \
    {                                                  \
        fake_driver->references += (change);           \
        return pocl->name(object);                     \
    }

cl_int CL_API_CALL describe_platform(cl_platform_id own, INFO)
{
    (void)own;
    if (name == CL_PLATFORM_NAME)
        return ANSWER_TEXT(has_fault("layered") ? "OpenCLOn12" : current_vendor()->platform);
    return pocl->clGetPlatformInfo(pocl_platform, ASKED);
}

static cl_int CL_API_CALL fake_clGetPlatformInfo(cl_platform_id own, INFO)
{
    cl_int error = injected();
    return error ? error : describe_platform(own, ASKED);
}

static cl_int CL_API_CALL fake_clGetDeviceIDs(cl_platform_id own, cl_device_type type, cl_uint capacity,
                                              cl_device_id *devices, cl_uint *count)
{
    (void)own;
    cl_int error = injected();
    cl_uint found = 0;
    if (!error)
        error = pocl->clGetDeviceIDs(pocl_platform, type, 1, &pocl_device, &found);
    if (!error && capacity > 0)
        devices[0] = (cl_device_id)&own_device;
    if (count)
        *count = !error;
    return error;
}

static cl_int CL_API_CALL fake_clGetDeviceInfo(cl_device_id own, INFO)
{
    (void)own;
    cl_int error = injected();
    if (error || name == CL_DEVICE_NAME)
        return error ? error : ANSWER_TEXT(imitation_name());
    if (name == CL_DRIVER_VERSION)
        return ANSWER_TEXT(has_fault("new-version") ? "2.0" : "1.0");
    if (name == CL_DEVICE_PLATFORM)
        return ANSWER(cl_platform_id, (cl_platform_id)&own_platform);
    const vendor *like = current_vendor();
    if (like->name && name == CL_DEVICE_VENDOR)
        return ANSWER_TEXT(like->name);
    if (like->name && name == CL_DEVICE_VENDOR_ID)
        return ANSWER(cl_uint, like->id);
    if (like->name && name == CL_DEVICE_TYPE)
        return ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    return pocl->clGetDeviceInfo(pocl_device, ASKED);
}

static cl_context CL_API_CALL
fake_clCreateContext(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
                     void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *), void *user, cl_int *error)
{
    (void)properties;
    (void)devices;
    misbehave("crash-opening", "hang-opening");
    if (has_fault("reset"))
        fake_driver->lost = fake_driver->hang_found = false;
    *error = injected();
    return *error ? NULL : relabel(pocl->clCreateContext(NULL, count, &pocl_device, notify, user, error));
}

static cl_command_queue CL_API_CALL fake_clCreateCommandQueue(cl_context context, cl_device_id own,
                                                              cl_command_queue_properties properties, cl_int *error)
{
    *error = injected();
    cl_command_queue queue =
        *error ? NULL : pocl->clCreateCommandQueue(context, own ? pocl_device : NULL, properties, error);
    note_queue(queue);
    clock_note_queue(queue, imitation_figures());
    return relabel(queue);
}

static cl_int CL_API_CALL fake_clGetCommandQueueInfo(cl_command_queue queue, INFO)
{
    cl_int error = injected();
    if (error || name == CL_QUEUE_DEVICE)
        return error ? error : ANSWER(cl_device_id, (cl_device_id)&own_device);
    return pocl->clGetCommandQueueInfo(queue, ASKED);
}

static cl_int CL_API_CALL fake_clGetContextInfo(cl_context context, INFO)
{
    cl_int error = injected();
    if (error || name == CL_CONTEXT_DEVICES)
        return error ? error : ANSWER(cl_device_id, (cl_device_id)&own_device);
    return pocl->clGetContextInfo(context, ASKED);
}

static cl_mem CL_API_CALL fake_clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                                              cl_int *error)
{
    *error = has_fault("full") ? CL_MEM_OBJECT_ALLOCATION_FAILURE : injected();
    cl_mem buffer = *error ? NULL : pocl->clCreateBuffer(context, flags, size, host, error);
    note_written(buffer, false);
    return relabel(buffer);
}

/* clang-format off */
CREATE(cl_mem, clCreateImage, (cl_context c, cl_mem_flags f, const cl_image_format *t, const cl_image_desc *d, void *h),
       (c, f, t, d, h))
CREATE(cl_mem, clCreateSubBuffer, (cl_mem m, cl_mem_flags f, cl_buffer_create_type t, const void *r), (m, f, t, r))
CREATE(cl_sampler, clCreateSampler, (cl_context c, cl_bool n, cl_addressing_mode a, cl_filter_mode f), (c, n, a, f))
CREATE(cl_event, clCreateUserEvent, (cl_context c), (c))

PASS(clGetImageInfo, (cl_mem m, INFO), (m, ASKED))
PASS(clGetMemObjectInfo, (cl_mem m, INFO), (m, ASKED))
PASS(clGetSupportedImageFormats,
     (cl_context c, cl_mem_flags f, cl_mem_object_type t, cl_uint n, cl_image_format *l, cl_uint *m), (c, f, t, n, l, m))

COUNT(clReleaseCommandQueue, cl_command_queue, -1)
COUNT(clReleaseContext, cl_context, -1)
COUNT(clReleaseEvent, cl_event, -1)
COUNT(clReleaseKernel, cl_kernel, -1)
COUNT(clReleaseMemObject, cl_mem, -1)
COUNT(clReleaseProgram, cl_program, -1)
COUNT(clReleaseSampler, cl_sampler, -1)
COUNT(clRetainCommandQueue, cl_command_queue, 1)
COUNT(clRetainContext, cl_context, 1)
COUNT(clRetainEvent, cl_event, 1)
COUNT(clRetainMemObject, cl_mem, 1)
/* clang-format on */

void override_objects(cl_icd_dispatch *table)
{
    OVERRIDE(clCreateBuffer);
    OVERRIDE(clCreateCommandQueue);
    OVERRIDE(clCreateContext);
    OVERRIDE(clCreateImage);
    OVERRIDE(clCreateSampler);
    OVERRIDE(clCreateSubBuffer);
    OVERRIDE(clCreateUserEvent);
    OVERRIDE(clGetCommandQueueInfo);
    OVERRIDE(clGetContextInfo);
    OVERRIDE(clGetDeviceIDs);
    OVERRIDE(clGetDeviceInfo);
    OVERRIDE(clGetImageInfo);
    OVERRIDE(clGetMemObjectInfo);
    OVERRIDE(clGetPlatformInfo);
    OVERRIDE(clGetSupportedImageFormats);
    OVERRIDE(clReleaseCommandQueue);
    OVERRIDE(clReleaseContext);
    OVERRIDE(clReleaseEvent);
    OVERRIDE(clReleaseKernel);
    OVERRIDE(clReleaseMemObject);
    OVERRIDE(clReleaseProgram);
    OVERRIDE(clReleaseSampler);
    OVERRIDE(clRetainCommandQueue);
    OVERRIDE(clRetainContext);
    OVERRIDE(clRetainEvent);
    OVERRIDE(clRetainMemObject);
}
