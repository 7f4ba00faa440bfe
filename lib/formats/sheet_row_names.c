/* The names that R's write.table puts before each row, and for which its header has no cell. */
#include "formats/sheet.h"

#include "svm/model/cell.h"

static bool is_all_text(const kn_csv_row *row)
{
    const char *text = row->cells;
    for (size_t i = 0; i < row->count; text = kn_csv_next(row, text, i++))
        if (kn_cell_read(text).is_number)
            return false;
    return row->filled == row->count;
}

/* The first row may instead be a title, if a header was found below it. R's quotes weigh more than such a finding. */
static bool could_be_header(const kn_sheet *sheet, bool are_quoted)
{
    const kn_csv *csv = &sheet->csv;
    bool is_title = sheet->header && sheet->title_rows > 0;
    if (are_quoted)
        return !is_title || csv->delimiter == ' ' || sheet->params.header == KN_HEADER_YES;
    return !is_title && csv->rows->count > 1 && strchr(" \t", csv->delimiter) && is_all_text(csv->rows);
}

/* Without quotes a fraction is more likely a measurement, under a header that has lost a cell. */
static bool could_have_names(const kn_csv *csv, bool are_quoted)
{
    bool has_last_cell = false;
    for (const kn_csv_row *row = csv->rows + 1; row < csv->rows + csv->row_count; row++) {
        if (row->count != csv->rows->count + 1 || !*row->cells ||
            (!are_quoted && kn_cell_read(row->cells).signs & (KN_DECIMAL_POINT | KN_DECIMAL_COMMA)))
            return false;
        has_last_cell |= row->filled == row->count;
    }
    return has_last_cell;
}

kiln_status kn_sheet_find_row_names(kn_sheet *sheet)
{
    const kn_csv *csv = &sheet->csv;
    bool are_quoted = csv->quoted_starts == csv->row_count;
    if (sheet->params.header == KN_HEADER_NO || !could_be_header(sheet, are_quoted) ||
        !could_have_names(csv, are_quoted))
        return KILN_OK;
    size_t count = csv->row_count - 1;
    const char **names = NULL;
    KILN_TRY(KN_NEW(names, count));
    for (size_t i = 0; i < count; i++)
        names[i] = csv->rows[i + 1].cells;
    sheet->has_row_names = kn_texts_all_differ(names, count);
    free(names);
    if (sheet->has_row_names) {
        sheet->header = csv->rows;
        sheet->title_rows = 0;
    }
    return KILN_OK;
}
