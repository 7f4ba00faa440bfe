/* The options with which every svm command reads a sheet. */
#ifndef CLI_SHEETS_SHEET_OPTIONS_H
#define CLI_SHEETS_SHEET_OPTIONS_H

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

typedef struct cli_sheet_options {
    const char *label;
    const char *id;
    const char *ignored;
    const char *texts;
    const char *group; /* only auto has these two */
    const char *time;
    int64_t missing;
    int64_t header;
    int64_t delimiter;
    int64_t decimal;
    int64_t date_order;
} cli_sheet_options;

/* cli_parse, with these options besides those of the syntax. */
int cli_sheet_options_parse(cli_sheet_options *sheet, const cli_syntax *syntax, cli_operands *operands, int argc,
                            char **argv);

bool cli_sheet_options_are_given(const cli_sheet_options *options);
cli_sheet_params cli_sheet_params_from(const cli_sheet_options *options);

#endif
