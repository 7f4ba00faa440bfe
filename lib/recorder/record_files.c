/* Appending records to a folder's log and to its event file. */
#include "recorder/recorder.h"

#include "base/file.h"
#include "recorder/record_log.h"

#include <kiln/recorder.h>

#include <errno.h>
#include <inttypes.h>

/* Creates the file if it is missing. This fails while any process has it open in the same way. It takes ownership of
 * the path, which is NULL if memory ran out. */
static kiln_status open_file(kn_append_file *file, char *path)
{
    file->path = path;
    if (!path)
        return KILN_ERR_OUT_OF_MEMORY;
    int error = kn_file_open_seekable(path, true, &file->handle);
    if (error == EBUSY)
        return KN_FAIL(KILN_ERR_IO, "cannot write %s: something else is writing it", path);
    file->is_open = !error;
    return kn_file_status(error ? error : kn_file_length(file->handle, &file->size), "write", path);
}

static void close_file(kn_append_file *file)
{
    if (file->is_open)
        kn_file_close(file->handle);
    free(file->path);
    *file = (kn_append_file){0};
}

/* Appends all of the bytes or, if it fails, none. It does not wait for the disk. */
static kiln_status append_whole(kn_append_file *file, const kn_bytes *bytes)
{
    KILN_TRY(kn_bytes_status(bytes));
    int error = kn_file_write_at(file->handle, file->size, (kn_span){bytes->data, bytes->size});
    if (error) /* If truncating fails too, the next record overwrites the part that was written. */
        kn_file_truncate(file->handle, file->size);
    else
        file->size += bytes->size;
    return kn_file_status(error, "write", file->path);
}

static kiln_status append_and_free(kn_append_file *file, kn_bytes *bytes)
{
    kiln_status status = append_whole(file, bytes);
    free(bytes->data);
    return status;
}

static kiln_status open_log(kn_append_file *log, const char *dir)
{
    KILN_TRY(open_file(log, kn_format("%s/%s", dir, KILN_RECORDER_LOG)));
    kn_log_scanner scanner = {.name = log->path, .read = kn_log_read_file, .source = &log->handle, .size = log->size};
    kiln_status status = kn_log_find_end(&scanner);
    free(scanner.body.data);
    KILN_TRY(status);
    if (scanner.at < log->size)
        KILN_TRY(kn_file_status(kn_file_truncate(log->handle, scanner.at), "write", log->path));
    log->size = scanner.at;
    if (log->size > 0)
        return KILN_OK;
    kn_bytes header = {0};
    kn_log_encode_header(&header);
    return append_and_free(log, &header);
}

/* The caller frees the path. */
static char *unused_events_path(const char *dir, int64_t time_ms)
{
    for (int attempt = 0;; attempt++) {
        char *path = kn_format("%s/" KN_TENSORBOARD_PREFIX ".%010" PRId64 ".kiln.%03d.%ld.%d", dir, time_ms / 1000,
                               (int)(time_ms % 1000), kn_process_id(), attempt);
        if (!path || kn_file_describe(path, &(kn_file_facts){0}) != 0)
            return path;
        free(path);
    }
}

static kiln_status open_events(kn_append_file *events, const char *dir)
{
    int64_t time_ms = kn_calendar_ms();
    KILN_TRY(open_file(events, unused_events_path(dir, time_ms)));
    kn_bytes start = {0};
    kn_tensorboard_encode_start(&start, time_ms);
    return append_and_free(events, &start);
}

kiln_status kn_record_files_open(kn_record_files *files, const char *dir, uint32_t outputs)
{
    if (outputs)
        KILN_TRY(kn_file_status(kn_dir_create_ordinary(dir), "create", dir));
    if (outputs & KILN_RECORD_TO_LOG)
        KILN_TRY(open_log(&files->log, dir));
    return outputs & KILN_RECORD_TO_TENSORBOARD ? open_events(&files->events, dir) : KILN_OK;
}

void kn_record_files_close(kn_record_files *files)
{
    close_file(&files->log);
    close_file(&files->events);
}

static kiln_status write_both(kn_record_files *files, kn_decoded_record *copy, const kiln_record *record,
                              kn_bytes *frame)
{
    kn_span parts[2];
    KILN_TRY(kn_log_encode_frame(frame, parts, record));
    KILN_TRY(kn_record_decode(copy, parts[0], parts[1]));
    kiln_status events_status = KILN_OK;
    if (files->events.is_open) {
        kn_bytes event = {0};
        kn_tensorboard_encode(&event, &copy->record);
        events_status = append_and_free(&files->events, &event);
    }
    if (files->log.is_open)
        KILN_TRY(append_whole(&files->log, frame));
    return events_status;
}

kiln_status kn_record_files_write(kn_record_files *files, kn_decoded_record *copy, const kiln_record *record)
{
    kn_bytes frame = {0};
    kn_decoded_record fresh = {0};
    kiln_status status = write_both(files, &fresh, record, &frame);
    free(frame.data);
    bool is_whole = status == KILN_OK || status == KILN_ERR_IO;
    kn_record_release(is_whole ? copy : &fresh);
    if (is_whole)
        *copy = fresh;
    return status;
}
