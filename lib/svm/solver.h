/* The solver, for a batch of problems of the form
 *
 *     minimise 1/2 sum_ij alpha_i alpha_j sign_i sign_j K(row_i, row_j) + sum_i linear_i alpha_i
 *     with 0 <= alpha_i <= bound_i, and sum_i sign_i alpha_i as it is at the start.
 *
 * It knows nothing of classes or kernels: K comes from a provider. */
#ifndef KN_SVM_SOLVER_H
#define KN_SVM_SOLVER_H

#include "svm/device.h"

typedef struct kn_variable {
    uint32_t row; /* as the provider numbers them; variables may share one */
    int32_t sign; /* 1 or -1 */
    double linear;
    double bound;
    double alpha; /* the start, and then the solution */
} kn_variable;

typedef struct kn_problem {
    kn_variable *variables;
    uint32_t count;
    kiln_svm_fit fit; /* the result */
} kn_problem;

/* What passes between the solver and the provider in each round of a wave: the problems that are solved together. */
typedef struct kn_round {
    uint32_t problems;
    kiln_buffer *active;  /* for each problem: whether it takes part */
    kiln_buffer *members; /* for each problem, set_size rows; SVM_NONE is a hole */
    kiln_buffer *tiles;   /* for each problem, K(members, members); the rows of holes are not read */
    kiln_buffer *lists;   /* for each problem, the changes that it made; they are of members only */
    kiln_buffer *terms;
    kiln_buffer *sums; /* K beta, in the provider's layout */
} kn_round;

/* A provider of kernel values. An implementation has this as its first member. */
typedef struct kn_provider kn_provider;
struct kn_provider {
    uint32_t set_size; /* the working set that suits it */

    /* Starts a wave of as many of the first `*count` problems as it can, and at least one, and sets `*count`. */
    kiln_status (*begin_wave)(kn_provider *provider, const kn_problem *problems, uint32_t *count, uint32_t *sum_count);
    /* Where in the sums a problem of this wave has a row. */
    uint32_t (*place_of)(const kn_provider *provider, uint32_t problem, uint32_t row);
    /* Queues the work that fills the tiles. */
    kiln_status (*fill_tiles)(kn_provider *provider, const kn_round *round);
    /* Queues the work that adds the lists to the sums. It follows fill_tiles. */
    kiln_status (*add_changes)(kn_provider *provider, const kn_round *round);
};

typedef struct kn_solver_params {
    double eps;
    kiln_progress_fn progress;
    void *progress_user;
    double progress_from; /* the part of the whole job that this batch is */
    double progress_to;
} kn_solver_params;

/* A problem that stalls is no failure here: its fit says so. */
kiln_status kn_solve(const kn_svm_device *device, kn_provider *provider, kn_problem *problems, size_t count,
                     const kn_solver_params *params);

#endif
