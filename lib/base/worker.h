/* A thread that starts with its first job, and looks after a list of them. */
#ifndef KN_BASE_WORKER_H
#define KN_BASE_WORKER_H

#include "base/error.h"
#include "base/list.h"
#include "os/os.h"

typedef struct kn_job kn_job;
struct kn_job {
    kn_link link;
    /* True once the job is done and has freed itself. Otherwise it is run again a little later. */
    bool (*run)(kn_job *job);
};

typedef struct kn_worker {
    kn_mutex lock;
    kn_condition changed;
    kn_thread thread;
    bool started;
    bool stopping;
    kn_link jobs;
} kn_worker;

void kn_worker_init(kn_worker *worker);
kiln_status kn_worker_add(kn_worker *worker, kn_job *job);

/* For a long job, to end early. */
bool kn_worker_is_stopping(kn_worker *worker);

/* Waits until every job is done. Adding one afterwards gives KILN_ERR_CANCELLED. */
void kn_worker_stop(kn_worker *worker);
void kn_worker_destroy(kn_worker *worker);

#endif
