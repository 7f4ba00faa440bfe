/* The proxy's platforms, devices and contexts. */
#include "runtime/proxy/objects.h"

#include "base/arith.h"

static cl_int CL_API_CALL describe_platform(cl_platform_id platform, cl_platform_info name, size_t capacity,
                                            void *value, size_t *size)
{
    return kn_proxy_ask(kn_object_of(platform), KN_ASK_PLATFORM, (kn_call){.name = name},
                        kn_query_for(capacity, value, size));
}

static cl_int CL_API_CALL describe_device(cl_device_id device, cl_device_info name, size_t capacity, void *value,
                                          size_t *size)
{
    return kn_proxy_ask(kn_object_of(device), KN_ASK_DEVICE, (kn_call){.subject = kn_remote_of(device), .name = name},
                        kn_query_for(capacity, value, size));
}

/* The child's handles arrive in the caller's array, where their stand-ins then replace them. */
static cl_int CL_API_CALL list_devices(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                                       cl_device_id *devices, cl_uint *count)
{
    const kn_object *via = kn_object_of(platform);
    size_t bytes = 0;
    cl_int error = kn_proxy_ask(via, KN_LIST_DEVICES, (kn_call){.name = type},
                                kn_query_for(capacity * sizeof(cl_device_id), devices, &bytes));
    *count = (cl_uint)KN_MIN(bytes / sizeof(cl_device_id), capacity);
    for (cl_uint i = 0; i < *count && error == CL_SUCCESS; i++) {
        kn_object *made = kn_proxy_new(via, sizeof *made, &error);
        if (!made)
            break;
        made->remote = (kn_remote)devices[i];
        devices[i] = (void *)made;
        kn_lock(&via->proxy->lock);
        kn_list_append(&via->proxy->devices, &made->link);
        kn_unlock(&via->proxy->lock);
    }
    return error;
}

static cl_context CL_API_CALL create_context(const cl_context_properties *properties, cl_uint count,
                                             const cl_device_id *devices,
                                             void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *),
                                             void *user, cl_int *error)
{
    KN_IGNORE(properties, count, notify, user);
    const kn_object *device = kn_object_of(devices[0]);
    return kn_proxy_create(device, sizeof *device, KN_CREATE_CONTEXT, (kn_call){.subject = device->remote},
                           (kn_span){0}, error);
}

static cl_int CL_API_CALL release_context(cl_context context)
{
    cl_int error = kn_proxy_release(kn_object_of(context), KN_RELEASE_CONTEXT);
    free(context);
    return error;
}

static cl_int CL_API_CALL list_formats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                       cl_uint capacity, cl_image_format *formats, cl_uint *count)
{
    size_t bytes = 0;
    cl_int error = kn_proxy_ask(kn_object_of(context), KN_LIST_FORMATS,
                                (kn_call){.subject = kn_remote_of(context), .other = type, .name = flags},
                                kn_query_for(capacity * sizeof *formats, formats, &bytes));
    if (count)
        *count = (cl_uint)(bytes / sizeof *formats);
    return error;
}

void kn_proxy_add_device_calls(kn_cl *table)
{
    table->clGetPlatformInfo = describe_platform;
    table->clGetDeviceInfo = describe_device;
    table->clGetDeviceIDs = list_devices;
    table->clCreateContext = create_context;
    table->clReleaseContext = release_context;
    table->clGetSupportedImageFormats = list_formats;
}
