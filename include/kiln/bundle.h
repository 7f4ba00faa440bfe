/* A bundle holds programs that were compiled ahead of time, for any number of devices and drivers. Where one matches,
 * a context loads it and runs no compiler; where none does, it compiles the source as usual.
 *
 * To ship one, name it in kiln_open_params. A bundle is machine code, so trust it as you would a library. It belongs to
 * no context. Threads may share one that none of them changes. */
#ifndef KILN_BUNDLE_H
#define KILN_BUNDLE_H

#include <kiln/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kiln_bundle kiln_bundle;

/* An empty one. */
KILN_API kiln_status kiln_bundle_create(kiln_bundle **bundle);

/* One that is truncated or damaged is KILN_ERR_BAD_FORMAT. The limit is 2 GiB. */
KILN_API kiln_status kiln_bundle_load(kiln_bundle **bundle, const char *path);
KILN_API kiln_status kiln_bundle_parse(kiln_bundle **bundle, const void *bytes, size_t size);

/* The file appears whole or not at all. */
KILN_API kiln_status kiln_bundle_save(const kiln_bundle *bundle, const char *path);
KILN_API void kiln_bundle_destroy(kiln_bundle **bundle);

/* Copies the other's items in. Where both have a program or a choice for one device and driver, the other's stays. */
KILN_API kiln_status kiln_bundle_merge(kiln_bundle *bundle, const kiln_bundle *other);

/* Kiln owns this struct and its strings, until the bundle changes. Later versions add fields at its end. */
typedef struct kiln_bundle_item {
    const char *kind; /* "binary", "spirv" or "choice"; an item of another kind is kept, and not used */
    const char *name;
    const char *options; /* with the defines; for a choice, its problem */
    const char *device;  /* this and the next are empty for SPIR-V */
    const char *driver;
    uint64_t bytes;
} kiln_bundle_item;

/* An index past the end gives NULL. */
KILN_API size_t kiln_bundle_count(const kiln_bundle *bundle);
KILN_API const kiln_bundle_item *kiln_bundle_at(const kiln_bundle *bundle, size_t index);

/* Gives an open context a copy of what its device can use, as a plug-in might. Finding nothing is no failure, and is
 * logged as a warning. */
KILN_API kiln_status kiln_context_use_bundle(kiln_context *context, const kiln_bundle *bundle);

/* Adds the choices that the finder has stored on this machine for the context's device; see finder.h. */
KILN_API kiln_status kiln_bundle_add_choices(kiln_bundle *bundle, kiln_context *context);

/* The arguments that kiln_program_get will have. */
typedef struct kiln_program_spec {
    const kiln_source *source;
    const kiln_program_params *params;
} kiln_program_spec;

#define KILN_JOBS_AUTO ((size_t)-1)

typedef struct kiln_compile_params {
    size_t size;
    size_t jobs; /* builds at once; auto is one for each processor, up to 8 */
    kiln_progress_fn progress;
    void *progress_user;
} kiln_compile_params;

#define KILN_COMPILE_PARAMS_INIT                                \
    {                                                           \
        sizeof(kiln_compile_params), KILN_JOBS_AUTO, NULL, NULL \
    }

/* Compiles the programs for the context's device, and adds them, with the program that tests a device at its first
 * start. Each build runs in the helper, within the context's build_seconds; with no helper this is
 * KILN_ERR_UNSUPPORTED. Where the helper cannot open the device, as in an exclusive compute mode, the builds run in
 * this process. One that fails stops no other: the status is the first failure's, and the message has the start of each
 * log. */
KILN_API kiln_status kiln_bundle_compile(kiln_bundle *bundle, kiln_context *context, const kiln_program_spec *programs,
                                         size_t count, const kiln_compile_params *params);

/* The same for every program that the ops and the SVM can need on this context, whatever the shapes and types. The
 * context then uses them. */
KILN_API kiln_status kiln_bundle_compile_builtin(kiln_bundle *bundle, kiln_context *context,
                                                 const kiln_compile_params *params);

#ifdef __cplusplus
}
#endif

#endif
