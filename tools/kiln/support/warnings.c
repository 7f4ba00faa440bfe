#include "warnings.h"

#include <stdio.h>
#include <string.h>

void cli_take_warnings(kn_bytes *warnings, const char *log)
{
    kn_bytes line = {0};
    bool in_remark = false; /* Clang's remarks on a kernel's registers have notes too. */
    for (; log && *log; log += strspn(log, "\r\n")) {
        size_t length = strcspn(log, "\r\n");
        line.size = 0;
        kn_bytes_append(&line, log, length);
        if (line.failed)
            break;
        /* The second sign is ptxas's spelling. */
        bool is_warning = strstr(line.data, "warning: ") || strstr(line.data, "warning : ");
        in_remark = !is_warning && (in_remark || strstr(line.data, "remark: "));
        if (is_warning || (!in_remark && strstr(line.data, ": note: ")))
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
