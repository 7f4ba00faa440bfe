/* Programs and kernels on the host device, and the arguments that a kernel holds for its next launch. */
#include "base/arith.h"
#include "runtime/host/objects.h"
#include "runtime/source/options.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* The work-items of a kernel with a barrier all keep their state at once, which should stay in the cache. */
    MAX_GROUP_WITH_BARRIER = 1024
};

struct _cl_program {
    const host_build *build;
    bool flushes_denormals;
};

cl_program kn_host_program_create(cl_context context, const host_build *build, cl_int *error)
{
    KN_IGNORE(context);
    cl_program program = malloc(sizeof *program);
    if (program)
        *program = (struct _cl_program){.build = build};
    return kn_host_created(program, error);
}

static cl_int CL_API_CALL build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                                        const char *options, void(CL_CALLBACK *notify)(cl_program, void *), void *user)
{
    KN_IGNORE(count, devices, notify, user);
    static const char flush[] = "-cl-denorms-are-zero";
    for (kn_build_option option; kn_build_option_next(&option, &options);)
        program->flushes_denormals |= option.length == strlen(flush) && strncmp(option.text, flush, option.length) == 0;
    return CL_SUCCESS;
}

static cl_int CL_API_CALL get_build_info(cl_program program, cl_device_id device, cl_program_build_info name,
                                         size_t capacity, void *value, size_t *size)
{
    KN_IGNORE(device);
    if (name != CL_PROGRAM_BUILD_LOG)
        return CL_INVALID_VALUE;
    return kn_query_answer_text(kn_query_for(capacity, value, size), program->build->log ? program->build->log : "");
}

static cl_int CL_API_CALL release_program(cl_program program)
{
    free(program);
    return CL_SUCCESS;
}

static size_t value_bytes(const host_kernel *code, uint32_t index)
{
    switch (code->parameters[index].takes) {
    case HOST_TAKES_BUFFER:
    case HOST_TAKES_CONSTANT_BUFFER:
        return sizeof(void *);
    case HOST_TAKES_LOCAL:
        return 0;
    case HOST_TAKES_READ_ONLY_IMAGE:
    case HOST_TAKES_WRITE_ONLY_IMAGE:
    case HOST_TAKES_READ_WRITE_IMAGE:
        return sizeof(host_image);
    case HOST_TAKES_SAMPLER:
        return sizeof(uint64_t);
    default:
        return (size_t)code->sizes[HOST_PARAMETER_BYTES + index];
    }
}

static size_t padded_value_bytes(const host_kernel *code, uint32_t index)
{
    return (size_t)kn_round_up(value_bytes(code, index), sizeof(uint64_t));
}

static cl_kernel create_kernel(const host_kernel *code)
{
    size_t bytes = 0;
    for (uint32_t i = 0; i < code->parameter_count; i++)
        bytes += padded_value_bytes(code, i);
    cl_kernel kernel = calloc(1, sizeof *kernel + code->parameter_count * sizeof *kernel->arguments + bytes);
    if (!kernel)
        return NULL;
    kernel->references = 1;
    kernel->code = code;
    kernel->values = (unsigned char *)(kernel->arguments + code->parameter_count);
    for (uint32_t i = 0; i < code->parameter_count; i++) {
        kernel->arguments[i].offset = kernel->value_bytes;
        kernel->value_bytes += padded_value_bytes(code, i);
    }
    return kernel;
}

static cl_int CL_API_CALL create_kernels(cl_program program, cl_uint capacity, cl_kernel *kernels, cl_uint *count)
{
    const host_build *build = program->build;
    if (kernels && capacity < build->kernel_count)
        return CL_INVALID_VALUE;
    for (uint32_t i = 0; kernels && i < build->kernel_count; i++) {
        kernels[i] = create_kernel(&build->kernels[i]);
        if (!kernels[i]) {
            while (i > 0)
                free(kernels[--i]);
            return CL_OUT_OF_HOST_MEMORY;
        }
        kernels[i]->flushes_denormals = program->flushes_denormals;
    }
    if (count)
        *count = build->kernel_count;
    return CL_SUCCESS;
}

void kn_host_kernel_release(cl_kernel kernel)
{
    if (--kernel->references == 0)
        free(kernel);
}

static cl_int CL_API_CALL release_kernel(cl_kernel kernel)
{
    kn_host_kernel_release(kernel);
    return CL_SUCCESS;
}

static cl_int CL_API_CALL get_kernel_info(cl_kernel kernel, cl_kernel_info name, size_t capacity, void *value,
                                          size_t *size)
{
    const kn_query query = kn_query_for(capacity, value, size);
    if (name == CL_KERNEL_FUNCTION_NAME)
        return kn_query_answer_text(query, kernel->code->name);
    return name == CL_KERNEL_NUM_ARGS ? KN_ANSWER(query, cl_uint, kernel->code->parameter_count) : CL_INVALID_VALUE;
}

size_t kn_host_max_group_size(const host_kernel *code)
{
    uint64_t required = (uint64_t)code->required_group[0] * code->required_group[1] * code->required_group[2];
    return code->has_barrier && required <= MAX_GROUP_WITH_BARRIER ? MAX_GROUP_WITH_BARRIER : KN_HOST_MAX_GROUP;
}

static cl_int CL_API_CALL get_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                                         size_t capacity, void *value, size_t *size)
{
    KN_IGNORE(device);
    const kn_query query = kn_query_for(capacity, value, size);
    const host_kernel *code = kernel->code;
    const size_t required[] = {code->required_group[0], code->required_group[1], code->required_group[2]};
    switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE:
        return KN_ANSWER(query, size_t, kn_host_max_group_size(code));
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
        return KN_ANSWER(query, size_t, kn_host_vector_width());
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
        return kn_query_answer(query, required, sizeof required);
    case CL_KERNEL_LOCAL_MEM_SIZE:
        return KN_ANSWER(query, cl_ulong, code->sizes[HOST_OWN_LOCAL_BYTES]);
    case CL_KERNEL_PRIVATE_MEM_SIZE:
        return KN_ANSWER(query, cl_ulong, code->sizes[HOST_PRIVATE_BYTES]);
    default:
        return CL_INVALID_VALUE;
    }
}

/* Kiln cannot check the size of every value, so this does. */
static cl_int CL_API_CALL set_argument(cl_kernel kernel, cl_uint index, size_t bytes, const void *value)
{
    if (index >= kernel->code->parameter_count)
        return CL_INVALID_ARG_INDEX;
    kn_host_argument *argument = &kernel->arguments[index];
    unsigned char *place = kernel->values + argument->offset;
    switch (kernel->code->parameters[index].takes) {
    case HOST_TAKES_BUFFER:
    case HOST_TAKES_CONSTANT_BUFFER:
        argument->memory = value ? *(const cl_mem *)value : NULL;
        memcpy(place, &(void *){argument->memory ? argument->memory->start : NULL}, sizeof(void *));
        return CL_SUCCESS;
    case HOST_TAKES_LOCAL:
        argument->local_bytes = bytes;
        return bytes > 0 ? CL_SUCCESS : CL_INVALID_ARG_SIZE;
    case HOST_TAKES_READ_ONLY_IMAGE:
    case HOST_TAKES_WRITE_ONLY_IMAGE:
    case HOST_TAKES_READ_WRITE_IMAGE:
        argument->memory = *(const cl_mem *)value;
        memcpy(place, &argument->memory->image, sizeof(host_image));
        return CL_SUCCESS;
    case HOST_TAKES_SAMPLER:
        memcpy(place, &(*(const cl_sampler *)value)->bits, sizeof(uint64_t));
        return CL_SUCCESS;
    default:
        if (bytes != value_bytes(kernel->code, index))
            return CL_INVALID_ARG_SIZE;
        memcpy(place, value, bytes);
        return CL_SUCCESS;
    }
}

void kn_host_add_kernel_calls(kn_cl *table)
{
    table->clBuildProgram = build_program;
    table->clGetProgramBuildInfo = get_build_info;
    table->clReleaseProgram = release_program;
    table->clCreateKernelsInProgram = create_kernels;
    table->clReleaseKernel = release_kernel;
    table->clGetKernelInfo = get_kernel_info;
    table->clGetKernelWorkGroupInfo = get_group_info;
    table->clSetKernelArg = set_argument;
}
