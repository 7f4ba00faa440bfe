/* The dual problem as the host's solver holds it. Each variable has a beta between two bounds, and a gradient. */
#ifndef KN_SVM_SOLVER_HOST_DUAL_H
#define KN_SVM_SOLVER_HOST_DUAL_H

#include "svm/solver/host_problem.h"

typedef struct kn_dual_variable {
    double beta;
    double lower;
    double upper;
    double gradient;
    double diagonal; /* The variable's centred kernel value with itself. */
    uint32_t point;
    uint32_t constraint; /* The betas of one constraint keep their sum. This is the side for a nu type, and else 0. */
} kn_dual_variable;

/* Since the betas keep their sum, the solver may use K(i, j) - K(i, c) - K(c, j) + K(c, c) for a central point c. That
 * is formed in double-double, so no offset that the rows share costs it any digits. */
typedef struct kn_dual {
    const kn_host_problem *host;
    kn_dual_variable *variables;
    uint32_t count;
    uint32_t *active; /* Shrinking has kept these variables, and only their gradients are up to date. */
    uint32_t active_count;
    double work; /* The work so far, counted in updates of one variable's gradient. */

    kn_dd *to_centre; /* For each point this is K(i, c) - K(c, c) / 2, or zero. */
    double **rows;    /* The kernel cache has each point's kernel row, or NULL. */
    uint32_t *cached; /* A ring of the points that have a row. */
    uint32_t capacity;
    uint64_t rows_made;
} kn_dual;

/* host_dual.c */

/* Release the dual whether or not this succeeds. */
kiln_status kn_dual_init(kn_dual *dual, const kn_host_problem *host);
void kn_dual_release(kn_dual *dual);

/* Gives the kernel row of a variable's point, which lasts until the next call; or NULL if memory ran out. */
const double *kn_dual_row(kn_dual *dual, const kn_dual_variable *variable);

/* Sets a beta, within its bounds, and updates the gradients of the active variables. */
kiln_status kn_dual_move(kn_dual *dual, kn_dual_variable *variable, double beta);

static inline bool kn_is_free(const kn_dual_variable *variable)
{
    return variable->lower < variable->beta && variable->beta < variable->upper;
}

/* host_newton.c */

/* Optimises the free variables together, for about as much work as it is allowed. SMO moves two at a time, which takes
 * it millions of steps where the features differ in scale. */
kiln_status kn_newton_steps(kn_dual *dual, double allowed_work);

#endif
