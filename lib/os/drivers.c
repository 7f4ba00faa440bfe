/* Helpers that all systems share, for describing the installed drivers and for recognising a driver's code. */
#include "os/system.h"

#include <stdlib.h>
#include <string.h>

void kn_stamp_file(const kn_driver_visitor *visitor, const char *path)
{
    kn_file_facts facts;
    kn_file_describe(path, &facts);
    const int64_t stamp[] = {(int64_t)facts.size, facts.modified};
    visitor->stamp(visitor->user, (kn_span){stamp, sizeof stamp});
}

void kn_stamp_text(const kn_driver_visitor *visitor, const char *text)
{
    visitor->stamp(visitor->user, (kn_span){text, strlen(text)});
}

void kn_visit_setting(const kn_driver_visitor *visitor, const char *text)
{
    visitor->setting(visitor->user, (kn_span){text, strlen(text)});
}

void kn_visit_variables(const kn_driver_visitor *visitor, const char *const *names)
{
    for (; *names; names++)
        kn_visit_setting(visitor, kn_env(*names) ? kn_env(*names) : "");
}

/* An unset variable adds nothing, so that this list can grow without changing the names of stored verdicts. */
void kn_visit_device_variables(const kn_driver_visitor *visitor)
{
    static const char *const names[] = {
        /* NVIDIA */
        "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER",
        /* AMD */
        "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ROC_ENABLE_PRE_VEGA",
        /* Intel */
        "ZE_AFFINITY_MASK", "ZE_FLAT_DEVICE_HIERARCHY", "ZE_ENABLE_PCI_ID_DEVICE_ORDER", "CL_CONFIG_DEVICES",
        /* Mesa, and the drivers that are layered on Vulkan */
        "RUSTICL_FEATURES", "RUSTICL_DEVICE_TYPE", "DRI_PRIME", "MESA_LOADER_DRIVER_OVERRIDE", "MESA_VK_DEVICE_SELECT",
        "VK_DRIVER_FILES", "VK_ICD_FILENAMES",
        /* PoCL */
        "POCL_REMOTE1_PARAMETERS", "POCL_REMOTE2_PARAMETERS", "POCL_REMOTE3_PARAMETERS"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        /* An empty CUDA_VISIBLE_DEVICES hides every card, and kn_env would take it for unset. */
        const char *value = getenv(names[i]);
        if (value) {
            kn_visit_setting(visitor, names[i]);
            kn_visit_setting(visitor, value);
        }
    }
}

#ifndef __APPLE__
const char *kn_system_build(char *text, size_t capacity)
{
    memset(text, 0, capacity);
    return text;
}
#endif

enum {
    MAX_NOTED_MODULES = 4096
};

static bool came_with_drivers[MAX_NOTED_MODULES];
static size_t noted_modules;

void kn_note_modules(bool are_drivers)
{
    size_t count = kn_module_count();
    for (size_t index = noted_modules; index < count && index < MAX_NOTED_MODULES; index++)
        came_with_drivers[index] = are_drivers;
    noted_modules = count;
}

/* A driver's code is in a library that was loaded with the drivers, or in LLVM, which a graphics driver may have loaded
 * earlier. */
bool kn_is_drivers_code(uintptr_t address)
{
    size_t index = 0;
    bool is_llvm = false;
    return kn_module_find(address, &index, &is_llvm) &&
           (is_llvm || index >= noted_modules || (index < MAX_NOTED_MODULES && came_with_drivers[index]));
}
