/* The samples that the svm commands read: LIBSVM's text, or a .npy matrix with its labels in another. */
#ifndef KILN_CLI_SAMPLES_H
#define KILN_CLI_SAMPLES_H

#include "formats/libsvm_data.h"

typedef struct cli_samples {
    kiln_svm_data data;
    const double *labels; /* NULL for a matrix that came without any */

    kn_libsvm_data text;
    void *matrix_memory;
    double *matrix_labels;
} cli_samples;

/* `labels_path` may be NULL. With `classes`, each label must be a whole number. Release the samples whether or not this
 * succeeds. */
kiln_status cli_samples_load(cli_samples *samples, const char *path, const char *labels_path, bool classes);
void cli_samples_release(cli_samples *samples);

/* For a command that takes only text. */
kiln_status cli_text_samples_load(kn_libsvm_data *data, const char *path);

#endif
