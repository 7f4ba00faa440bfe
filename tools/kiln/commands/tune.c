/* kiln tune finds and stores the fastest variants of the ops for a device. */
#include "commands.h"
#include "reports/reports.h"

#include <stdio.h>

static const char help[] =
    "usage: kiln tune [--seconds S] [--relaxed] [--clblast] [--json] [-o FILE] [--device D]\n\n"
    "Finds the fastest variants for this device of the matrix product, of the SVM's, and of some usual convolution\n"
    "layers, and stores them for every application that uses Kiln. Run it on an idle machine.\n\n"
    "  --seconds S   start nothing further after this long; compiling counts (default 120)\n"
    "  --relaxed     also measure Winograd, for the convolutions that allow relaxed maths\n" CLI_CLBLAST_HELP
    "  --json        an array of {name, problem, findings}, with findings as 'kiln find' gives them\n"
    "  -o FILE       also keep that JSON in a file, as the results come\n" CLI_DEVICE_HELP
    "\nexample: kiln tune --seconds 60\n";

typedef struct results {
    bool as_json;
    const char *path; /* The file for the JSON, or NULL. */
    cJSON *json;
} results;

static void report(void *user, const kiln_findings *findings)
{
    results *all = user;
    cJSON *problem = cli_json_add_named(all->json, kiln_findings_name(findings));
    cJSON_AddStringToObject(problem, "problem", kiln_findings_problem(findings));
    cJSON_AddItemToObject(problem, "findings", cli_findings_json(findings));
    if (all->path)
        (void)cli_save_json(all->path, all->json); /* The last write reports any failure. */
    if (all->as_json)
        return;
    cli_show_progress(NULL, 1); /* This erases the progress bar. */
    cli_print_findings(findings, false);
    putchar('\n');
    fflush(stdout);
}

static kiln_status tune(kiln_context *context, kiln_tune_params params, bool as_json, const char *path)
{
    cJSON *json = cJSON_CreateArray();
    params.report = report;
    params.report_user = &(results){as_json, path, json};
    params.progress = cli_show_progress;
    size_t left = 0;
    kiln_status status = kiln_tune(kiln_default_queue(context), &left, &params);
    if (status == KILN_OK && path)
        status = cli_save_json(path, json);
    if (status == KILN_OK && left > 0)
        cli_warn("the time ran out with %zu of the problems left; give more --seconds", left);
    if (status == KILN_OK && as_json)
        return cli_print_json(json);
    cJSON_Delete(json);
    return status;
}

int cli_tune(cli_args *args)
{
    kiln_tune_params params = KILN_TUNE_PARAMS_INIT;
    const char *device = NULL;
    const char *path = NULL;
    bool use_clblast = false;
    bool as_json = false;
    const cli_option options[] = {{"--seconds", .number = &params.seconds},
                                  {"--relaxed", .flag = &params.relaxed},
                                  {"--clblast", .flag = &use_clblast},
                                  {"--json", .flag = &as_json},
                                  {"-o", .text = &path},
                                  {"--device", .text = &device},
                                  {0}};
    CLI_TRY(cli_parse((cli_syntax){"tune", help, options, 0, 0}, args));
    if (params.seconds <= 0)
        return cli_usage_error("tune", "--seconds must be positive");
    kiln_context *context = NULL;
    kiln_status status = cli_check_json_file(path);
    if (status == KILN_OK)
        status = cli_open(&context, device, use_clblast);
    if (status == KILN_OK)
        status = tune(context, params, as_json, path);
    kiln_close(&context);
    return cli_exit_status(status);
}
