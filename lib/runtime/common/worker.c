#include "runtime/common/worker.h"

static const double pause_seconds = 0.0005;

void kn_worker_init(kn_worker *worker)
{
    *worker = (kn_worker){0};
    kn_mutex_init(&worker->lock);
    kn_condition_init(&worker->changed);
    kn_list_init(&worker->jobs);
}

/* Moves the new jobs to the thread's own list, and waits if it has none. It returns false when the thread should
 * end. */
static bool collect(kn_worker *worker, kn_link *own)
{
    kn_lock(&worker->lock);
    while (!kn_list_first(own) && !kn_list_first(&worker->jobs) && !worker->stopping)
        kn_condition_wait(&worker->changed, &worker->lock);
    for (kn_link *job = kn_list_first(&worker->jobs); job; job = kn_list_first(&worker->jobs)) {
        kn_list_remove(job);
        kn_list_append(own, job);
    }
    kn_unlock(&worker->lock);
    return kn_list_first(own) != NULL;
}

static void *work(void *worker)
{
    kn_link own;
    kn_list_init(&own);
    while (collect(worker, &own)) {
        const kn_link *last = own.previous;
        for (bool is_last = false; !is_last;) {
            kn_job *job = kn_list_first(&own);
            is_last = &job->link == last;
            kn_list_remove(&job->link);
            if (!job->run(job))
                kn_list_append(&own, &job->link);
        }
        if (kn_list_first(&own))
            kn_sleep(pause_seconds);
    }
    return NULL;
}

kiln_status kn_worker_add(kn_worker *worker, kn_job *job)
{
    kn_lock(&worker->lock);
    kiln_status status = KILN_OK;
    if (worker->stopping)
        status = KN_FAIL(KILN_ERR_CANCELLED, "the context is closing");
    else if (!worker->started && kn_thread_start(&worker->thread, work, worker) != 0)
        status = KN_FAIL(KILN_ERR_OUT_OF_MEMORY, "out of host memory: cannot start a thread");
    if (status == KILN_OK) {
        worker->started = true;
        kn_list_append(&worker->jobs, &job->link);
        kn_condition_wake(&worker->changed);
    }
    kn_unlock(&worker->lock);
    return status;
}

bool kn_worker_is_stopping(kn_worker *worker)
{
    kn_lock(&worker->lock);
    bool stopping = worker->stopping;
    kn_unlock(&worker->lock);
    return stopping;
}

void kn_worker_stop(kn_worker *worker)
{
    kn_lock(&worker->lock);
    worker->stopping = true;
    kn_condition_wake(&worker->changed);
    kn_unlock(&worker->lock);
    if (worker->started)
        kn_thread_join(worker->thread);
}

void kn_worker_destroy(kn_worker *worker)
{
    kn_condition_destroy(&worker->changed);
    kn_mutex_destroy(&worker->lock);
}
