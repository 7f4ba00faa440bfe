/* The area under the ROC curve. */
#ifndef KILN_CLI_AUC_H
#define KILN_CLI_AUC_H

#include "results.h"

enum {
    CLI_MOST_AUC_CLASSES = 100 /* With more, a decision value for each row and pair takes too much memory. */
};

/* Ranks the rows by their probabilities, or else by their decision values. With more than two classes it is Hand and
 * Till's mean over the pairs. It is NaN if the results have neither, or the labels lack two of the model's classes. */
kiln_status cli_find_auc(double *auc, const cli_results *results, const double *labels);

#endif
