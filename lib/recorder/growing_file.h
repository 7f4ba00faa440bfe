/* A file that grows by whole records. */
#ifndef KN_RECORDER_GROWING_FILE_H
#define KN_RECORDER_GROWING_FILE_H

#include "base/memory.h"

/* Start from {0}, and close it whether or not it opened. */
typedef struct kn_growing_file {
    char *path;
    int handle;
    bool is_open;
    uint64_t size;
} kn_growing_file;

/* Creates it if it is missing. It fails while another, in any process, has it open this way. */
kiln_status kn_growing_file_open(kn_growing_file *file, const char *path);
void kn_growing_file_close(kn_growing_file *file);

kiln_status kn_growing_file_cut(kn_growing_file *file, uint64_t size);

/* Adds all of the record or, if it fails, none. The system then has it, though the disk may not yet. */
kiln_status kn_growing_file_append(kn_growing_file *file, const kn_bytes *record);

#endif
