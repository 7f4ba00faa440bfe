/* Matching a model's columns by their places, where the sheet or the model has no names. */
#include "support/console.h"
#include "table.h"

#include "base/arith.h"
#include "svm/model/cell.h"
#include "svm/model/date.h"
#include "svm/model/model.h"

#include <math.h>

/* A layout says which of the model's columns the sheet has besides the features. Those with more come first. */
enum {
    LACKS_LABEL = 1 << 0,
    LACKS_IGNORED = 1 << 1,
    LACKS_ID = 1 << 2,
    LAYOUTS = 1 << 3,
    MOST_WIDTHS = 2,       /* of the training range, by which a value may be off the median and still suit its column */
    LEAST_COUNTED_ROWS = 3 /* whose numbers go up by one, and so are no measurement */
};

static bool layout_has(const cli_table *table, unsigned layout, kiln_svm_role role)
{
    unsigned bit = role == KILN_SVM_ROLE_LABEL ? LACKS_LABEL : role == KILN_SVM_ROLE_ID ? LACKS_ID : LACKS_IGNORED;
    return kn_is_feature(role) || (cli_is_sought(table, role) && !(layout & bit));
}

static size_t length_of(const cli_table *table, unsigned layout)
{
    size_t count = 0;
    for (size_t i = 0; i < table->schema->count; i++)
        count += layout_has(table, layout, table->schema->columns[i].role);
    return count;
}

size_t cli_count_unclaimed(const cli_table *table, size_t first, size_t end)
{
    size_t count = 0;
    for (size_t i = first; i < end; i++)
        count += !table->claims[i].is_given;
    return count;
}

static void lay_out(size_t *sources, const cli_table *table, unsigned layout, size_t first)
{
    for (size_t i = 0, source = first; i < table->schema->count; i++) {
        sources[i] = CLI_NO_COLUMN;
        if (!layout_has(table, layout, table->schema->columns[i].role))
            continue;
        while (table->claims[source].is_given)
            source++;
        sources[i] = source++;
    }
}

/* A model that is not yet trained has no classes, and then any label fits. */
static bool is_class_of(const kiln_svm_model_info *info, double label)
{
    for (size_t i = 0; info->labels && i < info->classes; i++)
        if (info->labels[i] == label)
            return true;
    return !kiln_svm_is_classifier(info->type) || info->classes == 0;
}

static int compare_ranges(const void *index, const void *range)
{
    uint64_t own = (uint64_t)((const kn_feature_range *)range)->index;
    return (*(const uint64_t *)index > own) - (*(const uint64_t *)index < own);
}

/* A model that scales knows how widely the training values lay around their median. */
static bool is_near_training(const kn_libsvm_range *ranges, const kiln_svm_column *column, double value)
{
    const kn_feature_range *range =
        ranges->feature_count == 0
            ? NULL
            : bsearch(&column->first_feature, ranges->features, ranges->feature_count, sizeof *range, compare_ranges);
    return !range || fabs(value - column->usual) <= MOST_WIDTHS * (range->seen.most - range->seen.least);
}

static bool cell_fits(const cli_table *table, const kiln_svm_model *model, size_t column, const char *text)
{
    const kiln_svm_column *own = &table->schema->columns[column];
    size_t place = 0;
    if (own->role == KILN_SVM_ROLE_IGNORED || kn_cell_is_missing(text))
        return true;
    if (own->value_count > 0)
        return cli_find_value(&place, &table->values[column], own, text) == KILN_OK && place < own->value_count;
    if (kn_format_has_days(own->format))
        return kn_date_read(text).kind != KILN_SVM_FORMAT_PLAIN;
    kn_cell cell = kn_cell_read(text);
    double value = isnan(cell.with_point) ? cell.with_comma : cell.with_point;
    if (own->role == KILN_SVM_ROLE_ID)
        return !cell.is_number || value == floor(value);
    return cell.is_number && (own->role == KILN_SVM_ROLE_LABEL ? is_class_of(&model->info, value)
                                                               : is_near_training(&model->preamble.range, own, value));
}

/* What the first rows say of a source, as one of the model's columns. */
typedef struct column_fit {
    size_t misfits;
    size_t steps; /* from a number to the next whole number */
    double previous;
} column_fit;

/* Counts the columns in which most cells do not fit, and the measurements that would be counting the rows. */
static kiln_status count_misfits(size_t *count, const cli_table *table, const kiln_svm_model *model,
                                 const size_t *sources)
{
    size_t rows = KN_MIN(table->sheet.row_count, KN_CSV_SAMPLE_ROWS);
    column_fit *fits = NULL;
    KILN_TRY(KN_NEW(fits, table->schema->count));
    for (size_t row = 0; row < rows; row++) {
        cli_table_seek(table, row);
        for (size_t i = 0; i < table->schema->count; i++) {
            if (sources[i] == CLI_NO_COLUMN)
                continue;
            double value = kn_cell_read(table->cells[sources[i]]).with_point;
            fits[i].misfits += !cell_fits(table, model, i, table->cells[sources[i]]);
            fits[i].steps += row > 0 && value == fits[i].previous + 1 && value == floor(value);
            fits[i].previous = value;
        }
    }
    *count = 0;
    for (size_t i = 0; i < table->schema->count; i++)
        *count += 2 * fits[i].misfits > rows || (table->schema->columns[i].role == KILN_SVM_ROLE_NUMBER &&
                                                 rows >= LEAST_COUNTED_ROWS && fits[i].steps + 1 == rows);
    free(fits);
    return KILN_OK;
}

static bool have_same_features(const kn_schema *schema, const size_t *one, const size_t *other)
{
    for (size_t i = 0; i < schema->count; i++)
        if (kn_is_feature(schema->columns[i].role) && one[i] != other[i])
            return false;
    return true;
}

/* Names the first column that is no feature in one layout, and the option that would say so. */
static void print_advice(kn_bytes *text, const kn_schema *schema, const size_t *sources, const size_t *others)
{
    static const char *const options[] = {[KILN_SVM_ROLE_LABEL] = "--label-column",
                                          [KILN_SVM_ROLE_ID] = "--id-column",
                                          [KILN_SVM_ROLE_IGNORED] = "--ignore-columns"};
    for (size_t i = 0; i < schema->count; i++) {
        if (!kn_is_feature(schema->columns[i].role) && sources[i] != CLI_NO_COLUMN && others[i] == CLI_NO_COLUMN) {
            kn_bytes_print(text, "%s%s %zu", text->size ? " or " : "", options[schema->columns[i].role],
                           sources[i] + 1);
            return;
        }
    }
}

static kiln_status refuse_tie(const cli_table *table, const size_t *one, const size_t *other)
{
    kn_bytes advice = {0};
    print_advice(&advice, table->schema, one, other);
    print_advice(&advice, table->schema, other, one);
    kiln_status status = kn_bytes_status(&advice);
    if (status == KILN_OK)
        status =
            KN_CSV_FAIL(&table->sheet.csv, table->sheet.rows[0].line, 0,
                        "the rows lack one of the model's columns, and their cells do not tell which; add a header, "
                        "or give %s",
                        advice.data);
    free(advice.data);
    return status;
}

/* Of the layouts with the sheet's number of columns, it takes the one that the cells fit best. `room` has space for the
 * sources of three layouts. */
static kiln_status choose_layout(cli_table *table, const kiln_svm_model *model, size_t *room, size_t first,
                                 size_t length)
{
    size_t count = table->schema->count;
    size_t *best = room + count;
    size_t *rival = best + count;
    size_t fewest = SIZE_MAX;
    bool is_tied = false;
    for (unsigned layout = 0; layout < LAYOUTS; layout++) {
        size_t misfits = 0;
        if (length_of(table, layout) != length)
            continue;
        lay_out(room, table, layout, first);
        KILN_TRY(count_misfits(&misfits, table, model, room));
        if (misfits < fewest || (misfits == fewest && !have_same_features(table->schema, room, best))) {
            is_tied = misfits == fewest;
            fewest = misfits;
            memcpy(is_tied ? rival : best, room, count * sizeof *room);
        }
    }
    if (is_tied)
        return refuse_tie(table, best, rival);
    for (size_t i = 0; i < count; i++)
        if (best[i] != CLI_NO_COLUMN)
            cli_take_source(table, i, best[i]);
    return KILN_OK;
}

static bool has_layout_of(const cli_table *table, size_t length)
{
    for (unsigned layout = 0; layout < LAYOUTS; layout++)
        if (length_of(table, layout) == length)
            return true;
    return false;
}

/* Such as "1,5", for a model of one number. */
static bool may_be_one_column(const cli_table *table)
{
    const kn_sheet *sheet = &table->sheet;
    return table->schema->features == 1 && sheet->width == 2 && sheet->csv.delimiter == ',' &&
           !sheet->params.csv.delimiter && !sheet->header && sheet->columns[0].texts + sheet->columns[1].texts == 0 &&
           !(sheet->columns[0].signs & KN_DECIMAL_POINT) && !(sheet->columns[1].signs & KN_DECIMAL_POINT) &&
           !sheet->columns[1].is_blank;
}

/* Empty columns at the sides are tried as the table's own first, since they may be missing cells. */
kiln_status cli_match_by_place(cli_table *table, const kiln_svm_model *model)
{
    const kn_sheet *sheet = &table->sheet;
    if (may_be_one_column(table))
        return KN_CSV_FAIL(
            &sheet->csv, sheet->rows[0].line, 0,
            "each row is two cells with --delimiter comma, and one number with --delimiter semicolon; give one");
    size_t first = 0;
    size_t end = sheet->width;
    if (!has_layout_of(table, cli_count_unclaimed(table, first, end)))
        cli_table_find_extent(table, &first, &end);
    size_t length = cli_count_unclaimed(table, first, end);
    if (!has_layout_of(table, length))
        return KN_CSV_FAIL(&sheet->csv, sheet->rows[0].line, end - 1,
                           "the rows have %zu columns to match, but the model has %zu, or %zu without its label",
                           length, length_of(table, 0), length_of(table, LACKS_LABEL));
    size_t *room = NULL;
    KILN_TRY(KN_NEW(room, 3 * table->schema->count));
    kiln_status status = choose_layout(table, model, room, first, length);
    free(room);
    if (status == KILN_OK && kn_schema_has_names(table->schema))
        cli_warn("%s has no header, so its columns must be in the model's order", sheet->csv.name);
    return status;
}
