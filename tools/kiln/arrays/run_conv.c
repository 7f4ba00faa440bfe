/* The steps of kiln run conv2d. */
#include "run.h"
#include "support/console.h"

#include <inttypes.h>
#include <stdio.h>

static kiln_status describe(cli_run_job *job, const kiln_device_info *device)
{
    KILN_TRY(cli_check_output(job->output, &job->conv.bias_path, 1));
    return cli_conv_check(&job->conv, device, &job->out, &job->in[0], &job->in[1]);
}

static kiln_status prepare(cli_run_job *job)
{
    const cli_conv *conv = &job->conv;
    kiln_tensor bias;
    if (conv->bias_path)
        KILN_TRY(cli_array_upload(job->context, &bias, &conv->bias));
    KILN_TRY(kiln_conv_plan_create(job->queue, &job->conv_plan, &job->in[0], &job->in[1],
                                   conv->bias_path ? &bias : NULL, &conv->params));
    const kiln_conv_plan_info *info = kiln_conv_plan_describe(job->conv_plan);
    if (job->repeat > 1)
        fprintf(stderr, "kiln: %s, with %" PRIu64 " bytes of workspace\n", kiln_conv_algo_name(info->algo),
                info->workspace_bytes);
    KILN_TRY(kiln_buffer_create(job->context, &job->workspace, info->workspace_bytes, NULL));
    return kiln_finish(job->queue);
}

static kiln_status run(cli_run_job *job)
{
    return kiln_conv_plan_run(job->queue, job->conv_plan, &job->out, &job->in[0], job->workspace);
}

const cli_run_steps cli_conv_steps = {describe, run, prepare, NULL};
