/* How well predictions match labels. */
#ifndef KN_SVM_DATA_SCORE_H
#define KN_SVM_DATA_SCORE_H

#include <kiln/svm.h>

/* This is kiln_svm_score_predictions without its checks. */
kiln_svm_score kn_svm_score(const double *predictions, const double *labels, const double *weights, uint64_t count);

#endif
