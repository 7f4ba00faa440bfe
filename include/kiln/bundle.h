/* Bundles: programs that were compiled ahead of time, for any number of devices and drivers.
 *
 * When a bundle has a program for its device and driver, a context loads that and runs no compiler. Otherwise it
 * compiles the source as usual. To ship a bundle, name it in kiln_open_params. It holds machine code, so trust it only
 * as you would a library. A kiln_bundle belongs to no context, and threads may share one that none of them changes. */
#ifndef KILN_BUNDLE_H
#define KILN_BUNDLE_H

#include <kiln/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kiln_bundle kiln_bundle;

/* Makes an empty bundle. */
KILN_API kiln_status kiln_bundle_create(kiln_bundle **bundle);

/* These read a bundle of up to 2 GiB. One that is truncated or damaged gives KILN_ERR_BAD_FORMAT. */
KILN_API kiln_status kiln_bundle_load(kiln_bundle **bundle, const char *path);
KILN_API kiln_status kiln_bundle_parse(kiln_bundle **bundle, const void *bytes, size_t size);

/* The file appears whole or not at all. */
KILN_API kiln_status kiln_bundle_save(const kiln_bundle *bundle, const char *path);
KILN_API void kiln_bundle_destroy(kiln_bundle **bundle);

/* Copies the items of `other` into the bundle. Each replaces any item for the same program or problem, device and
 * driver. */
KILN_API kiln_status kiln_bundle_merge(kiln_bundle *bundle, const kiln_bundle *other);

/* Kiln owns this struct and its strings, which last until the bundle changes. Later versions add fields at its end. */
typedef struct kiln_bundle_item {
    const char *kind; /* "binary", "spirv" or "choice". An item of another kind is kept, but not used. */
    const char *name;
    const char *options; /* A program's options and defines, or the problem that a choice is for. */
    const char *device;  /* The device and the driver are empty for SPIR-V. */
    const char *driver;
    uint64_t bytes;
} kiln_bundle_item;

/* An index past the end gives NULL. */
KILN_API size_t kiln_bundle_count(const kiln_bundle *bundle);
KILN_API const kiln_bundle_item *kiln_bundle_at(const kiln_bundle *bundle, size_t index);

/* Gives an open context a copy of the items that its device can use, for example from a plug-in. If there are none,
 * the call succeeds and logs a warning. */
KILN_API kiln_status kiln_context_use_bundle(kiln_context *context, const kiln_bundle *bundle);

/* Adds the choices that the finder has stored on this machine for the context's device; see finder.h. */
KILN_API kiln_status kiln_bundle_add_choices(kiln_bundle *bundle, kiln_context *context);

/* Names a program by the arguments that the application will pass to kiln_program_get. */
typedef struct kiln_program_spec {
    const kiln_source *source;
    const kiln_program_params *params;
} kiln_program_spec;

#define KILN_JOBS_AUTO ((size_t)-1)

typedef struct kiln_compile_params {
    size_t size;
    size_t jobs; /* How many builds run at once. The default is one for each processor, up to 8. */
    kiln_progress_fn progress;
    void *progress_user;
    /* After the builds, this gets the index and the kiln_program_log of each program that was built, in order and on
     * the caller's thread. The text is valid until it returns. kiln_bundle_compile_builtin does not call it. */
    void (*report)(void *user, size_t index, const char *log);
    void *report_user;
} kiln_compile_params;

#define KILN_COMPILE_PARAMS_INIT                                                                      \
    {                                                                                                 \
        KILN_FIELD_(size, sizeof(kiln_compile_params)), KILN_FIELD_(jobs, KILN_JOBS_AUTO),            \
            KILN_FIELD_(progress, NULL), KILN_FIELD_(progress_user, NULL), KILN_FIELD_(report, NULL), \
            KILN_FIELD_(report_user, NULL)                                                            \
    }
KILN_API size_t kiln_compile_params_init(kiln_compile_params *params, size_t size);

/* Compiles the programs for the context's device and adds them, along with the probe that tests a device at its first
 * start. Each build runs in kiln-helper, within the context's build_seconds. Without the helper the call gives
 * KILN_ERR_UNSUPPORTED. Where the helper cannot open the device, as in an exclusive compute mode, the builds run in
 * this process. A failed build stops no other: the status is that of the first failure, and the message has the start
 * of each log. */
KILN_API kiln_status kiln_bundle_compile(kiln_bundle *bundle, kiln_context *context, const kiln_program_spec *programs,
                                         size_t count, const kiln_compile_params *params);

/* Does the same for every program that the ops and the SVM can need on this context, whatever the shapes and types.
 * The context then uses those programs. */
KILN_API kiln_status kiln_bundle_compile_builtin(kiln_bundle *bundle, kiln_context *context,
                                                 const kiln_compile_params *params);

/* The rest of this header is for tools that run a compiler of their own, as `kiln compile --spirv` does. It needs no
 * device. */

/* What Kiln would give a driver's compiler for a program. Kiln owns this struct and its strings. Later versions add
 * fields at its end. */
typedef struct kiln_compiler_input {
    kiln_source source;  /* The text starts with the program's defines, as #define lines. */
    const char *options; /* The other options, with one space between them. Double quotes keep a space within one. */
    const char *summary; /* The options and the defines together, as a bundle lists them. */
    /* NULL, or the reason why no context will use SPIR-V that is made from this input, such as that the text depends
     * on a device's macros. */
    const char *spirv_warning;
} kiln_compiler_input;

/* Refuses the options and defines that kiln_program_get would. */
KILN_API kiln_status kiln_compiler_input_create(kiln_compiler_input **input, const kiln_source *source,
                                                const kiln_program_params *params);
KILN_API void kiln_compiler_input_destroy(kiln_compiler_input **input);

/* Adds a SPIR-V module with 64-bit addresses that was compiled from the input. A driver need not describe such a
 * module's kernels, so `parameters` must list every parameter of every kernel, each kernel's in their order, as clang's
 * kernel_arg metadata describes them. Each `kind` goes by the address space: KILN_ARG_BUFFER for global and constant,
 * KILN_ARG_LOCAL for local, and KILN_ARG_VALUE for private. For a typedef of a scalar, KILN_ARG_INTEGER or
 * KILN_ARG_FLOAT lets launches be checked more closely. Only a struct or a typedef needs its `bytes`. */
KILN_API kiln_status kiln_bundle_add_spirv(kiln_bundle *bundle, const kiln_compiler_input *input, const void *spirv,
                                           size_t size, const kiln_kernel_parameter *parameters,
                                           size_t parameter_count);

#ifdef __cplusplus
}
#endif

#endif
