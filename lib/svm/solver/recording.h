/* Reporting the course of a training to the caller's recorder. */
#ifndef KN_SVM_SOLVER_RECORDING_H
#define KN_SVM_SOLVER_RECORDING_H

#include "svm/solver/wave.h"

/* Start from {0} and the recorder. */
typedef struct kn_recording {
    kiln_recorder *recorder; /* or NULL */
    int64_t round;
} kn_recording;

/* A round finds the gap before it moves anything, so the objective that belongs to it is taken first. */
kiln_status kn_recording_before_round(kn_wave *wave, const kn_training_set *set);

/* Of the problems that have begun. */
kiln_status kn_recording_after_round(kn_recording *recording, kn_problem *const *problems, size_t count);

#endif
