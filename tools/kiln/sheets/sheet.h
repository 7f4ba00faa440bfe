/* A CSV file as a table: without its title, with its header apart, and with what each column holds. */
#ifndef CLI_SHEETS_SHEET_H
#define CLI_SHEETS_SHEET_H

#include "csv.h"
#include "schema.h"

typedef enum cli_header {
    CLI_HEADER_FIND,
    CLI_HEADER_YES,
    CLI_HEADER_NO
} cli_header;

typedef struct cli_sheet_params {
    cli_csv_params csv;
    unsigned decimal; /* KILN_SVM_CLUE_DECIMAL_POINT, KILN_SVM_CLUE_DECIMAL_COMMA, or 0 to find it */
    cli_header header;
    const cli_schema *expected; /* NULL, or the columns of the model that the rows are for */
    /* With `expected`, this tells whether a cell is the name of one of its features. It gets csv.user. */
    bool (*names_a_feature)(void *user, const char *cell);
} cli_sheet_params;

typedef struct cli_sheet_column {
    const char *name; /* empty if it has none */
    size_t numbers;   /* how many cells it has of each kind; the rest are missing */
    size_t texts;
    size_t dates; /* Dates and times are counted among the texts too. */
    size_t times;
    bool is_blank;     /* The column is empty in every row. */
    bool has_hundreds; /* It has a whole number such as 950, beside which 1.250 may well be larger. */
    unsigned clues;    /* The union of its numbers' KILN_SVM_CLUE_ flags. */
} cli_sheet_column;

typedef struct cli_sheet {
    cli_csv csv;
    cli_sheet_params params;
    size_t title_rows;
    const cli_csv_row *header; /* or NULL */
    bool has_row_names;        /* The header has no cell for the first column. */
    cli_csv_row *rows;
    size_t row_count;
    cli_sheet_column *columns;
    size_t width;
    size_t filled_width; /* The width up to the last column that is not blank. */
} cli_sheet;

/* Whether a file is a sheet, and not LIBSVM's data. Its name counts only where its text leaves doubt. */
bool cli_is_sheet(const kn_bytes *text, const char *name);

/* The sheet points into the text, which this rewrites. Release it whether or not this succeeds. */
kiln_status cli_sheet_parse(cli_sheet *sheet, kn_bytes *text, const char *name, const cli_sheet_params *params);
void cli_sheet_release(cli_sheet *sheet);

/* Whether a column has no name and no value, like a column beside a table that does not start in the corner. */
static inline bool cli_sheet_column_is_unused(const cli_sheet_column *column)
{
    return column->is_blank && !*column->name;
}

/* Reads a cell as a number, or as NaN if it is missing. `clues` are those of all the sheet's columns of numbers. */
kiln_status cli_sheet_number(const cli_sheet *sheet, double *value, const char *cell, uint64_t line, size_t column,
                             unsigned clues);

/* This is in sheet_header.c. It sets title_rows, has_row_names, and the header if there is one. */
kiln_status cli_sheet_find_header(cli_sheet *sheet);

static inline bool cli_is_number(const char *cell)
{
    return kiln_svm_cell_read(cell).kind == KILN_SVM_CELL_NUMBER;
}

static inline bool cli_is_date_or_time(const char *cell)
{
    kiln_svm_cell_kind kind = kiln_svm_cell_read(cell).kind;
    return kind == KILN_SVM_CELL_DATE || kind == KILN_SVM_CELL_TIME;
}

#endif
