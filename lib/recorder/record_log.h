/* The log: a header, and then a frame for each record. docs/formats.md has the layout. */
#ifndef KN_RECORDER_RECORD_LOG_H
#define KN_RECORDER_RECORD_LOG_H

#include "recorder/record.h"

enum {
    KN_LOG_MOST_FRAME_BYTES = 256 << 20
};

void kn_log_encode_header(kn_bytes *bytes);

/* Appends a frame, and points `parts` at the record's message and scalars within it. */
kiln_status kn_log_encode_frame(kn_bytes *bytes, kn_span parts[2], const kiln_record *record);

/* Iterates over a log's frames. Set the first four fields and zero the rest. Free body.data afterwards. */
typedef struct kn_log_scanner {
    const char *name;
    kiln_status (*read)(const struct kn_log_scanner *scanner, uint64_t offset, void *bytes, size_t size);
    const void *source;
    uint64_t size; /* The log may grow between calls. */

    uint64_t at; /* The offset of the next frame, or of a truncated one. It is 0 until the header is complete. */
    uint64_t damaged_bytes;
    uint64_t first_damage;
    kn_bytes body;
} kn_log_scanner;

/* This serves as `read` where `source` points to the handle of an open file. */
kiln_status kn_log_read_file(const kn_log_scanner *scanner, uint64_t offset, void *bytes, size_t size);

kiln_status kn_log_read_header(kn_log_scanner *scanner);

/* Decodes the next intact record, if there is one. */
kiln_status kn_log_next(kn_log_scanner *scanner, kn_decoded_record *decoded, bool *found);

/* Moves to where the next frame should be written. */
kiln_status kn_log_find_end(kn_log_scanner *scanner);

#endif
