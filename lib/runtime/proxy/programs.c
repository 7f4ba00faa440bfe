/* The proxy's programs, and making and describing their kernels. */
#include "runtime/proxy/objects.h"

#include <string.h>

typedef struct program {
    kn_object object;
    size_t binary_bytes; /* What the caller was last told, and so has made room for. */
} program;

static cl_program create(cl_context context, kn_request_kind kind, kn_span bytes, cl_int *error)
{
    const kn_object *via = kn_object_of(context);
    return kn_proxy_create(via, sizeof(program), kind, (kn_call){via->remote, via->proxy->device->remote, 0, 0, 0},
                           bytes, error);
}

static cl_program CL_API_CALL from_source(cl_context context, cl_uint count, const char **texts, const size_t *sizes,
                                          cl_int *error)
{
    KN_IGNORE(count);
    return create(context, KN_FROM_SOURCE, (kn_span){texts[0], sizes[0]}, error);
}

static cl_program CL_API_CALL from_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                                          const size_t *sizes, const unsigned char **binaries, cl_int *statuses,
                                          cl_int *error)
{
    KN_IGNORE(count, devices, statuses);
    return create(context, KN_FROM_BINARY, (kn_span){binaries[0], sizes[0]}, error);
}

static cl_program CL_API_CALL from_spirv(cl_context context, const void *module, size_t size, cl_int *error)
{
    return create(context, KN_FROM_SPIRV, (kn_span){module, size}, error);
}

static void *CL_API_CALL find_extension(cl_platform_id platform, const char *name)
{
    if (strcmp(name, KN_SPIRV_FUNCTION) != 0 ||
        kn_proxy_call(kn_object_of(platform), KN_ASK_SPIRV, (kn_call){0}, (kn_span){0}, NULL) != CL_SUCCESS)
        return NULL;
    const kn_spirv_fn function = from_spirv;
    void *address = NULL;
    memcpy(&address, &function, sizeof address);
    return address;
}

static cl_int CL_API_CALL build(cl_program built, cl_uint count, const cl_device_id *devices, const char *options,
                                void(CL_CALLBACK *notify)(cl_program, void *), void *user)
{
    KN_IGNORE(count, notify, user);
    return kn_proxy_call(kn_object_of(built), KN_BUILD,
                         (kn_call){kn_remote_of(built), kn_remote_of(devices[0]), 0, 0, 0},
                         (kn_span){options, options ? strlen(options) : 0}, NULL);
}

static cl_int ask(void *object, kn_request_kind kind, kn_remote other, cl_uint name, kn_query query)
{
    return kn_proxy_ask(kn_object_of(object), kind, (kn_call){kn_remote_of(object), other, name, 0, 0}, query);
}

static cl_int CL_API_CALL describe_program(cl_program handle, cl_program_info name, size_t capacity, void *value,
                                           size_t *size)
{
    program *described = (void *)handle;
    if (name == CL_PROGRAM_BINARIES)
        return ask(handle, KN_READ_BINARY, 0, name, kn_query_for(described->binary_bytes, *(void **)value, NULL));
    if (name != CL_PROGRAM_BINARY_SIZES)
        return CL_INVALID_VALUE;
    cl_int error = ask(handle, KN_READ_BINARY, 0, name, kn_query_for(0, NULL, &described->binary_bytes));
    return error == CL_SUCCESS ? KN_ANSWER(kn_query_for(capacity, value, size), size_t, described->binary_bytes)
                               : error;
}

static cl_int CL_API_CALL describe_build(cl_program built, cl_device_id device, cl_program_build_info name,
                                         size_t capacity, void *value, size_t *size)
{
    return ask(built, KN_ASK_BUILD, kn_remote_of(device), name, kn_query_for(capacity, value, size));
}

static cl_int CL_API_CALL release_program(cl_program ended)
{
    cl_int error = kn_proxy_release(kn_object_of(ended), KN_RELEASE_PROGRAM);
    free(ended);
    return error;
}

void kn_proxy_kernel_drop(kn_proxy_kernel *kernel)
{
    if (!kernel || --kernel->holds > 0)
        return;
    free(kernel->arguments.data);
    free(kernel->memories.data);
    free(kernel);
}

static cl_int CL_API_CALL release_kernel(cl_kernel kernel)
{
    kn_proxy *proxy = kn_object_of(kernel)->proxy;
    cl_int error = kn_proxy_release(kn_object_of(kernel), KN_RELEASE_KERNEL);
    kn_lock(&proxy->lock);
    kn_proxy_kernel_drop((void *)kernel);
    kn_unlock(&proxy->lock);
    return error;
}

/* Replaces each of the child's handles with a stand-in, or else releases them all. */
static cl_int wrap_kernels(const kn_object *via, cl_kernel *kernels, cl_uint count)
{
    cl_int error = CL_SUCCESS;
    cl_uint wrapped = 0;
    for (kn_proxy_kernel *made; wrapped < count && (made = kn_proxy_new(via, sizeof *made, &error)); wrapped++) {
        made->object.remote = (kn_remote)kernels[wrapped];
        made->holds = 1;
        kernels[wrapped] = (void *)made;
    }
    for (cl_uint i = 0; i < count && error != CL_SUCCESS; i++) {
        if (i < wrapped)
            release_kernel(kernels[i]);
        else
            kn_proxy_call(via, KN_RELEASE_KERNEL, (kn_call){.subject = (kn_remote)kernels[i]}, (kn_span){0}, NULL);
    }
    return error;
}

static cl_int CL_API_CALL create_kernels(cl_program built, cl_uint capacity, cl_kernel *kernels, cl_uint *count)
{
    size_t bytes = 0;
    cl_int error = ask(built, KN_LIST_KERNELS, 0, 0, kn_query_for(capacity * sizeof(cl_kernel), kernels, &bytes));
    if (count)
        *count = (cl_uint)(bytes / sizeof(cl_kernel));
    return error == CL_SUCCESS && kernels ? wrap_kernels(kn_object_of(built), kernels, capacity) : error;
}

static cl_int CL_API_CALL describe_kernel(cl_kernel kernel, cl_kernel_info name, size_t capacity, void *value,
                                          size_t *size)
{
    return ask(kernel, KN_ASK_KERNEL, 0, name, kn_query_for(capacity, value, size));
}

static cl_int CL_API_CALL describe_argument(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t capacity,
                                            void *value, size_t *size)
{
    return ask(kernel, KN_ASK_ARGUMENT, index, name, kn_query_for(capacity, value, size));
}

static cl_int CL_API_CALL describe_group(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                                         size_t capacity, void *value, size_t *size)
{
    return ask(kernel, KN_ASK_GROUP, kn_remote_of(device), name, kn_query_for(capacity, value, size));
}

void kn_proxy_add_program_calls(kn_cl *table)
{
    table->clCreateProgramWithSource = from_source;
    table->clCreateProgramWithBinary = from_binary;
    table->clGetExtensionFunctionAddressForPlatform = find_extension;
    table->clBuildProgram = build;
    table->clGetProgramInfo = describe_program;
    table->clGetProgramBuildInfo = describe_build;
    table->clReleaseProgram = release_program;
    table->clCreateKernelsInProgram = create_kernels;
    table->clReleaseKernel = release_kernel;
    table->clGetKernelInfo = describe_kernel;
    table->clGetKernelArgInfo = describe_argument;
    table->clGetKernelWorkGroupInfo = describe_group;
}
