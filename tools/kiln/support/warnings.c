#include "warnings.h"

#include <stdio.h>
#include <string.h>

/* The second sign is ptxas's spelling. The note that is left out comes with clang's remarks on a kernel's registers. */
static bool is_warning(const char *line)
{
    return strstr(line, "warning: ") || strstr(line, "warning : ") ||
           (strstr(line, ": note: ") && !strstr(line, "could not determine the original source location"));
}

void cli_take_warnings(kn_bytes *warnings, const char *log)
{
    kn_bytes line = {0};
    for (; log && *log; log += strspn(log, "\r\n")) {
        size_t length = strcspn(log, "\r\n");
        line.size = 0;
        kn_bytes_append(&line, log, length);
        if (!line.failed && is_warning(line.data))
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
