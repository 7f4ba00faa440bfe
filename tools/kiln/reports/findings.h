/* Showing the finder's results. */
#ifndef KILN_CLI_FINDINGS_H
#define KILN_CLI_FINDINGS_H

#include "support/console.h"
#include "support/json.h"

/* Gives an array with an object for each candidate, or NULL if memory ran out. */
cJSON *cli_findings_json(const kiln_findings *findings);

/* Prints the results to standard output, as that JSON or as a table under the problem's name. */
kiln_status cli_print_findings(const kiln_findings *findings, bool json);

#endif
