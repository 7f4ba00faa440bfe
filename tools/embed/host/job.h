/* What the steps of making an object share. */
#ifndef EMBED_HOST_JOB_H
#define EMBED_HOST_JOB_H

#include "host.h"
#include "module.h"

#include "os/os.h"
#include "runtime/source/build_key.h"

enum {
    EMBED_LEVELS = HOST_AVX512 + 1
};

typedef struct embed_build {
    kn_build_key key;
    kn_bytes options; /* What the library knows the build by. */
    host_level level;
    kn_bytes calls; /* A line `#define USES_name 1` for each name in the source that may be a built-in function's. */
    kn_bytes log;
    kn_bytes table; /* The C that defines the build's array of host_kernel. */
    size_t kernel_count;
} embed_build;

typedef struct embed_job {
    const embed_host_request *request;
    const char *clang;
    char target[256]; /* The whole option. */
    bool is_x86;
    bool is_windows;
    char dir[KN_PATH_BYTES]; /* This holds the temporary files. */
    embed_build *builds;
    size_t build_count;
} embed_job;

typedef struct embed_path {
    char text[KN_PATH_BYTES + 64];
} embed_path;

/* clang.c */

/* Names a temporary file. */
embed_path embed_path_of(const embed_job *job, size_t number, const char *suffix);

/* Runs clang for the job's target. `output` may be NULL. */
kiln_status embed_run_clang(const embed_job *job, const char *const *arguments, const char *options, kn_bytes *output);

/* These are the steps, in order. The second leaves the built-in functions of all builds for one instruction set, and
 * the third leaves the build's optimised bitcode in its file ".bc". */
kiln_status embed_find_calls(const embed_job *job, size_t index);
kiln_status embed_compile_builtins(const embed_job *job, size_t level);
kiln_status embed_compile_build(const embed_job *job, size_t index);

/* object.c. This is the last step. */
kiln_status embed_link_object(const embed_job *job, const char *path);

/* These are the files of cl/host. */
extern const kiln_source embed_prologue_h;
extern const kiln_source embed_builtins_cl;
extern const kiln_source embed_layout_h;

#endif
