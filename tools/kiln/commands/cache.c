/* kiln cache inspects or clears the cache of compiled programs. */
#include "commands.h"
#include "support/console.h"
#include "support/json.h"

#include <inttypes.h>
#include <stdio.h>

static const char help[] = "usage: kiln cache info|verify|clear [--json]\n\n"
                           "  info          show the folder of compiled programs, and its size\n"
                           "  verify        check every entry; the exit status is 1 if any is damaged\n"
                           "  clear         remove every entry\n\n"
                           "KILN_CACHE_DIR sets the folder.\n\n"
                           "example: kiln cache verify\n";

static const char *const actions[] = {
    [KILN_CACHE_COUNT] = "info", [KILN_CACHE_VERIFY] = "verify", [KILN_CACHE_CLEAR] = "clear"};

static kiln_status print_report(const kiln_cache_report *report, kiln_cache_action action, bool as_json)
{
    if (as_json) {
        cJSON *json = cJSON_CreateObject();
        cJSON_AddItemToObject(json, "dir", report->dir ? cJSON_CreateString(report->dir) : cJSON_CreateNull());
        cJSON_AddNumberToObject(json, "entries", (double)report->entries);
        cJSON_AddNumberToObject(json, "bytes", (double)report->bytes);
        if (action == KILN_CACHE_VERIFY)
            cJSON_AddNumberToObject(json, "damaged", (double)report->damaged);
        return cli_print_json(json);
    }
    if (!report->dir) {
        puts("the cache is off");
        return KILN_OK;
    }
    printf("%s: %s%" PRIu64 " %s, %.0f KiB", report->dir, action == KILN_CACHE_CLEAR ? "removed " : "", report->entries,
           report->entries == 1 ? "entry" : "entries", (double)report->bytes / 1024);
    if (action == KILN_CACHE_VERIFY)
        printf(", %" PRIu64 " damaged", report->damaged);
    putchar('\n');
    return KILN_OK;
}

int cli_cache(cli_args *args)
{
    bool json = false;
    const cli_option options[] = {{"--json", .flag = &json}, {0}};
    CLI_TRY(cli_parse((cli_syntax){"cache", help, options, 1, 1}, args));
    kiln_cache_action action = KILN_CACHE_COUNT;
    while (strcmp(actions[action], args->words[0]) != 0)
        if (action++ == KILN_CACHE_CLEAR)
            return cli_usage_error("cache", "\"%s\" is not info, verify or clear", args->words[0]);

    kiln_cache_report *report = NULL;
    kiln_status status = kiln_cache_scan(&report, NULL, action);
    if (status == KILN_OK)
        status = print_report(report, action, json);
    if (status == KILN_OK && report->damaged > 0)
        status = KN_FAIL(KILN_ERR_BAD_FORMAT, "a damaged entry is compiled again at its next use; "
                                              "'kiln cache clear' removes them all now");
    kiln_cache_report_destroy(&report);
    return cli_exit_status(status);
}
