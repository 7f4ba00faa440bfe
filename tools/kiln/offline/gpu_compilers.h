/* Each GPU vendor's compiler, and the resource usage that it reports for a kernel. */
#ifndef KILN_CLI_GPU_COMPILERS_H
#define KILN_CLI_GPU_COMPILERS_H

#include "toolchain.h"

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
