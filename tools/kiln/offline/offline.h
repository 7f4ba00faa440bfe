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
    CLI_COMGR, /* This and the rest are parts of a driver, which kiln-gpu-build loads. */
    CLI_RADEONSI,
    CLI_PANFROST,
    CLI_TOOLS
} cli_tool;

typedef struct cli_toolchain {
    double seconds;                       /* The time limit for each run of a tool. */
    char paths[CLI_TOOLS][KN_PATH_BYTES]; /* Each is empty until its tool is found. */
} cli_toolchain;

/* A failure names the tool, and says where to get it. For SPIR-V, find the translator first: it decides which clang. */
kiln_status cli_tool_find(cli_toolchain *tools, cli_tool tool);

/* Does the same for a part of a driver, which must also know the chip. */
kiln_status cli_driver_find(cli_toolchain *tools, cli_tool tool, const char *chip);

const char *cli_tool_name(cli_tool tool);

/* Tells whether the tool's variable says where it is. */
bool cli_tool_is_named(cli_tool tool);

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
    kiln_sub_groups sub_groups;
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

/* gpu_compilers.c and gpu_drivers.c run each compiler, and read the resource usage that it reports for a kernel. */

typedef struct cli_kernel_usage {
    char name[256];
    unsigned long registers;
    unsigned long spills;  /* Each compiler counts spills in its own way, but 0 means none. */
    unsigned long scratch; /* The bytes of a work-item's private memory, spills included. */
    unsigned long local;   /* The bytes of local memory. */
    unsigned long extra;   /* The figure that cli_gpu_compiler names. */
} cli_kernel_usage;

#define CLI_GPU_OUTPUT "output" /* The name of a work folder's second file. */

/* Compiles the folder's source, and appends a cli_kernel_usage for each kernel. */
typedef kiln_status cli_gpu_run(kn_bytes *kernels, cli_work_dir *dir, const char *chip, const char *options);
cli_gpu_run cli_run_ocloc, cli_run_clang_for_amd, cli_run_ptxas, cli_run_comgr, cli_run_radeonsi, cli_run_panfrost;

/* images.c has OpenCL C that must follow a program with images, if its library is libclc. */
extern const char cli_image_stand_ins[];

/* gpu_targets.c has the vendors, and chooses a compiler for each. */

typedef struct cli_gpu_compiler {
    const char *vendor;
    const char *name;
    const char *usual_chip;
    const char *extra;          /* The name of one more figure that this compiler reports, or NULL. */
    kiln_sub_groups sub_groups; /* Libclc has none. */
    cli_tool tools[4];          /* The list ends with CLI_TOOLS. */
    cli_gpu_run *run;
} cli_gpu_compiler;

typedef struct cli_gpu_target {
    const cli_gpu_compiler *compiler;
    char chip[32];
    char chip_id[32]; /* This is what the compiler calls the chip. */
    bool has_double;
} cli_gpu_target;

typedef struct cli_gpu_targets {
    cli_gpu_target at[32];
    size_t count;
} cli_gpu_targets;

/* Reads a list of VENDOR or VENDOR:CHIP, with commas between them. It gives false for other text. */
bool cli_parse_targets(cli_gpu_targets *targets, const char *text);

/* Gives the target the first of its vendor's compilers that is there, or adds lines to `missing` on what to install. */
bool cli_find_compiler(kn_bytes *missing, cli_gpu_target *target, cli_toolchain *tools);

/* gpu_check.c prints what each target's compiler makes of each kernel. */
kiln_status cli_check_for(cli_gpu_targets *targets, const cli_programs *programs, bool as_json);

#endif
