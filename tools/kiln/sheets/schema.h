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

#define CLI_NO_NAME SIZE_MAX

/* The rest are in names.c. An index of names finds a column, a category or a class in any Unicode form, and failing
 * that in any case. Start from {0}, add the names, and sort them before the first search. */
typedef struct cli_names {
    kn_bytes entries;
} cli_names;

kiln_status cli_names_add(cli_names *names, const char *text, size_t index);
void cli_names_sort(cli_names *names);
void cli_names_release(cli_names *names);

/* Adds a column's values, and sorts them. */
kiln_status cli_names_of_values(cli_names *names, const kiln_svm_column *column);

typedef struct cli_match {
    size_t index; /* CLI_NO_NAME if nothing matches */
    size_t other; /* a second name that matches as well, or CLI_NO_NAME */
    bool has_same_case;
} cli_match;

/* A name in another case is found only if none matches in the same case. */
kiln_status cli_names_find(cli_match *match, const cli_names *names, const char *text);

/* Gives the index of a text among a column's values, for which `names` was made. It is their count if the text is none
 * of them, or differs in case from several. */
kiln_status cli_find_value(size_t *index, const cli_names *names, const kiln_svm_column *column, const char *text);

/* Gives the indices of two names that differ only in case, if there are such. */
bool cli_names_find_case_variants(const cli_names *names, size_t indices[2]);

/* Gives the text in Unicode's composed form, NFC. The caller frees it. */
kiln_status cli_normalize(char **normal, const char *text);

bool cli_is_ascii(const char *text, size_t size);

/* Gives a model the columns, with the other spellings by which kiln_svm_model_encode is to know their categories. */
kiln_status cli_add_columns(kiln_svm_model *model, const cli_schema *schema);

#endif
