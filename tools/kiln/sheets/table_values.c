/* Learning each column's categories or classes, and its usual value, from the training rows. */
#include "support/console.h"
#include "table.h"

#include "base/arith.h"

#include <math.h>

enum {
    LEAST_NOTE_ROWS = 10, /* From this many rows on, a column in which most texts differ may hold ids or notes. */
    LEAST_SUMMANDS = 3    /* This many that are not 0 make an equal sum no accident. */
};

static bool has_values(const cli_table *table, const kiln_svm_column *column)
{
    return column->role == KILN_SVM_ROLE_TEXT || (column->role == KILN_SVM_ROLE_LABEL && table->has_class_names);
}

/* Adds the row's number or text to each column's list. A bad number is reported later, when the row is encoded. */
static void collect(kn_bytes *lists, const cli_table *table, size_t row)
{
    cli_table_seek(table, row);
    for (size_t i = 0; i < table->schema.count; i++) {
        const kiln_svm_column *column = &table->schema.columns[i];
        size_t source = table->sources[i];
        double value = 0;
        if (column->role == KILN_SVM_ROLE_NUMBER && !cli_table_is_missing(table, source)) {
            value = cli_table_number(table, &value, row, source) == KILN_OK ? value : 0;
            kn_bytes_append(&lists[i], &value, sizeof value);
        } else if (has_values(table, column) && !cli_table_is_missing(table, source)) {
            kn_bytes_append(&lists[i], &table->cells[source], sizeof *table->cells);
        }
    }
}

static double median_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, kn_compare_doubles);
    return count % 2 ? values[count / 2] : values[count / 2 - 1] / 2 + values[count / 2] / 2;
}

typedef struct tally {
    size_t cells;
    size_t distinct;
    size_t singles;          /* how many values occur in just one row */
    bool first_row_is_alone; /* No other row has its value. */
} tally;

static kiln_status check_tally(const cli_table *table, size_t source, tally found)
{
    const cli_sheet *sheet = &table->sheet;
    uint64_t line = sheet->header ? sheet->header->line : sheet->rows[0].line;
    bool is_label = source == table->label_source;
    bool may_be_id = !table->given[source].is_text && found.cells > 2;
    if (may_be_id && found.distinct == found.cells)
        return CLI_CSV_FAIL(&sheet->csv, line, source,
                            "every value in this column differs, so it is probably an id; give --id-column %zu or "
                            "--ignore-columns %zu%s",
                            source + 1, source + 1, is_label ? ", or name the label with --label-column" : "");
    if (found.distinct > KILN_SVM_MAX_CATEGORIES)
        return CLI_CSV_FAIL(&sheet->csv, line, source, "this column has %zu different texts, and the limit is %d",
                            found.distinct, KILN_SVM_MAX_CATEGORIES);
    if (is_label && found.first_row_is_alone && !sheet->header && sheet->params.header == CLI_HEADER_FIND &&
        found.singles == 1 && found.distinct > 2)
        return CLI_CSV_FAIL(&sheet->csv, line, source,
                            "no other row has this class, so the line may be a header; give --header yes or no");
    if (may_be_id && found.cells >= LEAST_NOTE_ROWS && found.distinct > found.cells / 2)
        cli_warn("column %zu has %zu different texts in %zu rows; if it is an id or a note, give --ignore-columns %zu",
                 source + 1, found.distinct, found.cells, source + 1);
    return KILN_OK;
}

/* Points the cells, which are sorted, at their normal forms. `forms` gets the texts to free, one for each spelling. */
static kiln_status normalize_cells(kn_bytes *forms, const char **cells, size_t count, const char **first_cell)
{
    const char *spelling = NULL;
    char *normal = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!spelling || strcmp(spelling, cells[i]) != 0) {
            spelling = cells[i];
            if (!kn_bytes_reserve(forms, sizeof normal))
                return kn_bytes_status(forms);
            KILN_TRY(cli_normalize(&normal, spelling));
            kn_bytes_append(forms, &normal, sizeof normal);
        }
        *first_cell = cells[i] == *first_cell ? normal : *first_cell;
        cells[i] = normal;
    }
    return KILN_OK;
}

static kiln_status take_distinct(kiln_svm_column *column, tally *found, const char **cells, const char *first_cell)
{
    qsort(cells, found->cells, sizeof *cells, cli_compare_texts);
    for (size_t start = 0, end = 0, most = 0; start < found->cells; start = end) {
        while (end < found->cells && strcmp(cells[end], cells[start]) == 0)
            end++;
        if (end - start > most && column->role == KILN_SVM_ROLE_TEXT) {
            most = end - start;
            column->usual = (double)found->distinct;
        }
        found->singles += end - start == 1;
        found->first_row_is_alone |= end - start == 1 && cells[start] == first_cell;
        cells[found->distinct++] = cells[start];
    }
    return cli_column_set_values(column, cells, found->distinct);
}

static kiln_status learn_texts(kiln_svm_column *column, tally *found, const char **cells)
{
    const char *first_cell = cells[0];
    qsort(cells, found->cells, sizeof *cells, cli_compare_texts);
    kn_bytes forms = {0};
    kiln_status status = normalize_cells(&forms, cells, found->cells, &first_cell);
    if (status == KILN_OK)
        status = take_distinct(column, found, cells, first_cell);
    for (size_t i = 0; i < forms.size / sizeof(char *); i++)
        free(((char **)(void *)forms.data)[i]);
    free(forms.data);
    return status;
}

static kiln_status learn_column(cli_table *table, size_t i, const kn_bytes *list, bool checks)
{
    kiln_svm_column *column = &table->schema.columns[i];
    size_t source = table->sources[i];
    KILN_TRY(kn_bytes_status(list));
    if (list->size == 0 && cli_is_feature(column->role) && memchr(table->is_kept, true, table->sheet.row_count))
        column->role = KILN_SVM_ROLE_IGNORED;
    bool is_read = cli_is_feature(column->role) || column->role == KILN_SVM_ROLE_LABEL;
    column->format = is_read ? table->formats[source] : KILN_SVM_FORMAT_PLAIN;
    if (list->size == 0)
        return KILN_OK;
    if (column->role == KILN_SVM_ROLE_NUMBER) {
        column->usual = median_of((void *)list->data, list->size / sizeof(double));
        return KILN_OK;
    }
    tally found = {.cells = list->size / sizeof(char *)};
    KILN_TRY(learn_texts(column, &found, (void *)list->data));
    return checks ? cli_table_note_fault(table, source, check_tally(table, source, found)) : KILN_OK;
}

kiln_status cli_index_values(cli_table *table)
{
    KILN_TRY(KN_NEW(table->values, table->schema.count));
    for (size_t i = 0; i < table->schema.count; i++)
        KILN_TRY(cli_names_of_values(&table->values[i], &table->schema.columns[i]));
    return KILN_OK;
}

static void warn_of_case(const cli_table *table)
{
    for (size_t i = 0, variants[2]; i < table->schema.count; i++) {
        const char *const *values = table->schema.columns[i].values;
        if (cli_names_find_case_variants(&table->values[i], variants))
            cli_warn("column %zu has both %s and %s, which count as different", table->sources[i] + 1,
                     kn_quote(values[variants[0]]).text, kn_quote(values[variants[1]]).text);
    }
}

kiln_status cli_learn_values(cli_table *table, bool checks)
{
    kn_bytes *lists = NULL;
    KILN_TRY(KN_NEW(lists, table->schema.count));
    for (size_t row = 0; row < table->sheet.row_count; row++)
        if (table->is_kept[row])
            collect(lists, table, row);
    kiln_status status = KILN_OK;
    for (size_t i = 0; i < table->schema.count; i++) {
        status = status == KILN_OK ? learn_column(table, i, &lists[i], checks) : status;
        free(lists[i].data);
    }
    free(lists);
    KILN_TRY(status);
    cli_schema_finish(&table->schema);
    KILN_TRY(cli_index_values(table));
    if (checks)
        warn_of_case(table);
    return KILN_OK;
}

/* A row of totals would pass for a sample far from all the others. The sums need only be close, because a spreadsheet
 * adds up what it stores, and the file has only what it shows. */
kiln_status cli_refuse_totals(const cli_table *table)
{
    static const double rounding = 0.005;
    const cli_sheet *sheet = &table->sheet;
    size_t last = sheet->row_count - 1;
    size_t shown_in = CLI_NO_COLUMN;
    for (size_t i = 0; table->is_kept[last] && i < table->schema.count; i++) {
        const kiln_svm_column *column = &table->schema.columns[i];
        if (column->role != KILN_SVM_ROLE_NUMBER && (column->role != KILN_SVM_ROLE_LABEL || table->has_class_names))
            continue;
        if (cli_format_has_days(table->formats[table->sources[i]]))
            continue;
        double sum = 0;
        double value = 0;
        size_t summands = 0;
        for (size_t row = 0; row <= last; row++) {
            sum += isnan(value) ? 0 : value;
            summands += fabs(value) > 0;
            cli_table_seek(table, row);
            if (cli_table_number(table, &value, row, table->sources[i]) != KILN_OK)
                return KILN_OK;
        }
        if (fabs(value - sum) > rounding * fabs(sum))
            return KILN_OK;
        if (shown_in == CLI_NO_COLUMN && summands >= LEAST_SUMMANDS && fabs(value) > 0)
            shown_in = table->sources[i];
    }
    if (shown_in == CLI_NO_COLUMN)
        return KILN_OK;
    return CLI_CSV_FAIL(&sheet->csv, sheet->rows[last].line, shown_in,
                        "this row has the totals of the rows above, and is no sample; remove it");
}
