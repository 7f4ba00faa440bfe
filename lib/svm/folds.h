/* Dealing rows into folds, in the same way on every platform. */
#ifndef KN_SVM_FOLDS_H
#define KN_SVM_FOLDS_H

#include "base/error.h"

/* Gives each row a fold below `folds`. Rows have classes below `classes`, or with NULL all have one. The folds' sizes
 * differ by at most one, in all and within each class. */
kiln_status kn_deal_folds(uint32_t *fold_of, const uint32_t *class_of, uint32_t rows, uint32_t classes, uint32_t folds,
                          uint64_t seed);

#endif
