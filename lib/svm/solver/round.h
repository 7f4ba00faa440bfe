/* The launches of one round of a batch. */
#ifndef KN_SVM_SOLVER_ROUND_H
#define KN_SVM_SOLVER_ROUND_H

#include "svm/solver/batch.h"

/* Queues a round, which selects each problem's working set, solves it, and updates the gradient. */
kiln_status kn_batch_queue_round(const kn_problem_batch *batch);

/* Queues a round that only adds some of the problems' pending changes to their sums. */
kiln_status kn_batch_queue_pending(const kn_problem_batch *batch);

/* Gives about how many multiply-adds take as long as one of the batch's first rounds, in the gpu family. */
double kn_batch_round_cost(const kn_problem_batch *batch);

#endif
