/* The state of the host's solver. A variable's beta lies between two bounds, and its slope is the gain from raising it.
 */
#ifndef KN_SVM_SOLVER_HOST_DUAL_H
#define KN_SVM_SOLVER_HOST_DUAL_H

#include "svm/solver/host_problem.h"

typedef struct kn_dual_variable {
    double beta;
    double least;
    double most;
    double slope;
    double diagonal; /* of the centred kernel */
    uint32_t point;
    uint32_t group; /* whose betas keep their sum: 0, or for a nu type the side */
} kn_dual_variable;

/* Since the betas keep their sum, the solver may use K(i, j) - K(i, c) - K(c, j) + K(c, c) for a central point c. That
 * is formed in double-double, so no offset that the rows share costs it any digits. */
typedef struct kn_dual {
    const kn_host_problem *host;
    kn_dual_variable *variables;
    uint32_t count;
    uint32_t *active; /* the variables that shrinking has kept, whose slopes alone are up to date */
    uint32_t active_count;
    double work; /* in updates of a slope */

    kn_dd *to_centre; /* K(i, c) - K(c, c) / 2 for each point, or zeros */
    double **rows;    /* the kernel cache: for each point, its row or NULL */
    uint32_t *cached; /* the points that have one, as a ring */
    uint32_t capacity;
    uint64_t rows_made;
} kn_dual;

/* host_dual.c */

/* Release the dual whether or not this succeeds. */
kiln_status kn_dual_init(kn_dual *dual, const kn_host_problem *host);
void kn_dual_release(kn_dual *dual);

/* The kernel row of a variable's point, indexed by point. It lasts until the next call. NULL if memory ran out. */
const double *kn_dual_row(kn_dual *dual, const kn_dual_variable *variable);

/* Sets a beta, within its bounds, and brings the active slopes up to date. */
kiln_status kn_dual_move(kn_dual *dual, kn_dual_variable *variable, double beta);

static inline bool kn_is_free(const kn_dual_variable *variable)
{
    return variable->least < variable->beta && variable->beta < variable->most;
}

/* host_newton.c */

/* Minimises over the free variables together, for about as much work as it is allowed. SMO moves two at a time, which
 * takes it millions of steps where the features differ in scale. */
kiln_status kn_newton_steps(kn_dual *dual, double allowed_work);

#endif
