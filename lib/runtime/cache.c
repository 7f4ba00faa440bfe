#include "runtime/cache.h"

#include "base/file.h"

#include <kiln/cache.h>

#include <errno.h>
#include <string.h>

#define ENTRY_SUFFIX ".program"

kiln_status kn_cache_find_dir(char **dir, const char *requested)
{
    *dir = NULL;
    const char *base = NULL;
    const char *suffix = NULL;
    if (!requested || !*requested)
        requested = kn_env("KILN_CACHE_DIR");
    if (requested && strcmp(requested, "off") != 0)
        *dir = kn_format("%s", requested);
    else if (!requested && kn_user_cache_dir(&base, &suffix))
        *dir = kn_format("%s%s/kiln", base, suffix);
    else
        return KILN_OK;
    return *dir ? KILN_OK : KILN_ERR_OUT_OF_MEMORY;
}

static char *entry_path(const char *dir, const kn_hash *key)
{
    char hex[KN_HASH_DIGITS + 1];
    kn_hash_to_hex(hex, key);
    return kn_format("%s/%s" ENTRY_SUFFIX, dir, hex);
}

kiln_status kn_cache_load(kn_entry *entry, kn_bytes *file, const char *dir, const kn_hash *key)
{
    *file = (kn_bytes){0};
    char *path = entry_path(dir, key);
    if (!path)
        return KILN_ERR_OUT_OF_MEMORY;
    int error = kn_file_read(path, KN_ENTRY_MAX_BYTES, &file->data, &file->size);
    kiln_status status = kn_file_status(error, "read", path);
    free(path);
    if (error == ENOENT)
        return KN_FAIL(KILN_ERR_NOT_READY, "no entry for this source, these options and this driver");
    KN_TRY(status);
    return kn_entry_decode(entry, key, file->data, file->size);
}

kiln_status kn_cache_store(const char *dir, const kn_entry *entry)
{
    KN_TRY(kn_file_status(kn_dir_create(dir), "create", dir));
    kn_bytes file = {0};
    char *path = entry_path(dir, &entry->key);
    kiln_status status = path ? kn_entry_encode(&file, entry) : KILN_ERR_OUT_OF_MEMORY;
    /* No need to wait for the disk: the checksum catches what a power cut leaves. */
    if (status == KILN_OK)
        status = kn_file_status(kn_file_replace(path, &(kn_span){file.data, file.size}, 1, false), "write", path);
    free(file.data);
    free(path);
    return status;
}

typedef struct scan {
    kiln_cache_report report;
    char *dir;
    kiln_cache_action action;
    kiln_status status;
} scan;

static kiln_status verify_entry(scan *state, const kn_hash *key)
{
    kn_entry entry;
    kn_bytes file;
    kiln_status status = kn_cache_load(&entry, &file, state->dir, key);
    free(file.data);
    state->report.damaged += status != KILN_OK && status != KILN_ERR_NOT_READY;
    return status == KILN_ERR_OUT_OF_MEMORY ? status : KILN_OK;
}

static kiln_status scan_file(scan *state, const char *path, const kn_hash *key, bool finished)
{
    uint64_t size = 0;
    if (kn_file_size(path, &size) != 0)
        return KILN_OK; /* Another process has just removed it. */
    state->report.bytes += size;
    state->report.entries += finished;
    if (state->action == KILN_CACHE_VERIFY && finished)
        return verify_entry(state, key);
    int error = state->action == KILN_CACHE_CLEAR ? kn_file_remove(path) : 0;
    return kn_file_status(error == ENOENT ? 0 : error, "remove", path);
}

/* Kiln's files are the entries, and the temporary files that a killed writer leaves beside them. */
static bool visit_name(void *user, const char *name)
{
    scan *state = user;
    kn_hash key;
    if (!kn_hash_from_hex(&key, name) || strncmp(name + KN_HASH_DIGITS, ENTRY_SUFFIX, strlen(ENTRY_SUFFIX)) != 0)
        return true;
    char *path = kn_format("%s/%s", state->dir, name);
    bool finished = strcmp(name + KN_HASH_DIGITS, ENTRY_SUFFIX) == 0;
    state->status = path ? scan_file(state, path, &key, finished) : KILN_ERR_OUT_OF_MEMORY;
    free(path);
    return state->status == KILN_OK;
}

static kiln_status run_scan(scan *state, const char *cache_dir)
{
    KN_TRY(kn_cache_find_dir(&state->dir, cache_dir));
    state->report.dir = state->dir;
    int error = state->dir ? kn_dir_visit(state->dir, visit_name, state) : 0;
    KN_TRY(state->status);
    return kn_file_status(error == ENOENT ? 0 : error, "list", state->dir);
}

kiln_status kiln_cache_scan(kiln_cache_report **report, const char *cache_dir, kiln_cache_action action)
{
    KN_REQUIRE("scan cache", report);
    *report = NULL;
    if ((unsigned)action > KILN_CACHE_CLEAR)
        return KN_INVALID("scan cache: action %d is not a kiln_cache_action", (int)action);
    scan *state = NULL;
    KN_TRY(KN_NEW(state, 1));
    state->action = action;
    *report = &state->report;
    kiln_status status = run_scan(state, cache_dir);
    if (status != KILN_OK)
        kiln_cache_report_destroy(report);
    return status;
}

void kiln_cache_report_destroy(kiln_cache_report **report)
{
    if (!report || !*report)
        return;
    free(((scan *)*report)->dir);
    free(*report);
    *report = NULL;
}
