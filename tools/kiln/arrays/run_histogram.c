/* The options and steps of kiln run histogram. */
#include "run.h"

#include "base/number.h"

#include <inttypes.h>
#include <stdio.h>

static bool parse_range(kiln_histogram_params *params, const char *text)
{
    const char *comma = strchr(text, ',');
    params->range = KILN_HISTOGRAM_RANGE_GIVEN;
    return comma && kn_parse_double(&params->low, text, comma) &&
           kn_parse_double(&params->high, comma + 1 + strspn(comma + 1, " "), text + strlen(text));
}

int cli_histogram_take_options(cli_histogram *histogram, bool is_the_op)
{
    kiln_histogram_params *params = &histogram->params;
    *params = (kiln_histogram_params)KILN_HISTOGRAM_PARAMS_INIT;
    params->flags = (histogram->clamp ? KILN_HISTOGRAM_CLAMP : 0) | (histogram->channels ? KILN_HISTOGRAM_CHANNELS : 0);
    bool has_even_bins = histogram->bins || histogram->range || histogram->edges_path;
    if (!is_the_op && (has_even_bins || histogram->given_edges_path || params->flags))
        return cli_usage_error("run",
                               "--bins, --range, --edges, --given-edges, --clamp and --channels are for histogram");
    if (histogram->given_edges_path && has_even_bins)
        return cli_usage_error("run", "--given-edges takes the place of --bins, --range and --edges");
    if (is_the_op && !histogram->bins && !histogram->given_edges_path)
        return cli_usage_error("run", "histogram needs --bins or --given-edges");
    if (histogram->range && !parse_range(params, histogram->range))
        return cli_usage_error("run", "--range takes two finite numbers as LO,HI, not \"%s\"", histogram->range);
    return CLI_PROCEED;
}

static kiln_status load_given_edges(cli_histogram *histogram)
{
    KILN_TRY(cli_array_load(&histogram->edge_file, histogram->given_edges_path));
    const cli_npy *array = &histogram->edge_file.npy;
    if (array->layout.rank != 1 || array->count < 2)
        return KN_INVALID("%s must have one axis, and at least two edges", histogram->given_edges_path);
    KILN_TRY(KN_NEW(histogram->given_edges, (size_t)array->count));
    for (uint64_t i = 0; i < array->count; i++)
        histogram->given_edges[i] = cli_npy_value(array, (int64_t)i);
    histogram->bins = (int64_t)array->count - 1;
    histogram->params.range = KILN_HISTOGRAM_RANGE_EDGES;
    histogram->params.given_edges = histogram->given_edges;
    histogram->params.given_edge_count = (size_t)array->count;
    return KILN_OK;
}

static kiln_status describe(cli_run_job *job, const kiln_device_info *device)
{
    cli_histogram *histogram = &job->histogram;
    if (histogram->given_edges_path && !histogram->given_edges) {
        KILN_TRY(load_given_edges(histogram));
        KILN_TRY(cli_check_output(job->output, &histogram->given_edges_path, 1));
    }
    if (histogram->edges_path)
        KILN_TRY(cli_check_output(histogram->edges_path, (const char *[]){job->inputs[0], job->output}, 2));
    histogram->params.edges = histogram->params.outliers = NULL;
    return kiln_histogram_check(device, &job->out, &histogram->edges, &histogram->outliers, &job->in[0],
                                histogram->bins, &histogram->params);
}

static kiln_status prepare(cli_run_job *job)
{
    cli_histogram *histogram = &job->histogram;
    if (histogram->edges_path) {
        histogram->params.edges = &histogram->edges;
        KILN_TRY(cli_tensor_allocate(job->context, &histogram->edges));
    }
    histogram->params.outliers = &histogram->outliers;
    return cli_tensor_allocate(job->context, &histogram->outliers);
}

static kiln_status run(cli_run_job *job)
{
    return kiln_histogram(job->queue, &job->out, &job->in[0], &job->histogram.params);
}

static kiln_status read_back(cli_run_job *job)
{
    cli_histogram *histogram = &job->histogram;
    if (histogram->edges_path)
        KILN_TRY(cli_tensor_download(job->queue, &histogram->read_edges, &histogram->edges));
    return cli_tensor_download(job->queue, &histogram->read_outliers, &histogram->outliers);
}

/* Reports the values that fell outside the bins, and saves the edges if they are wanted. */
static kiln_status finish(cli_run_job *job)
{
    const cli_histogram *histogram = &job->histogram;
    const int64_t *outliers = histogram->read_outliers.elements; /* Each channel has three counts. */
    int64_t totals[3] = {0};
    for (size_t i = 0; i < histogram->read_outliers.count; i++)
        totals[i % 3] += outliers[i];
    if (totals[0] || totals[1] || totals[2])
        fprintf(stderr, "kiln: in %s: %" PRId64 " below the range, %" PRId64 " above it%s %" PRId64 " NaN\n",
                histogram->clamp ? "the end bins" : "no bin", totals[0], totals[1],
                histogram->clamp ? "; in no bin:" : ",", totals[2]);
    return histogram->edges_path ? cli_array_save(&histogram->read_edges, histogram->edges_path) : KILN_OK;
}

const cli_run_steps cli_histogram_steps = {describe, run, prepare, read_back, finish};

void cli_histogram_release(cli_histogram *histogram)
{
    free(histogram->edge_file.file.data);
    free(histogram->given_edges);
    free(histogram->read_edges.elements);
    free(histogram->read_outliers.elements);
}
