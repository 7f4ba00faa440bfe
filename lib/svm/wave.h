/* The problems that the solver has on the device at one time: putting them there, and reading their solutions. */
#ifndef KN_SVM_WAVE_H
#define KN_SVM_WAVE_H

#include "svm/solver.h"

typedef struct kn_wave {
    const kn_svm_device *device;
    kn_provider *provider;
    kn_problem *problems;
    kn_round round;
    uint32_t variable_count;
    uint32_t sum_count;

    kiln_buffer *states;
    kiln_buffer *variables;
    kiln_buffer *targets;
    kiln_buffer *places;
    kiln_buffer *flags;
    kiln_buffer *sets;

    svm_problem *host_states;
    svm_variable *host_variables;
    uint32_t *host_places;
    unsigned char *host_flags;
} kn_wave;

/* Takes up to `count` problems; round.problems says how many. Release the wave whether or not this succeeds. */
kiln_status kn_wave_begin(kn_wave *wave, const kn_svm_device *device, kn_provider *provider, kn_problem *problems,
                          uint32_t count);
void kn_wave_release(kn_wave *wave);

kiln_status kn_wave_read_states(kn_wave *wave);

/* Sets each problem's alphas and fit. */
kiln_status kn_wave_read_solution(kn_wave *wave);

#endif
