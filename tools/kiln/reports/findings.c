/* The finder's results as JSON, and as a table. */
#include "reports.h"

#include "base/arith.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

typedef struct status_text {
    char text[1024];
} status_text;

static status_text status_of(const kiln_finding *finding)
{
    status_text status;
    snprintf(status.text, sizeof status.text, "%s%s%s", kiln_find_outcome_name(finding->outcome),
             *finding->reason ? ": " : "", finding->reason);
    return status;
}

cJSON *cli_findings_json(const kiln_findings *findings)
{
    cJSON *json = cJSON_CreateArray();
    for (size_t i = 0; json && i < kiln_findings_count(findings); i++) {
        const kiln_finding *finding = kiln_findings_at(findings, i);
        cJSON *row = cli_json_add_object(json);
        cJSON_AddStringToObject(row, "algo", finding->name);
        cJSON_AddStringToObject(row, "status", status_of(finding).text);
        cJSON_AddStringToObject(row, "outcome", kiln_find_outcome_name(finding->outcome));
        /* cJSON writes null for a number that is not finite. */
        cJSON_AddNumberToObject(row, "time_ms", finding->seconds * 1e3);
        cJSON_AddNumberToObject(row, "memory", (double)finding->workspace_bytes);
        cJSON_AddBoolToObject(row, "deterministic", finding->deterministic);
        cJSON_AddStringToObject(row, "math", kiln_math_name(finding->math));
        cJSON_AddNumberToObject(row, "error", finding->error);
        cJSON_AddBoolToObject(row, "default", finding->is_default);
        cJSON_AddBoolToObject(row, "chosen", finding == kiln_findings_chosen(findings));
    }
    return json;
}

static void print_row(const kiln_finding *finding, int name_width, bool chosen)
{
    char time[32] = "-";
    char error[32] = "-";
    if (!isnan(finding->seconds))
        snprintf(time, sizeof time, "%.3f", finding->seconds * 1e3);
    if (!isnan(finding->error))
        snprintf(error, sizeof error, "%.1e", finding->error);
    status_text status = status_of(finding);
    /* The status may hold a compiler's log, so only its first line is printed. */
    printf("  %-*s %10s %12" PRIu64 "  %-13s  %-7s %8s  %.*s%s%s\n", name_width, finding->name, time,
           finding->workspace_bytes, finding->deterministic ? "yes" : "no", kiln_math_name(finding->math), error,
           (int)strcspn(status.text, "\n"), status.text, chosen ? ", chosen" : "",
           finding->is_default ? " (the default)" : "");
}

kiln_status cli_print_findings(const kiln_findings *findings, bool json)
{
    if (json)
        return cli_print_json(cli_findings_json(findings));
    size_t width = strlen("algorithm");
    for (size_t i = 0; i < kiln_findings_count(findings); i++)
        width = KN_MAX(width, strlen(kiln_findings_at(findings, i)->name));
    printf("%s %s\n", kiln_findings_name(findings), kiln_findings_problem(findings));
    printf("  %-*s %10s %12s  %-13s  %-7s %8s  %s\n", (int)width, "algorithm", "time, ms", "workspace, B",
           "deterministic", "math", "error", "status");
    for (size_t i = 0; i < kiln_findings_count(findings); i++)
        print_row(kiln_findings_at(findings, i), (int)width,
                  kiln_findings_at(findings, i) == kiln_findings_chosen(findings));
    const kiln_finding *chosen = kiln_findings_chosen(findings);
    if (chosen && chosen != kiln_findings_at(findings, 0))
        printf("  %s was not chosen, since its gain may be noise\n", kiln_findings_at(findings, 0)->name);
    return KILN_OK;
}
