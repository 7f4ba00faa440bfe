/* A training set is the caller's rows as the solver has them, with a block of points for each class. Rows that are
 * equal, in their labels too, are one point with the sum of their weights. */
#ifndef KN_SVM_SOLVER_TRAINING_SET_H
#define KN_SVM_SOLVER_TRAINING_SET_H

#include "svm/data/classes.h"
#include "svm/data/scaling.h"
#include "svm/kernel/stats.h"

/* One fold of a cross-validation, whose rows are held out of training. {0} holds out none. */
typedef struct kn_fold {
    const uint32_t *fold_of;
    uint32_t number;
} kn_fold;

static inline bool kn_is_held_out(kn_fold fold, uint64_t row)
{
    return fold.fold_of && fold.fold_of[row] == fold.number;
}

typedef struct kn_training_set {
    kiln_svm_data data; /* This is the caller's data, or a view of `scaled`. */
    kn_sparse scaled;
    kiln_svm_scaling scaling; /* It is empty unless the params ask for one. */
    uint32_t row_count;
    const double *labels;  /* There is one for each row; NULL for one-class. */
    const double *weights; /* There is one for each row, or this is NULL. */
    bool is_regression;
    kn_classes classes;
    kn_data_stats stats;
    size_t threads; /* The threads for a pass over the data, as kn_job_threads gives them. */

    uint32_t point_count;
    uint32_t *rows;     /* The first row that each point stands for. */
    uint32_t *point_of; /* The point of each row that has a weight. */
    uint32_t *starts;   /* The first point of each class, and then the number of points. */
} kn_training_set;

/* Checks the data, the labels and the weights, which must outlive the set. If the params ask for scaling, its ranges
 * are measured without the rows that the fold holds out. Release the set whether or not this succeeds. */
kiln_status kn_training_set_init(kn_training_set *set, const char *op, const kiln_svm_data *data, const double *labels,
                                 const kiln_svm_params *params, kn_fold fold, size_t threads);
void kn_training_set_release(kn_training_set *set);

kn_largest kn_largest_value(const kn_training_set *set);

/* Gives the value that a regression is to predict at a point, or 0 for the other types. */
static inline double kn_target_at(const kn_training_set *set, uint32_t point)
{
    return set->is_regression ? set->labels[set->rows[point]] : 0;
}

#endif
