#include "formats/csv.h"

#include "base/arith.h"
#include "base/number.h"
#include "base/utf8.h"
#include "formats/encoding.h"
#include "formats/schema.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    SHOWN_BYTES = 48
};

/* With `to` NULL it only counts, and any quote may be stray. */
typedef struct reader {
    const kn_csv *csv;
    const char *at;
    char *to; /* never past `at` */
    uint64_t line;
    char stops[4]; /* of a cell without quotes */
    bool saw_number;
} reader;

void kn_csv_set_error(const kn_csv *csv, uint64_t line, size_t column, const char *format, ...)
{
    char cause[KN_MESSAGE_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    kn_set_error("%s:%" PRIu64 ":%zu: %s", csv->name, line, column + 1, cause);
}

kn_quoted kn_quote(const char *cell)
{
    size_t size = KN_MIN(strlen(cell), SHOWN_BYTES);
    while (size > 0 && (cell[size] & 0xC0) == 0x80)
        size--;
    kn_bytes shown = {0};
    kn_utf8_append_printable(&shown, cell, size);
    kn_quoted quoted;
    bool fits = shown.size < sizeof quoted.text - sizeof "\"...\"";
    snprintf(quoted.text, sizeof quoted.text, "\"%s%s\"", shown.data && fits ? shown.data : "",
             cell[size] || !fits ? "..." : "");
    free(shown.data);
    return quoted;
}

/* Besides spaces and tabs: the end-of-file mark of DOS, no-break and zero-width spaces, and byte-order marks. */
static const char *const wide_blanks[] = {"\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x8B", "\xEF\xBB\xBF"};

/* The length of the blank that these bytes start with, or with `last` end with. */
static size_t blank_in(const char *start, const char *end, bool last)
{
    size_t size = (size_t)(end - start);
    unsigned char edge = size == 0 ? 'x' : (unsigned char)(last ? end[-1] : *start);
    for (size_t i = 0; edge >= 0x80 && i < KN_COUNT_OF(wide_blanks); i++) {
        size_t length = strlen(wide_blanks[i]);
        if (size >= length && memcmp(last ? end - length : start, wide_blanks[i], length) == 0)
            return length;
    }
    return edge == ' ' || edge == '\t' || edge == '\n' || edge == '\x1A';
}

/* Moves a cell to `to`, without the blanks at its ends, and gives its length. The NUL is the caller's to add. */
static size_t move_trimmed(char *to, const char *start, const char *end)
{
    for (size_t length; (length = blank_in(start, end, false));)
        start += length;
    for (size_t length; (length = blank_in(start, end, true));)
        end -= length;
    memmove(to, start, (size_t)(end - start));
    return (size_t)(end - start);
}

static void pass_line_end(reader *from)
{
    from->at += from->at[0] == '\r' && from->at[1] == '\n' ? 2 : 1;
    from->line++;
}

/* Starts at the opening quote. Line ends within it become LF. */
static kiln_status take_quoted(reader *from, size_t *length, size_t column)
{
    uint64_t first_line = from->line;
    size_t size = 0;
    for (from->at++; *from->at && (from->at[0] != '"' || from->at[1] == '"'); size++) {
        char byte = *from->at;
        if (byte == '\r' || byte == '\n')
            pass_line_end(from);
        else
            from->at += 1 + (byte == '"');
        if (from->to)
            from->to[size] = (char)(byte == '\r' ? '\n' : byte);
    }
    if (!*from->at)
        return KN_CSV_FAIL(from->csv, first_line, column, "the quote that opens this cell is never closed");
    from->at += 1 + strspn(from->at + 1, " ");
    if (*from->at && !strchr(from->stops, *from->at))
        return KN_CSV_FAIL(from->csv, first_line, column,
                           "the cell goes on after its closing quote; a quote within quotes must be doubled");
    *length = from->to ? move_trimmed(from->to, from->to, from->to + size) : size;
    return KILN_OK;
}

/* strspn would run on through the rest of the row, for every cell. */
static bool looks_like_a_number(const char *start, const char *end)
{
    const char *at = start;
    while (at < end && strchr("0123456789.,-+ ", *at))
        at++;
    return at == end && end > start;
}

static kiln_status take_row(reader *from, kn_csv_row *row)
{
    *row = (kn_csv_row){.cells = from->to, .line = from->line};
    for (bool more = true; more; row->count++) {
        if (row->count == KN_MAX_COLUMNS)
            return KN_CSV_FAIL(from->csv, row->line, row->count, "the limit is %d columns", KN_MAX_COLUMNS);
        while (*from->at == ' ')
            from->at++;
        const char *start = from->at;
        size_t length = 0;
        if (*start == '"') {
            KILN_TRY(take_quoted(from, &length, row->count));
        } else {
            from->at += strcspn(start, from->stops);
            from->saw_number |= !from->to && looks_like_a_number(start, from->at);
            length = from->to ? move_trimmed(from->to, start, from->at) : (size_t)(from->at - start);
        }
        row->filled += length > 0;
        more = *from->at == from->stops[0];
        if (more)
            from->at++;
        else if (*from->at)
            pass_line_end(from);
        if (from->to) {
            from->to[length] = '\0';
            from->to += length + 1;
        }
    }
    return KILN_OK;
}

uint32_t kn_csv_usual_count(const kn_csv_row *rows, size_t count, size_t *support)
{
    count = KN_MIN(count, KN_CSV_SAMPLE_ROWS);
    uint32_t usual = 1;
    size_t most = 0;
    for (size_t i = 0; i < count; i++) {
        size_t same = 0;
        for (size_t j = i; j < count; j++)
            same += rows[j].count == rows[i].count;
        if (rows[i].count > 1 && same > most) {
            usual = rows[i].count;
            most = same;
        }
    }
    if (support)
        *support = most;
    return usual;
}

/* How many of the first rows this delimiter cuts into the same number of cells. */
static size_t support_for(reader from, char delimiter, bool *saw_number)
{
    kn_csv_row rows[KN_CSV_SAMPLE_ROWS];
    size_t count = 0;
    from.stops[0] = delimiter;
    from.to = NULL;
    for (size_t faults = 0; *from.at && count + faults < KN_CSV_SAMPLE_ROWS;) {
        bool is_sound = take_row(&from, &rows[count]) == KILN_OK;
        from.at += is_sound ? 0 : strcspn(from.at, "\r\n");
        faults += !is_sound;
        count += is_sound && rows[count].filled > 0;
    }
    size_t support = 0;
    *saw_number = from.saw_number;
    kn_csv_usual_count(rows, count, &support);
    return support;
}

/* Commas also stand in numbers, so a tab or a semicolon that cuts out numbers wins if it does nearly as well. */
static char find_delimiter(reader from)
{
    char best = ',';
    bool saw_number = false;
    size_t most = support_for(from, best, &saw_number);
    for (const char *other = ";\t"; *other; other++) {
        size_t support = support_for(from, *other, &saw_number);
        if (support > most || (saw_number && support > 0 && 3 * support >= 2 * most)) {
            best = *other;
            most = support;
        }
    }
    return best;
}

kiln_status kn_csv_parse(kn_csv *csv, kn_bytes *text, const char *name, char delimiter)
{
    *csv = (kn_csv){.name = name};
    KILN_TRY(kn_text_to_utf8(text, name));
    reader from = {csv, text->data ? text->data : "", text->data, 1, ",\r\n", false};
    /* Excel's way to name it. */
    if (strncmp(from.at, "sep=", 4) == 0 && from.at[4] > 0 && strcspn(from.at, "\r\n") == 5) {
        delimiter = (char)(delimiter ? delimiter : from.at[4]);
        from.at += 5;
    }
    csv->delimiter = from.stops[0] = (char)(delimiter ? delimiter : find_delimiter(from));
    kn_bytes rows = {0};
    kiln_status status = KILN_OK;
    for (kn_csv_row row; status == KILN_OK && *from.at;) {
        status = take_row(&from, &row);
        if (row.filled > 0)
            kn_bytes_append(&rows, &row, sizeof row);
    }
    csv->rows = (void *)rows.data;
    csv->row_count = rows.size / sizeof *csv->rows;
    return status == KILN_OK ? kn_bytes_status(&rows) : status;
}

void kn_csv_cells(const char **cells, const kn_csv_row *row, size_t count)
{
    for (size_t i = 0; i < count; i++)
        cells[i] = i == 0 ? row->cells : kn_csv_next(row, cells[i - 1], i - 1);
}

void kn_csv_print_cell(kn_bytes *csv, const char *text)
{
    bool could_run = *text && strchr("=+-@\t\r", *text) && !kn_parse_double(&(double){0}, text, text + strlen(text));
    bool needs_quotes = strpbrk(text, "\",;\t\r\n") != NULL;
    kn_bytes_print(csv, "%s%s", needs_quotes ? "\"" : "", could_run ? "'" : "");
    for (; *text; text++)
        kn_bytes_append(csv, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    kn_bytes_append(csv, "\"", needs_quotes);
}
