/* Long tasks shared out among threads, while the calling thread reports progress. */
#ifndef KN_BASE_PARALLEL_H
#define KN_BASE_PARALLEL_H

#include "base/error.h"

#define KN_THREADS_AUTO ((size_t)-1)

typedef struct kn_batch kn_batch;

typedef struct kn_tasks {
    const char *op;
    size_t count;
    size_t threads;
    kiln_status (*run)(void *user, size_t index, kn_batch *batch);
    void *user;
    kiln_progress_fn progress;
    void *progress_user;
} kn_tasks;

/* A task that fails stops no other. The status is that of the first to fail by index, and the message has a line or
 * more for each. */
kiln_status kn_run_tasks(const kn_tasks *tasks);

/* For a task to ask now and then; false once the progress callback has cancelled. It takes a kn_batch. */
bool kn_batch_proceeds(void *batch);

#endif
