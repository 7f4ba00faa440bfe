/* Dealing rows into folds, in the same way on every platform. */
#ifndef KN_SVM_DATA_FOLDS_H
#define KN_SVM_DATA_FOLDS_H

#include "base/error.h"

/* Gives each row a fold below `folds`. `class_of` is NULL, or has a class below `classes` for each row. The sizes of
 * the folds differ by at most one, in all and within each class. */
kiln_status kn_deal_folds(uint32_t *fold_of, const uint32_t *class_of, uint32_t rows, uint32_t classes, uint32_t folds,
                          uint64_t seed);

/* Deals whole groups of rows, or single rows if `groups` is NULL. A group counts as its rarest class, and the
 * folds' shares of a class differ by at most one group's rows. It lowers `folds` to the number of groups, leaves none
 * empty, and refuses a single group of several rows. */
kiln_status kn_deal_groups(uint32_t *fold_of, uint32_t *folds, const uint64_t *groups, const uint32_t *class_of,
                           uint32_t rows, uint32_t classes, uint64_t seed);

#endif
