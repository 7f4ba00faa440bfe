/* A model's columns and class names, for an application that has rows of text. */
#include "svm/model/model.h"

#include "base/number.h"
#include "formats/csv.h"
#include "svm/model/cell.h"
#include "svm/model/date.h"

#include <math.h>
#include <string.h>

const kiln_svm_column *kiln_svm_model_column(const kiln_svm_model *model, size_t index)
{
    return model && index < model->preamble.schema.count ? &model->preamble.schema.columns[index] : NULL;
}

const char *kiln_svm_model_class_name(const kiln_svm_model *model, double label)
{
    return model ? kn_schema_class_name(&model->preamble.schema, label) : NULL;
}

/* Beside a decimal point, 1,234 is more likely a slip than thousands, and is refused. */
static kiln_status read_number(double *value, const kiln_svm_column *column, size_t number, const char *text)
{
    if (kn_format_has_days(column->format))
        return kn_date_days(value, text, column->format) == KILN_OK
                   ? KILN_OK
                   : KN_INVALID("encode: cell %zu: %s", number, kiln_last_error());
    kn_cell cell = kn_cell_read(text);
    *value = cell.with_point;
    if (!isfinite(*value) || (strchr(text, ',') && !isnan(cell.with_comma)))
        return KN_INVALID("encode: cell %zu, \"%s\", is not a finite number", number, text);
    return KILN_OK;
}

/* Gives the count of the column's values if the text is none of them, or could be several. */
static size_t find_category(const kn_schema *schema, size_t number, const char *text)
{
    const kiln_svm_column *column = &schema->columns[number];
    size_t none = column->value_count;
    size_t place = kn_column_place(column, text);
    if (place != none)
        return place;
    size_t count = 0;
    const kn_spelling *spellings = kn_schema_spellings(schema, &count);
    bool are_several = false;
    for (size_t i = 0; i < none + count; i++) {
        const kn_spelling *other = i < none ? NULL : &spellings[i - none];
        if (other ? other->column != number || !kn_match_in_any_case(other->text, text)
                  : !kn_match_in_any_case(column->values[i], text))
            continue;
        if (other && strcmp(other->text, text) == 0)
            return other->place;
        size_t own = other ? other->place : i;
        are_several |= own == none || (place != none && place != own);
        place = own;
    }
    return are_several ? none : place;
}

/* A text of NULL stands for the usual value. */
static kiln_status encode_text(double *features, const kn_schema *schema, size_t number, const char *text)
{
    const kiln_svm_column *column = &schema->columns[number];
    double *first = features + column->first_feature - 1;
    if (column->role == KILN_SVM_ROLE_NUMBER) {
        *first = column->usual;
        return text ? read_number(first, column, number, text) : KILN_OK;
    }
    if (text && kn_is_missing_in(column->format, text))
        return KN_INVALID("encode: cell %zu, \"%s\", is a missing value; NULL stands for the usual one", number, text);
    size_t place = text ? find_category(schema, number, text) : (size_t)column->usual;
    for (size_t i = 0; i < column->value_count; i++)
        first[i] = i == place;
    return KILN_OK;
}

static kiln_status encode_cell(double *features, const kn_schema *schema, size_t number, const char *cell)
{
    char *text = cell ? kn_format("%s", cell) : NULL;
    if (cell && !text)
        return KILN_ERR_OUT_OF_MEMORY;
    if (text)
        kn_csv_trim(text);
    kiln_status status = encode_text(features, schema, number, text);
    free(text);
    return status;
}

kiln_status kiln_svm_model_encode(const kiln_svm_model *model, double *features, const char *const *cells)
{
    KN_REQUIRE("encode", model);
    KN_REQUIRE("encode", features);
    KN_REQUIRE("encode", cells);
    const kn_schema *schema = &model->preamble.schema;
    if (schema->count == 0)
        return KN_INVALID("encode: the model has no columns, since it was not trained on a sheet");
    for (size_t i = 0; i < schema->count; i++)
        if (kn_is_feature(schema->columns[i].role))
            KILN_TRY(encode_cell(features, schema, i, cells[i]));
    return KILN_OK;
}
