/* The statistics of many tensors, in few launches and one read. */
#ifndef KN_OPS_STATS_MANY_H
#define KN_OPS_STATS_MANY_H

#include "ops/common/kernels.h"

#include <kiln/stats.h>

extern const kn_builtin kn_stats_program;

typedef union kn_stats_cell {
    double number; /* A summary has numbers. */
    int64_t count; /* A histogram has counts. */
} kn_stats_cell;

typedef struct kn_stats_request {
    const kiln_tensor *tensor;
    unsigned flags; /* These are the flags of kiln_stats. */
    uint32_t bins;  /* 0 asks for no histogram. */
} kn_stats_request;

static inline size_t kn_stats_cell_count(const kn_stats_request *request)
{
    return KILN_SUMMARY_LENGTH + request->bins;
}

/* Queues what kiln_stats would give, and its copy to the host. After the next wait, the cells hold each request's
 * summary followed by its counts. */
kiln_status kn_stats_of_many(kiln_queue *queue, kn_stats_cell *cells, const kn_stats_request *requests, size_t count);

#endif
