/* Showing a record of training. */
#ifndef KILN_CLI_RECORDS_H
#define KILN_CLI_RECORDS_H

#include "support/console.h"
#include "support/json.h"

/* NULL if memory ran out. */
cJSON *cli_record_json(const kiln_record *record);

kiln_status cli_print_record(const kiln_record *record);

#endif
