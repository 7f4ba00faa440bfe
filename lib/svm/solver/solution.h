/* A solution is the data of one model while it is trained: its problems, for one weighting of the rows. These functions
 * set up the problems for each type of SVM, and read the results. */
#ifndef KN_SVM_SOLVER_SOLUTION_H
#define KN_SVM_SOLVER_SOLUTION_H

#include "svm/solver/problem.h"
#include "svm/solver/training_set.h"

typedef struct kn_solution {
    const kn_training_set *set;
    kiln_svm_type type;
    bool is_fold;
    double c;              /* The C that the problems were last set up for; 0 before that. */
    double *row_weights;   /* A row that is held out has weight 0. */
    double *point_weights; /* These two are sums of the rows' weights. */
    double *class_weights;
    size_t count;
    kn_problem *problems; /* A classifier has one for each pair of classes, even if a class has no weight. */
    uint64_t stored;      /* The length of each of the next three arrays. */
    double *alphas;
    double *sums;
    double *pending;
} kn_solution;

/* Starts from zero with the set's weights, or if `whole` is not NULL from that solution and its weights. Release the
 * solution whether or not this succeeds. */
kiln_status kn_solution_init(kn_solution *solution, const kn_training_set *set, kiln_svm_type type,
                             const kn_solution *whole, kn_fold fold);
void kn_solution_release(kn_solution *solution);

/* Sets the costs and the linear terms, and makes a feasible start out of the present alphas. C must not be lower than
 * in the call before. */
void kn_solution_set_up(kn_solution *solution, const kiln_svm_params *params);

/* Gives the class weight that multiplies C for this label. */
double kn_class_factor(const kiln_svm_params *params, int32_t label);

/* Tells whether both classes of a problem have rows with weight, so that the model has their pair. */
static inline bool kn_is_in_model(const kn_solution *solution, const kn_problem *problem)
{
    return solution->class_weights[problem->sides[0].block] > 0 && solution->class_weights[problem->sides[1].block] > 0;
}

static inline bool kn_has_separate_sides(kiln_svm_type type)
{
    return type == KILN_SVM_NU_SVC || type == KILN_SVM_NU_SVR;
}

/* Gives the objective with LIBSVM's sign, and before a nu-SVC's is scaled by its margin. `magnitude` gets the sum of
 * every |beta|. */
double kn_objective_of(const kn_training_set *set, const kn_problem *problem, double *magnitude);

#define KN_LEAST_MARGIN 1e-20

/* A decision value is scale * (K beta - rho). */
typedef struct kn_boundary {
    double rho;
    double scale;
    /* Half the distance between the two sides' gradients: a nu-SVC's margin, or minus a nu-SVR's epsilon. */
    double margin;
} kn_boundary;

kn_boundary kn_boundary_of(const kn_solution *solution, const kn_problem *problem);

#endif
