/* Reading the figures of each kernel from the text that a compiler prints. */
#ifndef CLI_OFFLINE_FIGURES_H
#define CLI_OFFLINE_FIGURES_H

#include "offline.h"

/* The part of a report that is about one kernel. */
typedef struct cli_section {
    const char *start;
    const char *end;
    cli_kernel_usage usage;
} cli_section;

/* Moves to the next place where the heading stands, and takes the word after it for the kernel's name. Start with `end`
 * at the text. */
bool cli_next_section(cli_section *part, const char *heading);

/* Gives NULL if the words are not in the section. */
const char *cli_find_in(const cli_section *part, const char *words);

/* These give 0 if the words are not there. */
unsigned long cli_number_after(const cli_section *part, const char *words);
unsigned long cli_number_before(const cli_section *part, const char *words);

/* Appends the section's usage. It refuses one with no registers, since that report was not understood. */
kiln_status cli_add_kernel(kn_bytes *kernels, const cli_section *part);

/* Refuses AMD's assembly if it calls an undefined function, since the compiler would then only guess at the figures. */
kiln_status cli_check_amd_calls(const char *assembly);

#endif
