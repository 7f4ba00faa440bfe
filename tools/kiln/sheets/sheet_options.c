#include "sheet_options.h"

_Static_assert(KILN_SVM_CLUE_DECIMAL_POINT == 1 && KILN_SVM_CLUE_DECIMAL_COMMA == 2,
               "these are the places of the words of --decimal");

int cli_sheet_options_parse(cli_sheet_options *sheet, const cli_syntax *syntax, cli_operands *operands, int argc,
                            char **argv)
{
    const cli_option options[] = {
        {"--label-column", .text = &sheet->label},
        {"--id-column", .text = &sheet->id},
        {"--ignore-columns", .text = &sheet->ignored},
        {"--text-columns", .text = &sheet->texts},
        {"--missing", .integer = &sheet->missing, .words = "error|drop|median"},
        {"--header", .integer = &sheet->header, .words = "auto|yes|no"},
        {"--delimiter", .integer = &sheet->delimiter, .words = "auto|comma|semicolon|tab|space|bar"},
        {"--decimal", .integer = &sheet->decimal, .words = "auto|point|comma"},
        {"--date-order", .integer = &sheet->date_order, .words = "auto|dmy|mdy|ymd"},
        {.more = syntax->options}};
    cli_syntax whole = *syntax;
    whole.options = options;
    return cli_parse(&whole, operands, argc, argv);
}

bool cli_sheet_options_are_given(const cli_sheet_options *options)
{
    return options->label || options->id || options->ignored || options->texts || options->header ||
           options->delimiter || options->decimal || options->date_order || options->group || options->time;
}

cli_sheet_params cli_sheet_params_from(const cli_sheet_options *options)
{
    return (cli_sheet_params){.csv.delimiter = "\0,;\t |"[options->delimiter],
                              .decimal = (unsigned)options->decimal,
                              .header = (cli_header)options->header};
}
