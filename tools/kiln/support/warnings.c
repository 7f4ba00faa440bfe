#include "warnings.h"

#include <stdio.h>
#include <string.h>

/* A note belongs to the message before it. `follows_warning` says whether that was a warning. */
static bool is_warning(const char *line, bool *follows_warning)
{
    if (strstr(line, ": note: "))
        return *follows_warning;
    /* The second is ptxas's spelling. */
    bool warns = strstr(line, "warning: ") || strstr(line, "warning : ");
    if (warns || strstr(line, "remark: "))
        *follows_warning = warns;
    return warns;
}

void cli_take_warnings(kn_bytes *warnings, const char *log)
{
    kn_bytes line = {0};
    bool follows_warning = false;
    for (; log && *log; log += strspn(log, "\r\n")) {
        size_t length = strcspn(log, "\r\n");
        line.size = 0;
        kn_bytes_append(&line, log, length);
        if (!line.failed && is_warning(line.data, &follows_warning))
            kn_bytes_print(warnings, "%s\n", line.data);
        log += length;
    }
    free(line.data);
}

void cli_print_warnings(const kn_bytes *warnings)
{
    if (warnings->size > 0)
        fputs(warnings->data, stderr);
}

void cli_json_add_warnings(cJSON *object, const kn_bytes *warnings)
{
    cJSON *lines = cJSON_AddArrayToObject(object, "warnings");
    for (size_t at = 0; at < warnings->size;) {
        size_t length = strcspn(warnings->data + at, "\n");
        char *line = kn_format("%.*s", (int)length, warnings->data + at);
        cJSON_AddItemToArray(lines, line ? cJSON_CreateString(line) : NULL);
        free(line);
        at += length + 1;
    }
}
