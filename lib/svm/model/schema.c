#include "svm/model/schema.h"

#include "base/arith.h"
#include "svm/model/cell.h"
#include "svm/model/date.h"

#include <string.h>

/* The public struct has them as constants. */
static void free_constant(const void *memory)
{
    void *owned = NULL;
    memcpy(&owned, &memory, sizeof owned);
    free(owned);
}

kiln_status kn_schema_add(kn_schema *schema, const char *name, kiln_svm_role role)
{
    kiln_svm_column column = {.name = kn_format("%s", name), .role = role};
    if (!column.name)
        return KILN_ERR_OUT_OF_MEMORY;
    kn_bytes_append(&schema->list, &column, sizeof column);
    schema->columns = (void *)schema->list.data;
    schema->count = schema->list.size / sizeof column;
    if (schema->list.failed)
        free_constant(column.name);
    return kn_bytes_status(&schema->list);
}

/* One block has the pointers, and then the texts. */
kiln_status kn_column_set_values(kiln_svm_column *column, const char *const *values, size_t count)
{
    uint64_t bytes = count * sizeof *values;
    for (size_t i = 0; i < count; i++)
        bytes += strlen(values[i]) + 1;
    const char **copies = kn_allocate(bytes, 1);
    if (!copies)
        return KILN_ERR_OUT_OF_MEMORY;
    char *text = (char *)(copies + count);
    for (size_t i = 0; i < count; text += strlen(values[i++]) + 1)
        copies[i] = memcpy(text, values[i], strlen(values[i]) + 1);
    free_constant(column->values);
    column->values = copies;
    column->value_count = count;
    return KILN_OK;
}

kiln_status kn_schema_add_spelling(kn_schema *schema, size_t place, const char *text)
{
    kn_spelling spelling = {schema->count - 1, place, kn_format("%s", text)};
    if (!spelling.text)
        return KILN_ERR_OUT_OF_MEMORY;
    kn_bytes_append(&schema->spellings, &spelling, sizeof spelling);
    if (schema->spellings.failed)
        free(spelling.text);
    return kn_bytes_status(&schema->spellings);
}

void kn_schema_finish(kn_schema *schema)
{
    schema->features = 0;
    for (size_t i = 0; i < schema->count; i++) {
        kiln_svm_column *column = &schema->columns[i];
        column->first_feature = kn_is_feature(column->role) ? schema->features + 1 : 0;
        schema->features += column->role == KILN_SVM_ROLE_TEXT ? column->value_count : kn_is_feature(column->role);
    }
}

void kn_schema_release(kn_schema *schema)
{
    for (size_t i = 0; i < schema->count; i++) {
        free_constant(schema->columns[i].name);
        free_constant(schema->columns[i].values);
    }
    size_t count = 0;
    const kn_spelling *spellings = kn_schema_spellings(schema, &count);
    for (size_t i = 0; i < count; i++)
        free(spellings[i].text);
    free(schema->spellings.data);
    free(schema->list.data);
    *schema = (kn_schema){0};
}

const char *kn_role_name(kiln_svm_role role)
{
    static const char *const names[] = {"number", "text", "label", "id", "ignored"};
    return (size_t)role < KN_COUNT_OF(names) ? names[role] : NULL;
}

const kiln_svm_column *kn_schema_find(const kn_schema *schema, kiln_svm_role role)
{
    for (size_t i = 0; i < schema->count; i++)
        if (schema->columns[i].role == role)
            return &schema->columns[i];
    return NULL;
}

bool kn_schema_has_names(const kn_schema *schema)
{
    for (size_t i = 0; i < schema->count; i++)
        if (*schema->columns[i].name)
            return true;
    return false;
}

int kn_compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool kn_texts_all_differ(const char **texts, size_t count)
{
    qsort(texts, count, sizeof *texts, kn_compare_texts);
    for (size_t i = 1; i < count; i++)
        if (strcmp(texts[i - 1], texts[i]) == 0)
            return false;
    return true;
}

bool kn_is_missing_in(kiln_svm_format format, const char *cell)
{
    if (format == KILN_SVM_FORMAT_VERBATIM)
        return !*cell;
    return kn_cell_is_missing(cell) || (kn_format_has_days(format) && strcmp(cell, "NaT") == 0);
}

size_t kn_column_place(const kiln_svm_column *column, const char *text)
{
    const char *const *found =
        column->value_count ? bsearch(&text, column->values, column->value_count, sizeof text, kn_compare_texts) : NULL;
    return found ? (size_t)(found - column->values) : column->value_count;
}

const char *kn_schema_class_name(const kn_schema *schema, double label)
{
    const kiln_svm_column *column = kn_schema_find(schema, KILN_SVM_ROLE_LABEL);
    bool has_name = column && label >= 1 && label <= (double)column->value_count && label == (double)(size_t)label;
    return has_name ? column->values[(size_t)label - 1] : NULL;
}
