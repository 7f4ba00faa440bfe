/* The library's calls that train, on all of a command's devices, and on the next device once those are lost. */
#ifndef CLI_LEARNING_SVM_CALLS_H
#define CLI_LEARNING_SVM_CALLS_H

#include "support/failover.h"

#include <kiln/svm.h>

/* `log_dir` may be NULL. A training that starts again on another device is a new run of the log. */
kiln_status cli_train_model(cli_failover *devices, kiln_svm_model **model, const kiln_svm_data *data,
                            const double *labels, const kiln_svm_params *params, const char *log_dir);

kiln_status cli_cross_validate(cli_failover *devices, kiln_svm_score *score, const kiln_svm_data *data,
                               const double *labels, uint64_t folds, const kiln_svm_params *params);

/* The next device gets only the gammas that were not finished. */
kiln_status cli_search_grid(cli_failover *devices, kiln_svm_score *scores, const kiln_svm_data *data,
                            const double *labels, const kiln_svm_grid *grid, const kiln_svm_params *params);

#endif
