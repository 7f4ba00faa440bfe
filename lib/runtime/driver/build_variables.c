/* The environment variables that change what a driver builds. */
#include "base/arith.h"
#include "os/os.h"
#include "runtime/driver/device.h"

#include <string.h>

/* Each text is the start of a variable's name. */

static const char *const pocl[] = {
    /* The compiler and its options */
    "POCL_BITCODE_FINALIZER", "POCL_EXTRA_BUILD_FLAGS", "POCL_IGNORE_CL_STD", "POCL_KERNELLIB_NAME",
    "POCL_LLVM_ALWAYS_INLINE", "POCL_LLVM_CPU_NAME",
    /* The work-group transformation */
    "POCL_FORCE_PARALLEL_OUTER_LOOP", "POCL_FULL_REPLICATION_THRESHOLD", "POCL_PREGION_VALUE_REMAT",
    "POCL_VECTORIZER_FORCE_", "POCL_VECTORIZER_PREFER_", "POCL_WILOOPS_", "POCL_WORK_GROUP_", NULL};
static const char *const oclgrind[] = {"OCLGRIND_BUILD_OPTIONS", "OCLGRIND_DISABLE_PCH", "OCLGRIND_INTERACTIVE",
                                       "OCLGRIND_PCH_DIR", NULL};
static const char *const amd[] = {"AMD_OCL_BUILD_OPTIONS", "AMD_OCL_LINK_OPTIONS", "AMD_OCL_SC_LIB",
                                  "AMD_GPU_FORCE_SINGLE_FP_DENORM", NULL};
static const char *const intel_gpu[] = {
    "IGC_", "NEOReadDebugKeys", "InjectApiBuildOptions", "InjectInternalBuildOptions", "OverrideDefaultFP64Settings",
    NULL};
static const char *const intel_cpu[] = {"CL_CONFIG_", NULL};
static const char *const clover[] = {"CLOVER_EXTRA_", NULL};
static const char *const rusticl[] = {"RUSTICL_FEATURES", NULL};
static const char *const clvk[] = {"CLVK_CLSPV_", NULL};

/* The first row whose text occurs in the platform's name applies. */
static const struct {
    const char *platform;
    const char *const *variables;
} drivers[] = {{KN_POCL_PLATFORM, pocl},
               {"Oclgrind", oclgrind},
               {"AMD Accelerated", amd},
               {"Intel(R) OpenCL Graphics", intel_gpu},
               {"Intel(R) OpenCL HD Graphics", intel_gpu},
               {"Intel(R)", intel_cpu},
               {"Clover", clover},
               {"rusticl", rusticl},
               {"clvk", clvk}};

typedef struct collection {
    const char *const *variables;
    const char *wanted; /* Only the variables whose values hold this count. */
    kn_hash sum;
    bool found;
} collection;

/* The order of the environment must not matter, so the settings' hashes are combined by exclusive or. */
static void collect(void *user, const char *setting)
{
    collection *set = user;
    const char *const *name = set->variables;
    while (*name && strncmp(setting, *name, strlen(*name)) != 0)
        name++;
    const char *equals = strchr(setting, '=');
    if (!*name || !equals || equals[1] == '\0' || !strstr(equals + 1, set->wanted))
        return;
    kn_hash hash = kn_checksum(setting, strlen(setting));
    for (size_t i = 0; i < KN_HASH_BYTES; i++)
        set->sum.bytes[i] ^= hash.bytes[i];
    set->found = true;
}

static collection collect_for(const char *platform, const char *wanted)
{
    collection set = {.wanted = wanted};
    for (size_t i = 0; i < KN_COUNT_OF(drivers) && !set.variables; i++)
        if (strstr(platform, drivers[i].platform))
            set.variables = drivers[i].variables;
    if (set.variables)
        kn_env_visit(collect, &set);
    return set;
}

void kn_hash_add_build_variables(kn_hash *hash, const char *platform)
{
    collection set = collect_for(platform, "");
    if (set.found)
        kn_hash_add(hash, set.sum.bytes, KN_HASH_BYTES);
}

bool kn_build_variables_have(const char *platform, const char *text)
{
    return collect_for(platform, text).found;
}
