/* What kiln bench times. */
#ifndef CLI_WORKLOADS_WORKLOADS_H
#define CLI_WORKLOADS_WORKLOADS_H

#include <kiln/conv.h>
#include <kiln/kernel.h>
#include <kiln/svm.h>

/* The first workloads measure the limits, in this order. */
typedef enum cli_limit {
    CLI_COPY_LIMIT,
    CLI_READ_LIMIT,
    CLI_FMA_LIMIT
} cli_limit;

typedef struct cli_bench_data {
    kiln_queue *queue;
    kiln_program *limits; /* The program of bench.cl. */
    bool gpu;
    uint32_t group;        /* The local size. */
    uint32_t group_floats; /* The floats that a work-group takes in one step. */
    int64_t elements;
    kiln_buffer *a; /* Both inputs are uniform from -4 to 4. */
    kiln_buffer *b;
    kiln_buffer *out;
    kiln_conv_plan *plan; /* A workload's first run, which is not timed, makes this. Destroy it after the last. */
} cli_bench_data;

typedef struct cli_workload cli_workload;
struct cli_workload {
    const char *name;
    const char *description;
    /* Queues one run, and gives its bytes or operations. */
    kiln_status (*run)(cli_bench_data *data, const cli_workload *workload, double *work);
    int64_t extent; /* The length of a row, or the number of bins. */
    cli_limit limit;
    int op; /* Each run function gives `op` and `layout` its own meaning. */
    int layout;
    kiln_type type; /* The buffers have the same size whatever the type. */
};

/* The list ends with {0}. */
extern const cli_workload cli_workloads[];

/* Makes buffers of `scale` * 2^24 floats, which end with the context. `data` starts as {0}, and the call may be
 * repeated after a failure. */
kiln_status cli_bench_data_create(cli_bench_data *data, kiln_context *context, int64_t scale);

/* The SVM's workloads train on seeded data, and then predict with the model. */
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
