/* kiln log */
#include "commands.h"
#include "reports/records.h"
#include "support/options.h"

#include "base/file.h"
#include "recorder/tensorboard.h"

static const char help[] =
    "usage: kiln log show FILE [--json] [--run ID]\n"
    "       kiln log export FILE [-o DIR] [--run ID]\n\n"
    "FILE is a statistics log, or a recorder's folder that holds one.\n\n"
    "  show          print each record\n"
    "  export        write TensorBoard's event file into DIR (default: tensorboard); if the log has\n"
    "                several runs, each gets a folder in it\n"
    "  --run ID      only the records of this run\n\n"
    "example: kiln log export runs/first -o board && tensorboard --logdir board\n";

typedef kiln_status (*record_visitor)(void *user, const kiln_record *record);

static kiln_status visit_all(kiln_record_reader *reader, const char *run, record_visitor visit, void *user)
{
    bool any = false;
    const kiln_record *record = NULL;
    do {
        KILN_TRY(kiln_record_reader_next(reader, &record));
        if (record && (!run || strcmp(run, record->run_id) == 0)) {
            any = true;
            KILN_TRY(visit(user, record));
        }
    } while (record);
    fflush(stdout);
    if (kiln_record_reader_warning(reader))
        cli_warn("%s", kiln_record_reader_warning(reader));
    return run && !any ? KN_INVALID("the log has no run \"%s\"", run) : KILN_OK;
}

static kiln_status read_log(const char *path, const char *run, record_visitor visit, void *user)
{
    kn_file_facts facts;
    kn_file_describe(path, &facts);
    char *file = kn_format("%s%s", path, facts.is_dir ? "/" KILN_RECORDER_LOG : "");
    kiln_record_reader *reader = NULL;
    kiln_status status = file ? kiln_record_reader_open(&reader, file) : KILN_ERR_OUT_OF_MEMORY;
    if (status == KILN_OK)
        status = visit_all(reader, run, visit, user);
    kiln_record_reader_close(&reader);
    free(file);
    return status;
}

static kiln_status show_text(void *unused, const kiln_record *record)
{
    (void)unused;
    return cli_print_record(record);
}

/* The array is printed as it is read, a record to a line. */
static kiln_status show_json(void *has_begun, const kiln_record *record)
{
    cJSON *json = cli_record_json(record);
    char *text = cJSON_PrintUnformatted(json);
    cJSON_Delete(json);
    if (!text)
        return KN_FAIL(KILN_ERR_OUT_OF_MEMORY, "out of host memory");
    printf("%s\n%s", *(bool *)has_begun ? "," : "[", text);
    *(bool *)has_begun = true;
    cJSON_free(text);
    return KILN_OK;
}

static int show(int argc, char **argv)
{
    bool json = false;
    const char *run = NULL;
    const cli_option options[] = {{"--json", .flag = &json}, {"--run", .text = &run}, {0}};
    cli_operands operands;
    int outcome = cli_parse(&(cli_syntax){"log show", help, options, 1, 1}, &operands, argc, argv);
    if (outcome != CLI_PROCEED)
        return outcome;
    bool has_begun = false;
    kiln_status status = read_log(operands.words[0], run, json ? show_json : show_text, &has_begun);
    if (status == KILN_OK && json)
        puts(has_begun ? "\n]" : "[]");
    return cli_exit_status(status);
}

#define EXPORT_NAME KN_TENSORBOARD_PREFIX ".kiln-export"

enum {
    MOST_RUNS = 4096,
    FOLDER_BYTES = 64
};

typedef struct exported_run {
    char *id;
    kn_bytes events;
} exported_run;

typedef struct export_job {
    exported_run runs[MOST_RUNS];
    size_t count;
} export_job;

static kiln_status add_event(void *user, const kiln_record *record)
{
    export_job *work = user;
    size_t after = work->count;
    while (after > 0 && strcmp(work->runs[after - 1].id, record->run_id) != 0)
        after--;
    if (after == 0 && work->count == MOST_RUNS)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "the log has more than %d runs; pick one with --run", MOST_RUNS);
    exported_run *run = &work->runs[after ? after - 1 : work->count++];
    if (after == 0) {
        run->id = kn_format("%s", record->run_id);
        kn_tensorboard_encode_start(&run->events, record->time_ms);
    }
    kn_tensorboard_encode(&run->events, record);
    return run->id ? kn_bytes_status(&run->events) : KILN_ERR_OUT_OF_MEMORY;
}

/* An id may be any text, so only its harmless letters reach the path. The number keeps two runs apart. */
static void name_folder(char folder[FOLDER_BYTES], size_t number, const char *id)
{
    snprintf(folder, FOLDER_BYTES, "%zu-%s", number, id);
    for (char *at = folder; *at; at++)
        if (!strchr("-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz", *at))
            *at = '_';
}

static kiln_status save_run(export_job *work, size_t index, const char *dir)
{
    char folder[FOLDER_BYTES] = "";
    if (work->count > 1)
        name_folder(folder, index + 1, work->runs[index].id);
    char *own_dir = kn_format("%s%s%s", dir, *folder ? "/" : "", folder);
    char *path = own_dir ? kn_format("%s/" EXPORT_NAME, own_dir) : NULL;
    kiln_status status =
        path ? kn_file_status(kn_dir_create_ordinary(own_dir), "create", own_dir) : KILN_ERR_OUT_OF_MEMORY;
    if (status == KILN_OK)
        status = kn_save_text(path, &work->runs[index].events);
    if (status == KILN_OK)
        puts(path);
    free(path);
    free(own_dir);
    return status;
}

/* An export from when the log had one run would show as that run again. */
static void remove_single_export(const char *dir)
{
    char *path = kn_format("%s/" EXPORT_NAME, dir);
    if (path)
        kn_file_remove(path);
    free(path);
}

static int export_log(int argc, char **argv)
{
    static export_job work;
    const char *dir = "tensorboard";
    const char *run = NULL;
    const cli_option options[] = {{"-o", .text = &dir}, {"--run", .text = &run}, {0}};
    cli_operands operands;
    int outcome = cli_parse(&(cli_syntax){"log export", help, options, 1, 1}, &operands, argc, argv);
    if (outcome != CLI_PROCEED)
        return outcome;
    if (!*dir)
        return cli_usage_error("log export", "-o needs a folder's name");
    kiln_status status = read_log(operands.words[0], run, add_event, &work);
    if (status == KILN_OK && work.count == 0)
        cli_warn("the log has no records, so nothing was written");
    for (size_t i = 0; i < work.count; i++) {
        if (status == KILN_OK)
            status = save_run(&work, i, dir);
        free(work.runs[i].id);
        free(work.runs[i].events.data);
    }
    if (status == KILN_OK && work.count > 1)
        remove_single_export(dir);
    return cli_exit_status(status);
}

int cli_log(int argc, char **argv)
{
    static const cli_command commands[] = {{"show", show}, {"export", export_log}, {0}};
    return cli_dispatch("log", help, commands, argc, argv);
}
