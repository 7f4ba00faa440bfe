/* A lock that lets one probe serve all the threads and processes that need the same verdict at once. */
#ifndef KN_RUNTIME_ISOLATION_PROBE_LOCK_H
#define KN_RUNTIME_ISOLATION_PROBE_LOCK_H

#include "runtime/isolation/isolation.h"

/* The lock is a file beside the verdict, which the system unlocks when its owner dies. Start from {0}. */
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
