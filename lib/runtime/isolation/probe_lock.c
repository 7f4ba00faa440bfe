/* A lock that lets one probe serve all the threads and processes that need the same verdict at once. */
#include "runtime/isolation/isolation.h"

#include "base/arith.h"
#include "os/os.h"

#include <errno.h>

static const double heartbeat_seconds = 0.25;

/* This is several ticks of the coarsest file system's clock, and a sleeping owner wakes within it on a busy machine. */
static const double longest_silence_seconds = 10;

/* A longer gap means that the waiter itself did not run. */
static const double longest_step_seconds = 0.5;

static bool has_gone_silent(kn_probe_lock *lock)
{
    kn_file_facts facts;
    kn_file_describe(lock->path, &facts);
    double now = kn_now();
    double step = KN_MIN(now - lock->checked_at, longest_step_seconds);
    lock->silence = facts.modified == lock->last_heartbeat ? lock->silence + step : 0;
    lock->last_heartbeat = facts.modified;
    lock->checked_at = now;
    return lock->silence >= longest_silence_seconds;
}

/* Two processes may come to own the lock, each through its own file. That costs only a second probe. */
bool kn_probe_lock_try(kn_probe_lock *lock, const kn_isolation *isolation, const kn_hash *subject)
{
    if (!lock->path) {
        lock->path = kn_isolation_path(isolation, subject, ".lock");
        if (!lock->path || kn_dir_create(isolation->state_dir) != 0)
            return true;
    }
    int error = kn_file_open_seekable(lock->path, true, &lock->handle);
    lock->is_held = !error;
    if (error != EBUSY)
        return true;
    /* With the silent owner's file gone, the next to try takes over, and the others wait for that one. */
    return has_gone_silent(lock) && kn_file_remove(lock->path) != 0 && kn_file_is_locked(lock->path);
}

void kn_probe_lock_heartbeat(kn_probe_lock *lock)
{
    if (!lock->is_held || kn_now() - lock->checked_at < heartbeat_seconds)
        return;
    kn_file_touch(lock->path);
    lock->checked_at = kn_now();
}

void kn_probe_lock_release(kn_probe_lock *lock)
{
    if (lock->is_held) {
        kn_file_remove(lock->path);
        kn_file_close(lock->handle);
    }
    free(lock->path);
    *lock = (kn_probe_lock){0};
}
