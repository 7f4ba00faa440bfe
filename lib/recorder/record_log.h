/* The log: a header, and then a frame for each record. docs/formats.md has the layout. */
#ifndef KN_RECORDER_RECORD_LOG_H
#define KN_RECORDER_RECORD_LOG_H

#include "recorder/record.h"

enum {
    KN_LOG_MOST_FRAME_BYTES = 256 << 20
};

void kn_log_encode_header(kn_bytes *bytes);

/* Appends a frame, and says where in it the two parts of the record are. */
kiln_status kn_log_encode_frame(kn_bytes *bytes, kn_span parts[2], const kiln_record *record);

/* Goes through a log's frames. Set the first four, and the rest to 0; free body.data. */
typedef struct kn_log_scanner {
    const char *name;
    kiln_status (*read)(const struct kn_log_scanner *scanner, uint64_t offset, void *bytes, size_t size);
    const void *source;
    uint64_t size; /* may grow between calls */

    uint64_t at; /* the start of the next frame, or of the one that is cut off; 0 until the header is whole */
    uint64_t damaged_bytes;
    uint64_t first_damage;
    kn_bytes body;
} kn_log_scanner;

/* The `read` of a scanner whose source is the int of an open file. */
kiln_status kn_log_read_file(const kn_log_scanner *scanner, uint64_t offset, void *bytes, size_t size);

kiln_status kn_log_read_header(kn_log_scanner *scanner);

/* Decodes the next sound record, if there is one. */
kiln_status kn_log_next(kn_log_scanner *scanner, kn_decoded_record *decoded, bool *found);

/* Moves to where the next frame should be written. */
kiln_status kn_log_find_end(kn_log_scanner *scanner);

#endif
