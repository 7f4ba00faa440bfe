/* kiln stats prints an array's statistics, and draws its histogram. */
#include "arrays/arrays.h"
#include "commands.h"
#include "support/console.h"
#include "support/failover.h"
#include "support/json.h"

#include "base/arith.h"
#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static const char help[] =
    "usage: kiln stats X.npy [OPTIONS]\n\n"
    "Prints an array's statistics, and draws its histogram. They are of the finite values, which 'count' counts.\n\n"
    "  --bins N      (default 20)\n"
    "  --json        count, min, max, mean, stdev, mean_magnitude, nan, inf, histogram, edges\n"
    "  --repeat N    run N times on data already on the device, and report the fastest\n" CLI_DEVICE_HELP
        CLI_FAILOVER_HELP "\nexample: kiln stats weights.npy --bins 40\n";

enum {
    BAR_WIDTH = 40,
    LEAST_DIGITS = 4,
    SUMMARY_DIGITS = 7,
    MOST_DIGITS = 17
};

static const char *const names[KILN_SUMMARY_LENGTH] = {"count",          "min", "max", "mean", "stdev",
                                                       "mean_magnitude", "nan", "inf"};

typedef struct job {
    int64_t bins;
    cli_repeats repeats;
    bool as_json;
    cli_array array;
    cli_failover devices;
    kiln_tensor in;
    kiln_tensor outputs[3]; /* The summary, the counts and the edges. */
    double summary[KILN_SUMMARY_LENGTH];
    int64_t *counts;
    double *edges;
} job;

static kiln_status set_up(job *work, kiln_context *context)
{
    const kiln_device_info *info = kiln_context_device(context);
    const kiln_tensor *layout = &work->array.npy.layout;
    kiln_tensor *outputs = work->outputs;
    KILN_TRY(kiln_stats_check(info, &outputs[0], layout, NULL));
    KILN_TRY(kiln_histogram_check(info, &outputs[1], &outputs[2], NULL, layout, work->bins, NULL));
    for (size_t i = 0; i < KN_COUNT_OF(work->outputs); i++)
        KILN_TRY(cli_tensor_allocate(context, &outputs[i]));
    return cli_array_upload(context, &work->in, &work->array);
}

static kiln_status run(void *user)
{
    job *work = user;
    kiln_stats_params params = KILN_STATS_PARAMS_INIT;
    params.counts = &work->outputs[1];
    params.edges = &work->outputs[2];
    return kiln_stats(work->devices.queues[0], &work->outputs[0], &work->in, &params);
}

static kiln_status read_edges(job *work, kiln_queue *queue)
{
    cli_npy edges = {0}; /* The edges have the data's type. */
    kiln_status status = cli_tensor_download(queue, &edges, &work->outputs[2]);
    for (int64_t i = 0; status == KILN_OK && i <= work->bins; i++)
        work->edges[i] = cli_npy_value(&edges, i);
    free(edges.elements);
    return status;
}

static kiln_status compute(job *work)
{
    kiln_queue *queue = work->devices.queues[0];
    KILN_TRY(set_up(work, kiln_queue_context(queue)));
    KILN_TRY(cli_repeat(queue, &work->repeats, run, work));
    KILN_TRY(kiln_tensor_read(queue, work->summary, &work->outputs[0], sizeof work->summary));
    KILN_TRY(kiln_tensor_read(queue, work->counts, &work->outputs[1], (size_t)work->bins * sizeof *work->counts));
    return read_edges(work, queue);
}

static kiln_status print_json(const job *work)
{
    cJSON *json = cJSON_CreateObject();
    for (size_t i = 0; i < KILN_SUMMARY_LENGTH; i++)
        cJSON_AddItemToObject(json, names[i], cli_json_number(work->summary[i]));
    cJSON *counts = cJSON_AddArrayToObject(json, "histogram");
    cJSON *edges = cJSON_AddArrayToObject(json, "edges");
    for (int64_t i = 0; i <= work->bins; i++) {
        if (i < work->bins)
            cJSON_AddItemToArray(counts, cli_json_number((double)work->counts[i]));
        cJSON_AddItemToArray(edges, cli_json_number(work->edges[i]));
    }
    return cli_print_json(json);
}

/* Gives enough digits to tell neighbouring edges apart. */
static int digits_for_edges(const job *work)
{
    double largest = fmax(fabs(work->edges[0]), fabs(work->edges[work->bins]));
    double width = work->edges[work->bins] / (double)work->bins - work->edges[0] / (double)work->bins;
    return (int)fmin(fmax(ceil(log10(largest / width)) + 2, LEAST_DIGITS), MOST_DIGITS);
}

static void draw_histogram(const job *work)
{
    int digits = digits_for_edges(work);
    int64_t tallest = 1;
    size_t width = 0;
    for (int64_t i = 0; i <= work->bins; i++) {
        tallest = i < work->bins ? KN_MAX(tallest, work->counts[i]) : tallest;
        width = KN_MAX(width, strlen(kn_number_with_digits(work->edges[i], digits).text));
    }
    char bar[BAR_WIDTH + 1] = " ";
    memset(bar + 1, '#', BAR_WIDTH);
    for (int64_t i = 0; i < work->bins; i++) {
        int length = (int)ceil((double)KN_MAX(work->counts[i], 0) / (double)tallest * BAR_WIDTH);
        printf("%*s to %*s  %*" PRId64 "%.*s\n", (int)width, kn_number_with_digits(work->edges[i], digits).text,
               (int)width, kn_number_with_digits(work->edges[i + 1], digits).text,
               (int)strlen(kn_integer((uint64_t)tallest).text), work->counts[i], length ? length + 1 : 0, bar);
    }
}

static void print_text(const job *work)
{
    int digits = KN_MAX(digits_for_edges(work), SUMMARY_DIGITS);
    for (size_t i = 0; i < KILN_SUMMARY_LENGTH; i++) {
        bool is_count = i == KILN_STAT_COUNT || i >= KILN_STAT_NAN;
        double value = work->summary[i];
        printf("%-15s %s\n", names[i],
               isnan(value) ? "-" : kn_number_with_digits(value, is_count ? MOST_DIGITS : digits).text);
    }
    if (work->summary[KILN_STAT_COUNT] > 0) {
        putchar('\n');
        draw_histogram(work);
    }
}

static kiln_status execute(job *work, const char *path)
{
    KILN_TRY(cli_array_load(&work->array, path));
    KILN_TRY(KN_NEW(work->counts, (uint64_t)work->bins));
    KILN_TRY(KN_NEW(work->edges, (uint64_t)work->bins + 1));
    KILN_TRY(cli_failover_open(&work->devices, 1));
    CLI_TRY_ON(&work->devices, compute(work));
    cli_print_fastest(&work->repeats);
    if (work->as_json)
        return print_json(work);
    print_text(work);
    return KILN_OK;
}

int cli_stats(cli_args *args)
{
    job work = {.bins = 20, .repeats.times = 1};
    const cli_option options[] = {{"--bins", .integer = &work.bins, .least = 1, .most = KILN_HISTOGRAM_MAX_BINS},
                                  {"--json", .flag = &work.as_json},
                                  {"--repeat", .integer = &work.repeats.times, .least = 1, .most = INT32_MAX},
                                  {"--device", .text = &work.devices.selector},
                                  {0}};
    CLI_TRY(cli_parse((cli_syntax){"stats", help, options, 1, 1}, args));
    int outcome = cli_exit_status(execute(&work, args->words[0]));
    cli_failover_release(&work.devices);
    free(work.array.file.data);
    free(work.counts);
    free(work.edges);
    return outcome;
}
