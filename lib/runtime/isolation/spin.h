/* Waiting for the other process without going to sleep, which is quicker for what takes only microseconds. */
#ifndef KN_RUNTIME_ISOLATION_SPIN_H
#define KN_RUNTIME_ISOLATION_SPIN_H

#include <stdatomic.h>
#include <stdbool.h>

/* Threads may share one. Start from {0}. */
typedef struct kn_spinner {
    _Atomic double resting_until;
} kn_spinner;

/* Asks `is_done` for a short time, and returns its last answer. */
bool kn_spin(kn_spinner *spinner, bool (*is_done)(void *user), void *user);

#endif
