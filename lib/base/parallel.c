#include "base/parallel.h"

#include "base/arith.h"
#include "base/memory.h"
#include "os/os.h"

enum {
    MAX_THREADS = 64,
    MAX_AUTO_THREADS = 8 /* a compiler takes some hundred megabytes */
};

#define REPORT_SECONDS 0.02

typedef struct outcome {
    kiln_status status;
    char *message;
} outcome;

struct kn_batch {
    const kn_tasks *tasks;
    outcome *outcomes;
    kn_mutex lock; /* for the rest */
    size_t taken;
    size_t done;
    bool cancelled;
};

bool kn_batch_proceeds(void *batch)
{
    kn_batch *state = batch;
    kn_lock(&state->lock);
    bool cancelled = state->cancelled;
    kn_unlock(&state->lock);
    return !cancelled;
}

static void *work(void *user)
{
    kn_batch *batch = user;
    kn_lock(&batch->lock);
    while (batch->taken < batch->tasks->count && !batch->cancelled) {
        size_t index = batch->taken++;
        kn_unlock(&batch->lock);
        kiln_status status = batch->tasks->run(batch->tasks->user, index, batch);
        batch->outcomes[index] = (outcome){status, status == KILN_OK ? NULL : kn_format("%s", kiln_last_error())};
        kn_lock(&batch->lock);
        batch->done++;
    }
    kn_unlock(&batch->lock);
    return NULL;
}

static kiln_status watch(kn_batch *batch)
{
    const kn_tasks *tasks = batch->tasks;
    for (size_t done = 0; done < tasks->count;) {
        kiln_status status =
            kn_report_progress(tasks->op, tasks->progress, tasks->progress_user, (double)done / (double)tasks->count);
        kn_sleep(REPORT_SECONDS);
        kn_lock(&batch->lock);
        done = batch->done;
        batch->cancelled = status != KILN_OK;
        kn_unlock(&batch->lock);
        KN_TRY(status);
    }
    return kn_report_progress(tasks->op, tasks->progress, tasks->progress_user, 1);
}

static kiln_status gather_failures(const kn_batch *batch)
{
    kiln_status first = KILN_OK;
    for (const outcome *task = batch->outcomes; task < batch->outcomes + batch->tasks->count; task++) {
        if (task->status == KILN_OK)
            continue;
        kn_set_error("%s%s%s", first == KILN_OK ? "" : kiln_last_error(), first == KILN_OK ? "" : "\n",
                     task->message ? task->message : kiln_status_name(task->status));
        first = first == KILN_OK ? task->status : first;
    }
    return first;
}

kiln_status kn_run_tasks(const kn_tasks *tasks)
{
    if (tasks->threads == 0)
        return KN_INVALID("%s: jobs is 0; it must be at least 1", tasks->op);
    kn_batch batch = {.tasks = tasks};
    KN_TRY(KN_NEW(batch.outcomes, tasks->count));
    kn_mutex_init(&batch.lock);
    size_t wanted = tasks->threads == KN_THREADS_AUTO ? KN_MIN(kn_processor_count(), MAX_AUTO_THREADS) : tasks->threads;
    kn_thread threads[MAX_THREADS];
    size_t started = 0;
    while (started < KN_MIN(KN_MIN(wanted, tasks->count), MAX_THREADS) &&
           kn_thread_start(&threads[started], work, &batch) == 0)
        started++;
    kiln_status status = started > 0 || tasks->count == 0
                             ? watch(&batch)
                             : KN_FAIL(KILN_ERR_OUT_OF_MEMORY, "out of host memory: cannot start a thread");
    while (started > 0)
        kn_thread_join(threads[--started]);
    if (status == KILN_OK)
        status = gather_failures(&batch);
    for (size_t i = 0; i < tasks->count; i++)
        free(batch.outcomes[i].message);
    free(batch.outcomes);
    kn_mutex_destroy(&batch.lock);
    return status;
}
