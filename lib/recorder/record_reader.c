/* The public reader of a log file. */
#include "recorder/record_log.h"

#include "base/file.h"

#include <errno.h>
#include <inttypes.h>

struct kiln_record_reader {
    char *path;
    int file; /* This is -1 until the file is open. */
    bool at_end;
    kn_log_scanner scanner;
    kn_decoded_record decoded;
    char warning[KN_MESSAGE_BYTES];
};

static kiln_status measure(kiln_record_reader *reader)
{
    return kn_file_status(kn_file_length(reader->file, &reader->scanner.size), "read", reader->path);
}

static kiln_status start(kiln_record_reader *reader, const char *path)
{
    reader->file = -1;
    reader->path = kn_format("%s", path);
    KILN_TRY(kn_file_status(reader->path ? kn_file_open_seekable(path, false, &reader->file) : ENOMEM, "read", path));
    reader->scanner = (kn_log_scanner){.name = reader->path, .read = kn_log_read_file, .source = &reader->file};
    KILN_TRY(measure(reader));
    return kn_log_read_header(&reader->scanner);
}

kiln_status kiln_record_reader_open(kiln_record_reader **reader, const char *path)
{
    KN_REQUIRE("read log", reader);
    *reader = NULL;
    KN_REQUIRE("read log", path);
    KILN_TRY(KN_NEW(*reader, 1));
    kiln_status status = start(*reader, path);
    if (status != KILN_OK)
        kiln_record_reader_close(reader);
    return status;
}

void kiln_record_reader_close(kiln_record_reader **reader)
{
    if (!reader || !*reader)
        return;
    if ((*reader)->file >= 0)
        kn_file_close((*reader)->file);
    kn_record_release(&(*reader)->decoded);
    free((*reader)->scanner.body.data);
    free((*reader)->path);
    free(*reader);
    *reader = NULL;
}

kiln_status kiln_record_reader_next(kiln_record_reader *reader, const kiln_record **record)
{
    KN_REQUIRE("read log", record);
    *record = NULL;
    KN_REQUIRE("read log", reader);
    bool found = false;
    KILN_TRY(measure(reader));
    KILN_TRY(kn_log_next(&reader->scanner, &reader->decoded, &found));
    reader->at_end = !found;
    *record = found ? &reader->decoded.record : NULL;
    return KILN_OK;
}

const char *kiln_record_reader_warning(kiln_record_reader *reader)
{
    if (!reader)
        return NULL;
    const kn_log_scanner *log = &reader->scanner;
    char damage[128] = "";
    char cut[128] = "";
    if (log->damaged_bytes > 0)
        snprintf(damage, sizeof damage, " has %" PRIu64 " damaged bytes, from byte %" PRIu64 " on", log->damaged_bytes,
                 log->first_damage);
    if (reader->at_end && (log->at == 0 || log->at < log->size))
        snprintf(cut, sizeof cut, "%s is cut off within %s at byte %" PRIu64, *damage ? ", and" : "",
                 log->at == 0 ? "its header," : "the record that starts", log->at == 0 ? log->size : log->at);
    snprintf(reader->warning, sizeof reader->warning, "%s%s%s; every whole record was read", reader->path, damage, cut);
    return *damage || *cut ? reader->warning : NULL;
}
