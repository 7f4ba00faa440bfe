#include "endings.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static cl_icd_dispatch inner;

static void end_if_asked(const char *place)
{
    const char *ending = getenv("FAKE_ENDING");
    if (!ending || !strstr(ending, place))
        return;
    /* A real fault comes again if a handler returns. */
    while (strstr(ending, "crash"))
        raise(SIGSEGV);
    while (strstr(ending, "hang"))
        sleep(1);
    fputs(FAKE_LAST_WORDS "\n", stderr);
    if (strstr(ending, "abort"))
        abort();
    exit(FAKE_EXIT_STATUS);
}

static cl_int CL_API_CALL list_devices(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                                       cl_device_id *devices, cl_uint *count)
{
    end_if_asked("listing");
    return inner.clGetDeviceIDs(platform, type, capacity, devices, count);
}

static cl_context CL_API_CALL create_context(const cl_context_properties *properties, cl_uint count,
                                             const cl_device_id *devices,
                                             void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *),
                                             void *user, cl_int *error)
{
    end_if_asked("opening");
    return inner.clCreateContext(properties, count, devices, notify, user, error);
}

static cl_int CL_API_CALL build(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                                void(CL_CALLBACK *notify)(cl_program, void *), void *user)
{
    end_if_asked("building");
    return inner.clBuildProgram(program, count, devices, options, notify, user);
}

static cl_int CL_API_CALL launch(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t *offset,
                                 const size_t *items, const size_t *group, cl_uint count, const cl_event *waits,
                                 cl_event *event)
{
    end_if_asked("launching");
    return inner.clEnqueueNDRangeKernel(queue, kernel, axes, offset, items, group, count, waits, event);
}

static cl_int CL_API_CALL release_memory(cl_mem memory)
{
    end_if_asked("releasing");
    return inner.clReleaseMemObject(memory);
}

static cl_int CL_API_CALL release_context(cl_context context)
{
    end_if_asked("closing");
    return inner.clReleaseContext(context);
}

void add_endings(cl_icd_dispatch *table)
{
    inner = *table;
    table->clGetDeviceIDs = list_devices;
    table->clCreateContext = create_context;
    table->clBuildProgram = build;
    table->clEnqueueNDRangeKernel = launch;
    table->clReleaseMemObject = release_memory;
    table->clReleaseContext = release_context;
}
