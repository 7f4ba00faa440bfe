/* What Linux does in its own way: the user's folders and the loaded code. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for dl_iterate_phdr */
#include "os/system.h"

#include <link.h>
#include <string.h>

const char *kn_system_build(char *text, size_t capacity)
{
    memset(text, 0, capacity);
    return text;
}

bool kn_user_dir_find(kn_user_dir which, const char **base, const char **suffix)
{
    *base = kn_env(which == KN_USER_CACHE ? "XDG_CACHE_HOME" : "XDG_STATE_HOME");
    *suffix = "/kiln";
    if (*base && kn_path_is_absolute(*base))
        return true;
    *base = kn_env("HOME");
    *suffix = which == KN_USER_CACHE ? "/.cache/kiln" : "/.local/state/kiln";
    return *base != NULL;
}

bool kn_program_path(char path[KN_PATH_BYTES])
{
    snprintf(path, KN_PATH_BYTES, "/proc/self/exe");
    return true;
}

typedef struct search {
    uintptr_t address;
    size_t index;
    bool is_llvm;
} search;

static int visit_module(struct dl_phdr_info *module, size_t size, void *user)
{
    (void)size;
    search *wanted = user;
    for (size_t i = 0; wanted->address && i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && wanted->address - (module->dlpi_addr + segment->p_vaddr) < segment->p_memsz) {
            wanted->is_llvm = strstr(module->dlpi_name, "libLLVM") != NULL;
            return 1;
        }
    }
    wanted->index++;
    return 0;
}

size_t kn_module_count(void)
{
    search all = {0};
    dl_iterate_phdr(visit_module, &all);
    return all.index;
}

bool kn_module_find(uintptr_t address, size_t *index, bool *is_llvm)
{
    search wanted = {.address = address};
    bool found = dl_iterate_phdr(visit_module, &wanted) != 0;
    *index = wanted.index;
    *is_llvm = wanted.is_llvm;
    return found;
}
