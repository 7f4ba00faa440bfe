/* Sharing the items of some work among threads, while the calling thread reports progress and can cancel. Each worker
 * takes a chunk of items whenever it is free, so a slow worker takes fewer. */
#ifndef KN_BASE_SCHEDULER_H
#define KN_BASE_SCHEDULER_H

#include "base/error.h"

/* The consecutive items that one worker has taken. */
typedef struct kn_chunk {
    size_t worker;
    uint64_t first;
    uint64_t count;
} kn_chunk;

/* A kiln_progress_fn that takes a running kn_chunk, and the share of it that is done. It gives false when the chunk
 * should be abandoned, because the work has ended or another worker has finished the same chunk. */
bool kn_chunk_report(void *chunk, double done);

/* Works like kn_chunk_report, for a chunk that cannot tell how much of it is done. */
bool kn_chunk_proceeds(void *chunk);

typedef struct kn_work {
    const char *op;
    uint64_t items;
    uint64_t period; /* No chunk crosses a multiple of this. */
    kiln_status (*run)(void *user, kn_chunk *chunk);
    /* Work that has these two may be run again: after its worker has failed, or speculatively beside a far slower
     * worker. So `run` changes only the worker's own state. `begin` copies the input there, and `commit` copies the
     * results back, once for each item. Both are called under the scheduler's lock. */
    kiln_status (*begin)(void *user, const kn_chunk *chunk);
    void (*commit)(void *user, const kn_chunk *chunk);
    void *user;
    kiln_progress_fn progress; /* It runs on the calling thread, never goes back, and may be NULL. */
    void *progress_user;
} kn_work;

typedef struct kn_scheduler {
    size_t workers;
    bool may_run_inline; /* A lone worker runs on the calling thread, so its chunks must report often. */
    /* NULL, or a flag for each worker. A worker whose failure may be its own is then retired, unless it is the last.
     * `on_retire` is called with that failure as the thread's message. */
    bool *retired;
    void (*on_retire)(void *user, size_t worker);
    void *user;
} kn_scheduler;

/* Waits until every item is done. Any failure that does not retire a worker ends the work. */
kiln_status kn_schedule(const kn_scheduler *scheduler, const kn_work *work);

#define KN_THREADS_AUTO ((size_t)-1)

/* Independent tasks, each of which is scheduled as a chunk of one item. */
typedef struct kn_tasks {
    const char *op;
    size_t count;
    size_t threads;
    kiln_status (*run)(void *user, size_t index, kn_chunk *chunk);
    void *user;
    kiln_progress_fn progress;
    void *progress_user;
} kn_tasks;

/* A task that fails stops no other. The status is that of the failed task with the lowest index, and the message has a
 * line or more for each failure. */
kiln_status kn_run_tasks(const kn_tasks *tasks);

#endif
