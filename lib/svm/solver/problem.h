/* The dual problem that every type of SVM comes down to:
 *
 *     maximise sum_i (target_i + linear_term_i) beta_i - 1/2 sum_ij beta_i beta_j K(i, j)
 *
 * Each of two sides has a variable for every point of a block, with 0 <= alpha <= cost * weight. On the first side
 * beta = alpha, and on the second beta = -alpha. The equality constraint keeps the sum of all betas as it starts. With
 * separate sides, each side has a constraint of its own. */
#ifndef KN_SVM_SOLVER_PROBLEM_H
#define KN_SVM_SOLVER_PROBLEM_H

#include "svm/kernel/exact.h"

typedef struct kn_side {
    uint32_t block;
    uint32_t first; /* The block's first point. */
    uint32_t count;
    double linear_term;
    double cost;
    const double *weights;
    double *alphas; /* These hold the start, and then the solution. */
    /* These two arrays are indexed by point, so two sides of one block share them. */
    double *sums;    /* K beta - target. The gradient is the linear term less this. */
    double *pending; /* The change of beta that the sums do not include yet. */
} kn_side;

typedef struct kn_problem {
    kn_side sides[2];
    bool has_pending;
    bool converged;
    double growth; /* The factor that the sums have been multiplied by, or 0. */
    double gap;
    double scale;               /* The typical size of a decision value, once the problem is verified. */
    kn_float_error float_error; /* This is the error on the device that solved the problem. */
    double objective;           /* For a recorder, the objective before the latest round. */
    uint64_t iterations;        /* The device's solver and the host's both count here. */
    uint64_t max_iterations;    /* This is UINT64_MAX if the caller has set no limit. */
} kn_problem;

static inline bool kn_is_out_of_iterations(const kn_problem *problem)
{
    return problem->iterations >= problem->max_iterations;
}

static inline double kn_sign_of(unsigned side)
{
    return side ? -1 : 1;
}

static inline double kn_bound_of(const kn_side *side, uint32_t i)
{
    return side->cost * side->weights[i];
}

/* Gives 1 if the two sides have the same block, and otherwise 2. */
static inline unsigned kn_block_count(const kn_problem *problem)
{
    return problem->sides[0].block == problem->sides[1].block ? 1 : 2;
}

static inline uint32_t kn_variable_count(const kn_problem *problem)
{
    return problem->sides[0].count + problem->sides[1].count;
}

/* Gives the beta at a point of that side's block, summed over both sides if they share the block. */
static inline double kn_beta_at(const kn_problem *problem, unsigned side, uint32_t i)
{
    bool both = kn_block_count(problem) == 1 && problem->sides[1].count > 0;
    return kn_sign_of(side) * problem->sides[side].alphas[i] - (both ? problem->sides[1].alphas[i] : 0);
}

/* Gives the number of doubles in the problem's arrays. */
size_t kn_problem_values(const kn_problem *problem);

/* Makes a copy whose arrays lie in `room`, which has kn_problem_values doubles. */
void kn_problem_copy(kn_problem *copy, double *room, const kn_problem *problem);

/* Gives a problem the state of its copy, or the other way round. */
void kn_problem_assign(kn_problem *to, const kn_problem *from);

/* Lowers the side's alphas that are over their bounds, and gives the sum of its alphas. */
double kn_problem_clip(kn_problem *problem, unsigned side);

/* Moves as few of a side's alphas as it can, free ones first, to change their sum by this much. */
void kn_problem_shift(kn_problem *problem, unsigned side, double change);

/* Gives, for each side, the gradient that the free variables of a solution have in common. It is the same for both
 * sides unless they are separate. */
void kn_common_gradients(double gradients[2], const kn_problem *problem, bool separate_sides);

#endif
