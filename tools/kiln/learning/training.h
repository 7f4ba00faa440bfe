/* What train, grid and auto share: svm-train's options, and the data with its weights. */
#ifndef CLI_LEARNING_TRAINING_H
#define CLI_LEARNING_TRAINING_H

#include "samples.h"
#include "svm_run.h"

typedef struct cli_training {
    cli_svm_run run;
    kiln_svm_params params;
    bool has_c; /* These two say whether the options give C, and gamma. */
    bool has_gamma;
    uint32_t folds; /* 0 without -v */
    const char *data_path;
    const char *weights_path;
    const char *test_path; /* Only auto has this path and the next. */
    const char *test_labels_path;
    char *default_model_path;
    kiln_svm_class_weight *class_weights;
    kn_bytes class_keys; /* A cli_keyed_number for each use of -w. */

    cli_samples samples;
    double *sample_weights;
} cli_training;

/* Calls cli_parse with svm-train's options besides those of the syntax. The first operand is the data. Start from {0},
 * and release the training in any case. */
int cli_training_parse(cli_training *training, cli_syntax syntax, cli_args *args);

/* Calls cli_check_output against the inputs, and against `other_output`, which may be NULL. */
kiln_status cli_training_check_output(const cli_training *training, const char *path, const char *other_output);

/* Replaces NULL by the default name, which lasts as long as the training, and checks it as an output. */
kiln_status cli_training_resolve_model_path(cli_training *training, const char **path);

/* Reads the samples and their weights. */
kiln_status cli_training_load(cli_training *training, cli_labels labels);

/* Reads the samples while the device opens, and warns of whatever is odd in them. */
kiln_status cli_training_start(cli_training *training);

static inline bool cli_type_has_c(kiln_svm_type type)
{
    return type == KILN_SVM_C_SVC || kiln_svm_is_regression(type);
}

static inline bool cli_kernel_has_gamma(kiln_svm_kernel kernel)
{
    return kernel != KILN_SVM_LINEAR && kernel != KILN_SVM_PRECOMPUTED;
}

void cli_warn_of_stalls(uint64_t stalls);
void cli_warn_of_model(const kiln_svm_model *model, const kiln_svm_params *params);

void cli_training_release_data(cli_training *training);
void cli_training_release(cli_training *training);

#endif
