/* What a child is doing, from /proc. */
#include "os/child_watch.h"
#include "os/system.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    TEXT_BYTES = 1024,
    /* After the state in a stat file come ten other fields, and then the user and system times of the process and of
     * the children that it has waited for. */
    FIELDS_BEFORE_TIMES = 10,
    TIMES = 4,
    MOST_PROCESSES = 32
};

/* A driver runs a compiler or a linker and sleeps meanwhile, so the child's descendants count too. */
typedef struct process_tree {
    long ids[MOST_PROCESSES];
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

/* Gives the fields from the state on, or NULL. The program's name comes before them, and may hold anything. */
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
    for (long id = strtol(at, &at, 10); id > 0 && tree->count < MOST_PROCESSES; id = strtol(at, &at, 10))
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

void kn_activity_sample(kn_activity *activity, intptr_t process)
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
