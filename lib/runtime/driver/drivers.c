#include "runtime/driver/drivers.h"

#include "base/arith.h"
#include "base/memory.h"
#include "os/os.h"

#include <string.h>

/* A driver of cl_khr_icd 2.0 has this tag in place of clGetPlatformIDs, and its table must not be called through. */
#define ICD2_TAG ((uintptr_t)(sizeof(void *) == 4 ? UINT64_C(0x434C3331) : UINT64_C(0x4F50454E434C3331)))

typedef kn_function(CL_API_CALL *extension_fn)(const char *name);
typedef kn_function(CL_API_CALL *platform_function_fn)(cl_platform_id platform, const char *name);
typedef cl_int(CL_API_CALL *list_platforms_fn)(cl_uint capacity, cl_platform_id *platforms, cl_uint *count);

typedef struct driver {
    struct driver *next;
    kn_platforms platforms;
    kn_cl tables[KN_MAX_PLATFORMS];
    char name[KN_PATH_BYTES];
} driver;

static kn_mutex drivers_lock = KN_MUTEX_INIT;
static driver *drivers;

typedef struct source {
    cl_platform_id platform;
    platform_function_fn by_name;
} source;

/* Only a driver that is loaded by itself gets here. Apple's objects have no such table, but macOS lists no such
 * driver. */
static kn_function find_function(void *user, const char *name, size_t offset)
{
    const source *from = user;
    const kn_cl *table = *(const kn_cl *const *)from->platform;
    if ((uintptr_t)table->clGetPlatformIDs == ICD2_TAG)
        return from->by_name ? from->by_name(from->platform, name) : NULL;
    kn_function function;
    memcpy(&function, (const char *)table + offset, sizeof function);
    return function;
}

static kiln_status list_platforms(kn_platforms *platforms, extension_fn *extension, const char *name)
{
    void *library = kn_library_open(name);
    if (!library)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "its library cannot be loaded in this process: %s", kn_library_error());
    *extension = (extension_fn)kn_library_function(library, "clGetExtensionFunctionAddress");
    list_platforms_fn list = *extension ? (list_platforms_fn)(*extension)("clIcdGetPlatformIDsKHR") : NULL;
    if (!list)
        return KN_FAIL(KILN_ERR_NO_DEVICE, "it is not an OpenCL driver");
    if (list(KN_MAX_PLATFORMS, platforms->ids, &platforms->count) != CL_SUCCESS || platforms->count == 0)
        return KN_FAIL(KILN_ERR_NO_DEVICE, "it offers no device");
    return KILN_OK;
}

kiln_status kn_driver_check(const char *name)
{
    return list_platforms(&(kn_platforms){0}, &(extension_fn){NULL}, name);
}

static kiln_status load(driver *loading)
{
    kn_platforms *platforms = &loading->platforms;
    extension_fn extension = NULL;
    KILN_TRY(list_platforms(platforms, &extension, loading->name));
    platforms->driver = loading->name;
    platforms->count = KN_MIN(platforms->count, KN_MAX_PLATFORMS);
    for (cl_uint i = 0; i < platforms->count; i++) {
        source from = {platforms->ids[i], (platform_function_fn)extension("clIcdGetFunctionAddressForPlatformKHR")};
        const char *missing = kn_cl_fill(&loading->tables[i], find_function, &from);
        if (missing)
            return KN_FAIL(KILN_ERR_NO_DEVICE, "it lacks %s", missing);
        platforms->functions[i] = &loading->tables[i];
    }
    return KILN_OK;
}

static kiln_status find_or_load(kn_platforms *platforms, const char *name)
{
    driver *found = drivers;
    while (found && strcmp(found->name, name) != 0)
        found = found->next;
    if (!found) {
        KILN_TRY(KN_NEW(found, 1));
        snprintf(found->name, sizeof found->name, "%s", name);
        kiln_status status = load(found);
        if (status != KILN_OK) {
            free(found);
            return status;
        }
        found->next = drivers;
        drivers = found;
    }
    *platforms = found->platforms;
    return KILN_OK;
}

kiln_status kn_platforms_get(kn_platforms *platforms, const char *name)
{
    *platforms = (kn_platforms){.driver = ""};
    KILN_TRY(kn_cl_claim_process());
    if (*name) {
        kn_lock(&drivers_lock);
        kiln_status status = find_or_load(platforms, name);
        kn_unlock(&drivers_lock);
        return status;
    }
    const kn_cl *cl = NULL;
    KILN_TRY(kn_cl_load(&cl));
    if (cl->clGetPlatformIDs(KN_MAX_PLATFORMS, platforms->ids, &platforms->count) != CL_SUCCESS)
        platforms->count = 0;
    platforms->count = KN_MIN(platforms->count, KN_MAX_PLATFORMS);
    for (cl_uint i = 0; i < platforms->count; i++)
        platforms->functions[i] = cl;
    return KILN_OK;
}
