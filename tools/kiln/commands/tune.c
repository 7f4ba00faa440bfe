/* kiln tune finds and stores the fastest variants of the ops for a device. */
#include "commands.h"
#include "reports/reports.h"

#include <stdio.h>

static const char help[] =
    "usage: kiln tune [--seconds S] [--relaxed] [--clblast] [--json] [--device D]\n\n"
    "Finds the fastest variants for this device of the matrix product, of the SVM's, and of some usual convolution\n"
    "layers, and stores them for every application that uses Kiln. Run it on an idle machine.\n\n"
    "  --seconds S   start nothing further after this long; compiling counts (default 120)\n"
    "  --relaxed     also measure Winograd, for the convolutions that allow relaxed maths\n" CLI_CLBLAST_HELP
    "  --json        an array of {name, problem, findings}, with findings as 'kiln find' gives them\n" CLI_DEVICE_HELP
    "\nexample: kiln tune --seconds 60\n";

static void print_table(void *unused, const kiln_findings *findings)
{
    (void)unused;
    cli_show_progress(NULL, 1); /* This erases the progress bar. */
    cli_print_findings(findings, false);
    putchar('\n');
    fflush(stdout);
}

static void add_json(void *array, const kiln_findings *findings)
{
    cJSON *problem = cli_json_add_named(array, kiln_findings_name(findings));
    cJSON_AddStringToObject(problem, "problem", kiln_findings_problem(findings));
    cJSON_AddItemToObject(problem, "findings", cli_findings_json(findings));
}

static kiln_status tune(kiln_context *context, kiln_tune_params params, bool as_json)
{
    cJSON *json = as_json ? cJSON_CreateArray() : NULL;
    params.report = as_json ? add_json : print_table;
    params.report_user = json;
    params.progress = cli_show_progress;
    size_t left = 0;
    kiln_status status = kiln_tune(kiln_default_queue(context), &left, &params);
    if (status != KILN_OK) {
        cJSON_Delete(json);
        return status;
    }
    if (left > 0)
        cli_warn("the time ran out with %zu of the problems left; give more --seconds", left);
    return as_json ? cli_print_json(json) : KILN_OK;
}

int cli_tune(cli_args *args)
{
    kiln_tune_params params = KILN_TUNE_PARAMS_INIT;
    const char *device = NULL;
    bool use_clblast = false;
    bool as_json = false;
    const cli_option options[] = {{"--seconds", .number = &params.seconds},
                                  {"--relaxed", .flag = &params.relaxed},
                                  {"--clblast", .flag = &use_clblast},
                                  {"--json", .flag = &as_json},
                                  {"--device", .text = &device},
                                  {0}};
    CLI_TRY(cli_parse((cli_syntax){"tune", help, options, 0, 0}, args));
    if (params.seconds <= 0)
        return cli_usage_error("tune", "--seconds must be positive");
    kiln_context *context = NULL;
    kiln_status status = cli_open(&context, device, use_clblast);
    if (status == KILN_OK)
        status = tune(context, params, as_json);
    kiln_close(&context);
    return cli_exit_status(status);
}
