/* The parts that are specific to Linux: processors and memory, the user's folders, the loaded libraries, and a child's
 * activity in /proc. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for dl_iterate_phdr and sched_getaffinity */
#include "os/machine/machine.h"
#include "os/system.h"

#include <link.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_PROCESSORS = 8192, /* Linux cannot be built for more. */
    HUGE_PAGE_BYTES = 2 << 20
};

/* Reading a limit takes several files, so it is done once. */
static uint64_t within_cgroup(uint64_t amount, _Atomic uint64_t *kept, uint64_t (*find)(const char *, const char *))
{
    uint64_t limit = *kept;
    if (limit == 0)
        *kept = limit = find("/proc/self/cgroup", "/sys/fs/cgroup");
    return amount < limit ? amount : limit;
}

unsigned kn_processor_count(void)
{
    static _Atomic uint64_t quota;
    cpu_set_t mask[MAX_PROCESSORS / CPU_SETSIZE];
    long count =
        sched_getaffinity(0, sizeof mask, mask) == 0 ? CPU_COUNT_S(sizeof mask, mask) : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 1 ? (unsigned)within_cgroup((uint64_t)count, &quota, kn_cgroup_processors) : 1;
}

uint64_t kn_memory_bytes(void)
{
    static _Atomic uint64_t limit;
    return within_cgroup((uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE), &limit,
                         kn_cgroup_memory_bytes);
}

void kn_memory_prefer_huge_pages(void *memory, size_t bytes)
{
    size_t before = (0 - (uintptr_t)memory) % HUGE_PAGE_BYTES;
    if (bytes >= before + HUGE_PAGE_BYTES)
        madvise((char *)memory + before, (bytes - before) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, MADV_HUGEPAGE);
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

enum {
    TEXT_BYTES = 1024,
    /* After the state in a stat file come ten other fields, and then the user and system times of the process and of
     * the children that it has waited for. */
    FIELDS_BEFORE_TIMES = 10,
    TIMES = 4,
    MAX_PROCESSES = 32
};

/* A driver runs a compiler or a linker and sleeps meanwhile, so the child's descendants count too. */
typedef struct process_tree {
    long ids[MAX_PROCESSES];
    size_t count;
    long current;
    bool is_runnable;
} process_tree;

/* The text is empty if the file cannot be read. */
static char *read_text(char text[TEXT_BYTES], const char *dir, const char *name)
{
    char path[128];
    snprintf(path, sizeof path, "%s/%s", dir, name);
    int file = -1;
    size_t size = 0;
    if (kn_raw_open(path, &file, &(int64_t){0}) == 0) {
        kn_raw_read(file, text, TEXT_BYTES - 1, &size);
        kn_raw_close(file, false);
    }
    text[size] = '\0';
    return text;
}

/* Returns the fields from the state on, or NULL. The program's name comes before them, and may hold anything. */
static char *read_stat(char text[TEXT_BYTES], const char *dir)
{
    char *name_end = strrchr(read_text(text, dir, "stat"), ')');
    return name_end && name_end[1] && name_end[2] ? name_end + 2 : NULL;
}

static bool visit_thread(void *user, const char *name)
{
    process_tree *tree = user;
    if (*name == '.')
        return true;
    char dir[96];
    char text[TEXT_BYTES];
    snprintf(dir, sizeof dir, "/proc/%ld/task/%.20s", tree->current, name);
    const char *state = read_stat(text, dir);
    tree->is_runnable |= state && *state == 'R';
    char *at = read_text(text, dir, "children");
    for (long id = strtol(at, &at, 10); id > 0 && tree->count < MAX_PROCESSES; id = strtol(at, &at, 10))
        tree->ids[tree->count++] = id;
    return true;
}

static double cpu_seconds_of(const char *dir)
{
    char text[TEXT_BYTES];
    char *at = read_stat(text, dir);
    if (!at++)
        return 0;
    double ticks = 0;
    for (int field = 0; field < FIELDS_BEFORE_TIMES + TIMES; field++) {
        long long value = strtoll(at, &at, 10);
        ticks += field < FIELDS_BEFORE_TIMES ? 0 : (double)value;
    }
    return ticks / (double)sysconf(_SC_CLK_TCK);
}

void kn_activity_sample(kn_process_activity *activity, intptr_t process)
{
    process_tree tree = {.ids = {(long)process}, .count = 1};
    activity->cpu_seconds = 0;
    for (size_t i = 0; i < tree.count; i++) {
        char dir[64];
        tree.current = tree.ids[i];
        snprintf(dir, sizeof dir, "/proc/%ld", tree.current);
        activity->cpu_seconds += cpu_seconds_of(dir);
        snprintf(dir, sizeof dir, "/proc/%ld/task", tree.current);
        kn_dir_visit(dir, visit_thread, &tree);
    }
    activity->is_runnable = tree.is_runnable;
}
