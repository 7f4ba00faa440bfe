/* One problem on the host, with kernel values in double or wider: its exact sums, and the solver that takes over where
 * the device's floats are not enough. */
#ifndef KN_SVM_SOLVER_HOST_PROBLEM_H
#define KN_SVM_SOLVER_HOST_PROBLEM_H

#include "svm/solver/problem.h"
#include "svm/solver/training_set.h"

/* The points of a problem are numbered through its one or two blocks. */
typedef struct kn_host_problem {
    const char *op;
    kn_problem *problem;
    const kn_training_set *set;
    const kiln_svm_params *params;
    kn_exact_kernel exact;
    uint32_t point_count;
    kiln_progress_fn proceed;
    void *proceed_user;
} kn_host_problem;

/* host_problem.c */

uint32_t kn_host_row(const kn_host_problem *host, uint32_t point);
double kn_host_beta(const kn_host_problem *host, uint32_t point);
double *kn_host_sum(const kn_host_problem *host, uint32_t point);

/* A point whose beta is not zero. */
typedef struct kn_support_vector {
    double beta;
    uint32_t point;
    uint32_t row;
} kn_support_vector;

typedef struct kn_support {
    kn_support_vector *vectors;
    uint32_t count;
} kn_support;

/* They are in the order of their points. The caller frees `vectors` in any case. */
kiln_status kn_list_support(kn_support *support, const kn_host_problem *host);

/* Computes what these points' sums should be. With NULL they are the first `count` points. */
kiln_status kn_exact_sums(double *sums, const kn_host_problem *host, kn_support support, const uint32_t *points,
                          uint32_t count);

/* Puts such sums in the place of all the problem's own. */
kiln_status kn_refresh_sums(const kn_host_problem *host);

/* The size of a decision value that matters: a classifier's margin, or how far the targets or the sums vary. */
double kn_decision_scale(const kn_host_problem *host);

/* host_solver.c */

/* Goes on from the problem's alphas, and leaves its sums exact. To stall is no failure here. */
kiln_status kn_solve_on_host(const kn_host_problem *host);

#endif
