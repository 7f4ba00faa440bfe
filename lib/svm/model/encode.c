/* Turning a row of cells into a model's features. */
#include "svm/model/model.h"

#include "base/utf8.h"
#include "svm/model/date.h"

#include <string.h>

/* "1,234" is refused, because a decimal comma by mistake is more likely than a separator of thousands. */
static kiln_status read_number(double *value, const kiln_svm_column *column, size_t number, const char *text)
{
    if (kn_format_has_days(column->format))
        return kiln_svm_cell_days(value, text, column->format) == KILN_OK
                   ? KILN_OK
                   : KN_INVALID("encode: cell %zu: %s", number, kiln_last_error());
    kiln_svm_cell cell = kiln_svm_cell_read(text);
    *value = cell.with_point;
    if (!isfinite(*value) || (strchr(text, ',') && !isnan(cell.with_comma)))
        return KN_INVALID("encode: cell %zu, \"%s\", is not a finite number", number, text);
    return KILN_OK;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Gives the count of the column's values if the text is none of them, or could be several. */
static size_t find_category(const kn_column *column, const char *text)
{
    const char *const *values = column->info.values;
    size_t none = column->info.value_count;
    const char *const *exact = bsearch(&text, values, none, sizeof text, compare_texts);
    if (exact)
        return (size_t)(exact - values);
    size_t found = none;
    bool are_several = false;
    for (size_t i = 0; i < none + column->spelling_count; i++) {
        kiln_svm_spelling other = i < none ? (kiln_svm_spelling){values[i], i} : column->spellings[i - none];
        if (!kn_match_in_any_case(other.text, text))
            continue;
        if (strcmp(other.text, text) == 0)
            return other.value;
        are_several |= other.value == none || (found != none && found != other.value);
        found = other.value;
    }
    return are_several ? none : found;
}

/* A text of NULL stands for the usual value. */
static kiln_status encode_text(double *features, const kn_column *owner, size_t number, const char *text)
{
    const kiln_svm_column *column = &owner->info;
    double *first = features + column->first_feature - 1;
    if (column->role == KILN_SVM_ROLE_NUMBER) {
        *first = column->usual;
        return text ? read_number(first, column, number, text) : KILN_OK;
    }
    if (text && kiln_svm_cell_is_missing(text, column->format))
        return KN_INVALID("encode: cell %zu, \"%s\", is a missing value; NULL stands for the usual one", number, text);
    size_t category = text ? find_category(owner, text) : (size_t)column->usual;
    for (size_t i = 0; i < column->value_count; i++)
        first[i] = i == category;
    return KILN_OK;
}

static kiln_status encode_cell(double *features, const kn_column *owner, size_t number, const char *cell)
{
    char *text = cell ? kn_format("%s", cell) : NULL;
    if (cell && !text)
        return KILN_ERR_OUT_OF_MEMORY;
    if (text)
        text[kn_move_trimmed(text, text, strchr(text, '\0'))] = '\0';
    kiln_status status = encode_text(features, owner, number, text);
    free(text);
    return status;
}

kiln_status kiln_svm_model_encode(const kiln_svm_model *model, double *features, const char *const *cells)
{
    KN_REQUIRE("encode", model);
    KN_REQUIRE("encode", features);
    KN_REQUIRE("encode", cells);
    if (model->info.columns == 0)
        return KN_INVALID("encode: the model has no columns, since it was not trained on a sheet");
    for (size_t i = 0; i < model->info.columns; i++) {
        const kn_column *column = kn_column_at(&model->preamble, i);
        if (kn_is_feature(column->info.role))
            KILN_TRY(encode_cell(features, column, i, cells[i]));
    }
    return KILN_OK;
}
