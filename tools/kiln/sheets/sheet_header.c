/* Telling a sheet's title, its header and its first row of data apart. */
#include "sheet.h"

#include "base/arith.h"

/* By how many cells a column's numbers outnumber the rest of its values, and likewise its dates. */
typedef struct cell_votes {
    int numbers;
    int dates;
} cell_votes;

/* The first rows of the file. */
typedef struct sample {
    const cli_csv_row *rows;
    size_t count;
    size_t width;
    cell_votes *votes;      /* for each column */
    size_t numeric_columns; /* Columns of dates count as numeric too. */
} sample;

static bool is_text(const char *cell)
{
    kiln_svm_cell_kind kind = kiln_svm_cell_read(cell).kind;
    return kind != KILN_SVM_CELL_NUMBER && kind != KILN_SVM_CELL_MISSING;
}

static cell_votes votes_of_cell(const char *text)
{
    kiln_svm_cell cell = kiln_svm_cell_read(text);
    if (cell.kind == KILN_SVM_CELL_MISSING)
        return (cell_votes){0, 0};
    bool is_date = cell.kind == KILN_SVM_CELL_DATE || cell.kind == KILN_SVM_CELL_TIME;
    return (cell_votes){cell.kind == KILN_SVM_CELL_NUMBER ? 1 : -1, is_date ? 1 : -1};
}

/* Only the later half of the sample votes, because in a short file the rows above the data would outvote the data. */
static void find_numeric_columns(sample *first)
{
    for (const cli_csv_row *row = first->rows + first->count / 2; row < first->rows + first->count; row++) {
        const char *text = row->cells;
        for (size_t i = 0; i < first->width; text = cli_csv_next(row, text, i++)) {
            cell_votes own = votes_of_cell(text);
            first->votes[i].numbers += own.numbers;
            first->votes[i].dates += own.dates;
        }
    }
    for (size_t i = 0; i < first->width; i++)
        first->numeric_columns += first->votes[i].numbers > 0 || first->votes[i].dates > 0;
}

/* Gives how many of a row's cells fit the columns of numbers or dates, less how many do not. It sets `has_text` if any
 * does not. */
static int fit_of(const sample *first, const cli_csv_row *row, bool *has_text)
{
    int total = 0;
    *has_text = false;
    const char *text = row->cells;
    for (size_t i = 0; i < first->width; text = cli_csv_next(row, text, i++)) {
        cell_votes own = votes_of_cell(text);
        int fit = first->votes[i].numbers > 0 ? own.numbers : first->votes[i].dates > 0 ? own.dates : 0;
        total += fit;
        *has_text |= fit < 0;
    }
    return total;
}

/* A title is one cell alone above a wider table. */
static bool is_title(const sample *first, const cli_csv_row *row)
{
    if (row->filled > 1 || first->width == 1 || first->rows[first->count - 1].filled == 1)
        return false;
    const char *text = row->cells;
    for (size_t i = 0; !*text; i++)
        text = cli_csv_next(row, text, i);
    return row->count == 1 || is_text(text);
}

static bool is_whole_row(const sample *first, const cli_csv_row *row)
{
    return row->count >= first->width && !is_title(first, row);
}

/* A full row with as much text as numbers counts as data too. Its text is then refused, whereas a row that was wrongly
 * taken for a header would be lost unnoticed. */
static bool is_data(const sample *first, const cli_csv_row *row)
{
    bool has_text = false;
    int total = is_whole_row(first, row) ? fit_of(first, row, &has_text) : -1;
    uint32_t full = first->rows[first->count - 1].filled;
    return (total > 0 && 2 * row->filled > full) || (total == 0 && has_text && row->filled >= full);
}

/* Gives the first of the fullest rows before `end`, or `end` if all of them are titles. */
static size_t fullest_before(const sample *first, size_t end)
{
    size_t fullest = end;
    for (size_t i = 0; i < end; i++)
        if (!is_title(first, &first->rows[i]) &&
            (fullest == end || first->rows[i].filled > first->rows[fullest].filled))
            fullest = i;
    return fullest;
}

/* Whether none of this row's cells comes again in its column. `cells` is scratch for one row. */
static bool is_unrepeated(const sample *first, size_t index, const char **cells)
{
    cli_csv_cells(cells, &first->rows[index], first->width);
    for (const cli_csv_row *row = first->rows + index + 1; row < first->rows + first->count; row++) {
        const char *text = row->cells;
        for (size_t i = 0; i < first->width; text = cli_csv_next(row, text, i++))
            if (*text && strcmp(text, cells[i]) == 0)
                return false;
    }
    return true;
}

/* The header_ functions give the index of the header's row, or the sample's count if there is none. */

static size_t header_above_numbers(const sample *first, const char **cells)
{
    size_t data = 0;
    while (data < first->count && !is_data(first, &first->rows[data]))
        data++;
    size_t header = fullest_before(first, data);
    if (header == data)
        return first->count;
    bool has_text = false;
    fit_of(first, &first->rows[header], &has_text);
    bool only_an_index = first->numeric_columns == 1 && first->votes[0].numbers > 0 && !*first->rows[header].cells;
    return has_text || (only_an_index && is_unrepeated(first, header, cells)) ? header : first->count;
}

static size_t header_above_text(const sample *first, const char **cells)
{
    size_t header = fullest_before(first, first->count);
    return header < first->count && is_unrepeated(first, header, cells) ? header : first->count;
}

static size_t first_whole_row(const sample *first)
{
    size_t row = 0;
    while (row < first->count && !is_whole_row(first, &first->rows[row]))
        row++;
    return row;
}

/* Looks for a row with the names of the model's features. In the first whole row most of the names are enough, and they
 * may be numbers if all of them are there in their order. */
static size_t header_with_names(const sample *first, const cli_sheet_params *params, const char **names)
{
    const cli_schema *expected = params->expected;
    size_t wanted = 0;
    for (size_t i = 0; i < expected->count; i++)
        if (cli_is_feature(expected->columns[i].role) && *expected->columns[i].name)
            names[wanted++] = expected->columns[i].name;
    const cli_csv_row *first_whole = first->rows + first_whole_row(first);
    for (const cli_csv_row *row = first->rows; wanted > 0 && row < first->rows + first->count; row++) {
        size_t in_order = 0;
        size_t texts = 0;
        const char *text = row->cells;
        for (size_t i = 0; i < row->count; text = cli_csv_next(row, text, i++)) {
            in_order += in_order < wanted && strcmp(text, names[in_order]) == 0;
            texts += is_text(text) && params->names_a_feature(params->csv.user, text);
        }
        if (row == first_whole ? in_order == wanted || 2 * texts > wanted : texts >= wanted)
            return (size_t)(row - first->rows);
    }
    return first->count;
}

static size_t find_header(const sample *first, const cli_sheet_params *params, const char **names)
{
    size_t header = params->expected ? header_with_names(first, params, names) : first->count;
    if (header == first->count && first->numeric_columns > 0)
        header = header_above_numbers(first, names);
    else if (header == first->count && !params->expected)
        header = header_above_text(first, names);
    return header == first->count && params->header == CLI_HEADER_YES ? first_whole_row(first) : header;
}

static bool is_all_text(const cli_csv_row *row)
{
    const char *text = row->cells;
    for (size_t i = 0; i < row->count; text = cli_csv_next(row, text, i++))
        if (cli_is_number(text))
            return false;
    return row->filled == row->count;
}

/* The first row may instead be a title, if a header was found below it. R's quotes weigh more than that. */
static bool could_be_header(const cli_sheet *sheet, bool are_quoted)
{
    const cli_csv *csv = &sheet->csv;
    bool is_title = sheet->header && sheet->title_rows > 0;
    if (are_quoted)
        return !is_title || csv->delimiter == ' ' || sheet->params.header == CLI_HEADER_YES;
    return !is_title && csv->rows->count > 1 && strchr(" \t", csv->delimiter) && is_all_text(csv->rows);
}

/* Without quotes, a first cell with a fraction is more likely a measurement, under a header that has lost a cell. */
static bool could_have_names(const cli_csv *csv, bool are_quoted)
{
    bool has_last_cell = false;
    for (const cli_csv_row *row = csv->rows + 1; row < csv->rows + csv->row_count; row++) {
        if (row->count != csv->rows->count + 1 || !*row->cells ||
            (!are_quoted &&
             kiln_svm_cell_read(row->cells).clues & (KILN_SVM_CLUE_DECIMAL_POINT | KILN_SVM_CLUE_DECIMAL_COMMA)))
            return false;
        has_last_cell |= row->filled == row->count;
    }
    return has_last_cell;
}

/* R's write.table puts a name before each row, for which its header has no cell. The first row is such a header if
 * each of the others starts with a name of its own. */
static kiln_status find_row_names(cli_sheet *sheet)
{
    const cli_csv *csv = &sheet->csv;
    bool are_quoted = csv->quoted_starts == csv->row_count;
    if (sheet->params.header == CLI_HEADER_NO || !could_be_header(sheet, are_quoted) ||
        !could_have_names(csv, are_quoted))
        return KILN_OK;
    size_t count = csv->row_count - 1;
    const char **names = NULL;
    KILN_TRY(KN_NEW(names, count));
    for (size_t i = 0; i < count; i++)
        names[i] = csv->rows[i + 1].cells;
    qsort(names, count, sizeof *names, cli_compare_texts);
    sheet->has_row_names = true;
    for (size_t i = 1; i < count; i++)
        sheet->has_row_names &= strcmp(names[i - 1], names[i]) != 0;
    free(names);
    if (sheet->has_row_names) {
        sheet->header = csv->rows;
        sheet->title_rows = 0;
    }
    return KILN_OK;
}

kiln_status cli_sheet_find_header(cli_sheet *sheet)
{
    const cli_csv *csv = &sheet->csv;
    const cli_sheet_params *params = &sheet->params;
    sample first = {csv->rows, KN_MIN(csv->row_count, CLI_CSV_SAMPLE_ROWS),
                    cli_csv_usual_count(csv->rows, csv->row_count, NULL), NULL, 0};
    const char **names = NULL;
    kiln_status status = KN_NEW(names, KN_MAX(first.width, params->expected ? params->expected->count : 0));
    if (status == KILN_OK)
        status = KN_NEW(first.votes, first.width);
    if (status == KILN_OK && first.count > 0) {
        find_numeric_columns(&first);
        size_t header = params->header == CLI_HEADER_NO ? first.count : find_header(&first, params, names);
        sheet->header = header < first.count ? &csv->rows[header] : NULL;
        sheet->title_rows = sheet->header ? header : 0;
        while (!sheet->header && sheet->title_rows < first.count && is_title(&first, &csv->rows[sheet->title_rows]))
            sheet->title_rows++;
    }
    free(first.votes);
    free(names);
    return status == KILN_OK ? find_row_names(sheet) : status;
}
