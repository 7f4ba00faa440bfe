/* The caller's rows as the solver has them: a block of points for each class. Rows that are equal, in their labels too,
 * are one point with the sum of their weights. */
#ifndef KN_SVM_SOLVER_TRAINING_SET_H
#define KN_SVM_SOLVER_TRAINING_SET_H

#include "svm/data/classes.h"
#include "svm/kernel/survey.h"

typedef struct kn_training_set {
    kiln_svm_data data;
    uint32_t row_count;
    const double *labels;  /* of each row; NULL for one-class */
    const double *weights; /* of each row, or NULL */
    bool is_regression;
    kn_classes classes;
    kn_survey survey;

    uint32_t point_count;
    uint32_t *rows;     /* the first that each point stands for */
    uint32_t *point_of; /* each row that has a weight */
    uint32_t *starts;   /* of each class among the points, and then their count */
} kn_training_set;

/* Checks the data, the labels and the weights, which must outlive the set. Release it whether or not this succeeds. */
kiln_status kn_training_set_init(kn_training_set *set, const char *op, const kiln_svm_data *data, const double *labels,
                                 const kiln_svm_params *params);
void kn_training_set_release(kn_training_set *set);

kn_largest kn_largest_value(const kn_training_set *set);

/* What a regression is to predict at a point; otherwise 0. */
static inline double kn_target_at(const kn_training_set *set, uint32_t point)
{
    return set->is_regression ? set->labels[set->rows[point]] : 0;
}

#endif
