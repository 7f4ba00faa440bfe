/* A sheet whose columns have roles: new ones for training, or a model's. */
#ifndef KILN_CLI_TABLE_H
#define KILN_CLI_TABLE_H

#include "sheet_options.h"

#include "formats/libsvm_data.h"

typedef enum cli_labels {
    CLI_LABELS_NUMBERS,
    CLI_LABELS_CLASSES, /* names, or whole numbers */
    CLI_LABELS_EITHER
} cli_labels;

#define CLI_NO_COLUMN SIZE_MAX

typedef struct cli_table {
    kn_bytes text;
    kn_sheet sheet;
    const cli_sheet_options *options;
    cli_claim *claims;

    kn_schema own_schema;
    const kn_schema *schema; /* that, or a model's */
    size_t *sources;         /* for each of the schema's columns, the sheet's or CLI_NO_COLUMN */
    size_t label_source;
    size_t id_source;
    bool is_for_training;
    bool has_class_names;
    bool has_whole_labels; /* they must be */

    unsigned signs;     /* of the columns of numbers together */
    const char **cells; /* of one row */
    bool *is_kept;      /* for each row */
} cli_table;

/* Takes the text. With a model the rows are to be predicted. Release the table whether or not this succeeds. */
kiln_status cli_table_load(cli_table *table, kn_libsvm_data *data, kn_bytes *text, const char *name,
                           const cli_sheet_options *options, cli_labels labels, const kiln_svm_model *model,
                           bool quiet);
void cli_table_release(cli_table *table);

/* Gives the columns without the void ones at the sides. */
void cli_table_find_extent(const cli_table *table, size_t *first, size_t *end);

/* Sets table->cells. */
void cli_table_seek(const cli_table *table, size_t row);

/* kn_sheet_number for a cell of that row, with a message that says what to do. */
kiln_status cli_table_number(const cli_table *table, double *value, size_t row, size_t source);

/* table_roles.c: makes a schema from the sheet, and later fills in its values from the rows that are kept. */
kiln_status cli_assign_roles(cli_table *table, cli_labels labels);
kiln_status cli_learn_values(cli_table *table);

/* table_match.c: finds a model's columns in the sheet. */
kiln_status cli_match_columns(cli_table *table, const kiln_svm_model *model);

/* table_gaps.c: missing cells, and categories that a model has not seen. The second fails unless they are allowed. */
kiln_status cli_choose_rows(cli_table *table);
kiln_status cli_report_gaps(const cli_table *table);

/* table_totals.c */
kiln_status cli_refuse_totals(const cli_table *table);

/* table_text.c */
kiln_status cli_print_roles(const cli_table *table);

#endif
