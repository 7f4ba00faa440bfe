/* CSV files, through to their numbers. */
#include "fuzz.h"

#include "base/utf8.h"
#include "formats/sheet.h"

#include <math.h>

static void check_cell(const kn_sheet *sheet, const char *cell, size_t column)
{
    expect(kn_utf8_is_valid(cell, strlen(cell)));
    double value = 0;
    if (was_taken(kn_sheet_number(sheet, &value, cell, 1, column, sheet->columns[0].signs), "fuzzed"))
        expect(!isinf(value));

    /* What is written for it is one cell, which no spreadsheet runs. */
    kn_bytes text = {0};
    kn_csv again;
    kn_bytes_print(&text, "x,");
    kn_csv_print_cell(&text, cell);
    expect(kn_csv_parse(&again, &text, "again", ',') == KILN_OK && again.row_count == 1 && again.rows->count == 2);
    const char *copy = again.rows->cells + 2;
    expect(*copy != '=' && *copy != '@' && strcmp(copy + (*copy != *cell), cell) == 0);
    free(again.rows);
    free(text.data);
}

static bool run_sheet(kn_bytes *input)
{
    kn_is_sheet(input, "fuzzed");
    kn_sheet sheet;
    bool taken = was_taken(kn_sheet_parse(&sheet, input, "fuzzed", &(kn_sheet_params){0}), "fuzzed");
    for (size_t row = 0; taken && row < sheet.row_count; row++) {
        const char *cell = sheet.rows[row].cells;
        for (size_t i = 0; i < sheet.width; cell = kn_csv_next(&sheet.rows[row], cell, i++))
            check_cell(&sheet, cell, i);
    }
    kn_sheet_release(&sheet);
    return taken;
}

static void make_sheet(kn_bytes *seed, size_t index)
{
    static const char *const texts[] = {
        "\xEF\xBB\xBFTitle,,\r\n\r\nx,\"y \"\"z\"\"\",k\r\n1.5,\"1,234.5\",=a\r\nNA,(2%),b",
        "sep=;\n1,5;-1.234 \x80;\xE9\n2e3;$1 000;\"a\nb\"\n", NULL};
    static const char utf16[] = "\xFF\xFE"
                                "a\0\t\0\x3D\xD8\0\xDE";
    if (index == 0)
        kn_bytes_append(seed, utf16, sizeof utf16 - 1);
    else
        pick_text(seed, texts, index - 1);
}

const fuzz_target fuzz_sheet = {"sheet", run_sheet, make_sheet};
