/* A CSV file as a table: without its title, with its header apart, and with what each column holds. */
#ifndef KN_FORMATS_SHEET_H
#define KN_FORMATS_SHEET_H

#include "formats/csv.h"
#include "svm/model/schema.h"

typedef enum kn_header {
    KN_HEADER_FIND,
    KN_HEADER_YES,
    KN_HEADER_NO
} kn_header;

typedef struct kn_sheet_params {
    kn_csv_params csv;
    unsigned decimal; /* KN_DECIMAL_POINT, KN_DECIMAL_COMMA, or 0 to find it */
    kn_header header;
    const kn_schema *expected; /* NULL, or the columns of the model that the rows are for */
    /* With `expected`: whether a cell is the name of one of its features. It gets the user of `csv`. */
    bool (*names_a_feature)(void *user, const char *cell);
} kn_sheet_params;

typedef struct kn_sheet_column {
    const char *name; /* empty if it has none */
    size_t numbers;   /* cells of each kind; the rest are missing */
    size_t texts;
    size_t dates; /* these two are among the texts */
    size_t times;
    bool is_blank; /* in every row */
    unsigned signs;
} kn_sheet_column;

typedef struct kn_sheet {
    kn_csv csv;
    kn_sheet_params params;
    size_t title_rows;
    const kn_csv_row *header; /* or NULL */
    bool has_row_names;       /* The header has no cell for the first column. */
    kn_csv_row *rows;
    size_t row_count;
    kn_sheet_column *columns;
    size_t width;
    size_t filled_width; /* up to the last column that is not blank */
} kn_sheet;

/* Whether a file is for this reader, and not LIBSVM's. Its name counts only where its text leaves doubt. */
bool kn_is_sheet(const kn_bytes *text, const char *name);

/* The sheet points into the text, which this rewrites. Release it whether or not this succeeds. */
kiln_status kn_sheet_parse(kn_sheet *sheet, kn_bytes *text, const char *name, const kn_sheet_params *params);
void kn_sheet_release(kn_sheet *sheet);

/* It has no name and no value, as beside a table that does not start in the corner. */
static inline bool kn_sheet_column_is_void(const kn_sheet_column *column)
{
    return column->is_blank && !*column->name;
}

/* Reads a cell as a number, by the `signs` of the sheet's columns of numbers together. A missing one is NaN. */
kiln_status kn_sheet_number(const kn_sheet *sheet, double *value, const char *cell, uint64_t line, size_t column,
                            unsigned signs);

/* sheet_header.c: sets title_rows, and the header if there is one. */
kiln_status kn_sheet_find_header(kn_sheet *sheet);

/* sheet_row_names.c: makes the first row the header, if each of the others starts with a name of its own. */
kiln_status kn_sheet_find_row_names(kn_sheet *sheet);

#endif
