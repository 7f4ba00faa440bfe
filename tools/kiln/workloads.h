/* What kiln bench times. */
#ifndef KILN_CLI_WORKLOADS_H
#define KILN_CLI_WORKLOADS_H

#include "ops/family.h"

/* The first workloads measure the limits, in this order. */
typedef enum cli_limit {
    CLI_COPY_LIMIT,
    CLI_READ_LIMIT,
    CLI_FMA_LIMIT,
    CLI_LIMIT_COUNT
} cli_limit;

typedef struct cli_bench_data {
    kiln_queue *queue;
    kn_kernels limits;
    int64_t elements;
    kiln_buffer *a; /* both uniform from -4 to 4 */
    kiln_buffer *b;
    kiln_buffer *out;
} cli_bench_data;

typedef struct cli_workload {
    const char *name;
    cli_limit limit;
    int64_t extent; /* of a row, or the number of bins */
    /* Queues one run, and gives its bytes or operations. */
    kiln_status (*run)(const cli_bench_data *data, int64_t extent, double *work);
} cli_workload;

/* Ends with {0}. */
extern const cli_workload cli_workloads[];

/* Tensors have `scale` * 2^24 elements. The buffers end with the context. */
kiln_status cli_bench_data_create(cli_bench_data *data, kiln_context *context, int64_t scale);

#endif
