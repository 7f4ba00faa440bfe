/* The steps of reading a sheet, and its cells. */
#include "table.h"

#include "svm/model/cell.h"
#include "svm/model/date.h"
#include "svm/model/model.h"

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

bool cli_table_misses(const cli_table *table, size_t source)
{
    return kn_is_missing_in(table->formats[source], table->cells[source]);
}

static kiln_status read_days(const cli_table *table, double *days, uint64_t line, size_t source)
{
    *days = (double)NAN;
    if (cli_table_misses(table, source) || kn_date_days(days, table->cells[source], table->formats[source]) == KILN_OK)
        return KILN_OK;
    return KN_CSV_FAIL(&table->sheet.csv, line, source, "%s", kiln_last_error());
}

kiln_status cli_table_number(const cli_table *table, double *value, size_t row, size_t source)
{
    const kn_sheet *sheet = &table->sheet;
    const char *cell = table->cells[source];
    uint64_t line = sheet->rows[row].line;
    kiln_svm_format format = table->formats[source];
    kiln_status status = kn_format_has_days(format) ? read_days(table, value, line, source)
                                                    : kn_sheet_number(sheet, value, cell, line, source, table->signs);
    if (status == KILN_OK || (!kn_format_has_days(format) && kn_cell_read(cell).is_number))
        return status;
    if (format >= KILN_SVM_FORMAT_DATE && kn_date_read(cell).kind == KILN_SVM_FORMAT_DATE)
        return KN_FAIL(status, "%s; correct it, or give the sheet's order with --date-order", kiln_last_error());
    if (row == 0 && !sheet->header)
        return KN_FAIL(status, "%s; if this line is a header, give --header yes", kiln_last_error());
    if (!table->is_for_training || source == table->time_source)
        return status;
    if (source == table->label_source && sheet->columns[source].numbers == 0 && !kn_format_has_days(format))
        return KN_FAIL(status, "%s; only a classifier takes names, and a one-class model can ignore the column",
                       kiln_last_error());
    return KN_FAIL(status, "%s; correct it, or give --text-columns %zu or --ignore-columns %zu", kiln_last_error(),
                   source + 1, source + 1);
}

static void note_broken_row(void *table)
{
    cli_table_note(table, CLI_NO_COLUMN, KILN_ERR_BAD_FORMAT);
}

static bool names_a_feature(void *user, const char *cell)
{
    const cli_table *table = user;
    cli_match match;
    return cli_names_find(&match, &table->model_headings, cell) == KILN_OK && match.place != CLI_NO_NAME &&
           kn_is_feature(table->sheet.params.expected->columns[match.place].role);
}

static kiln_status parse(cli_table *table, const char *name, const kiln_svm_model *model)
{
    kn_sheet_params params = cli_sheet_params(table->options);
    params.csv.on_fault = note_broken_row;
    params.csv.user = table;
    params.expected = model ? &model->preamble.schema : NULL;
    params.names_a_feature = names_a_feature;
    for (size_t i = 0; model && i < params.expected->count; i++)
        if (*params.expected->columns[i].name)
            KILN_TRY(cli_names_add(&table->model_headings, params.expected->columns[i].name, i));
    cli_names_sort(&table->model_headings);
    KILN_TRY(kn_sheet_parse(&table->sheet, &table->text, name, &params));
    KILN_TRY(KN_NEW(table->cells, table->sheet.width));
    KILN_TRY(KN_NEW(table->formats, table->sheet.width));
    return KN_NEW(table->faults.in_column, table->sheet.width);
}

static void gather_signs(cli_table *table)
{
    for (size_t i = 0; i < table->schema->count; i++)
        if (table->schema->columns[i].role == KILN_SVM_ROLE_NUMBER && table->sources[i] != CLI_NO_COLUMN)
            table->signs |= table->sheet.columns[table->sources[i]].signs;
    if (table->label_source != CLI_NO_COLUMN && !table->has_class_names)
        table->signs |= table->sheet.columns[table->label_source].signs;
}

/* If the times are a feature too, their faults are noted already. */
static kiln_status read_times(cli_table *table)
{
    size_t source = table->time_source;
    if (source == CLI_NO_COLUMN || table->faults.in_column[source] > 0)
        return KILN_OK;
    KILN_TRY(KN_NEW(table->times, table->sheet.row_count));
    for (size_t row = 0, kept = 0; row < table->sheet.row_count; row++) {
        cli_table_seek(table, row);
        if (table->is_kept[row])
            KILN_TRY(cli_table_note(table, source, cli_table_number(table, &table->times[kept++], row, source)));
    }
    return KILN_OK;
}

static kiln_status read_rows(cli_table *table, kn_libsvm_data *data, cli_labels labels, const kiln_svm_model *model,
                             bool quiet)
{
    KILN_TRY(cli_claim_columns(table));
    KILN_TRY(model ? cli_match_columns(table, model) : cli_assign_roles(table, labels));
    gather_signs(table);
    KILN_TRY(cli_settle_dates(table));
    KILN_TRY(cli_choose_rows(table));
    if (!model) {
        KILN_TRY(cli_table_note(table, CLI_NO_COLUMN, cli_refuse_totals(table)));
        KILN_TRY(cli_learn_values(table, true));
    }
    if (!quiet)
        KILN_TRY(cli_print_roles(table));
    KILN_TRY(cli_encode_rows(data, table, true));
    KILN_TRY(read_times(table));
    return cli_report_gaps(table);
}

kiln_status cli_table_load(cli_table *table, kn_libsvm_data *data, kn_bytes *text, const char *name,
                           const cli_sheet_options *options, cli_labels labels, const kiln_svm_model *model, bool quiet)
{
    *table = (cli_table){.text = *text,
                         .options = options,
                         .schema = &table->own_schema,
                         .label_source = CLI_NO_COLUMN,
                         .id_source = CLI_NO_COLUMN,
                         .group_source = CLI_NO_COLUMN,
                         .time_source = CLI_NO_COLUMN,
                         .is_for_training = !model};
    *text = (kn_bytes){0};
    kiln_status status = parse(table, name, model);
    if (status == KILN_OK && table->sheet.row_count > 0)
        status = read_rows(table, data, labels, model, quiet);
    return cli_table_conclude(table, status);
}

static void release_values(cli_table *table)
{
    for (size_t i = 0; i < table->value_count; i++)
        cli_names_release(&table->values[i]);
    free(table->values);
}

static void keep_side(cli_table *part, const cli_table *whole, const bool *is_held_out, bool side)
{
    for (size_t row = 0, sample = 0; row < whole->sheet.row_count; row++)
        part->is_kept[row] = whole->is_kept[row] && is_held_out[sample++] == side;
}

static kiln_status read_sides(cli_table *part, const cli_table *whole, const bool *is_held_out, kn_libsvm_data *rest,
                              kn_libsvm_data *held_out)
{
    for (size_t i = 0; i < whole->schema->count; i++)
        KILN_TRY(kn_schema_add(&part->own_schema, whole->schema->columns[i].name, whole->schema->columns[i].role));
    KILN_TRY(KN_NEW(part->is_kept, whole->sheet.row_count));
    keep_side(part, whole, is_held_out, false);
    KILN_TRY(cli_learn_values(part, false));
    KILN_TRY(cli_encode_rows(rest, part, false));
    part->is_for_training = false;
    keep_side(part, whole, is_held_out, true);
    return cli_encode_rows(held_out, part, false);
}

/* The part shares the sheet, which was read without a fault, and has its own schema, values and rows. */
kiln_status cli_table_split(const cli_table *table, const bool *is_held_out, kn_schema *schema, kn_libsvm_data *rest,
                            kn_libsvm_data *held_out)
{
    cli_table part = *table;
    part.own_schema = (kn_schema){0};
    part.schema = &part.own_schema;
    part.values = NULL;
    part.value_count = 0;
    part.is_kept = NULL;
    kiln_status status = read_sides(&part, table, is_held_out, rest, held_out);
    *schema = part.own_schema;
    release_values(&part);
    free(part.is_kept);
    return status;
}

void cli_table_release(cli_table *table)
{
    release_values(table);
    cli_names_release(&table->headings);
    cli_names_release(&table->model_headings);
    kn_sheet_release(&table->sheet);
    kn_schema_release(&table->own_schema);
    free(table->text.data);
    free(table->claims);
    free(table->formats);
    free(table->faults.lines.data);
    free(table->faults.in_column);
    free(table->sources);
    free(table->cells);
    free(table->is_kept);
    free(table->times);
    *table = (cli_table){0};
}
