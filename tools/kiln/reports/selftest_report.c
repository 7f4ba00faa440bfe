/* The report of kiln selftest. */
#include "reports.h"

#include "base/arith.h"
#include "base/memory.h"
#include "os/os.h"

#include <string.h>

enum {
    MOST_RELEASE_BYTES = 1 << 16
};

/* Privacy */

static bool is_separator(char c)
{
    return c == '/' || c == '\\';
}

/* If the text starts with the variable's value as whole parts of a path, gives that value's length. Otherwise 0. */
static size_t match_variable(const char *text, const char *variable)
{
    const char *value = kn_env(variable);
    size_t length = value ? strlen(value) : 0;
    while (length > 0 && is_separator(value[length - 1]))
        length--;
    return length > 0 && strncmp(text, value, length) == 0 && strchr("/\\:;,'\") \n", text[length]) ? length : 0;
}

/* Gives the length of the home folder that the text starts with, whoever its user is, or 0. */
static size_t match_any_home(const char *text)
{
    static const char *const parents[] = {"/home/", "/Users/", "\\Users\\"};
    for (size_t i = 0; i < KN_COUNT_OF(parents); i++)
        if (strncmp(text, parents[i], strlen(parents[i])) == 0)
            return strlen(parents[i]) + strcspn(text + strlen(parents[i]), "/\\\n");
    return 0;
}

/* Adds a text that may hold paths, such as a compiler's log, without the user's name or home folder. */
static void add_anonymised(cJSON *object, const char *key, const char *text)
{
    kn_bytes clean = {0};
    for (const char *at = text; *at;) {
        size_t home = match_variable(at, "HOME");
        home = home ? home : match_variable(at, "USERPROFILE");
        home = home ? home : match_any_home(at);
        size_t user = 0;
        if (at > text && is_separator(at[-1]))
            user = KN_MAX(match_variable(at, "USER"), match_variable(at, "USERNAME"));
        kn_bytes_print(&clean, "%.*s", home || user ? 4 : 1, home ? "~" : user ? "USER" : at);
        at += home ? home : KN_MAX(user, 1);
    }
    cJSON_AddStringToObject(object, key, clean.data && !clean.failed ? clean.data : "");
    free(clean.data);
}

/* The machine */

/* Appends what follows `key` in the file, up to a quote or the end of the line. A missing file adds nothing. */
static void add_release(kn_bytes *text, const char *path, const char *key)
{
    kn_bytes file = {0};
    const char *found = kn_file_read(path, MOST_RELEASE_BYTES, &file.data, &file.size) ? NULL : strstr(file.data, key);
    if (found)
        kn_bytes_print(text, ", %.*s", (int)strcspn(found + strlen(key), "\"\n"), found + strlen(key));
    free(file.data);
}

static void add_system(cJSON *json)
{
    char build[64];
    kn_bytes text = {0};
    kn_bytes_print(&text, "%s", CLI_SYSTEM);
    if (*kn_system_build(build, sizeof build))
        kn_bytes_print(&text, ", %s", build);
    add_release(&text, "/proc/sys/kernel/osrelease", "");
    add_release(&text, "/etc/os-release", "PRETTY_NAME=\"");
    cJSON_AddStringToObject(json, "system", text.failed ? CLI_SYSTEM : text.data);
    free(text.data);
}

static const char *text_of(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItem(object, key));
    return text ? text : "";
}

static void print_fields(const cJSON *object)
{
    for (const cJSON *field = object ? object->child : NULL; field; field = field->next) {
        if (cJSON_IsNumber(field))
            printf("%-27s %.0f\n", field->string, field->valuedouble);
        else if (cJSON_IsBool(field))
            printf("%-27s %s\n", field->string, cJSON_IsTrue(field) ? "yes" : "no");
        else if (cJSON_IsString(field))
            printf("%-27s %s\n", field->string, field->valuestring);
    }
}

/* Callers ignore a failed write until the report ends, so that the tests go on. */
static kiln_status save_so_far(const cli_report *report)
{
    fflush(stdout);
    return report->path ? cli_save_json(report->path, report->json) : KILN_OK;
}

void cli_report_begin(cli_report *report, const kiln_device_list *list)
{
    report->json = cJSON_CreateObject();
    cJSON_AddStringToObject(report->json, "kiln", kiln_version());
    add_system(report->json);
    if (!report->as_json)
        print_fields(report->json);
    cJSON *rejected = cJSON_AddArrayToObject(report->json, "rejected");
    for (size_t i = 0; list && i < kiln_device_list_rejection_count(list); i++) {
        cJSON *entry = cli_json_add_object(rejected);
        add_anonymised(entry, "name", kiln_device_list_rejection_at(list, i)->name);
        add_anonymised(entry, "reason", kiln_device_list_rejection_at(list, i)->reason);
        if (!report->as_json)
            printf("%-27s %s: %s\n", "rejected", text_of(entry, "name"), text_of(entry, "reason"));
    }
    cJSON_AddArrayToObject(report->json, "devices");
    save_so_far(report);
}

static const char *family_name(kiln_family family)
{
    return family == KILN_FAMILY_CPU ? "cpu" : "gpu";
}

static cJSON *add_device(cli_report *report)
{
    report->device = cli_json_add_object(cJSON_GetObjectItem(report->json, "devices"));
    return report->device;
}

static void show_device(const cli_report *report)
{
    if (!report->as_json) {
        putchar('\n');
        print_fields(report->device);
        putchar('\n');
    }
    save_so_far(report);
}

void cli_report_device(cli_report *report, kiln_context *context)
{
    const kiln_device_info *device = kiln_context_device(context);
    cJSON *json = add_device(report);
    cli_json_add_device(json, device);
    cJSON_AddStringToObject(json, "family", family_name(kiln_context_hints(context)->family));
    cJSON_AddArrayToObject(json, "checks");
    show_device(report);
}

void cli_report_error(cli_report *report, const char *message)
{
    add_anonymised(add_device(report), "error", message);
    show_device(report);
}

/* The checks */

static bool same_text(const cJSON *a, const cJSON *b, const char *key)
{
    return strcmp(text_of(a, key), text_of(b, key)) == 0;
}

static bool has_outcome(const cJSON *check, kiln_selftest_outcome outcome)
{
    return strcmp(text_of(check, "outcome"), kiln_selftest_outcome_name(outcome)) == 0;
}

/* Consecutive checks that were skipped for the same reason share a line. */
static void print_skipped(const cJSON *check)
{
    while (check) {
        const cJSON *first = check;
        int others = -1;
        for (; check && same_text(check, first, "outcome") && same_text(check, first, "reason"); check = check->next)
            others++;
        if (!has_outcome(first, KILN_SELFTEST_SKIPPED))
            continue;
        printf("    skipped %s", text_of(first, "name"));
        if (others > 0)
            printf(" and %d more", others);
        printf(": %s\n", text_of(first, "reason"));
    }
}

/* Prints one line for all the checks of a family and type, unless the time had run out before them. */
static void print_stage(cli_report *report)
{
    const cJSON *first = report->unprinted;
    report->unprinted = NULL;
    if (!first || report->as_json || has_outcome(first, KILN_SELFTEST_NOT_RUN))
        return;
    cli_show_progress(NULL, 1); /* This erases the progress bar. */
    printf("%s kernels, %s", text_of(first, "family"), text_of(first, "type"));
    const char *separator = ":";
    for (kiln_selftest_outcome outcome = KILN_SELFTEST_PASSED; outcome <= KILN_SELFTEST_NOT_RUN; outcome++) {
        int count = 0;
        for (const cJSON *check = first; check; check = check->next)
            count += has_outcome(check, outcome);
        if (count > 0) {
            printf("%s %d %s", separator, count, kiln_selftest_outcome_name(outcome));
            separator = ",";
        }
    }
    putchar('\n');
    print_skipped(first);
}

static void enter_stage(cli_report *report, const kiln_selftest_check *check)
{
    if (strcmp(text_of(report->unprinted, "family"), family_name(check->family)) != 0 ||
        strcmp(text_of(report->unprinted, "type"), kiln_type_name(check->type)) != 0)
        print_stage(report);
}

void cli_report_starting(void *report, const kiln_selftest_check *check)
{
    cli_report *own = report;
    char running[128];
    enter_stage(own, check);
    snprintf(running, sizeof running, "%s, %s kernels, %s", check->name, family_name(check->family),
             kiln_type_name(check->type));
    cJSON_AddStringToObject(own->json, "running", running);
    save_so_far(own);
    cJSON_DeleteItemFromObject(own->json, "running");
}

void cli_report_check(void *report, const kiln_selftest_check *check)
{
    cli_report *own = report;
    enter_stage(own, check);
    cJSON *json = cli_json_add_object(cJSON_GetObjectItem(own->device, "checks"));
    cJSON_AddStringToObject(json, "name", check->name);
    cJSON_AddStringToObject(json, "family", family_name(check->family));
    cJSON_AddStringToObject(json, "type", kiln_type_name(check->type));
    cJSON_AddStringToObject(json, "outcome", kiln_selftest_outcome_name(check->outcome));
    add_anonymised(json, "reason", check->reason);
    cJSON_AddNumberToObject(json, "time_ms", (double)(int64_t)(1e3 * check->seconds));
    if (check->outcome == KILN_SELFTEST_FAILED && !own->as_json) {
        cli_show_progress(NULL, 1);
        printf("FAILED %s, %s kernels, %s: %s\n", check->name, family_name(check->family), kiln_type_name(check->type),
               text_of(json, "reason"));
    }
    own->unprinted = own->unprinted ? own->unprinted : json;
}

void cli_report_totals(cli_report *report, kiln_selftest_totals totals, double seconds)
{
    print_stage(report);
    cJSON *json = cJSON_AddObjectToObject(report->device, "summary");
    cJSON_AddNumberToObject(json, "passed", (double)totals.passed);
    cJSON_AddNumberToObject(json, "failed", (double)totals.failed);
    cJSON_AddNumberToObject(json, "skipped", (double)totals.skipped);
    cJSON_AddNumberToObject(json, "not_run", (double)totals.not_run);
    cJSON_AddNumberToObject(json, "time_ms", (double)(int64_t)(1e3 * seconds));
    if (report->as_json)
        return;
    printf("\n%zu passed, %zu failed, %zu skipped", totals.passed, totals.failed, totals.skipped);
    if (totals.not_run > 0)
        printf(", %zu not run since the time ran out", totals.not_run);
    printf(", in %.0f s\n", seconds);
}

kiln_status cli_report_end(cli_report *report)
{
    kiln_status kept = save_so_far(report);
    if (report->as_json)
        KILN_TRY(cli_print_json(report->json));
    else
        cJSON_Delete(report->json);
    return kept;
}
