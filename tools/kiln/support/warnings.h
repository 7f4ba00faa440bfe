/* The warnings in what a compiler has printed. */
#ifndef CLI_SUPPORT_WARNINGS_H
#define CLI_SUPPORT_WARNINGS_H

#include "base/memory.h"

#include <cJSON.h>

/* Appends each line of the log that is a warning or a note on one, with its line end. `log` may be NULL. */
void cli_take_warnings(kn_bytes *warnings, const char *log);

/* Prints the lines on standard error. */
void cli_print_warnings(const kn_bytes *warnings);

/* Gives the object an array "warnings", with a string for each line. */
void cli_json_add_warnings(cJSON *object, const kn_bytes *warnings);

#endif
