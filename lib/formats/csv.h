/* CSV as rows of cells, by RFC 4180 but with any delimiter and any line end. */
#ifndef KN_FORMATS_CSV_H
#define KN_FORMATS_CSV_H

#include "base/memory.h"

#include <string.h>

typedef struct kn_csv_row {
    const char *cells; /* one after another, each with its NUL; none has blanks at its ends */
    uint64_t line;     /* on which it starts */
    uint32_t count;
    uint32_t filled; /* those that are not empty */
} kn_csv_row;

/* How to read a file. All zeros finds the delimiter, and fails at the first fault. */
typedef struct kn_csv_params {
    char delimiter;    /* 0 to find it: a comma, semicolon, tab or bar, or else spaces */
    bool keeps_spaces; /* The file may be a single column, so spaces are not found to be the delimiter. */
    /* If this is set, a broken row is left out and reading goes on. kiln_last_error() has the fault. */
    void (*on_fault)(void *user);
    void *user;
} kn_csv_params;

typedef struct kn_csv {
    const char *name;
    kn_csv_params params;
    char delimiter;   /* A space stands for any run of spaces. */
    kn_csv_row *rows; /* without those whose cells are all empty; the caller frees them in any case */
    size_t row_count;
    size_t quoted_starts; /* the rows whose first cell is in quotes */
} kn_csv;

/* Rewrites the text, in which the cells then lie. */
kiln_status kn_csv_parse(kn_csv *csv, kn_bytes *text, const char *name, const kn_csv_params *params);

/* Takes the status of a broken row. It gives KILN_OK if on_fault has taken the fault, and else that status. */
kiln_status kn_csv_pass_fault(const kn_csv *csv, kiln_status status);

/* Removes the blanks at the ends of a text, as those of a cell are. */
void kn_csv_trim(char *text);

/* The cell after one of this row, where each past the last is empty. `column` is the given one's, from 0. */
static inline const char *kn_csv_next(const kn_csv_row *row, const char *cell, size_t column)
{
    return column + 1 < row->count ? cell + strlen(cell) + 1 : "";
}

/* Sets the first `count`. */
void kn_csv_cells(const char **cells, const kn_csv_row *row, size_t count);

/* The most frequent count of cells over 1, among the first rows; or 1. `support` may be NULL, or gets its frequency. */
uint32_t kn_csv_usual_count(const kn_csv_row *rows, size_t count, size_t *support);

static inline char kn_lower_ascii(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* Whether the texts differ at most in the case of ASCII letters. */
bool kn_match_in_any_case(const char *a, const char *b);

/* Appends a cell that a spreadsheet shows as this text or number, and never takes for a formula. */
void kn_csv_print_cell(kn_bytes *csv, const char *text);

enum {
    KN_CSV_SAMPLE_ROWS = 200, /* from which a sheet's form is judged */
    KN_QUOTED_BYTES = 200
};

/* A cell in quotes for a message: shortened, and with no control code. */
typedef struct kn_quoted {
    char text[KN_QUOTED_BYTES];
} kn_quoted;

kn_quoted kn_quote(const char *cell);

/* Sets the message to "file:line:column: " and the rest. `column` counts cells, from 0. */
void kn_csv_set_error(const kn_csv *csv, uint64_t line, size_t column, const char *format, ...) KN_PRINTF(4, 5);

#define KN_CSV_FAIL(...) (kn_csv_set_error(__VA_ARGS__), KILN_ERR_BAD_FORMAT)

#endif
