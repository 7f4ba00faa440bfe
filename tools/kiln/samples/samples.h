/* The samples that the svm commands read: LIBSVM's text, a sheet, or a .npy matrix with its labels in another. */
#ifndef KILN_CLI_SAMPLES_H
#define KILN_CLI_SAMPLES_H

#include "table.h"

/* It must not be moved. */
typedef struct cli_samples {
    kiln_svm_data data;
    const double *labels; /* NULL if they came without any; in a sheet to be predicted, NaN where one is missing */
    bool is_sheet;
    cli_table table;

    kn_libsvm_data text; /* unless it is a matrix */
    void *matrix_memory;
    double *matrix_labels;
} cli_samples;

typedef struct cli_samples_request {
    const char *path;
    const char *labels_path; /* or NULL */
    cli_labels labels;
    const cli_sheet_options *sheet;
    const kiln_svm_model *model; /* that is to predict them, or NULL; it must outlive them */
    bool quiet;
} cli_samples_request;

/* Release the samples whether or not this succeeds. */
kiln_status cli_samples_load(cli_samples *samples, const cli_samples_request *request);
void cli_samples_release(cli_samples *samples);

/* The rows of the file, and whether one of them is among the data. */
uint64_t cli_samples_file_rows(const cli_samples *samples);
bool cli_samples_keep(const cli_samples *samples, uint64_t file_row);

/* Gives a model the columns of the sheet that it was trained on. */
kiln_status cli_copy_columns(const kn_schema *from, kiln_svm_model *model);

#endif
