#include "csv.h"

#include "base/arith.h"
#include "base/number.h"

#include <kiln/svm_columns.h>

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* The state of reading. With `to` NULL it only counts cells, as when a delimiter is tried. */
typedef struct reader {
    const cli_csv *csv;
    const char *at;
    char *to; /* where the cells are written, which is never past `at` */
    uint64_t line;
    char stops[4]; /* what ends a cell that has no quotes; the delimiter comes first */
    bool saw_number;
    bool escapes_quotes; /* A backslash comes before a quote within quotes, as R's write.table has it. */
    bool quotes_names;   /* The file starts with a quote, as those of write.table do. */
} reader;

void cli_csv_set_error(const cli_csv *csv, uint64_t line, size_t column, const char *format, ...)
{
    char cause[KN_MESSAGE_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    kn_set_error("%s:%" PRIu64 ":%zu: %s", csv->name, line, column + 1, cause);
}

kiln_status cli_csv_pass_fault(const cli_csv *csv, kiln_status status)
{
    if (!csv->params.on_fault)
        return status;
    csv->params.on_fault(csv->params.user);
    return KILN_OK;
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
        bool is_escaped = from->escapes_quotes && from->at[0] == '\\' && from->at[1] == '"';
        char byte = from->at[is_escaped];
        if (byte == '\r' || byte == '\n')
            pass_line_end(from);
        else
            from->at += 1 + (byte == '"');
        if (from->to)
            from->to[size] = (char)(byte == '\r' ? '\n' : byte);
    }
    if (!*from->at)
        return CLI_CSV_FAIL(from->csv, first_line, column, "the quote that opens this cell is never closed");
    from->at += 1 + (from->stops[0] == ' ' ? 0 : strspn(from->at + 1, " "));
    if (*from->at && !strchr(from->stops, *from->at))
        return CLI_CSV_FAIL(from->csv, first_line, column,
                            "the cell goes on after its closing quote; a quote within quotes must be doubled");
    *length = from->to ? kn_move_trimmed(from->to, from->to, from->to + size) : size;
    return KILN_OK;
}

/* This avoids strspn, which would run on through the rest of the row for every cell. */
static bool looks_like_a_number(const char *start, const char *end)
{
    const char *at = start;
    while (at < end &&
           (strchr("0123456789.,-+ ", *at) || (kn_lower_ascii(*at) == 'e' && at > start && kn_is_digit(at[-1]))))
        at++;
    return at == end && end > start;
}

/* Gives the length of a cell without quotes. R writes a date and a time so, even if spaces are the delimiter. */
static size_t plain_length(const reader *from)
{
    static const char shape[] = "0000-00-00 00:";
    size_t same = 0;
    while (from->quotes_names && shape[same] &&
           (shape[same] == '0' ? kn_is_digit(from->at[same]) : from->at[same] == shape[same]))
        same++;
    same = shape[same] || from->stops[0] != ' ' ? 0 : same;
    return same + strcspn(from->at + same, from->stops);
}

/* Moves past a delimiter or a line end, and says whether the row goes on. */
static bool pass_delimiter(reader *from)
{
    bool more = *from->at == from->stops[0];
    if (from->stops[0] == ' ') {
        from->at += strspn(from->at, " ");
        more = !strchr("\r\n", *from->at);
    } else {
        from->at += more;
    }
    if (!more && *from->at)
        pass_line_end(from);
    return more;
}

static kiln_status take_row(reader *from, cli_csv_row *row)
{
    *row = (cli_csv_row){.cells = from->to, .line = from->line};
    /* NumPy's savetxt writes its header as a comment. */
    if (from->stops[0] == ' ' && strncmp(from->at, "# ", 2) == 0)
        from->at++;
    for (bool more = true; more; row->count++) {
        if (row->count == KILN_SVM_MAX_COLUMNS)
            return CLI_CSV_FAIL(from->csv, row->line, row->count, "the limit is %d columns", KILN_SVM_MAX_COLUMNS);
        while (*from->at == ' ')
            from->at++;
        const char *start = from->at;
        size_t length = 0;
        if (*start == '"') {
            KILN_TRY(take_quoted(from, &length, row->count));
        } else {
            from->at += plain_length(from);
            from->saw_number |= !from->to && looks_like_a_number(start, from->at);
            length = from->to ? kn_move_trimmed(from->to, start, from->at) : (size_t)(from->at - start);
        }
        row->filled += length > 0;
        more = pass_delimiter(from);
        if (from->to) {
            from->to[length] = '\0';
            from->to += length + 1;
        }
    }
    return KILN_OK;
}

uint32_t cli_csv_usual_count(const cli_csv_row *rows, size_t count, size_t *support)
{
    count = KN_MIN(count, CLI_CSV_SAMPLE_ROWS);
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

/* How well a delimiter fits the first rows. */
typedef struct trial {
    size_t rows;
    size_t support; /* the rows that it cuts into the same number of cells */
    bool saw_number;
} trial;

static trial try_delimiter(reader from, char delimiter)
{
    cli_csv_row rows[CLI_CSV_SAMPLE_ROWS];
    trial found = {0};
    from.stops[0] = delimiter;
    from.to = NULL;
    for (size_t faults = 0; *from.at && found.rows + faults < CLI_CSV_SAMPLE_ROWS;) {
        bool is_valid = take_row(&from, &rows[found.rows]) == KILN_OK;
        from.at += is_valid ? 0 : strcspn(from.at, "\r\n");
        faults += !is_valid;
        found.rows += is_valid && rows[found.rows].filled > 0;
    }
    found.saw_number = from.saw_number;
    cli_csv_usual_count(rows, found.rows, &found.support);
    return found;
}

/* Commas also occur in numbers, so another delimiter that cuts out numbers wins if it fits nearly as well. Spaces occur
 * in any text, so they must fit half of the rows, and far more than the other delimiters do. */
static char find_delimiter(reader from)
{
    char best = ',';
    size_t most = try_delimiter(from, best).support;
    for (const char *other = "|;\t"; *other; other++) {
        trial found = try_delimiter(from, *other);
        bool is_near = *other != '|' && found.saw_number && found.support > 0 && 3 * found.support >= 2 * most;
        if (found.support > most || is_near) {
            best = *other;
            most = found.support;
        }
    }
    trial spaces = try_delimiter(from, ' ');
    bool are_cells = (spaces.saw_number || from.quotes_names) && 2 * spaces.support >= spaces.rows;
    return (char)(are_cells && spaces.support > 2 * most && !from.csv->params.may_be_one_column ? ' ' : best);
}

static bool reads_whole(reader from, bool escapes_quotes)
{
    from.to = NULL;
    from.escapes_quotes = escapes_quotes;
    for (cli_csv_row row; *from.at;)
        if (take_row(&from, &row) != KILN_OK)
            return false;
    return true;
}

static kiln_status take_rows(cli_csv *csv, kn_bytes *rows, reader *from)
{
    for (cli_csv_row row; *from->at;) {
        bool is_quoted = *from->at == '"';
        kiln_status status = take_row(from, &row);
        if (status != KILN_OK) {
            KILN_TRY(cli_csv_pass_fault(csv, status));
            from->at += strcspn(from->at, "\r\n");
        } else if (row.filled > 0) {
            kn_bytes_append(rows, &row, sizeof row);
            csv->quoted_starts += is_quoted;
        }
    }
    return kn_bytes_status(rows);
}

kiln_status cli_csv_parse(cli_csv *csv, kn_bytes *text, const char *name, const cli_csv_params *params)
{
    *csv = (cli_csv){.name = name, .params = *params};
    KILN_TRY(cli_text_to_utf8(text, name));
    reader from = {.csv = csv, .at = text->data ? text->data : "", .to = text->data, .line = 1, .stops = ",\r\n"};
    from.quotes_names = *from.at == '"';
    char delimiter = params->delimiter;
    /* Excel names the delimiter in a first line such as "sep=;". */
    if (strncmp(from.at, "sep=", 4) == 0 && from.at[4] > 0 && strcspn(from.at, "\r\n") == 5) {
        delimiter = (char)(delimiter ? delimiter : from.at[4]);
        from.at += 5;
    }
    csv->delimiter = from.stops[0] = (char)(delimiter ? delimiter : find_delimiter(from));
    from.escapes_quotes = strstr(from.at, "\\\"") && !reads_whole(from, false) && reads_whole(from, true);
    kn_bytes rows = {0};
    kiln_status status = take_rows(csv, &rows, &from);
    csv->rows = (void *)rows.data;
    csv->row_count = rows.size / sizeof *csv->rows;
    return status;
}

void cli_csv_cells(const char **cells, const cli_csv_row *row, size_t count)
{
    for (size_t i = 0; i < count; i++)
        cells[i] = i == 0 ? row->cells : cli_csv_next(row, cells[i - 1], i - 1);
}

void cli_csv_print_cell(kn_bytes *csv, const char *text)
{
    bool could_run = *text && strchr("=+-@\t\r", *text) && !kn_parse_double(&(double){0}, text, text + strlen(text));
    bool needs_quotes = strpbrk(text, "\",;\t\r\n") != NULL;
    kn_bytes_print(csv, "%s%s", needs_quotes ? "\"" : "", could_run ? "'" : "");
    for (; *text; text++)
        kn_bytes_append(csv, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    kn_bytes_append(csv, "\"", needs_quotes);
}
