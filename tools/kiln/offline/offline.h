/* What kiln compile does without a device. */
#ifndef CLI_OFFLINE_OFFLINE_H
#define CLI_OFFLINE_OFFLINE_H

#include "base/memory.h"
#include "base/scheduler.h"
#include "os/os.h"

#include <kiln/bundle.h>

/* toolchain.c finds the compilers that are installed as programs, and runs them in a temporary folder. */

typedef enum cli_tool {
    CLI_CLANG,
    CLI_LLVM_SPIRV,
    CLI_LIBCLC, /* This one is a folder. */
    CLI_OCLOC,
    CLI_PTXAS,
    CLI_TOOLS
} cli_tool;

typedef struct cli_toolchain {
    double seconds;                       /* The time limit for each run of a tool. */
    char paths[CLI_TOOLS][KN_PATH_BYTES]; /* Each is empty until its tool is found. */
} cli_toolchain;

/* A failure names the tool, and says where to get it. For SPIR-V, find the translator first: it decides which clang. */
kiln_status cli_tool_find(cli_toolchain *tools, cli_tool tool);

#define CLI_WORK_FILES 4

/* A temporary folder for compiling one program. Close it whether or not opening succeeds. */
typedef struct cli_work_dir {
    const cli_toolchain *tools;
    kn_chunk *chunk;
    char path[KN_PATH_BYTES];
    char *files[CLI_WORK_FILES]; /* The first is the source file. */
    kn_bytes output;             /* What the last tool printed. */
    kn_bytes warnings;           /* Those of the tools that have run since the source was written. */
} cli_work_dir;

/* `names` lists the files after the first, and ends with NULL. */
kiln_status cli_work_dir_open(cli_work_dir *dir, const cli_toolchain *tools, kn_chunk *chunk, const char *const *names);
void cli_work_dir_close(cli_work_dir *dir);

/* The caller frees the result's data. */
kn_bytes cli_work_dir_take_warnings(cli_work_dir *dir);

/* Writes the input's text, and then `extra`, to the source file. */
kiln_status cli_work_dir_write(cli_work_dir *dir, const kiln_compiler_input *input, const char *extra);

/* Runs a tool with `arguments`, which ends with NULL, and then each word of `options`. If the tool fails, this gives
 * KILN_ERR_BUILD_FAILED with what it printed as the message. */
kiln_status cli_work_dir_run(cli_work_dir *dir, cli_tool tool, const char *const *arguments, const char *options);

/* spirv.c and gpu_check.c compile a list of programs. */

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

/* Compiles each program to SPIR-V, and adds it to the bundle. `report` is called as that of kiln_compile_params is. */
kiln_status cli_add_spirv(kiln_bundle *bundle, const cli_programs *programs,
                          void (*report)(void *user, size_t index, const char *log), void *user);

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
