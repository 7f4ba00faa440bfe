/* What the parts of the recorder share. recorder.c keeps what is watched, and recorder_report.c makes the records. */
#ifndef KN_RECORDER_RECORDER_H
#define KN_RECORDER_RECORDER_H

#include "recorder/record_files.h"

#include <kiln/recorder.h>

/* A parameter or a layer. */
typedef struct kn_watched {
    char *name;
    uint32_t roles; /* a bit for each tensor that is watched */
    kiln_tensor tensors[KILN_ROLE_COUNT];
    double learning_rate; /* NaN for the report's */
} kn_watched;

/* The totals at one time. */
typedef struct kn_tally {
    double seconds;
    uint64_t examples;
    uint64_t minibatches;
    uint64_t trims;
    double trim_seconds;
} kn_tally;

struct kiln_recorder {
    kiln_queue *queue;
    kiln_recorder_params params; /* without its texts, which follow */
    char *run_id;
    char *worker_id;
    char *metadata_type;
    kn_bytes watched[2]; /* of kn_watched: the parameters, and the layers */
    kn_record_files files;
    double start_seconds;
    kn_tally now;
    kn_tally at_last_record;
    struct kn_draft *pending; /* the record that waits for the device, or NULL */
    kn_decoded_record last;
};

static inline size_t kn_watched_count(const kn_bytes *list)
{
    return list->size / sizeof(kn_watched);
}

/* It must be UTF-8 within KILN_RECORD_MAX bytes. */
kiln_status kn_recorder_check_text(const char *role, const char *text);

#endif
