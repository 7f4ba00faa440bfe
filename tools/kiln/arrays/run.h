/* What the ops of kiln run share. */
#ifndef KILN_CLI_RUN_H
#define KILN_CLI_RUN_H

#include "conv_options.h"
#include "run_histogram.h"

enum {
    CLI_MAX_INPUTS = 2
};

typedef struct cli_run_job {
    int variant; /* of the op */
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
    kiln_status (*prepare)(cli_run_job *job); /* before the first run, once the tensors are on the device */
    kiln_status (*finish)(cli_run_job *job);  /* after the output is saved */
} cli_run_steps;

extern const cli_run_steps cli_conv_steps;
extern const cli_run_steps cli_histogram_steps;

#endif
