/* The host device's table of calls, and the calls that it refuses: those that compile, that adopt objects, or that
 * only a driver's own process makes. */
#include "runtime/host/objects.h"

void *kn_host_created(void *object, cl_int *error)
{
    *error = object ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    return object;
}

static cl_program CL_API_CALL refuse_source(cl_context context, cl_uint count, const char **texts, const size_t *sizes,
                                            cl_int *error)
{
    KN_IGNORE(context, count, texts, sizes);
    *error = CL_COMPILER_NOT_AVAILABLE;
    return NULL;
}

static cl_program CL_API_CALL refuse_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                                            const size_t *sizes, const unsigned char **binaries, cl_int *statuses,
                                            cl_int *error)
{
    KN_IGNORE(context, count, devices, sizes, binaries, statuses);
    *error = CL_INVALID_BINARY;
    return NULL;
}

static cl_int CL_API_CALL refuse_program_info(cl_program program, cl_program_info name, size_t capacity, void *value,
                                              size_t *size)
{
    KN_IGNORE(program, name, capacity, value, size);
    return CL_INVALID_OPERATION;
}

static cl_int CL_API_CALL refuse_argument_info(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name,
                                               size_t capacity, void *value, size_t *size)
{
    KN_IGNORE(kernel, index, name, capacity, value, size);
    return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
}

static cl_int CL_API_CALL refuse_context_info(cl_context context, cl_context_info name, size_t capacity, void *value,
                                              size_t *size)
{
    KN_IGNORE(context, name, capacity, value, size);
    return CL_INVALID_OPERATION;
}

static cl_int CL_API_CALL refuse_image_info(cl_mem image, cl_image_info name, size_t capacity, void *value,
                                            size_t *size)
{
    KN_IGNORE(image, name, capacity, value, size);
    return CL_INVALID_OPERATION;
}

static cl_event CL_API_CALL refuse_user_event(cl_context context, cl_int *error)
{
    (void)context;
    *error = CL_INVALID_OPERATION;
    return NULL;
}

static cl_int CL_API_CALL refuse_user_event_status(cl_event event, cl_int status)
{
    KN_IGNORE(event, status);
    return CL_INVALID_EVENT;
}

static void fill(kn_cl *table)
{
    table->clCreateProgramWithSource = refuse_source;
    table->clCreateProgramWithBinary = refuse_binary;
    table->clGetProgramInfo = refuse_program_info;
    table->clGetKernelArgInfo = refuse_argument_info;
    table->clGetContextInfo = refuse_context_info;
    table->clGetImageInfo = refuse_image_info;
    table->clCreateUserEvent = refuse_user_event;
    table->clSetUserEventStatus = refuse_user_event_status;
    kn_host_add_device_calls(table);
    kn_host_add_queue_calls(table);
    kn_host_add_memory_calls(table);
    kn_host_add_image_calls(table);
    kn_host_add_transfer_calls(table);
    kn_host_add_kernel_calls(table);
    kn_host_add_launch_calls(table);
}

const kn_cl *kn_host_calls(void)
{
    static atomic_bool is_filled;
    static kn_cl table;
    if (!is_filled) {
        kn_lock(&kn_process_lock);
        if (!is_filled)
            fill(&table);
        is_filled = true;
        kn_unlock(&kn_process_lock);
    }
    return &table;
}
