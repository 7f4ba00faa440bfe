/* What each column of a training sheet is, and what it holds. */
#include "support/console.h"
#include "table.h"

#include "base/arith.h"
#include "formats/cell.h"

#include <math.h>

enum {
    TEXTS_PER_NUMBER = 4,    /* with fewer, the texts are taken for slips in a column of numbers */
    LEAST_COUNTER_ROWS = 10, /* that show a column to be the rows' numbers */
};

static bool holds_text(const cli_table *table, size_t source)
{
    const kn_sheet_column *column = &table->sheet.columns[source];
    return table->claims[source].is_text || column->texts > TEXTS_PER_NUMBER * column->numbers;
}

/* Whether it has whole numbers that rise from row to row. */
static bool counts_the_rows(const cli_table *table, size_t source)
{
    double previous = -1;
    for (size_t row = 0; row < table->sheet.row_count; row++) {
        cli_table_seek(table, row);
        double value = kn_cell_read(table->cells[source]).with_point;
        if (!(value > previous && value == floor(value)))
            return false;
        previous = value;
    }
    return table->sheet.row_count >= LEAST_COUNTER_ROWS;
}

static kiln_svm_role role_of(const cli_table *table, size_t source)
{
    const kn_sheet_column *column = &table->sheet.columns[source];
    if (source == table->label_source || source == table->id_source)
        return source == table->id_source ? KILN_SVM_ROLE_ID : KILN_SVM_ROLE_LABEL;
    if (table->claims[source].is_given || column->numbers + column->texts == 0)
        return KILN_SVM_ROLE_IGNORED;
    return holds_text(table, source) ? KILN_SVM_ROLE_TEXT : KILN_SVM_ROLE_NUMBER;
}

/* The rows' numbers would tell a model the classes of a sorted sheet. pandas and R write them first, with no name. */
static void mind_an_index(cli_table *table, size_t first, size_t end)
{
    if (end - first < 3 || !kn_is_feature(role_of(table, first)) || table->claims[first].is_text)
        return;
    bool is_index = table->sheet.header && !*table->sheet.columns[first].name;
    if (is_index && table->id_source == CLI_NO_COLUMN)
        table->id_source = first;
    else if (is_index)
        table->claims[first] = (cli_claim){.is_given = true, .role = KILN_SVM_ROLE_IGNORED};
    else if (counts_the_rows(table, first))
        cli_warn("column %zu counts the rows; if it is an id, give --id-column %zu", first + 1, first + 1);
}

static kiln_status check_names(const cli_table *table)
{
    const kn_schema *schema = table->schema;
    for (size_t i = 0, found = 0; table->sheet.header && i < schema->count; i++)
        if (schema->columns[i].role != KILN_SVM_ROLE_IGNORED)
            KILN_TRY(kn_sheet_column_named(&table->sheet, &found, schema->columns[i].name));
    return KILN_OK;
}

kiln_status cli_assign_roles(cli_table *table, cli_labels labels)
{
    const kn_sheet *sheet = &table->sheet;
    size_t first = 0;
    size_t end = 0;
    cli_table_find_extent(table, &first, &end);
    for (size_t i = first; !table->options->label && i < end; i++)
        if (!table->claims[i].is_given && !kn_sheet_column_is_void(&sheet->columns[i]))
            table->label_source = i;
    mind_an_index(table, first, end);
    KILN_TRY(KN_NEW(table->sources, sheet->width));
    for (size_t i = first; i < end; i++) {
        table->sources[i - first] = i;
        KILN_TRY(kn_schema_add(&table->own_schema, sheet->columns[i].name, role_of(table, i)));
    }
    if (!kn_schema_find(table->schema, KILN_SVM_ROLE_NUMBER) && !kn_schema_find(table->schema, KILN_SVM_ROLE_TEXT))
        return KN_INVALID("%s has no column left to be a feature; it has %zu in all", sheet->csv.name, end - first);
    table->has_class_names =
        labels != CLI_LABELS_NUMBERS && table->label_source != CLI_NO_COLUMN && holds_text(table, table->label_source);
    table->has_whole_labels = labels == CLI_LABELS_CLASSES;
    return check_names(table);
}

static bool has_values(const cli_table *table, const kiln_svm_column *column)
{
    return column->role == KILN_SVM_ROLE_TEXT || (column->role == KILN_SVM_ROLE_LABEL && table->has_class_names);
}

/* A list for each column: of its numbers, or of its cells. */
static kiln_status collect(kn_bytes *lists, const cli_table *table, size_t row)
{
    cli_table_seek(table, row);
    for (size_t i = 0; i < table->schema->count; i++) {
        const kiln_svm_column *column = &table->schema->columns[i];
        const char *cell = table->cells[table->sources[i]];
        double value = (double)NAN;
        if (column->role == KILN_SVM_ROLE_NUMBER)
            KILN_TRY(cli_table_number(table, &value, row, table->sources[i]));
        if (!isnan(value))
            kn_bytes_append(&lists[i], &value, sizeof value);
        else if (has_values(table, column) && !kn_cell_read(cell).is_missing)
            kn_bytes_append(&lists[i], &cell, sizeof cell);
    }
    return KILN_OK;
}

static double median_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, kn_compare_doubles);
    return count % 2 ? values[count / 2] : values[count / 2 - 1] / 2 + values[count / 2] / 2;
}

typedef struct tally {
    size_t cells;
    size_t distinct;
    size_t singles;          /* values that one row has */
    bool first_row_is_alone; /* in its value */
} tally;

static kiln_status check_tally(const cli_table *table, size_t source, tally found)
{
    const kn_sheet *sheet = &table->sheet;
    uint64_t line = sheet->header ? sheet->header->line : sheet->rows[0].line;
    bool is_label = source == table->label_source;
    bool may_be_id = !table->claims[source].is_text && found.cells > 2;
    if (may_be_id && found.distinct == found.cells)
        return KN_CSV_FAIL(&sheet->csv, line, source,
                           "every value in this column differs, so it is probably an id; give --id-column %zu or "
                           "--ignore-columns %zu%s",
                           source + 1, source + 1, is_label ? ", or name the label with --label-column" : "");
    if (found.distinct > KN_MAX_CATEGORIES)
        return KN_CSV_FAIL(&sheet->csv, line, source, "this column has %zu different texts, and the limit is %d",
                           found.distinct, KN_MAX_CATEGORIES);
    if (is_label && found.first_row_is_alone && !sheet->header && sheet->params.header == KN_HEADER_FIND &&
        found.singles == 1 && found.distinct > 2)
        return KN_CSV_FAIL(&sheet->csv, line, source,
                           "no other row has this class, so the line may be a header; give --header yes or no");
    if (may_be_id && found.cells >= LEAST_COUNTER_ROWS && found.distinct > found.cells / 2)
        cli_warn("column %zu has %zu different texts in %zu rows; if it is an id or a note, give --ignore-columns %zu",
                 source + 1, found.distinct, found.cells, source + 1);
    return KILN_OK;
}

/* It sorts the values anew. */
static void warn_of_case(const char **values, size_t count, size_t source)
{
    qsort(values, count, sizeof *values, kn_compare_names);
    for (size_t i = 1; i < count; i++) {
        if (!kn_names_match(values[i - 1], values[i]))
            continue;
        cli_warn("column %zu has both %s and %s, which count as different", source + 1, kn_quote(values[i - 1]).text,
                 kn_quote(values[i]).text);
        return;
    }
}

static kiln_status learn_texts(const cli_table *table, kiln_svm_column *column, size_t source, const char **cells,
                               size_t count)
{
    const char *first_cell = cells[0];
    qsort(cells, count, sizeof *cells, kn_compare_texts);
    tally found = {.cells = count};
    for (size_t start = 0, end = 0, most = 0; start < count; start = end) {
        while (end < count && strcmp(cells[end], cells[start]) == 0)
            end++;
        if (end - start > most && column->role == KILN_SVM_ROLE_TEXT) {
            most = end - start;
            column->usual = (double)found.distinct;
        }
        found.singles += end - start == 1;
        found.first_row_is_alone |= end - start == 1 && cells[start] == first_cell;
        cells[found.distinct++] = cells[start];
    }
    KILN_TRY(check_tally(table, source, found));
    KILN_TRY(kn_column_set_values(column, cells, found.distinct));
    warn_of_case(cells, found.distinct, source);
    return KILN_OK;
}

static kiln_status learn_from(cli_table *table, kn_bytes *lists)
{
    for (size_t row = 0; row < table->sheet.row_count; row++)
        if (table->is_kept[row])
            KILN_TRY(collect(lists, table, row));
    for (size_t i = 0; i < table->schema->count; i++) {
        kiln_svm_column *column = &table->own_schema.columns[i];
        KILN_TRY(kn_bytes_status(&lists[i]));
        if (lists[i].size > 0 && column->role == KILN_SVM_ROLE_NUMBER)
            column->usual = median_of((void *)lists[i].data, lists[i].size / sizeof(double));
        else if (lists[i].size > 0)
            KILN_TRY(
                learn_texts(table, column, table->sources[i], (void *)lists[i].data, lists[i].size / sizeof(char *)));
        else if (kn_is_feature(column->role) && memchr(table->is_kept, true, table->sheet.row_count))
            column->role = KILN_SVM_ROLE_IGNORED;
    }
    kn_schema_finish(&table->own_schema);
    return KILN_OK;
}

kiln_status cli_learn_values(cli_table *table)
{
    kn_bytes *lists = NULL;
    KILN_TRY(KN_NEW(lists, table->schema->count));
    kiln_status status = learn_from(table, lists);
    for (size_t i = 0; i < table->schema->count; i++)
        free(lists[i].data);
    free(lists);
    return status;
}
