/* The settings and files that shield an application from a bad driver: the helper, the state folder, crash markers and
 * probe locks. */
#ifndef KN_RUNTIME_ISOLATION_ISOLATION_H
#define KN_RUNTIME_ISOLATION_ISOLATION_H

#include "base/hash.h"
#include "base/log.h"
#include "base/memory.h"
#include "os/os.h"
#include "runtime/driver/device.h"

#include <kiln/bundle.h>

/* This does not change once the device is open. With all zeros, nothing is stored and no helper is started. */
typedef struct kn_isolation {
    kn_logger logger;
    char *state_dir;
    char *helper;
    char *loader; /* The OpenCL loader's path, if the helper might otherwise get another. */
    double probe_seconds;
    double build_seconds;
    double answer_seconds; /* This is 0 for the default, and may be infinite. */
    kiln_isolation asked;
    bool isolates;      /* Drivers run in processes of their own. The search clears this if none can be started. */
    kn_bytes libraries; /* The libraries of the installed drivers, each ending with a NUL. */
    kn_hash settings;   /* A hash of what selects the drivers and devices. It is part of every subject. */
    kn_hash drivers;    /* A stamp that changes when a driver is installed, updated or removed. */
    kn_hash limits;     /* A hash of this process's resource limits, which counts only if `is_limited`. */
    bool is_limited;
} kn_isolation;

/* Takes the log, the time limits and the state folder, which are all that the host device uses. Release the isolation
 * whether or not this succeeds. */
kiln_status kn_isolation_init(kn_isolation *isolation, const kiln_open_params *params);
void kn_isolation_release(kn_isolation *isolation);

/* These two complete it, in this order, before any driver is tested or loaded. */
kiln_status kn_isolation_find_drivers(kn_isolation *isolation);
kiln_status kn_isolation_find_helper(kn_isolation *isolation, const char *requested);

static inline kn_span kn_isolation_libraries(const kn_isolation *isolation)
{
    return (kn_span){isolation->libraries.data, isolation->libraries.size};
}

/* A subject is the hash that names what a verdict or a crash marker is about: a driver, a device or a program. */
kn_hash kn_isolation_subject(const kn_isolation *isolation, const char *kind, const void *bytes, size_t size);

/* The subject of the crash marker that a process holds while it lists devices or opens one. */
kn_hash kn_start_subject(const kn_isolation *isolation);

kn_hash kn_device_subject(const kn_isolation *isolation, const kn_device *device);

/* Returns the subject as seen under this process's resource limits, if it has any. */
kn_hash kn_isolation_under_limits(const kn_isolation *isolation, const kn_hash *subject);

/* Returns the path of a subject's file, which the caller frees. It is NULL without a state folder, or without
 * memory. */
char *kn_isolation_path(const kn_isolation *isolation, const kn_hash *subject, const char *suffix);

/* A crash marker is a locked file that exists while this process is inside the driver. One that is found unlocked shows
 * that its process died there. Start from {0}. */
typedef struct kn_crash_marker {
    char *path;
    int handle;
} kn_crash_marker;

void kn_crash_marker_set(kn_crash_marker *marker, const kn_isolation *isolation, const kn_hash *subject);
void kn_crash_marker_clear(kn_crash_marker *marker);

/* Leaves a marker as a dead process would: for a driver's process that has died, or a retry that reached no verdict. */
void kn_crash_marker_leave(const kn_isolation *isolation, const kn_hash *subject);

/* Removes the subject's markers whose owners are dead, and returns whether there were any. */
bool kn_crash_markers_reap(const kn_isolation *isolation, const kn_hash *subject);

/* probe_lock.c: the lock that is held while a subject is probed. It is a file beside the verdict, which the system
 * unlocks when its owner dies. Start from {0}. */
typedef struct kn_probe_lock {
    char *path;
    int handle;
    bool is_held;
    int64_t last_heartbeat; /* The file's modification time, as a waiter last saw it. */
    double silence;         /* The seconds for which a waiter has seen that time unchanged. */
    double checked_at;
} kn_probe_lock;

/* Returns false while another owner has the lock and shows signs of life; try again after a short sleep. Where no lock
 * can be made, as in a read-only folder, it returns true without one. Release the lock in either case. */
bool kn_probe_lock_try(kn_probe_lock *lock, const kn_isolation *isolation, const kn_hash *subject);

/* The owner calls this many times a second, to show that it has not been stopped. */
void kn_probe_lock_heartbeat(kn_probe_lock *lock);

void kn_probe_lock_release(kn_probe_lock *lock);

#endif
