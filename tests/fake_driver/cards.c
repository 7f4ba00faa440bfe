#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for dladdr */
#include "cards.h"

#include "clock.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_CARDS = 8,
    LINE_BYTES = 512,
    PCI_BUS_ID_NV = 0x4008,
    PCI_SLOT_ID_NV = 0x4009,
    PROBE_ITERATIONS_ARGUMENT = 4
};

typedef struct card {
    const cl_icd_dispatch *table;
    char settings[LINE_BYTES]; /* each ends with a NUL, and an empty one ends the list */
    card_figures figures;
} card;

static cl_icd_dispatch inner;
static char path[4096];
static card cards[MOST_CARDS];
static cl_uint card_count;
static cl_platform_id own_platform;
static const card *_Atomic opened;
static atomic_int context_references;
static int exclusive_lock = -1;

/* The setting's value, which is empty for a flag; or NULL. */
static const char *setting(const card *from, const char *key)
{
    size_t length = strlen(key);
    for (const char *at = from->settings; *at; at += strlen(at) + 1)
        if (strncmp(at, key, length) == 0 && (at[length] == '=' || !at[length]))
            return at + length + (at[length] == '=');
    return NULL;
}

static cl_uint number(const card *from, const char *key)
{
    return setting(from, key) ? (cl_uint)strtoul(setting(from, key), NULL, 10) : 0;
}

static cl_int CL_API_CALL get_platform_info(cl_platform_id platform, INFO)
{
    const char *text = name == CL_PLATFORM_NAME ? setting(&cards[0], "platform") : NULL;
    return text ? ANSWER_TEXT(text) : inner.clGetPlatformInfo(platform, ASKED);
}

static cl_int CL_API_CALL get_devices(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                                      cl_device_id *devices, cl_uint *count)
{
    own_platform = platform;
    cl_int error = inner.clGetDeviceIDs(platform, type, 0, NULL, NULL);
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    cl_uint found = 0;
    for (const char *digit = visible ? visible : "01234567"; *digit && !error; digit++) {
        cl_uint index = (cl_uint)(*digit - '0');
        if (index >= card_count)
            continue;
        if (setting(&cards[index], "crash-listing"))
            abort();
        if (found < capacity)
            devices[found] = (cl_device_id)&cards[index];
        found++;
    }
    if (count)
        *count = found;
    return error || found ? error : CL_DEVICE_NOT_FOUND;
}

static cl_int CL_API_CALL get_device_info(cl_device_id device, INFO)
{
    const card *asked = (const card *)device;
    const char *text = name == CL_DEVICE_NAME     ? setting(asked, "name")
                       : name == CL_DEVICE_VENDOR ? setting(asked, "vendor")
                                                  : NULL;
    char extensions[256];
    snprintf(extensions, sizeof extensions, "cl_khr_byte_addressable_store%s%s%s%s",
             setting(asked, "pci") ? " cl_khr_pci_bus_info" : "", setting(asked, "uuid") ? " cl_khr_device_uuid" : "",
             setting(asked, "amd") ? " cl_amd_device_attribute_query" : "",
             setting(asked, "nvidia") ? " cl_nv_device_attribute_query" : "");
    const cl_uint pci[4] = {0, number(asked, "pci")};
    const cl_uint uuid[4] = {number(asked, "uuid")};
    const cl_uchar topology[24] = {CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD, [21] = (cl_uchar)number(asked, "amd")};
    switch (name) {
    case CL_DEVICE_TYPE:
        return ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_PLATFORM:
        return ANSWER(cl_platform_id, own_platform);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return ANSWER(cl_bool, setting(asked, "integrated") != NULL);
    case CL_DEVICE_IMAGE_SUPPORT:
        return ANSWER(cl_bool, !setting(asked, "no-images"));
    case CL_DEVICE_GLOBAL_MEM_SIZE:
        return ANSWER(cl_ulong, (cl_ulong)(setting(asked, "gigabytes") ? number(asked, "gigabytes") : 1) << 30);
    case CL_DEVICE_EXTENSIONS:
        return ANSWER_TEXT(extensions);
    case CL_DEVICE_PCI_BUS_INFO_KHR:
        return answer(pci, sizeof pci, size, value, needed);
    case CL_DEVICE_UUID_KHR:
        return answer(uuid, sizeof uuid, size, value, needed);
    case CL_DEVICE_TOPOLOGY_AMD:
        return answer(topology, sizeof topology, size, value, needed);
    case PCI_BUS_ID_NV:
        return ANSWER(cl_uint, number(asked, "nvidia"));
    case PCI_SLOT_ID_NV:
        return ANSWER(cl_uint, 0);
    default:
        return text ? ANSWER_TEXT(text) : inner.clGetDeviceInfo(device, ASKED);
    }
}

static void misbehave(const card *chosen)
{
    while (setting(chosen, "wait") && access(setting(chosen, "wait"), F_OK) == 0)
        usleep(10000);
    for (clock_t end = clock() + (clock_t)number(chosen, "compute") * CLOCKS_PER_SEC; clock() < end;)
        continue;
    if (setting(chosen, "killed"))
        raise(SIGKILL);
    if (setting(chosen, "abort")) {
        fprintf(stderr, "starting\n%s\n", setting(chosen, "abort"));
        abort();
    }
}

static bool is_taken(const card *chosen)
{
    if (!setting(chosen, "exclusive"))
        return false;
    if (context_references > 0)
        return setting(chosen, "one-context") != NULL;
    if (exclusive_lock < 0)
        exclusive_lock = open(path, O_RDONLY | O_CLOEXEC);
    return flock(exclusive_lock, LOCK_EX | LOCK_NB) != 0;
}

static cl_context CL_API_CALL create_context(const cl_context_properties *properties, cl_uint count,
                                             const cl_device_id *devices,
                                             void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *),
                                             void *user, cl_int *error)
{
    const card *chosen = (const card *)devices[0];
    misbehave(chosen);
    *error = CL_INVALID_DEVICE;
    cl_context context =
        is_taken(chosen) ? NULL : inner.clCreateContext(properties, count, devices, notify, user, error);
    context_references += context != NULL;
    opened = chosen;
    return context;
}

static cl_int CL_API_CALL retain_context(cl_context context)
{
    context_references++;
    return inner.clRetainContext(context);
}

static cl_int CL_API_CALL release_context(cl_context context)
{
    if (--context_references == 0 && exclusive_lock >= 0)
        flock(exclusive_lock, LOCK_UN);
    return inner.clReleaseContext(context);
}

static cl_int CL_API_CALL get_context_info(cl_context context, INFO)
{
    return name == CL_CONTEXT_DEVICES ? ANSWER(const void *, opened) : inner.clGetContextInfo(context, ASKED);
}

static cl_command_queue CL_API_CALL create_queue(cl_context context, cl_device_id device,
                                                 cl_command_queue_properties properties, cl_int *error)
{
    cl_command_queue queue = inner.clCreateCommandQueue(context, device, properties, error);
    for (cl_uint i = 0; queue && i < card_count; i++)
        if (device == (cl_device_id)&cards[i])
            clock_note_queue(queue, &cards[i].figures);
    return queue;
}

static cl_int CL_API_CALL set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    char name[8] = "";
    if (index == PROBE_ITERATIONS_ARGUMENT && setting(opened, "loop-cap"))
        inner.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    return inner.clSetKernelArg(kernel, index, size, strcmp(name, "probe") == 0 ? &(cl_uint){65535} : value);
}

static void read_cards(const cl_icd_dispatch *table)
{
    Dl_info library = {0};
    dladdr(path, &library);
    snprintf(path, sizeof path, "%s.cards", library.dli_fname);
    FILE *file = fopen(path, "re");
    while (file && card_count < MOST_CARDS && fgets(cards[card_count].settings, LINE_BYTES - 1, file)) {
        card *added = &cards[card_count++];
        added->table = table;
        for (char *at = strpbrk(added->settings, ";\n"); at; at = strpbrk(at + 1, ";\n"))
            *at = '\0';
        added->figures = modest_figures;
        if (setting(added, "bandwidth"))
            added->figures.bandwidth = 1e9 * number(added, "bandwidth");
        if (setting(added, "gflops"))
            added->figures.flops = 1e9 * number(added, "gflops");
    }
    if (file)
        fclose(file);
}

void offer_cards(cl_icd_dispatch *table)
{
    read_cards(table);
    if (card_count == 0)
        return;
    inner = *table;
    table->clGetPlatformInfo = get_platform_info;
    table->clGetDeviceIDs = get_devices;
    table->clGetDeviceInfo = get_device_info;
    table->clCreateContext = create_context;
    table->clRetainContext = retain_context;
    table->clReleaseContext = release_context;
    table->clGetContextInfo = get_context_info;
    table->clCreateCommandQueue = create_queue;
    table->clSetKernelArg = set_argument;
}
