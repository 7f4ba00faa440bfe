/* What the ops of kiln run share. */
#ifndef CLI_ARRAYS_RUN_H
#define CLI_ARRAYS_RUN_H

#include "conv_options.h"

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
    cli_array edge_file; /* The command frees edge_file.file.data and the given edges. */
    double *given_edges;
    kiln_tensor edges;
    kiln_tensor outliers;
} cli_histogram;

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
    int64_t repeat;
    cli_histogram histogram;
    cli_conv conv;

    kiln_context *context;
    kiln_queue *queue;
    kiln_tensor in[CLI_MAX_INPUTS];
    kiln_tensor out;
    kiln_conv_plan *conv_plan;
    kiln_buffer *workspace;
} cli_run_job;

/* The steps of an op. The last two may be NULL. */
typedef struct cli_run_steps {
    /* Sets the type and shape of job->out. No tensor has a buffer yet. */
    kiln_status (*describe)(cli_run_job *job, const kiln_device_info *device);
    kiln_status (*run)(cli_run_job *job);
    kiln_status (*prepare)(cli_run_job *job); /* This runs once the tensors are on the device. */
    kiln_status (*finish)(cli_run_job *job);  /* This runs after the output is saved. */
} cli_run_steps;

extern const cli_run_steps cli_histogram_steps;

#endif
