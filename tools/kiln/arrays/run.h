/* What the ops of kiln run share. */
#ifndef CLI_ARRAYS_RUN_H
#define CLI_ARRAYS_RUN_H

#include "conv_options.h"
#include "support/console.h"
#include "support/failover.h"

#include <kiln/ops.h>

#define CLI_MAX_INPUTS 2

/* The options and state of kiln run histogram. Start from {0}. */
typedef struct cli_histogram {
    int64_t bins;
    const char *range;
    const char *edges_path;
    const char *given_edges_path;
    bool clamp;
    bool channels;

    kiln_histogram_params params;
    cli_array edge_file;
    double *given_edges;
    kiln_tensor edges;
    kiln_tensor outliers;
    cli_npy read_edges;
    cli_npy read_outliers;
} cli_histogram;

void cli_histogram_release(cli_histogram *histogram);

/* Gives CLI_PROCEED, or an exit status once it has printed an error. It refuses these options for any other op. */
int cli_histogram_take_options(cli_histogram *histogram, bool is_the_op);

typedef struct cli_run_job {
    int op_code; /* The op's enum value or flags, such as KILN_OP_ADD. */
    const char *output;
    const char *const *inputs;
    int axes[KILN_MAX_RANK];
    size_t axis_count;
    bool keep_axes;
    bool last_tie;
    cli_repeats repeats;
    cli_histogram histogram;
    cli_conv conv;

    cli_failover devices;
    kiln_context *context; /* This and the fields below belong to the device that is in use. */
    kiln_queue *queue;
    kiln_tensor in[CLI_MAX_INPUTS];
    kiln_tensor out;
    kiln_conv_plan *conv_plan;
    kiln_buffer *workspace;
} cli_run_job;

/* The steps of an op. The last three may be NULL. All but the last run again if another device takes over. */
typedef struct cli_run_steps {
    /* Sets the type and shape of job->out. No tensor has a buffer yet. */
    kiln_status (*describe)(cli_run_job *job, const kiln_device_info *device);
    kiln_status (*run)(cli_run_job *job);
    kiln_status (*prepare)(cli_run_job *job); /* This runs once the tensors are on the device. */
    kiln_status (*read)(cli_run_job *job);    /* This copies what `finish` needs to the host. */
    kiln_status (*finish)(cli_run_job *job);  /* This runs after the output is saved. */
} cli_run_steps;

extern const cli_run_steps cli_histogram_steps;

#endif
