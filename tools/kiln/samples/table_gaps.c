/* Cells that give a model nothing to go on: missing ones, and categories that it has not seen. */
#include "support/console.h"
#include "table.h"

#include "formats/cell.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_PLACES = 40 /* of each kind that are listed; past that, each column's count is */
};

typedef enum gap {
    NO_GAP,
    MISSING,
    UNSEEN
} gap;

/* In the current row. */
static gap gap_at(const cli_table *table, size_t i)
{
    const kiln_svm_column *column = &table->schema->columns[i];
    if (!kn_is_feature(column->role) && !(column->role == KILN_SVM_ROLE_LABEL && table->is_for_training))
        return NO_GAP;
    const kn_sheet_column *counts = &table->sheet.columns[table->sources[i]];
    const char *cell = table->cells[table->sources[i]];
    if (counts->numbers + counts->texts < table->sheet.row_count && kn_cell_read(cell).is_missing)
        return MISSING;
    bool is_checked = column->role == KILN_SVM_ROLE_TEXT && !table->is_for_training;
    return is_checked && kn_column_place(column, cell) == column->value_count ? UNSEEN : NO_GAP;
}

/* No label is made up. */
kiln_status cli_choose_rows(cli_table *table)
{
    int64_t way = table->options->missing;
    KILN_TRY(KN_NEW(table->is_kept, table->sheet.row_count));
    for (size_t row = 0; row < table->sheet.row_count; row++) {
        table->is_kept[row] = true;
        cli_table_seek(table, row);
        for (size_t i = 0; way != CLI_MISSING_ERROR && i < table->schema->count; i++)
            if ((way == CLI_MISSING_DROP || table->sources[i] == table->label_source) && gap_at(table, i))
                table->is_kept[row] = false;
    }
    return KILN_OK;
}

static void print_place(const cli_table *table, size_t row, size_t source, gap kind)
{
    const kn_sheet *sheet = &table->sheet;
    const char *cell = table->cells[source];
    const char *name = sheet->columns[source].name;
    fprintf(stderr, "%s:%" PRIu64 ":%zu: %s%s%s is %s\n", sheet->csv.name, sheet->rows[row].line, source + 1,
            *cell ? kn_quote(cell).text : "the cell", *name ? " under " : "", *name ? kn_quote(name).text : "",
            kind == UNSEEN ? "a category that the model has not seen"
            : *cell        ? "a missing value"
                           : "blank");
}

/* Gives their number. */
static size_t list_gaps(const cli_table *table, size_t *in_column)
{
    size_t listed[UNSEEN + 1] = {0};
    for (size_t row = 0; row < table->sheet.row_count; row++) {
        cli_table_seek(table, row);
        for (size_t i = 0; i < table->schema->count; i++) {
            gap kind = gap_at(table, i);
            in_column[i] += kind != NO_GAP;
            if (kind && listed[kind]++ < MOST_PLACES)
                print_place(table, row, table->sources[i], kind);
        }
    }
    size_t total = listed[MISSING] + listed[UNSEEN];
    for (size_t i = 0; total > MOST_PLACES && i < table->schema->count; i++)
        if (in_column[i] > 0)
            fprintf(stderr, "%s: %zu in all in column %zu\n", table->sheet.csv.name, in_column[i],
                    table->sources[i] + 1);
    return total;
}

kiln_status cli_report_gaps(const cli_table *table)
{
    size_t *in_column = NULL;
    KILN_TRY(KN_NEW(in_column, table->schema->count));
    size_t total = list_gaps(table, in_column);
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
