#include "imitation.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)

typedef struct limits {
    const char *key;
    const char *name;
    cl_device_type type;
    cl_uint compute_units; /* 0 for PoCL's */
    size_t group;
    size_t kernel_group;
    size_t heavy_kernel_group;
    cl_ulong local_bytes;
    cl_ulong buffer_bytes;
    cl_ulong memory_bytes; /* 0 for PoCL's */
    card_figures figures;
    bool local_is_global;
    bool separate_memory;
    bool has_double;
    bool lacks_fma;
    bool flushes_denormals;
    bool portable;
    const char *vendor;
} limits;

const card_figures modest_figures = {100e9, 2e12, 10e-6, 8192};

static const limits imitations[] = {
    /* A Mali-G610 with four cores, under Mesa, which lets each kernel claim more than the device's own limit. */
    {"mali", "Fake Mali", CL_DEVICE_TYPE_GPU, 4, 256, 1024, 1024, 32 * KIB, 2 * GIB - 1, 6 * GIB,
     .figures = {27e9, 0.48e12, 32e-6, 4 * 1024}, .local_is_global = true, .lacks_fma = true, .vendor = "mesa"},
    {"g52", "Fake Mali-G52", CL_DEVICE_TYPE_GPU, 4, 256, 256, 128, 32 * KIB, 2 * GIB - 1, 4 * GIB,
     .figures = {8e9, 0.15e12, 50e-6, 4 * 768}, .local_is_global = true, .lacks_fma = true, .vendor = "mesa"},
    /* An RX 7600 under AMD's driver, whose compute unit is a pair of CUs. */
    {"amd", "Fake AMD", CL_DEVICE_TYPE_GPU, 16, 256, 256, 256, 64 * KIB, 8 * GIB / 100 * 85, 8 * GIB,
     .figures = {280e9, 11e12, 7e-6, 16 * 2048}, .separate_memory = true, .has_double = true, .vendor = "amd"},
    /* The same card under Mesa. That calls its local memory global, which Kiln knows to correct. */
    {"radeonsi", "Fake radeonsi", CL_DEVICE_TYPE_GPU, 32, 1024, 512, 512, 64 * KIB, 2 * GIB - 1, 8 * GIB,
     .figures = {280e9, 11e12, 7e-6, 16 * 2048}, .separate_memory = true, .lacks_fma = true, .vendor = "mesa"},
    /* An Iris Xe, whose compute unit is one EU, with 7 threads of 16 work-items. */
    {"intel", "Fake Intel", CL_DEVICE_TYPE_GPU, 96, 512, 256, 256, 64 * KIB, 4 * GIB - 8 * KIB, 12 * GIB,
     .figures = {55e9, 2e12, 35e-6, 96 * 7 * 16}, .vendor = "intel"},
    /* An RTX 4060. */
    {"nvidia", "Fake NVIDIA", CL_DEVICE_TYPE_GPU, 24, 1024, 256, 256, 48 * KIB, 2 * GIB, 8 * GIB,
     .figures = {280e9, 15e12, 7e-6, 24 * 1024}, .separate_memory = true, .has_double = true, .vendor = "nvidia"},
    {"h100", "Fake H100", CL_DEVICE_TYPE_GPU, 132, 1024, 256, 256, 48 * KIB, 20 * GIB, 80 * GIB,
     .figures = {3e12, 50e12, 6e-6, 132 * 1024}, .separate_memory = true, .has_double = true, .vendor = "nvidia"},
    /* The least that the full profile of OpenCL 1.2 allows. */
    {"minimum", "Fake minimum", CL_DEVICE_TYPE_GPU, 1, 1, 1, 1, 32 * KIB, 128 * MIB, .separate_memory = true,
     .flushes_denormals = true},
    /* Below that, so that a test is quick to reach the limits. */
    {"small", "Fake small device", CL_DEVICE_TYPE_CPU, 0, 48, 24, 24, 32 * KIB, MIB, .local_is_global = true},
    /* The device of the files in tests/released. */
    {"portable", "Fake portable device", CL_DEVICE_TYPE_CPU, 2, 256, 256, 256, 32 * KIB, 128 * MIB, .has_double = true,
     .portable = true},
};

/* Parts of the names of kernels that need many registers. */
static const char *const heavy_kernels[] = {"gemm", "conv", "add_rows", "compute_rows", "svm_rows", "solve", "softmax"};

static const char without_double[] = "#undef cl_khr_fp64\n"
                                     "#define double this_device_has_no_double\n"
                                     "#define double2 double\n#define double3 double\n#define double4 double\n"
                                     "#define double8 double\n#define double16 double\n#line 1\n";

static const limits *chosen;
static const cl_icd_dispatch *real;

static cl_int CL_API_CALL get_device_info(cl_device_id device, INFO)
{
    const size_t extents[] = {chosen->group, chosen->group, chosen->group};
    switch (name) {
    case CL_DEVICE_TYPE:
        return ANSWER(cl_device_type, chosen->type);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return ANSWER(size_t, chosen->group);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        return answer(extents, sizeof extents, size, value, needed);
    case CL_DEVICE_LOCAL_MEM_SIZE:
        return ANSWER(cl_ulong, chosen->local_bytes);
    case CL_DEVICE_LOCAL_MEM_TYPE:
        return ANSWER(cl_device_local_mem_type, chosen->local_is_global ? CL_GLOBAL : CL_LOCAL);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return ANSWER(cl_ulong, chosen->buffer_bytes);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return ANSWER(cl_bool, !chosen->separate_memory);
    default:
        break;
    }
    if (name == CL_DEVICE_MAX_COMPUTE_UNITS && chosen->compute_units)
        return ANSWER(cl_uint, chosen->compute_units);
    if (name == CL_DEVICE_GLOBAL_MEM_SIZE && chosen->memory_bytes)
        return ANSWER(cl_ulong, chosen->memory_bytes);
    if (name == CL_DEVICE_SINGLE_FP_CONFIG && chosen->memory_bytes)
        return ANSWER(cl_device_fp_config,
                      CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN | (chosen->lacks_fma ? 0 : CL_FP_FMA));
    if (name == CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT && chosen->type == CL_DEVICE_TYPE_GPU)
        return ANSWER(cl_uint, 1);
    if (name == CL_DEVICE_EXTENSIONS && !chosen->has_double)
        return ANSWER_TEXT("cl_khr_byte_addressable_store");
    return real->clGetDeviceInfo(device, ASKED);
}

static size_t group_limit(cl_kernel kernel)
{
    char name[256] = "";
    real->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    for (size_t i = 0; i < sizeof heavy_kernels / sizeof *heavy_kernels; i++)
        if (strstr(name, heavy_kernels[i]))
            return chosen->heavy_kernel_group;
    return chosen->kernel_group;
}

static cl_int CL_API_CALL get_group_info(cl_kernel kernel, cl_device_id device, INFO)
{
    if (name == CL_KERNEL_WORK_GROUP_SIZE)
        return ANSWER(size_t, group_limit(kernel));
    return real->clGetKernelWorkGroupInfo(kernel, device, ASKED);
}

static cl_int CL_API_CALL launch(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t *offset,
                                 const size_t *items, const size_t *group, cl_uint count, const cl_event *waits,
                                 cl_event *event)
{
    size_t group_size = 1;
    for (cl_uint axis = 0; group && axis < axes; axis++)
        group_size *= group[axis];
    if (group_size > group_limit(kernel) || group_size > chosen->group)
        return CL_INVALID_WORK_GROUP_SIZE;
    cl_ulong local_bytes = 0;
    real->clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_bytes, &local_bytes, NULL);
    if (local_bytes > chosen->local_bytes)
        return CL_OUT_OF_RESOURCES;
    return real->clEnqueueNDRangeKernel(queue, kernel, axes, offset, items, group, count, waits, event);
}

static cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *error)
{
    *error = size > chosen->buffer_bytes ? CL_INVALID_BUFFER_SIZE : CL_SUCCESS;
    return *error ? NULL : real->clCreateBuffer(context, flags, size, host, error);
}

/* Kiln gives its source in one piece. */
static cl_program CL_API_CALL create_program(cl_context context, cl_uint count, const char **texts, const size_t *sizes,
                                             cl_int *error)
{
    if (chosen->has_double || count != 1)
        return real->clCreateProgramWithSource(context, count, texts, sizes, error);
    return real->clCreateProgramWithSource(context, 2, (const char *[]){without_double, texts[0]},
                                           (const size_t[]){0, sizes ? sizes[0] : 0}, error);
}

static cl_int CL_API_CALL build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                                        const char *options, void(CL_CALLBACK *notify)(cl_program, void *), void *user)
{
    char all[4096];
    snprintf(all, sizeof all, "%s%s", options ? options : "", chosen->flushes_denormals ? " -cl-denorms-are-zero" : "");
    return real->clBuildProgram(program, count, devices, all, notify, user);
}

const cl_icd_dispatch *imitate(const cl_icd_dispatch *pocl)
{
    static cl_icd_dispatch table;
    const char *key = getenv("FAKE_DEVICE");
    if (!key || !*key)
        return pocl;
    for (size_t i = 0; i < sizeof imitations / sizeof *imitations; i++)
        chosen = strcmp(imitations[i].key, key) == 0 ? &imitations[i] : chosen;
    if (!chosen) {
        fprintf(stderr, "FAKE_DEVICE: there is no imitation called %s\n", key);
        abort();
    }
    real = pocl;
    table = *pocl;
    table.clGetDeviceInfo = get_device_info;
    table.clGetKernelWorkGroupInfo = get_group_info;
    table.clEnqueueNDRangeKernel = launch;
    table.clCreateBuffer = create_buffer;
    table.clCreateProgramWithSource = create_program;
    table.clBuildProgram = build_program;
    if (chosen->separate_memory)
        separate_memory(&table);
    if (chosen->portable)
        make_portable(&table);
    late_memory(&table);
    return &table;
}

const char *imitation_name(void)
{
    return chosen ? chosen->name : "Fake device";
}

const card_figures *imitation_figures(void)
{
    return chosen && chosen->figures.flops > 0 ? &chosen->figures : &modest_figures;
}

const char *imitation_vendor(void)
{
    return chosen && chosen->vendor ? chosen->vendor : "";
}
