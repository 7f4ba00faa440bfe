/* Handling a sheet's missing cells as --missing says. */
#include "support/console.h"
#include "table.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_LISTED = 40 /* With more missing cells than this, the count in each column is printed too. */
};

/* Whether the current row lacks a value that this column needs. */
static bool is_missing_at(const cli_table *table, size_t i)
{
    kiln_svm_role role = table->schema.columns[i].role;
    return (cli_is_feature(role) || (role == KILN_SVM_ROLE_LABEL && table->is_for_training)) &&
           table->sources[i] != CLI_NO_COLUMN && cli_table_is_missing(table, table->sources[i]);
}

/* A row with no label is dropped even under --missing median, since a label is never made up. */
kiln_status cli_choose_rows(cli_table *table)
{
    int64_t way = table->options->missing;
    KILN_TRY(KN_NEW(table->is_kept, table->sheet.row_count));
    for (size_t row = 0; row < table->sheet.row_count; row++) {
        table->is_kept[row] = true;
        cli_table_seek(table, row);
        for (size_t i = 0; way != CLI_MISSING_ERROR && i < table->schema.count; i++)
            if ((way == CLI_MISSING_DROP || table->sources[i] == table->label_source) && is_missing_at(table, i))
                table->is_kept[row] = false;
    }
    return KILN_OK;
}

static void print_position(const cli_table *table, size_t row, size_t column)
{
    const cli_sheet *sheet = &table->sheet;
    size_t source = table->sources[column];
    const char *cell = table->cells[source];
    const char *name = sheet->columns[source].name;
    fprintf(stderr, "%s:%" PRIu64 ":%zu: %s%s%s is %s", sheet->csv.name, sheet->rows[row].line, source + 1,
            *cell ? kn_quote(cell).text : "the cell", *name ? " under " : "", *name ? kn_quote(name).text : "",
            *cell ? "a missing value" : "blank");
    if (*cell && table->schema.columns[column].value_count > 0)
        fprintf(stderr, ", or with --text-columns %zu a name", source + 1);
    fputc('\n', stderr);
}

/* Prints the missing cells, and gives their count. */
static size_t list_missing(const cli_table *table, size_t *in_column)
{
    size_t total = 0;
    for (size_t row = 0; row < table->sheet.row_count; row++) {
        cli_table_seek(table, row);
        for (size_t i = 0; i < table->schema.count; i++) {
            if (!is_missing_at(table, i))
                continue;
            in_column[i]++;
            if (total++ < MOST_LISTED)
                print_position(table, row, i);
        }
    }
    for (size_t i = 0; total > MOST_LISTED && i < table->schema.count; i++)
        if (in_column[i] > 0)
            fprintf(stderr, "%s: %zu in all in column %zu\n", table->sheet.csv.name, in_column[i],
                    table->sources[i] + 1);
    return total;
}

kiln_status cli_report_missing(const cli_table *table)
{
    size_t *in_column = NULL;
    KILN_TRY(KN_NEW(in_column, table->schema.count));
    size_t total = list_missing(table, in_column);
    free(in_column);
    if (total == 0)
        return KILN_OK;
    const char *name = table->sheet.csv.name;
    const char *cells = total == 1 ? "cell" : "cells";
    if (table->options->missing == CLI_MISSING_ERROR)
        return KN_FAIL(KILN_ERR_BAD_FORMAT,
                       "%s has %zu %s with no usable value; --missing drop leaves such rows out, and --missing median "
                       "takes the column's usual value",
                       name, total, cells);
    size_t dropped = 0;
    for (size_t row = 0; row < table->sheet.row_count; row++)
        dropped += !table->is_kept[row];
    cli_warn("%s has %zu %s with no usable value; %zu of its %zu rows are left out%s", name, total, cells, dropped,
             table->sheet.row_count,
             table->options->missing == CLI_MISSING_MEDIAN ? ", and the rest take their column's usual value" : "");
    return KILN_OK;
}
