#include "sheet.h"

#include "base/arith.h"
#include "base/number.h"

#include <inttypes.h>
#include <math.h>

enum {
    SNIFFED_BYTES = 16 << 10,
    BOTH_MARKS = KILN_SVM_CLUE_DECIMAL_POINT | KILN_SVM_CLUE_DECIMAL_COMMA
};

static bool has_sheet_name(const char *name)
{
    static const char *const suffixes[] = {".csv", ".tsv", ".csv.gz", ".tsv.gz"};
    for (size_t i = 0; i < KN_COUNT_OF(suffixes); i++)
        if (strlen(name) > strlen(suffixes[i]) &&
            kn_match_in_any_case(strchr(name, '\0') - strlen(suffixes[i]), suffixes[i]))
            return true;
    return false;
}

static bool starts_a_pair(const char *at)
{
    at += strspn(at, " \t,;");
    size_t digits = strspn(at, "0123456789");
    return (digits > 0 && at[digits] == ':') || strncmp(at, "qid:", 4) == 0;
}

bool cli_is_sheet(const kn_bytes *text, const char *name)
{
    /* The start of the file is reduced to its ASCII characters, so that the encoding does not matter. */
    char start[SNIFFED_BYTES + 1];
    size_t size = 0;
    for (size_t i = 0; i < text->size && size < SNIFFED_BYTES; i++)
        if ((unsigned char)text->data[i] - 1U < 0x7F)
            start[size++] = (char)(text->data[i] == '\r' ? '\n' : text->data[i]);
    start[size] = '\0';
    bool has_words = false;
    bool has_pairs = false;
    for (const char *line = start; *(line += strspn(line, " \t\n")); line += strcspn(line, "\n")) {
        const char *after_label = line + strcspn(line, " \t,;\n");
        const char *delimiter = line + strcspn(line, "\t,;|#\n");
        bool has_cells = *delimiter && *delimiter != '#' && !strchr("#\n", delimiter[strspn(delimiter, " \t")]);
        bool has_pair = *line != '#' && starts_a_pair(after_label);
        if (has_pair && kn_parse_double(&(double){0}, line, after_label))
            return has_cells && *after_label != ' ' && has_sheet_name(name);
        if (has_cells && !(has_pair && *after_label == '\t'))
            return true;
        has_pairs |= has_pair;
        has_words |= *line != '#' && *after_label == ' ' && !strchr("#\n", after_label[strspn(after_label, " \t")]);
    }
    return has_sheet_name(name) || (has_words && !has_pairs);
}

static void count_cell(cli_sheet_column *column, const char *text)
{
    kiln_svm_cell cell = kiln_svm_cell_read(text);
    column->is_blank = false;
    if (cell.kind == KILN_SVM_CELL_NUMBER) {
        column->numbers++;
        column->clues |= cell.clues;
        column->has_hundreds |= strlen(text) == 3 && cell.clues == 0 && kn_parse_double(&(double){0}, text, text + 3);
    } else if (cell.kind != KILN_SVM_CELL_MISSING) {
        column->texts++;
        column->dates += cell.kind == KILN_SVM_CELL_DATE;
        column->times += cell.kind == KILN_SVM_CELL_TIME;
    }
}

static kiln_status count_cells(cli_sheet *sheet, const cli_csv_row *row)
{
    const char *text = row->cells;
    for (size_t i = 0; row->count > sheet->width && i < row->count; text = cli_csv_next(row, text, i++))
        if (i >= sheet->width && *text)
            return CLI_CSV_FAIL(&sheet->csv, row->line, i,
                                "%s is past the table's %zu columns; a cell that holds the delimiter needs quotes, and "
                                "a header needs a cell for each column",
                                kn_quote(text).text, sheet->width);
    text = row->cells;
    for (size_t i = 0; i < row->count; text = cli_csv_next(row, text, i++)) {
        if (*text) {
            count_cell(&sheet->columns[i], text);
            sheet->filled_width = KN_MAX(sheet->filled_width, i + 1);
        }
    }
    return KILN_OK;
}

static kiln_status check_length(cli_sheet *sheet, const cli_csv_row *row)
{
    if (row->count < sheet->filled_width)
        return CLI_CSV_FAIL(&sheet->csv, row->line, row->count,
                            "the row is short: it has %" PRIu32 " of the table's %zu cells", row->count,
                            sheet->filled_width);
    return KILN_OK;
}

/* Leaves out the rows that the step fails on, if their faults are passed on. */
static kiln_status keep_rows(cli_sheet *sheet, kiln_status (*step)(cli_sheet *sheet, const cli_csv_row *row))
{
    size_t kept = 0;
    for (size_t i = 0; i < sheet->row_count; i++) {
        kiln_status status = step(sheet, &sheet->rows[i]);
        if (status == KILN_OK)
            sheet->rows[kept++] = sheet->rows[i];
        else
            KILN_TRY(cli_csv_pass_fault(&sheet->csv, status));
    }
    sheet->row_count = kept;
    return KILN_OK;
}

/* pandas heads columns that have no names with 0, 1, 2 and so on, which could also be a row of data. */
static kiln_status refuse_numbered_header(const cli_sheet *sheet)
{
    const cli_csv_row *row = sheet->rows;
    const char *text = row->cells;
    size_t first = !*text;
    for (size_t i = 0; i < row->count; text = cli_csv_next(row, text, i++))
        if (i >= first && strcmp(text, kn_integer(i - first).text) != 0)
            return KILN_OK;
    if (row->count < 3)
        return KILN_OK;
    return CLI_CSV_FAIL(&sheet->csv, row->line, 0,
                        "this line counts the columns, so it may be a header; give --header yes or no");
}

static void name_columns(cli_sheet *sheet)
{
    for (size_t i = 0; i < sheet->width; i++)
        sheet->columns[i] = (cli_sheet_column){.name = "", .is_blank = true};
    const cli_csv_row *header = sheet->header;
    const char *text = header ? header->cells : "";
    for (size_t i = 0; header && i < header->count; text = cli_csv_next(header, text, i++))
        sheet->columns[i + sheet->has_row_names].name = text;
}

kiln_status cli_sheet_parse(cli_sheet *sheet, kn_bytes *text, const char *name, const cli_sheet_params *params)
{
    *sheet = (cli_sheet){.params = *params};
    size_t feature_columns = 0;
    for (size_t i = 0; params->expected && i < params->expected->count; i++)
        feature_columns += cli_is_feature(params->expected->columns[i].role);
    sheet->params.csv.may_be_one_column = feature_columns == 1 && has_sheet_name(name);
    KILN_TRY(cli_csv_parse(&sheet->csv, text, name, &sheet->params.csv));
    if (sheet->csv.row_count == 0)
        return KILN_OK;
    KILN_TRY(cli_sheet_find_header(sheet));
    const cli_csv_row *header = sheet->header;
    size_t above = sheet->title_rows + (header != NULL);
    sheet->rows = sheet->csv.rows + above;
    sheet->row_count = sheet->csv.row_count - above;
    if (!header && params->header == CLI_HEADER_FIND && sheet->row_count > 1)
        KILN_TRY(refuse_numbered_header(sheet));
    sheet->width =
        header ? header->count + sheet->has_row_names : cli_csv_usual_count(sheet->rows, sheet->row_count, NULL);
    KILN_TRY(KN_NEW(sheet->columns, sheet->width));
    name_columns(sheet);
    KILN_TRY(keep_rows(sheet, count_cells));
    return keep_rows(sheet, check_length);
}

void cli_sheet_release(cli_sheet *sheet)
{
    free(sheet->csv.rows);
    free(sheet->columns);
    *sheet = (cli_sheet){0};
}

/* Gives the decimal mark by which to read "1,234" or "1.234", or 0 if that is in doubt. The mark is taken to group
 * digits only if some other number is grouped beyond doubt. */
static unsigned resolve_mark(const cli_sheet *sheet, const char *cell, size_t column, unsigned clues)
{
    unsigned own = strchr(cell, ',') ? KILN_SVM_CLUE_DECIMAL_COMMA : KILN_SVM_CLUE_DECIMAL_POINT;
    unsigned in_column = sheet->columns[column].clues & BOTH_MARKS;
    unsigned marks = in_column ? in_column : clues & BOTH_MARKS;
    char delimiter = sheet->csv.delimiter;
    bool suits_points = delimiter == ',' || (delimiter != ';' && !sheet->columns[column].has_hundreds);
    if (marks == 0)
        return own == KILN_SVM_CLUE_DECIMAL_POINT && suits_points ? own : 0;
    return marks == own || (marks != BOTH_MARKS && clues & KILN_SVM_CLUE_GROUPED_DIGITS) ? marks : 0;
}

kiln_status cli_sheet_number(const cli_sheet *sheet, double *value, const char *cell, uint64_t line, size_t column,
                             unsigned clues)
{
    const cli_csv *csv = &sheet->csv;
    kiln_svm_cell read = kiln_svm_cell_read(cell);
    *value = (double)NAN;
    if (read.kind == KILN_SVM_CELL_MISSING)
        return KILN_OK;
    if (read.kind != KILN_SVM_CELL_NUMBER)
        return CLI_CSV_FAIL(csv, line, column, "%s is not a number, as the cells of this column must be",
                            kn_quote(cell).text);
    unsigned mark = sheet->params.decimal ? sheet->params.decimal : read.clues & BOTH_MARKS;
    if (!mark)
        mark =
            read.with_point == read.with_comma ? KILN_SVM_CLUE_DECIMAL_POINT : resolve_mark(sheet, cell, column, clues);
    if (!mark)
        return CLI_CSV_FAIL(csv, line, column, "%s is %s with --decimal point and %s with --decimal comma; give one",
                            kn_quote(cell).text, kn_number(read.with_point).text, kn_number(read.with_comma).text);
    *value = mark == KILN_SVM_CLUE_DECIMAL_POINT ? read.with_point : read.with_comma;
    if (isnan(*value))
        return CLI_CSV_FAIL(csv, line, column, "%s is not a number with a decimal %s", kn_quote(cell).text,
                            mark == KILN_SVM_CLUE_DECIMAL_POINT ? "point" : "comma");
    return isinf(*value) ? CLI_CSV_FAIL(csv, line, column, "%s is too large for a double", kn_quote(cell).text)
                         : KILN_OK;
}
