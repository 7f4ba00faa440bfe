/* A file of predictions: CSV, or one a line as LIBSVM writes them. */
#ifndef KILN_CLI_PREDICTIONS_H
#define KILN_CLI_PREDICTIONS_H

#include "samples/samples.h"

typedef struct cli_predictions {
    const kiln_svm_model *model;
    const cli_samples *samples;
    const double *labels;
    const double *probabilities; /* NULL unless they are to be written */
    const double *decisions;     /* likewise */
} cli_predictions;

bool cli_is_csv_name(const char *path);

/* Each row of the samples' file gets a line, which has no prediction if the row was left out. */
kiln_status cli_predictions_save(const cli_predictions *predictions, const char *path);

#endif
