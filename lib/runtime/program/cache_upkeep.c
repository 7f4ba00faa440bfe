/* Scanning the cache folder, to count, verify, clear or trim it. */
#include "runtime/program/cache.h"

#include "base/file.h"
#include "runtime/program/cache_entry.h"

#include <kiln/cache.h>

#include <errno.h>
#include <string.h>
#include <time.h>

enum {
    ABANDONED_SECONDS = 3600 /* No writer takes this long. */
};

typedef struct cache_file {
    char *path;
    kn_hash key;
    bool is_entry; /* Otherwise it is a writer's temporary file. */
    kn_file_facts facts;
} cache_file;

typedef struct listing {
    const char *dir;
    const char *suffix;
    kn_bytes files;
    bool incomplete;
} listing;

static bool add_file(void *user, const char *name)
{
    listing *list = user;
    cache_file file = {0};
    if (!kn_hash_from_hex(&file.key, name) || strncmp(name + KN_HASH_DIGITS, list->suffix, strlen(list->suffix)) != 0)
        return true;
    file.is_entry = strcmp(name + KN_HASH_DIGITS, list->suffix) == 0;
    file.path = kn_format("%s/%s", list->dir, name);
    /* Another process may have just removed it. */
    bool exists = file.path && kn_file_describe(file.path, &file.facts) == 0;
    if (exists)
        kn_bytes_append(&list->files, &file, sizeof file);
    list->incomplete = !file.path || list->files.failed;
    if (!exists || list->incomplete)
        free(file.path);
    return !list->incomplete;
}

/* Free the files whether or not this succeeds. */
static kiln_status list_files(cache_file **files, size_t *count, const char *dir, const char *suffix)
{
    listing list = {.dir = dir, .suffix = suffix};
    int error = kn_dir_visit(dir, add_file, &list);
    *files = (void *)list.files.data;
    *count = list.files.size / sizeof **files;
    return kn_file_status(list.incomplete ? ENOMEM : error == ENOENT ? 0 : error, "list", dir);
}

static void free_files(cache_file *files, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(files[i].path);
    free(files);
}

static int newest_first(const void *left, const void *right)
{
    int64_t a = ((const cache_file *)left)->facts.modified;
    int64_t b = ((const cache_file *)right)->facts.modified;
    return (a < b) - (a > b);
}

void kn_cache_trim(const char *dir, const char *suffix, uint64_t limit)
{
    cache_file *files = NULL;
    size_t count = 0;
    if (list_files(&files, &count, dir, suffix) == KILN_OK && count > 0) {
        qsort(files, count, sizeof *files, newest_first);
        uint64_t total = 0;
        for (size_t i = 0; i < count; i++) {
            total += files[i].is_entry ? files[i].facts.size : 0;
            int64_t age = (int64_t)time(NULL) - files[i].facts.modified / 1000000000;
            if (files[i].is_entry ? total > limit : age > ABANDONED_SECONDS)
                kn_file_remove(files[i].path);
        }
    }
    free_files(files, count);
}

static kiln_status act_on(kiln_cache_report *report, const cache_file *file, kiln_cache_action action)
{
    report->bytes += file->facts.size;
    report->entries += file->is_entry;
    int error = action == KILN_CACHE_CLEAR ? kn_file_remove(file->path) : 0;
    if (action != KILN_CACHE_VERIFY || !file->is_entry)
        return kn_file_status(error == ENOENT ? 0 : error, "remove", file->path);
    kn_bytes bytes = {0};
    kn_entry entry;
    error = kn_file_read(file->path, KN_ENTRY_MAX_BYTES, &bytes.data, &bytes.size);
    report->damaged += error ? error != ENOENT : kn_entry_decode(&entry, &file->key, bytes.data, bytes.size) != KILN_OK;
    free(bytes.data);
    return kn_file_status(error == ENOMEM ? error : 0, "read", file->path);
}

static kiln_status scan(kiln_cache_report *report, const char *cache_dir, kiln_cache_action action)
{
    char *dir = NULL;
    KILN_TRY(kn_find_dir(&dir, cache_dir, "KILN_CACHE_DIR", KN_USER_CACHE));
    report->dir = dir;
    cache_file *files = NULL;
    size_t count = 0;
    kiln_status status = dir ? list_files(&files, &count, dir, KN_ENTRY_SUFFIX) : KILN_OK;
    for (size_t i = 0; i < count && status == KILN_OK; i++)
        status = act_on(report, &files[i], action);
    free_files(files, count);
    return status;
}

kiln_status kiln_cache_scan(kiln_cache_report **report, const char *cache_dir, kiln_cache_action action)
{
    KN_REQUIRE("scan cache", report);
    *report = NULL;
    if ((unsigned)action > KILN_CACHE_CLEAR)
        return KN_INVALID("scan cache: action %d is not a kiln_cache_action", (int)action);
    KILN_TRY(KN_NEW(*report, 1));
    kiln_status status = scan(*report, cache_dir, action);
    if (status != KILN_OK)
        kiln_cache_report_destroy(report);
    return status;
}

void kiln_cache_report_destroy(kiln_cache_report **report)
{
    if (!report || !*report)
        return;
    free(kn_drop_const((*report)->dir));
    free(*report);
    *report = NULL;
}
