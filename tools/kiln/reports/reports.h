/* Showing the finder's results, and records of training statistics, as JSON or as lines for a terminal. */
#ifndef KILN_CLI_REPORTS_H
#define KILN_CLI_REPORTS_H

#include "support/console.h"
#include "support/json.h"

/* Gives an array with an object for each candidate, or NULL if memory ran out. */
cJSON *cli_findings_json(const kiln_findings *findings);

/* Prints the results to standard output, as that JSON or as a table under the problem's name. */
kiln_status cli_print_findings(const kiln_findings *findings, bool json);

/* The object has only the fields that the record holds. It is NULL if memory ran out. */
cJSON *cli_record_json(const kiln_record *record);

kiln_status cli_print_record(const kiln_record *record);

#endif
