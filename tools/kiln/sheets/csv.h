/* CSV as rows of cells, by RFC 4180 but with any delimiter and any line end. */
#ifndef CLI_SHEETS_CSV_H
#define CLI_SHEETS_CSV_H

#include "base/utf8.h"

#include <string.h>

typedef struct cli_csv_row {
    const char *cells; /* The cells follow each other, each trimmed and with its NUL. */
    uint64_t line;     /* The line on which the row starts. */
    uint32_t count;
    uint32_t filled; /* how many of its cells are not empty */
} cli_csv_row;

/* How to read a file. With all zeros, the delimiter is detected and the first fault ends the reading. */
typedef struct cli_csv_params {
    char delimiter;         /* 0 to find it: a comma, semicolon, tab or bar, or else spaces */
    bool may_be_one_column; /* If this is set, spaces are never detected as the delimiter. */
    /* If this is set, a broken row is left out and reading goes on. kiln_last_error() has the fault. */
    void (*on_fault)(void *user);
    void *user;
} cli_csv_params;

typedef struct cli_csv {
    const char *name;
    cli_csv_params params;
    char delimiter;    /* A space stands for any run of spaces. */
    cli_csv_row *rows; /* Rows whose cells are all empty are left out. The caller frees the array in any case. */
    size_t row_count;
    size_t quoted_starts; /* how many rows start with a cell in quotes */
} cli_csv;

/* This is in encoding.c. It turns UTF-16, Windows-1252 or UTF-8 into UTF-8 with no NUL and no byte-order mark. */
kiln_status cli_text_to_utf8(kn_bytes *text, const char *name);

/* Rewrites the text in place, and points the cells into it. */
kiln_status cli_csv_parse(cli_csv *csv, kn_bytes *text, const char *name, const cli_csv_params *params);

/* Takes the status of a broken row. It gives KILN_OK if on_fault has taken the fault, and else that status. */
kiln_status cli_csv_pass_fault(const cli_csv *csv, kiln_status status);

/* Gives the cell after `cell`, which is in `column` of the row. Each cell past the last is empty. */
static inline const char *cli_csv_next(const cli_csv_row *row, const char *cell, size_t column)
{
    return column + 1 < row->count ? cell + strlen(cell) + 1 : "";
}

/* Points `cells` at the first `count` cells of the row. */
void cli_csv_cells(const char **cells, const cli_csv_row *row, size_t count);

/* Gives the most frequent count of cells above 1 among the first rows, or 1 if there is none. `support` may be NULL, or
 * gets how many rows have that count. */
uint32_t cli_csv_usual_count(const cli_csv_row *rows, size_t count, size_t *support);

/* Appends a cell that a spreadsheet shows as this text or number, and never takes for a formula. */
void cli_csv_print_cell(kn_bytes *csv, const char *text);

enum {
    CLI_CSV_SAMPLE_ROWS = 200 /* A sheet's layout is judged from this many rows. */
};

/* Sets the message to "file:line:column: " and the rest. `column` counts cells, from 0. */
void cli_csv_set_error(const cli_csv *csv, uint64_t line, size_t column, const char *format, ...) KN_PRINTF(4, 5);

#define CLI_CSV_FAIL(...) (cli_csv_set_error(__VA_ARGS__), KILN_ERR_BAD_FORMAT)

#endif
