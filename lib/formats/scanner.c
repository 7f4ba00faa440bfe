#include "formats/scanner.h"

#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    QUOTED_BYTES = 40
};

static bool starts_with(const kn_bytes *text, const char *mark)
{
    return text->size >= strlen(mark) && memcmp(text->data, mark, strlen(mark)) == 0;
}

/* These formats have nothing but ASCII outside comments. */
static void narrow_utf16(kn_bytes *text, size_t low_byte)
{
    size_t count = text->size / 2 - 1;
    for (size_t i = 0; i < count; i++) {
        const char *unit = text->data + 2 * (i + 1);
        bool ascii = unit[1 - low_byte] == 0 && (unsigned char)unit[low_byte] < 0x80;
        text->data[i] = (char)(ascii ? unit[low_byte] : '?');
    }
    text->size = count;
    text->data[count] = '\0';
}

kiln_status kn_scanner_init(kn_scanner *scanner, kn_bytes *text, const char *name)
{
    if (starts_with(text, "\xFF\xFE") || starts_with(text, "\xFE\xFF"))
        narrow_utf16(text, starts_with(text, "\xFE\xFF"));
    if (starts_with(text, "\x1F\x8B") || starts_with(text, "BZh") || starts_with(text, "PK\x03\x04") ||
        starts_with(text, "\xFD\x37zXZ"))
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s is compressed; unpack it first", name);
    if (memchr(text->data, '\0', text->size))
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s is not text in UTF-8, or in UTF-16 with a byte-order mark", name);
    const char *start = text->data + (starts_with(text, "\xEF\xBB\xBF") ? 3 : 0);
    *scanner = (kn_scanner){.name = name,
                            .end = text->data + text->size,
                            .next_line = start,
                            .line = start,
                            .line_end = start,
                            .at = start};
    return KILN_OK;
}

bool kn_scanner_next_raw_line(kn_scanner *scanner)
{
    if (scanner->next_line == scanner->end)
        return false;
    scanner->line = scanner->next_line;
    scanner->at = scanner->line;
    scanner->line_end = scanner->line + strcspn(scanner->line, "\r\n");
    scanner->line_number++;
    scanner->next_line = scanner->line_end + (*scanner->line_end == '\r');
    scanner->next_line += *scanner->next_line == '\n';
    return true;
}

/* Besides spaces and tabs: the no-break space of text pasted from a page, and the end-of-file mark of DOS. */
static size_t blank_length(const char *at)
{
    if (*at == ' ' || *at == '\t' || *at == '\f' || *at == '\v' || *at == '\x1A')
        return 1;
    return at[0] == '\xC2' && at[1] == '\xA0' ? 2 : 0;
}

static bool skip_to_word(kn_scanner *scanner)
{
    while (blank_length(scanner->at))
        scanner->at += blank_length(scanner->at);
    return scanner->at < scanner->line_end && *scanner->at != '#';
}

bool kn_scanner_next_line(kn_scanner *scanner)
{
    while (kn_scanner_next_raw_line(scanner))
        if (skip_to_word(scanner))
            return true;
    return false;
}

bool kn_scanner_next_word(kn_scanner *scanner, kn_word *word)
{
    bool found = skip_to_word(scanner);
    const char *end = scanner->at;
    while (end < scanner->line_end && *end != '#' && !blank_length(end))
        end++;
    *word = (kn_word){scanner->at, end};
    scanner->at = end;
    return found;
}

bool kn_word_is(kn_word word, const char *text)
{
    return (size_t)(word.end - word.start) == strlen(text) && memcmp(word.start, text, strlen(text)) == 0;
}

kn_word kn_scanner_here(const kn_scanner *scanner)
{
    return (kn_word){scanner->at, scanner->at};
}

/* A file's own bytes must not reach a terminal as control codes. */
static void quote(char *quoted, size_t capacity, kn_word word)
{
    char shown[QUOTED_BYTES + 1] = "";
    size_t length = (size_t)(word.end - word.start);
    for (size_t i = 0; i < length && i < QUOTED_BYTES; i++)
        shown[i] = (char)(word.start[i] >= ' ' && word.start[i] <= '~' ? word.start[i] : '?');
    snprintf(quoted, capacity, "\"%s%s\" ", shown, length > QUOTED_BYTES ? "..." : "");
}

void kn_scanner_set_error(const kn_scanner *scanner, kn_word word, const char *format, ...)
{
    char cause[256];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    char quoted[QUOTED_BYTES + 8] = "";
    if (word.end > word.start)
        quote(quoted, sizeof quoted, word);
    kn_set_error("%s:%" PRIu64 ":%td: %s%s", scanner->name, scanner->line_number ? scanner->line_number : 1,
                 word.start - scanner->line + 1, quoted, cause);
}

kiln_status kn_scan_number(const kn_scanner *scanner, double *value, kn_word word, const char *role)
{
    if (word.start == word.end)
        return KN_SCAN_FAIL(scanner, word, "%s is missing", role);
    if (!kn_parse_double(value, word.start, word.end))
        return KN_SCAN_FAIL(scanner, word, "is not a finite number, as %s must be%s", role,
                            memchr(word.start, ',', (size_t)(word.end - word.start))
                                ? " (separate fields with spaces, and use a decimal point)"
                                : "");
    if (isinf(*value))
        return KN_SCAN_FAIL(scanner, word, "is too large for a double");
    return KILN_OK;
}

kiln_status kn_scan_integer(const kn_scanner *scanner, int64_t *value, kn_word word, const char *role, int64_t least,
                            int64_t most)
{
    if (word.start == word.end)
        return KN_SCAN_FAIL(scanner, word, "%s is missing", role);
    if (!kn_parse_integer(value, word.start, word.end) || *value < least || *value > most)
        return KN_SCAN_FAIL(scanner, word, "is not a whole number from %" PRId64 " to %" PRId64 ", as %s must be",
                            least, most, role);
    return KILN_OK;
}
