#include "schema.h"

#include <string.h>

kiln_status cli_schema_add(cli_schema *schema, const kiln_svm_column *column)
{
    kiln_svm_column blank = {.role = column->role, .usual = column->usual, .format = column->format};
    kn_bytes_append(&schema->list, &blank, sizeof blank);
    KILN_TRY(kn_bytes_status(&schema->list));
    schema->columns = (void *)schema->list.data;
    kiln_svm_column *copy = &schema->columns[schema->count++];
    copy->name = kn_format("%s", column->name);
    return copy->name ? cli_column_set_values(copy, column->values, column->value_count) : KILN_ERR_OUT_OF_MEMORY;
}

/* One block has the pointers, and then the texts. */
kiln_status cli_column_set_values(kiln_svm_column *column, const char *const *values, size_t count)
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
    free(kn_drop_const(column->values));
    column->values = copies;
    column->value_count = count;
    return KILN_OK;
}

void cli_schema_finish(cli_schema *schema)
{
    schema->features = 0;
    for (size_t i = 0; i < schema->count; i++) {
        kiln_svm_column *column = &schema->columns[i];
        column->first_feature = cli_is_feature(column->role) ? schema->features + 1 : 0;
        schema->features += column->role == KILN_SVM_ROLE_TEXT ? column->value_count : cli_is_feature(column->role);
    }
}

void cli_schema_release(cli_schema *schema)
{
    for (size_t i = 0; i < schema->count; i++) {
        free(kn_drop_const(schema->columns[i].name));
        free(kn_drop_const(schema->columns[i].values));
    }
    free(schema->list.data);
    *schema = (cli_schema){0};
}

const kiln_svm_column *cli_schema_find(const cli_schema *schema, kiln_svm_role role)
{
    for (size_t i = 0; i < schema->count; i++)
        if (schema->columns[i].role == role)
            return &schema->columns[i];
    return NULL;
}

const char *cli_role_name(kiln_svm_role role)
{
    static const char *const names[] = {"number", "text", "label", "id", "ignored"};
    return names[role];
}

const char *cli_date_order_name(kiln_svm_format format)
{
    static const char *const names[] = {"day/month/year", "month/day/year", "year/month/day"};
    return names[format - KILN_SVM_FORMAT_DATE_DMY];
}

int cli_compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}
