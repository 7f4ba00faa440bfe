/* Sharing the items of a job among the queues of a call. Each queue has a thread, and takes a run of items whenever it
 * is free, so a slow device takes fewer. A queue that fails is retired, and another does its items again. */
#ifndef KN_SVM_SOLVER_CREW_H
#define KN_SVM_SOLVER_CREW_H

#include "base/error.h"

#include <kiln/svm.h>

typedef struct kn_member {
    kiln_queue *queue;
    bool retired; /* for the rest of the call */
} kn_member;

typedef struct kn_crew {
    const char *op;
    kn_member *members; /* the call's own queue, and then the params' others */
    size_t count;
} kn_crew;

/* Release the crew whether or not this succeeds. */
kiln_status kn_crew_init(kn_crew *crew, const char *op, kiln_queue *queue, const kiln_svm_params *params);
void kn_crew_release(kn_crew *crew);

/* One member's run of items. */
typedef struct kn_turn {
    size_t member;
    uint64_t first;
    uint64_t count;
    kiln_progress_fn progress; /* of this turn alone; it also cancels a turn that another member has finished */
    void *progress_user;
} kn_turn;

/* A turn may fail midway, or be run by two members at once. So `run` works on what its member alone has; `begin` copies
 * the input there, and `commit` copies the results back, once for each item. No two of those run at one time. */
typedef struct kn_shared_job {
    uint64_t items;
    uint64_t period; /* no turn goes past a multiple of this */
    kiln_status (*begin)(void *user, const kn_turn *turn);
    kiln_status (*run)(void *user, const kn_turn *turn);
    void (*commit)(void *user, const kn_turn *turn);
    void *user;
    kiln_progress_fn progress; /* runs on the calling thread; may be NULL */
    void *progress_user;
} kn_shared_job;

/* A crew of one starts no thread, and takes a whole period a turn. */
kiln_status kn_crew_work(kn_crew *crew, const kn_shared_job *job);

#endif
