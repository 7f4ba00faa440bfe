/* Dealing rows into folds, in the same way on every platform. */
#ifndef KN_SVM_DATA_FOLDS_H
#define KN_SVM_DATA_FOLDS_H

#include "base/error.h"

/* Gives each row a fold below `folds`. Rows have classes below `classes`, or with NULL all have one. The folds' sizes
 * differ by at most one, in all and within each class. */
kiln_status kn_deal_folds(uint32_t *fold_of, const uint32_t *class_of, uint32_t rows, uint32_t classes, uint32_t folds,
                          uint64_t seed);

/* Numbers the groups from 0, by their first rows, so that nothing depends on what they are called. */
kiln_status kn_number_groups(uint32_t *number_of, uint32_t *count, const uint64_t *groups, uint32_t rows);

/* Deals whole groups of rows; with NULL each row is a group. A group counts as the rarest class that it has, and the
 * folds' shares of a class differ by at most one group's rows. It lowers `folds` to the number of groups, leaves none
 * empty, and refuses a single group of several rows. */
kiln_status kn_deal_groups(uint32_t *fold_of, uint32_t *folds, const uint64_t *groups, const uint32_t *class_of,
                           uint32_t rows, uint32_t classes, uint64_t seed);

#endif
