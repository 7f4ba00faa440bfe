/* The files that the svm commands read. Each may be gzipped, and - is standard input. */
#ifndef CLI_SUPPORT_INPUT_H
#define CLI_SUPPORT_INPUT_H

#include "base/memory.h"

#define CLI_INPUT_HELP "Any input may be gzipped, and one may be - for standard input.\n"

/* The caller frees contents->data in any case. */
kiln_status cli_input_load(kn_bytes *contents, const char *path);

/* These give the path to open for an input, and the name to use in messages. They differ only for "-". */
const char *cli_input_path(const char *path);
const char *cli_input_name(const char *path);

/* Makes an output's default name: the input's with a suffix, in the current folder. The caller frees it. */
kiln_status cli_output_name(char **name, const char *input_path, const char *suffix);

#endif
