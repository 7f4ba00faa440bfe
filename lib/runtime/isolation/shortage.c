#include "runtime/isolation/shortage.h"

#include "base/arith.h"
#include "os/os.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define MIB (UINT64_C(1) << 20)

typedef enum resource {
    DISK,
    FILE_SIZE,
    DESCRIPTORS,
    MEMORY,
    PROCESSES,
    CPU_TIME,
    RESOURCES
} resource;

enum {
    MAX_QUOTED_BYTES = 240,
    MAX_SIGNS = 7
};

/* A compiler writes a few megabytes for one program. */
static const uint64_t least_disk_bytes = 16 * MIB;

static const struct {
    kiln_status status;
    const char *cause;
    const char *signs[MAX_SIGNS]; /* These occur in the messages of C libraries, LLVM, linkers and Kiln. */
} resources[RESOURCES] = {
    [DISK] = {KILN_ERR_IO, "a disk is full", {"No space left on device", "quota exceeded"}},
    [FILE_SIZE] = {KILN_ERR_IO, "the size of files is limited", {"File too large", "File size limit exceeded"}},
    [DESCRIPTORS] = {KILN_ERR_IO, "too many files are open", {"Too many open files"}},
    [MEMORY] = {KILN_ERR_OUT_OF_MEMORY,
                "memory ran out",
                {"bad_alloc", "Cannot allocate memory", "out of memory", "Out of memory", "failed to map segment",
                 "CL_OUT_OF_HOST_MEMORY", "execute command: Killed"}},
    [PROCESSES] = {KILN_ERR_OUT_OF_MEMORY,
                   "no more threads or processes can be started",
                   {"Resource temporarily unavailable"}},
    [CPU_TIME] = {KILN_ERR_TIMED_OUT, "CPU time is limited", {"CPU time limit exceeded"}},
};

static const struct {
    resource resource;
    uint64_t usual; /* Systems start a process with at least this much. */
    uint64_t ample; /* Below this, a failure is blamed on the limit. */
    uint64_t unit;
    const char *words;
} limits[KN_LIMITS] = {
    [KN_LIMIT_FILE_BYTES] = {FILE_SIZE, UINT64_MAX, 16 * MIB, 1, "bytes a file (ulimit -f)"},
    [KN_LIMIT_ADDRESS_BYTES] = {MEMORY, UINT64_MAX, 4096 * MIB, MIB, "MiB of address space (ulimit -v)"},
    [KN_LIMIT_DATA_BYTES] = {MEMORY, UINT64_MAX, 1024 * MIB, MIB, "MiB of data (ulimit -d)"},
    [KN_LIMIT_OPEN_FILES] = {DESCRIPTORS, 256, 64, 1, "open files (ulimit -n)"},
    [KN_LIMIT_PROCESSES] = {PROCESSES, 1024, 256, 1, "threads and processes (ulimit -u)"},
    [KN_LIMIT_CPU_SECONDS] = {CPU_TIME, UINT64_MAX, 30, 1, "s of CPU time (ulimit -t)"},
};

bool kn_limits_hash(kn_hash *hash)
{
    uint64_t values[KN_LIMITS];
    bool is_limited = false;
    for (int i = 0; i < KN_LIMITS; i++) {
        values[i] = KN_MIN(kn_limit_get((kn_limit)i), limits[i].usual);
        is_limited |= values[i] < limits[i].usual;
    }
    *hash = kn_checksum(values, sizeof values);
    return is_limited;
}

/* A folder that is yet to be made is on the disk of its nearest parent. */
static bool is_nearly_full(kn_shortage *shortage, const char *dir)
{
    char path[KN_PATH_BYTES];
    snprintf(path, sizeof path, "%s", dir ? dir : "");
    uint64_t room = 0;
    int error = ENOENT;
    while (*path && (error = kn_dir_free_space(path, &room)) == ENOENT) {
        size_t name = (size_t)(kn_path_name(path) - path);
        path[name > 0 ? name - 1 : 0] = '\0';
    }
    if (error || room >= least_disk_bytes)
        return false;
    snprintf(shortage->cause, sizeof shortage->cause, "the disk of %s has only %" PRIu64 " KiB free", dir, room / 1024);
    return true;
}

/* Drivers keep their caches beside Kiln's usual one. */
static bool is_any_disk_nearly_full(kn_shortage *shortage)
{
    const char *base = NULL;
    const char *suffix = NULL;
    char caches[KN_PATH_BYTES] = "";
    if (kn_user_dir_find(KN_USER_CACHE, &base, &suffix))
        snprintf(caches, sizeof caches, "%s%.*s", base, (int)(kn_path_name(suffix) - suffix - 1), suffix);
    return is_nearly_full(shortage, kn_env("POCL_CACHE_DIR")) || is_nearly_full(shortage, kn_temporary_dir()) ||
           is_nearly_full(shortage, caches);
}

/* Sets the cause if the resource is short now. */
static bool is_short(kn_shortage *shortage, resource wanted)
{
    for (int i = 0; i < KN_LIMITS; i++) {
        uint64_t value = limits[i].resource == wanted ? kn_limit_get((kn_limit)i) : UINT64_MAX;
        if (value < limits[i].ample) {
            snprintf(shortage->cause, sizeof shortage->cause, "this process is limited to %" PRIu64 " %s",
                     value / limits[i].unit, limits[i].words);
            return true;
        }
    }
    return wanted == DISK && is_any_disk_nearly_full(shortage);
}

/* Returns the position of the first sign of a shortage in the message, or NULL. */
static const char *find_sign(resource *told, const char *message)
{
    const char *first = NULL;
    for (int i = 0; i < RESOURCES; i++) {
        for (int j = 0; j < MAX_SIGNS && resources[i].signs[j]; j++) {
            const char *at = strstr(message, resources[i].signs[j]);
            if (at && (!first || at < first)) {
                first = at;
                *told = (resource)i;
            }
        }
    }
    return first;
}

kn_shortage kn_shortage_find(const char *message)
{
    kn_shortage shortage = {KILN_OK, ""};
    resource told = DISK;
    if (find_sign(&told, message)) {
        shortage.status = resources[told].status;
        if (!is_short(&shortage, told))
            snprintf(shortage.cause, sizeof shortage.cause, "%s", resources[told].cause);
    }
    for (int i = 0; i < RESOURCES && shortage.status == KILN_OK; i++)
        if (is_short(&shortage, (resource)i))
            shortage.status = resources[i].status;
    return shortage;
}

bool kn_is_shortage_error(int error)
{
    return error == EMFILE || error == ENFILE || error == ENOMEM || error == EAGAIN || error == ENOSPC;
}

void kn_quote_last_words(char *text, size_t capacity, const char *messages)
{
    const char *start = find_sign(&(resource){DISK}, messages);
    if (!start)
        start = messages + strlen(messages);
    while (start > messages && strchr("\r\n", *start))
        start--;
    while (start > messages && start[-1] != '\n')
        start--;
    start += strspn(start, " ");
    /* The end of a line has the cause, after any long path. */
    size_t length = strcspn(start, "\r\n");
    size_t quoted = KN_MIN(length, MAX_QUOTED_BYTES);
    *text = '\0';
    if (length > 0)
        snprintf(text, capacity, " (\"%.*s\")", (int)quoted, start + length - quoted);
}

void kn_verdict_blame_shortage(kn_verdict *verdict)
{
    kn_shortage shortage = verdict->health == KN_GOOD ? (kn_shortage){KILN_OK, ""} : kn_shortage_find(verdict->reason);
    if (shortage.status == KILN_OK)
        return;
    verdict->shortage = shortage.status;
    /* The cause matters more than the end of a compiler's log. */
    int room = (int)(sizeof verdict->reason - sizeof shortage.cause);
    kn_verdict_set(verdict, KN_UNSURE, "%.*s, most likely because %s", room, verdict->reason, shortage.cause);
}

void kn_verdict_set_failure(kn_verdict *verdict, kiln_status status, const char *doing)
{
    kn_verdict_set(verdict, KN_UNSURE, "it failed while %s: %s", doing, kiln_last_error());
    /* Another program may have filled the device, or have it to itself. */
    if (status == KILN_ERR_OUT_OF_MEMORY || status == KILN_ERR_NO_DEVICE)
        verdict->shortage = status;
}
