#include "runtime/host/threads.h"

#include "base/arith.h"
#include "runtime/host/pool.h"

#include <stdlib.h>

enum {
    LOCK_TRIES = 64,     /* The lock is held for far less time than it takes to sleep on it. */
    MOST_WAKES = 4,      /* A worker that finds work wakes more, so no thread makes many system calls. */
    SPINS_PER_CLOCK = 16 /* This many take under a microsecond. */
};

/* This is about what it takes to wake a thread. */
static const double spin_seconds = 40e-6;

struct kn_host_worker {
    kn_host_worker *next;
    kn_thread thread;
};

void kn_host_threads_init(kn_host_threads *threads, unsigned limit, unsigned most_workers, void *(*serve)(void *),
                          void *user)
{
    *threads = (kn_host_threads){.limit = limit, .most_workers = most_workers, .serve = serve, .user = user};
    kn_affinity_get(&threads->affinity);
    kn_mutex_init(&threads->lock);
    kn_condition_init(&threads->worker_wakes);
}

void kn_host_threads_end(kn_host_threads *threads)
{
    kn_lock(&threads->lock);
    threads->is_stopping = true;
    kn_condition_wake(&threads->worker_wakes);
    kn_unlock(&threads->lock);
    for (kn_host_worker *worker = threads->workers, *next = NULL; worker; worker = next) {
        next = worker->next;
        kn_thread_join(worker->thread);
        free(worker);
    }
    kn_condition_destroy(&threads->worker_wakes);
    kn_mutex_destroy(&threads->lock);
}

void kn_host_threads_lock(kn_host_threads *threads)
{
    for (unsigned i = 0; i < LOCK_TRIES && threads->limit > 1; i++) {
        if (kn_try_lock(&threads->lock))
            return;
        kn_processor_relax();
    }
    kn_lock(&threads->lock);
}

static void *run_worker(void *user)
{
    const kn_host_threads *threads = user;
    kn_affinity_set(&threads->affinity);
    return threads->serve(threads->user);
}

/* Once the system has refused a thread, only a pool that has none asks again. */
static bool start_worker(kn_host_threads *threads)
{
    if (threads->worker_count == threads->most_workers)
        return false;
    kn_host_worker *worker = malloc(sizeof *worker);
    if (!worker || kn_thread_start_with_stack(&worker->thread, KN_HOST_STACK_BYTES, run_worker, threads) != 0) {
        free(worker);
        if (threads->worker_count > 0)
            threads->most_workers = threads->worker_count;
        return false;
    }
    worker->next = threads->workers;
    threads->workers = worker;
    threads->worker_count++;
    threads->searching++;
    return true;
}

/* One call never fills every processor, since the caller may be about to wait, and so to work. */
void kn_host_threads_wake(kn_host_threads *threads, unsigned wanted)
{
    unsigned most = KN_MIN(KN_MAX(threads->limit - 1, 1), MOST_WAKES);
    for (unsigned i = 0; i < most && threads->searching < wanted; i++) {
        if (threads->sleeping > 0) {
            threads->sleeping--;
            threads->searching++;
            threads->wake_ups++;
            kn_condition_wake_one(&threads->worker_wakes);
        } else if (!start_worker(threads)) {
            return;
        }
    }
}

bool kn_host_threads_have_worker(kn_host_threads *threads)
{
    return threads->worker_count > 0 || start_worker(threads);
}

bool kn_host_threads_spin(kn_host_threads *threads, const atomic_uint *counter)
{
    if (threads->limit == 1 || threads->running + threads->spinning >= threads->limit)
        return false;
    unsigned before = *counter;
    threads->spinning++;
    threads->searching++;
    kn_unlock(&threads->lock);
    for (double end = kn_now() + spin_seconds; *counter == before && kn_now() < end;)
        for (unsigned i = 0; i < SPINS_PER_CLOCK && *counter == before; i++)
            kn_processor_relax();
    kn_host_threads_lock(threads);
    threads->searching--;
    threads->spinning--;
    return *counter != before;
}

void kn_host_threads_sleep(kn_host_threads *threads)
{
    threads->sleeping++;
    while (threads->wake_ups == 0 && !threads->is_stopping)
        kn_condition_wait(&threads->worker_wakes, &threads->lock);
    if (threads->wake_ups > 0) {
        threads->wake_ups--;
        threads->searching--;
    }
}
