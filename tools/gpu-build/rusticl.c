/* Building with Mesa's rusticl, on a device that a shim only pretends to have. The driver prints the figures itself. */
#define CL_TARGET_OPENCL_VERSION 120
#include "gpu_build.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct driver {
    const cl_icd_dispatch *calls;
    cl_device_id device;
} driver;

static bool open_driver(driver *mesa, const char *chip)
{
    void *library = dlopen("libRusticlOpenCL.so.1", RTLD_NOW);
    void *address = library ? dlsym(library, "clIcdGetPlatformIDsKHR") : NULL;
    if (!address)
        return fail_with("cannot load Mesa's rusticl: ", dlerror());
    cl_int (*list_platforms)(cl_uint, cl_platform_id *, cl_uint *) = NULL;
    memcpy(&list_platforms, &address, sizeof list_platforms);
    cl_platform_id platform = NULL;
    if (list_platforms(1, &platform, NULL) != CL_SUCCESS)
        return fail_with("Mesa's rusticl has no platform", "");
    mesa->calls = *(const cl_icd_dispatch **)platform;
    return mesa->calls->clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &mesa->device, NULL) == CL_SUCCESS ||
           fail_with("this Mesa has no driver for the chip ", chip);
}

/* The caller frees the result. */
static char *join_options(const build_request *request)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    for (size_t i = 0; stream && i < request->option_count; i++)
        fprintf(stream, strchr(request->options[i], ' ') ? "\"%s\" " : "%s ", request->options[i]);
    if (stream)
        fclose(stream);
    return text;
}

static void print_log(const driver *mesa, cl_program program)
{
    size_t size = 0;
    mesa->calls->clGetProgramBuildInfo(program, mesa->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log && mesa->calls->clGetProgramBuildInfo(program, mesa->device, CL_PROGRAM_BUILD_LOG, size, log, NULL) == 0)
        fprintf(stderr, "%s\n", log);
    free(log);
}

static void print_kernel(const driver *mesa, cl_kernel kernel)
{
    char name[256] = "";
    size_t items = 0;
    cl_ulong local = 0;
    cl_ulong private = 0;
    const cl_icd_dispatch *calls = mesa->calls;
    calls->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    calls->clGetKernelWorkGroupInfo(kernel, mesa->device, CL_KERNEL_WORK_GROUP_SIZE, sizeof items, &items, NULL);
    calls->clGetKernelWorkGroupInfo(kernel, mesa->device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local, &local, NULL);
    calls->clGetKernelWorkGroupInfo(kernel, mesa->device, CL_KERNEL_PRIVATE_MEM_SIZE, sizeof private, &private, NULL);
    fprintf(stderr, "\nbuilt kernel %s items %zu local %llu private %llu\n", name, items, (unsigned long long)local,
            (unsigned long long)private);
}

static bool print_kernels(const driver *mesa, cl_program program)
{
    cl_uint count = 0;
    mesa->calls->clCreateKernelsInProgram(program, 0, NULL, &count);
    if (count == 0)
        return true;
    cl_kernel *kernels = calloc(count, sizeof(cl_kernel));
    bool listed = kernels && mesa->calls->clCreateKernelsInProgram(program, count, kernels, NULL) == CL_SUCCESS;
    for (cl_uint i = 0; listed && i < count; i++)
        print_kernel(mesa, kernels[i]);
    free(kernels);
    return listed || fail_with("Mesa cannot create the program's kernels", "");
}

/* Nothing is released, since the process ends next. */
bool build_with_rusticl(const build_request *request)
{
    driver mesa = {0};
    if (!open_driver(&mesa, request->chip))
        return false;
    if (!request->source)
        return true;
    cl_context context = mesa.calls->clCreateContext(NULL, 1, &mesa.device, NULL, NULL, NULL);
    const char *source = request->source;
    cl_program program = context ? mesa.calls->clCreateProgramWithSource(context, 1, &source, NULL, NULL) : NULL;
    if (!program)
        return fail_with("Mesa cannot create the program", "");
    char *options = join_options(request);
    bool built = options && mesa.calls->clBuildProgram(program, 1, &mesa.device, options, NULL, NULL) == CL_SUCCESS;
    free(options);
    print_log(&mesa, program);
    return built && print_kernels(&mesa, program);
}
