/* The launches of one round of the solver. All of the solving happens on the device. */
#ifndef KN_SVM_SOLVER_ROUND_H
#define KN_SVM_SOLVER_ROUND_H

#include "svm/solver/wave.h"

/* Chooses each problem's working set, solves it, and brings the sums up to date. */
kiln_status kn_queue_round(const kn_wave *wave);

/* A round that only adds some of the pending changes to the sums. Says whether there were any. */
kiln_status kn_queue_pending(const kn_wave *wave, bool *any);

#endif
