/* Finding a model's columns in another sheet: by name if both have names, and else by place. */
#include "support/console.h"
#include "table.h"

#include "base/arith.h"
#include "formats/cell.h"
#include "svm/model.h"

#include <inttypes.h>

/* Whether the options leave this column of the model to be found. */
static bool is_sought(const cli_table *table, kiln_svm_role role)
{
    const cli_sheet_options *options = table->options;
    return !(role == KILN_SVM_ROLE_LABEL && options->label) && !(role == KILN_SVM_ROLE_ID && options->id) &&
           !(role == KILN_SVM_ROLE_IGNORED && options->ignored);
}

static void take(cli_table *table, size_t column, size_t source)
{
    kiln_svm_role role = table->schema->columns[column].role;
    table->sources[column] = source;
    if (role == KILN_SVM_ROLE_LABEL || role == KILN_SVM_ROLE_ID)
        *(role == KILN_SVM_ROLE_ID ? &table->id_source : &table->label_source) = source;
}

static kiln_status match_by_name(cli_table *table)
{
    const kn_sheet *sheet = &table->sheet;
    for (size_t i = 0, source = 0; i < table->schema->count; i++) {
        const kiln_svm_column *column = &table->schema->columns[i];
        if (column->role == KILN_SVM_ROLE_IGNORED || !is_sought(table, column->role))
            continue;
        KILN_TRY(kn_sheet_column_named(sheet, &source, column->name));
        bool is_there = source < sheet->width && !table->claims[source].is_given;
        if (!is_there && kn_is_feature(column->role))
            return KN_CSV_FAIL(&sheet->csv, sheet->header->line, source, "the model needs a column %s, %s",
                               kn_quote(column->name).text,
                               source < sheet->width ? "but the options give it another role"
                                                     : "which the header lacks");
        if (is_there)
            take(table, i, source);
    }
    return KILN_OK;
}

/* The model's columns that a sheet without names may have. */
typedef enum form {
    WHOLE,
    WITHOUT_LABEL,
    FEATURES_ALONE,
    FORM_COUNT
} form;

static bool form_has(const cli_table *table, form tried, kiln_svm_role role)
{
    return is_sought(table, role) &&
           (tried == WHOLE || kn_is_feature(role) || (tried == WITHOUT_LABEL && role != KILN_SVM_ROLE_LABEL));
}

static size_t count_unclaimed(const cli_table *table, size_t first, size_t end)
{
    size_t count = 0;
    for (size_t i = first; i < end; i++)
        count += !table->claims[i].is_given;
    return count;
}

static size_t length_of(const cli_table *table, form tried)
{
    size_t count = 0;
    for (size_t i = 0; i < table->schema->count; i++)
        count += form_has(table, tried, table->schema->columns[i].role);
    return count;
}

static bool try_places(cli_table *table, size_t first, size_t end)
{
    form tried = WHOLE;
    while (tried < FORM_COUNT && length_of(table, tried) != count_unclaimed(table, first, end))
        tried++;
    for (size_t i = 0, source = first; tried < FORM_COUNT && i < table->schema->count; i++) {
        if (!form_has(table, tried, table->schema->columns[i].role))
            continue;
        while (table->claims[source].is_given)
            source++;
        take(table, i, source++);
    }
    return tried < FORM_COUNT;
}

/* Such as "1,5", for a model of one number. */
static bool may_be_one_column(const cli_table *table)
{
    const kn_sheet *sheet = &table->sheet;
    return table->schema->features == 1 && sheet->width == 2 && sheet->csv.delimiter == ',' &&
           !sheet->params.delimiter && !sheet->header && sheet->columns[0].texts + sheet->columns[1].texts == 0 &&
           !(sheet->columns[0].signs & KN_DECIMAL_POINT) && !(sheet->columns[1].signs & KN_DECIMAL_POINT) &&
           !sheet->columns[1].is_blank;
}

/* Empty columns at the sides are tried as the table's own first, since they may be missing cells. */
static kiln_status match_by_place(cli_table *table, size_t first, size_t end)
{
    const kn_sheet *sheet = &table->sheet;
    if (may_be_one_column(table))
        return KN_CSV_FAIL(
            &sheet->csv, sheet->rows[0].line, 0,
            "each row is two cells with --delimiter comma, and one number with --delimiter semicolon; give one");
    if (!try_places(table, 0, sheet->width) && !try_places(table, first, end))
        return KN_CSV_FAIL(&sheet->csv, sheet->rows[0].line, end - 1,
                           "the rows have %zu columns to match, but the model has %zu, or %zu without its label",
                           count_unclaimed(table, first, end), length_of(table, WHOLE),
                           length_of(table, WITHOUT_LABEL));
    if (kn_schema_has_names(table->schema))
        cli_warn("%s has no header, so its columns must be in the model's order", sheet->csv.name);
    return KILN_OK;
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
        KILN_TRY(make_plain_schema(table, model, count_unclaimed(table, first, end)));
    KILN_TRY(KN_NEW(table->sources, table->schema->count));
    for (size_t i = 0; i < table->schema->count; i++)
        table->sources[i] = CLI_NO_COLUMN;
    table->has_class_names = kn_schema_class_name(table->schema, 1) != NULL;
    if (sheet->header && kn_schema_has_names(table->schema))
        return match_by_name(table);
    return match_by_place(table, first, end);
}
