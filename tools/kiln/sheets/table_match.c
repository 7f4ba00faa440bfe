/* Finding a model's columns in another sheet: by name if both have names, and otherwise by position. */
#include "support/console.h"
#include "table.h"

#include "base/arith.h"

#include <inttypes.h>
#include <math.h>

/* A layout says which of the model's other columns the sheet lacks. Layouts that lack fewer are tried first. */
enum {
    LACKS_LABEL = 1 << 0,
    LACKS_IGNORED = 1 << 1,
    LACKS_ID = 1 << 2,
    LAYOUTS = 1 << 3,
    MOST_WIDTHS = 2,       /* A value suits its column if it lies within this many training ranges of the median. */
    LEAST_COUNTED_ROWS = 3 /* A column that goes up by one over this many rows is no measurement. */
};

/* Whether the options leave the model's columns of this role to be found. */
static bool is_sought(const cli_table *table, kiln_svm_role role)
{
    const cli_sheet_options *options = table->options;
    return !(role == KILN_SVM_ROLE_LABEL && options->label) && !(role == KILN_SVM_ROLE_ID && options->id) &&
           !(role == KILN_SVM_ROLE_IGNORED && options->ignored);
}

static void take_source(cli_table *table, size_t column, size_t source)
{
    kiln_svm_role role = table->schema.columns[column].role;
    table->sources[column] = source;
    if (role == KILN_SVM_ROLE_LABEL || role == KILN_SVM_ROLE_ID)
        *(role == KILN_SVM_ROLE_ID ? &table->id_source : &table->label_source) = source;
}

static bool model_has_names(const cli_table *table)
{
    return table->model_headings.entries.size > 0;
}

/* Where the model has both "a" and "A", the sheet's "a" does not stand in for the other. */
static kiln_status find_source(const cli_table *table, size_t *source, size_t column)
{
    const char *name = table->schema.columns[column].name;
    KILN_TRY(cli_source_named(table, source, name));
    if (*source == CLI_NO_COLUMN || !*name)
        return KILN_OK;
    cli_match ours;
    cli_match theirs;
    KILN_TRY(cli_names_find(&ours, &table->model_headings, name));
    KILN_TRY(cli_names_find(&theirs, &table->model_headings, table->sheet.columns[*source].name));
    if (theirs.index != ours.index || (!theirs.has_same_case && theirs.other != CLI_NO_NAME))
        *source = CLI_NO_COLUMN;
    return KILN_OK;
}

static kiln_status match_by_name(cli_table *table, size_t i)
{
    const cli_sheet *sheet = &table->sheet;
    const kiln_svm_column *column = &table->schema.columns[i];
    if (column->role == KILN_SVM_ROLE_IGNORED || !is_sought(table, column->role))
        return KILN_OK;
    size_t source = 0;
    KILN_TRY(find_source(table, &source, i));
    bool is_named = source != CLI_NO_COLUMN;
    if (is_named && !table->given[source].has_role)
        take_source(table, i, source);
    else if (cli_is_feature(column->role))
        return CLI_CSV_FAIL(&sheet->csv, sheet->header->line, is_named ? source : sheet->width,
                            "the model needs a column %s, %s", kn_quote(column->name).text,
                            is_named ? "but the options give it another role" : "which the header lacks");
    return KILN_OK;
}

static bool layout_has(const cli_table *table, unsigned layout, kiln_svm_role role)
{
    unsigned bit = role == KILN_SVM_ROLE_LABEL ? LACKS_LABEL : role == KILN_SVM_ROLE_ID ? LACKS_ID : LACKS_IGNORED;
    return cli_is_feature(role) || (is_sought(table, role) && !(layout & bit));
}

static size_t length_of(const cli_table *table, unsigned layout)
{
    size_t count = 0;
    for (size_t i = 0; i < table->schema.count; i++)
        count += layout_has(table, layout, table->schema.columns[i].role);
    return count;
}

static size_t count_unassigned(const cli_table *table, size_t first, size_t end)
{
    size_t count = 0;
    for (size_t i = first; i < end; i++)
        count += !table->given[i].has_role;
    return count;
}

static void lay_out(size_t *sources, const cli_table *table, unsigned layout, size_t first)
{
    for (size_t i = 0, source = first; i < table->schema.count; i++) {
        sources[i] = CLI_NO_COLUMN;
        if (!layout_has(table, layout, table->schema.columns[i].role))
            continue;
        while (table->given[source].has_role)
            source++;
        sources[i] = source++;
    }
}

/* A model that is not yet trained has no classes, and then any label fits. */
static bool is_class_of(const kiln_svm_model_info *info, double label)
{
    for (size_t i = 0; info && info->labels && i < info->classes; i++)
        if (info->labels[i] == label)
            return true;
    return !info || !kiln_svm_is_classifier(info->type);
}

/* Gives NULL if the model is not yet trained, or does not scale. */
static const kiln_svm_scaling_info *ranges_of(const kiln_svm_model *model)
{
    return kiln_svm_scaling_describe(kiln_svm_model_scaling(model));
}

static int compare_ranges(const void *index, const void *range)
{
    uint64_t own = (uint64_t)((const kiln_svm_range *)range)->index;
    return (*(const uint64_t *)index > own) - (*(const uint64_t *)index < own);
}

/* A model that scales knows how widely the training values lay around their median. */
static bool is_near_training(const kiln_svm_scaling_info *ranges, const kiln_svm_column *column, double value)
{
    const kiln_svm_range *range =
        !ranges || ranges->feature_count == 0
            ? NULL
            : bsearch(&column->first_feature, ranges->features, ranges->feature_count, sizeof *range, compare_ranges);
    return !range || fabs(value - column->usual) <= MOST_WIDTHS * (range->seen.upper - range->seen.lower);
}

static bool cell_fits(const cli_table *table, const kiln_svm_model *model, size_t column, const char *text)
{
    const kiln_svm_column *own = &table->schema.columns[column];
    size_t index = 0;
    if (own->role == KILN_SVM_ROLE_IGNORED || kiln_svm_cell_is_missing(text, KILN_SVM_FORMAT_PLAIN))
        return true;
    if (own->value_count > 0)
        return cli_find_value(&index, &table->values[column], own, text) == KILN_OK && index < own->value_count;
    if (cli_format_has_days(own->format))
        return cli_is_date_or_time(text);
    kiln_svm_cell cell = kiln_svm_cell_read(text);
    double value = isnan(cell.with_point) ? cell.with_comma : cell.with_point;
    if (own->role == KILN_SVM_ROLE_ID)
        return cell.kind != KILN_SVM_CELL_NUMBER || value == floor(value);
    return cell.kind == KILN_SVM_CELL_NUMBER &&
           (own->role == KILN_SVM_ROLE_LABEL ? is_class_of(kiln_svm_model_describe(model), value)
                                             : is_near_training(ranges_of(model), own, value));
}

/* What the first rows say of a source, as one of the model's columns. */
typedef struct column_fit {
    size_t misfits;
    size_t steps; /* how often a whole number is one more than the one before it */
    double previous;
} column_fit;

/* Counts the columns in which most cells do not fit, and the measurements that would be counting the rows. */
static kiln_status count_misfits(size_t *count, const cli_table *table, const kiln_svm_model *model,
                                 const size_t *sources)
{
    size_t rows = KN_MIN(table->sheet.row_count, CLI_CSV_SAMPLE_ROWS);
    column_fit *fits = NULL;
    KILN_TRY(KN_NEW(fits, table->schema.count));
    for (size_t row = 0; row < rows; row++) {
        cli_table_seek(table, row);
        for (size_t i = 0; i < table->schema.count; i++) {
            if (sources[i] == CLI_NO_COLUMN)
                continue;
            double value = kiln_svm_cell_read(table->cells[sources[i]]).with_point;
            fits[i].misfits += !cell_fits(table, model, i, table->cells[sources[i]]);
            fits[i].steps += row > 0 && value == fits[i].previous + 1 && value == floor(value);
            fits[i].previous = value;
        }
    }
    *count = 0;
    for (size_t i = 0; i < table->schema.count; i++)
        *count += 2 * fits[i].misfits > rows || (table->schema.columns[i].role == KILN_SVM_ROLE_NUMBER &&
                                                 rows >= LEAST_COUNTED_ROWS && fits[i].steps + 1 == rows);
    free(fits);
    return KILN_OK;
}

static bool have_same_features(const cli_schema *schema, const size_t *one, const size_t *other)
{
    for (size_t i = 0; i < schema->count; i++)
        if (cli_is_feature(schema->columns[i].role) && one[i] != other[i])
            return false;
    return true;
}

/* Names the first column that is no feature in one layout, and the option that would say so. */
static void print_advice(kn_bytes *text, const cli_schema *schema, const size_t *sources, const size_t *others)
{
    static const char *const options[] = {[KILN_SVM_ROLE_LABEL] = "--label-column",
                                          [KILN_SVM_ROLE_ID] = "--id-column",
                                          [KILN_SVM_ROLE_IGNORED] = "--ignore-columns"};
    for (size_t i = 0; i < schema->count; i++) {
        if (!cli_is_feature(schema->columns[i].role) && sources[i] != CLI_NO_COLUMN && others[i] == CLI_NO_COLUMN) {
            kn_bytes_print(text, "%s%s %zu", text->size ? " or " : "", options[schema->columns[i].role],
                           sources[i] + 1);
            return;
        }
    }
}

static kiln_status refuse_tie(const cli_table *table, const size_t *one, const size_t *other)
{
    kn_bytes advice = {0};
    print_advice(&advice, &table->schema, one, other);
    print_advice(&advice, &table->schema, other, one);
    kiln_status status = kn_bytes_status(&advice);
    if (status == KILN_OK)
        status =
            CLI_CSV_FAIL(&table->sheet.csv, table->sheet.rows[0].line, 0,
                         "the rows lack one of the model's columns, and their cells do not tell which; add a header, "
                         "or give %s",
                         advice.data);
    free(advice.data);
    return status;
}

/* Takes the layout that the cells fit best, among those with the sheet's number of columns. `scratch` has room for the
 * sources of three layouts. */
static kiln_status choose_layout(cli_table *table, const kiln_svm_model *model, size_t *scratch, size_t first,
                                 size_t length)
{
    size_t count = table->schema.count;
    size_t *best = scratch + count;
    size_t *other = best + count;
    size_t fewest = SIZE_MAX;
    bool is_tied = false;
    for (unsigned layout = 0; layout < LAYOUTS; layout++) {
        size_t misfits = 0;
        if (length_of(table, layout) != length)
            continue;
        lay_out(scratch, table, layout, first);
        KILN_TRY(count_misfits(&misfits, table, model, scratch));
        if (misfits < fewest || (misfits == fewest && !have_same_features(&table->schema, scratch, best))) {
            is_tied = misfits == fewest;
            fewest = misfits;
            memcpy(is_tied ? other : best, scratch, count * sizeof *scratch);
        }
    }
    if (is_tied)
        return refuse_tie(table, best, other);
    for (size_t i = 0; i < count; i++)
        if (best[i] != CLI_NO_COLUMN)
            take_source(table, i, best[i]);
    return KILN_OK;
}

static bool has_layout_of(const cli_table *table, size_t length)
{
    for (unsigned layout = 0; layout < LAYOUTS; layout++)
        if (length_of(table, layout) == length)
            return true;
    return false;
}

/* For a model of one feature, a row such as "1,5" may be two cells or one number. */
static bool may_be_one_column(const cli_table *table)
{
    const cli_sheet *sheet = &table->sheet;
    return table->schema.features == 1 && sheet->width == 2 && sheet->csv.delimiter == ',' &&
           !sheet->params.csv.delimiter && !sheet->header && sheet->columns[0].texts + sheet->columns[1].texts == 0 &&
           !(sheet->columns[0].clues & KILN_SVM_CLUE_DECIMAL_POINT) &&
           !(sheet->columns[1].clues & KILN_SVM_CLUE_DECIMAL_POINT) && !sheet->columns[1].is_blank;
}

/* Empty columns at the sides are tried as the table's own first, since they may be missing cells. */
static kiln_status match_by_position(cli_table *table, const kiln_svm_model *model)
{
    const cli_sheet *sheet = &table->sheet;
    if (may_be_one_column(table))
        return CLI_CSV_FAIL(
            &sheet->csv, sheet->rows[0].line, 0,
            "each row is two cells with --delimiter comma, and one number with --delimiter semicolon; give one");
    size_t first = 0;
    size_t end = sheet->width;
    if (!has_layout_of(table, count_unassigned(table, first, end)))
        cli_table_find_extent(table, &first, &end);
    size_t length = count_unassigned(table, first, end);
    if (!has_layout_of(table, length))
        return CLI_CSV_FAIL(&sheet->csv, sheet->rows[0].line, end - 1,
                            "the rows have %zu columns to match, but the model has %zu, or %zu without its label",
                            length, length_of(table, 0), length_of(table, LACKS_LABEL));
    size_t *scratch = NULL;
    KILN_TRY(KN_NEW(scratch, 3 * table->schema.count));
    kiln_status status = choose_layout(table, model, scratch, first, length);
    free(scratch);
    if (status == KILN_OK && model_has_names(table))
        cli_warn("%s has no header, so its columns must be in the model's order", sheet->csv.name);
    return status;
}

static void take_formats(cli_table *table)
{
    for (size_t i = 0; i < table->schema.count; i++) {
        const kiln_svm_column *column = &table->schema.columns[i];
        size_t source = column->role == KILN_SVM_ROLE_LABEL ? table->label_source : table->sources[i];
        if (source != CLI_NO_COLUMN)
            table->formats[source] =
                column->value_count > 0 && table->given[source].is_text ? KILN_SVM_FORMAT_VERBATIM : column->format;
    }
}

/* Makes up columns for a model that was not trained on a sheet, and so knows only its highest feature index. */
static kiln_status make_plain_schema(cli_table *table, const cli_table_request *request, size_t columns)
{
    if (table->options->missing == CLI_MISSING_MEDIAN)
        return KN_INVALID("the model was not trained on a sheet, so it knows no usual values for --missing median");
    const kiln_svm_model *model = request->model;
    const kiln_svm_scaling_info *ranges = ranges_of(model);
    uint64_t features = cli_highest_index(model ? kiln_svm_model_arrays(model)->vectors : request->training_data);
    if (ranges && ranges->feature_count > 0)
        features = (uint64_t)ranges->features[ranges->feature_count - 1].index;
    bool has_label = !table->options->label && columns > features;
    if (columns < features || (has_label && columns > features + 1))
        return CLI_CSV_FAIL(&table->sheet.csv, table->sheet.rows[0].line, 0,
                            "the rows have %zu columns to match, but the model uses %" PRIu64 " features%s", columns,
                            features, columns < features ? "" : "; to take them all the same, give --label-column");
    for (size_t i = 0; i < columns; i++) {
        kiln_svm_role role = has_label && i + 1 == columns ? KILN_SVM_ROLE_LABEL : KILN_SVM_ROLE_NUMBER;
        KILN_TRY(cli_schema_add(&table->schema, &(kiln_svm_column){.name = "", .role = role}));
    }
    cli_schema_finish(&table->schema);
    return KILN_OK;
}

kiln_status cli_match_columns(cli_table *table, const cli_table_request *request)
{
    const cli_sheet *sheet = &table->sheet;
    size_t first = 0;
    size_t end = 0;
    cli_table_find_extent(table, &first, &end);
    if (table->schema.count == 0)
        KILN_TRY(make_plain_schema(table, request, count_unassigned(table, first, end)));
    KILN_TRY(KN_NEW(table->sources, table->schema.count));
    for (size_t i = 0; i < table->schema.count; i++)
        table->sources[i] = CLI_NO_COLUMN;
    const kiln_svm_column *label = cli_schema_find(&table->schema, KILN_SVM_ROLE_LABEL);
    table->has_class_names = label && label->value_count > 0;
    KILN_TRY(cli_index_values(table));
    bool has_names = sheet->header && model_has_names(table);
    for (size_t i = 0; has_names && i < table->schema.count; i++)
        KILN_TRY(cli_table_note_fault(table, CLI_NO_COLUMN, match_by_name(table, i)));
    if (!has_names)
        KILN_TRY(match_by_position(table, request->model));
    take_formats(table);
    return KILN_OK;
}
