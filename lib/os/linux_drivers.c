/* Finding the drivers on Linux, in the places that ocl-icd and the Khronos loader look in, and the cards. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for dlinfo, dladdr1, dl_iterate_phdr and memmem */
#include "os/system.h"

#include <dirent.h>
#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    MAX_UEVENT_BYTES = 1 << 16,
    MAX_LOADER_BYTES = 4 << 20 /* Any larger library is a driver, and not a loader. */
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
    static const char anchor = 0;
    void *self = NULL;
    Dl_serinfo sizes;
    if (!dladdr1(&anchor, &(Dl_info){0}, &self, RTLD_DL_LINKMAP) || dlinfo(self, RTLD_DI_SERINFOSIZE, &sizes) != 0)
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

/* Finds the file of the loader that this process has or would get, and the folder of drivers that it was built with.
 * The file is read and not loaded, since a library of that name may itself be a driver that has not been probed. */
static bool find_loaders_vendors(char loader[KN_PATH_BYTES], char vendors[KN_PATH_BYTES])
{
    static const char ending[] = "/OpenCL/vendors";
    char *bytes = NULL;
    size_t size = 0;
    if ((!dl_iterate_phdr(take_if_loader, loader) && !search(loader)) ||
        kn_file_read(loader, MAX_LOADER_BYTES, &bytes, &size) != 0)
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

/* The unversioned name exists only where development files are installed. */
const char *const kn_opencl_library_names[] = {"libOpenCL.so.1", "libOpenCL.so", NULL};
const char *const kn_clblast_library_names[] = {"libclblast.so.1", "libclblast.so", NULL};

const char kn_opencl_loader_advice[] = "the OpenCL loader (ocl-icd-libopencl1 on Debian and Ubuntu, ocl-icd elsewhere)";
const char kn_opencl_driver_advice[] = "your graphics card's OpenCL driver, or PoCL to compute on the CPU "
                                       "(pocl-opencl-icd on Debian and Ubuntu, pocl elsewhere)";

static void visit_library(const kn_driver_visitor *visitor, const char *name)
{
    if (!*name)
        return;
    visitor->library(visitor->user, name);
    kn_stamp_text(visitor, name);
    if (strchr(name, '/')) {
        kn_stamp_file(visitor, name);
        return;
    }
    char dir[KN_PATH_BYTES];
    char path[2 * KN_PATH_BYTES];
    for (const char *dirs = kn_env("LD_LIBRARY_PATH"); kn_path_list_next(dir, &dirs);) {
        snprintf(path, sizeof path, "%s/%s", dir, name);
        kn_stamp_file(visitor, path);
    }
}

static void visit_icd_file(const kn_driver_visitor *visitor, const char *dir, const char *name)
{
    char path[2 * KN_PATH_BYTES];
    snprintf(path, sizeof path, "%s%s%s", dir, *dir ? "/" : "", name);
    char line[KN_PATH_BYTES];
    FILE *file = fopen(path, "re");
    if (file && fgets(line, sizeof line, file)) {
        line[strcspn(line, "\r\n")] = '\0';
        visit_library(visitor, line);
    }
    if (file)
        fclose(file);
}

static bool is_icd_name(const char *name)
{
    return strlen(name) > 4 && strcmp(name + strlen(name) - 4, ".icd") == 0;
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static void visit_entries(const kn_driver_visitor *visitor, const char *dir,
                          void (*visit)(const kn_driver_visitor *visitor, const char *dir, const char *name))
{
    struct dirent **entries = NULL;
    int count = scandir(dir, &entries, NULL, by_name);
    for (int i = 0; i < count; i++) {
        visit(visitor, dir, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
}

static void visit_if_icd(const kn_driver_visitor *visitor, const char *dir, const char *name)
{
    if (is_icd_name(name))
        visit_icd_file(visitor, dir, name);
}

/* conda's loader also looks in subfolders, one of which may be a link to the system's folder. */
static void visit_icd_or_subfolder(const kn_driver_visitor *visitor, const char *dir, const char *name)
{
    char path[KN_PATH_BYTES];
    visit_if_icd(visitor, dir, name);
    if (*name != '.' && snprintf(path, sizeof path, "%s/%s", dir, name) < KN_PATH_BYTES)
        visit_entries(visitor, path, visit_if_icd);
}

static void visit_vendors(const kn_driver_visitor *visitor)
{
    static const char usual[] = "/etc/OpenCL/vendors";
    char loader[KN_PATH_BYTES];
    char own[KN_PATH_BYTES];
    bool has_own = find_loaders_vendors(loader, own) && strcmp(own, usual) != 0;
    if (has_own) {
        visitor->loader(visitor->user, loader);
        kn_visit_setting(visitor, own);
        kn_stamp_file(visitor, loader);
    }
    const char *dir = kn_env("OPENCL_VENDOR_PATH") ? kn_env("OPENCL_VENDOR_PATH") : has_own ? own : usual;
    const char *chosen = kn_env("OCL_ICD_VENDORS");
    kn_file_facts facts;
    if (!chosen || (kn_file_describe(chosen, &facts) == 0 && facts.is_dir))
        visit_entries(visitor, chosen ? chosen : dir, has_own ? visit_icd_or_subfolder : visit_if_icd);
    else if (is_icd_name(chosen))
        visit_icd_file(visitor, strchr(chosen, '/') ? "" : dir, chosen);
    else
        visit_library(visitor, chosen);
}

/* The kernel describes each card without waking it. A container, or a user outside the group `render`, may see a card
 * there and have no access to its node. */
static void visit_cards(const kn_driver_visitor *visitor)
{
    static const char *const patterns[] = {"/sys/class/drm/renderD*/device/uevent",
                                           "/proc/driver/nvidia/gpus/*",
                                           "/dev/dri/renderD*",
                                           "/dev/kfd",
                                           "/dev/nvidia[0-9]*",
                                           "/dev/mali[0-9]*"};
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
        glob_t found = {0};
        glob(patterns[i], 0, NULL, &found);
        for (size_t j = 0; j < found.gl_pathc; j++) {
            const char *path = found.gl_pathv[j];
            char *text = NULL;
            if (access(path, R_OK) == 0)
                kn_visit_setting(visitor, path);
            if (i == 0 && kn_file_read(path, MAX_UEVENT_BYTES, &text, &(size_t){0}) == 0)
                kn_visit_setting(visitor, text);
            free(text);
        }
        globfree(&found);
    }
}

void kn_drivers_visit(const kn_driver_visitor *visitor)
{
    static const char *const variables[] = {"OCL_ICD_VENDORS",
                                            "OCL_ICD_FILENAMES",
                                            "OPENCL_VENDOR_PATH",
                                            "OPENCL_LAYERS",
                                            "LD_LIBRARY_PATH",
                                            "RUSTICL_ENABLE",
                                            "LD_PRELOAD",
                                            "HSA_OVERRIDE_GFX_VERSION",
                                            "POCL_DEVICES",
                                            "POCL_REMOTE0_PARAMETERS",
                                            NULL};
    kn_visit_variables(visitor, variables);
    kn_visit_device_variables(visitor);
    visit_cards(visitor);
    /* The linker's cache is rewritten by every package that has a library, a driver's compiler included. */
    kn_stamp_file(visitor, "/etc/ld.so.cache");
    struct utsname kernel;
    if (uname(&kernel) == 0)
        kn_stamp_text(visitor, kernel.release);

    char name[KN_PATH_BYTES];
    for (const char *names = kn_env("OCL_ICD_FILENAMES"); kn_path_list_next(name, &names);)
        visit_library(visitor, name);
    visit_vendors(visitor);
}

static bool any_exists(const char *const *paths)
{
    while (*paths && access(*paths, F_OK) != 0)
        paths++;
    return *paths != NULL;
}

static bool starts_with_any(const char *name, const char *const *starts)
{
    while (*starts && strncmp(name, *starts, strlen(*starts)) != 0)
        starts++;
    return *starts != NULL;
}

bool kn_drivers_may_offer_gpu(kn_span libraries)
{
    /* These are NVIDIA's, WSL's, Mali's, Adreno's and Vivante's. PoCL can drive the first, and the driver of the last
     * three may take the loader's place. NVIDIA's nodes are made on demand. */
    static const char *const makers_nodes[] = {"/proc/driver/nvidia", "/dev/nvidiactl", "/dev/nvmap",   "/dev/dxg",
                                               "/dev/mali0",          "/dev/kgsl-3d0",  "/dev/galcore", NULL};
    static const char *const common_nodes[] = {"/dev/dri", "/dev/kfd", NULL};
    static const char *const cpu_drivers[] = {"libpocl.so", "libintelocl.so", "liboclgrind", NULL};
    static const char *const card_drivers[] = {"libMesaOpenCL.so", "libRusticlOpenCL.so", "libigdrcl",
                                               "libamdocl",        "libnvidia-opencl.so", NULL};
    if (any_exists(makers_nodes))
        return true;
    bool has_card = any_exists(common_nodes);
    const char *pocl_devices = kn_env("POCL_DEVICES");
    if (pocl_devices && (has_card || strstr(pocl_devices, "remote")))
        return true;
    const char *names = libraries.bytes;
    for (size_t at = 0; at < libraries.size; at += strlen(names + at) + 1) {
        const char *name = kn_path_name(names + at);
        if (!starts_with_any(name, cpu_drivers) && (has_card || !starts_with_any(name, card_drivers)))
            return true;
    }
    /* With no library listed, the loader may itself be the card's driver. */
    return has_card && libraries.size == 0;
}
