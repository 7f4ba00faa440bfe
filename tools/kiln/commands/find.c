/* kiln find times every algorithm of a convolution, and stores the best. */
#include "arrays/conv_options.h"
#include "commands.h"
#include "reports/reports.h"

static const char help[] =
    "usage: kiln find conv2d X.npy W.npy [OPTIONS]\n\n"
    "Runs every algorithm on these shapes, checks and times it, and lists them, fastest first. The choice is\n"
    "stored, and later convolutions of the same shapes on this device use it. The arrays' values do not "
    "matter.\n\n" CLI_CONV_HELP "\n"
    "  --seconds S   start no further algorithm after this long (default 30)\n"
    "  --deterministic\n"
    "                only those whose results repeat bit for bit\n"
    "  --json\n" CLI_DEVICE_HELP "\nexample: kiln find conv2d images.npy filters.npy --pad 1\n";

typedef struct job {
    const char *device;
    bool deterministic;
    bool as_json;
    cli_conv conv;
    kiln_find_params params;

    cli_array in;
    cli_array filters;
    kiln_context *context;
    kiln_findings *findings;
} job;

static kiln_status search(job *asked, const char *const *paths)
{
    const kiln_tensor *in = &asked->in.npy.layout;
    const kiln_tensor *filters = &asked->filters.npy.layout;
    kiln_tensor out;
    KILN_TRY(cli_array_load(&asked->in, paths[0]));
    KILN_TRY(cli_array_load(&asked->filters, paths[1]));
    KILN_TRY(cli_conv_check(&asked->conv, NULL, &out, in, filters));
    KILN_TRY(cli_open(&asked->context, asked->device, asked->conv.use_clblast));
    KILN_TRY(kiln_conv2d_find(kiln_default_queue(asked->context), &asked->findings, in, filters, &asked->conv.params,
                              &asked->params));
    KILN_TRY(cli_print_findings(asked->findings, asked->as_json));
    if (!kiln_findings_chosen(asked->findings))
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "no algorithm can be used");
    return KILN_OK;
}

int cli_find(cli_args *args)
{
    job asked = {.params = KILN_FIND_PARAMS_INIT};
    const cli_option options[] = {{"--seconds", .number = &asked.params.seconds},
                                  {"--deterministic", .flag = &asked.deterministic},
                                  {"--json", .flag = &asked.as_json},
                                  {"--device", .text = &asked.device},
                                  {.more = cli_conv_start(&asked.conv)}};
    CLI_TRY(cli_parse((cli_syntax){"find", help, options, 3, 3}, args));
    if (strcmp(args->words[0], "conv2d") != 0)
        return cli_usage_error("find", "it takes conv2d, not \"%s\"", args->words[0]);
    if (asked.params.seconds < 0)
        return cli_usage_error("find", "--seconds must not be negative");
    CLI_TRY(cli_conv_take_options(&asked.conv, "find"));
    asked.params.requirements = asked.deterministic ? KILN_FIND_DETERMINISTIC : 0;
    asked.params.progress = cli_show_progress;
    int outcome = cli_exit_status(search(&asked, args->words + 1));
    kiln_findings_destroy(&asked.findings);
    kiln_close(&asked.context);
    free(asked.conv.bias.file.data);
    free(asked.in.file.data);
    free(asked.filters.file.data);
    return outcome;
}
