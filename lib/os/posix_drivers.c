/* The places that ocl-icd and the Khronos loader look in. */
#include "os/drivers.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

static void stamp_file(const kn_driver_visitor *visitor, const char *path)
{
    kn_file_facts facts;
    kn_file_describe(path, &facts);
    const int64_t stamp[] = {(int64_t)facts.size, facts.modified};
    visitor->stamp(visitor->user, (kn_span){stamp, sizeof stamp});
}

/* Copies the next item of a list with colons, and moves on. False at the end. */
static bool next_item(char item[PATH_MAX], const char **list)
{
    if (!*list || !**list)
        return false;
    size_t length = strcspn(*list, ":");
    snprintf(item, PATH_MAX, "%.*s", (int)length, *list);
    *list += length + ((*list)[length] == ':');
    return true;
}

static void visit_library(const kn_driver_visitor *visitor, const char *name)
{
    if (!*name)
        return;
    visitor->library(visitor->user, name);
    visitor->stamp(visitor->user, (kn_span){name, strlen(name)});
    if (strchr(name, '/')) {
        stamp_file(visitor, name);
        return;
    }
    char dir[PATH_MAX];
    char path[2 * PATH_MAX];
    for (const char *dirs = kn_env("LD_LIBRARY_PATH"); next_item(dir, &dirs);) {
        snprintf(path, sizeof path, "%s/%s", dir, name);
        stamp_file(visitor, path);
    }
}

static void visit_icd_file(const kn_driver_visitor *visitor, const char *dir, const char *name)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s%s%s", dir, *dir ? "/" : "", name);
    char line[PATH_MAX];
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

static void visit_icd_dir(const kn_driver_visitor *visitor, const char *dir)
{
    struct dirent **entries = NULL;
    int count = scandir(dir, &entries, NULL, by_name);
    for (int i = 0; i < count; i++) {
        if (is_icd_name(entries[i]->d_name))
            visit_icd_file(visitor, dir, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
}

static void visit_vendors(const kn_driver_visitor *visitor)
{
    const char *dir = kn_env("OPENCL_VENDOR_PATH") ? kn_env("OPENCL_VENDOR_PATH") : "/etc/OpenCL/vendors";
    const char *chosen = kn_env("OCL_ICD_VENDORS");
    kn_file_facts facts;
    if (!chosen || (kn_file_describe(chosen, &facts) == 0 && facts.is_dir))
        visit_icd_dir(visitor, chosen ? chosen : dir);
    else if (is_icd_name(chosen))
        visit_icd_file(visitor, strchr(chosen, '/') ? "" : dir, chosen);
    else
        visit_library(visitor, chosen);
}

void kn_drivers_visit(const kn_driver_visitor *visitor)
{
    static const char *const variables[] = {"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES",       "OPENCL_VENDOR_PATH",
                                            "OPENCL_LAYERS",   "LD_LIBRARY_PATH",         "RUSTICL_ENABLE",
                                            "LD_PRELOAD",      "HSA_OVERRIDE_GFX_VERSION"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *value = kn_env(variables[i]) ? kn_env(variables[i]) : "";
        visitor->setting(visitor->user, (kn_span){value, strlen(value)});
    }
    /* The linker's cache is rewritten by every package that has a library, a driver's compiler included. */
    stamp_file(visitor, "/etc/ld.so.cache");
    struct utsname kernel;
    if (uname(&kernel) == 0)
        visitor->stamp(visitor->user, (kn_span){kernel.release, strlen(kernel.release)});

    char name[PATH_MAX];
    for (const char *names = kn_env("OCL_ICD_FILENAMES"); next_item(name, &names);)
        visit_library(visitor, name);
    visit_vendors(visitor);
}
