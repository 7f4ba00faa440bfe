/* The problems that are on a device at one time: putting them there, and reading their solutions. */
#ifndef KN_SVM_SOLVER_WAVE_H
#define KN_SVM_SOLVER_WAVE_H

#include "svm/solver/engine.h"

typedef struct kn_wave {
    kn_engine *engine;
    kn_problem **problems;
    uint32_t count;
    uint32_t variable_count;
    uint32_t sum_count;

    kiln_buffer *states;
    kiln_buffer *variables;
    kiln_buffer *flags;
    kiln_buffer *sums;
    /* For each problem: its working set, the points of that, and the changes that a round made. */
    kiln_buffer *sets;
    kiln_buffer *members;
    kiln_buffer *member_counts;
    kiln_buffer *lists;
    kiln_buffer *terms;

    svm_problem *placed;      /* as they were uploaded: no index that comes from the device is followed on the host */
    svm_problem *host_states; /* as they were last read */
} kn_wave;

/* Takes up to `count` problems; wave->count says how many. Release the wave whether or not this succeeds. */
kiln_status kn_wave_begin(kn_wave *wave, kn_engine *engine, kn_problem **problems, uint32_t count);
void kn_wave_release(kn_wave *wave);

/* Also sets each problem's gap, its iterations, and whether it has converged. */
kiln_status kn_wave_read_states(kn_wave *wave);

/* Sets each problem's alphas and its sums. */
kiln_status kn_wave_read_solution(const kn_wave *wave);

#endif
