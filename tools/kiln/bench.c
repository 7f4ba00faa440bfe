/* kiln bench */
#include "commands.h"
#include "console.h"
#include "options.h"
#include "workloads.h"

#include "os/os.h"

#include <stdlib.h>

static const char help[] =
    "usage: kiln bench [NAME...] [OPTIONS]\n\n"
    "Gives each workload's median time, with the data already on the device and each run awaited, and its\n"
    "share of the limit measured for this device. Tensors have the bytes of 2^24 floats, but those of matmul\n"
    "and the convolutions.\n\n"
    "  --list        name the workloads\n"
    "  --repeat N    timed runs of each (default 21)\n"
    "  --scale N     N times as many rows or images, for a device that is done too quickly\n"
    "  --json\n" CLI_DEVICE_HELP "\nexample: kiln bench softmax histogram\n";

enum {
    MAX_REPEAT = 1000,
    WARM_UP_RUNS = 3
};

typedef struct result {
    double seconds;
    double rate;  /* of bytes or operations */
    double share; /* of its limit */
} result;

typedef struct job {
    const char *device;
    int64_t repeat;
    int64_t scale;
    bool as_json;
    bool list;
    cli_operands names;

    kiln_context *context;
    cli_bench_data data;
    cJSON *json;
} job;

static kiln_status time_once(double *seconds, double *work, job *bench, const cli_workload *workload)
{
    double start = kn_now();
    KN_TRY(workload->run(&bench->data, workload, work));
    KN_TRY(kiln_finish(bench->data.queue));
    *seconds = kn_now() - start;
    return KILN_OK;
}

static double median_of(double *times, int64_t count)
{
    qsort(times, (size_t)count, sizeof *times, kn_compare_doubles);
    return times[count / 2];
}

/* The workload and its limit take turns, since a machine's speed drifts. */
static kiln_status measure(result *measured, job *bench, const cli_workload *workload)
{
    const cli_workload *sides[] = {workload, &cli_workloads[workload->limit]};
    double times[2][WARM_UP_RUNS + MAX_REPEAT];
    double work[2] = {0};
    size_t count = sides[0] == sides[1] ? 1 : 2;
    for (int64_t i = 0; i < WARM_UP_RUNS + bench->repeat; i++)
        for (size_t side = 0; side < count; side++)
            KN_TRY(time_once(&times[side][i], &work[side], bench, sides[side]));
    measured->seconds = median_of(times[0] + WARM_UP_RUNS, bench->repeat);
    measured->rate = work[0] / measured->seconds;
    measured->share = measured->rate * median_of(times[count - 1] + WARM_UP_RUNS, bench->repeat) / work[count - 1];
    return KILN_OK;
}

static void report(const job *bench, const cli_workload *workload, result measured)
{
    const char *unit = workload->limit == CLI_FMA_LIMIT ? "GFLOP/s" : "GB/s";
    const char *limit = cli_workloads[workload->limit].name;
    if (!bench->as_json) {
        printf("%-18s %9.3f ms %9.1f %-7s %4.0f%% of %s\n", workload->name, 1e3 * measured.seconds,
               1e-9 * measured.rate, unit, 100 * measured.share, limit);
        return;
    }
    cJSON *entry = cJSON_CreateObject();
    cJSON_AddStringToObject(entry, "name", workload->name);
    cJSON_AddNumberToObject(entry, "time_ms", 1e3 * measured.seconds);
    cJSON_AddNumberToObject(entry, "rate", 1e-9 * measured.rate);
    cJSON_AddStringToObject(entry, "unit", unit);
    cJSON_AddStringToObject(entry, "limit", limit);
    cJSON_AddNumberToObject(entry, "share", measured.share);
    cJSON_AddItemToArray(bench->json, entry);
}

static bool is_wanted(const job *bench, const char *name)
{
    bool wanted = bench->names.count == 0;
    for (size_t i = 0; i < bench->names.count; i++)
        wanted = wanted || strcmp(bench->names.words[i], name) == 0;
    return wanted;
}

static kiln_status run_all(job *bench)
{
    KN_TRY(cli_open(&bench->context, bench->device));
    KN_TRY(cli_bench_data_create(&bench->data, bench->context, bench->scale));
    if (!bench->as_json)
        printf("%s, %s kernels\n", kiln_context_device(bench->context)->name, bench->data.limits.gpu ? "gpu" : "cpu");
    for (const cli_workload *workload = cli_workloads; workload->name; workload++) {
        if (!is_wanted(bench, workload->name))
            continue;
        result measured;
        kiln_status status = measure(&measured, bench, workload);
        kiln_conv_plan_destroy(&bench->data.plan);
        KN_TRY(status);
        report(bench, workload, measured);
    }
    return KILN_OK;
}

int cli_bench(int argc, char **argv)
{
    job bench = {.repeat = 21, .scale = 1};
    const cli_option options[] = {{"--repeat", .integer = &bench.repeat, .least = 1, .most = MAX_REPEAT},
                                  {"--scale", .integer = &bench.scale, .least = 1, .most = 256},
                                  {"--json", .flag = &bench.as_json},
                                  {"--list", .flag = &bench.list},
                                  {"--device", .text = &bench.device},
                                  {0}};
    int outcome = cli_parse(&(cli_syntax){"bench", help, options, 0, SIZE_MAX}, &bench.names, argc, argv);
    if (outcome != CLI_PROCEED)
        return outcome;
    for (const cli_workload *workload = cli_workloads; bench.list && workload->name; workload++)
        printf("%-18s %s\n", workload->name, workload->description);
    if (bench.list)
        return EXIT_SUCCESS;
    for (size_t i = 0; i < bench.names.count; i++) {
        const cli_workload *workload = cli_workloads;
        while (workload->name && strcmp(workload->name, bench.names.words[i]) != 0)
            workload++;
        if (!workload->name)
            return cli_usage_error("bench", "there is no workload \"%s\"", bench.names.words[i]);
    }

    bench.json = cJSON_CreateArray();
    kiln_status status = run_all(&bench);
    if (status == KILN_OK && bench.as_json)
        status = cli_print_json(bench.json);
    else
        cJSON_Delete(bench.json);
    kiln_close(&bench.context);
    return cli_exit_status(status);
}
