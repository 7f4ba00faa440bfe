/* Each GPU vendor's compiler, and what it tells of a kernel. */
#ifndef KILN_CLI_GPU_COMPILERS_H
#define KILN_CLI_GPU_COMPILERS_H

#include "toolchain.h"

typedef struct cli_kernel_usage {
    char name[256];
    unsigned long registers;
    unsigned long spills;  /* each compiler counts them in its own way; 0 is none */
    unsigned long scratch; /* bytes of private memory for a work-item, spills included */
    unsigned long local;   /* bytes */
    unsigned long extra;   /* see cli_gpu_compiler */
} cli_kernel_usage;

typedef struct cli_gpu_compiler {
    const char *vendor;
    const char *chip;
    const char *extra; /* the name of one more figure that it gives, or NULL */
    bool has_double;
    bool has_sub_groups; /* Intel's; libclc has none */
    cli_tool tools[4];   /* ends with CLI_TOOLS */
    /* Compiles the workshop's source, using its second file. Appends a cli_kernel_usage for each kernel. */
    kiln_status (*run)(kn_bytes *kernels, cli_workshop *shop, const char *options);
} cli_gpu_compiler;

enum {
    CLI_GPU_COMPILERS = 3
};

extern const cli_gpu_compiler cli_gpu_compilers[CLI_GPU_COMPILERS];

#define CLI_GPU_OUTPUT "output"

#endif
