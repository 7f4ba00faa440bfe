/* The samples that the svm commands read: LIBSVM's text, or a .npy matrix with its labels in another. */
#ifndef KILN_CLI_SAMPLES_H
#define KILN_CLI_SAMPLES_H

#include "arrays.h"

#include "formats/libsvm_data.h"

#define CLI_SAMPLES_HELP                                                       \
    "  --labels Y    the labels, as a .npy vector, if DATA is a .npy matrix\n" \
    "  --time        end with the seconds spent reading, computing and writing\n"

typedef struct cli_samples {
    kiln_svm_data data;
    const double *labels; /* NULL for a matrix that came without any */

    kn_libsvm_data text;
    cli_array matrix;
    double *converted_values;
    double *converted_labels;
} cli_samples;

/* `labels_path` may be NULL. Release the samples whether or not this succeeds. */
kiln_status cli_samples_load(cli_samples *samples, const char *path, const char *labels_path, bool for_training);
void cli_samples_release(cli_samples *samples);

typedef struct cli_times {
    double read;
    double compute;
    double write;
} cli_times;

/* Adds the time since `*mark` to `*total`, and moves the mark to now. */
void cli_lap(double *total, double *mark);
void cli_print_times(const cli_times *times);

#endif
