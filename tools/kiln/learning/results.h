/* What a model says of some samples. predict and auto both get it here, so that a held-out score is predict's. */
#ifndef KILN_CLI_RESULTS_H
#define KILN_CLI_RESULTS_H

#include <kiln/svm.h>

/* What is wanted besides the predictions. */
typedef struct cli_wishes {
    bool probabilities; /* if the model has them */
    bool decisions;
    bool report; /* whichever of those two the AUC needs */
} cli_wishes;

/* Start from {0}. */
typedef struct cli_results {
    const kiln_svm_model *model;
    size_t rows;
    double *predictions;
    double *probabilities; /* NULL, or for each row one for each class */
    double *decisions;     /* NULL, or for each row one for each pair of classes */
} cli_results;

/* Whether the prediction is the most probable class, and not that with the most votes. */
bool cli_goes_by_probability(const kiln_svm_model_info *info, cli_wishes wishes);

/* Release the results whether or not this succeeds. */
kiln_status cli_results_compute(cli_results *results, kiln_queue *queue, const kiln_svm_model *model,
                                const kiln_svm_data *data, const kiln_svm_predictor_params *params, cli_wishes wishes);

/* Leaves out the rows whose label is NaN, from the results and from the labels. */
void cli_results_keep_labelled(cli_results *results, double *labels);

void cli_results_release(cli_results *results);

#endif
