/* The state behind programs and kernels. */
#ifndef KN_RUNTIME_PROGRAM_PROGRAM_H
#define KN_RUNTIME_PROGRAM_PROGRAM_H

#include "runtime/core/queue.h"
#include "runtime/isolation/verdict.h"
#include "runtime/program/build_key.h"
#include "runtime/program/bundle_file.h"
#include "runtime/program/cache.h"
#include "runtime/program/signature.h"
#include "runtime/source/analyses.h"

typedef struct kn_program kn_program;

struct kiln_kernel {
    kiln_context *context;
    kn_program *program;
    cl_kernel handle;
    char *name;
    cl_uint arg_count;
    kn_parameter *parameters;
    kiln_kernel_info info; /* What the application sees. It owns its array of parameters. */
    size_t max_group_size;
    size_t preferred_multiple; /* The driver suggests local sizes that are multiples of this. It is at least 1. */
    size_t required_group[3];  /* Zeros if the kernel takes any local size. */
    cl_ulong own_local_bytes;  /* The local memory that it uses besides that of its arguments. */
    cl_ulong private_bytes;    /* The driver's figure for one work-item. */
    kn_mutex lock;             /* Makes setting the arguments and enqueueing one step. */
    size_t auto_group_limit;   /* Guarded by `lock`. It is 0 until a launch leaves the local size to Kiln. */
    /* The first sliced launch fills these in, under the program's build_lock. */
    bool knows_range_reads;
    kn_range_reads range_reads;
};

/* A program as the driver has built it. */
typedef struct kn_executable {
    cl_program handle;
    kiln_kernel *kernels;
    size_t kernel_count;
    char *log;       /* The compiler's log as it is stored, or NULL. */
    char *shown_log; /* The same with its files' names, once it has been asked for. The context's lock guards it. */
} kn_executable;

struct kn_program {
    kn_link link;
    kiln_program *self;
    kiln_context *context;
    kn_hash key;
    char *name;

    kn_mutex build_lock;      /* Held through the build. It delays only those who want this program. */
    kn_executable executable; /* This is fixed once the program is ready. */
    kn_crash_marker marker;
    kn_hash cache_key;
    size_t stack_group_limit; /* The most work-items whose private arrays fit a stack, or 0 until it is needed. */
    kn_build_key build_key;   /* Launches that analyse the source read this. */

    /* The context's lock guards these fields. */
    uint64_t references;
    kn_hash call_hash; /* The hash of the last call that got this program from a static source. */
    bool ready;
    bool queued;         /* A background build is pending. */
    kiln_status failure; /* The failure of the last build, or KILN_OK. */
    char *failure_message;
    bool unstored;         /* The binary is to be cached once its first launches have finished. */
    kn_queue *first_queue; /* The queue that has those launches. */
};

/* What a context keeps about its programs. */
typedef struct kn_programs {
    kn_cache cache;
    atomic_bool compiler_has_failed; /* The compiler has crashed or hung on one program, and may on the next. */

    /* The context's lock guards these fields. */
    kn_link list;
    size_t stores_due;   /* The number of programs that have a first_queue. */
    kiln_bundle bundled; /* The items of the application's bundles that this device can use. */
} kn_programs;

/* executable.c. A function that makes an executable leaves it empty if it fails. */

kiln_status kn_executable_compile(kn_executable *executable, kiln_context *context, const kn_build_key *build_key);

/* Compiles this text, without querying the kernels' signatures. */
kiln_status kn_executable_build(kn_executable *executable, kiln_context *context, const kn_bytes *text,
                                const char *options);

/* The driver sees the binary only if the entry is whole and has this key. */
kiln_status kn_executable_load(kn_executable *executable, kiln_context *context, const kn_hash *key, kn_span entry,
                               const char *options);
kiln_status kn_executable_load_item(kn_executable *executable, kiln_context *context, const kn_item *item,
                                    const char *options);

/* Fills `entry`, which starts empty. The caller frees entry->data in any case. */
kiln_status kn_executable_encode(kn_bytes *entry, const kiln_context *context, const kn_executable *executable,
                                 const kn_hash *key);

kiln_kernel *kn_executable_kernel(const kn_executable *executable, const char *name);
void kn_executable_release(kn_executable *executable, const kiln_context *context);

/* value_sizes.c */
kiln_status kn_measure_values(kn_executable *executable, kiln_context *context, const kn_build_key *build_key);

/* remote_build.c */

typedef struct kn_remote_build {
    const kiln_context *context;
    const kn_build_key *build_key;
    const kn_item *item; /* The item to build from, or NULL for the source. */
    bool (*proceed)(void *user);
    void *user;
} kn_remote_build;

/* Has the helper make a cache entry. The results are those of kn_helper_run. */
kiln_status kn_helper_build(const kn_remote_build *build, kn_verdict *verdict, kn_bytes *entry);

kiln_status kn_fail_by_verdict(const kn_verdict *verdict);

/* Prefixes this thread's message with the names of the program and the device. */
void kn_explain_build_failure(const kiln_context *context, const char *name);

/* build.c. One thread at a time may call these for a program. */

/* Fills in the executable from a bundle or the cache, or else by compiling. `store_later` tells whether its binary is
 * yet to be cached. */
kiln_status kn_program_build(kn_program *program, bool *store_later, const kn_build_key *build_key, bool in_background);
void kn_program_store(kn_program *program);

/* program.c */

/* PoCL compiles a kernel again at its first launch, for most of a second. A binary holds that work only if it is first
 * read after the launch. So on such a driver a program is stored once a wait has seen its first launches finish, or
 * failing that when it ends. */
void kn_program_launched(kn_program *program, kn_queue *queue);

/* The first sets context->programs, with the cache off. The second also takes a context on which that failed. */
kiln_status kn_programs_create(kiln_context *context);
void kn_programs_destroy(kiln_context *context);

#endif
