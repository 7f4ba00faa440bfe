/* Finding a column, a category or a class by its name, whatever its Unicode form, and failing that its case. */
#ifndef CLI_SHEETS_NAMES_H
#define CLI_SHEETS_NAMES_H

#include "schema.h"

#define CLI_NO_NAME SIZE_MAX

/* Start from {0}, add the names, and sort them before the first search. */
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
