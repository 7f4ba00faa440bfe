/* The problems of one model, for one weighting of the rows: posing them for each type of SVM, and reading them. */
#ifndef KN_SVM_SOLVER_SOLUTION_H
#define KN_SVM_SOLVER_SOLUTION_H

#include "svm/solver/problem.h"
#include "svm/solver/training_set.h"

typedef struct kn_solution {
    const kn_training_set *set;
    kiln_svm_type type;
    bool is_fold;
    double c;              /* that it was last posed for; 0 before that */
    double *row_weights;   /* 0 for a row that is left out */
    double *point_weights; /* their sums */
    double *class_weights;
    size_t count;
    kn_problem *problems; /* for each pair of classes, even if one has no weight; or the only one */
    uint64_t stored;      /* values in each of the next three */
    double *alphas;
    double *sums;
    double *pending;
} kn_solution;

/* The rows that are left out: those of one fold, or with NULL none. */
typedef struct kn_fold {
    const uint32_t *fold_of;
    uint32_t number;
} kn_fold;

/* It starts from zero, with the set's weights; or from a whole solution and its weights. Release it whether or not this
 * succeeds. */
kiln_status kn_solution_init(kn_solution *solution, const kn_training_set *set, kiln_svm_type type,
                             const kn_solution *whole, kn_fold fold);
void kn_solution_release(kn_solution *solution);

/* Sets the costs and the levels, and makes a feasible start out of the alphas that it has. C must not fall. */
void kn_solution_pose(kn_solution *solution, const kiln_svm_params *params);

/* The factor of C that a class has. */
double kn_class_factor(const kiln_svm_params *params, int32_t label);

static inline bool kn_has_separate_sides(kiln_svm_type type)
{
    return type == KILN_SVM_NU_SVC || type == KILN_SVM_NU_SVR;
}

/* Before a nu-SVC's is scaled by its margin. `magnitude` gets the sum of every |beta|. */
double kn_objective_of(const kn_training_set *set, const kn_problem *problem, double *magnitude);

#define KN_LEAST_MARGIN 1e-20

/* A decision value is scale * (K beta - rho). */
typedef struct kn_boundary {
    double rho;
    double scale;
    double margin; /* half the distance between the two sides' slopes: nu-SVC's margin, or the negative of a tube */
} kn_boundary;

kn_boundary kn_boundary_of(const kn_solution *solution, const kn_problem *problem);

#endif
