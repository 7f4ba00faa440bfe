/* Applying a model to samples, and writing and judging the results. predict and auto both use this, so that a held-out
 * score is the one that predict would give. */
#ifndef CLI_LEARNING_RESULTS_H
#define CLI_LEARNING_RESULTS_H

#include "samples.h"
#include "support/failover.h"

#include "base/number.h"

#include <kiln/svm.h>

enum {
    /* These are the digits of "%g" and "%.17g". LIBSVM writes labels and predictions exactly, and rounds the rest. */
    CLI_ROUNDED_DIGITS = 6,
    CLI_EXACT_DIGITS = 17,
    CLI_MOST_AUC_CLASSES = 100 /* With more, a decision value for each row and pair takes too much memory. */
};

/* The file may be anything that cli_input_load takes. */
kiln_status cli_model_load(kiln_svm_model **model, const char *path);

/* Gives a class's name, or else the label as a number in full, which it writes into `number`. */
const char *cli_label_text(const kiln_svm_model *model, double label, kn_number_text *number);

/* The outputs that are wanted besides the predictions. */
typedef struct cli_outputs {
    bool probabilities; /* This has no effect if the model has none. */
    bool decisions;
    bool report; /* This asks for whichever of those two the AUC needs. */
} cli_outputs;

/* Start from {0}. */
typedef struct cli_results {
    const kiln_svm_model *model;
    const kiln_svm_model_info *info;
    size_t rows;
    double *predictions;
    double *probabilities; /* NULL, or a matrix of [rows, classes]. */
    double *decisions;     /* NULL, or a matrix of [rows, pairs of classes]. */
} cli_results;

/* Whether the prediction is the most probable class, and not that with the most votes. */
bool cli_goes_by_probability(const kiln_svm_model_info *info, cli_outputs outputs);

/* Predicts on the first of the devices. Release the results whether or not this succeeds. */
kiln_status cli_results_compute(cli_results *results, cli_failover *devices, const kiln_svm_model *model,
                                const kiln_svm_data *data, const kiln_svm_predictor_params *params,
                                cli_outputs outputs);

/* Leaves out the rows whose label is NaN, from the results and from the labels. */
void cli_results_keep_labelled(cli_results *results, double *labels);

void cli_results_release(cli_results *results);

/* These two are in predictions.c. The file is CSV if its name says so, and otherwise as svm-predict writes it. Each row
 * of the samples' file gets a line, which has no prediction if the row was left out. */
bool cli_is_csv_name(const char *path);
kiln_status cli_results_save(const cli_results *results, const cli_samples *samples, cli_outputs outputs,
                             const char *path);

/* This is in report.c. It prints a confusion matrix with each class's precision, recall and F1, and the AUC. For a
 * regression it prints the sizes of the errors. */
kiln_status cli_print_report(const cli_results *results, const double *labels);

/* The rest are in libsvm_output.c. Before predicting, the note says what svm-predict does about -b 1 or its absence. */
void cli_print_training(const kiln_svm_model *model);
void cli_print_validation(kiln_svm_type type, const kiln_svm_score *score);
void cli_print_probability_note(const kiln_svm_model_info *info, bool wanted);
void cli_print_test(kiln_svm_type type, const kiln_svm_score *score, uint64_t rows);

#endif
