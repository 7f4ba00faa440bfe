/* kiln bench times the ops against the device's measured limits, and the SVM on made-up data. */
#include "commands.h"
#include "support/console.h"
#include "support/json.h"
#include "workloads/profile.h"
#include "workloads/workloads.h"

#include "base/arith.h"
#include "os/os.h"

#include <math.h>
#include <stdlib.h>

static const char help[] =
    "usage: kiln bench [NAME...] [OPTIONS]\n\n"
    "Gives each op's median time, with the data already on the device and each run awaited, and its share of\n"
    "the limit measured for this device. Tensors have the bytes of 2^24 floats, but those of matmul and the\n"
    "convolutions. Then it trains SVMs on made-up data, and predicts a quarter as many other rows; those times\n"
    "include packing and upload. A NAME is a workload's, a group's, or all; by default the groups ops and svm.\n"
    "The group large is sized for a GPU, and layouts has pairs on both sides of each change of the SVM's method.\n"
    "svm-fashion60k reads Fashion-MNIST from KILN_FASHION_DIR, or where Debian installs it, if it is there.\n\n"
    "  --list        name the workloads: those that would run\n"
    "  --repeat N    timed runs of each (default 21); an SVM is not run again once it has taken 3 s\n"
    "  --scale N     for the ops, N times as many rows or images, for a device that is done too quickly\n"
    "  --seconds S   make fewer runs, to end in about this long; what does not fit is named\n"
    "  --profile     also give each kernel's time on the device in one run; that slows some devices' launches\n"
    "  --save DIR    also write each SVM's training rows there, as .npy files, to time another library on them\n"
    "  --json\n"
    "  -o FILE       also keep the JSON in a file, as the results come\n" CLI_DEVICE_HELP
    "\nexample: kiln bench softmax histogram\n";

enum {
    MAX_REPEAT = 1000,
    WARM_UP_RUNS = 3,
    MOST_WRITES = 5,
    SVM_REPEAT_SECONDS = 3,
    SVM_MOST_SHARES = 3 /* One run may take this many times its even share of the time. */
};

static const char *const group_names[] = {"ops", "svm", "large", "layouts"}; /* They are in the order of cli_group. */

typedef struct job {
    const char *device;
    int64_t repeat;
    int64_t scale;
    double seconds;
    bool as_json;
    bool list;
    bool profiles;
    const char *path;
    const char *rows_folder;
    cli_args names;

    kiln_context *context;
    cli_bench_data data;
    cJSON *json;
    kn_bytes timings; /* These are the kernels' times before the run that is profiled. */
    double deadline;
    size_t workloads_left;
    size_t failures;
} job;

static double median_of(double *times, int64_t count)
{
    qsort(times, (size_t)count, sizeof *times, kn_compare_doubles);
    return times[count / 2];
}

/* Gives the next workload's share of the time that is left. */
static double even_share(const job *bench)
{
    return (bench->deadline - kn_now()) / (double)bench->workloads_left;
}

/* The ops */

static kiln_status time_once(double *seconds, double *work, job *bench, const cli_workload *workload)
{
    double start = kn_now();
    KILN_TRY(workload->run(&bench->data, workload, work));
    KILN_TRY(kiln_finish(bench->data.queue));
    *seconds = kn_now() - start;
    return KILN_OK;
}

static void report_op(const job *bench, cJSON *entry, const cli_workload *workload, double seconds, double rate,
                      double share)
{
    const char *unit = workload->limit == CLI_FMA_LIMIT ? "GFLOP/s" : "GB/s";
    const char *limit = cli_workloads[workload->limit].name;
    if (!bench->as_json)
        printf("%-18s %9.3f ms %9.1f %-7s %4.0f%% of %s\n", workload->name, 1e3 * seconds, 1e-9 * rate, unit,
               100 * share, limit);
    cJSON_AddNumberToObject(entry, "time_ms", 1e3 * seconds);
    cJSON_AddNumberToObject(entry, "rate", 1e-9 * rate);
    cJSON_AddStringToObject(entry, "unit", unit);
    cJSON_AddStringToObject(entry, "limit", limit);
    cJSON_AddNumberToObject(entry, "share", share);
    cJSON_AddNumberToObject(entry, "scale", (double)bench->scale);
}

/* The workload and its limit alternate, since a machine's speed drifts. The first run compiles, and never counts. */
static kiln_status measure_op(job *bench, cJSON *entry, const cli_workload *workload)
{
    if (!bench->data.limits)
        KILN_TRY(cli_bench_data_create(&bench->data, bench->context, bench->scale));
    const cli_workload *sides[] = {workload, &cli_workloads[workload->limit]};
    double times[2][WARM_UP_RUNS + MAX_REPEAT];
    double work[2] = {0};
    size_t count = sides[0] == sides[1] ? 1 : 2;
    double end = kn_now() + even_share(bench) / 2; /* The other half is kept for later compiles. */
    int64_t runs = 0;
    for (; runs < WARM_UP_RUNS + bench->repeat && (runs < 2 || kn_now() < end); runs++)
        for (size_t side = 0; side < count; side++)
            KILN_TRY(time_once(&times[side][runs], &work[side], bench, sides[side]));
    int64_t first = KN_MIN(WARM_UP_RUNS, runs - 1);
    double seconds = median_of(times[0] + first, runs - first);
    double limit_rate = work[count - 1] / median_of(times[count - 1] + first, runs - first);
    report_op(bench, entry, workload, seconds, work[0] / seconds, work[0] / seconds / limit_rate);
    cJSON_AddNumberToObject(entry, "runs", (double)(runs - first));
    if (!bench->profiles)
        return KILN_OK;
    KILN_TRY(cli_profile_start(&bench->timings, bench->context));
    KILN_TRY(time_once(&seconds, work, bench, workload));
    return cli_profile_add(entry, &bench->timings, bench->context);
}

/* The first run compiles, and does not count. */
static kiln_status measure_write(const job *bench, cJSON *entry, const char *name)
{
    cli_write_timing timings[1 + MOST_WRITES];
    double times[2][MOST_WRITES];
    int64_t runs = KN_MIN(bench->repeat, MOST_WRITES);
    KILN_TRY(cli_write_async_time(timings, (size_t)runs + 1, kiln_default_queue(bench->context)));
    for (int64_t run = 0; run < runs; run++) {
        times[0][run] = timings[run + 1].seconds;
        times[1][run] = timings[run + 1].call_seconds;
    }
    bool is_isolated = kiln_context_device(bench->context)->is_isolated;
    if (!bench->as_json)
        printf("%-18s %9.3f ms, %.3f ms of it in the call; %s\n", name, 1e3 * median_of(times[0], runs),
               1e3 * median_of(times[1], runs), is_isolated ? "isolated" : "not isolated");
    cJSON_AddNumberToObject(entry, "time_ms", 1e3 * median_of(times[0], runs));
    cJSON_AddNumberToObject(entry, "call_ms", 1e3 * median_of(times[1], runs));
    cJSON_AddBoolToObject(entry, "is_isolated", is_isolated);
    cJSON_AddNumberToObject(entry, "runs", (double)runs);
    return KILN_OK;
}

/* The SVM */

static void print_svm(const cli_svm_workload *workload, cli_svm_timing timing)
{
    printf("%-18s ", workload->name);
    if (workload->task == CLI_SVM_SEARCH) {
        printf("%9.1f ms to search; best accuracy %.4f\n", 1e3 * timing.train_seconds, timing.score);
        return;
    }
    if (workload->task == CLI_SVM_TRAIN)
        printf("%9.1f ms to train, %7.1f", 1e3 * timing.train_seconds, 1e3 * timing.predict_seconds);
    else
        printf("%9.1f", 1e3 * timing.predict_seconds);
    printf(" ms to predict; %5.0f support vectors, %s %.4f\n", (double)timing.support_vectors,
           workload->classes ? "accuracy" : "RMS error", timing.score);
}

static void report_svm(const job *bench, cJSON *entry, const cli_svm_samples *samples, cli_svm_timing timing)
{
    const cli_svm_workload *workload = samples->workload;
    if (!bench->as_json)
        print_svm(workload, timing);
    cJSON_AddNumberToObject(entry, "time_ms",
                            1e3 * (workload->task == CLI_SVM_PREDICT ? timing.predict_seconds : timing.train_seconds));
    if (workload->task != CLI_SVM_SEARCH) {
        cJSON_AddNumberToObject(entry, "predict_ms", 1e3 * timing.predict_seconds);
        cJSON_AddNumberToObject(entry, "support_vectors", (double)timing.support_vectors);
    }
    cJSON_AddNumberToObject(entry, workload->classes ? "accuracy" : "rms_error", timing.score);
    cJSON_AddStringToObject(entry, "data", samples->is_real ? "Fashion-MNIST" : "made up");
    cJSON_AddNumberToObject(entry, "features", workload->features);
    cJSON_AddNumberToObject(entry, "c", workload->c);
    cJSON_AddNumberToObject(entry, "gamma", workload->gamma);
}

static kiln_status repeat_svm(job *bench, cJSON *entry, const cli_svm_samples *samples)
{
    kiln_queue *queue = kiln_default_queue(bench->context);
    cli_svm_timing timing;
    KILN_TRY(cli_svm_time(&timing, queue, samples, true, bench->deadline));
    double times[2][MAX_REPEAT];
    double start = kn_now();
    double enough = start + fmin(SVM_REPEAT_SECONDS, even_share(bench) / 3);
    double deadline = fmin(bench->deadline, start + SVM_MOST_SHARES * even_share(bench));
    int64_t runs = 0;
    do {
        KILN_TRY(cli_profile_start(&bench->timings, bench->context));
        KILN_TRY(cli_svm_time(&timing, queue, samples, false, deadline));
        times[0][runs] = timing.train_seconds;
        times[1][runs] = timing.predict_seconds;
    } while (++runs < bench->repeat && kn_now() < enough);
    timing.train_seconds = median_of(times[0], runs);
    timing.predict_seconds = median_of(times[1], runs);
    report_svm(bench, entry, samples, timing);
    cJSON_AddNumberToObject(entry, "runs", (double)runs);
    return bench->profiles ? cli_profile_add(entry, &bench->timings, bench->context) : KILN_OK;
}

static kiln_status measure_svm(job *bench, cJSON *entry, const cli_svm_workload *workload)
{
    cli_svm_samples samples;
    kiln_status status = cli_svm_samples_create(&samples, workload);
    if (status == KILN_OK && bench->rows_folder)
        status = cli_svm_samples_save(&samples, bench->rows_folder);
    if (status == KILN_OK)
        status = repeat_svm(bench, entry, &samples);
    cli_svm_samples_release(&samples);
    return status;
}

/* All kinds */

/* One of the two pointers is set, except for write-async. Past the last workload, the name is NULL. */
typedef struct any_workload {
    const char *name;
    const char *description;
    cli_group group;
    const cli_workload *op;
    const cli_svm_workload *svm;
} any_workload;

static any_workload workload_at(size_t index)
{
    for (const cli_workload *op = cli_workloads; op->name; op++)
        if (index-- == 0)
            return (any_workload){op->name, op->description, CLI_GROUP_OPS, op, NULL};
    for (const cli_workload *op = cli_large_workloads; op->name; op++)
        if (index-- == 0)
            return (any_workload){op->name, op->description, CLI_GROUP_LARGE, op, NULL};
    if (index-- == 0)
        return (any_workload){"write-async", "64 MiB, with 256 reductions behind it that check it", CLI_GROUP_LARGE,
                              NULL, NULL};
    for (const cli_svm_workload *svm = cli_svm_workloads; svm->name; svm++)
        if (index-- == 0)
            return (any_workload){svm->name, svm->description, svm->group, NULL, svm};
    return (any_workload){0};
}

static bool is_called(any_workload workload, const char *name)
{
    return strcmp(name, workload.name) == 0 || strcmp(name, group_names[workload.group]) == 0 ||
           strcmp(name, "all") == 0;
}

static bool is_wanted(const job *bench, any_workload workload)
{
    bool wanted = bench->names.count == 0 && workload.group <= CLI_GROUP_SVM;
    for (size_t i = 0; i < bench->names.count; i++)
        wanted = wanted || is_called(workload, bench->names.words[i]);
    return wanted;
}

/* A workload that the device cannot run is a failure only if it was asked for by its own name. */
static bool is_failure(const job *bench, any_workload workload, kiln_status status)
{
    for (size_t i = 0; status == KILN_ERR_UNSUPPORTED && i < bench->names.count; i++)
        if (strcmp(bench->names.words[i], workload.name) == 0)
            return true;
    return status != KILN_ERR_CANCELLED && status != KILN_ERR_UNSUPPORTED;
}

static kiln_status measure(job *bench, cJSON *entry, any_workload workload)
{
    KILN_TRY(kiln_finish(kiln_default_queue(bench->context))); /* No data is made for a device that is lost. */
    if (workload.svm)
        return measure_svm(bench, entry, workload.svm);
    return workload.op ? measure_op(bench, entry, workload.op) : measure_write(bench, entry, workload.name);
}

/* A workload that fails does not end the others. */
static kiln_status run_one(job *bench, any_workload workload)
{
    cJSON *entry = cli_json_add_named(bench->json, workload.name);
    cJSON_AddStringToObject(entry, "device", kiln_context_device(bench->context)->name);
    kiln_status status = kn_now() < bench->deadline ? measure(bench, entry, workload) : KILN_ERR_CANCELLED;
    if (!bench->as_json)
        cli_profile_print(entry);
    kiln_conv_plan_destroy(&bench->data.plan);
    if (status != KILN_OK) {
        const char *reason = status == KILN_ERR_CANCELLED ? "the time ran out" : kiln_last_error();
        bool failed = is_failure(bench, workload, status);
        bench->failures += failed;
        cJSON_AddStringToObject(entry, failed ? "failed" : "skipped", reason);
        if (!bench->as_json)
            printf("%-18s %s: %s\n", workload.name, failed ? "FAILED" : "skipped", reason);
    }
    bench->workloads_left--;
    fflush(stdout);
    return bench->path ? cli_save_json(bench->path, bench->json) : KILN_OK;
}

static kiln_status run_all(job *bench)
{
    bench->deadline = kn_now() + bench->seconds;
    KILN_TRY(cli_check_json_file(bench->path));
    kiln_open_params params = cli_open_params(bench->device);
    params.time_kernels = bench->profiles;
    KILN_TRY(kiln_open(&bench->context, &params));
    if (!bench->as_json)
        printf("%s, %s kernels\n", kiln_context_device(bench->context)->name,
               kiln_context_hints(bench->context)->family == KILN_FAMILY_GPU ? "gpu" : "cpu");
    fflush(stdout);
    for (size_t i = 0; workload_at(i).name; i++)
        bench->workloads_left += is_wanted(bench, workload_at(i));
    for (size_t i = 0; workload_at(i).name; i++)
        if (is_wanted(bench, workload_at(i)))
            KILN_TRY(run_one(bench, workload_at(i)));
    return KILN_OK;
}

static kiln_status list_workloads(const job *bench)
{
    cJSON *json = bench->as_json ? cJSON_CreateArray() : NULL;
    for (size_t i = 0; workload_at(i).name; i++) {
        any_workload workload = workload_at(i);
        if (!is_wanted(bench, workload))
            continue;
        if (!bench->as_json) {
            printf("%-18s %s\n", workload.name, workload.description);
            continue;
        }
        cJSON *entry = cli_json_add_named(json, workload.name);
        cJSON_AddStringToObject(entry, "description", workload.description);
        cJSON_AddStringToObject(entry, "group", group_names[workload.group]);
    }
    return bench->as_json ? cli_print_json(json) : KILN_OK;
}

int cli_bench(cli_args *args)
{
    job bench = {.repeat = 21, .scale = 1, .seconds = HUGE_VAL};
    const cli_option options[] = {{"--repeat", .integer = &bench.repeat, .least = 1, .most = MAX_REPEAT},
                                  {"--scale", .integer = &bench.scale, .least = 1, .most = 256},
                                  {"--seconds", .number = &bench.seconds},
                                  {"--profile", .flag = &bench.profiles},
                                  {"--save", .text = &bench.rows_folder},
                                  {"--json", .flag = &bench.as_json},
                                  {"-o", .text = &bench.path},
                                  {"--list", .flag = &bench.list},
                                  {"--device", .text = &bench.device},
                                  {0}};
    CLI_TRY(cli_parse((cli_syntax){"bench", help, options, 0, SIZE_MAX}, args));
    bench.names = *args;
    if (bench.seconds <= 0)
        return cli_usage_error("bench", "--seconds must be positive");
    for (size_t i = 0; i < bench.names.count; i++) {
        size_t found = 0;
        while (workload_at(found).name && !is_called(workload_at(found), bench.names.words[i]))
            found++;
        if (!workload_at(found).name)
            return cli_usage_error("bench", "there is no workload \"%s\"", bench.names.words[i]);
    }
    if (bench.list)
        return cli_exit_status(list_workloads(&bench));

    bench.json = cJSON_CreateArray();
    kiln_status status = run_all(&bench);
    if (status == KILN_OK && bench.as_json)
        status = cli_print_json(bench.json);
    else
        cJSON_Delete(bench.json);
    kiln_close(&bench.context);
    free(bench.timings.data);
    if (status == KILN_OK && bench.failures > 0)
        status = KN_FAIL(KILN_ERR_UNSUPPORTED, "%zu of the workloads failed", bench.failures);
    return cli_exit_status(status);
}
