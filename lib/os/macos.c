/* The parts that are specific to macOS: the system's OpenCL, the user's folders, processes and loaded libraries. */
#include "os/system.h"

#include <dlfcn.h>
#include <libproc.h>
#include <mach-o/dyld.h>
#include <mach/mach_time.h>
#include <string.h>
#include <sys/sysctl.h>
#include <unistd.h>

/* There is no such file since macOS 11, but dlopen finds the name in the system's shared cache. */
const char *const kn_opencl_library_names[] = {"/System/Library/Frameworks/OpenCL.framework/OpenCL", NULL};
const char *const kn_clblast_library_names[] = {"libclblast.1.dylib", "/opt/homebrew/lib/libclblast.1.dylib",
                                                "/usr/local/lib/libclblast.1.dylib", NULL};

const char kn_opencl_loader_advice[] = "macOS (OpenCL.framework is a part of it)";
const char kn_opencl_driver_advice[] =
    "the system's updates, which bring Apple's OpenCL drivers for the GPU and for the CPU";

const char *kn_system_build(char *text, size_t capacity)
{
    memset(text, 0, capacity);
    size_t size = capacity - 1;
    if (sysctlbyname("kern.osversion", text, &size, NULL, 0) != 0)
        snprintf(text, capacity, "unknown");
    return text;
}

unsigned kn_processor_count(void)
{
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 1 ? (unsigned)count : 1;
}

uint64_t kn_memory_bytes(void)
{
    uint64_t bytes = 0;
    sysctlbyname("hw.memsize", &bytes, &(size_t){sizeof bytes}, NULL, 0);
    return bytes;
}

void kn_memory_prefer_huge_pages(void *memory, size_t bytes)
{
    (void)memory;
    (void)bytes;
}

/* No library is named: the framework is no ICD, and its objects have no table through which to call a single driver. */
void kn_drivers_visit(const kn_driver_visitor *visitor)
{
    static const char *const variables[] = {"DYLD_FRAMEWORK_PATH", "DYLD_INSERT_LIBRARIES", NULL};
    kn_visit_variables(visitor, variables);
    /* Under Rosetta the same machine has other devices and another compiler. */
#ifdef __aarch64__
    visitor->setting(visitor->user, (kn_span){"arm64", strlen("arm64")});
#endif
    char build[64];
    kn_stamp_text(visitor, kn_system_build(build, sizeof build));
}

bool kn_drivers_may_offer_gpu(kn_span libraries)
{
    (void)libraries;
    return true;
}

/* In a sandbox, HOME is the application's container. */
bool kn_user_dir_find(kn_user_dir which, const char **base, const char **suffix)
{
    *base = kn_env("HOME");
    *suffix = which == KN_USER_CACHE ? "/Library/Caches/kiln" : "/Library/Application Support/kiln";
    return *base != NULL;
}

bool kn_program_path(char path[KN_PATH_BYTES])
{
    uint32_t capacity = KN_PATH_BYTES;
    return _NSGetExecutablePath(path, &capacity) == 0;
}

void kn_activity_sample(kn_process_activity *activity, intptr_t process)
{
    struct proc_taskinfo task;
    mach_timebase_info_data_t tick;
    bool known = proc_pidinfo((int)process, PROC_PIDTASKINFO, 0, &task, (int)sizeof task) == (int)sizeof task &&
                 mach_timebase_info(&tick) == KERN_SUCCESS;
    activity->is_runnable = known && task.pti_numrunning > 0;
    if (known)
        activity->cpu_seconds = 1e-9 * (double)(task.pti_total_user + task.pti_total_system) * tick.numer / tick.denom;
}

size_t kn_module_count(void)
{
    return _dyld_image_count();
}

bool kn_module_find(uintptr_t address, size_t *index, bool *is_llvm)
{
    Dl_info module = {0};
    if (!dladdr((const void *)address, &module)) /* NOLINT(performance-no-int-to-ptr) */
        return false;
    *is_llvm = module.dli_fname && strstr(module.dli_fname, "libLLVM");
    for (*index = 0; *index < kn_module_count(); ++*index)
        if ((const void *)_dyld_get_image_header((uint32_t)*index) == module.dli_fbase)
            return true;
    return false;
}
