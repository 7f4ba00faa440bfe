/* The recorder's state. recorder.c keeps the watched tensors, and report.c makes the records. */
#ifndef KN_RECORDER_RECORDER_H
#define KN_RECORDER_RECORDER_H

#include "recorder/record.h"

#include <kiln/recorder.h>

/* A file that grows by whole records. */
typedef struct kn_append_file {
    char *path;
    int handle;
    bool is_open;
    uint64_t size;
} kn_append_file;

/* A folder's open files. Start from {0}, and close the files whether or not they opened. */
typedef struct kn_record_files {
    kn_append_file log;
    kn_append_file events;
} kn_record_files;

/* record_files.c. `outputs` is as in the params. If the log ends within a record, that partial record is removed. */
kiln_status kn_record_files_open(kn_record_files *files, const char *dir, uint32_t outputs);
void kn_record_files_close(kn_record_files *files);

/* Writes to each open file, even if the other fails. `copy` gets the record as a reader would decode it. */
kiln_status kn_record_files_write(kn_record_files *files, kn_decoded_record *copy, const kiln_record *record);

/* A parameter or a layer. */
typedef struct kn_watched {
    char *name;
    uint32_t roles; /* The mask has a bit for each role that is watched. */
    kiln_tensor tensors[KILN_ROLE_COUNT];
    double learning_rate; /* NaN means that the report's rate applies. */
} kn_watched;

/* The running totals at one moment. */
typedef struct kn_totals {
    double seconds;
    uint64_t examples;
    uint64_t minibatches;
    uint64_t trims;
    double trim_seconds;
} kn_totals;

struct kiln_recorder {
    kiln_queue *queue;
    kiln_recorder_params params; /* Its strings are NULL, since copies of them follow. */
    char *run_id;
    char *worker_id;
    char *metadata_type;
    kn_bytes watched[2]; /* Two arrays of kn_watched: the parameters, and the layers. */
    kn_record_files files;
    double start_seconds;
    kn_totals now;
    kn_totals at_last_record;
    struct kn_pending_record *pending; /* The record that is waiting for the device, or NULL. */
    kn_decoded_record last;
};

static inline size_t kn_watched_count(const kn_bytes *list)
{
    return list->size / sizeof(kn_watched);
}

/* Refuses a text that is not UTF-8, or has more than KILN_RECORD_MAX bytes. `what` names it in the message. */
kiln_status kn_recorder_check_text(const char *what, const char *text);

#endif
