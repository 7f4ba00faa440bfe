/* A folder's log and event file, open for more records. */
#ifndef KN_RECORDER_RECORD_FILES_H
#define KN_RECORDER_RECORD_FILES_H

#include "recorder/record.h"

/* A file that grows by whole records. */
typedef struct kn_append_file {
    char *path;
    int handle;
    bool is_open;
    uint64_t size;
} kn_append_file;

/* Start from {0}, and close the files whether or not they opened. */
typedef struct kn_record_files {
    kn_append_file log;
    kn_append_file events;
} kn_record_files;

/* `outputs` is as in recorder.h. If the log ends within a record, that partial record is removed. */
kiln_status kn_record_files_open(kn_record_files *files, const char *dir, uint32_t outputs);
void kn_record_files_close(kn_record_files *files);

/* Writes to each open file, even if the other fails. `copy` gets the record as a reader would decode it. */
kiln_status kn_record_files_write(kn_record_files *files, kn_decoded_record *copy, const kiln_record *record);

#endif
