/* The state behind programs and kernels. */
#ifndef KN_RUNTIME_PROGRAM_H
#define KN_RUNTIME_PROGRAM_H

#include "base/memory.h"
#include "runtime/context.h"

#include <kiln/kernel.h>

struct kiln_kernel {
    kiln_context *context;
    kiln_program *program;
    cl_kernel handle;
    char *name;
    cl_uint arg_count;
    size_t max_group_size;
    size_t required_group[3]; /* zeros if the kernel takes any */
    kn_mutex lock;            /* makes setting the arguments and enqueueing one step */
};

/* A program as the driver has built it. */
typedef struct kn_executable {
    cl_program handle;
    kiln_kernel *kernels;
    size_t kernel_count;
} kn_executable;

struct kiln_program {
    kn_link link;
    kiln_context *context;
    kn_hash key;
    char *name;

    kn_mutex build_lock;      /* held through the build; it holds up only those who want this program */
    kn_executable executable; /* fixed once it has a handle */
    char *build_error;

    /* Under the context's lock, once the program is built. */
    bool unstored;           /* its binary waits for its first launches to finish */
    kiln_queue *first_queue; /* that has those launches */
};

/* Both leave the executable empty when they fail. */
kiln_status kn_executable_compile(kn_executable *executable, kiln_context *context, const kiln_source *source,
                                  const char *options);
kiln_status kn_executable_load(kn_executable *executable, kiln_context *context, kn_span binary, const char *options);

/* The caller frees binary->data in any case. */
kiln_status kn_executable_binary(kn_bytes *binary, const kiln_context *context, const kn_executable *executable);

void kn_executable_release(kn_executable *executable, const kiln_context *context);

/* PoCL compiles a kernel again at its first launch, for most of a second. A binary holds that work only if it is first
 * read after the launch. So on such a driver a program is stored once a wait has seen its first launches finish, or
 * failing that when the context closes. */
void kn_program_launched(kiln_program *program, kiln_queue *queue);
void kn_programs_store_launched(kiln_context *context, const kiln_queue *queue);

void kn_programs_destroy(kiln_context *context);

#endif
