/* What kiln bench times. */
#ifndef KILN_CLI_WORKLOADS_H
#define KILN_CLI_WORKLOADS_H

#include <kiln/conv.h>
#include <kiln/kernel.h>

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

#endif
