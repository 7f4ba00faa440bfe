#include "base/parallel.h"

#include "base/arith.h"
#include "base/memory.h"
#include "os/os.h"

#include <string.h>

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
    double start = kn_now();
    for (size_t done = 0; done < tasks->count;) {
        kiln_status status =
            kn_report_progress(tasks->op, tasks->progress, tasks->progress_user, (double)done / (double)tasks->count);
        /* A short job is not kept waiting for long. */
        kn_sleep(KN_MIN((kn_now() - start) / 16 + 1e-4, REPORT_SECONDS));
        kn_lock(&batch->lock);
        done = batch->done;
        batch->cancelled = status != KILN_OK;
        kn_unlock(&batch->lock);
        KILN_TRY(status);
    }
    return kn_report_progress(tasks->op, tasks->progress, tasks->progress_user, 1);
}

/* Each failure gets a share of the message, in whole lines where it can. */
static kiln_status gather_failures(const kn_batch *batch)
{
    static const char cut_short[] = "\n...";
    const outcome *end = batch->outcomes + batch->tasks->count;
    size_t left = 0;
    for (const outcome *task = batch->outcomes; task < end; task++)
        left += task->status != KILN_OK;
    kiln_status first = KILN_OK;
    for (const outcome *task = batch->outcomes; task < end && left > 0; task++) {
        if (task->status == KILN_OK)
            continue;
        const char *before = first == KILN_OK ? "" : kiln_last_error();
        const char *message = task->message ? task->message : kiln_status_name(task->status);
        size_t room = (KN_MESSAGE_BYTES - strlen(before)) / left--;
        size_t share = KN_MAX(room, 2 * sizeof cut_short) - sizeof cut_short - 1;
        size_t length = KN_MIN(strlen(message), share);
        while (message[length] && message[length] != '\n' && memchr(message, '\n', length))
            length--;
        kn_set_error("%s%s%.*s%s", before, *before ? "\n" : "", (int)length, message, message[length] ? cut_short : "");
        first = first == KILN_OK ? task->status : first;
    }
    return first;
}

kiln_status kn_run_tasks(const kn_tasks *tasks)
{
    if (tasks->threads == 0)
        return KN_INVALID("%s: jobs is 0; it must be at least 1", tasks->op);
    kn_batch batch = {.tasks = tasks};
    KILN_TRY(KN_NEW(batch.outcomes, tasks->count));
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
