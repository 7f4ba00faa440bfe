/* The columns of the sheet that a model was trained on, and how their cells become features. */
#ifndef KN_SVM_MODEL_SCHEMA_H
#define KN_SVM_MODEL_SCHEMA_H

#include "base/memory.h"

#include <kiln/svm.h>

enum {
    KN_MAX_COLUMNS = 1 << 16,
    KN_MAX_CATEGORIES = KILN_SVM_MAX_CLASSES
};

/* Another way to write a category, which the library could not work out without Unicode's tables. */
typedef struct kn_spelling {
    size_t column;
    size_t place; /* among that column's values; their count if it could be several of them */
    char *text;
} kn_spelling;

/* Start from {0}. It owns all that its columns point to. */
typedef struct kn_schema {
    kiln_svm_column *columns;
    size_t count;
    uint64_t features;
    kn_bytes list;      /* the memory of `columns` */
    kn_bytes spellings; /* of kn_spelling, by ascending column */
} kn_schema;

/* Adds a column with no values, and a copy of the name. */
kiln_status kn_schema_add(kn_schema *schema, const char *name, kiln_svm_role role);

/* Gives a column copies of these, which must ascend by strcmp. */
kiln_status kn_column_set_values(kiln_svm_column *column, const char *const *values, size_t count);

/* Adds a copy of the text, as a spelling of a value of the last column. */
kiln_status kn_schema_add_spelling(kn_schema *schema, size_t place, const char *text);

static inline const kn_spelling *kn_schema_spellings(const kn_schema *schema, size_t *count)
{
    *count = schema->spellings.size / sizeof(kn_spelling);
    return (const void *)schema->spellings.data;
}

/* Numbers the features, once every column has its role and its values. */
void kn_schema_finish(kn_schema *schema);
void kn_schema_release(kn_schema *schema);

static inline bool kn_is_feature(kiln_svm_role role)
{
    return role == KILN_SVM_ROLE_NUMBER || role == KILN_SVM_ROLE_TEXT;
}

/* Such as "number"; NULL past the last. */
const char *kn_role_name(kiln_svm_role role);

/* The first with this role, or NULL. */
const kiln_svm_column *kn_schema_find(const kn_schema *schema, kiln_svm_role role);

/* Whether the sheet had a header. */
bool kn_schema_has_names(const kn_schema *schema);

/* The place of the text among the column's values; their count if it is not one. */
size_t kn_column_place(const kiln_svm_column *column, const char *text);

/* Whether a cell has no value, in a column of this format. */
bool kn_is_missing_in(kiln_svm_format format, const char *cell);

/* The name of the class with this label, or NULL. */
const char *kn_schema_class_name(const kn_schema *schema, double label);

/* For qsort, of pointers to text. */
int kn_compare_texts(const void *a, const void *b);

/* It sorts the texts. */
bool kn_texts_all_differ(const char **texts, size_t count);

#endif
