/* The columns that a model has or is to get, with their roles and their values. */
#ifndef CLI_SHEETS_SCHEMA_H
#define CLI_SHEETS_SCHEMA_H

#include "base/memory.h"

#include <kiln/svm_columns.h>

/* Start from {0}. It owns all that its columns point to. */
typedef struct cli_schema {
    kiln_svm_column *columns;
    size_t count;
    uint64_t features;
    kn_bytes list; /* the memory of `columns` */
} cli_schema;

/* Appends a copy of a column, and of its name and its values. */
kiln_status cli_schema_add(cli_schema *schema, const kiln_svm_column *column);

/* Gives a column copies of these values, which must ascend by strcmp. */
kiln_status cli_column_set_values(kiln_svm_column *column, const char *const *values, size_t count);

/* Numbers the features, once every column has its role and its values. */
void cli_schema_finish(cli_schema *schema);
void cli_schema_release(cli_schema *schema);

/* Gives the first column with this role, or NULL. */
const kiln_svm_column *cli_schema_find(const cli_schema *schema, kiln_svm_role role);

/* These give words such as "number" and "day/month/year". The format must have an order. */
const char *cli_role_name(kiln_svm_role role);
const char *cli_date_order_name(kiln_svm_format format);

/* For qsort and bsearch on pointers to text. */
int cli_compare_texts(const void *a, const void *b);

static inline bool cli_is_feature(kiln_svm_role role)
{
    return role == KILN_SVM_ROLE_NUMBER || role == KILN_SVM_ROLE_TEXT;
}

static inline bool cli_format_has_days(kiln_svm_format format)
{
    return format >= KILN_SVM_FORMAT_TIME;
}

#endif
