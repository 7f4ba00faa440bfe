/* kiln selftest runs the self-test on one or more devices, and reports the results. */
#include "commands.h"
#include "reports/reports.h"
#include "support/device_set.h"
#include "support/json.h"

#include "base/arith.h"
#include "os/os.h"

#include <math.h>
#include <string.h>

static const char help[] =
    "usage: kiln selftest [NAME...] [OPTIONS]\n\n"
    "Checks the ops and the SVM against answers from the host, on every type and in each kernel family, and\n"
    "prints a report to paste into a bug tracker. The exit status is 1 if a check fails. The first run on a\n"
    "driver takes minutes, to compile. A NAME is a check's, or its start up to a hyphen, such as conv or svm.\n\n"
    "  --list        name the checks\n"
    "  --types T,... only these, such as f32,u8; for the SVM, f32 is float pairs and f64 is double\n"
    "  --family F    only the cpu or the gpu kernels\n"
    "  --seconds S   start no further check after this long\n" CLI_CLBLAST_HELP
    "  --json        the report as JSON, with every check\n"
    "  -o FILE       also keep that JSON in a file; after a crash, it names the check that was "
    "running\n" CLI_DEVICES_HELP "\nexample: kiln selftest softmax conv --types f32\n";

typedef struct job {
    kiln_selftest_params params;
    kiln_type types[KILN_F64];
    kiln_family family;
    bool use_clblast;
    cli_report report;
    size_t failures;
} job;

static kiln_status test_device(job *test, const char *device)
{
    kiln_open_params opening = cli_open_params(device);
    opening.family = test->family;
    opening.prefer_host = !test->use_clblast;
    kiln_context *context = NULL;
    kiln_status status = kiln_open(&context, &opening);
    if (status != KILN_OK) {
        cli_report_error(&test->report, kiln_last_error());
        return status;
    }
    cli_report_device(&test->report, context);
    kiln_close(&context);

    opening.use_clblast = test->use_clblast;
    kiln_selftest_totals totals;
    double start = kn_now();
    status = kiln_selftest(&totals, &opening, &test->params);
    cli_report_totals(&test->report, totals, kn_now() - start);
    test->failures += totals.failed;
    return status;
}

/* A device that does not open does not stop the others from being tested. */
static kiln_status test_devices(job *test, const char *text)
{
    cli_device_set set;
    kiln_status status = cli_device_set_choose(&set, text);
    size_t count = status == KILN_OK ? set.count : 0;
    if (status != KILN_OK)
        cli_report_error(&test->report, kiln_last_error());
    for (size_t i = 0; i < count; i++)
        if (test_device(test, set.chosen[i]->id) != KILN_OK)
            status = KILN_ERR_NO_DEVICE;
    kiln_device_list_destroy(&set.list);
    return count > 0 && status != KILN_OK ? KN_FAIL(status, "not every device could be tested") : status;
}

static kiln_status run_test(job *test, const char *device)
{
    KILN_TRY(cli_check_json_file(test->report.path));
    kiln_device_list *list = NULL;
    kiln_open_params listing = KILN_OPEN_PARAMS_INIT;
    listing.device = device;
    kiln_device_list_create(&list, &listing); /* If this fails, opening the device will fail too, and report why. */
    cli_report_begin(&test->report, list);
    kiln_device_list_destroy(&list);
    kiln_status status = cli_may_name_several(device) ? test_devices(test, device) : test_device(test, device);
    KILN_TRY(cli_report_end(&test->report));
    KILN_TRY(status);
    if (test->failures > 0)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "%zu of the checks failed", test->failures);
    return KILN_OK;
}

static int take_types(job *test, const char *text)
{
    for (const char *word = text; word; word = strchr(word, ',') ? strchr(word, ',') + 1 : NULL) {
        size_t length = strcspn(word, ",");
        kiln_type type = KILN_U8;
        while (type <= KILN_F64 &&
               (strlen(kiln_type_name(type)) != length || strncmp(kiln_type_name(type), word, length) != 0))
            type++;
        if (type > KILN_F64 || test->params.type_count == KN_COUNT_OF(test->types))
            return cli_usage_error("selftest", "--types takes a list such as f32,u8, not \"%s\"", text);
        test->types[test->params.type_count++] = type;
    }
    test->params.types = test->types;
    return CLI_PROCEED;
}

/* Validates the names and types with no device, since the library checks them before it looks for one. */
static int check_selection(const job *test)
{
    kiln_open_params no_device = KILN_OPEN_PARAMS_INIT;
    no_device.device = "none";
    no_device.family = KILN_FAMILY_CPU;
    kiln_selftest_totals totals;
    if (kiln_selftest(&totals, &no_device, &test->params) != KILN_ERR_INVALID_ARGUMENT)
        return CLI_PROCEED;
    return cli_usage_error("selftest", "%s", kiln_last_error() + strlen("selftest: "));
}

static kiln_status list_checks(bool as_json)
{
    cJSON *json = as_json ? cJSON_CreateArray() : NULL;
    for (size_t i = 0; kiln_selftest_name_at(i); i++) {
        if (as_json)
            cli_json_add_named(json, kiln_selftest_name_at(i));
        else
            puts(kiln_selftest_name_at(i));
    }
    return as_json ? cli_print_json(json) : KILN_OK;
}

int cli_selftest(cli_args *args)
{
    job test = {.params = KILN_SELFTEST_PARAMS_INIT};
    const char *device = NULL;
    const char *types = NULL;
    int64_t family = -1;
    double seconds = HUGE_VAL;
    bool list = false;
    const cli_option options[] = {{"--list", .flag = &list},
                                  {"--types", .text = &types},
                                  {"--family", .integer = &family, .words = "cpu|gpu"},
                                  {"--seconds", .number = &seconds},
                                  {"--clblast", .flag = &test.use_clblast},
                                  {"--json", .flag = &test.report.as_json},
                                  {"-o", .text = &test.report.path},
                                  {"--device", .text = &device},
                                  {0}};
    CLI_TRY(cli_parse((cli_syntax){"selftest", help, options, 0, SIZE_MAX}, args));
    if (list)
        return cli_exit_status(list_checks(test.report.as_json));
    if (seconds <= 0)
        return cli_usage_error("selftest", "--seconds must be positive");

    test.family = family < 0 ? KILN_FAMILY_AUTO : family == 0 ? KILN_FAMILY_CPU : KILN_FAMILY_GPU;
    test.params.both_families = family < 0;
    test.params.seconds = seconds;
    test.params.names = args->words;
    test.params.name_count = args->count;
    test.params.starting = cli_report_starting;
    test.params.report = cli_report_check;
    test.params.report_user = &test.report;
    test.params.progress = cli_show_progress;
    CLI_TRY(take_types(&test, types));
    CLI_TRY(check_selection(&test));
    return cli_exit_status(run_test(&test, device));
}
