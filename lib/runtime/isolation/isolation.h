/* What stands between an application and a bad driver: the helper's whereabouts, remembered verdicts, and markers. */
#ifndef KN_RUNTIME_ISOLATION_ISOLATION_H
#define KN_RUNTIME_ISOLATION_ISOLATION_H

#include "base/hash.h"
#include "base/log.h"
#include "base/memory.h"
#include "os/os.h"

#include <kiln/bundle.h>

/* It does not change once the device is open. All zeros is a guard that remembers nothing and starts nothing. */
typedef struct kn_isolation {
    kn_logger logger;
    char *state_dir;
    char *helper;
    char *loader; /* its file, if the helper might get another */
    double probe_seconds;
    double build_seconds;
    kn_bytes libraries; /* of the installed drivers, each ending with a NUL */
    kn_hash settings;
    kn_hash drivers;
    kn_hash limits; /* of this process, if it is limited */
    bool is_limited;
} kn_isolation;

/* Release the guard whether or not this succeeds. */
kiln_status kn_isolation_init(kn_isolation *isolation, const kiln_open_params *params);
void kn_isolation_release(kn_isolation *isolation);

static inline kn_span kn_isolation_libraries(const kn_isolation *isolation)
{
    return (kn_span){isolation->libraries.data, isolation->libraries.size};
}

/* Names what a verdict or a marker is about. */
kn_hash kn_isolation_subject(const kn_isolation *isolation, const char *kind, const void *bytes, size_t size);

/* The subject of the crash marker that a process holds while it lists devices or opens one. */
kn_hash kn_start_subject(const kn_isolation *isolation);

/* Names the same subject under this process's limits, if it has any. */
kn_hash kn_isolation_under_limits(const kn_isolation *isolation, const kn_hash *subject);

/* A file of the state folder, for the caller to free. NULL if there is no such folder, or no memory. */
char *kn_isolation_path(const kn_isolation *isolation, const kn_hash *subject, const char *suffix);

/* A marker is a file that is there while this process is inside the driver. Start from {0}. */
typedef struct kn_crash_marker {
    char *path;
    int handle;
} kn_crash_marker;

void kn_crash_marker_set(kn_crash_marker *marker, const kn_isolation *isolation, const kn_hash *subject);
void kn_crash_marker_clear(kn_crash_marker *marker);

/* Leaves it as a dead process would, for a retry that came to no verdict. */
void kn_crash_marker_abandon(kn_crash_marker *marker);

/* Removes the subject's markers whose owners are dead, and says whether there were any. */
bool kn_crash_markers_reap(const kn_isolation *isolation, const kn_hash *subject);

#endif
