/* A sheet whose columns have roles: new ones for training, or a model's. */
#ifndef CLI_SHEETS_TABLE_H
#define CLI_SHEETS_TABLE_H

#include "rows.h"
#include "sheet.h"
#include "support/options.h"

#define CLI_SHEET_HELP                                                                                           \
    "\nDATA may be a sheet, saved as CSV. A column C is given by its name, or its number from 1.\n"              \
    "  --label-column C       what is to be predicted, or none (default: the last, or the model's)\n"            \
    "  --id-column C          names each row, and is no feature\n"                                               \
    "  --ignore-columns C,... such as notes,7,10-12\n"                                                           \
    "  --text-columns C,...   hold categories or class names, though they look like numbers, dates, ids or NA\n" \
    "  --missing WAY          error (default), drop the row, or median: the column's usual value\n"              \
    "  --header yes|no, --delimiter comma|semicolon|tab|space|bar, --decimal point|comma,\n"                     \
    "  --date-order dmy|mdy|ymd   if the file leaves doubt\n"

typedef enum cli_missing {
    CLI_MISSING_ERROR,
    CLI_MISSING_DROP,
    CLI_MISSING_MEDIAN
} cli_missing;

/* The options with which every svm command reads a sheet. */
typedef struct cli_sheet_options {
    const char *label;
    const char *id;
    const char *ignored;
    const char *texts;
    const char *group; /* Only auto has this option and the next. */
    const char *time;
    int64_t missing;
    int64_t header;
    int64_t delimiter;
    int64_t decimal;
    int64_t date_order;
} cli_sheet_options;

/* Calls cli_parse with these options besides those of the syntax. */
int cli_sheet_options_parse(cli_sheet_options *sheet, cli_syntax syntax, cli_args *args);
bool cli_sheet_options_are_given(const cli_sheet_options *options);

typedef enum cli_labels {
    CLI_LABELS_NUMBERS,
    CLI_LABELS_CLASSES, /* names, or whole numbers */
    CLI_LABELS_EITHER
} cli_labels;

#define CLI_NO_COLUMN CLI_NO_NAME

/* What the options say of a column. */
typedef struct cli_column_option {
    bool has_role;
    kiln_svm_role role; /* the label, the id or ignored */
    bool is_text;
} cli_column_option;

/* The problems that were found so far. They are reported together, once the whole sheet has been read. */
typedef struct cli_faults {
    kn_bytes lines;
    size_t count;
    size_t outside_columns;
    size_t *in_column; /* for each column of the sheet */
} cli_faults;

/* In these files a "source" is a column of the sheet, and a "column" is a column of the schema. */
typedef struct cli_table {
    kn_bytes text;
    cli_sheet sheet;
    cli_names headings;
    const cli_sheet_options *options;
    cli_column_option *given; /* for each source */
    kiln_svm_format *formats; /* for each source; its order of dates may differ from the model's */
    cli_faults faults;

    cli_schema schema; /* made from the sheet for training, and otherwise a copy of the model's columns */
    cli_names model_headings;
    cli_names *values; /* for each column */
    size_t *sources;   /* for each column; CLI_NO_COLUMN if the sheet lacks it */
    size_t label_source;
    size_t id_source;
    size_t group_source;
    size_t time_source;
    bool is_for_training;
    bool has_class_names;
    bool has_whole_labels; /* A label that is not a whole number is a fault. */

    unsigned clues;     /* The union of the clues of the columns of numbers. */
    const char **cells; /* The cells of the current row. */
    bool *is_kept;      /* for each row */
    double *times;      /* for each row that is kept, if there is a time_source; NaN where it is missing */
} cli_table;

typedef struct cli_table_request {
    const char *name;
    const cli_sheet_options *options; /* The table keeps this pointer and the name. */
    cli_labels labels;
    bool quiet;
    /* The rows are for training unless there is a model, or the columns and the data that one will be trained on. */
    const kiln_svm_model *model;
    const cli_schema *training_schema;
    const kiln_svm_data *training_data;
} cli_table_request;

/* Takes over the text, and appends the samples to `rows`. Release the table whether or not this succeeds. */
kiln_status cli_table_load(cli_table *table, cli_rows *rows, kn_bytes *text, const cli_table_request *request);
void cli_table_release(cli_table *table);

/* Reads a training sheet anew, as if it had only the samples that are not held out. `schema` gets their categories and
 * usual values, and `held_out` the other samples, as predict would read them for a model with that schema. Release all
 * three whether or not this succeeds. */
kiln_status cli_table_split(const cli_table *table, const bool *is_held_out, cli_schema *schema, cli_rows *rest,
                            cli_rows *held_out);

/* Gives the label's column if its values name the classes, and otherwise NULL. */
static inline const kiln_svm_column *cli_table_named_label(const cli_table *table)
{
    return table->has_class_names ? cli_schema_find(&table->schema, KILN_SVM_ROLE_LABEL) : NULL;
}

/* Gives the range of the sources without the unused ones at the sides. */
void cli_table_find_extent(const cli_table *table, size_t *first, size_t *end);

/* Makes this row the current one, by setting table->cells. */
void cli_table_seek(const cli_table *table, size_t row);

/* Whether the current row has no value in the source. */
bool cli_table_is_missing(const cli_table *table, size_t source);

/* Reads a number, a date or a time in the current row, or NaN if it is missing. A fault's message says what to do. */
kiln_status cli_table_number(const cli_table *table, double *value, size_t row, size_t source);

/* Takes the status of a check on a source, or on CLI_NO_COLUMN. It notes a fault of the sheet and gives KILN_OK, so
 * that reading goes on. Any other failure passes through. */
kiln_status cli_table_note_fault(cli_table *table, size_t source, kiln_status status);

/* The rest are the steps of cli_table_load, in their order. */

/* table_options.c sets the headings, `given`, and the sources that the options name. */
kiln_status cli_apply_column_options(cli_table *table);

/* Gives the source with this name, or CLI_NO_COLUMN. It fails if there are two. */
kiln_status cli_source_named(const cli_table *table, size_t *source, const char *name);

/* For training, table_roles.c makes a schema from the sheet. Otherwise table_match.c finds the model's columns. */
kiln_status cli_assign_roles(cli_table *table, cli_labels labels);
kiln_status cli_match_columns(cli_table *table, const cli_table_request *request);

/* table_dates.c gives each source of dates its order of day, month and year. */
kiln_status cli_resolve_date_orders(cli_table *table);

/* table_missing.c chooses the rows to keep. It later lists the missing cells, and fails unless they are allowed. */
kiln_status cli_choose_rows(cli_table *table);
kiln_status cli_report_missing(const cli_table *table);

/* table_values.c refuses a last row of totals, and fills in the schema's values from the rows that are kept. With
 * `checks` it also refuses, or warns of, columns that seem to be no features. Indexing sets table->values. */
kiln_status cli_refuse_totals(const cli_table *table);
kiln_status cli_learn_values(cli_table *table, bool checks);
kiln_status cli_index_values(cli_table *table);

/* table_print.c tells the user how the sheet was read. */
kiln_status cli_print_roles(const cli_table *table);

/* table_encode.c appends the rows that are kept. With `warns` it tells of names that a model does not have. */
kiln_status cli_encode_rows(cli_rows *rows, cli_table *table, bool warns);

#endif
