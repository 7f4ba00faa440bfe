/* Keeping the user's name and home folder out of a report. */
#ifndef KILN_CLI_PRIVATE_NAMES_H
#define KILN_CLI_PRIVATE_NAMES_H

#include <cJSON.h>

/* Adds a text that may hold paths, as the reason for rejecting a driver and a compiler's log do. */
void cli_add_scrubbed(cJSON *object, const char *key, const char *text);

#endif
