/* The text of a program: embedded by kiln-embed, or read at run time. None of this needs a device. */
#ifndef KILN_SOURCE_H
#define KILN_SOURCE_H

#include <kiln/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* OpenCL C with its includes expanded. Kiln identifies a program by this text, not by its address or by the names of
 * its files. For a string that includes nothing, fill in this struct yourself. A driver must not open files that
 * the cache cannot follow, so an #include that you leave in the text fails the build. */
typedef struct kiln_source {
    const char *name; /* Messages call the source by this name. */
    const char *text;
    size_t length;
} kiln_source;

/* Each list is NULL, or ends with NULL. */
typedef struct kiln_source_params {
    size_t size;
    const char *const *include_dirs; /* These are searched after the including file's own folder. */
    /* The defines and the options that the program will be built with, as in kiln_program_params. They serve only to
     * find the includes that macros name, and do not become part of the text. A build whose own defines would name
     * another file fails. */
    const char *const *defines;
    const char *options;
    /* Headers that only the driver's compiler has, such as "opencl_memory". An include of one is left to the driver,
     * unless the folders have that file. The cache takes such a header to change only with the driver's version. Its
     * include fails the build while the current folder has a file of that name, which a driver would read instead. */
    const char *const *driver_headers;
} kiln_source_params;

#define KILN_SOURCE_PARAMS_INIT                                                                                     \
    {                                                                                                               \
        KILN_FIELD_(size, sizeof(kiln_source_params)), KILN_FIELD_(include_dirs, NULL), KILN_FIELD_(defines, NULL), \
            KILN_FIELD_(options, NULL), KILN_FIELD_(driver_headers, NULL)                                           \
    }
KILN_API size_t kiln_source_params_init(kiln_source_params *params, size_t size);

/* These expand the includes as kiln-embed does, up to 64 MiB, so the result matches the same file when it is embedded
 * or in a bundle. A missing include, an include whose macros name no file, or an endless cycle gives
 * KILN_ERR_BAD_FORMAT. Under an #if it fails the build instead, and only if that branch is taken. A string has no
 * folder of its own, so kiln_source_create looks only in include_dirs. Where no folder has them, Kiln supplies
 * stdint.h, stddef.h, stdbool.h, limits.h, float.h, math.h, opencl-c.h and opencl-c-base.h. */
KILN_API kiln_status kiln_source_load(kiln_source **source, const char *path, const kiln_source_params *params);
KILN_API kiln_status kiln_source_create(kiln_source **source, const char *name, const char *text,
                                        const kiln_source_params *params);

/* Does what kiln_source_create does for `count` strings that follow each other with nothing between them, as in
 * clCreateProgramWithSource. A piece ends at its NUL, or before that at its length, unless `lengths` is NULL or that
 * length is 0. Messages call piece 2 of "blur" "blur[2]", and count its lines from 1. A line that runs over several
 * pieces may go by the first. */
KILN_API kiln_status kiln_source_create_from_pieces(kiln_source **source, const char *name, const char *const *pieces,
                                                    const size_t *lengths, size_t count,
                                                    const kiln_source_params *params);

/* Frees a source that one of those calls made. Programs that were built from it stay valid. */
KILN_API void kiln_source_destroy(kiln_source **source);

/* The object that `kiln-embed --host` writes calls this when it is loaded, and an application never does. A plug-in
 * with such an object then stays loaded until the process ends. */
KILN_API void kiln_host_code_add(void *code);

#ifdef __cplusplus
}
#endif

#endif
