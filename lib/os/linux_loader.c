/* Which folder of drivers the OpenCL loader was built with. The loader is read and not loaded, since a library of that
 * name may be a driver itself, which has not been tested yet. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for dlinfo, dladdr1, dl_iterate_phdr and memmem */
#include "os/system.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_LOADER_BYTES = 4 << 20 /* anything larger is a driver */
};

static int take_if_loader(struct dl_phdr_info *module, size_t size, void *path)
{
    (void)size;
    if (strncmp(kn_path_name(module->dlpi_name), "libOpenCL.so", strlen("libOpenCL.so")) != 0)
        return 0;
    snprintf(path, KN_PATH_BYTES, "%s", module->dlpi_name);
    return 1;
}

static bool is_in(char path[KN_PATH_BYTES], const char *dir)
{
    return snprintf(path, KN_PATH_BYTES, "%s/%s", dir, kn_opencl_library_names[0]) < KN_PATH_BYTES &&
           kn_file_describe(path, &(kn_file_facts){0}) == 0;
}

#ifdef __GLIBC__
/* Looks where dlopen would for this module: in its run path, LD_LIBRARY_PATH and the system's folders. */
static bool search(char path[KN_PATH_BYTES])
{
    static const char landmark = 0;
    void *self = NULL;
    Dl_serinfo sizes;
    if (!dladdr1(&landmark, &(Dl_info){0}, &self, RTLD_DL_LINKMAP) || dlinfo(self, RTLD_DI_SERINFOSIZE, &sizes) != 0)
        return false;
    Dl_serinfo *dirs = malloc(sizes.dls_size);
    bool listed = dirs && dlinfo(self, RTLD_DI_SERINFOSIZE, dirs) == 0 && dlinfo(self, RTLD_DI_SERINFO, dirs) == 0;
    bool found = false;
    for (unsigned i = 0; listed && !found && i < dirs->dls_cnt; i++)
        found = is_in(path, dirs->dls_serpath[i].dls_name);
    free(dirs);
    return found;
}
#else
static bool search(char path[KN_PATH_BYTES])
{
    char dir[KN_PATH_BYTES];
    for (const char *dirs = kn_env("LD_LIBRARY_PATH"); kn_path_list_next(dir, &dirs);)
        if (is_in(path, dir))
            return true;
    return false;
}
#endif

bool kn_loader_find_vendors(char loader[KN_PATH_BYTES], char vendors[KN_PATH_BYTES])
{
    static const char ending[] = "/OpenCL/vendors";
    char *bytes = NULL;
    size_t size = 0;
    if ((!dl_iterate_phdr(take_if_loader, loader) && !search(loader)) ||
        kn_file_read(loader, MOST_LOADER_BYTES, &bytes, &size) != 0)
        return false;
    const char *found = memmem(bytes, size, ending, strlen(ending));
    if (found) {
        const char *start = found;
        while (start > bytes && start[-1])
            start--;
        snprintf(vendors, KN_PATH_BYTES, "%.*s%s", (int)(found - start), start, ending);
    }
    bool has_folder = found != NULL;
    free(bytes);
    return has_folder;
}
