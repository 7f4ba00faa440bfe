#include "runtime/driver/opencl.h"

#include "base/arith.h"
#include "os/os.h"

#include <stdatomic.h>
#include <string.h>

#define FUNCTION(name)               \
    {                                \
#name, offsetof(kn_cl, name) \
    }

static const struct {
    const char *name;
    size_t offset;
} functions[] = {
    FUNCTION(clBuildProgram),
    FUNCTION(clCreateBuffer),
    FUNCTION(clCreateCommandQueue),
    FUNCTION(clCreateContext),
    FUNCTION(clCreateImage),
    FUNCTION(clCreateKernelsInProgram),
    FUNCTION(clCreateProgramWithBinary),
    FUNCTION(clCreateProgramWithSource),
    FUNCTION(clCreateSampler),
    FUNCTION(clCreateSubBuffer),
    FUNCTION(clCreateUserEvent),
    FUNCTION(clEnqueueBarrierWithWaitList),
    FUNCTION(clEnqueueCopyBuffer),
    FUNCTION(clEnqueueCopyBufferRect),
    FUNCTION(clEnqueueCopyBufferToImage),
    FUNCTION(clEnqueueCopyImage),
    FUNCTION(clEnqueueCopyImageToBuffer),
    FUNCTION(clEnqueueFillBuffer),
    FUNCTION(clEnqueueFillImage),
    FUNCTION(clEnqueueMapBuffer),
    FUNCTION(clEnqueueMapImage),
    FUNCTION(clEnqueueMarkerWithWaitList),
    FUNCTION(clEnqueueNDRangeKernel),
    FUNCTION(clEnqueueReadBuffer),
    FUNCTION(clEnqueueReadBufferRect),
    FUNCTION(clEnqueueReadImage),
    FUNCTION(clEnqueueUnmapMemObject),
    FUNCTION(clEnqueueWriteBuffer),
    FUNCTION(clEnqueueWriteBufferRect),
    FUNCTION(clEnqueueWriteImage),
    FUNCTION(clFinish),
    FUNCTION(clFlush),
    FUNCTION(clGetCommandQueueInfo),
    FUNCTION(clGetContextInfo),
    FUNCTION(clGetDeviceIDs),
    FUNCTION(clGetDeviceInfo),
    FUNCTION(clGetEventInfo),
    FUNCTION(clGetEventProfilingInfo),
    FUNCTION(clGetImageInfo),
    FUNCTION(clGetKernelArgInfo),
    FUNCTION(clGetKernelInfo),
    FUNCTION(clGetKernelWorkGroupInfo),
    FUNCTION(clGetMemObjectInfo),
    FUNCTION(clGetPlatformInfo),
    FUNCTION(clGetProgramBuildInfo),
    FUNCTION(clGetProgramInfo),
    FUNCTION(clGetSupportedImageFormats),
    FUNCTION(clReleaseCommandQueue),
    FUNCTION(clReleaseContext),
    FUNCTION(clReleaseEvent),
    FUNCTION(clReleaseKernel),
    FUNCTION(clReleaseMemObject),
    FUNCTION(clReleaseProgram),
    FUNCTION(clReleaseSampler),
    FUNCTION(clRetainCommandQueue),
    FUNCTION(clRetainContext),
    FUNCTION(clRetainEvent),
    FUNCTION(clRetainMemObject),
    FUNCTION(clSetKernelArg),
    FUNCTION(clSetUserEventStatus),
    FUNCTION(clWaitForEvents),
};

static kn_mutex loader_lock = KN_MUTEX_INIT;
static kn_cl loader;
static bool loader_ready;

/* One more than the generation of the process that first came to load a driver, or 0. */
static atomic_uint claim;
static atomic_bool was_loaded_at_claim;

kiln_status kn_cl_check_process(void)
{
    unsigned claimed = claim;
    if (claimed && claimed != kn_fork_generation() + 1)
        return KN_FAIL(KILN_ERR_FORKED, "an OpenCL driver cannot be used in a forked child once its parent has loaded "
                                        "one; fork before opening a device, or exec");
    return KILN_OK;
}

kiln_status kn_cl_claim_process(void)
{
    KILN_TRY(kn_cl_check_process());
    kn_watch_for_fork();
    if (kn_cl_is_applications())
        was_loaded_at_claim = true;
    claim = kn_fork_generation() + 1;
    return KILN_OK;
}

/* Another thread may claim the process and load OpenCL at any moment, so the claim is read after the question. */
bool kn_cl_is_applications(void)
{
    bool is_loaded = !claim && kn_opencl_is_loaded();
    return claim ? was_loaded_at_claim : is_loaded;
}

const char *kn_cl_fill(kn_cl *table, kn_function (*find)(void *user, const char *name, size_t offset), void *user)
{
    for (size_t i = 0; i < KN_COUNT_OF(functions); i++) {
        kn_function function = find(user, functions[i].name, functions[i].offset);
        if (!function)
            return functions[i].name;
        memcpy((char *)table + functions[i].offset, &function, sizeof function);
    }
    /* Only SPIR-V needs this one. */
    kn_function optional = find(user, "clGetExtensionFunctionAddressForPlatform",
                                offsetof(kn_cl, clGetExtensionFunctionAddressForPlatform));
    memcpy(&table->clGetExtensionFunctionAddressForPlatform, &optional, sizeof optional);
    return NULL;
}

static kn_function find_export(void *library, const char *name, size_t offset)
{
    (void)offset;
    return kn_library_function(library, name);
}

static const char simulator[] = "liboclgrind-rt.so";

bool kn_cl_is_simulated(void)
{
    const char *preloaded = kn_env("LD_PRELOAD");
    return preloaded && strstr(preloaded, simulator);
}

static kiln_status open_loader(void)
{
    /* The simulator is meant to take the loader's place, and crashes other drivers. */
    void *library = kn_cl_is_simulated() ? kn_library_open(simulator) : NULL;
    for (const char *const *name = kn_opencl_library_names; *name && !library; name++) {
        library = kn_library_open(*name);
        if (!library && name == kn_opencl_library_names)
            kn_set_error("%s", kn_library_error());
    }
    if (!library)
        return KN_FAIL(KILN_ERR_NO_DEVICE, "there is no OpenCL (%s): install %s, and %s", kiln_last_error(),
                       kn_opencl_loader_advice, kn_opencl_driver_advice);
    /* A driver's own table need not have this one. */
    kn_function list_platforms = kn_library_function(library, "clGetPlatformIDs");
    memcpy(&loader.clGetPlatformIDs, &list_platforms, sizeof list_platforms);
    const char *missing = list_platforms ? kn_cl_fill(&loader, find_export, library) : "clGetPlatformIDs";
    if (missing)
        return KN_FAIL(KILN_ERR_NO_DEVICE, "the OpenCL library lacks %s: install a current version of %s", missing,
                       kn_opencl_loader_advice);
    loader_ready = true;
    return KILN_OK;
}

kiln_status kn_cl_load(const kn_cl **cl)
{
    KILN_TRY(kn_cl_claim_process());
    kn_lock(&loader_lock);
    kiln_status status = loader_ready ? KILN_OK : open_loader();
    kn_unlock(&loader_lock);
    *cl = &loader;
    return status;
}

#define MEANS(code, status) \
    {                       \
#code, code, status \
    }

static const struct {
    const char *name;
    cl_int code;
    kiln_status status;
} errors[] = {
    MEANS(CL_DEVICE_NOT_FOUND, KILN_ERR_NO_DEVICE),
    MEANS(CL_DEVICE_NOT_AVAILABLE, KILN_ERR_DEVICE_LOST),
    MEANS(CL_COMPILER_NOT_AVAILABLE, KILN_ERR_UNSUPPORTED),
    MEANS(CL_MEM_OBJECT_ALLOCATION_FAILURE, KILN_ERR_OUT_OF_MEMORY),
    MEANS(CL_OUT_OF_RESOURCES, KILN_ERR_OUT_OF_MEMORY),
    MEANS(CL_OUT_OF_HOST_MEMORY, KILN_ERR_OUT_OF_MEMORY),
    MEANS(CL_MEM_COPY_OVERLAP, KILN_ERR_INVALID_ARGUMENT),
    MEANS(CL_BUILD_PROGRAM_FAILURE, KILN_ERR_BUILD_FAILED),
    MEANS(CL_MAP_FAILURE, KILN_ERR_OUT_OF_MEMORY),
    MEANS(CL_INVALID_VALUE, KILN_ERR_INVALID_ARGUMENT),
    MEANS(CL_INVALID_MEM_OBJECT, KILN_ERR_INVALID_ARGUMENT),
    MEANS(CL_INVALID_BINARY, KILN_ERR_BUILD_FAILED),
    MEANS(CL_INVALID_BUILD_OPTIONS, KILN_ERR_BUILD_FAILED),
    MEANS(CL_INVALID_PROGRAM_EXECUTABLE, KILN_ERR_BUILD_FAILED),
    MEANS(CL_INVALID_KERNEL_DEFINITION, KILN_ERR_BUILD_FAILED),
    MEANS(CL_INVALID_ARG_INDEX, KILN_ERR_INVALID_ARGUMENT),
    MEANS(CL_INVALID_ARG_VALUE, KILN_ERR_INVALID_ARGUMENT),
    MEANS(CL_INVALID_ARG_SIZE, KILN_ERR_INVALID_ARGUMENT),
    MEANS(CL_INVALID_KERNEL_ARGS, KILN_ERR_INVALID_ARGUMENT),
    MEANS(CL_INVALID_WORK_GROUP_SIZE, KILN_ERR_UNSUPPORTED),
    MEANS(CL_INVALID_WORK_ITEM_SIZE, KILN_ERR_UNSUPPORTED),
    MEANS(CL_INVALID_BUFFER_SIZE, KILN_ERR_UNSUPPORTED),
    MEANS(CL_INVALID_GLOBAL_WORK_SIZE, KILN_ERR_UNSUPPORTED),
    MEANS(CL_INVALID_GLOBAL_OFFSET, KILN_ERR_UNSUPPORTED),
    MEANS(CL_MISALIGNED_SUB_BUFFER_OFFSET, KILN_ERR_INVALID_ARGUMENT),
    MEANS(CL_INVALID_HOST_PTR, KILN_ERR_INVALID_ARGUMENT),
    MEANS(CL_INVALID_OPERATION, KILN_ERR_UNSUPPORTED),
    MEANS(CL_IMAGE_FORMAT_MISMATCH, KILN_ERR_INVALID_ARGUMENT),
    MEANS(CL_IMAGE_FORMAT_NOT_SUPPORTED, KILN_ERR_UNSUPPORTED),
    MEANS(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, KILN_ERR_UNSUPPORTED),
    MEANS(CL_INVALID_IMAGE_DESCRIPTOR, KILN_ERR_UNSUPPORTED),
    MEANS(CL_INVALID_IMAGE_SIZE, KILN_ERR_UNSUPPORTED),
    MEANS(CL_INVALID_SAMPLER, KILN_ERR_INVALID_ARGUMENT),
};

kiln_status kn_cl_status(cl_int error, const char *doing)
{
    if (error == CL_SUCCESS)
        return KILN_OK;
    for (size_t i = 0; i < KN_COUNT_OF(errors); i++)
        if (errors[i].code == error)
            return KN_FAIL(errors[i].status, "%s: the driver reports %s", doing, errors[i].name);
    /* Kiln passes only live handles, so any other code means that the driver has lost its state. */
    return KN_FAIL(KILN_ERR_DEVICE_LOST, "%s: the driver reports error %d", doing, (int)error);
}

cl_int kn_event_state(const kn_cl *cl, cl_event event)
{
    cl_int state = CL_QUEUED;
    cl_int error = cl->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return error == CL_SUCCESS ? state : error;
}

cl_int kn_event_await(const kn_cl *cl, cl_event event, cl_event later)
{
    cl_int error = cl->clWaitForEvents(later == event ? 1 : 2, (const cl_event[]){later, event});
    cl_int state = kn_event_state(cl, event);
    if (state > CL_COMPLETE) {
        /* The wait has failed and the command may still run, with the host's memory. This must not wait for the whole
         * queue, where a later command may be held until this one is known to have ended. */
        cl->clWaitForEvents(1, &event);
        state = kn_event_state(cl, event);
    }
    return state > CL_COMPLETE ? error : state;
}

bool kn_event_ticks(const kn_cl *cl, cl_event event, kn_ticks *ticks)
{
    const size_t size = sizeof(cl_ulong);
    return cl->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_QUEUED, size, &ticks->queued, NULL) == CL_SUCCESS &&
           cl->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, size, &ticks->start, NULL) == CL_SUCCESS &&
           cl->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, size, &ticks->end, NULL) == CL_SUCCESS;
}

kn_spirv_fn kn_spirv_function(const kn_cl *cl, cl_platform_id platform)
{
    void *address = cl->clGetExtensionFunctionAddressForPlatform
                        ? cl->clGetExtensionFunctionAddressForPlatform(platform, KN_SPIRV_FUNCTION)
                        : NULL;
    kn_spirv_fn create;
    memcpy(&create, &address, sizeof create);
    return create;
}
