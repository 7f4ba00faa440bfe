/* Checking that a trained model solves its problem, in double, from its contents and its data. */
#ifndef KILN_TEST_OPTIMALITY_H
#define KILN_TEST_OPTIMALITY_H

#include "reference/svm.h"

/* Fails the test unless each pair is feasible and optimal to twice eps, and its fit tells the truth. Support vectors
 * are matched to rows by their order, so copies of a row in a regression must have one label. */
void require_optimal(const kiln_svm_model *model, const kiln_svm_data *data, const double *labels,
                     const kiln_svm_params *params);

#endif
