#include "runtime/driver/device.h"

#include "base/arith.h"
#include "base/memory.h"
#include "base/utf8.h"

#include <string.h>

enum {
    NAME,
    VENDOR,
    VERSION,
    DRIVER_VERSION,
    LANGUAGE_VERSION,
    PROFILE,
    EXTENSIONS,
    PLATFORM_NAME,
    PLATFORM_VENDOR,
    PLATFORM_VERSION,
    PLATFORM_PROFILE,
    PLATFORM_EXTENSIONS
};

enum {
    MAX_AXES = 32, /* The specification sets no limit, and drivers report 3. */
    /* These lie far above what any device has use for, and keep Kiln's arithmetic with them from overflowing. */
    MAX_COMPUTE_UNITS = 1 << 14,
    MAX_GROUP_SIZE = 1 << 20,
    MAX_ALIGNMENT = 1 << 20
};

static const cl_uint string_queries[KN_DEVICE_STRINGS] = {
    [NAME] = CL_DEVICE_NAME,
    [VENDOR] = CL_DEVICE_VENDOR,
    [VERSION] = CL_DEVICE_VERSION,
    [DRIVER_VERSION] = CL_DRIVER_VERSION,
    [LANGUAGE_VERSION] = CL_DEVICE_OPENCL_C_VERSION,
    [PROFILE] = CL_DEVICE_PROFILE,
    [EXTENSIONS] = CL_DEVICE_EXTENSIONS,
    [PLATFORM_NAME] = CL_PLATFORM_NAME,
    [PLATFORM_VENDOR] = CL_PLATFORM_VENDOR,
    [PLATFORM_VERSION] = CL_PLATFORM_VERSION,
    [PLATFORM_PROFILE] = CL_PLATFORM_PROFILE,
    [PLATFORM_EXTENSIONS] = CL_PLATFORM_EXTENSIONS,
};

static void trim(char *text)
{
    const char *start = text + strspn(text, " ");
    size_t length = strlen(start);
    while (length > 0 && start[length - 1] == ' ')
        length--;
    memmove(text, start, length);
    text[length] = '\0';
}

kiln_status kn_query_string(char **text, const kn_cl *cl, cl_platform_id platform, cl_device_id id, cl_uint name)
{
    size_t size = 0;
    cl_int error =
        id ? cl->clGetDeviceInfo(id, name, 0, NULL, &size) : cl->clGetPlatformInfo(platform, name, 0, NULL, &size);
    KILN_TRY(kn_cl_status(error, "describe the device"));
    KILN_TRY(KN_NEW(*text, (uint64_t)size + 1));
    error = id ? cl->clGetDeviceInfo(id, name, size, *text, NULL)
               : cl->clGetPlatformInfo(platform, name, size, *text, NULL);
    trim(*text);
    return kn_cl_status(error, "describe the device");
}

static kiln_status query_strings(kn_device *device)
{
    for (int i = 0; i < KN_DEVICE_STRINGS; i++) {
        cl_device_id id = i < PLATFORM_NAME ? device->id : NULL;
        KILN_TRY(kn_query_string(&device->strings[i], device->cl, device->platform, id, string_queries[i]));
        kn_hash_add_text(&device->identity, device->strings[i]);
    }
    /* Apple's compiler changes with the system, and its strings need not. */
    char build[64];
    if (*kn_system_build(build, sizeof build))
        kn_hash_add_text(&device->identity, build);
    kn_hash_add_build_variables(&device->identity, device->strings[PLATFORM_NAME]);
    kn_hash_add_build_variables(&device->variables, device->strings[PLATFORM_NAME]);
    device->info.name = device->strings[NAME];
    device->info.vendor = device->strings[VENDOR];
    device->info.platform = device->strings[PLATFORM_NAME];
    device->info.driver_version = device->strings[DRIVER_VERSION];
    device->info.opencl_version = device->strings[VERSION];
    device->info.extensions = device->strings[EXTENSIONS];
    device->compiles_at_launch = strcmp(device->info.platform, KN_POCL_PLATFORM) == 0;
    device->is_host = strcmp(device->info.platform, KN_HOST_PLATFORM) == 0;
    return KILN_OK;
}

void kn_driver_enter(const kn_device *device)
{
    if (!device->is_host && !device->proxy)
        kn_signals_keep();
}

void kn_driver_leave(const kn_device *device)
{
    if (!device->is_host && !device->proxy)
        kn_signals_restore();
}

bool kn_device_has_extension(const kn_device *device, const char *name)
{
    const char *list = device->info.extensions;
    size_t length = strlen(name);
    for (const char *at = strstr(list, name); at; at = strstr(at + 1, name))
        if ((at == list || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    return false;
}

uint32_t kn_device_lanes(const kiln_device_info *info)
{
    return info->vector_width >= 16 ? 16 : info->vector_width >= 8 ? 8 : 4;
}

kiln_sub_groups kn_device_sub_groups(const kn_device *device)
{
    if (kn_device_has_extension(device, "cl_intel_subgroups"))
        return KILN_SUB_GROUPS_INTEL;
    if (strncmp(device->info.opencl_version, "OpenCL 1.", 9) == 0)
        return KILN_SUB_GROUPS_NONE;
    /* An OpenCL 3 device may have sub-groups and not list cl_khr_subgroups, which also promises forward progress. */
    if (kn_device_has_extension(device, "cl_khr_subgroup_shuffle"))
        return KILN_SUB_GROUPS_KHR_SHUFFLE;
    return kn_device_has_extension(device, "cl_khr_subgroups") ? KILN_SUB_GROUPS_KHR : KILN_SUB_GROUPS_NONE;
}

static kiln_device_kind kind_of(cl_device_type type, bool shares_host_memory)
{
    /* A simulator claims every type at once, and runs on the CPU. */
    if (type & CL_DEVICE_TYPE_CPU)
        return KILN_DEVICE_CPU;
    if (type & CL_DEVICE_TYPE_GPU)
        return shares_host_memory ? KILN_DEVICE_INTEGRATED_GPU : KILN_DEVICE_DISCRETE_GPU;
    return KILN_DEVICE_OTHER;
}

static bool has_dedicated_local_memory(const kiln_device_info *info, cl_device_local_mem_type type)
{
    /* rusticl answers CL_GLOBAL for every device. */
    if (strcmp(info->platform, "rusticl") == 0)
        return info->kind != KILN_DEVICE_CPU && !strstr(info->name, "Mali");
    return type == CL_LOCAL;
}

/* A CPU's driver claims fma even where it emulates it. A GPU's that does not answer is taken to have it. */
static bool has_fma(const kn_device *device)
{
    if (device->info.kind == KILN_DEVICE_CPU)
        return !KN_EMULATES_FMA(device->info.vector_width);
    cl_device_fp_config floats = CL_FP_FMA;
    device->cl->clGetDeviceInfo(device->id, CL_DEVICE_SINGLE_FP_CONFIG, sizeof floats, &floats, NULL);
    return floats & CL_FP_FMA;
}

static kiln_status query_numbers(kn_device *device)
{
    kiln_device_info *info = &device->info;
    cl_device_type type = 0;
    cl_device_local_mem_type local_memory = 0;
    cl_uint alignment_bits = 0;
    cl_uint address_bits = 0;
    cl_bool images = 0;
    cl_bool unified = 0;
    cl_bool compiler = 0;
    size_t extents[MAX_AXES] = {1, 1, 1};
#define QUERY(name, variable)               \
    {                                       \
        name, sizeof(variable), &(variable) \
    }
    const struct {
        cl_device_info name;
        size_t size;
        void *value;
    } queries[] = {
        QUERY(CL_DEVICE_TYPE, type),
        QUERY(CL_DEVICE_MAX_COMPUTE_UNITS, info->compute_units),
        QUERY(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, info->vector_width),
        QUERY(CL_DEVICE_GLOBAL_MEM_SIZE, info->memory_bytes),
        QUERY(CL_DEVICE_MAX_MEM_ALLOC_SIZE, info->max_buffer_bytes),
        QUERY(CL_DEVICE_LOCAL_MEM_SIZE, info->local_memory_bytes),
        QUERY(CL_DEVICE_LOCAL_MEM_TYPE, local_memory),
        QUERY(CL_DEVICE_MAX_WORK_GROUP_SIZE, info->max_group_size),
        QUERY(CL_DEVICE_MAX_WORK_ITEM_SIZES, extents),
        QUERY(CL_DEVICE_MEM_BASE_ADDR_ALIGN, alignment_bits),
        QUERY(CL_DEVICE_ADDRESS_BITS, address_bits),
        QUERY(CL_DEVICE_IMAGE_SUPPORT, images),
        QUERY(CL_DEVICE_HOST_UNIFIED_MEMORY, unified),
        QUERY(CL_DEVICE_AVAILABLE, device->available),
        QUERY(CL_DEVICE_COMPILER_AVAILABLE, compiler),
        QUERY(CL_DEVICE_ENDIAN_LITTLE, device->little_endian),
    };
    for (size_t i = 0; i < KN_COUNT_OF(queries); i++)
        KILN_TRY(kn_cl_status(
            device->cl->clGetDeviceInfo(device->id, queries[i].name, queries[i].size, queries[i].value, NULL),
            "describe the device"));

    for (int axis = 0; axis < 3; axis++)
        info->max_group_extent[axis] = KN_MIN(KN_MAX(extents[axis], 1), MAX_GROUP_SIZE);
    info->max_group_size = KN_MIN(KN_MAX(info->max_group_size, 1), MAX_GROUP_SIZE);
    info->compute_units = KN_MIN(KN_MAX(info->compute_units, 1), MAX_COMPUTE_UNITS);
    info->memory_bytes = KN_MIN(info->memory_bytes, (uint64_t)INT64_MAX);
    info->max_buffer_bytes = KN_MIN(info->max_buffer_bytes, (uint64_t)PTRDIFF_MAX);
    /* Older drivers of AMD's deny that an APU shares the host's memory. */
    info->kind = kind_of(type, unified || kn_card_is_apu(info));
    info->has_fma = has_fma(device);
    info->has_images = images;
    info->has_compiler = compiler;
    info->has_double = kn_device_has_extension(device, "cl_khr_fp64");
    info->shares_host_memory = unified;
    info->has_dedicated_local_memory = has_dedicated_local_memory(info, local_memory);
    info->buffer_alignment = KN_MIN(KN_MAX(alignment_bits / 8, 1), MAX_ALIGNMENT);
    /* A 32-bit and a 64-bit application may share a cache folder, and see the same strings. */
    const uint32_t widths[] = {address_bits, (uint32_t)sizeof(void *)};
    kn_hash_add(&device->identity, widths, sizeof widths);
    return KILN_OK;
}

kiln_status kn_device_set_id(kn_device *device, unsigned ordinal)
{
    char hex[KN_HASH_DIGITS + 1];
    kn_hash_to_hex(hex, &device->model);
    free(device->id_text);
    device->info.id = device->id_text =
        device->is_host ? kn_format(KN_HOST_ID) : kn_format(KN_DEVICE_ID_PREFIX "%.8s-%u", hex, ordinal);
    return device->id_text ? KILN_OK : KILN_ERR_OUT_OF_MEMORY;
}

kn_hash kn_device_fingerprint(const kn_device *device)
{
    kn_hash fingerprint = device->identity;
    if (kn_card_is_known(&device->card))
        kn_hash_add(&fingerprint, &device->card, sizeof device->card);
    else
        kn_hash_add_text(&fingerprint, device->info.id);
    return fingerprint;
}

kiln_status kn_device_query(kn_device *device, const kn_cl *cl, cl_platform_id platform, cl_device_id id)
{
    *device = (kn_device){.driver = "", .cl = cl, .platform = platform, .id = id};
    KILN_TRY(query_strings(device));
    /* Mesa ends a device's name with the versions of its compiler and of the kernel. */
    const char *name = device->info.name;
    const char *versions = strstr(name, " (");
    kn_hash_add(&device->model, name, versions ? (size_t)(versions - name) : strlen(name));
    kn_hash_add_text(&device->model, device->info.platform);
    KILN_TRY(kn_device_set_id(device, 0));
    KILN_TRY(query_numbers(device));
    device->card = kn_card_query(device);
    return KILN_OK;
}

void kn_device_release(kn_device *device)
{
    for (int i = 0; i < KN_DEVICE_STRINGS; i++)
        free(device->strings[i]);
    free(device->id_text);
    free(device->advice);
    *device = (kn_device){0};
}

static bool predates_1_2(const char *version)
{
    return strncmp(version, "OpenCL 1.0", 10) == 0 || strncmp(version, "OpenCL 1.1", 10) == 0;
}

bool kn_device_is_layered(const kn_device *device)
{
    const char *platform = device->info.platform;
    return strcmp(platform, "OpenCLOn12") == 0 || strcmp(platform, "clvk") == 0 ||
           (strcmp(platform, "rusticl") == 0 && strncmp(device->info.name, "zink", strlen("zink")) == 0);
}

const char *kn_device_defect(const kn_device *device, bool allow_layered)
{
    if (kn_device_is_layered(device) && !allow_layered)
        return "it is emulated on another graphics API, and the application has not asked for that";
    if (device->is_host)
        return "its platform has the name of Kiln's own";
    if (!device->available)
        return "the driver says that the device is not available";
    if (predates_1_2(device->strings[VERSION]))
        return "it is older than OpenCL 1.2";
    if (!device->info.has_compiler)
        return "its driver has no compiler";
    if (!device->little_endian)
        return "it is big-endian";
    return NULL;
}

const char *kiln_device_kind_name(kiln_device_kind kind)
{
    static const char *const names[] = {[KILN_DEVICE_DISCRETE_GPU] = "discrete GPU",
                                        [KILN_DEVICE_INTEGRATED_GPU] = "integrated GPU",
                                        [KILN_DEVICE_CPU] = "CPU"};
    return (size_t)kind < KN_COUNT_OF(names) ? names[kind] : "other";
}

bool kn_name_contains(const char *text, const char *part)
{
    for (;; text++) {
        size_t same = 0;
        while (part[same] && kn_lower_ascii(text[same]) == kn_lower_ascii(part[same]))
            same++;
        if (!part[same] || !*text)
            return !part[same];
    }
}

bool kn_pocl_is_remote(void)
{
    const char *devices = kn_env("POCL_DEVICES");
    return devices && strstr(devices, "remote");
}
