/* What stands between an application and a bad driver: the helper's whereabouts, remembered verdicts, and markers. */
#ifndef KN_RUNTIME_ISOLATION_GUARD_H
#define KN_RUNTIME_ISOLATION_GUARD_H

#include "base/log.h"
#include "os/os.h"
#include "runtime/isolation/verdict.h"

#include <kiln/bundle.h>

/* It does not change once the device is open. All zeros is a guard that remembers nothing and starts nothing. */
typedef struct kn_guard {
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
    kiln_bundle *bundle; /* those named at the opening, which may spare the test of a device its compile; or NULL */
} kn_guard;

/* Release the guard whether or not this succeeds. */
kiln_status kn_guard_init(kn_guard *guard, const kiln_open_params *params);
void kn_guard_release(kn_guard *guard);

static inline kn_span kn_guard_libraries(const kn_guard *guard)
{
    return (kn_span){guard->libraries.data, guard->libraries.size};
}

/* Names what a verdict or a marker is about. */
kn_hash kn_guard_subject(const kn_guard *guard, const char *kind, const void *bytes, size_t size);

/* Names the same subject under this process's limits, if it has any. */
kn_hash kn_guard_under_limits(const kn_guard *guard, const kn_hash *subject);

/* A file of the state folder, for the caller to free. NULL if there is no such folder, or no memory. */
char *kn_guard_path(const kn_guard *guard, const kn_hash *subject, const char *suffix);

/* False if there is no verdict that still holds. The verdict then carries the attempts so far, and is otherwise good.
 */
bool kn_verdict_recall(const kn_guard *guard, const kn_hash *subject, kn_verdict *verdict);

/* A failure under limits holds only under the same limits, and one for a shortage is not stored. */
void kn_verdict_remember(const kn_guard *guard, const kn_hash *subject, kn_verdict *verdict);

/* A marker is a file that is there while this process is inside the driver. Start from {0}. */
typedef struct kn_marker {
    char *path;
    int handle;
} kn_marker;

void kn_marker_set(kn_marker *marker, const kn_guard *guard, const kn_hash *subject);
void kn_marker_clear(kn_marker *marker);

/* Leaves it as a dead process would, for a retry that came to no verdict. */
void kn_marker_abandon(kn_marker *marker);

/* Removes the subject's markers whose owners are dead, and says whether there were any. */
bool kn_markers_reap(const kn_guard *guard, const kn_hash *subject);

#endif
