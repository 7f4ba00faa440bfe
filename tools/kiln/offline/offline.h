/* What kiln compile does without a device. */
#ifndef KILN_CLI_OFFLINE_H
#define KILN_CLI_OFFLINE_H

#include "toolchain.h"

#include <kiln/bundle.h>

typedef struct cli_program {
    kn_build_key build_key;
    bool needs_double; /* this and the next are known of built-in programs alone */
    bool needs_sub_groups;
} cli_program;

typedef struct cli_programs {
    cli_program *at;
    size_t count;
    size_t jobs;
    cli_toolchain *tools;
} cli_programs;

/* spirv.c */
kiln_status cli_add_spirv(kiln_bundle *bundle, const cli_programs *programs);

/* gpu_check.c. A set of vendors has a bit for each. */

/* False unless the text is vendors' names, with commas between them. */
bool cli_parse_vendors(unsigned *vendors, const char *text);

/* Prints what each vendor's compiler makes of each kernel. */
kiln_status cli_check_for(unsigned vendors, const cli_programs *programs, bool as_json);

#endif
