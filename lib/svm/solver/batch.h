/* A batch is the problems that are on a device at one time, and that advance there together in rounds. */
#ifndef KN_SVM_SOLVER_BATCH_H
#define KN_SVM_SOLVER_BATCH_H

#include "svm/solver/device_solver.h"

typedef struct kn_problem_batch {
    kn_device_solver *solver; /* Its matrix and its cache have been planned for these problems. */
    const kn_svm_device *device;
    kn_problem **problems;
    uint32_t count;
    uint32_t variable_count;
    uint32_t sum_count;

    kiln_buffer *states;
    kiln_buffer *variables;
    kiln_buffer *flags;
    kiln_buffer *sums;
    /* For each problem, these hold its working set, the points of that, and the changes that a round made. */
    kiln_buffer *working_sets;
    kiln_buffer *working_points;
    kiln_buffer *working_counts;
    kiln_buffer *lists;
    kiln_buffer *terms;
    /* Only the gpu family has these: what the scan has found, and the requests for the tiles if those are computed. */
    kiln_buffer *findings;
    kiln_buffer *members;

    svm_problem *uploaded; /* The host follows these indices, and never one that comes from the device. */
    svm_problem *latest;   /* The states as they were last read. */
    uint64_t most_steps;   /* The greatest sum so far of the problems' iterations, each within its limit. */
    uint32_t idle_reads;   /* The reads of the states since that sum last grew. */
} kn_problem_batch;

static inline uint64_t kn_working_positions(const kn_problem_batch *batch)
{
    return (uint64_t)batch->count * batch->solver->config.working_set_size;
}

/* Gives one problem's share of `findings`. */
static inline size_t kn_findings_bytes(const kn_device_solver *solver)
{
    return ((size_t)solver->scanners << solver->config.separate_sides) * SVM_SCAN_PLANES * 2 * sizeof(float);
}

/* Uploads the problems. Release the batch whether or not this succeeds. */
kiln_status kn_batch_init(kn_problem_batch *batch, kn_device_solver *solver, kn_problem **problems, uint32_t count);
void kn_batch_release(kn_problem_batch *batch);

/* Reads the states, and sets each problem's gap, its iterations, and whether it has converged. It fails if the
 * device keeps a problem running that makes no progress. */
kiln_status kn_batch_read_states(kn_problem_batch *batch);

/* Reads each problem's alphas and sums. */
kiln_status kn_batch_read_solutions(const kn_problem_batch *batch);

#endif
