/* Compilers that are installed as programs, run on the text of a build_key. */
#ifndef KILN_CLI_TOOLCHAIN_H
#define KILN_CLI_TOOLCHAIN_H

#include "base/scheduler.h"
#include "os/os.h"
#include "runtime/program/build_key.h"

#include <stdio.h>

typedef enum cli_tool {
    CLI_CLANG,
    CLI_LLVM_SPIRV,
    CLI_LIBCLC, /* a folder */
    CLI_OCLOC,
    CLI_PTXAS,
    CLI_TOOLS
} cli_tool;

/* Start from {0} and the seconds. */
typedef struct cli_toolchain {
    double seconds; /* for each run of a tool */
    char paths[CLI_TOOLS][KN_PATH_BYTES];
} cli_toolchain;

/* Fails with the tool's name, and where to get it. For SPIR-V, ask for the translator first: it decides which clang. */
kiln_status cli_tool_find(cli_toolchain *tools, cli_tool tool);

enum {
    CLI_WORKSHOP_FILES = 4
};

/* A temporary folder for one program. Close it whether or not opening succeeds. */
typedef struct cli_workshop {
    const cli_toolchain *tools;
    kn_chunk *chunk;
    char dir[KN_PATH_BYTES];
    char *files[CLI_WORKSHOP_FILES]; /* the first is for the source */
    kn_bytes output;                 /* of the last tool */
} cli_workshop;

/* `names` are those of the files after the first, and end with NULL. */
kiln_status cli_workshop_open(cli_workshop *shop, const cli_toolchain *tools, kn_chunk *chunk,
                              const char *const *names);
void cli_workshop_close(cli_workshop *shop);

/* Writes the build_key's text, and then `extra`, as the source. */
kiln_status cli_workshop_write(cli_workshop *shop, const kn_build_key *build_key, const char *extra);

/* `arguments` ends with NULL, and each word of `options` follows them. A tool that fails gives KILN_ERR_BUILD_FAILED,
 * with what it printed as the message. */
kiln_status cli_workshop_run(cli_workshop *shop, cli_tool tool, const char *const *arguments, const char *options);

#endif
