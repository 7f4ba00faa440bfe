/* A sheet whose columns have roles: new ones for training, or a model's. */
#ifndef KILN_CLI_TABLE_H
#define KILN_CLI_TABLE_H

#include "names.h"
#include "sheet_options.h"

#include "svm/data/libsvm_data.h"

typedef enum cli_labels {
    CLI_LABELS_NUMBERS,
    CLI_LABELS_CLASSES, /* names, or whole numbers */
    CLI_LABELS_EITHER
} cli_labels;

#define CLI_NO_COLUMN CLI_NO_NAME

/* What the options say of a column. */
typedef struct cli_claim {
    bool is_given;
    kiln_svm_role role; /* the label, the id or ignored */
    bool is_text;
} cli_claim;

/* The problems that were found so far. They are reported together, once the whole sheet has been read. */
typedef struct cli_faults {
    kn_bytes lines;
    size_t count;
    size_t outside_columns;
    size_t *in_column; /* for each of the sheet's */
} cli_faults;

/* A "source" is a column of the sheet, and a "column" is one of the schema. */
typedef struct cli_table {
    kn_bytes text;
    kn_sheet sheet;
    cli_names headings;
    const cli_sheet_options *options;
    cli_claim *claims;        /* these two for each source */
    kiln_svm_format *formats; /* in which this sheet has it, which may differ from a model's in the order of dates */
    cli_faults faults;

    kn_schema own_schema;
    const kn_schema *schema; /* that, or a model's */
    cli_names model_headings;
    cli_names *values;  /* for each column */
    size_t value_count; /* The count is kept, since a model may be destroyed before the table. */
    size_t *sources;    /* for each column; CLI_NO_COLUMN if the sheet lacks it */
    size_t label_source;
    size_t id_source;
    size_t group_source;
    size_t time_source;
    bool is_for_training;
    bool has_class_names;
    bool has_whole_labels; /* they must be */

    unsigned signs;     /* of the columns of numbers together */
    const char **cells; /* of one row */
    bool *is_kept;      /* for each row */
    double *times;      /* for each row that is kept, if there is a time_source; NaN where it is missing */
} cli_table;

/* Takes the text. With a model the rows are to be predicted. Release the table whether or not this succeeds. */
kiln_status cli_table_load(cli_table *table, kn_libsvm_data *data, kn_bytes *text, const char *name,
                           const cli_sheet_options *options, cli_labels labels, const kiln_svm_model *model,
                           bool quiet);
void cli_table_release(cli_table *table);

/* Reads a training sheet anew, as if it had only the samples that are not held out. `schema` gets their categories and
 * usual values, and `held_out` the other samples, as predict would read them for a model with that schema. Release all
 * three whether or not this succeeds. */
kiln_status cli_table_split(const cli_table *table, const bool *is_held_out, kn_schema *schema, kn_libsvm_data *rest,
                            kn_libsvm_data *held_out);

/* Gives the sources without the void ones at the sides. */
void cli_table_find_extent(const cli_table *table, size_t *first, size_t *end);

/* Sets table->cells. */
void cli_table_seek(const cli_table *table, size_t row);

/* Whether that row has no value in the source. */
bool cli_table_misses(const cli_table *table, size_t source);

/* Reads a number, a date or a time in that row, with a message that says what to do. A missing one is NaN. */
kiln_status cli_table_number(const cli_table *table, double *value, size_t row, size_t source);

/* table_faults.c: the first takes the status of a check on a source, or on CLI_NO_COLUMN. It notes a fault of the sheet
 * and gives KILN_OK, so that reading goes on. The second takes the status of the whole reading, and reports them all.
 */
kiln_status cli_table_note(cli_table *table, size_t source, kiln_status status);
kiln_status cli_table_conclude(cli_table *table, kiln_status status);

/* table_claims.c: sets the headings, the claims, and the sources that the options name. */
kiln_status cli_claim_columns(cli_table *table);

/* The source with this name, or CLI_NO_COLUMN. It fails if there are two. */
kiln_status cli_source_named(const cli_table *table, size_t *source, const char *name);

/* table_roles.c: makes a schema from the sheet. */
kiln_status cli_assign_roles(cli_table *table, cli_labels labels);

/* table_values.c: the first fills in the own schema's values from the rows that are kept. With `checks` it refuses, and
 * warns of, columns that seem to be no features. The second sets table->values, for any schema. */
kiln_status cli_learn_values(cli_table *table, bool checks);
kiln_status cli_index_values(cli_table *table);

/* table_match.c and table_places.c: find a model's columns in the sheet. */
kiln_status cli_match_columns(cli_table *table, const kiln_svm_model *model);
kiln_status cli_match_by_place(cli_table *table, const kiln_svm_model *model);
size_t cli_count_unclaimed(const cli_table *table, size_t first, size_t end);

/* Whether the options leave a model's columns of this role to be found. */
bool cli_is_sought(const cli_table *table, kiln_svm_role role);
void cli_take_source(cli_table *table, size_t column, size_t source);

/* table_dates.c: gives each source of dates its order of day, month and year. */
kiln_status cli_settle_dates(cli_table *table);

/* table_gaps.c: missing cells. The second fails unless they are allowed. */
kiln_status cli_choose_rows(cli_table *table);
kiln_status cli_report_gaps(const cli_table *table);

/* table_encode.c: appends the rows that are kept. With `warns` it tells of names that a model does not have. */
kiln_status cli_encode_rows(kn_libsvm_data *data, cli_table *table, bool warns);

/* table_totals.c */
kiln_status cli_refuse_totals(const cli_table *table);

/* table_text.c */
kiln_status cli_print_roles(const cli_table *table);

#endif
