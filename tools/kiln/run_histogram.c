/* kiln run histogram */
#include "arrays.h"
#include "console.h"
#include "options.h"
#include "run.h"

#include "base/number.h"

#include <inttypes.h>
#include <stdio.h>

static bool parse_range(kiln_histogram_params *params, const char *text)
{
    const char *comma = strchr(text, ',');
    params->range = KILN_RANGE_GIVEN;
    return comma && kn_parse_double(&params->low, text, comma) &&
           kn_parse_double(&params->high, comma + 1 + strspn(comma + 1, " "), text + strlen(text));
}

int cli_histogram_take_options(cli_histogram *histogram, bool is_the_op)
{
    histogram->params = (kiln_histogram_params)KILN_HISTOGRAM_PARAMS_INIT;
    if (!is_the_op && (histogram->bins || histogram->range || histogram->edges_path))
        return cli_usage_error("run", "--bins, --range and --edges are for histogram");
    if (is_the_op && !histogram->bins)
        return cli_usage_error("run", "histogram needs --bins");
    if (histogram->range && !parse_range(&histogram->params, histogram->range))
        return cli_usage_error("run", "--range takes two finite numbers as LO,HI, not \"%s\"", histogram->range);
    return CLI_PROCEED;
}

static kiln_status describe(cli_run_job *job, const kiln_device_info *device)
{
    (void)device;
    job->out = kiln_tensor_dense(NULL, KILN_I64, 1, &job->histogram.bins);
    const char *edges_path = job->histogram.edges_path;
    return edges_path ? cli_check_output(edges_path, (const char *[]){job->inputs[0], job->output}, 2) : KILN_OK;
}

static kiln_status prepare(cli_run_job *job)
{
    cli_histogram *histogram = &job->histogram;
    histogram->params.edges = &histogram->edges;
    histogram->params.outliers = &histogram->outliers;
    KN_TRY(kiln_tensor_create(job->context, &histogram->edges, KILN_F32, 1, (int64_t[]){histogram->bins + 1}, NULL));
    return kiln_tensor_create(job->context, &histogram->outliers, KILN_I64, 1, (int64_t[]){3}, NULL);
}

static kiln_status run(cli_run_job *job)
{
    return kiln_histogram(job->queue, &job->out, &job->in[0], &job->histogram.params);
}

static kiln_status finish(cli_run_job *job)
{
    const cli_histogram *histogram = &job->histogram;
    int64_t totals[3];
    KN_TRY(kiln_read(job->queue, totals, histogram->outliers.buffer, 0, sizeof totals));
    if (totals[0] || totals[1] || totals[2])
        fprintf(stderr, "kiln: in no bin: %" PRId64 " below the range, %" PRId64 " above it, %" PRId64 " NaN\n",
                totals[0], totals[1], totals[2]);
    return histogram->edges_path ? cli_tensor_save(job->queue, &histogram->edges, histogram->edges_path) : KILN_OK;
}

const cli_run_steps cli_histogram_steps = {describe, run, prepare, finish};
