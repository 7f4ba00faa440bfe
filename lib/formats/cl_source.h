/* OpenCL C source with its includes expanded. Drivers mishandle -I, and a cache key must cover all that is included. */
#ifndef KN_FORMATS_CL_SOURCE_H
#define KN_FORMATS_CL_SOURCE_H

#include "base/memory.h"

typedef struct kn_cl_source {
    kn_bytes text;  /* #line directives give each line its file, named without any path of this machine */
    kn_bytes files; /* the path of each file that was read, each ending with a NUL */
} kn_cl_source;

/* An include is looked for beside the file that has it, then in `include_dirs`, which ends with NULL. `name` is what
 * messages call the first file. Release the source whether or not this succeeds. */
kiln_status kn_cl_source_expand(kn_cl_source *source, const char *path, const char *name,
                                const char *const *include_dirs);
void kn_cl_source_release(kn_cl_source *source);

/* Of the C identifier that the text starts with, or 0. */
size_t kn_identifier_length(const char *text);

#endif
