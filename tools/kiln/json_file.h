/* JSON that a long command keeps up to date in a file. */
#ifndef KILN_CLI_JSON_FILE_H
#define KILN_CLI_JSON_FILE_H

#include "console.h"

/* Replaces the file whole. It does not wait for the disk, since it is the process that may die. */
kiln_status cli_save_json(const char *path, const cJSON *json);

/* As cli_check_output, and refuses standard output, which would get every version. `path` may be NULL. */
kiln_status cli_check_json_file(const char *path);

#endif
