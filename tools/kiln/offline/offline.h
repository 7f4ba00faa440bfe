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

#endif
