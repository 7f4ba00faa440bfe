/* The options for reading a sheet, and the columns that they name. */
#include "table.h"

#include "base/arith.h"
#include "base/number.h"

_Static_assert(KILN_SVM_CLUE_DECIMAL_POINT == 1 && KILN_SVM_CLUE_DECIMAL_COMMA == 2,
               "these are the indices of the words of --decimal");

int cli_sheet_options_parse(cli_sheet_options *sheet, cli_syntax syntax, cli_args *args)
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
        {.more = syntax.options}};
    syntax.options = options;
    return cli_parse(syntax, args);
}

bool cli_sheet_options_are_given(const cli_sheet_options *options)
{
    return options->label || options->id || options->ignored || options->texts || options->header ||
           options->delimiter || options->decimal || options->date_order || options->group || options->time;
}

/* If the sheet has a name in two Unicode forms, as a model may too, the exact bytes decide. */
kiln_status cli_source_named(const cli_table *table, size_t *source, const char *name)
{
    const cli_sheet *sheet = &table->sheet;
    cli_match match;
    KILN_TRY(cli_names_find(&match, &table->headings, name));
    *source = match.index;
    if (match.other == CLI_NO_NAME)
        return KILN_OK;
    bool is_first = strcmp(sheet->columns[match.index].name, name) == 0;
    if (!table->is_for_training && is_first != (strcmp(sheet->columns[match.other].name, name) == 0)) {
        *source = is_first ? match.index : match.other;
        return KILN_OK;
    }
    return CLI_CSV_FAIL(&sheet->csv, sheet->header->line, KN_MAX(match.index, match.other),
                        "%s is also the name of column %zu", kn_quote(name).text, KN_MIN(match.index, match.other) + 1);
}

typedef struct span {
    size_t first;
    size_t end;
} span;

/* A name wins over a number. The span is empty if there is no such column. */
static kiln_status find_span(span *found, const cli_table *table, const char *text)
{
    KILN_TRY(cli_source_named(table, &found->first, text));
    found->end = found->first + (found->first != CLI_NO_COLUMN);
    const char *end = strchr(text, '\0');
    const char *dash = strchr(text, '-');
    int64_t first = 0;
    int64_t last = 0;
    if (found->first == found->end && kn_parse_integer(&first, text, dash ? dash : end) &&
        kn_parse_integer(&last, dash ? dash + 1 : text, end) && first >= 1 && first <= last &&
        (uint64_t)last <= table->sheet.width)
        *found = (span){(size_t)first - 1, (size_t)last};
    return KILN_OK;
}

typedef struct request {
    const char *option;
    const char *text;
    kiln_svm_role role; /* KILN_SVM_ROLE_NUMBER leaves the role open */
    size_t *source;     /* NULL if the option takes a list */
} request;

static kiln_status apply_to_span(cli_table *table, const request *asked, const char *text)
{
    const cli_sheet *sheet = &table->sheet;
    span found;
    KILN_TRY(find_span(&found, table, text));
    if (found.first == found.end && asked->role == KILN_SVM_ROLE_LABEL && strcmp(text, "none") == 0)
        return KILN_OK;
    if (found.first == found.end || (asked->source && found.end > found.first + 1))
        return KN_INVALID("%s: %s has no column %s; it has %zu columns%s", asked->option, sheet->csv.name,
                          kn_quote(text).text, sheet->width, sheet->header ? "" : ", and no header");
    if (asked->source)
        *asked->source = found.first;
    for (cli_column_option *own = table->given + found.first; own < table->given + found.end; own++) {
        if (cli_is_feature(asked->role))
            own->is_text |= asked->role == KILN_SVM_ROLE_TEXT;
        else if (own->has_role && own->role != asked->role)
            return KN_INVALID("%s: column %td is already the %s", asked->option, own - table->given + 1,
                              cli_role_name(own->role));
        else
            *own = (cli_column_option){true, asked->role, own->is_text};
    }
    return KILN_OK;
}

static kiln_status apply_option(cli_table *table, const request *asked)
{
    size_t source = 0;
    KILN_TRY(cli_source_named(table, &source, asked->text));
    if (source != CLI_NO_COLUMN || asked->source)
        return apply_to_span(table, asked, asked->text);
    kiln_status status = KILN_OK;
    for (const char *at = asked->text; status == KILN_OK && *(at += strspn(at, ", ")); at += strcspn(at, ",")) {
        char *item = kn_format("%.*s", (int)strcspn(at, ","), at);
        status = item ? apply_to_span(table, asked, item) : KILN_ERR_OUT_OF_MEMORY;
        free(item);
    }
    return status;
}

kiln_status cli_apply_column_options(cli_table *table)
{
    const cli_sheet *sheet = &table->sheet;
    const cli_sheet_options *options = table->options;
    for (size_t i = 0; sheet->header && i < sheet->width; i++)
        if (!cli_sheet_column_is_unused(&sheet->columns[i]))
            KILN_TRY(cli_names_add(&table->headings, sheet->columns[i].name, i));
    cli_names_sort(&table->headings);
    KILN_TRY(KN_NEW(table->given, sheet->width));
    const request requests[] = {{"--label-column", options->label, KILN_SVM_ROLE_LABEL, &table->label_source},
                                {"--id-column", options->id, KILN_SVM_ROLE_ID, &table->id_source},
                                {"--ignore-columns", options->ignored, KILN_SVM_ROLE_IGNORED, NULL},
                                {"--text-columns", options->texts, KILN_SVM_ROLE_TEXT, NULL},
                                {"--group-column", options->group, KILN_SVM_ROLE_NUMBER, &table->group_source},
                                {"--time-column", options->time, KILN_SVM_ROLE_NUMBER, &table->time_source}};
    for (size_t i = 0; i < KN_COUNT_OF(requests); i++)
        if (requests[i].text)
            KILN_TRY(apply_option(table, &requests[i]));
    return KILN_OK;
}
