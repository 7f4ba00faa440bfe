/* Reporting the progress of a training, whose parts each get a range of the whole. */
#ifndef KN_SVM_SOLVER_PROGRESS_H
#define KN_SVM_SOLVER_PROGRESS_H

#include "base/arith.h"
#include "base/error.h"

typedef struct kn_progress_sink {
    const char *op;
    kiln_progress_fn callback; /* It may be NULL. */
    void *user;
    double done; /* What the callback is told never goes back. */
} kn_progress_sink;

/* A range within 0 to 1. */
typedef struct kn_progress {
    kn_progress_sink *sink;
    double from;
    double to;
} kn_progress;

/* Cuts a range into `count` equal parts, and gives those from `first` up to `end`. */
static inline kn_progress kn_progress_part(kn_progress whole, uint64_t first, uint64_t end, uint64_t count)
{
    double step = (whole.to - whole.from) / (double)count;
    return (kn_progress){whole.sink, whole.from + step * (double)first, whole.from + step * (double)end};
}

/* Reports that this share of the range is done, and fails if the callback cancels. */
static inline kiln_status kn_progress_report(kn_progress progress, double share)
{
    kn_progress_sink *sink = progress.sink;
    sink->done = KN_MIN(KN_MAX(sink->done, progress.from + (progress.to - progress.from) * share), 1);
    return kn_report_progress(sink->op, sink->callback, sink->user, sink->done);
}

/* This is kn_progress_report in the form of a kiln_progress_fn, whose user data is a kn_progress. */
static inline bool kn_progress_callback(void *progress, double share)
{
    return kn_progress_report(*(kn_progress *)progress, share) == KILN_OK;
}

#endif
