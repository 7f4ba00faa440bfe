#include "table.h"

#include <math.h>

enum {
    MOST_IN_COLUMN = 10, /* This many faults are listed, and the rest are only counted. */
    MOST_OUTSIDE_COLUMNS = 40
};

void cli_table_find_extent(const cli_table *table, size_t *first, size_t *end)
{
    *first = *end = 0;
    for (size_t i = 0; i < table->sheet.width; i++) {
        if (table->given[i].has_role || !cli_sheet_column_is_unused(&table->sheet.columns[i])) {
            *first = *end == 0 ? i : *first;
            *end = i + 1;
        }
    }
}

void cli_table_seek(const cli_table *table, size_t row)
{
    cli_csv_cells(table->cells, &table->sheet.rows[row], table->sheet.width);
}

bool cli_table_is_missing(const cli_table *table, size_t source)
{
    return kiln_svm_cell_is_missing(table->cells[source], table->formats[source]);
}

static kiln_status read_days(const cli_table *table, double *days, uint64_t line, size_t source)
{
    *days = (double)NAN;
    if (cli_table_is_missing(table, source) ||
        kiln_svm_cell_days(days, table->cells[source], table->formats[source]) == KILN_OK)
        return KILN_OK;
    return CLI_CSV_FAIL(&table->sheet.csv, line, source, "%s", kiln_last_error());
}

kiln_status cli_table_number(const cli_table *table, double *value, size_t row, size_t source)
{
    const cli_sheet *sheet = &table->sheet;
    const char *cell = table->cells[source];
    uint64_t line = sheet->rows[row].line;
    kiln_svm_format format = table->formats[source];
    kiln_status status = cli_format_has_days(format) ? read_days(table, value, line, source)
                                                     : cli_sheet_number(sheet, value, cell, line, source, table->clues);
    if (status == KILN_OK || (!cli_format_has_days(format) && cli_is_number(cell)))
        return status;
    if (format >= KILN_SVM_FORMAT_DATE && kiln_svm_cell_read(cell).kind == KILN_SVM_CELL_DATE)
        return KN_FAIL(status, "%s; correct it, or give the sheet's order with --date-order", kiln_last_error());
    if (row == 0 && !sheet->header)
        return KN_FAIL(status, "%s; if this line is a header, give --header yes", kiln_last_error());
    if (!table->is_for_training || source == table->time_source)
        return status;
    if (source == table->label_source && sheet->columns[source].numbers == 0 && !cli_format_has_days(format))
        return KN_FAIL(status, "%s; only a classifier takes names, and a one-class model can ignore the column",
                       kiln_last_error());
    return KN_FAIL(status, "%s; correct it, or give --text-columns %zu or --ignore-columns %zu", kiln_last_error(),
                   source + 1, source + 1);
}

kiln_status cli_table_note_fault(cli_table *table, size_t source, kiln_status status)
{
    if (status != KILN_ERR_BAD_FORMAT)
        return status;
    cli_faults *faults = &table->faults;
    if (source == CLI_NO_COLUMN && faults->lines.data && strstr(faults->lines.data, kiln_last_error()))
        return KILN_OK; /* Two columns that share a name would both report it. */
    faults->count++;
    if (source == CLI_NO_COLUMN ? faults->outside_columns++ < MOST_OUTSIDE_COLUMNS
                                : faults->in_column[source]++ < MOST_IN_COLUMN)
        kn_bytes_print(&faults->lines, "%s\n", kiln_last_error());
    return KILN_OK;
}

/* Takes the status of the whole reading, and reports all the faults that were noted. */
static kiln_status report_faults(cli_table *table, kiln_status status)
{
    cli_faults *faults = &table->faults;
    const char *name = table->sheet.csv.name;
    if (faults->count == 0)
        return status;
    if (status != KILN_OK) {
        faults->count++;
        kn_bytes_print(&faults->lines, "%s\n", kiln_last_error());
    }
    if (faults->outside_columns > MOST_OUTSIDE_COLUMNS)
        kn_bytes_print(&faults->lines, "%s: %zu more problems with its rows or its header\n", name,
                       faults->outside_columns - MOST_OUTSIDE_COLUMNS);
    for (size_t i = 0; faults->in_column && i < table->sheet.width; i++)
        if (faults->in_column[i] > MOST_IN_COLUMN)
            kn_bytes_print(&faults->lines, "%s: %zu more problems in column %zu\n", name,
                           faults->in_column[i] - MOST_IN_COLUMN, i + 1);
    KILN_TRY(kn_bytes_status(&faults->lines));
    if (faults->count == 1)
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "%.*s", (int)faults->lines.size - 1, faults->lines.data);
    fputs(faults->lines.data, stderr);
    return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s has %zu problems, which are listed above", name, faults->count);
}

static void note_broken_row(void *table)
{
    cli_table_note_fault(table, CLI_NO_COLUMN, KILN_ERR_BAD_FORMAT);
}

static bool names_a_feature(void *user, const char *cell)
{
    const cli_table *table = user;
    cli_match match;
    return cli_names_find(&match, &table->model_headings, cell) == KILN_OK && match.index != CLI_NO_NAME &&
           cli_is_feature(table->schema.columns[match.index].role);
}

static kiln_status copy_model_columns(cli_table *table, const cli_table_request *request)
{
    const cli_schema *training = request->training_schema;
    for (size_t i = 0; i < (training ? training->count : kiln_svm_model_describe(request->model)->columns); i++) {
        const kiln_svm_column *column = training ? &training->columns[i] : kiln_svm_model_column(request->model, i);
        KILN_TRY(cli_schema_add(&table->schema, column));
        if (*column->name)
            KILN_TRY(cli_names_add(&table->model_headings, column->name, i));
    }
    cli_schema_finish(&table->schema);
    cli_names_sort(&table->model_headings);
    return KILN_OK;
}

static kiln_status parse(cli_table *table, const cli_table_request *request)
{
    if (!table->is_for_training)
        KILN_TRY(copy_model_columns(table, request));
    const cli_sheet_options *options = table->options;
    const cli_sheet_params params = {
        .csv = {.delimiter = "\0,;\t |"[options->delimiter], .on_fault = note_broken_row, .user = table},
        .decimal = (unsigned)options->decimal,
        .header = (cli_header)options->header,
        .expected = table->is_for_training ? NULL : &table->schema,
        .names_a_feature = names_a_feature};
    KILN_TRY(cli_sheet_parse(&table->sheet, &table->text, request->name, &params));
    KILN_TRY(KN_NEW(table->cells, table->sheet.width));
    KILN_TRY(KN_NEW(table->formats, table->sheet.width));
    return KN_NEW(table->faults.in_column, table->sheet.width);
}

static void gather_clues(cli_table *table)
{
    for (size_t i = 0; i < table->schema.count; i++)
        if (table->schema.columns[i].role == KILN_SVM_ROLE_NUMBER && table->sources[i] != CLI_NO_COLUMN)
            table->clues |= table->sheet.columns[table->sources[i]].clues;
    if (table->label_source != CLI_NO_COLUMN && !table->has_class_names)
        table->clues |= table->sheet.columns[table->label_source].clues;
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
            KILN_TRY(cli_table_note_fault(table, source, cli_table_number(table, &table->times[kept++], row, source)));
    }
    return KILN_OK;
}

static kiln_status read_rows(cli_table *table, cli_rows *rows, const cli_table_request *request)
{
    KILN_TRY(cli_apply_column_options(table));
    KILN_TRY(table->is_for_training ? cli_assign_roles(table, request->labels) : cli_match_columns(table, request));
    gather_clues(table);
    KILN_TRY(cli_resolve_date_orders(table));
    KILN_TRY(cli_choose_rows(table));
    if (table->is_for_training) {
        KILN_TRY(cli_table_note_fault(table, CLI_NO_COLUMN, cli_refuse_totals(table)));
        KILN_TRY(cli_learn_values(table, true));
    }
    if (!request->quiet)
        KILN_TRY(cli_print_roles(table));
    KILN_TRY(cli_encode_rows(rows, table, true));
    KILN_TRY(read_times(table));
    return cli_report_missing(table);
}

kiln_status cli_table_load(cli_table *table, cli_rows *rows, kn_bytes *text, const cli_table_request *request)
{
    *table = (cli_table){.text = *text,
                         .options = request->options,
                         .label_source = CLI_NO_COLUMN,
                         .id_source = CLI_NO_COLUMN,
                         .group_source = CLI_NO_COLUMN,
                         .time_source = CLI_NO_COLUMN,
                         .is_for_training = !request->model && !request->training_schema};
    *text = (kn_bytes){0};
    kiln_status status = parse(table, request);
    if (status == KILN_OK && table->sheet.row_count > 0)
        status = read_rows(table, rows, request);
    return report_faults(table, status);
}

static void release_values(cli_table *table)
{
    for (size_t i = 0; table->values && i < table->schema.count; i++)
        cli_names_release(&table->values[i]);
    free(table->values);
}

static void keep_side(cli_table *part, const cli_table *whole, const bool *is_held_out, bool side)
{
    for (size_t row = 0, sample = 0; row < whole->sheet.row_count; row++)
        part->is_kept[row] = whole->is_kept[row] && is_held_out[sample++] == side;
}

static kiln_status read_sides(cli_table *part, const cli_table *whole, const bool *is_held_out, cli_rows *rest,
                              cli_rows *held_out)
{
    for (size_t i = 0; i < whole->schema.count; i++) {
        const kiln_svm_column *column = &whole->schema.columns[i];
        KILN_TRY(cli_schema_add(&part->schema, &(kiln_svm_column){.name = column->name, .role = column->role}));
    }
    KILN_TRY(KN_NEW(part->is_kept, whole->sheet.row_count));
    keep_side(part, whole, is_held_out, false);
    KILN_TRY(cli_learn_values(part, false));
    KILN_TRY(cli_encode_rows(rest, part, false));
    part->is_for_training = false;
    keep_side(part, whole, is_held_out, true);
    return cli_encode_rows(held_out, part, false);
}

/* `part` shares the sheet, which was read without a fault, but has its own schema, values and choice of rows. */
kiln_status cli_table_split(const cli_table *table, const bool *is_held_out, cli_schema *schema, cli_rows *rest,
                            cli_rows *held_out)
{
    cli_table part = *table;
    part.schema = (cli_schema){0};
    part.values = NULL;
    part.is_kept = NULL;
    kiln_status status = read_sides(&part, table, is_held_out, rest, held_out);
    *schema = part.schema;
    release_values(&part);
    free(part.is_kept);
    return status;
}

void cli_table_release(cli_table *table)
{
    release_values(table);
    cli_names_release(&table->headings);
    cli_names_release(&table->model_headings);
    cli_sheet_release(&table->sheet);
    cli_schema_release(&table->schema);
    free(table->text.data);
    free(table->given);
    free(table->formats);
    free(table->faults.lines.data);
    free(table->faults.in_column);
    free(table->sources);
    free(table->cells);
    free(table->is_kept);
    free(table->times);
    *table = (cli_table){0};
}
