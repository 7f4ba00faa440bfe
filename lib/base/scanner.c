#include "base/scanner.h"

#include "base/arith.h"
#include "base/libsvm_number.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum {
    QUOTED_BYTES = 40
};

static bool starts_with(const kn_bytes *text, const char *mark)
{
    return text->data && text->size >= strlen(mark) && memcmp(text->data, mark, strlen(mark)) == 0;
}

static bool is_compressed(const kn_bytes *text)
{
    static const char *const marks[] = {"\x1F\x8B", "BZh", "PK\x03\x04", "\xFD\x37zXZ", "\x28\xB5\x2F\xFD"};
    for (size_t i = 0; i < KN_COUNT_OF(marks); i++)
        if (starts_with(text, marks[i]))
            return true;
    return false;
}

bool kn_has_utf16_mark(const kn_bytes *text)
{
    return starts_with(text, "\xFF\xFE") || starts_with(text, "\xFE\xFF");
}

/* Outside their comments, the formats that are scanned hold nothing but ASCII and the no-break space. */
static void narrow_utf16(kn_bytes *text, size_t low_byte)
{
    size_t count = text->size / 2 - 1;
    for (size_t i = 0; i < count; i++) {
        const unsigned char *bytes = (const unsigned char *)text->data + 2 * (i + 1);
        unsigned unit = bytes[low_byte] + 256U * bytes[1 - low_byte];
        text->data[i] = (char)(unit < 0x80 ? unit : unit == 0xA0 ? ' ' : '?');
    }
    kn_bytes_commit(text, text->data + count);
}

static kiln_status check_lines(kn_scanner scanner)
{
    while (kn_scanner_next_raw_line(&scanner)) {
        if (scanner.line_end - scanner.line > KN_MAX_LINE_BYTES)
            return KN_SCAN_FAIL(&scanner, kn_scanner_here(&scanner), "the line is longer than the limit of %d MiB",
                                KN_MAX_LINE_BYTES >> 20);
        scanner.at = scanner.line_end;
        if (scanner.at < scanner.end && *scanner.at == '\0')
            return KN_SCAN_FAIL(&scanner, kn_scanner_here(&scanner),
                                "a NUL byte, so this is not text in UTF-8, or in UTF-16 with a byte-order mark");
    }
    return KILN_OK;
}

kiln_status kn_scanner_init(kn_scanner *scanner, kn_bytes *text, const char *name)
{
    if (is_compressed(text))
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s is compressed; unpack it first", name);
    bool is_utf16 = kn_has_utf16_mark(text);
    if (is_utf16 && text->size % 2 != 0)
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s is truncated: it ends within a character of UTF-16", name);
    if (is_utf16)
        narrow_utf16(text, starts_with(text, "\xFE\xFF"));
    const char *first = text->data ? text->data : "";
    const char *start = first + (starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    *scanner = (kn_scanner){
        .name = name, .end = first + text->size, .next_line = start, .line = start, .line_end = start, .at = start};
    return text->size > KN_MAX_LINE_BYTES || memchr(first, '\0', text->size) ? check_lines(*scanner) : KILN_OK;
}

bool kn_scanner_next_raw_line(kn_scanner *scanner)
{
    if (scanner->next_line == scanner->end) {
        scanner->at = scanner->line_end; /* where a message about a missing line points */
        return false;
    }
    scanner->line = scanner->next_line;
    scanner->at = scanner->line;
    scanner->line_end = scanner->line + strcspn(scanner->line, "\r\n");
    scanner->line_number++;
    scanner->next_line = scanner->line_end + (*scanner->line_end == '\r');
    scanner->next_line += *scanner->next_line == '\n';
    return true;
}

/* Blanks include the no-break space of text that was pasted from a web page, the end-of-file mark of DOS, and the
 * byte-order mark of a file that was appended to another. */
static inline size_t blank_length(const char *at)
{
    if (*at > ' ' && *at <= '~')
        return 0;
    if (*at == ' ' || *at == '\t' || *at == '\f' || *at == '\v' || *at == '\x1A')
        return 1;
    if (at[0] == '\xC2' && at[1] == '\xA0')
        return 2;
    return *at == *BYTE_ORDER_MARK && strncmp(at, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
}

/* A spreadsheet's error stands in place of a value, so taking it for a comment would drop data silently. */
static bool opens_comment(const char *at)
{
    static const char *const errors[] = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"};
    for (size_t i = 0; *at == '#' && i < sizeof errors / sizeof *errors; i++)
        if (strncmp(at, errors[i], strlen(errors[i])) == 0)
            return false;
    return *at == '#';
}

static bool skip_to_word(kn_scanner *scanner)
{
    while (blank_length(scanner->at))
        scanner->at += blank_length(scanner->at);
    return scanner->at < scanner->line_end && !opens_comment(scanner->at);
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
    while (end < scanner->line_end && !opens_comment(end) && !blank_length(end))
        end++;
    *word = (kn_word){scanner->at, end};
    scanner->at = end;
    return found;
}

bool kn_word_is(kn_word word, const char *text)
{
    return (size_t)(word.end - word.start) == strlen(text) && memcmp(word.start, text, strlen(text)) == 0;
}

size_t kn_word_index(kn_word word, const char *const *names, size_t count)
{
    size_t found = 0;
    while (found < count && !kn_word_is(word, names[found]))
        found++;
    return found;
}

const char *kn_word_find(kn_word word, char c)
{
    return memchr(word.start, c, (size_t)(word.end - word.start));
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
    if (kn_read_double(value, word.start, word.end) != word.end)
        return KN_SCAN_FAIL(scanner, word, "is not a finite number, as %s must be%s", role,
                            kn_word_find(word, ',') ? " (separate fields with spaces, and use a decimal point)" : "");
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
