/* Imitates a device that is the same on every machine; see imitation.h. */
#include "imitation.h"

static cl_icd_dispatch inner;

/* Stored files are keyed by these, so they never change. */
static const char *fixed_text(cl_uint name)
{
    switch (name) {
    case CL_DEVICE_VENDOR:
    case CL_PLATFORM_VENDOR:
        return "Fake";
    case CL_DEVICE_VERSION:
    case CL_PLATFORM_VERSION:
        return "OpenCL 1.2 portable";
    case CL_DEVICE_OPENCL_C_VERSION:
        return "OpenCL C 1.2 portable";
    case CL_DEVICE_PROFILE:
    case CL_PLATFORM_PROFILE:
        return "FULL_PROFILE";
    case CL_DEVICE_EXTENSIONS:
        return "cl_khr_byte_addressable_store";
    case CL_PLATFORM_EXTENSIONS:
        return "cl_khr_icd";
    default:
        return NULL;
    }
}

static cl_int CL_API_CALL get_platform_info(cl_platform_id platform, INFO)
{
    const char *text = fixed_text(name);
    return text ? ANSWER_TEXT(text) : inner.clGetPlatformInfo(platform, ASKED);
}

static cl_int CL_API_CALL get_device_info(cl_device_id device, INFO)
{
    const char *text = fixed_text(name);
    return text ? ANSWER_TEXT(text) : inner.clGetDeviceInfo(device, ASKED);
}

static cl_int CL_API_CALL get_program_info(cl_program program, INFO)
{
    if (name != CL_PROGRAM_BINARY_SIZES && name != CL_PROGRAM_BINARIES)
        return inner.clGetProgramInfo(program, ASKED);
    size_t length = 0;
    inner.clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &length);
    if (name == CL_PROGRAM_BINARY_SIZES)
        return ANSWER(size_t, length);
    return inner.clGetProgramInfo(program, CL_PROGRAM_SOURCE, length, *(char **)value, NULL);
}

static cl_program CL_API_CALL create_from_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                                                 const size_t *sizes, const unsigned char **binaries, cl_int *statuses,
                                                 cl_int *error)
{
    (void)devices;
    if (statuses)
        *statuses = CL_SUCCESS;
    return inner.clCreateProgramWithSource(context, count, &(const char *){(const char *)*binaries},
                                           &(size_t){*sizes - 1}, error);
}

void make_portable(cl_icd_dispatch *table)
{
    inner = *table;
    table->clGetPlatformInfo = get_platform_info;
    table->clGetDeviceInfo = get_device_info;
    table->clGetProgramInfo = get_program_info;
    table->clCreateProgramWithBinary = create_from_binary;
}
