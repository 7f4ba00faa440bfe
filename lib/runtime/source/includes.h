/* OpenCL C source with its includes expanded. Drivers mishandle -I, and a cache key must cover all that is included. */
#ifndef KN_RUNTIME_SOURCE_INCLUDES_H
#define KN_RUNTIME_SOURCE_INCLUDES_H

#include "base/memory.h"

typedef struct kn_expanded_source {
    kn_bytes text;  /* #line directives give each line its file */
    kn_bytes files; /* the path of each file that was read, each ending with a NUL */
    /* This has the same form, for each file that __has_include found, and each folder where it found none. */
    kn_bytes probed;
} kn_expanded_source;

typedef struct kn_source_origin {
    const char *path; /* of the first file */
    const char *text; /* in place of a path */
    /* What #line calls the first file. The others are named from there on, with no path of this machine. With NULL,
     * every file goes by its path. */
    const char *name;
    const char *const *include_dirs; /* searched after the including file's own folder; ends with NULL */
    const char *const *defines;      /* for the includes that macros name; NULL, or ends with NULL */
} kn_source_origin;

/* Release the source whether or not this succeeds. */
kiln_status kn_source_expand(kn_expanded_source *source, const kn_source_origin *origin);
void kn_expanded_source_release(kn_expanded_source *source);

#endif
