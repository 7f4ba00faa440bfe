/* What kiln bench times. */
#ifndef KILN_CLI_WORKLOADS_H
#define KILN_CLI_WORKLOADS_H

#include "ops/common/family.h"

#include <kiln/conv.h>

/* The first workloads measure the limits, in this order. */
typedef enum cli_limit {
    CLI_COPY_LIMIT,
    CLI_READ_LIMIT,
    CLI_FMA_LIMIT
} cli_limit;

typedef struct cli_bench_data {
    kiln_queue *queue;
    kn_kernels limits;
    int64_t elements;
    kiln_buffer *a; /* both uniform from -4 to 4 */
    kiln_buffer *b;
    kiln_buffer *out;
    kiln_conv_plan *plan; /* made in a workload's first run, which is not timed; destroy it after the last */
} cli_bench_data;

typedef struct cli_workload cli_workload;
struct cli_workload {
    const char *name;
    const char *description;
    /* Queues one run, and gives its bytes or operations. */
    kiln_status (*run)(cli_bench_data *data, const cli_workload *workload, double *work);
    int64_t extent; /* of a row, or the number of bins */
    cli_limit limit;
    int op; /* these two are the run function's to read */
    int form;
    kiln_type type; /* the buffers are as many bytes whatever it is */
};

/* Ends with {0}. */
extern const cli_workload cli_workloads[];

/* Tensors have `scale` * 2^24 elements. Start from {0}; it may be called again after a failure. The buffers end with
 * the context. */
kiln_status cli_bench_data_create(cli_bench_data *data, kiln_context *context, int64_t scale);

#endif
