/* A worker is a thread that runs a list of jobs. It starts when it gets its first job. */
#ifndef KN_RUNTIME_COMMON_WORKER_H
#define KN_RUNTIME_COMMON_WORKER_H

#include "base/error.h"
#include "os/os.h"
#include "runtime/common/list.h"

typedef struct kn_job kn_job;
struct kn_job {
    kn_link link;
    /* Returns true once the job is done and has freed itself. Otherwise the job runs again a little later. */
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

/* A long job polls this, so that it can end early. */
bool kn_worker_is_stopping(kn_worker *worker);

/* Waits until every job is done. Adding one afterwards gives KILN_ERR_CANCELLED. */
void kn_worker_stop(kn_worker *worker);
void kn_worker_destroy(kn_worker *worker);

#endif
