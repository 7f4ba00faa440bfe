/* Rounds of work for a driver's process to be disturbed in. */
#ifndef KILN_TEST_ISOLATION_WORKLOADS_H
#define KILN_TEST_ISOLATION_WORKLOADS_H

#include "support/check.h"

typedef enum workload {
    SMALL_TRANSFERS,
    LARGE_TRANSFERS,
    ASYNC_TRANSFERS,
    MAPS,
    IMAGES,
    OPS,
    BUILDS,
    SVM
} workload;

/* A round makes its inputs from the salt, and frees all that it makes. If a call gives KILN_OK with a wrong output, the
 * round gives KILN_ERR_MISMATCH. Any thread may run one, on a queue of its own. */
kiln_status run_round(workload work, kiln_queue *queue, uint32_t salt);

/* Trains the SVM that later rounds must equal, fills Kiln's cache, and calls use_own_pocl_cache. */
void prepare_workloads(void);

#endif
