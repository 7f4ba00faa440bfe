/* A model's columns and class names, for an application that has rows of text. */
#include "svm/model.h"

#include "base/number.h"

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

static kiln_status encode_cell(double *features, const kiln_svm_column *column, size_t number, const char *cell)
{
    double *first = features + column->first_feature - 1;
    if (column->role == KILN_SVM_ROLE_NUMBER) {
        *first = column->usual;
        if (cell && !(kn_parse_double(first, cell, cell + strlen(cell)) && isfinite(*first)))
            return KN_INVALID("encode: cell %zu, \"%s\", is not a finite number", number, cell);
        return KILN_OK;
    }
    size_t place = cell ? kn_column_place(column, cell) : (size_t)column->usual;
    if (place == column->value_count)
        return KN_INVALID("encode: cell %zu, \"%s\", is a category that the model has not seen", number, cell);
    for (size_t i = 0; i < column->value_count; i++)
        first[i] = i == place;
    return KILN_OK;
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
            KILN_TRY(encode_cell(features, &schema->columns[i], i, cells[i]));
    return KILN_OK;
}
