/* One problem on the host, with kernel values in double or wider. These functions compute its exact sums, verify the
 * device's solution, and take over where the device's floats are not enough. */
#ifndef KN_SVM_SOLVER_HOST_PROBLEM_H
#define KN_SVM_SOLVER_HOST_PROBLEM_H

#include "svm/solver/progress.h"
#include "svm/solver/solution.h"

/* The points of a problem are numbered through its one or two blocks. */
typedef struct kn_host_problem {
    kn_problem *problem;
    const kn_training_set *set;
    const kiln_svm_params *params;
    kn_exact_kernel exact;
    uint32_t point_count;
    kn_progress progress; /* The range is empty, since work on the host can be cancelled but has no share. */
    size_t threads;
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

/* Lists the support vectors in the order of their points. The caller frees `vectors` in any case. */
kiln_status kn_list_support(kn_support *support, const kn_host_problem *host);

/* Computes the exact sums at these points, or at the first `count` points if `points` is NULL. */
kiln_status kn_exact_sums(double *sums, const kn_host_problem *host, kn_support support, const uint32_t *points,
                          uint32_t count);

/* Replaces all the problem's sums with exact ones. */
kiln_status kn_refresh_sums(const kn_host_problem *host);

/* Gives the typical size of a decision value: a classifier's margin, or how far the targets or the sums vary. */
double kn_decision_scale(const kn_host_problem *host);

/* host_solver.c */

/* Continues from the problem's alphas, and leaves its sums exact. A stall is no failure here. */
kiln_status kn_solve_on_host(const kn_host_problem *host);

/* verify.c */

/* Checks the device's solutions of these problems against exact kernel values, and solves on the host those that fail.
 * The problems belong to solutions like this one. A fold gives only predictions, so it may be less exact. */
kiln_status kn_verify(kn_problem *const *problems, size_t count, const kn_solution *like, const kiln_svm_params *params,
                      kn_progress progress, size_t threads);

#endif
