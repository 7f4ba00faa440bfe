/* Showing the finder's results, records of training statistics and the self-test, as JSON or as lines for a terminal.
 */
#ifndef CLI_REPORTS_REPORTS_H
#define CLI_REPORTS_REPORTS_H

#include "support/console.h"
#include "support/json.h"

/* Gives an array with an object for each candidate, or NULL if memory ran out. */
cJSON *cli_findings_json(const kiln_findings *findings);

/* Prints the results to standard output, as that JSON or as a table under the problem's name. */
kiln_status cli_print_findings(const kiln_findings *findings, bool json);

/* The object has only the fields that the record holds. It is NULL if memory ran out. */
cJSON *cli_record_json(const kiln_record *record);

kiln_status cli_print_record(const kiln_record *record);

/* The report of kiln selftest names no user and no home folder. Its text is printed as it grows, and its file is
 * rewritten, so that a driver that crashes or hangs leaves all that came before. Set the first two fields, and zero the
 * rest. */
typedef struct cli_report {
    bool as_json;
    const char *path; /* The file for the JSON, or NULL. */
    cJSON *json;
    cJSON *device;
    cJSON *unprinted; /* The first check of the family and type that are being tested. */
} cli_report;

/* `list` may be NULL. */
void cli_report_begin(cli_report *report, const kiln_device_list *list);

/* For each device, call cli_report_device, pass the next two to kiln_selftest, and then call cli_report_totals. */
void cli_report_device(cli_report *report, kiln_context *context);
void cli_report_starting(void *report, const kiln_selftest_check *check);
void cli_report_check(void *report, const kiln_selftest_check *check);
void cli_report_totals(cli_report *report, kiln_selftest_totals totals, double seconds);

/* Reports why a device was not tested. */
void cli_report_error(cli_report *report, const char *message);

kiln_status cli_report_end(cli_report *report);

#endif
