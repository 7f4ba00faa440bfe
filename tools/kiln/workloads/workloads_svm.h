/* The SVM's workloads in kiln bench: training on seeded data, and predicting with the model. */
#ifndef KILN_CLI_WORKLOADS_SVM_H
#define KILN_CLI_WORKLOADS_SVM_H

#include "base/error.h"

#include <kiln/svm.h>

typedef struct cli_svm_workload {
    const char *name;
    const char *description;
    uint32_t rows; /* The training rows. A quarter as many others are predicted. */
    uint32_t features;
    uint32_t entries; /* The entries of a row. With fewer than `features`, the rows are sparse and all ones. */
    uint32_t classes; /* It is 0 for a regression. */
    double noise;     /* How far a row strays from its cluster's centre, relative to the spread of the centres. */
    double c;
    double gamma;
} cli_svm_workload;

/* The list ends with {0}. */
extern const cli_svm_workload cli_svm_workloads[];

/* The training rows come first, and then the rows to predict. */
typedef struct cli_svm_samples {
    const cli_svm_workload *workload;
    float *values;
    int32_t *indices;
    uint64_t *row_starts;
    double *labels;
    double *predictions;
} cli_svm_samples;

/* Release the samples whether or not this succeeds. */
kiln_status cli_svm_samples_create(cli_svm_samples *samples, const cli_svm_workload *workload);
void cli_svm_samples_release(cli_svm_samples *samples);

/* Both times are from host memory to host memory. */
typedef struct cli_svm_timing {
    double train_seconds;
    double predict_seconds;
    uint64_t support_vectors;
    double score; /* The accuracy on the predicted rows or, for a regression, the root mean squared error. */
} cli_svm_timing;

/* A warm-up uses few rows, so that it costs little more than compiling. At the deadline, which is on the clock of
 * kn_now, the call gives KILN_ERR_CANCELLED. */
kiln_status cli_svm_time(cli_svm_timing *timing, kiln_queue *queue, const cli_svm_samples *samples, bool warm_up,
                         double deadline);

#endif
