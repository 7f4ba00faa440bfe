#include "sheet_options.h"

#include "base/number.h"
#include "formats/cell.h"

_Static_assert(KN_DECIMAL_POINT == 1 && KN_DECIMAL_COMMA == 2, "these are the places of the words of --decimal");

int cli_sheet_parse(cli_sheet_options *sheet, const cli_syntax *syntax, cli_operands *operands, int argc, char **argv)
{
    const cli_option options[] = {{"--label-column", .text = &sheet->label},
                                  {"--id-column", .text = &sheet->id},
                                  {"--ignore-columns", .text = &sheet->ignored},
                                  {"--text-columns", .text = &sheet->texts},
                                  {"--missing", .integer = &sheet->missing, .words = "error|drop|median"},
                                  {"--header", .integer = &sheet->header, .words = "auto|yes|no"},
                                  {"--delimiter", .integer = &sheet->delimiter, .words = "auto|comma|semicolon|tab"},
                                  {"--decimal", .integer = &sheet->decimal, .words = "auto|point|comma"},
                                  {.more = syntax->options}};
    cli_syntax whole = *syntax;
    whole.options = options;
    return cli_parse(&whole, operands, argc, argv);
}

bool cli_sheet_options_are_given(const cli_sheet_options *options)
{
    return options->label || options->id || options->ignored || options->texts || options->header ||
           options->delimiter || options->decimal;
}

kn_sheet_params cli_sheet_params(const cli_sheet_options *options)
{
    return (kn_sheet_params){.delimiter = "\0,;\t"[options->delimiter],
                             .decimal = (unsigned)options->decimal,
                             .header = (kn_header)options->header};
}

typedef struct span {
    size_t first;
    size_t end;
} span;

/* A name wins over a number. The span is empty if there is no such column. */
static kiln_status find_span(span *found, const kn_sheet *sheet, const char *text)
{
    KILN_TRY(kn_sheet_column_named(sheet, &found->first, text));
    found->end = found->first + (found->first < sheet->width);
    const char *end = strchr(text, '\0');
    const char *dash = strchr(text, '-');
    int64_t first = 0;
    int64_t last = 0;
    if (found->first == found->end && kn_parse_integer(&first, text, dash ? dash : end) &&
        kn_parse_integer(&last, dash ? dash + 1 : text, end) && first >= 1 && first <= last &&
        (uint64_t)last <= sheet->width)
        *found = (span){(size_t)first - 1, (size_t)last};
    return KILN_OK;
}

typedef struct request {
    const char *option;
    const char *text;
    kiln_svm_role role;
} request;

static kiln_status claim(cli_claim *claims, const kn_sheet *sheet, const request *asked, const char *text)
{
    span found;
    KILN_TRY(find_span(&found, sheet, text));
    bool is_single = asked->role == KILN_SVM_ROLE_LABEL || asked->role == KILN_SVM_ROLE_ID;
    if (found.first == found.end && asked->role == KILN_SVM_ROLE_LABEL && strcmp(text, "none") == 0)
        return KILN_OK;
    if (found.first == found.end || (is_single && found.end > found.first + 1))
        return KN_INVALID("%s: %s has no column %s; it has %zu columns%s", asked->option, sheet->csv.name,
                          kn_quote(text).text, sheet->width, sheet->header ? "" : ", and no header");
    for (cli_claim *own = claims + found.first; own < claims + found.end; own++) {
        if (asked->role == KILN_SVM_ROLE_TEXT)
            own->is_text = true;
        else if (own->is_given && own->role != asked->role)
            return KN_INVALID("%s: column %td is already the %s", asked->option, own - claims + 1,
                              kn_role_name(own->role));
        else
            *own = (cli_claim){true, asked->role, own->is_text};
    }
    return KILN_OK;
}

static kiln_status claim_list(cli_claim *claims, const kn_sheet *sheet, const request *asked)
{
    size_t column = 0;
    KILN_TRY(kn_sheet_column_named(sheet, &column, asked->text));
    if (column < sheet->width || asked->role == KILN_SVM_ROLE_LABEL || asked->role == KILN_SVM_ROLE_ID)
        return claim(claims, sheet, asked, asked->text);
    kiln_status status = KILN_OK;
    for (const char *at = asked->text; status == KILN_OK && *(at += strspn(at, ", ")); at += strcspn(at, ",")) {
        char *item = kn_format("%.*s", (int)strcspn(at, ","), at);
        status = item ? claim(claims, sheet, asked, item) : KILN_ERR_OUT_OF_MEMORY;
        free(item);
    }
    return status;
}

kiln_status cli_claim_columns(cli_claim **claims, const kn_sheet *sheet, const cli_sheet_options *options)
{
    KILN_TRY(KN_NEW(*claims, sheet->width));
    const request requests[] = {{"--label-column", options->label, KILN_SVM_ROLE_LABEL},
                                {"--id-column", options->id, KILN_SVM_ROLE_ID},
                                {"--ignore-columns", options->ignored, KILN_SVM_ROLE_IGNORED},
                                {"--text-columns", options->texts, KILN_SVM_ROLE_TEXT}};
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++)
        if (requests[i].text)
            KILN_TRY(claim_list(*claims, sheet, &requests[i]));
    return KILN_OK;
}
