/* kiln log prints a log of training statistics, or exports it for TensorBoard. */
#include "commands.h"
#include "reports/reports.h"

#include "os/os.h"

static const char help[] =
    "usage: kiln log show FILE [--json] [--run ID]\n"
    "       kiln log export FILE [-o DIR] [--run ID]\n\n"
    "FILE is a statistics log, or a recorder's folder that holds one.\n\n"
    "  show          print each record\n"
    "  export        write TensorBoard's event file into DIR (default: tensorboard); if the log has\n"
    "                several runs, each gets a folder in it\n"
    "  --run ID      only the records of this run\n\n"
    "example: kiln log export runs/first -o board && tensorboard --logdir board\n";

static kiln_status open_log(kiln_record_reader **reader, const char *path)
{
    kn_file_facts facts;
    kn_file_describe(path, &facts);
    char *file = kn_format("%s%s", path, facts.is_dir ? "/" KILN_RECORDER_LOG : "");
    kiln_status status = file ? kiln_record_reader_open(reader, file) : KILN_ERR_OUT_OF_MEMORY;
    free(file);
    return status;
}

/* Warns of any damage that was skipped, and gives the exit status. */
static int close_log(kiln_record_reader **reader, kiln_status status)
{
    fflush(stdout);
    if (kiln_record_reader_warning(*reader))
        cli_warn("%s", kiln_record_reader_warning(*reader));
    kiln_record_reader_close(reader);
    return cli_exit_status(status);
}

/* The JSON array is printed as the log is read, with one record on each line. */
static kiln_status print_json(const kiln_record *record, bool is_first)
{
    cJSON *json = cli_record_json(record);
    char *text = cJSON_PrintUnformatted(json);
    cJSON_Delete(json);
    if (!text)
        return KN_FAIL(KILN_ERR_OUT_OF_MEMORY, "out of host memory");
    printf("%s\n%s", is_first ? "[" : ",", text);
    cJSON_free(text);
    return KILN_OK;
}

static kiln_status print_records(kiln_record_reader *reader, const char *run, bool as_json)
{
    bool any = false;
    const kiln_record *record = NULL;
    do {
        KILN_TRY(kiln_record_reader_next(reader, &record));
        if (record && (!run || strcmp(run, record->run_id) == 0)) {
            KILN_TRY(as_json ? print_json(record, !any) : cli_print_record(record));
            any = true;
        }
    } while (record);
    if (run && !any)
        return KN_INVALID("the log has no run \"%s\"", run);
    if (as_json)
        puts(any ? "\n]" : "[]");
    return KILN_OK;
}

static int show(cli_args *args)
{
    bool json = false;
    const char *run = NULL;
    const cli_option options[] = {{"--json", .flag = &json}, {"--run", .text = &run}, {0}};
    CLI_TRY(cli_parse((cli_syntax){"log show", help, options, 1, 1}, args));
    kiln_record_reader *reader = NULL;
    kiln_status status = open_log(&reader, args->words[0]);
    if (status == KILN_OK)
        status = print_records(reader, run, json);
    return close_log(&reader, status);
}

static void print_path(void *count, const char *path)
{
    puts(path);
    ++*(size_t *)count;
}

static int export_log(cli_args *args)
{
    size_t files = 0;
    kiln_export_params params = {sizeof params, NULL, print_path, &files};
    const char *dir = "tensorboard";
    const cli_option options[] = {{"-o", .text = &dir}, {"--run", .text = &params.run_id}, {0}};
    CLI_TRY(cli_parse((cli_syntax){"log export", help, options, 1, 1}, args));
    if (!*dir)
        return cli_usage_error("log export", "-o needs a folder's name");
    kiln_record_reader *reader = NULL;
    kiln_status status = open_log(&reader, args->words[0]);
    if (status == KILN_OK)
        status = kiln_record_reader_export(reader, dir, &params);
    if (status == KILN_OK && files == 0)
        cli_warn("the log has no records, so nothing was written");
    return close_log(&reader, status);
}

int cli_log(cli_args *args)
{
    static const cli_command commands[] = {{"show", show}, {"export", export_log}, {0}};
    return cli_dispatch("log", help, commands, args);
}
