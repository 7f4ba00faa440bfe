/* Dealing rows into folds, in the same way on every platform. */
#ifndef KN_SVM_FOLDS_H
#define KN_SVM_FOLDS_H

#include "base/error.h"

/* Gives each row a fold below `folds`. Rows have classes below `classes`, or with NULL all have one. The folds' sizes
 * differ by at most one, in all and within each class. */
kiln_status kn_deal_folds(uint32_t *fold_of, const uint32_t *class_of, uint32_t rows, uint32_t classes, uint32_t folds,
                          uint64_t seed);

/* The same for whole groups of rows, each of which counts as its first row's class; with NULL each row is a group. It
 * lowers `folds` to the number of groups, and refuses a single group of several rows. */
kiln_status kn_deal_groups(uint32_t *fold_of, uint32_t *folds, const uint64_t *groups, const uint32_t *class_of,
                           uint32_t rows, uint32_t classes, uint64_t seed);

#endif
