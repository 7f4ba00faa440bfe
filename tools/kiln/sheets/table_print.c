/* Telling the user how a sheet was read. */
#include "table.h"

#include "base/arith.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    SHOWN_VALUES = 6,
    MOST_SINGLE_LINES = 40 /* In a wider sheet, a run of columns of numbers shares one line. */
};

static void print_role(kn_bytes *text, const kiln_svm_column *column)
{
    kn_bytes_print(text, "%s", cli_role_name(column->role));
    if (cli_format_has_days(column->format))
        kn_bytes_print(text, ", %s in days", column->format == KILN_SVM_FORMAT_TIME ? "a time" : "a date");
    if (column->format >= KILN_SVM_FORMAT_DATE_DMY)
        kn_bytes_print(text, ", read as %s", cli_date_order_name(column->format));
    if (column->value_count > 0)
        kn_bytes_print(text, ", %zu %s:", column->value_count,
                       column->role == KILN_SVM_ROLE_TEXT ? "categories" : "classes");
    for (size_t i = 0; i < KN_MIN(column->value_count, SHOWN_VALUES); i++)
        kn_bytes_print(text, " %s", kn_quote(column->values[i]).text);
    kn_bytes_print(text, "%s\n", column->value_count > SHOWN_VALUES ? " ..." : "");
}

static void print_layout(kn_bytes *text, const cli_sheet *sheet)
{
    static const char delimiters[] = ",;\t |";
    static const char *const names[] = {"commas", "semicolons", "tabs", "spaces", "bars", "its own mark"};
    kn_bytes_print(text, "%s: %zu rows, with %s between the cells", sheet->csv.name, sheet->row_count,
                   names[strcspn(delimiters, (char[]){sheet->csv.delimiter, 0})]);
    if (sheet->title_rows > 0)
        kn_bytes_print(text, ", a title up to line %" PRIu64, sheet->csv.rows[sheet->title_rows - 1].line);
    if (sheet->header)
        kn_bytes_print(text, ", and a header on line %" PRIu64 "\n", sheet->header->line);
    else
        kn_bytes_print(text, ", and no header\n");
}

static bool is_plain_number(const kiln_svm_column *column)
{
    return column->role == KILN_SVM_ROLE_NUMBER && column->format == KILN_SVM_FORMAT_PLAIN;
}

static void print_columns(kn_bytes *text, const cli_sheet *sheet, const kiln_svm_column *roles)
{
    for (size_t first = 0, last = 0; first < sheet->width; first = ++last) {
        while (sheet->width > MOST_SINGLE_LINES && last + 1 < sheet->width && is_plain_number(&roles[first]) &&
               is_plain_number(&roles[last + 1]))
            last++;
        const char *name = sheet->columns[first].name;
        if (cli_sheet_column_is_unused(&sheet->columns[first]) && roles[first].role == KILN_SVM_ROLE_IGNORED)
            continue;
        if (last > first)
            kn_bytes_print(text, "  columns %zu to %zu: ", first + 1, last + 1);
        else
            kn_bytes_print(text, "  column %zu%s%s: ", first + 1, *name ? " " : "", *name ? kn_quote(name).text : "");
        print_role(text, &roles[first]);
    }
}

kiln_status cli_print_roles(const cli_table *table)
{
    kiln_svm_column *roles = NULL;
    KILN_TRY(KN_NEW(roles, table->sheet.width));
    for (size_t i = 0; i < table->sheet.width; i++)
        roles[i].role = i == table->label_source ? KILN_SVM_ROLE_LABEL
                        : i == table->id_source  ? KILN_SVM_ROLE_ID
                                                 : KILN_SVM_ROLE_IGNORED;
    for (size_t i = 0; i < table->schema.count; i++)
        if (table->sources[i] != CLI_NO_COLUMN)
            roles[table->sources[i]] = table->schema.columns[i];
    for (size_t i = 0; i < table->sheet.width; i++)
        roles[i].format = table->formats[i];
    kn_bytes text = {0};
    print_layout(&text, &table->sheet);
    print_columns(&text, &table->sheet, roles);
    kiln_status status = kn_bytes_status(&text);
    if (status == KILN_OK)
        fputs(text.data, stderr);
    free(text.data);
    free(roles);
    return status;
}
