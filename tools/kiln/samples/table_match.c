/* Finding a model's columns in another sheet: by name if both have names, and else by place. */
#include "table.h"

#include "base/arith.h"
#include "svm/model/model.h"

#include <inttypes.h>

bool cli_is_sought(const cli_table *table, kiln_svm_role role)
{
    const cli_sheet_options *options = table->options;
    return !(role == KILN_SVM_ROLE_LABEL && options->label) && !(role == KILN_SVM_ROLE_ID && options->id) &&
           !(role == KILN_SVM_ROLE_IGNORED && options->ignored);
}

void cli_take_source(cli_table *table, size_t column, size_t source)
{
    kiln_svm_role role = table->schema->columns[column].role;
    table->sources[column] = source;
    if (role == KILN_SVM_ROLE_LABEL || role == KILN_SVM_ROLE_ID)
        *(role == KILN_SVM_ROLE_ID ? &table->id_source : &table->label_source) = source;
}

/* Where the model has both "a" and "A", the sheet's "a" does not stand in for the other. */
static kiln_status find_source(const cli_table *table, size_t *source, size_t column)
{
    const char *name = table->schema->columns[column].name;
    KILN_TRY(cli_source_named(table, source, name));
    if (*source == CLI_NO_COLUMN || !*name)
        return KILN_OK;
    cli_match ours;
    cli_match theirs;
    KILN_TRY(cli_names_find(&ours, &table->model_headings, name));
    KILN_TRY(cli_names_find(&theirs, &table->model_headings, table->sheet.columns[*source].name));
    if (theirs.place != ours.place || (!theirs.has_same_case && theirs.rival != CLI_NO_NAME))
        *source = CLI_NO_COLUMN;
    return KILN_OK;
}

static kiln_status match_by_name(cli_table *table, size_t i)
{
    const kn_sheet *sheet = &table->sheet;
    const kiln_svm_column *column = &table->schema->columns[i];
    if (column->role == KILN_SVM_ROLE_IGNORED || !cli_is_sought(table, column->role))
        return KILN_OK;
    size_t source = 0;
    KILN_TRY(find_source(table, &source, i));
    bool is_named = source != CLI_NO_COLUMN;
    if (is_named && !table->claims[source].is_given)
        cli_take_source(table, i, source);
    else if (kn_is_feature(column->role))
        return KN_CSV_FAIL(&sheet->csv, sheet->header->line, is_named ? source : sheet->width,
                           "the model needs a column %s, %s", kn_quote(column->name).text,
                           is_named ? "but the options give it another role" : "which the header lacks");
    return KILN_OK;
}

static void take_formats(cli_table *table)
{
    for (size_t i = 0; i < table->schema->count; i++) {
        const kiln_svm_column *column = &table->schema->columns[i];
        size_t source = column->role == KILN_SVM_ROLE_LABEL ? table->label_source : table->sources[i];
        if (source != CLI_NO_COLUMN)
            table->formats[source] =
                column->value_count > 0 && table->claims[source].is_text ? KILN_SVM_FORMAT_VERBATIM : column->format;
    }
}

/* For a model that was not trained on a sheet, and so knows only the highest feature that it uses. */
static kiln_status make_plain_schema(cli_table *table, const kiln_svm_model *model, size_t columns)
{
    if (table->options->missing == CLI_MISSING_MEDIAN)
        return KN_INVALID("the model was not trained on a sheet, so it knows no usual values for --missing median");
    const kn_libsvm_range *range = &model->preamble.range;
    uint64_t features = KN_MAX(model->contents.vectors.columns, 1) - 1;
    if (range->feature_count > 0)
        features = (uint64_t)range->features[range->feature_count - 1].index;
    bool has_label = !table->options->label && columns > features;
    if (columns < features || (has_label && columns > features + 1))
        return KN_CSV_FAIL(&table->sheet.csv, table->sheet.rows[0].line, 0,
                           "the rows have %zu columns to match, but the model uses %" PRIu64 " features%s", columns,
                           features, columns < features ? "" : "; to take them all the same, give --label-column");
    for (size_t i = 0; i < columns; i++)
        KILN_TRY(kn_schema_add(&table->own_schema, "",
                               has_label && i + 1 == columns ? KILN_SVM_ROLE_LABEL : KILN_SVM_ROLE_NUMBER));
    kn_schema_finish(&table->own_schema);
    return KILN_OK;
}

kiln_status cli_match_columns(cli_table *table, const kiln_svm_model *model)
{
    const kn_sheet *sheet = &table->sheet;
    size_t first = 0;
    size_t end = 0;
    cli_table_find_extent(table, &first, &end);
    if (model->preamble.schema.count > 0)
        table->schema = &model->preamble.schema;
    else
        KILN_TRY(make_plain_schema(table, model, cli_count_unclaimed(table, first, end)));
    KILN_TRY(KN_NEW(table->sources, table->schema->count));
    for (size_t i = 0; i < table->schema->count; i++)
        table->sources[i] = CLI_NO_COLUMN;
    table->has_class_names = kn_schema_class_name(table->schema, 1) != NULL;
    KILN_TRY(cli_index_values(table));
    bool has_names = sheet->header && kn_schema_has_names(table->schema);
    for (size_t i = 0; has_names && i < table->schema->count; i++)
        KILN_TRY(cli_table_note(table, CLI_NO_COLUMN, match_by_name(table, i)));
    if (!has_names)
        KILN_TRY(cli_match_by_place(table, model));
    take_formats(table);
    return KILN_OK;
}
