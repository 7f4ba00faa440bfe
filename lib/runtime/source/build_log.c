#include "runtime/source/build_log.h"

#include "base/arith.h"

#include <string.h>

/* Returns the end of the first ":LINE:COLUMN", or NULL. */
static const char *end_of_position(const char *at, const char *end)
{
    static const char digits[] = "0123456789";
    for (; at < end; at++) {
        size_t line = *at == ':' ? strspn(at + 1, digits) : 0;
        size_t column = line && at[1 + line] == ':' ? strspn(at + 2 + line, digits) : 0;
        if (column)
            return at + 2 + line + column;
    }
    return NULL;
}

/* PoCL puts the severity first, and may add where a macro was spelt: "error: a.cl:3:5 <Spelling=b.h:1:9>: text". */
static void print_line(kn_bytes *out, const char *line, const char *end)
{
    static const char *const severities[] = {"error: ", "warning: ", "note: "};
    for (size_t i = 0; i < KN_COUNT_OF(severities); i++) {
        size_t length = strlen(severities[i]);
        const char *position_end =
            strncmp(line, severities[i], length) == 0 ? end_of_position(line + length, end) : NULL;
        const char *text = position_end;
        while (text && text < end && strncmp(text, ": ", 2) != 0)
            text++;
        if (text && text < end) {
            kn_bytes_print(out, "%.*s: %s", (int)(position_end - (line + length)), line + length, severities[i]);
            line = text + 2;
            break;
        }
    }
    kn_bytes_append(out, line, (size_t)(end - line));
}

void kn_build_log_print(kn_bytes *out, const char *log)
{
    for (const char *separator = ""; *log; log += strspn(log, "\r\n")) {
        const char *end = log + strcspn(log, "\r\n");
        if (log + strspn(log, " \t") < end) {
            kn_bytes_print(out, "%s", separator);
            print_line(out, log, end);
            separator = "\n";
        }
        log = end;
    }
}
