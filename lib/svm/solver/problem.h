/* The problem that every type of SVM comes down to:
 *
 *     minimise 1/2 sum_ij beta_i beta_j K(i, j) - sum_i (target_i + level_i) beta_i
 *
 * Each of two sides has a variable for every point of a block, with 0 <= alpha <= cost * weight. On the first side beta
 * = alpha, and on the second beta = -alpha. The sum of all betas, or of each side's, stays as it starts. */
#ifndef KN_SVM_SOLVER_PROBLEM_H
#define KN_SVM_SOLVER_PROBLEM_H

#include "svm/kernel/exact.h"

typedef struct kn_side {
    uint32_t block;
    uint32_t first; /* point */
    uint32_t count;
    double level;
    double cost;
    const double *weights;
    double *alphas; /* the start, and then the solution */
    /* For each point, so two sides of one block share them. */
    double *sums;    /* K beta - target */
    double *pending; /* what of its beta the sums do not have yet */
} kn_side;

typedef struct kn_problem {
    kn_side sides[2];
    bool has_pending;
    bool converged;
    double growth; /* the factor that the sums have been multiplied by; 0 for none */
    double gap;
    double scale;               /* of the decision values, once the problem is verified */
    kn_float_error float_error; /* on the device that solved it */
    double objective;           /* before the latest round; only while it is recorded */
    uint64_t iterations;        /* of the device's solver and the host's together */
    uint64_t max_iterations;    /* UINT64_MAX if the caller has set no limit */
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

/* 1 if the sides have the same block. */
static inline unsigned kn_block_count(const kn_problem *problem)
{
    return problem->sides[0].block == problem->sides[1].block ? 1 : 2;
}

static inline uint32_t kn_variable_count(const kn_problem *problem)
{
    return problem->sides[0].count + problem->sides[1].count;
}

/* At a point of that side's block. */
static inline double kn_beta_at(const kn_problem *problem, unsigned side, uint32_t i)
{
    bool both = kn_block_count(problem) == 1 && problem->sides[1].count > 0;
    return kn_sign_of(side) * problem->sides[side].alphas[i] - (both ? problem->sides[1].alphas[i] : 0);
}

/* How many doubles its arrays have. */
size_t kn_problem_values(const kn_problem *problem);

/* Makes a copy that has its arrays in `room`. */
void kn_problem_copy(kn_problem *copy, double *room, const kn_problem *problem);

/* Gives a problem the state of its copy, or the other way round. */
void kn_problem_assign(kn_problem *to, const kn_problem *from);

/* Lowers the alphas that are over their bounds, and gives the sum of a side's. */
double kn_problem_clip(kn_problem *problem, unsigned side);

/* Moves as few of a side's alphas as it can, free ones first, to change their sum by this much. */
void kn_problem_shift(kn_problem *problem, unsigned side, double change);

/* The slope that a solution's free variables have in common, on each side; the same for both unless `separate`. */
void kn_problem_slopes(double slopes[2], const kn_problem *problem, bool separate);

#endif
