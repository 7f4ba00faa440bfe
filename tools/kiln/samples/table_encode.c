/* From a sheet's cells to features and labels. */
#include "support/console.h"
#include "table.h"

#include "svm/model/cell.h"
#include "svm/model/date.h"

#include <inttypes.h>
#include <math.h>

/* The cells of a column whose names the schema lacks. */
typedef struct strangers {
    size_t count;
    size_t first_row;
} strangers;

typedef struct encoding {
    cli_table *table;
    kn_libsvm_data *data;
    size_t row;
    strangers *strangers; /* for each column */
    size_t unscored;      /* rows with text in place of a number that is to be predicted */
} encoding;

static kiln_status find_place(const encoding *job, size_t *place, size_t column, size_t source)
{
    const cli_table *table = job->table;
    const kiln_svm_column *own = &table->schema->columns[column];
    KILN_TRY(cli_find_value(place, &table->values[column], own, table->cells[source]));
    if (*place == own->value_count && job->strangers[column].count++ == 0)
        job->strangers[column].first_row = job->row;
    return KILN_OK;
}

/* A category that the schema lacks makes no feature, and so is as far from each known one as from any other. */
static kiln_status add_feature(const encoding *job, size_t column, size_t source)
{
    const kiln_svm_column *own = &job->table->schema->columns[column];
    if (own->role == KILN_SVM_ROLE_NUMBER) {
        double value = 0;
        KILN_TRY(cli_table_number(job->table, &value, job->row, source));
        value = isnan(value) ? own->usual : value;
        if (value != 0)
            kn_sparse_add(&job->data->features, (int32_t)own->first_feature, value);
        return KILN_OK;
    }
    size_t place = (size_t)own->usual;
    if (!cli_table_misses(job->table, source))
        KILN_TRY(find_place(job, &place, column, source));
    if (place < own->value_count)
        kn_sparse_add(&job->data->features, (int32_t)(own->first_feature + place), 1);
    return KILN_OK;
}

/* It leaves NaN for a missing one, and for a text in place of a number that is to be predicted. A name that the model
 * lacks is 0. */
static kiln_status take_label(encoding *job, double *label, const kiln_svm_column *named)
{
    const cli_table *table = job->table;
    size_t source = table->label_source;
    if (source == CLI_NO_COLUMN || cli_table_misses(table, source))
        return KILN_OK;
    const char *cell = table->cells[source];
    if (named) {
        size_t place = 0;
        KILN_TRY(find_place(job, &place, (size_t)(named - table->schema->columns), source));
        *label = place < named->value_count ? (double)place + 1 : 0;
        return KILN_OK;
    }
    bool has_days = kn_format_has_days(table->formats[source]);
    if (!table->is_for_training &&
        (has_days ? kn_date_read(cell).kind == KILN_SVM_FORMAT_PLAIN : !kn_cell_read(cell).is_number)) {
        job->unscored++;
        return KILN_OK;
    }
    KILN_TRY(cli_table_number(table, label, job->row, source));
    if (table->has_whole_labels && !kn_is_class_label(*label))
        return KN_CSV_FAIL(&table->sheet.csv, table->sheet.rows[job->row].line, source,
                           "%s is not a whole number of 32 bits, as a class must be; train a regression, or give "
                           "--text-columns %zu",
                           kn_quote(cell).text, source + 1);
    return KILN_OK;
}

static kiln_status add_row(encoding *job, const kiln_svm_column *named)
{
    cli_table *table = job->table;
    cli_table_seek(table, job->row);
    for (size_t i = 0; i < table->schema->count; i++)
        if (kn_is_feature(table->schema->columns[i].role) && table->sources[i] != CLI_NO_COLUMN)
            KILN_TRY(cli_table_note(table, table->sources[i], add_feature(job, i, table->sources[i])));
    KILN_TRY(kn_sparse_end_row(&job->data->features));
    double label = (double)NAN;
    KILN_TRY(cli_table_note(table, table->label_source, take_label(job, &label, named)));
    kn_bytes_append(&job->data->labels, &label, sizeof label);
    return kn_bytes_status(&job->data->labels);
}

static void warn_of_strangers(const encoding *job, size_t column)
{
    const cli_table *table = job->table;
    const kn_sheet *sheet = &table->sheet;
    strangers found = job->strangers[column];
    bool is_label = table->schema->columns[column].role == KILN_SVM_ROLE_LABEL;
    size_t source = is_label ? table->label_source : table->sources[column];
    cli_table_seek(table, found.first_row);
    cli_warn("%s:%" PRIu64 ":%zu: the model has no %s %s; %zu %s %s", sheet->csv.name,
             sheet->rows[found.first_row].line, source + 1, is_label ? "class" : "category",
             kn_quote(table->cells[source]).text, found.count,
             found.count == 1 ? "unseen name in this column counts" : "unseen names in this column count",
             is_label ? "as wrong" : "as none of the known ones");
}

kiln_status cli_encode_rows(kn_libsvm_data *data, cli_table *table, bool warns)
{
    const kiln_svm_column *named = table->has_class_names ? kn_schema_find(table->schema, KILN_SVM_ROLE_LABEL) : NULL;
    encoding job = {.table = table, .data = data};
    KILN_TRY(KN_NEW(job.strangers, table->schema->count));
    kiln_status status = KILN_OK;
    for (; status == KILN_OK && job.row < table->sheet.row_count; job.row++)
        if (table->is_kept[job.row])
            status = add_row(&job, named);
    data->features.columns = table->schema->features + 1;
    for (size_t i = 0; warns && i < table->schema->count; i++)
        if (job.strangers[i].count > 0)
            warn_of_strangers(&job, i);
    if (warns && job.unscored > 0)
        cli_warn("column %zu has text where the model's labels are numbers; such rows are not scored",
                 table->label_source + 1);
    free(job.strangers);
    return status;
}
