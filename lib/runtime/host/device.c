/* What the host device and its platform say of themselves. */
#include "runtime/driver/device.h"

#include "os/machine/machine.h"
#include "runtime/host/objects.h"

#include <string.h>

enum {
    /* A float holds each coordinate, with eight bits to spare for a linear filter. */
    MAX_EXTENT_2D = 1 << 16,
    MAX_EXTENT_3D = 1 << 14,
    TEXT_BYTES = 128
};

static const char *const level_names[] = {[HOST_BASELINE] = "baseline", [HOST_AVX2] = "avx2", [HOST_AVX512] = "avx512"};

static const char version[] = "OpenCL 1.2 Kiln " KN_VERSION;
static const char extensions[] = "cl_khr_fp64 cl_khr_byte_addressable_store cl_khr_3d_image_writes "
                                 "cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics "
                                 "cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics "
                                 "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics";

cl_platform_id kn_host_platform(void)
{
    static max_align_t platform;
    return (cl_platform_id)&platform;
}

cl_device_id kn_host_device(void)
{
    static max_align_t device;
    return (cl_device_id)&device;
}

host_level kn_host_level(void)
{
    unsigned x86_level = kn_x86_64_level();
    host_level best = x86_level == 4 ? HOST_AVX512 : x86_level == 3 ? HOST_AVX2 : HOST_BASELINE;
    const char *named = kn_env("KILN_HOST_LEVEL");
    for (host_level level = HOST_BASELINE; named && level < best; level++)
        if (strcmp(named, level_names[level]) == 0)
            return level;
    return best;
}

cl_uint kn_host_vector_width(void)
{
    return 4U << kn_host_level();
}

static cl_int CL_API_CALL get_platform_info(cl_platform_id platform, cl_platform_info name, size_t capacity,
                                            void *value, size_t *size)
{
    KN_IGNORE(platform);
    const kn_query query = kn_query_for(capacity, value, size);
    switch (name) {
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR:
        return kn_query_answer_text(query, KN_HOST_PLATFORM);
    case CL_PLATFORM_VERSION:
        return kn_query_answer_text(query, version);
    case CL_PLATFORM_PROFILE:
        return kn_query_answer_text(query, "FULL_PROFILE");
    case CL_PLATFORM_EXTENSIONS:
        return kn_query_answer_text(query, "");
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int CL_API_CALL get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                                         cl_device_id *devices, cl_uint *count)
{
    KN_IGNORE(platform);
    if (!(type & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_DEFAULT)))
        return CL_DEVICE_NOT_FOUND;
    if (capacity > 0)
        *devices = kn_host_device();
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

static const char *print_name(char text[TEXT_BYTES])
{
    char processor[KN_PROCESSOR_NAME_BYTES];
    if (!*kn_processor_name(processor))
        return "Kiln host";
    snprintf(text, TEXT_BYTES, "Kiln host (%s)", processor);
    return text;
}

static cl_int answer_with_text(kn_query query, cl_device_info name)
{
    char text[TEXT_BYTES];
    switch (name) {
    case CL_DEVICE_NAME:
        return kn_query_answer_text(query, print_name(text));
    case CL_DEVICE_VENDOR:
        return kn_query_answer_text(query, KN_HOST_PLATFORM);
    case CL_DEVICE_VERSION:
        return kn_query_answer_text(query, version);
    case CL_DRIVER_VERSION:
        snprintf(text, sizeof text, "%s %s", KN_VERSION, level_names[kn_host_level()]);
        return kn_query_answer_text(query, text);
    case CL_DEVICE_OPENCL_C_VERSION:
        return kn_query_answer_text(query, "OpenCL C 1.2");
    case CL_DEVICE_PROFILE:
        return kn_query_answer_text(query, "FULL_PROFILE");
    case CL_DEVICE_EXTENSIONS:
        return kn_query_answer_text(query, extensions);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int CL_API_CALL get_device_info(cl_device_id device, cl_device_info name, size_t capacity, void *value,
                                          size_t *size)
{
    KN_IGNORE(device);
    static const size_t group_extents[] = {KN_HOST_MAX_GROUP, KN_HOST_MAX_GROUP, KN_HOST_MAX_GROUP};
    const kn_query query = kn_query_for(capacity, value, size);
    switch (name) {
    case CL_DEVICE_TYPE:
        return KN_ANSWER(query, cl_device_type, CL_DEVICE_TYPE_CPU);
    case CL_DEVICE_PLATFORM:
        return KN_ANSWER(query, cl_platform_id, kn_host_platform());
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return KN_ANSWER(query, cl_uint, kn_processor_count());
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT:
        return KN_ANSWER(query, cl_uint, kn_host_vector_width());
    case CL_DEVICE_GLOBAL_MEM_SIZE:
        return KN_ANSWER(query, cl_ulong, kn_memory_bytes());
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return KN_ANSWER(query, cl_ulong, kn_memory_bytes() / 2);
    case CL_DEVICE_LOCAL_MEM_SIZE:
        return KN_ANSWER(query, cl_ulong, KN_HOST_LOCAL_BYTES);
    case CL_DEVICE_LOCAL_MEM_TYPE:
        return KN_ANSWER(query, cl_device_local_mem_type, CL_GLOBAL);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return KN_ANSWER(query, size_t, KN_HOST_MAX_GROUP);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        return kn_query_answer(query, group_extents, sizeof group_extents);
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN:
        return KN_ANSWER(query, cl_uint, 8 * HOST_ALIGNMENT);
    case CL_DEVICE_ADDRESS_BITS:
        return KN_ANSWER(query, cl_uint, 8 * sizeof(void *));
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT:
        return KN_ANSWER(query, size_t, MAX_EXTENT_2D);
    case CL_DEVICE_IMAGE3D_MAX_WIDTH:
    case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
    case CL_DEVICE_IMAGE3D_MAX_DEPTH:
        return KN_ANSWER(query, size_t, MAX_EXTENT_3D);
    case CL_DEVICE_IMAGE_SUPPORT:
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_ENDIAN_LITTLE:
        return KN_ANSWER(query, cl_bool, CL_TRUE);
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_VENDOR_ID:
        return KN_ANSWER(query, cl_uint, 0);
    default:
        return answer_with_text(query, name);
    }
}

void kn_host_add_device_calls(kn_cl *table)
{
    table->clGetPlatformInfo = get_platform_info;
    table->clGetDeviceIDs = get_device_ids;
    table->clGetDeviceInfo = get_device_info;
}
