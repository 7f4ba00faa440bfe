/* What kiln compile does without a device. */
#ifndef KILN_CLI_OFFLINE_H
#define KILN_CLI_OFFLINE_H

#include "toolchain.h"

typedef struct cli_program {
    kiln_compiler_input *input;
    bool trust_value_sizes;
    bool needs_double; /* These two are known only for built-in programs. */
    bool needs_sub_groups;
} cli_program;

typedef struct cli_programs {
    cli_program *at;
    size_t count;
    size_t jobs;
    cli_toolchain *tools;
} cli_programs;

/* Compiles each program to SPIR-V, and adds it to the bundle. */
kiln_status cli_add_spirv(kiln_bundle *bundle, const cli_programs *programs);

/* Reads vendors' names, with commas between them, into a mask with a bit for each. It gives false for other text. */
bool cli_parse_vendors(unsigned *vendors, const char *text);

/* Prints what each vendor's compiler makes of each kernel. */
kiln_status cli_check_for(unsigned vendors, const cli_programs *programs, bool as_json);

/* gpu_compilers.c: each vendor's compiler, and the resource usage that it reports for a kernel. */

typedef struct cli_kernel_usage {
    char name[256];
    unsigned long registers;
    unsigned long spills;  /* Each compiler counts spills in its own way, but 0 means none. */
    unsigned long scratch; /* The bytes of a work-item's private memory, spills included. */
    unsigned long local;   /* The bytes of local memory. */
    unsigned long extra;   /* The figure that cli_gpu_compiler names. */
} cli_kernel_usage;

typedef struct cli_gpu_compiler {
    const char *vendor;
    const char *chip;
    const char *extra; /* The name of one more figure that this compiler reports, or NULL. */
    bool has_double;
    bool has_sub_groups; /* Only Intel's compiler has them, since libclc has none. */
    cli_tool tools[4];   /* The list ends with CLI_TOOLS. */
    /* Compiles the folder's source into its second file, and appends a cli_kernel_usage for each kernel. */
    kiln_status (*run)(kn_bytes *kernels, cli_work_dir *dir, const char *options);
} cli_gpu_compiler;

#define CLI_GPU_COMPILERS 3
extern const cli_gpu_compiler cli_gpu_compilers[CLI_GPU_COMPILERS];

#define CLI_GPU_OUTPUT "output" /* The name of that second file. */

#endif
