/* Starting, waking and parking the threads of a pool. */
#ifndef KN_RUNTIME_HOST_THREADS_H
#define KN_RUNTIME_HOST_THREADS_H

#include "os/machine/machine.h"
#include "runtime/host/host.h"

#include <stdatomic.h>

typedef struct kn_host_worker kn_host_worker;

/* A thread is running a command, searching for one, or asleep. The lock guards the whole pool. */
typedef struct kn_host_threads {
    kn_mutex lock;
    kn_condition worker_wakes;
    void *(*serve)(void *user);
    void *user;
    kn_affinity affinity; /* That of the thread that made the pool. A worker may be started by a pinned one. */
    kn_host_worker *workers;
    unsigned worker_count;
    unsigned most_workers;
    unsigned limit; /* The most threads on one command, and the most that spin or run. */
    unsigned running;
    unsigned searching; /* These are spinning, or have been told to wake. */
    unsigned spinning;
    unsigned sleeping;
    unsigned wake_ups;
    bool is_stopping;
} kn_host_threads;

/* Each worker calls `serve`, and counts as searching when it does. */
void kn_host_threads_init(kn_host_threads *threads, unsigned limit, unsigned most_workers, void *(*serve)(void *),
                          void *user);
void kn_host_threads_end(kn_host_threads *threads);

void kn_host_threads_lock(kn_host_threads *threads);

/* The caller of each of the following holds the lock. */

/* Wakes or starts workers, towards having this many threads that search. */
void kn_host_threads_wake(kn_host_threads *threads, unsigned wanted);

/* Tells whether there is a worker, after starting one if there was none. */
bool kn_host_threads_have_worker(kn_host_threads *threads);

/* Spins briefly without the lock, if a processor is free for that, and tells whether the counter has changed. */
bool kn_host_threads_spin(kn_host_threads *threads, const atomic_uint *counter);

/* Parks a worker until it is wanted, or the pool stops. */
void kn_host_threads_sleep(kn_host_threads *threads);

#endif
