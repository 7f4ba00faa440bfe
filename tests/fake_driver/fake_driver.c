/* The loader finds an object's driver by the table that the object's first word points at. PoCL itself never reads that
 * word, so its objects are simply relabelled. Only the platform and the device, which PoCL shares with its real users,
 * need stand-ins. */
#include "cards.h"
#include "endings.h"
#include "parts.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#ifdef _WIN32
#include <windows.h>
#define EXPORT __declspec(dllexport)
#else
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#define EXPORT __attribute__((visibility("default")))
#endif

enum {
    MOST_OVERRIDES = 128
};

static fake_state own_state;
fake_state *fake_driver = &own_state;
bool is_isolated;

static cl_icd_dispatch table;
const cl_icd_dispatch *pocl;
cl_platform_id pocl_platform;
cl_device_id pocl_device;
stand_in own_platform = {&table};
stand_in own_device = {&table};

static struct {
    const char *name;
    function own;
} overrides[MOST_OVERRIDES];
static size_t override_count;

EXPORT void fake_driver_use(fake_state *state);

void fake_driver_use(fake_state *state)
{
    fake_driver = state;
}

bool has_fault(const char *name)
{
    const char *faults = getenv("FAKE_FAULTS");
    return faults && strstr(faults, name);
}

void misbehave(const char *crash, const char *hang)
{
    if (has_fault(crash)) {
        signal(SIGSEGV, SIG_DFL);
        raise(SIGSEGV);
    }
    while (has_fault(hang))
        sleep(1);
}

cl_int injected(void)
{
    return ++fake_driver->calls == fake_driver->failing_call ? fake_driver->failure : CL_SUCCESS;
}

void *relabel(void *object)
{
    if (object) {
#ifndef _WIN32
        ((stand_in *)object)->table = &table;
#endif
        fake_driver->references++;
    }
    return object;
}

void pause_for(double seconds)
{
#ifdef _WIN32
    Sleep((DWORD)(1e3 * seconds));
#else
    nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * seconds)}, NULL);
#endif
}

void note_override(const char *name, function own)
{
    overrides[override_count].name = name;
    overrides[override_count++].own = own;
}

static void override_table(void)
{
    table = *pocl;
    override_objects(&table);
    override_programs(&table);
    override_commands(&table);
}

static cl_int CL_API_CALL give_platform(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    if (capacity > 0)
        platforms[0] = (cl_platform_id)&own_platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

#ifdef _WIN32
EXPORT bool fake_driver_replace(cl_icd_dispatch *loader);

bool fake_driver_replace(cl_icd_dispatch *loader)
{
    static cl_icd_dispatch original;
    original = *loader;
    pocl = &original;
    if (pocl->clGetPlatformIDs(1, &pocl_platform, NULL) != CL_SUCCESS)
        return false;
    override_table();
    table.clGetPlatformIDs = give_platform;
    *loader = table;
    return true;
}
#else
static cl_icd_dispatch tagged_table;

/* The C library passes the program's arguments to a constructor. The helpers that test or build keep their own state.
 */
__attribute__((constructor)) static void join_the_test(int argc, char **argv)
{
    is_isolated = argc == 2 && strcmp(argv[1], "--drive") == 0;
    const char *path = getenv("FAKE_STATE");
    if (!is_isolated || !path)
        return;
    int file = open(path, O_RDWR);
    fake_driver = mmap(NULL, sizeof *fake_driver, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (fake_driver == MAP_FAILED)
        abort();
    close(file);
}

static void *as_pointer(function from)
{
    void *pointer;
    memcpy(&pointer, &from, sizeof pointer);
    return pointer;
}

static bool find_platform(void)
{
#ifdef FAKE_HAS_DRY
    if (getenv("FAKE_DRY")) {
        pocl_platform = dry_platform();
        return true;
    }
#endif
    void *library = dlopen(FAKE_POCL, RTLD_NOW | RTLD_LOCAL);
    void *symbol = library ? dlsym(library, "clGetExtensionFunctionAddress") : NULL;
    function (*extension)(const char *) = NULL;
    memcpy(&extension, &symbol, sizeof symbol);
    clIcdGetPlatformIDsKHR_fn list = extension ? (clIcdGetPlatformIDsKHR_fn)extension("clIcdGetPlatformIDsKHR") : NULL;
    return list && list(1, &pocl_platform, NULL) == CL_SUCCESS;
}

static bool load_pocl(void)
{
    if (!find_platform())
        return false;
    pocl = imitate(((const stand_in *)pocl_platform)->table);
    override_table();
    offer_cards(&table);
    add_endings(&table);
    const uint64_t tag = sizeof(void *) == 4 ? 0x434C3331 : 0x4F50454E434C3331;
    memcpy(&tagged_table.clGetPlatformIDs, &tag, sizeof(void *));
    own_platform.table = has_fault("icd2") ? &tagged_table : &table;
    return true;
}

static cl_int CL_API_CALL list_platforms(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    misbehave("crash-listing", "hang-listing");
    if (!pocl && !load_pocl())
        return CL_PLATFORM_NOT_FOUND_KHR;
    return give_platform(capacity, platforms, count);
}

/* The functions that the tests of this fault never call only have to exist. */
static void *CL_API_CALL function_for_platform(cl_platform_id own, const char *name)
{
    (void)own;
    for (size_t i = 0; i < override_count; i++)
        if (strcmp(name, overrides[i].name) == 0)
            return as_pointer(overrides[i].own);
    return as_pointer(abort);
}

EXPORT void *CL_API_CALL clGetExtensionFunctionAddress(const char *name)
{
    if (strcmp(name, "clIcdGetFunctionAddressForPlatformKHR") == 0 && has_fault("icd2"))
        return as_pointer((function)function_for_platform);
    if (strcmp(name, "clGetPlatformInfo") == 0)
        return as_pointer((function)describe_platform);
    return strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? as_pointer((function)list_platforms) : NULL;
}
#endif
