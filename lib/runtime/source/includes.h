/* OpenCL C source with its includes expanded. Drivers mishandle -I, and a cache key must cover all that is included. */
#ifndef KN_RUNTIME_SOURCE_INCLUDES_H
#define KN_RUNTIME_SOURCE_INCLUDES_H

#include "base/memory.h"

typedef struct kn_expanded_source {
    kn_bytes text;  /* #line directives give each line its file. */
    kn_bytes files; /* The path of each file that was read, each ending with a NUL. */
    /* A list like `files`, of each file that __has_include found, and each folder where it found none. */
    kn_bytes watched;
} kn_expanded_source;

typedef struct kn_source_origin {
    const char *path; /* The path of the first file. */
    const char *text; /* The first file's text, in place of a path. */
    /* What #line calls the first file. The others are named from there on, with no path of this machine. With NULL,
     * every file goes by its path. */
    const char *name;
    const char *const *include_dirs;   /* These are searched after the including file's folder. NULL ends the list. */
    const char *const *defines;        /* These serve computed includes. The list is NULL, or ends with NULL. */
    const char *const *driver_headers; /* Their includes are left to the driver. The list is like `defines`. */
    /* If `text` is several pieces, these are the offsets at which they start. Piece 2 goes by "NAME[2]". */
    const size_t *piece_starts;
    size_t piece_count;
} kn_source_origin;

/* Release the source whether or not this succeeds. */
kiln_status kn_source_expand(kn_expanded_source *source, const kn_source_origin *origin);
void kn_expanded_source_release(kn_expanded_source *source);

#endif
