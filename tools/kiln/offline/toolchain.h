/* Finding the compilers that are installed as programs, and running them in a temporary folder. */
#ifndef KILN_CLI_TOOLCHAIN_H
#define KILN_CLI_TOOLCHAIN_H

#include "base/memory.h"
#include "base/scheduler.h"
#include "os/os.h"

#include <kiln/bundle.h>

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
} cli_work_dir;

/* `names` lists the files after the first, and ends with NULL. */
kiln_status cli_work_dir_open(cli_work_dir *dir, const cli_toolchain *tools, kn_chunk *chunk, const char *const *names);
void cli_work_dir_close(cli_work_dir *dir);

/* Writes the input's text, and then `extra`, to the source file. */
kiln_status cli_work_dir_write(cli_work_dir *dir, const kiln_compiler_input *input, const char *extra);

/* Runs a tool with `arguments`, which ends with NULL, and then each word of `options`. If the tool fails, this gives
 * KILN_ERR_BUILD_FAILED with what it printed as the message. */
kiln_status cli_work_dir_run(cli_work_dir *dir, cli_tool tool, const char *const *arguments, const char *options);

#endif
