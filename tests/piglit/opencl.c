/* The OpenCL calls of piglit's cl-program-tester, on the host device. This library is preloaded into the tester.
 *
 * Building a program does what an application's build does: it runs the kiln-embed that KILN_EMBED names, in the folder
 * that KILN_PIGLIT_SCRATCH names, and links the object. The tester builds one program, and then ends. */
#include "base/file.h"
#include "compilers/run.h"
#include "runtime/host/objects.h"
#include "runtime/host/registry.h"
#include "runtime/source/includes.h"

#include <math.h>
#include <string.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the names are those of lib/runtime/host */

#define FORWARD(result, name, parameters, arguments) \
    result name parameters                           \
    {                                                \
        return kn_host_calls()->name arguments;      \
    }

#define QUERY cl_uint name, size_t capacity, void *value, size_t *size
#define EVENTS cl_uint count, const cl_event *awaited, cl_event *event
#define REGION cl_bool blocking, const size_t *origin, const size_t *extent, size_t row_pitch, size_t slice_pitch

FORWARD(cl_int, clGetPlatformInfo, (cl_platform_id platform, QUERY), (platform, name, capacity, value, size))
FORWARD(cl_int, clGetDeviceInfo, (cl_device_id device, QUERY), (device, name, capacity, value, size))
FORWARD(cl_int, clGetKernelInfo, (cl_kernel kernel, QUERY), (kernel, name, capacity, value, size))
FORWARD(cl_int, clGetDeviceIDs,
        (cl_platform_id platform, cl_device_type type, cl_uint capacity, cl_device_id *devices, cl_uint *count),
        (platform, type, capacity, devices, count))
FORWARD(cl_context, clCreateContext,
        (const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
         void (*notify)(const char *, const void *, size_t, void *), void *user, cl_int *error),
        (properties, count, devices, notify, user, error))
FORWARD(cl_command_queue, clCreateCommandQueue,
        (cl_context context, cl_device_id device, cl_command_queue_properties properties, cl_int *error),
        (context, device, properties, error))
FORWARD(cl_mem, clCreateBuffer, (cl_context context, cl_mem_flags flags, size_t bytes, void *host, cl_int *error),
        (context, flags, bytes, host, error))
FORWARD(cl_mem, clCreateImage,
        (cl_context context, cl_mem_flags flags, const cl_image_format *format, const cl_image_desc *shape, void *host,
         cl_int *error),
        (context, flags, format, shape, host, error))
FORWARD(cl_sampler, clCreateSampler,
        (cl_context context, cl_bool normalized, cl_addressing_mode addressing, cl_filter_mode filter, cl_int *error),
        (context, normalized, addressing, filter, error))
FORWARD(cl_int, clSetKernelArg, (cl_kernel kernel, cl_uint index, size_t bytes, const void *value),
        (kernel, index, bytes, value))
FORWARD(cl_int, clEnqueueNDRangeKernel,
        (cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t *offset, const size_t *items,
         const size_t *local_size, EVENTS),
        (queue, kernel, axes, offset, items, local_size, count, awaited, event))
FORWARD(cl_int, clEnqueueReadBuffer,
        (cl_command_queue queue, cl_mem from, cl_bool blocking, size_t offset, size_t bytes, void *to, EVENTS),
        (queue, from, blocking, offset, bytes, to, count, awaited, event))
FORWARD(cl_int, clEnqueueWriteBuffer,
        (cl_command_queue queue, cl_mem to, cl_bool blocking, size_t offset, size_t bytes, const void *from, EVENTS),
        (queue, to, blocking, offset, bytes, from, count, awaited, event))
FORWARD(cl_int, clEnqueueReadImage, (cl_command_queue queue, cl_mem from, REGION, void *to, EVENTS),
        (queue, from, blocking, origin, extent, row_pitch, slice_pitch, to, count, awaited, event))
FORWARD(cl_int, clEnqueueWriteImage, (cl_command_queue queue, cl_mem to, REGION, const void *from, EVENTS),
        (queue, to, blocking, origin, extent, row_pitch, slice_pitch, from, count, awaited, event))
FORWARD(cl_int, clWaitForEvents, (cl_uint count, const cl_event *events), (count, events))
FORWARD(cl_int, clFinish, (cl_command_queue queue), (queue))
FORWARD(cl_int, clReleaseKernel, (cl_kernel kernel), (kernel))
FORWARD(cl_int, clReleaseSampler, (cl_sampler sampler), (sampler))
FORWARD(cl_int, clReleaseMemObject, (cl_mem memory), (memory))
FORWARD(cl_int, clReleaseCommandQueue, (cl_command_queue queue), (queue))
FORWARD(cl_int, clReleaseContext, (cl_context context), (context))

/* Kiln itself never makes the calls below, so the host device lacks them. */

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    if (capacity > 0)
        *platforms = kn_host_platform();
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

/* The tester asks only for the type of an image, and its images all have two axes. */
cl_int clGetMemObjectInfo(cl_mem memory, QUERY)
{
    if (name != CL_MEM_TYPE || !memory->image.pixels)
        return CL_INVALID_VALUE;
    return KN_ANSWER(kn_query_for(capacity, value, size), cl_mem_object_type, CL_MEM_OBJECT_IMAGE2D);
}

cl_int clGetImageInfo(cl_mem image, QUERY)
{
    if (name != CL_IMAGE_WIDTH && name != CL_IMAGE_HEIGHT && name != CL_IMAGE_DEPTH)
        return CL_INVALID_VALUE;
    return KN_ANSWER(kn_query_for(capacity, value, size), size_t, image->image.extent[name - CL_IMAGE_WIDTH]);
}

cl_int clRetainKernel(cl_kernel kernel)
{
    kernel->references++;
    return CL_SUCCESS;
}

typedef struct tested_program {
    cl_context context;
    kn_bytes text;
    char *options;
    const host_build *build;
} tested_program;

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts, const size_t *sizes,
                                     cl_int *error)
{
    tested_program *program = calloc(1, sizeof *program);
    if (program) {
        program->context = context;
        for (cl_uint i = 0; i < count; i++)
            kn_bytes_append(&program->text, texts[i], sizes && sizes[i] ? sizes[i] : strlen(texts[i]));
    }
    return kn_host_created(program, error);
}

typedef struct scratch_path {
    char text[KN_PATH_BYTES];
} scratch_path;

static scratch_path in_scratch(const char *name)
{
    scratch_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", kn_env("KILN_PIGLIT_SCRATCH"), name);
    return path;
}

static kiln_status compile_and_load(const char *source, const char *options, kn_bytes *log)
{
    static const char *const levels[] = {"baseline", "avx2", "avx512"};
    const scratch_path code = in_scratch("test.c");
    const scratch_path object = in_scratch("test.o");
    const scratch_path library = in_scratch("test.so");
    KILN_TRY(tool_run((const char *[]){kn_env("KILN_EMBED"), source, "-o", code.text, "--host", object.text,
                                       "--host-level", levels[kn_host_level()], "--host-options", options, NULL},
                      log, NULL, HUGE_VAL));
    KILN_TRY(
        tool_run((const char *[]){"cc", "-shared", object.text, "-lm", "-o", library.text, NULL}, log, NULL, HUGE_VAL));
    return kn_library_open(library.text) ? KILN_OK : KN_FAIL(KILN_ERR_IO, "%s", kn_library_error());
}

static kiln_status find_build(const host_build **build, const char *path, const char *options)
{
    kn_expanded_source expanded;
    kn_build_key key = {0};
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.options = options;
    kiln_status status = kn_source_expand(&expanded, &(kn_source_origin){.path = path, .name = kn_path_name(path)});
    const kiln_source source = {kn_path_name(path), expanded.text.data, expanded.text.size};
    if (status == KILN_OK)
        status = kn_build_key_make(&key, &source, &params);
    if (status == KILN_OK)
        status = kn_host_find(build, &key);
    kn_build_key_release(&key);
    kn_expanded_source_release(&expanded);
    return status;
}

static kiln_status build_program(tested_program *program, const char *options)
{
    const scratch_path source = in_scratch("test.cl");
    KILN_TRY(kn_save_file(source.text, &(kn_span){program->text.data, program->text.size}, 1));
    KILN_TRY(kn_copy_text(&program->options, options));
    kn_bytes log = {0};
    kiln_status status = compile_and_load(source.text, options, &log);
    free(log.data);
    KILN_TRY(status);
    return find_build(&program->build, source.text, options);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                      void (*notify)(cl_program, void *), void *user)
{
    KN_IGNORE(count, devices, notify, user);
    return build_program((tested_program *)program, options) == KILN_OK ? CL_SUCCESS : CL_BUILD_PROGRAM_FAILURE;
}

/* The tester asks only for the log, straight after a build that went wrong. */
cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, QUERY)
{
    KN_IGNORE(program, device, name);
    return kn_query_answer_text(kn_query_for(capacity, value, size), kiln_last_error());
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *error)
{
    const tested_program *tested = (tested_program *)program;
    host_build one = *tested->build;
    while (one.kernel_count > 0 && strcmp(one.kernels->name, name) != 0) {
        one.kernels++;
        one.kernel_count--;
    }
    *error = CL_INVALID_KERNEL_NAME;
    if (one.kernel_count == 0)
        return NULL;
    one.kernel_count = 1;
    cl_kernel kernel = NULL;
    cl_program part = kn_host_program_create(tested->context, &one, error);
    if (part) {
        kn_host_calls()->clBuildProgram(part, 0, NULL, tested->options, NULL, NULL);
        *error = kn_host_calls()->clCreateKernelsInProgram(part, 1, &kernel, NULL);
        kn_host_calls()->clReleaseProgram(part);
    }
    return kernel;
}

cl_int clReleaseProgram(cl_program program)
{
    tested_program *tested = (tested_program *)program;
    free(tested->text.data);
    free(tested->options);
    free(tested);
    return CL_SUCCESS;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
