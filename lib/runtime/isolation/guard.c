#include "runtime/isolation/guard.h"

#include "base/arith.h"
#include "base/file.h"
#include "base/number.h"
#include "os/child.h"
#include "os/drivers.h"
#include "runtime/isolation/shortage.h"
#include "runtime/program/bundles.h"

#include <errno.h>
#include <string.h>
#include <time.h>

enum {
    MAX_VERDICT_BYTES = 4096,
    /* A failure holds this long, and four times as long after each further one: up to 17 hours, or 11 days. */
    UNSURE_SECONDS = 60,
    BAD_SECONDS = 16 * 60,
    MOST_LENGTHENINGS = 5,
    MARKER_NAME_TRIES = 1000
};

static void note_library(void *guard, const char *name)
{
    kn_bytes_append(&((kn_guard *)guard)->libraries, name, strlen(name) + 1);
}

static void note_setting(void *guard, kn_span bytes)
{
    kn_hash_add(&((kn_guard *)guard)->settings, bytes.bytes, bytes.size);
}

static void note_stamp(void *guard, kn_span bytes)
{
    kn_hash_add(&((kn_guard *)guard)->drivers, bytes.bytes, bytes.size);
}

static void note_loader(void *user, const char *path)
{
    kn_guard *guard = user;
    guard->loader = kn_format("%s", path);
}

static kiln_status find_helper(kn_guard *guard, const char *requested)
{
    char found[KN_PATH_BYTES];
    if (!requested || !*requested)
        requested = kn_env("KILN_HELPER");
    if (!requested && kn_child_find(found, sizeof found, "kiln-helper"))
        requested = found;
    if (!requested)
        kn_log(&guard->logger, KILN_LOG_DEBUG,
               "kiln-helper was not found, so drivers are not tried in another process");
    if (!requested || strcmp(requested, "off") == 0)
        return KILN_OK;
    guard->helper = kn_format("%s", requested);
    return guard->helper ? KILN_OK : KILN_ERR_OUT_OF_MEMORY;
}

kiln_status kn_guard_init(kn_guard *guard, const kiln_open_params *params)
{
    *guard = (kn_guard){.logger = kn_logger_make(params->log, params->log_user),
                        .probe_seconds = params->probe_seconds,
                        .build_seconds = params->build_seconds};
    if (!(params->probe_seconds > 0 && params->build_seconds > 0))
        return KN_INVALID("open: probe_seconds is %s and build_seconds %s; both must be positive",
                          kn_number(params->probe_seconds).text, kn_number(params->build_seconds).text);
    /* A 32-bit and a 64-bit application have different drivers under the same names. */
    note_setting(guard, (kn_span){&(size_t){0}, sizeof(size_t)});
    kn_drivers_visit(&(kn_driver_visitor){note_library, note_setting, note_stamp, guard, note_loader});
    guard->is_limited = kn_limits_hash(&guard->limits);
    KILN_TRY(kn_bytes_status(&guard->libraries));
    KILN_TRY(kn_find_dir(&guard->state_dir, params->state_dir, "KILN_STATE_DIR", KN_USER_STATE));
    kn_bundles_read(&guard->bundle, params, &guard->logger);
    return find_helper(guard, params->helper_path);
}

void kn_guard_release(kn_guard *guard)
{
    free(guard->state_dir);
    free(guard->helper);
    free(guard->loader);
    kiln_bundle_destroy(&guard->bundle);
    free(guard->libraries.data);
    *guard = (kn_guard){0};
}

kn_hash kn_guard_subject(const kn_guard *guard, const char *kind, const void *bytes, size_t size)
{
    kn_hash subject = guard->settings;
    kn_hash_add_text(&subject, kind);
    kn_hash_add(&subject, bytes, size);
    return subject;
}

kn_hash kn_guard_under_limits(const kn_guard *guard, const kn_hash *subject)
{
    kn_hash limited = *subject;
    if (guard->is_limited)
        kn_hash_add(&limited, guard->limits.bytes, KN_HASH_BYTES);
    return limited;
}

char *kn_guard_path(const kn_guard *guard, const kn_hash *subject, const char *suffix)
{
    char hex[KN_HASH_DIGITS + 1];
    kn_hash_to_hex(hex, subject);
    return guard->state_dir ? kn_format("%s/%s%s", guard->state_dir, hex, suffix) : NULL;
}

static bool is_due_for_retry(const kn_verdict *verdict)
{
    int64_t age = (int64_t)time(NULL) - verdict->time;
    int64_t first = verdict->finding == KN_BAD ? BAD_SECONDS : UNSURE_SECONDS;
    return verdict->finding != KN_GOOD &&
           (age < 0 || age >= first << 2 * KN_MIN(verdict->attempts - 1, MOST_LENGTHENINGS));
}

static bool load(const kn_guard *guard, const kn_hash *subject, kn_verdict *verdict)
{
    kn_bytes text = {0};
    char *path = kn_guard_path(guard, subject, ".verdict");
    bool current = path && kn_file_read(path, MAX_VERDICT_BYTES, &text.data, &text.size) == 0 &&
                   kn_verdict_parse(verdict, &text) == KILN_OK && kn_hash_equal(&verdict->drivers, &guard->drivers);
    free(text.data);
    free(path);
    /* Release 1.0 counted no attempt for a bad verdict. */
    if (current && verdict->finding != KN_GOOD)
        verdict->attempts = KN_MAX(verdict->attempts, 1);
    return current;
}

bool kn_verdict_recall(const kn_guard *guard, const kn_hash *subject, kn_verdict *verdict)
{
    kn_hash limited = kn_guard_under_limits(guard, subject);
    bool current = (guard->is_limited && load(guard, &limited, verdict)) || load(guard, subject, verdict);
    if (current && !is_due_for_retry(verdict))
        return true;
    *verdict = (kn_verdict){.attempts = current ? verdict->attempts : 0};
    return false;
}

static void forget(const kn_guard *guard, const kn_hash *subject)
{
    char *path = kn_guard_path(guard, subject, ".verdict");
    if (path)
        kn_file_remove(path);
    free(path);
}

void kn_verdict_remember(const kn_guard *guard, const kn_hash *subject, kn_verdict *verdict)
{
    if (verdict->shortage != KILN_OK)
        return;
    bool failed = verdict->finding != KN_GOOD;
    verdict->drivers = guard->drivers;
    verdict->time = (int64_t)time(NULL);
    verdict->attempts = failed ? verdict->attempts + 1 : 0;
    if (failed)
        kn_verdict_set(verdict, verdict->finding, "%s%s; it will be tried again later", verdict->reason,
                       guard->is_limited ? ", under this process's limits (ulimit)" : "");
    kn_hash limited = kn_guard_under_limits(guard, subject);
    if (!failed && guard->is_limited)
        forget(guard, &limited);
    char *path = kn_guard_path(guard, failed ? &limited : subject, ".verdict");
    if (!path)
        return;
    kn_bytes text = {0};
    kn_verdict_print(&text, verdict);
    int error = text.failed ? ENOMEM : kn_dir_create(guard->state_dir);
    if (!error)
        error = kn_file_replace(path, &(kn_span){text.data, text.size}, 1, false);
    if (kn_file_status(error, "write", path) != KILN_OK)
        kn_log(&guard->logger, KILN_LOG_WARN, "the next start will test the driver again: %s", kiln_last_error());
    free(text.data);
    free(path);
}

void kn_marker_set(kn_marker *marker, const kn_guard *guard, const kn_hash *subject)
{
    *marker = (kn_marker){0};
    for (int attempt = 0, error = EEXIST; attempt < MARKER_NAME_TRIES && error == EEXIST; attempt++) {
        char suffix[64];
        snprintf(suffix, sizeof suffix, ".marker-%ld-%d", kn_process_id(), attempt);
        marker->path = kn_guard_path(guard, subject, suffix);
        error = marker->path ? kn_file_hold(marker->path, &marker->handle) : ENOMEM;
        if (error == ENOENT && kn_dir_create(guard->state_dir) == 0)
            error = kn_file_hold(marker->path, &marker->handle);
        if (error) {
            free(marker->path);
            marker->path = NULL;
        }
    }
}

void kn_marker_clear(kn_marker *marker)
{
    if (marker->path)
        kn_file_remove(marker->path);
    kn_marker_abandon(marker);
}

void kn_marker_abandon(kn_marker *marker)
{
    if (!marker->path)
        return;
    kn_file_let_go(marker->handle);
    free(marker->path);
    marker->path = NULL;
}

typedef struct reaping {
    const kn_guard *guard;
    const kn_hash *subject;
    bool found;
} reaping;

static bool reap_if_dead(void *user, const char *name)
{
    reaping *search = user;
    kn_hash subject;
    if (!kn_hash_from_hex(&subject, name) || !kn_hash_equal(&subject, search->subject) || !strstr(name, ".marker-"))
        return true;
    char *path = kn_guard_path(search->guard, &subject, name + KN_HASH_DIGITS);
    /* An owner that has just finished removes its marker before it lets go of it. */
    if (path && !kn_file_is_held(path) && kn_file_remove(path) == 0)
        search->found = true;
    free(path);
    return true;
}

bool kn_markers_reap(const kn_guard *guard, const kn_hash *subject)
{
    reaping search = {guard, subject, false};
    if (guard->state_dir)
        kn_dir_visit(guard->state_dir, reap_if_dead, &search);
    return search.found;
}
