/* A folder's log and event file, open for more records. */
#ifndef KN_RECORDER_RECORD_FILES_H
#define KN_RECORDER_RECORD_FILES_H

#include "recorder/growing_file.h"
#include "recorder/record.h"

/* Start from {0}, and close it whether or not it opened. */
typedef struct kn_record_files {
    kn_growing_file log;
    kn_growing_file events;
} kn_record_files;

/* `outputs` is as in recorder.h. A log that was cut off loses the part of a record at its end. */
kiln_status kn_record_files_open(kn_record_files *files, const char *dir, uint32_t outputs);
void kn_record_files_close(kn_record_files *files);

/* Writes to each that is open, even if the other fails, and gives a copy of the record as a reader would get it. */
kiln_status kn_record_files_write(kn_record_files *files, kn_decoded_record *copy, const kiln_record *record);

#endif
