/* The columns of the sheet that a model was trained on, and how a row of their cells becomes features. */
#include "svm/model/model.h"

#include "base/number.h"
#include "base/utf8.h"
#include "svm/model/date.h"

#include <string.h>

const kiln_svm_column *kn_find_column(const kn_preamble *preamble, kiln_svm_role role)
{
    for (size_t i = 0; i < kn_column_count(preamble); i++)
        if (kn_column_at(preamble, i)->info.role == role)
            return &kn_column_at(preamble, i)->info;
    return NULL;
}

bool kn_has_room_for_column(const kn_preamble *preamble, kiln_svm_role role)
{
    bool is_single = role == KILN_SVM_ROLE_LABEL || role == KILN_SVM_ROLE_ID;
    return kn_column_count(preamble) < KILN_SVM_MAX_COLUMNS && !(is_single && kn_find_column(preamble, role));
}

bool kn_usual_value_fits(const kiln_svm_column_params *column)
{
    double usual = column->usual;
    if (column->role == KILN_SVM_ROLE_TEXT)
        return usual >= 0 && usual < (double)column->value_count && usual == (int)usual;
    return column->role != KILN_SVM_ROLE_NUMBER || isfinite(usual);
}

bool kn_format_fits(const kiln_svm_column_params *column)
{
    return (unsigned)column->format <= KILN_SVM_FORMAT_DATE_YMD &&
           (column->value_count > 0 ? !kn_format_has_days(column->format) : column->format != KILN_SVM_FORMAT_VERBATIM);
}

bool kn_class_names_fit(size_t name_count, const kn_libsvm_model *model)
{
    for (size_t i = 0; name_count > 0 && i < model->classes; i++)
        if (!model->labels || model->labels[i] < 1 || (size_t)model->labels[i] > name_count)
            return false;
    return true;
}

static const char *copy_text(char **to, const char *text)
{
    size_t size = strlen(text) + 1;
    *to += size;
    return memcpy(*to - size, text, size);
}

kiln_status kn_preamble_add_column(kn_preamble *preamble, const kiln_svm_column_params *column)
{
    uint64_t bytes = strlen(column->name) + 1;
    for (size_t i = 0; i < column->value_count; i++)
        bytes += sizeof *column->values + strlen(column->values[i]) + 1;
    for (size_t i = 0; i < column->spelling_count; i++)
        bytes += sizeof *column->spellings + strlen(column->spellings[i].text) + 1;
    /* A copy takes the failure, so that the list can still grow afterwards. */
    kn_bytes list = preamble->columns;
    if (!kn_bytes_reserve(&list, sizeof(kn_column)))
        return kn_bytes_status(&list);
    preamble->columns = list;
    kiln_svm_spelling *spellings = kn_allocate(bytes, 1);
    if (!spellings)
        return KILN_ERR_OUT_OF_MEMORY;
    const char **values = (void *)(spellings + column->spelling_count);
    char *texts = (char *)(values + column->value_count);
    for (size_t i = 0; i < column->value_count; i++)
        values[i] = copy_text(&texts, column->values[i]);
    for (size_t i = 0; i < column->spelling_count; i++)
        spellings[i] = (kiln_svm_spelling){copy_text(&texts, column->spellings[i].text), column->spellings[i].value};
    bool is_feature = kn_is_feature(column->role);
    const kn_column copy = {{.name = copy_text(&texts, column->name),
                             .role = column->role,
                             .first_feature = is_feature ? preamble->features + 1 : 0,
                             .values = values,
                             .value_count = column->value_count,
                             .usual = is_feature ? column->usual : 0,
                             .format = column->format},
                            spellings,
                            column->spelling_count};
    kn_bytes_append(&preamble->columns, &copy, sizeof copy);
    preamble->features += column->role == KILN_SVM_ROLE_TEXT ? column->value_count : is_feature;
    return KILN_OK;
}

void kn_preamble_release(kn_preamble *preamble)
{
    for (size_t i = 0; i < kn_column_count(preamble); i++)
        free(kn_column_at(preamble, i)->spellings);
    free(preamble->columns.data);
    kn_scaling_release(&preamble->scaling);
    *preamble = (kn_preamble){0};
}

const kiln_svm_column *kiln_svm_model_column(const kiln_svm_model *model, size_t index)
{
    return model && index < model->info.columns ? &kn_column_at(&model->preamble, index)->info : NULL;
}

const char *kiln_svm_model_class_name(const kiln_svm_model *model, double label)
{
    const kiln_svm_column *column = model ? kn_find_column(&model->preamble, KILN_SVM_ROLE_LABEL) : NULL;
    bool has_name = column && label >= 1 && label <= (double)column->value_count && label == (double)(size_t)label;
    return has_name ? column->values[(size_t)label - 1] : NULL;
}

static const char op[] = "add column";

static bool is_utf8(const char *text)
{
    return text && kn_utf8_is_valid(text, strlen(text));
}

static kiln_status check_values(const kiln_svm_column_params *column)
{
    size_t most =
        column->role == KILN_SVM_ROLE_TEXT || column->role == KILN_SVM_ROLE_LABEL ? KILN_SVM_MAX_CATEGORIES : 0;
    if (column->value_count > most)
        return KN_INVALID("%s: %zu values; a column of role %d may have %zu", op, column->value_count,
                          (int)column->role, most);
    for (size_t i = 0; i < column->value_count; i++) {
        if (!column->values || !is_utf8(column->values[i]))
            return KN_INVALID("%s: value %zu is NULL, or is not UTF-8", op, i);
        if (i > 0 && strcmp(column->values[i - 1], column->values[i]) >= 0)
            return KN_INVALID("%s: value %zu, %s, is out of order; values must ascend by strcmp", op, i,
                              kn_quote(column->values[i]).text);
    }
    return KILN_OK;
}

static kiln_status check_spellings(const kiln_svm_column_params *column)
{
    if (column->spelling_count > 0 && column->role != KILN_SVM_ROLE_TEXT)
        return KN_INVALID("%s: only a text column may have spellings", op);
    for (size_t i = 0; i < column->spelling_count; i++) {
        if (!column->spellings || !is_utf8(column->spellings[i].text))
            return KN_INVALID("%s: spelling %zu is NULL, or is not UTF-8", op, i);
        if (column->spellings[i].value > column->value_count)
            return KN_INVALID("%s: spelling %zu is of value %zu, but there are %zu", op, i, column->spellings[i].value,
                              column->value_count);
    }
    return KILN_OK;
}

static kiln_status check_column(const kiln_svm_model *model, const kiln_svm_column_params *column)
{
    if (!is_utf8(column->name))
        return KN_INVALID("%s: the name is NULL, or is not UTF-8", op);
    if ((unsigned)column->role > KILN_SVM_ROLE_IGNORED)
        return KN_INVALID("%s: %d is no role", op, (int)column->role);
    if (!kn_has_room_for_column(&model->preamble, column->role))
        return KN_INVALID("%s: a model has at most one label, one id and %d columns", op, KILN_SVM_MAX_COLUMNS);
    KILN_TRY(check_values(column));
    if (!kn_usual_value_fits(column))
        return KN_INVALID("%s: usual is %s; it must be finite, and for text the index of a value", op,
                          kn_number(column->usual).text);
    if (!kn_format_fits(column))
        return KN_INVALID("%s: a column with %zu values cannot have format %d", op, column->value_count,
                          (int)column->format);
    if (column->role == KILN_SVM_ROLE_LABEL && !kn_class_names_fit(column->value_count, &model->contents))
        return KN_INVALID("%s: these class names need a classifier whose labels are from 1 to %zu", op,
                          column->value_count);
    return check_spellings(column);
}

kiln_status kiln_svm_model_add_column(kiln_svm_model *model, const kiln_svm_column_params *column)
{
    KN_REQUIRE(op, model);
    if (model->sharers > 0)
        return KN_INVALID("%s: a predictor holds the model", op);
    kiln_svm_column_params taken = KILN_SVM_COLUMN_PARAMS_INIT;
    KILN_TRY(kn_take_params(op, &taken, column));
    KILN_TRY(check_column(model, &taken));
    KILN_TRY(kn_preamble_add_column(&model->preamble, &taken));
    kn_model_describe(model);
    return KILN_OK;
}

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
