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

/* PoCL reads a source twice, and so repeats its preprocessor's warnings. */
static bool is_repeated_warning(const char *first, const char *line, const char *end)
{
    if (strncmp(line, "warning: ", strlen("warning: ")) != 0)
        return false;
    size_t length = (size_t)(end - line);
    for (const char *at = first; at < line; at += strcspn(at, "\r\n") + 1)
        if (strncmp(at, line, length) == 0 && strchr("\r\n", at[length]))
            return true;
    return false;
}

void kn_build_log_print(kn_bytes *out, const char *log)
{
    const char *first = log;
    for (const char *separator = ""; *log; log += strspn(log, "\r\n")) {
        const char *end = log + strcspn(log, "\r\n");
        if (log + strspn(log, " \t") < end && !is_repeated_warning(first, log, end)) {
            kn_bytes_print(out, "%s", separator);
            print_line(out, log, end);
            separator = "\n";
        }
        log = end;
    }
}
