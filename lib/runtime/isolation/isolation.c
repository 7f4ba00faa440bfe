#include "runtime/isolation/isolation.h"

#include "base/file.h"
#include "base/number.h"
#include "os/child.h"
#include "os/os.h"
#include "os/process/resident.h"
#include "runtime/isolation/shortage.h"

#include <errno.h>
#include <string.h>

enum {
    MARKER_NAME_TRIES = 1000
};

static void note_library(void *isolation, const char *name)
{
    kn_bytes_append(&((kn_isolation *)isolation)->libraries, name, strlen(name) + 1);
}

static void note_setting(void *isolation, kn_span bytes)
{
    kn_hash_add(&((kn_isolation *)isolation)->settings, bytes.bytes, bytes.size);
}

static void note_stamp(void *isolation, kn_span bytes)
{
    kn_hash_add(&((kn_isolation *)isolation)->drivers, bytes.bytes, bytes.size);
}

static void note_loader(void *isolation, const char *path)
{
    ((kn_isolation *)isolation)->loader = kn_format("%s", path);
}

kiln_status kn_isolation_find_drivers(kn_isolation *isolation)
{
    /* A 32-bit and a 64-bit application have different drivers under the same names. */
    note_setting(isolation, (kn_span){&(size_t){0}, sizeof(size_t)});
    kn_drivers_visit(&(kn_driver_visitor){note_library, note_setting, note_stamp, isolation, note_loader});
    isolation->is_limited = kn_limits_hash(&isolation->limits);
    return kn_bytes_status(&isolation->libraries);
}

static kiln_status find_helper(kn_isolation *isolation, const char *requested)
{
    char found[KN_PATH_BYTES];
    if (!requested || !*requested)
        requested = kn_env("KILN_HELPER");
    if (!requested && kn_child_find(found, sizeof found, "kiln-helper"))
        requested = found;
    if (requested && strcmp(requested, "off") == 0) {
        if (isolation->asked == KILN_ISOLATION_ON)
            kn_log(&isolation->logger, KILN_LOG_WARN, "drivers are not isolated, since the helper is \"off\"");
        return KILN_OK;
    }
    if (requested && kn_file_describe(requested, &(kn_file_facts){0}) != ENOENT)
        return kn_copy_text(&isolation->helper, requested);
    kn_log(&isolation->logger, KILN_LOG_WARN,
           "kiln-helper was not found%s%s, so a bad driver can crash this application; install it with the library, or "
           "set KILN_HELPER to its path or to \"off\"",
           requested ? " at " : "", requested ? requested : "");
    return KILN_OK;
}

/* A forked child cannot use the OpenCL that its parent has used, whoever loaded it. */
kiln_status kn_isolation_find_helper(kn_isolation *isolation, const char *requested)
{
    KILN_TRY(find_helper(isolation, requested));
    isolation->isolates = isolation->helper && kn_can_share_memory && isolation->asked != KILN_ISOLATION_OFF;
    if (isolation->isolates && isolation->asked == KILN_ISOLATION_AUTO && kn_cl_check_process() == KILN_OK &&
        kn_cl_is_applications()) {
        isolation->isolates = false;
        kn_log(&isolation->logger, KILN_LOG_INFO, "drivers are not isolated, since the application has loaded OpenCL");
    }
    return KILN_OK;
}

static kiln_status resolve_mode(kiln_isolation *mode)
{
    if ((unsigned)*mode > KILN_ISOLATION_OFF)
        return KN_INVALID("open: isolation %d is not a kiln_isolation", (int)*mode);
    const char *forced = kn_env("KILN_ISOLATION");
    if (*mode != KILN_ISOLATION_AUTO || !forced)
        return KILN_OK;
    if (strcmp(forced, "on") != 0 && strcmp(forced, "off") != 0)
        return KN_INVALID("open: KILN_ISOLATION is \"%s\"; it must be on or off", forced);
    *mode = strcmp(forced, "on") == 0 ? KILN_ISOLATION_ON : KILN_ISOLATION_OFF;
    return KILN_OK;
}

static kiln_status resolve_answer_seconds(double *seconds)
{
    const char *setting = *seconds == 0 ? kn_env("KILN_ANSWER_SECONDS") : NULL;
    if (setting && strcmp(setting, "off") == 0)
        *seconds = KILN_FOREVER;
    else if (setting && !(kn_parse_double(seconds, setting, setting + strlen(setting)) && *seconds > 0))
        return KN_INVALID("open: KILN_ANSWER_SECONDS is \"%s\"; it must be a number above 0, or off", setting);
    if (!(*seconds >= 0) && *seconds != KILN_FOREVER)
        return KN_INVALID("open: answer_seconds is %s; it must be positive, 0 or KILN_FOREVER",
                          kn_number(*seconds).text);
    return kn_take_seconds("open", seconds);
}

kiln_status kn_isolation_init(kn_isolation *isolation, const kiln_open_params *params)
{
    *isolation = (kn_isolation){.logger = kn_logger_make(params->log, params->log_user),
                                .probe_seconds = params->probe_seconds,
                                .build_seconds = params->build_seconds,
                                .answer_seconds = params->answer_seconds,
                                .asked = params->isolation};
    if (!(params->probe_seconds > 0 && params->build_seconds > 0))
        return KN_INVALID("open: probe_seconds is %s and build_seconds %s; both must be positive",
                          kn_number(params->probe_seconds).text, kn_number(params->build_seconds).text);
    if ((unsigned)params->measuring > KILN_MEASURE_AGAIN)
        return KN_INVALID("open: measuring %d is not a kiln_measuring", (int)params->measuring);
    KILN_TRY(resolve_mode(&isolation->asked));
    KILN_TRY(resolve_answer_seconds(&isolation->answer_seconds));
    return kn_find_dir(&isolation->state_dir, params->state_dir, "KILN_STATE_DIR", KN_USER_STATE);
}

void kn_isolation_release(kn_isolation *isolation)
{
    free(isolation->state_dir);
    free(isolation->helper);
    free(isolation->loader);
    free(isolation->libraries.data);
    *isolation = (kn_isolation){0};
}

kn_hash kn_isolation_subject(const kn_isolation *isolation, const char *kind, const void *bytes, size_t size)
{
    kn_hash subject = isolation->settings;
    kn_hash_add_text(&subject, kind);
    kn_hash_add(&subject, bytes, size);
    return subject;
}

kn_hash kn_start_subject(const kn_isolation *isolation)
{
    return kn_isolation_subject(isolation, "start", NULL, 0);
}

kn_hash kn_device_subject(const kn_isolation *isolation, const kn_device *device)
{
    kn_hash fingerprint = kn_device_fingerprint(device);
    return kn_isolation_subject(isolation, "device", fingerprint.bytes, KN_HASH_BYTES);
}

kn_hash kn_isolation_under_limits(const kn_isolation *isolation, const kn_hash *subject)
{
    kn_hash limited = *subject;
    if (isolation->is_limited)
        kn_hash_add(&limited, isolation->limits.bytes, KN_HASH_BYTES);
    return limited;
}

char *kn_isolation_path(const kn_isolation *isolation, const kn_hash *subject, const char *suffix)
{
    char hex[KN_HASH_DIGITS + 1];
    kn_hash_to_hex(hex, subject);
    return isolation->state_dir ? kn_format("%s/%s%s", isolation->state_dir, hex, suffix) : NULL;
}

void kn_crash_marker_set(kn_crash_marker *marker, const kn_isolation *isolation, const kn_hash *subject)
{
    *marker = (kn_crash_marker){0};
    for (int attempt = 0, error = EEXIST; attempt < MARKER_NAME_TRIES && error == EEXIST; attempt++) {
        char suffix[64];
        snprintf(suffix, sizeof suffix, ".marker-%ld-%d", kn_process_id(), attempt);
        marker->path = kn_isolation_path(isolation, subject, suffix);
        error = marker->path ? kn_file_create_locked(marker->path, &marker->handle) : ENOMEM;
        if (error == ENOENT && kn_dir_create(isolation->state_dir) == 0)
            error = kn_file_create_locked(marker->path, &marker->handle);
        if (error) {
            free(marker->path);
            marker->path = NULL;
        }
    }
}

static void let_go(kn_crash_marker *marker)
{
    if (!marker->path)
        return;
    kn_file_close(marker->handle);
    free(marker->path);
    marker->path = NULL;
}

void kn_crash_marker_clear(kn_crash_marker *marker)
{
    if (marker->path)
        kn_file_remove(marker->path);
    let_go(marker);
}

void kn_crash_marker_leave(const kn_isolation *isolation, const kn_hash *subject)
{
    kn_crash_marker marker;
    kn_crash_marker_set(&marker, isolation, subject);
    let_go(&marker);
}

typedef struct reaping {
    const kn_isolation *isolation;
    const kn_hash *subject;
    bool found;
} reaping;

static bool reap_if_dead(void *user, const char *name)
{
    reaping *search = user;
    kn_hash subject;
    if (!kn_hash_from_hex(&subject, name) || !kn_hash_equal(&subject, search->subject) || !strstr(name, ".marker-"))
        return true;
    char *path = kn_isolation_path(search->isolation, &subject, name + KN_HASH_DIGITS);
    /* An owner that has just finished removes its marker before it lets go of it. */
    if (path && !kn_file_is_locked(path) && kn_file_remove(path) == 0)
        search->found = true;
    free(path);
    return true;
}

bool kn_crash_markers_reap(const kn_isolation *isolation, const kn_hash *subject)
{
    reaping search = {isolation, subject, false};
    if (isolation->state_dir)
        kn_dir_visit(isolation->state_dir, reap_if_dead, &search);
    return search.found;
}
