/* CSV files, through to their numbers. */
#include "fuzz.h"

#include "base/utf8.h"
#include "sheets/sheet.h"

#include <math.h>

static void check_cell(const cli_sheet *sheet, const char *cell, size_t column)
{
    expect(kn_utf8_is_valid(cell, strlen(cell)));
    double value = 0;
    if (was_taken(cli_sheet_number(sheet, &value, cell, 1, column, sheet->columns[0].clues), "fuzzed"))
        expect(!isinf(value));

    for (kiln_svm_format format = KILN_SVM_FORMAT_TIME; format <= KILN_SVM_FORMAT_DATE_YMD; format++)
        if (kiln_svm_cell_days(&value, cell, format) == KILN_OK)
            expect(isfinite(value) && cli_is_date_or_time(cell));

    /* What is written for it is one cell, which no spreadsheet runs. */
    kn_bytes text = {0};
    cli_csv again;
    kn_bytes_print(&text, "x,");
    cli_csv_print_cell(&text, cell);
    expect(cli_csv_parse(&again, &text, "again", &(cli_csv_params){.delimiter = ','}) == KILN_OK &&
           again.row_count == 1 && again.rows->count == 2);
    const char *copy = again.rows->cells + 2;
    expect(*copy != '=' && *copy != '@' && strcmp(copy + (*copy != *cell), cell) == 0);
    free(again.rows);
    free(text.data);
}

static void count_fault(void *count)
{
    ++*(size_t *)count;
}

static bool run_sheet(kn_bytes *input)
{
    cli_is_sheet(input, "fuzzed");
    cli_sheet sheet;
    size_t faults = 0;
    const cli_sheet_params params = {.csv = {.on_fault = count_fault, .user = &faults}};
    bool taken = was_taken(cli_sheet_parse(&sheet, input, "fuzzed", &params), "fuzzed");
    for (size_t row = 0; taken && row < sheet.row_count; row++) {
        const char *cell = sheet.rows[row].cells;
        for (size_t i = 0; i < sheet.width; cell = cli_csv_next(&sheet.rows[row], cell, i++))
            check_cell(&sheet, cell, i);
    }
    cli_sheet_release(&sheet);
    return taken && faults == 0;
}

static void make_sheet(kn_bytes *seed, size_t index)
{
    static const char *const texts[] = {
        "\xEF\xBB\xBFTitle,,\r\n\r\nx,\"y \"\"z\"\"\",k\r\n1.5,\"1,234.5\",=a\r\nNA,(2%),b",
        "sep=;\n1,5;-1.234 \x80;\xE9\n2e3;$1 000;\"a\nb\"\n",
        "\"at\" \"k\"\n\"1\" 2024-01-05 10:00:00.5 \"a\\\"b\"\n\"2\" 2024-W05-3 NA\n",
        "2024-01-05T10:00+01:00;13/01/24 1:05 p.m.;Fri, 5th Jan 2024;Q1 2024\n",
        "-1 days +23:00:00;20240105T1030Z;5. M\xC3\xA4rz 24;1.2.2024\n",
        NULL};
    static const char utf16[] = "\xFF\xFE"
                                "a\0\t\0\x3D\xD8\0\xDE";
    if (index == 0)
        kn_bytes_append(seed, utf16, sizeof utf16 - 1);
    else
        pick_text(seed, texts, index - 1);
}

const fuzz_target fuzz_sheet = {"sheet", run_sheet, make_sheet};
