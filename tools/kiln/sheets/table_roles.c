/* Choosing the role of each column of a training sheet. */
#include "support/console.h"
#include "table.h"

#include "base/arith.h"

#include <math.h>

enum {
    TEXTS_PER_NUMBER = 4,    /* With fewer texts for each number, the texts are taken for typing errors. */
    LEAST_COUNTER_ROWS = 10, /* It takes this many rows to show that a column numbers them. */
    FEW_VALUES = 10          /* A column with no more different cells than this may well hold classes. */
};

/* Gives the format of dates or of times if most of the source's values are such, and otherwise the plain one. */
static kiln_svm_format usual_format(const cli_table *table, size_t source)
{
    const cli_sheet_column *column = &table->sheet.columns[source];
    if (2 * KN_MAX(column->dates, column->times) <= column->numbers + column->texts)
        return KILN_SVM_FORMAT_PLAIN;
    return column->dates > column->times ? KILN_SVM_FORMAT_DATE : KILN_SVM_FORMAT_TIME;
}

static bool holds_text(const cli_table *table, size_t source)
{
    const cli_sheet_column *column = &table->sheet.columns[source];
    return table->given[source].is_text ||
           (column->texts > TEXTS_PER_NUMBER * column->numbers && usual_format(table, source) == KILN_SVM_FORMAT_PLAIN);
}

static bool has_few_values(const cli_table *table, size_t source)
{
    const char *seen[FEW_VALUES + 1];
    size_t count = 0;
    for (size_t row = 0; row < table->sheet.row_count && count <= FEW_VALUES; row++) {
        cli_table_seek(table, row);
        size_t i = 0;
        while (i < count && strcmp(seen[i], table->cells[source]) != 0)
            i++;
        if (i == count)
            seen[count++] = table->cells[source];
    }
    return count <= FEW_VALUES;
}

static bool names_classes(const cli_table *table, cli_labels labels)
{
    size_t source = table->label_source;
    if (labels == CLI_LABELS_NUMBERS || source == CLI_NO_COLUMN)
        return false;
    return holds_text(table, source) || (usual_format(table, source) != KILN_SVM_FORMAT_PLAIN &&
                                         (labels == CLI_LABELS_CLASSES || has_few_values(table, source)));
}

/* Whether the source has whole numbers that rise from row to row. */
static bool counts_the_rows(const cli_table *table, size_t source)
{
    double previous = -1;
    for (size_t row = 0; row < table->sheet.row_count; row++) {
        cli_table_seek(table, row);
        double value = kiln_svm_cell_read(table->cells[source]).with_point;
        if (!(value > previous && value == floor(value)))
            return false;
        previous = value;
    }
    return table->sheet.row_count >= LEAST_COUNTER_ROWS;
}

static kiln_svm_role role_of(const cli_table *table, size_t source)
{
    const cli_sheet_column *column = &table->sheet.columns[source];
    if (source == table->label_source || source == table->id_source)
        return source == table->id_source ? KILN_SVM_ROLE_ID : KILN_SVM_ROLE_LABEL;
    bool has_values = table->given[source].is_text ? !column->is_blank : column->numbers + column->texts > 0;
    if (table->given[source].has_role || source == table->group_source || !has_values)
        return KILN_SVM_ROLE_IGNORED;
    return holds_text(table, source) ? KILN_SVM_ROLE_TEXT : KILN_SVM_ROLE_NUMBER;
}

/* The rows' numbers would tell a model the classes of a sorted sheet. pandas and R write them first, with no name. */
static void detect_row_numbers(cli_table *table, size_t first, size_t end)
{
    if (end - first < 3 || !cli_is_feature(role_of(table, first)) || table->given[first].is_text)
        return;
    bool is_index = table->sheet.header && !*table->sheet.columns[first].name;
    if (is_index && table->id_source == CLI_NO_COLUMN)
        table->id_source = first;
    else if (is_index)
        table->given[first] = (cli_column_option){.has_role = true, .role = KILN_SVM_ROLE_IGNORED};
    else if (first != table->time_source && counts_the_rows(table, first))
        cli_warn("column %zu counts the rows; if it is an id, give --id-column %zu", first + 1, first + 1);
}

/* Numbers between spaces may be LIBSVM's rows without their indices, and those start with the label. */
static kiln_status refuse_leading_label(const cli_table *table)
{
    const cli_sheet *sheet = &table->sheet;
    if (sheet->csv.delimiter != ' ' || sheet->header || table->options->label || table->given[0].has_role ||
        sheet->columns[0].texts > 0 || sheet->columns[0].clues & KILN_SVM_CLUE_DECIMAL_POINT ||
        !has_few_values(table, 0) ||
        (table->label_source != CLI_NO_COLUMN && has_few_values(table, table->label_source) &&
         !(sheet->columns[table->label_source].clues & KILN_SVM_CLUE_DECIMAL_POINT)))
        return KILN_OK;
    return CLI_CSV_FAIL(&sheet->csv, sheet->rows[0].line, 0,
                        "this may be the label, as in LIBSVM's rows of index:value; give --label-column 1 or "
                        "--label-column %zu",
                        sheet->width);
}

static kiln_status add_column(cli_table *table, size_t source)
{
    kiln_svm_role role = role_of(table, source);
    bool has_names = role == KILN_SVM_ROLE_TEXT || (role == KILN_SVM_ROLE_LABEL && table->has_class_names);
    if (has_names && source == table->time_source)
        return KN_INVALID("--time-column: column %zu holds text, and no dates, times or numbers", source + 1);
    if (has_names && table->given[source].is_text)
        table->formats[source] = KILN_SVM_FORMAT_VERBATIM;
    else if (!has_names &&
             (role == KILN_SVM_ROLE_NUMBER || role == KILN_SVM_ROLE_LABEL || source == table->time_source))
        table->formats[source] = usual_format(table, source);
    size_t found = 0;
    if (table->sheet.header && role != KILN_SVM_ROLE_IGNORED)
        KILN_TRY(cli_table_note_fault(table, CLI_NO_COLUMN,
                                      cli_source_named(table, &found, table->sheet.columns[source].name)));
    table->sources[table->schema.count] = source;
    char *name = NULL;
    KILN_TRY(cli_normalize(&name, table->sheet.columns[source].name));
    kiln_status status = cli_schema_add(&table->schema, &(kiln_svm_column){.name = name, .role = role});
    free(name);
    return status;
}

kiln_status cli_assign_roles(cli_table *table, cli_labels labels)
{
    const cli_sheet *sheet = &table->sheet;
    size_t first = 0;
    size_t end = 0;
    cli_table_find_extent(table, &first, &end);
    for (size_t i = first; !table->options->label && i < end; i++)
        if (!table->given[i].has_role && !cli_sheet_column_is_unused(&sheet->columns[i]) && i != table->group_source &&
            i != table->time_source)
            table->label_source = i;
    KILN_TRY(refuse_leading_label(table));
    detect_row_numbers(table, first, end);
    table->has_class_names = names_classes(table, labels);
    table->has_whole_labels = labels == CLI_LABELS_CLASSES;
    KILN_TRY(KN_NEW(table->sources, sheet->width));
    for (size_t i = first; i < end; i++)
        KILN_TRY(add_column(table, i));
    if (!cli_schema_find(&table->schema, KILN_SVM_ROLE_NUMBER) && !cli_schema_find(&table->schema, KILN_SVM_ROLE_TEXT))
        return KN_INVALID("%s has no column left to be a feature; it has %zu in all", sheet->csv.name, end - first);
    return KILN_OK;
}
