/* The state behind programs and kernels. */
#ifndef KN_RUNTIME_PROGRAM_PROGRAM_H
#define KN_RUNTIME_PROGRAM_PROGRAM_H

#include "runtime/core/queue.h"
#include "runtime/isolation/verdict.h"
#include "runtime/program/bundle_file.h"
#include "runtime/program/cache.h"
#include "runtime/program/signature.h"
#include "runtime/source/analyses.h"
#include "runtime/source/build_key.h"

typedef struct kn_program kn_program;

enum {
    KN_KEPT_GROUPS = 3,
    KN_KEPT_FORMS = 4,
    KN_FORM_BYTES = 96
};

/* What a kernel keeps about the launches that left their local size to Kiln. */
typedef struct kn_auto_group {
    size_t last_items[3];
    size_t last_group[3];
    size_t groups[KN_KEPT_GROUPS][3]; /* The first few different local sizes. */
    unsigned count;
    enum {
        KN_COARSENING_UNTRIED,
        KN_COARSENING_PENDING,
        KN_COARSENING_OVER
    } coarsening;
    uint64_t builds_done; /* The context's count of background builds when the pending one was last looked at. */
    kiln_program *coarsened_program;
    kiln_kernel *coarsened;
} kn_auto_group;

struct kiln_kernel {
    kiln_context *context;
    kn_program *program;
    _Atomic(cl_kernel) handle; /* NULL while the kernel is known only from an outline. */
    char *name;
    cl_uint arg_count;
    kn_parameter *parameters;
    kiln_kernel_info info; /* What the application sees. It owns its array of parameters. */
    size_t max_group_size;
    size_t preferred_multiple;       /* The driver suggests local sizes that are multiples of this. It is at least 1. */
    size_t required_group[3];        /* Zeros if the kernel takes any local size. */
    cl_ulong own_local_bytes;        /* The local memory that it uses besides that of its arguments. */
    cl_ulong private_bytes;          /* The driver's figure for one work-item. */
    kn_mutex lock;                   /* Makes setting the arguments and enqueueing one step. */
    kn_auto_group auto_group;        /* Guarded by `lock`. */
    atomic_bool is_kept;             /* The cache entry has its code, or is to get it. */
    atomic_size_t stack_group_limit; /* The most work-items whose private arrays fit a stack, or 0 at first. */
    _Atomic uint64_t launches;       /* Only those that verification may sample are counted. */
    atomic_uint traits;              /* See verify/traits.h. It is 0 until the first check. */
    /* The first sliced launch fills these in, under the program's build_lock. */
    bool knows_range_reads;
    kn_range_reads range_reads;
};

/* A program as the driver has built it. */
typedef struct kn_executable {
    cl_program handle;         /* NULL unless this has all the kernels. */
    atomic_bool has_variables; /* Its kernels share program-scope variables, so they must all come from one build. */
    kiln_kernel *kernels;
    size_t kernel_count;
    char *log;       /* The compiler's log as it is stored, or NULL. */
    char *shown_log; /* The same with its files' names, once it has been asked for. The context's lock guards it. */
} kn_executable;

/* The state of storing a program on a driver that compiles at launch. */
typedef struct kn_storing {
    kn_queue *queue;   /* The queue with first launches that no wait has seen finish, or NULL. */
    double since;      /* The time of the earliest first launch that is yet to be stored. */
    bool has_job;      /* The storer has a job for the program. */
    bool was_stored;   /* The storer has had one before. */
    bool from_outline; /* An earlier process stored the outline. */
    bool is_unflushed; /* A kernel has had its first launch since the last flush. */
    unsigned form_count;
    char forms[KN_KEPT_FORMS][KN_FORM_BYTES]; /* PoCL's names for the forms of the kernels that were launched. */
} kn_storing;

struct kn_program {
    kn_link link;
    kiln_program *self;
    kiln_context *context;
    kn_hash key;
    char *name;

    kn_mutex build_lock;      /* Held through the build. It delays only those who want this program. */
    kn_executable executable; /* This is fixed once the program is ready, but for the handles that an outline lacks. */
    kn_crash_marker marker;   /* Covers the compile at a first launch. Guarded by `build_lock`. */
    bool from_spirv;
    atomic_bool reads_binary_at_end;
    atomic_bool skips_verification;
    atomic_bool is_trusted;
    atomic_bool has_warned_unverified;
    kn_hash cache_key;
    kn_build_key build_key; /* Launches that analyse the source read this. */

    /* The context's lock guards these fields. */
    uint64_t references;
    kn_hash call_hash; /* The hash of the last call that got this program from a static source. */
    bool ready;
    bool whole;          /* Every kernel has its handle. */
    bool queued;         /* A background build is pending. */
    kiln_status failure; /* The failure of the last build, or KILN_OK. */
    char *failure_message;
    kn_storing storing;
};

/* What a context keeps about its programs. */
typedef struct kn_programs {
    kn_cache cache;
    atomic_size_t pending_writes;
    kn_mutex flush_lock;
    kn_worker storer;                /* Writes to the cache, so that no caller waits for that. */
    atomic_bool compiler_has_failed; /* The compiler has crashed or hung on one program, and may on the next. */

    /* The context's lock guards these fields. */
    kn_link list;
    size_t stores_due;   /* The number of programs whose `storing` has a queue. */
    kiln_bundle bundled; /* The items of the application's bundles that this device can use. */
} kn_programs;

/* executable.c. A function that makes an executable leaves it empty if it fails. */

kiln_status kn_executable_compile(kn_executable *executable, kiln_context *context, const kn_build_key *build_key);

/* Compiles this text, without querying the kernels' signatures. */
kiln_status kn_executable_build(kn_executable *executable, kiln_context *context, const kn_bytes *text,
                                const char *options);

/* Builds the program that the driver has just created with this `error`, and makes its kernels. */
kiln_status kn_executable_finish(kn_executable *executable, kiln_context *context, cl_int error, const char *options);

/* Fills in what the application sees of the kernels, once their signatures are known. */
kiln_status kn_executable_fill_infos(kn_executable *executable);

/* The driver sees the binary only if the entry is whole and has this key. */
kiln_status kn_executable_load(kn_executable *executable, kiln_context *context, const kn_hash *key, kn_span entry,
                               const char *options);
kiln_status kn_executable_load_item(kn_executable *executable, kiln_context *context, const kn_item *item,
                                    const char *options);

/* Fills `entry`, which starts empty. The caller frees entry->data in any case. */
kiln_status kn_executable_encode(kn_bytes *entry, const kiln_context *context, const kn_executable *executable,
                                 const kn_hash *key);

/* The same for an entry with an outline. Its binary is that of `part`, or empty if that is NULL. */
kiln_status kn_executable_encode_part(kn_bytes *entry, const kiln_context *context, const kn_executable *executable,
                                      const kn_executable *part, const kn_hash *key);

/* Moves to the executable each handle of `part` that it lacks, and releases `part`. */
void kn_executable_absorb(kn_executable *executable, kn_executable *part, const kiln_context *context);
bool kn_executable_is_whole(const kn_executable *executable);

/* On PoCL, a source that starts with this text has no kernels but those that have this attribute. */
#define KN_KEEP_KERNEL "__attribute__((gnu_inline))"
extern const char kn_drop_kernels_text[];

kiln_kernel *kn_executable_kernel(const kn_executable *executable, const char *name);
void kn_executable_release(kn_executable *executable, const kiln_context *context);

/* outline.c. An outline describes all the kernels of a program whose binary has only some. It is among the signatures,
 * and docs/formats.md has its text. */

void kn_outline_print(kn_bytes *text, const kn_executable *executable);

/* Makes the kernels, with no handles and no signatures. It makes none if the text has no outline. */
kiln_status kn_outline_parse(kn_executable *executable, kiln_context *context, kn_span signatures);

/* Tells whether the entry with these signatures has code for the kernel. */
bool kn_outline_has_code(kn_span signatures, const char *kernel);

/* host_build.c */
kiln_status kn_executable_load_host(kn_executable *executable, kiln_context *context, const kn_build_key *build_key);

/* describe.c. Works like kn_build_key_print_with_options, and returns false if the analyses cannot follow what this
 * platform's compiler reads: in C++, and where a driver's variables or headers add to it. */
bool kn_build_key_print_for_analysis(kn_bytes *text, const kn_build_key *build_key, const char *platform);

/* value_sizes.c */
kiln_status kn_measure_values(kn_executable *executable, kiln_context *context, const kn_build_key *build_key);

/* remote_build.c */

typedef struct kn_remote_build {
    const kiln_context *context;
    const kn_build_key *build_key;
    const kn_item *item; /* The item to build from, or NULL for the source. */
    bool (*proceed)(void *user);
    void *user;
    bool is_whole; /* For kn_helper_store: the kernels share variables, so none may be left out. */
} kn_remote_build;

/* PoCL compiles a form of a kernel for each local size, with and without an offset, and for ranges that are under 65535
 * on each axis or not. This gives its name for one. */
void kn_pocl_form(char form[KN_FORM_BYTES], const size_t group[3], bool has_offset, bool is_small);

/* Has the helper make a cache entry. The results are those of kn_helper_run. */
kiln_status kn_helper_build(const kn_remote_build *build, kn_verdict *verdict, kn_bytes *entry);

/* Has the helper add a binary to the outline, with the kernels that it marks, in these forms. The helper writes to a
 * cache folder itself, and otherwise `entry` gets the result. If it `detaches`, it goes on after this has returned. */
kiln_status kn_helper_store(const kn_remote_build *build, kn_bytes *entry, const kn_bytes *outline,
                            const kn_hash *cache_key, const char *forms, bool detaches);

kiln_status kn_fail_by_verdict(const kn_verdict *verdict);

/* Prefixes this thread's message with the names of the program and the device. */
void kn_explain_build_failure(const kiln_context *context, const char *name);

/* build.c. One thread at a time may call these for a program. */

/* Fills in the executable from a bundle or the cache, or else by compiling. If the program is ready, this adds the
 * handles that its outline lacks. Only a first build in the foreground accepts an outline. */
kiln_status kn_program_build(kn_program *program, const kn_build_key *build_key, bool in_background);

/* Returns a copy of the context's item of this kind for the build key, or NULL. The caller frees it. */
kn_item *kn_find_item(kiln_context *context, const char *kind, const kn_build_key *build_key);

/* Sets the marker that sends the program's next build to the helper, should this process die. An isolated
 * driver needs none. */
void kn_program_mark(kn_crash_marker *marker, const kn_program *program);

/* store.c. PoCL compiles a kernel only at its first launch, but compiles every kernel when the binary is read. So there
 * the cache first gets an outline, and the helper later adds a binary with the kernels that were launched. */

/* Hands an entry to the storer, which frees its bytes. `encoded` is the status of making it. */
void kn_store_entry(const kn_program *program, kiln_status encoded, kn_bytes *entry, const kn_hash *key);

/* Stores what there is to store of a program that this process has just compiled. */
void kn_store_compiled(kn_program *program);

/* Call this before the first launch of a kernel that is not kept. `form` is PoCL's name for it, or empty. */
void kn_store_note_launch(kiln_kernel *kernel, kn_queue *queue, const char *form);

void kn_store_at_end(kn_program *program);

/* This is the context's after_wait. */
void kn_store_launched(kiln_context *context, const kn_queue *queue);

/* program.c */

/* Gets a program that Kiln has made from an application's. A failure to build it is not logged as an error. */
kiln_status kn_program_get_derived(kiln_context *context, kiln_program **program, const kiln_source *source,
                                   const kiln_program_params *params);

/* Builds the kernels that the program's outline lacks. */
kiln_status kn_program_complete(kn_program *program);

void kn_program_release(kn_program *program);

/* The first sets context->programs, with the cache off. The second also takes a context on which that failed. */
kiln_status kn_programs_create(kiln_context *context);
void kn_programs_destroy(kiln_context *context);

#endif
