/* Programs and kernels, and the ways in which a compiler fails. */
#include "clock.h"
#include "parts.h"

#include <stdlib.h>

static cl_program CL_API_CALL fake_clCreateProgramWithBinary(cl_context context, cl_uint count,
                                                             const cl_device_id *devices, const size_t *sizes,
                                                             const unsigned char **binaries, cl_int *statuses,
                                                             cl_int *error)
{
    (void)devices;
    fake_driver->binaries_seen++;
    static const char group_of_7[] = "/7-1-1";
    for (size_t at = 0; at + sizeof group_of_7 < sizes[0]; at++)
        if (memcmp(binaries[0] + at, group_of_7, sizeof group_of_7 - 1) == 0)
            misbehave("crash-binary", "hang-binary");
    *error = injected();
    return *error ? NULL
                  : relabel(pocl->clCreateProgramWithBinary(context, count, &pocl_device, sizes, binaries, statuses,
                                                            error));
}

static cl_program CL_API_CALL fake_clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                                             const size_t *sizes, cl_int *error)
{
    static const char sound[] = "MISCOMPILED 0";
    *error = injected();
    if (*error)
        return NULL;
    char *changed = count == 1 && sizes && has_fault("miscompile") ? calloc(sizes[0] + 1, 1) : NULL;
    char *found = changed ? strstr(memcpy(changed, texts[0], sizes[0]), sound) : NULL;
    if (found)
        found[sizeof sound - 2] = '1';
    const char *text = changed;
    cl_program program = pocl->clCreateProgramWithSource(context, count, found ? &text : texts, sizes, error);
    free(changed);
    return relabel(program);
}

/* NULL for a program that came from a binary. The caller frees it. */
static char *source_of(cl_program program)
{
    size_t size = 0;
    pocl->clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &size);
    char *source = size > 1 ? calloc(size, 1) : NULL;
    if (source)
        pocl->clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, source, NULL);
    return source;
}

static bool breaks_the_compiler(cl_program program)
{
    char *source = source_of(program);
    const char *breaker = getenv("FAKE_BREAKER");
    bool breaks = source && strstr(source, breaker ? breaker : "BREAKS_THE_COMPILER");
    free(source);
    return breaks;
}

static bool is_refused(cl_program program)
{
    return has_fault("refuse-compiling") && breaks_the_compiler(program);
}

static cl_int CL_API_CALL fake_clGetProgramBuildInfo(cl_program program, cl_device_id own, INFO)
{
    cl_int error = injected();
    if (error || (name == CL_PROGRAM_BUILD_LOG && is_refused(program)))
        return error ? error : ANSWER_TEXT("error: the kernel needs more registers than there are");
    return pocl->clGetProgramBuildInfo(program, own ? pocl_device : NULL, ASKED);
}

static cl_int CL_API_CALL fake_clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                                              const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                                              void *user)
{
    (void)devices;
    char *source = source_of(program);
    fake_driver->builds += source != NULL;
    free(source);
    for (bool has_begun = false; fake_driver->holds_builds; has_begun = true) {
        fake_driver->held_builds += !has_begun;
        pause_for(1e-3);
    }
    if (breaks_the_compiler(program))
        misbehave("crash-compiler", "hang-compiler");
    cl_int error = is_refused(program) ? current_vendor()->build_error : injected();
    return error ? error : pocl->clBuildProgram(program, count, &pocl_device, options, notify, user);
}

static cl_int CL_API_CALL fake_clCreateKernelsInProgram(cl_program program, cl_uint capacity, cl_kernel *kernels,
                                                        cl_uint *count)
{
    char *source = source_of(program);
    cl_int error = !source && has_fault("refuse-binaries") ? CL_INVALID_PROGRAM_EXECUTABLE : injected();
    free(source);
    if (is_refused(program))
        error = current_vendor()->kernel_error;
    if (!error)
        error = pocl->clCreateKernelsInProgram(program, capacity, kernels, count);
    for (cl_uint i = 0; !error && i < capacity; i++)
        relabel(kernels[i]);
    return error;
}

static cl_int CL_API_CALL fake_clGetKernelArgInfo(cl_kernel kernel, cl_uint index, INFO)
{
    cl_int error = has_fault("no-arg-info") ? CL_KERNEL_ARG_INFO_NOT_AVAILABLE : injected();
    return error ? error : pocl->clGetKernelArgInfo(kernel, index, ASKED);
}

static cl_int CL_API_CALL fake_clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    cl_int error = injected();
    clock_note_argument(kernel, size, value);
    return error ? error : pocl->clSetKernelArg(kernel, index, size, value);
}

/* clang-format off */
PASS(clGetKernelInfo, (cl_kernel k, INFO), (k, ASKED))
PASS(clGetKernelWorkGroupInfo, (cl_kernel k, cl_device_id d, INFO), (k, d ? pocl_device : NULL, ASKED))
PASS(clGetProgramInfo, (cl_program p, INFO), (p, ASKED))
/* clang-format on */

void override_programs(cl_icd_dispatch *table)
{
    OVERRIDE(clBuildProgram);
    OVERRIDE(clCreateKernelsInProgram);
    OVERRIDE(clCreateProgramWithBinary);
    OVERRIDE(clCreateProgramWithSource);
    OVERRIDE(clGetKernelArgInfo);
    OVERRIDE(clGetKernelInfo);
    OVERRIDE(clGetKernelWorkGroupInfo);
    OVERRIDE(clGetProgramBuildInfo);
    OVERRIDE(clGetProgramInfo);
    OVERRIDE(clSetKernelArg);
}
