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

/* A group's name stands for all of its workloads. With no name, kiln bench runs the first two groups. */
typedef enum cli_group {
    CLI_GROUP_OPS,
    CLI_GROUP_SVM,
    CLI_GROUP_LARGE,  /* These are sized for a GPU. */
    CLI_GROUP_LAYOUTS /* Each NAME-under and NAME-over are on the two sides of a boundary between the SVM's layouts. */
} cli_group;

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

/* These are the groups ops and large. Each list ends with {0}. */
extern const cli_workload cli_workloads[];
extern const cli_workload cli_large_workloads[];

/* Makes buffers of `scale` * 2^24 floats, which end with the context. `data` starts as {0}, and the call may be
 * repeated after a failure. */
kiln_status cli_bench_data_create(cli_bench_data *data, kiln_context *context, int64_t scale);

#define CLI_WRITE_ASYNC_BYTES (64 << 20)

typedef struct cli_write_timing {
    double call_seconds; /* The time until kiln_write_async returned. */
    double seconds;      /* The time until the launches behind it had ended. */
} cli_write_timing;

/* Writes with kiln_write_async, and fails unless the launches that are queued behind it read what was written. */
kiln_status cli_write_async_time(cli_write_timing *timings, size_t runs, kiln_queue *queue);

typedef enum cli_svm_task {
    CLI_SVM_TRAIN,   /* Trains, and then predicts with the model. */
    CLI_SVM_PREDICT, /* Predicts with a model that has every training row as a support vector. */
    CLI_SVM_SEARCH   /* Cross-validates on a grid around C and gamma. */
} cli_svm_task;

/* Each made-up row is a noisy copy of the centre of one of its class's clusters. */
typedef enum cli_svm_rows {
    CLI_ROWS_DENSE,   /* Values from 0 to 1. */
    CLI_ROWS_OUTLIER, /* The same, but the first row is far from the rest. */
    CLI_ROWS_FASHION, /* Fashion-MNIST where it is installed, and otherwise made-up dense rows. */
    CLI_ROWS_ONES,    /* Sparse, with a one in each of `entries` equal ranges of features. */
    CLI_ROWS_PIXELS,  /* The same, with values from 0.5 to 1. */
    CLI_ROWS_WORDS    /* Sparse, with features of Zipf's frequencies, and a length of about 1. */
} cli_svm_rows;

typedef struct cli_svm_workload {
    const char *name;
    const char *description;
    cli_group group;
    cli_svm_task task;
    cli_svm_rows kind;
    uint32_t rows; /* The training rows. */
    uint32_t features;
    uint32_t entries; /* The entries of a row. */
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
    bool is_real;         /* Says whether the rows are Fashion-MNIST's own. */
    uint32_t unseen_rows; /* The rows to predict, which in made-up data are a quarter of the training rows. */
    float *values;
    int32_t *indices; /* It is NULL for dense rows. */
    uint64_t *row_starts;
    double *labels;
    double *predictions;
} cli_svm_samples;

/* Release the samples whether or not this succeeds. */
kiln_status cli_svm_samples_create(cli_svm_samples *samples, const cli_svm_workload *workload);
void cli_svm_samples_release(cli_svm_samples *samples);

/* Writes the training rows into the folder: NAME.values.npy, NAME.labels.npy and, if they are sparse, NAME.indices.npy.
 */
kiln_status cli_svm_samples_save(const cli_svm_samples *samples, const char *folder);

/* Both times are from host memory to host memory. A search counts as training, and its score is the best of the grid.
 * What the task does not have is 0. */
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
