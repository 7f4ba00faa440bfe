/* Turning a sheet's cells into features and labels. */
#include "support/console.h"
#include "table.h"

#include <inttypes.h>
#include <math.h>

/* The cells of a column that hold a name which the schema lacks. */
typedef struct unseen_names {
    size_t count;
    size_t first_row;
} unseen_names;

typedef struct encoder {
    cli_table *table;
    cli_rows *rows;
    size_t row;
    unseen_names *unseen; /* for each column */
    size_t unscored;      /* The rows whose label is text, where the model predicts numbers. */
} encoder;

static kiln_status find_value(const encoder *job, size_t *index, size_t column, size_t source)
{
    const cli_table *table = job->table;
    const kiln_svm_column *own = &table->schema.columns[column];
    KILN_TRY(cli_find_value(index, &table->values[column], own, table->cells[source]));
    if (*index == own->value_count && job->unseen[column].count++ == 0)
        job->unseen[column].first_row = job->row;
    return KILN_OK;
}

/* A category that the schema lacks makes no feature, and so is as far from each known one as from any other. */
static kiln_status add_feature(const encoder *job, size_t column, size_t source)
{
    const kiln_svm_column *own = &job->table->schema.columns[column];
    if (own->role == KILN_SVM_ROLE_NUMBER) {
        double value = 0;
        KILN_TRY(cli_table_number(job->table, &value, job->row, source));
        value = isnan(value) ? own->usual : value;
        if (value != 0)
            cli_rows_add(job->rows, (int32_t)own->first_feature, value);
        return KILN_OK;
    }
    size_t index = (size_t)own->usual;
    if (!cli_table_is_missing(job->table, source))
        KILN_TRY(find_value(job, &index, column, source));
    if (index < own->value_count)
        cli_rows_add(job->rows, (int32_t)(own->first_feature + index), 1);
    return KILN_OK;
}

/* The label stays NaN if it is missing, or is text where a model predicts numbers. A class that the model lacks is
 * 0. */
static kiln_status take_label(encoder *job, double *label, const kiln_svm_column *named)
{
    const cli_table *table = job->table;
    size_t source = table->label_source;
    if (source == CLI_NO_COLUMN || cli_table_is_missing(table, source))
        return KILN_OK;
    const char *cell = table->cells[source];
    if (named) {
        size_t index = 0;
        KILN_TRY(find_value(job, &index, (size_t)(named - table->schema.columns), source));
        *label = index < named->value_count ? (double)index + 1 : 0;
        return KILN_OK;
    }
    bool has_days = cli_format_has_days(table->formats[source]);
    if (!table->is_for_training && (has_days ? !cli_is_date_or_time(cell) : !cli_is_number(cell))) {
        job->unscored++;
        return KILN_OK;
    }
    KILN_TRY(cli_table_number(table, label, job->row, source));
    if (table->has_whole_labels && !cli_is_class_label(*label))
        return CLI_CSV_FAIL(&table->sheet.csv, table->sheet.rows[job->row].line, source,
                            "%s is not a whole number of 32 bits, as a class must be; train a regression, or give "
                            "--text-columns %zu",
                            kn_quote(cell).text, source + 1);
    return KILN_OK;
}

static kiln_status add_row(encoder *job, const kiln_svm_column *named)
{
    cli_table *table = job->table;
    cli_table_seek(table, job->row);
    for (size_t i = 0; i < table->schema.count; i++)
        if (cli_is_feature(table->schema.columns[i].role) && table->sources[i] != CLI_NO_COLUMN)
            KILN_TRY(cli_table_note_fault(table, table->sources[i], add_feature(job, i, table->sources[i])));
    double label = (double)NAN;
    KILN_TRY(cli_table_note_fault(table, table->label_source, take_label(job, &label, named)));
    return cli_rows_end_row(job->rows, label);
}

static void warn_of_unseen(const encoder *job, size_t column)
{
    const cli_table *table = job->table;
    const cli_sheet *sheet = &table->sheet;
    unseen_names found = job->unseen[column];
    bool is_label = table->schema.columns[column].role == KILN_SVM_ROLE_LABEL;
    size_t source = is_label ? table->label_source : table->sources[column];
    cli_table_seek(table, found.first_row);
    cli_warn("%s:%" PRIu64 ":%zu: the model has no %s %s; %zu %s %s", sheet->csv.name,
             sheet->rows[found.first_row].line, source + 1, is_label ? "class" : "category",
             kn_quote(table->cells[source]).text, found.count,
             found.count == 1 ? "unseen name in this column counts" : "unseen names in this column count",
             is_label ? "as wrong" : "as none of the known ones");
}

kiln_status cli_encode_rows(cli_rows *rows, cli_table *table, bool warns)
{
    const kiln_svm_column *named = cli_table_named_label(table);
    encoder job = {.table = table, .rows = rows};
    KILN_TRY(KN_NEW(job.unseen, table->schema.count));
    kiln_status status = KILN_OK;
    for (; status == KILN_OK && job.row < table->sheet.row_count; job.row++)
        if (table->is_kept[job.row])
            status = add_row(&job, named);
    rows->columns = table->schema.features + 1;
    for (size_t i = 0; warns && i < table->schema.count; i++)
        if (job.unseen[i].count > 0)
            warn_of_unseen(&job, i);
    if (warns && job.unscored > 0)
        cli_warn("column %zu has text where the model's labels are numbers; such rows are not scored",
                 table->label_source + 1);
    free(job.unseen);
    return status;
}
