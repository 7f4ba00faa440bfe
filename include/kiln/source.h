/* The text of a program: embedded by kiln-embed, or read at run time. None of this needs a device. */
#ifndef KILN_SOURCE_H
#define KILN_SOURCE_H

#include <kiln/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* OpenCL C with its includes expanded. A program is known by this text, not by its address or by the names of its
 * files. For a string that includes nothing, fill one in yourself. No driver is left to open a file, so an
 * include that is still in the text is an error of the build. */
typedef struct kiln_source {
    const char *name; /* for messages */
    const char *text;
    size_t length;
} kiln_source;

typedef struct kiln_source_params {
    size_t size;
    const char *const *include_dirs; /* searched after the including file's own folder; NULL, or ends with NULL */
    /* For the includes that macros name, in the form of kiln_program_params' defines. They only find the files, and do
     * not become part of the text. A build whose own defines would name another file fails. */
    const char *const *defines;
} kiln_source_params;

#define KILN_SOURCE_PARAMS_INIT                \
    {                                          \
        sizeof(kiln_source_params), NULL, NULL \
    }

/* Both expand the includes as kiln-embed does, up to 64 MiB, so the result matches the same file embedded or in a
 * bundle. A missing include, one whose macros name no file, or an endless cycle is KILN_ERR_BAD_FORMAT; under an #if,
 * it is an error of the build, and only if that branch is taken. Text has no folder of its own, so kiln_source_create
 * looks only in include_dirs. */
KILN_API kiln_status kiln_source_load(kiln_source **source, const char *path, const kiln_source_params *params);
KILN_API kiln_status kiln_source_create(kiln_source **source, const char *name, const char *text,
                                        const kiln_source_params *params);

/* For the results of those two alone. Programs that were got from the source stay. */
KILN_API void kiln_source_destroy(kiln_source **source);

#ifdef __cplusplus
}
#endif

#endif
