/* Exporting a log as TensorBoard's event files. */
#include "base/file.h"
#include "recorder/record.h"

#include <string.h>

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
    exported_run *runs;
    size_t count;
    kiln_export_params params;
} export_job;

static kiln_status add_event(export_job *job, const kiln_record *record)
{
    size_t after = job->count;
    while (after > 0 && strcmp(job->runs[after - 1].id, record->run_id) != 0)
        after--;
    if (after == 0 && job->count == MOST_RUNS)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "the log has more than %d runs; export them one at a time", MOST_RUNS);
    exported_run *run = &job->runs[after ? after - 1 : job->count++];
    if (after == 0) {
        run->id = kn_format("%s", record->run_id);
        kn_tensorboard_encode_start(&run->events, record->time_ms);
    }
    kn_tensorboard_encode(&run->events, record);
    return run->id ? kn_bytes_status(&run->events) : KILN_ERR_OUT_OF_MEMORY;
}

/* An id may be any text, so only its letters, digits and hyphens reach the path. The number keeps two runs apart. */
static void name_folder(char folder[FOLDER_BYTES], size_t number, const char *id)
{
    snprintf(folder, FOLDER_BYTES, "%zu-%s", number, id);
    for (char *at = folder; *at; at++)
        if (!strchr("-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz", *at))
            *at = '_';
}

static kiln_status save_run(export_job *job, size_t index, const char *dir)
{
    char folder[FOLDER_BYTES] = "";
    if (job->count > 1)
        name_folder(folder, index + 1, job->runs[index].id);
    char *own_dir = kn_format("%s%s%s", dir, *folder ? "/" : "", folder);
    char *path = own_dir ? kn_format("%s/" EXPORT_NAME, own_dir) : NULL;
    kiln_status status =
        path ? kn_file_status(kn_dir_create_ordinary(own_dir), "create", own_dir) : KILN_ERR_OUT_OF_MEMORY;
    if (status == KILN_OK)
        status = kn_save_text(path, &job->runs[index].events);
    if (status == KILN_OK && job->params.report)
        job->params.report(job->params.report_user, path);
    free(path);
    free(own_dir);
    return status;
}

/* If the log was exported while it had one run, TensorBoard would now show that run twice. */
static void remove_single_export(const char *dir)
{
    char *path = kn_format("%s/" EXPORT_NAME, dir);
    if (path)
        kn_file_remove(path);
    free(path);
}

static kiln_status export_runs(export_job *job, kiln_record_reader *reader, const char *dir)
{
    const char *wanted = job->params.run_id;
    const kiln_record *record = NULL;
    do {
        KILN_TRY(kiln_record_reader_next(reader, &record));
        if (record && (!wanted || strcmp(wanted, record->run_id) == 0))
            KILN_TRY(add_event(job, record));
    } while (record);
    if (wanted && job->count == 0)
        return KN_INVALID("the log has no run \"%s\"", wanted);
    for (size_t i = 0; i < job->count; i++)
        KILN_TRY(save_run(job, i, dir));
    if (job->count > 1)
        remove_single_export(dir);
    return KILN_OK;
}

kiln_status kiln_record_reader_export(kiln_record_reader *reader, const char *dir, const kiln_export_params *params)
{
    KN_REQUIRE("export log", reader);
    if (!dir || !*dir)
        return KN_INVALID("export log: dir is NULL or empty");
    export_job job = {.params = KILN_EXPORT_PARAMS_INIT};
    KILN_TRY(kn_take_params("export log", &job.params, params));
    KILN_TRY(KN_NEW(job.runs, MOST_RUNS));
    kiln_status status = export_runs(&job, reader, dir);
    for (size_t i = 0; i < job.count; i++) {
        free(job.runs[i].id);
        free(job.runs[i].events.data);
    }
    free(job.runs);
    return status;
}
