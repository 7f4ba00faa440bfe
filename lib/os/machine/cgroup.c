/* The limits of a Linux control group. Nothing here allocates memory, so an answer can be kept. */
#include "os/machine/machine.h"
#include "os/system.h"

#include <stdlib.h>
#include <string.h>

enum {
    VALUE_BYTES = 64
};

typedef uint64_t (*limit_reader)(const char *dir, bool is_version_2);

/* The text is empty if the file cannot be read. */
static char *read_text(char *text, size_t capacity, const char *path)
{
    int file = -1;
    size_t size = 0;
    if (kn_raw_open(path, &file, &(int64_t){0}) == 0) {
        kn_raw_read(file, text, capacity - 1, &size);
        kn_raw_close(file, false);
    }
    text[size] = '\0';
    return text;
}

static char *read_value(char text[VALUE_BYTES], const char *dir, const char *name)
{
    char path[KN_PATH_BYTES + VALUE_BYTES];
    snprintf(path, sizeof path, "%s/%s", dir, name);
    return read_text(text, VALUE_BYTES, path);
}

/* Version 1 writes -1 for no limit, and version 2 "max". */
static uint64_t read_processors(const char *dir, bool is_version_2)
{
    char text[VALUE_BYTES];
    char *rest = NULL;
    long long quota = strtoll(read_value(text, dir, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us"), &rest, 10);
    if (quota <= 0)
        return UINT64_MAX;
    long long period = strtoll(is_version_2 ? rest : read_value(text, dir, "cpu.cfs_period_us"), NULL, 10);
    return period > 0 ? (uint64_t)((quota - 1) / period + 1) : UINT64_MAX;
}

static uint64_t read_memory_bytes(const char *dir, bool is_version_2)
{
    char text[VALUE_BYTES];
    long long bytes = strtoll(read_value(text, dir, is_version_2 ? "memory.max" : "memory.limit_in_bytes"), NULL, 10);
    return bytes > 0 ? (uint64_t)bytes : UINT64_MAX;
}

static bool lists_controller(const char *list, const char *controller)
{
    size_t length = strlen(controller);
    for (const char *at = strstr(list, controller); at; at = strstr(at + 1, controller))
        if ((at == list || at[-1] == ',') && (at[length] == ',' || at[length] == '\0'))
            return true;
    return false;
}

/* Each line is ID:CONTROLLERS:PATH. Version 2 lists no controllers, and has those that no other line lists. */
static const char *find_group(char *lines, const char *controller, bool *is_version_2)
{
    const char *unified = NULL;
    for (char *line = lines, *end = NULL; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        char *list = strchr(line, ':');
        char *path = list ? strchr(++list, ':') : NULL;
        if (!path)
            continue;
        *path++ = '\0';
        if (lists_controller(list, controller))
            return path;
        if (!*list)
            unified = path;
    }
    *is_version_2 = true;
    return unified;
}

/* A container may see its own group at the root, and still be told the whole path. Going up finds that too. */
static uint64_t lowest_limit(const char *membership, const char *root, const char *controller, limit_reader read_limit)
{
    char lines[KN_PATH_BYTES];
    bool is_version_2 = false;
    const char *group = find_group(read_text(lines, sizeof lines, membership), controller, &is_version_2);
    if (!group)
        return UINT64_MAX;
    char dir[KN_PATH_BYTES];
    size_t top = strlen(root) + 1 + (is_version_2 ? 0 : strlen(controller));
    if (snprintf(dir, sizeof dir, "%s/%s%s", root, is_version_2 ? "" : controller,
                 strcmp(group, "/") == 0 ? "" : group) >= KN_PATH_BYTES)
        return UINT64_MAX;
    uint64_t lowest = read_limit(dir, is_version_2);
    for (char *last = NULL; (last = strrchr(dir + top, '/'));) {
        *last = '\0';
        uint64_t limit = read_limit(dir, is_version_2);
        lowest = limit < lowest ? limit : lowest;
    }
    return lowest;
}

uint64_t kn_cgroup_processors(const char *membership, const char *root)
{
    return lowest_limit(membership, root, "cpu", read_processors);
}

uint64_t kn_cgroup_memory_bytes(const char *membership, const char *root)
{
    return lowest_limit(membership, root, "memory", read_memory_bytes);
}
