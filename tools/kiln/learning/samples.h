/* The samples that the svm commands read: LIBSVM's text, a sheet, or a .npy matrix with its labels in another. */
#ifndef CLI_LEARNING_SAMPLES_H
#define CLI_LEARNING_SAMPLES_H

#include "sheets/table.h"

/* The struct must not be moved once it is loaded. */
typedef struct cli_samples {
    kiln_svm_data data;
    const double *labels; /* NULL if the samples have none. A sheet to be predicted has NaN for a missing one. */
    bool is_sheet;
    cli_table table;

    /* One of these three owns the data. */
    cli_rows sheet_rows;
    kiln_svm_dataset *dataset;
    void *matrix_memory;
    double *matrix_labels;
} cli_samples;

typedef struct cli_samples_request {
    const char *path;
    const char *labels_path; /* NULL unless the labels have a file of their own */
    cli_labels labels;
    const cli_sheet_options *sheet;
    bool quiet;
    /* Samples that are to be predicted come with the model, or with the samples that it will be trained on. */
    const kiln_svm_model *model;
    const cli_samples *training;
} cli_samples_request;

/* Release the samples whether or not this succeeds. */
kiln_status cli_samples_load(cli_samples *samples, const cli_samples_request *request);
void cli_samples_release(cli_samples *samples);

/* These give the count of the file's rows, and whether one of them was kept as a sample. */
uint64_t cli_samples_file_rows(const cli_samples *samples);
bool cli_samples_keep(const cli_samples *samples, uint64_t file_row);

/* Reads a weight for each sample from a .npy vector, or from text. The caller frees them in any case. */
kiln_status cli_samples_load_weights(const cli_samples *samples, double **weights, const char *path);

#endif
