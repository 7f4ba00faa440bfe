/* Showing a record of training statistics, as JSON or as lines for a terminal. */
#ifndef KILN_CLI_RECORDS_H
#define KILN_CLI_RECORDS_H

#include "support/console.h"
#include "support/json.h"

/* The object has only the fields that the record holds. It is NULL if memory ran out. */
cJSON *cli_record_json(const kiln_record *record);

kiln_status cli_print_record(const kiln_record *record);

#endif
