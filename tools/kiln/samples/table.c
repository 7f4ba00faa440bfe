/* From a sheet's cells to features and labels. */
#include "table.h"
#include "support/console.h"

#include "formats/cell.h"
#include "svm/model.h"

#include <inttypes.h>
#include <math.h>

void cli_table_find_extent(const cli_table *table, size_t *first, size_t *end)
{
    *first = *end = 0;
    for (size_t i = 0; i < table->sheet.width; i++) {
        if (table->claims[i].is_given || !kn_sheet_column_is_void(&table->sheet.columns[i])) {
            *first = *end == 0 ? i : *first;
            *end = i + 1;
        }
    }
}

void cli_table_seek(const cli_table *table, size_t row)
{
    kn_csv_cells(table->cells, &table->sheet.rows[row], table->sheet.width);
}

kiln_status cli_table_number(const cli_table *table, double *value, size_t row, size_t source)
{
    const kn_sheet *sheet = &table->sheet;
    kiln_status status =
        kn_sheet_number(sheet, value, table->cells[source], sheet->rows[row].line, source, table->signs);
    if (status == KILN_OK || kn_cell_read(table->cells[source]).is_number)
        return status;
    if (row == 0 && !sheet->header)
        return KN_FAIL(status, "%s; if this line is a header, give --header yes", kiln_last_error());
    if (!table->is_for_training)
        return status;
    if (source == table->label_source && sheet->columns[source].numbers == 0)
        return KN_FAIL(status, "%s; only a classifier takes names, and a one-class model can ignore the column",
                       kiln_last_error());
    return KN_FAIL(status, "%s; correct it, or give --text-columns %zu or --ignore-columns %zu", kiln_last_error(),
                   source + 1, source + 1);
}

static kiln_status add_features(kn_sparse *features, const cli_table *table, size_t row)
{
    for (size_t i = 0; i < table->schema->count; i++) {
        const kiln_svm_column *column = &table->schema->columns[i];
        double value = 0;
        if (column->role == KILN_SVM_ROLE_NUMBER) {
            KILN_TRY(cli_table_number(table, &value, row, table->sources[i]));
            value = isnan(value) ? column->usual : value;
            if (value != 0)
                kn_sparse_add(features, (int32_t)column->first_feature, value);
        } else if (column->role == KILN_SVM_ROLE_TEXT) {
            size_t place = kn_column_place(column, table->cells[table->sources[i]]);
            place = place < column->value_count ? place : (size_t)column->usual;
            kn_sparse_add(features, (int32_t)(column->first_feature + place), 1);
        }
    }
    return kn_sparse_end_row(features);
}

/* A missing one is NaN, as is a text in place of a number that is to be predicted. A name that the model lacks is 0. */
static kiln_status take_label(double *label, const cli_table *table, const kiln_svm_column *named, size_t row)
{
    const char *cell = table->cells[table->label_source];
    if (named) {
        size_t place = kn_column_place(named, cell);
        *label = place < named->value_count ? (double)place + 1 : kn_cell_read(cell).is_missing ? (double)NAN : 0;
        return KILN_OK;
    }
    if (!table->is_for_training && !kn_cell_read(cell).is_number)
        return KILN_OK;
    KILN_TRY(cli_table_number(table, label, row, table->label_source));
    if (table->has_whole_labels && !kn_is_class_label(*label))
        return KN_CSV_FAIL(&table->sheet.csv, table->sheet.rows[row].line, table->label_source,
                           "%s is not a whole number of 32 bits, as a class must be; train a regression, or give "
                           "--text-columns %zu",
                           kn_quote(cell).text, table->label_source + 1);
    return KILN_OK;
}

static kiln_status encode(kn_libsvm_data *data, const cli_table *table)
{
    const kiln_svm_column *named = table->has_class_names ? kn_schema_find(table->schema, KILN_SVM_ROLE_LABEL) : NULL;
    size_t strangers = 0;
    if (!named && !table->is_for_training && table->label_source != CLI_NO_COLUMN &&
        table->sheet.columns[table->label_source].texts > 0)
        cli_warn("column %zu has text where the model's labels are numbers; such rows are not scored",
                 table->label_source + 1);
    for (size_t row = 0; row < table->sheet.row_count; row++) {
        if (!table->is_kept[row])
            continue;
        cli_table_seek(table, row);
        KILN_TRY(add_features(&data->features, table, row));
        double label = (double)NAN;
        if (table->label_source != CLI_NO_COLUMN)
            KILN_TRY(take_label(&label, table, named, row));
        if (named && label == 0 && strangers++ == 0)
            cli_warn("%s:%" PRIu64 ":%zu: the model has no class %s; such rows count as wrong", table->sheet.csv.name,
                     table->sheet.rows[row].line, table->label_source + 1,
                     kn_quote(table->cells[table->label_source]).text);
        kn_bytes_append(&data->labels, &label, sizeof label);
    }
    data->features.columns = table->schema->features + 1;
    return kn_bytes_status(&data->labels);
}

static void gather_signs(cli_table *table)
{
    for (size_t i = 0; i < table->schema->count; i++)
        if (table->schema->columns[i].role == KILN_SVM_ROLE_NUMBER)
            table->signs |= table->sheet.columns[table->sources[i]].signs;
    if (table->label_source != CLI_NO_COLUMN && !table->has_class_names)
        table->signs |= table->sheet.columns[table->label_source].signs;
}

kiln_status cli_table_load(cli_table *table, kn_libsvm_data *data, kn_bytes *text, const char *name,
                           const cli_sheet_options *options, cli_labels labels, const kiln_svm_model *model, bool quiet)
{
    *table = (cli_table){.text = *text,
                         .options = options,
                         .schema = &table->own_schema,
                         .label_source = CLI_NO_COLUMN,
                         .id_source = CLI_NO_COLUMN,
                         .is_for_training = !model};
    *text = (kn_bytes){0};
    kn_sheet_params params = cli_sheet_params(options);
    params.expected = model ? &model->preamble.schema : NULL;
    KILN_TRY(kn_sheet_parse(&table->sheet, &table->text, name, &params));
    if (table->sheet.row_count == 0)
        return KILN_OK;
    KILN_TRY(KN_NEW(table->cells, table->sheet.width));
    KILN_TRY(cli_claim_columns(&table->claims, &table->sheet, options));
    for (size_t i = 0; i < table->sheet.width; i++)
        if (table->claims[i].is_given && table->claims[i].role != KILN_SVM_ROLE_IGNORED)
            *(table->claims[i].role == KILN_SVM_ROLE_ID ? &table->id_source : &table->label_source) = i;
    KILN_TRY(model ? cli_match_columns(table, model) : cli_assign_roles(table, labels));
    gather_signs(table);
    KILN_TRY(cli_choose_rows(table));
    if (!model) {
        KILN_TRY(cli_refuse_totals(table));
        KILN_TRY(cli_learn_values(table));
    }
    if (!quiet)
        KILN_TRY(cli_print_roles(table));
    KILN_TRY(cli_report_gaps(table));
    return encode(data, table);
}

void cli_table_release(cli_table *table)
{
    kn_sheet_release(&table->sheet);
    kn_schema_release(&table->own_schema);
    free(table->text.data);
    free(table->claims);
    free(table->sources);
    free(table->cells);
    free(table->is_kept);
    *table = (cli_table){0};
}
