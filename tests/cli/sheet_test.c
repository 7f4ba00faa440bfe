/* Cells, rows, headers and numbers of CSV files. cli/test_svm_sheets.py has whole sheets. */
#include "support/check.h"

#include "sheets/sheet.h"

typedef struct parsed {
    kn_bytes text;
    cli_sheet sheet;
} parsed;

static kiln_status parse(parsed *to, const char *text, size_t size)
{
    to->text = bytes_of(text, size);
    return cli_sheet_parse(&to->sheet, &to->text, "a.csv", &(cli_sheet_params){0});
}

static void release(parsed *from)
{
    cli_sheet_release(&from->sheet);
    free(from->text.data);
}

static void print_row(kn_bytes *text, const cli_csv_row *row, size_t width)
{
    const char *cell = row->cells;
    for (size_t i = 0; i < width; cell = cli_csv_next(row, cell, i++))
        kn_bytes_print(text, "%s%s", cell, i + 1 < width ? "|" : "/");
}

/* The header ends with "=", and each row with "/". */
static void expect_table(const char *text, size_t size, const char *expected)
{
    parsed file;
    describe_case("%s", expected);
    assert_ok(parse(&file, text, size));
    kn_bytes table = bytes_of("", 0);
    for (size_t i = 0; file.sheet.header && i < file.sheet.width; i++)
        kn_bytes_print(&table, "%s%s", file.sheet.columns[i].name, i + 1 < file.sheet.width ? "|" : "=");
    for (size_t i = 0; i < file.sheet.row_count; i++)
        print_row(&table, &file.sheet.rows[i], file.sheet.width);
    require(strcmp(table.data, expected) == 0, "the table is %s", table.data);
    free(table.data);
    release(&file);
}

#define EXPECT_TABLE(text, expected) expect_table(text, sizeof(text) - 1, expected)

static void expect_refusal(const char *text, size_t size, const char *words)
{
    parsed file;
    assert_fails(parse(&file, text, size), KILN_ERR_BAD_FORMAT, words);
    release(&file);
}

#define EXPECT_REFUSAL(text, words) expect_refusal(text, sizeof(text) - 1, words)

static void quotes_blanks_and_line_ends_are_no_part_of_a_cell(void **state)
{
    (void)state;
    EXPECT_TABLE("1, \"a,\"\"b\"\"\" \r\n2,\"c\r\nd\"\r3,\xC2\xA0 5\" e\t", "1|a,\"b\"/2|c\nd/3|5\" e/");
    EXPECT_TABLE("\n,\n1,2\n \t\n\"\",\n3,\n\x1A", "1|2/3|/");
    EXPECT_TABLE("", "");
}

static void the_delimiter_is_found_among_commas_in_numbers_and_prose(void **state)
{
    (void)state;
    EXPECT_TABLE("1,5;2,5\n3,5;4,5\n", "1,5|2,5/3,5|4,5/");
    EXPECT_TABLE("Plants, 2024\nwidth, cm;kind\n1,5;a\n2,5;b\n", "width, cm|kind=1,5|a/2,5|b/");
    EXPECT_TABLE("x,note\n1,a;b\n2,c\n3,d;e;f\n", "x|note=1|a;b/2|c/3|d;e;f/");
    EXPECT_TABLE("1,5\ta;b\n2,5\tc;d\n", "1,5|a;b/2,5|c;d/");
    EXPECT_TABLE("\"a;b\",1\n\"c;d\",2\n", "a;b|1/c;d|2/");
    EXPECT_TABLE("a,b\nx;y,u\nz;y,v\nx;z,u\n", "a|b=x;y|u/z;y|v/x;z|u/");
    EXPECT_TABLE("sep=|\n1|2,3\n", "1|2,3/");
}

static void titles_and_headers_are_told_from_data(void **state)
{
    (void)state;
    EXPECT_TABLE("Title,,\nYear,2024,\n\nx,y,z\n1,2,a\n3,4,b\n5,6,a\n", "x|y|z=1|2|a/3|4|b/5|6|a/");
    EXPECT_TABLE("2024\nTitle\n1,a\n2,b\n", "1|a/2|b/");
    EXPECT_TABLE("# made by a tool, today\nx,y,z\n1,2,3\n", "x|y|z=1|2|3/");
    EXPECT_TABLE(",x,y\n0,1,2\n1,3,4\n", "|x|y=0|1|2/1|3|4/");
    EXPECT_TABLE("x,2023,y\n1,2,3\n4,5,6\n", "x|2023|y=1|2|3/4|5|6/");
    EXPECT_TABLE("a,NA,NA\nb,1,2\na,3,4\n", "a|NA|NA/b|1|2/a|3|4/");
    EXPECT_TABLE("x,y\n,NA\n1,2\n3,4\n", "x|y=|NA/1|2/3|4/");
    EXPECT_TABLE("cap,odour\nflat,none\nbell,none\n", "cap|odour=flat|none/bell|none/");
    EXPECT_TABLE("flat,none\nbell,none\n", "flat|none/bell|none/");
    EXPECT_TABLE("Rows:,2,,\nk,x,y,z\na,1,2,3\nb,4,5,6\n", "k|x|y|z=a|1|2|3/b|4|5|6/");
    EXPECT_TABLE(",a,b\n0,u,v\n1,u,w\n", "|a|b=0|u|v/1|u|w/");
    EXPECT_REFUSAL("0,1,2\n5,6,1\n", "a.csv:1:1: this line counts the columns");
    EXPECT_TABLE("x\n1\n2\n", "x=1/2/");
    EXPECT_TABLE("1,2,3x\n4,5,6\n7,8,9\n", "1|2|3x/4|5|6/7|8|9/");
    EXPECT_TABLE("1,3x\n4,5\n7,8\n", "1|3x/4|5/7|8/");
}

static void each_encoding_gives_utf8(void **state)
{
    (void)state;
    EXPECT_TABLE("\xEF\xBB\xBF\"\xC3\xA9\",1\n", "\xC3\xA9|1/");
    EXPECT_TABLE("\xE9\x80,1\n", "\xC3\xA9\xE2\x82\xAC|1/");
    EXPECT_TABLE("\xFF\xFE\x3D\xD8\x00\xDE,\0001\0", "\xF0\x9F\x98\x80|1/");
    EXPECT_TABLE("\xFE\xFF\0\xE9\0,\0001", "\xC3\xA9|1/");
    EXPECT_TABLE("a\0,\0001\0\n\0b\0,\0002\0\n\0", "a|1/b|2/");
    EXPECT_TABLE("\0a\0,\0001\0\n\0\xE9\0,\0002\0\n", "a|1/\xC3\xA9|2/");
    EXPECT_TABLE("gr\xFCn,1\n", "gr\xC3\xBCn|1/");
    EXPECT_TABLE("1,\x81\x80\x8D\x8F\x90\x9D", "1|\xC2\x81\xE2\x82\xAC\xC2\x8D\xC2\x8F\xC2\x90\xC2\x9D/");
    EXPECT_TABLE("\xFF\xFE", "");
    EXPECT_REFUSAL("\xFF\xFE,\0\n\0\0\xDE,\0", "a.csv:2: half a character");
    EXPECT_REFUSAL("\xFF\xFE,\0,", "a.csv:1: half a character");
    EXPECT_REFUSAL("\xC3\xA9,1\n\xE9,2\n", "a.csv:2: this line is not UTF-8");
    EXPECT_REFUSAL("\xFF\xFE\n\0\x3D\xD8,\0", "a.csv:2: half a character");
    EXPECT_REFUSAL("1,2\r\n3,4\r\n5,\0", "a.csv:3: a NUL");
    EXPECT_REFUSAL("PK\3\4", "save the sheet as CSV");
}

static void long_utf16_converts_wherever_its_surrogate_pairs_lie(void **state)
{
    (void)state;
    kn_bytes text = bytes_of("\xFF\xFE", 2);
    kn_bytes expected = {0};
    for (int i = 0; i < 5000; i++) {
        kn_bytes_append(&text, "\x3D\xD8\x00\xDE", 4);
        kn_bytes_print(&expected, "\xF0\x9F\x98\x80");
    }
    assert_ok(cli_text_to_utf8(&text, "a.csv"));
    assert_string_equal(text.data, expected.data);
    free(text.data);
    free(expected.data);
}

static void a_broken_row_is_refused_with_its_place(void **state)
{
    (void)state;
    EXPECT_REFUSAL("x,y\n1,\"a\nb\"\n2\n", "a.csv:4:2: the row is short");
    EXPECT_REFUSAL("x,y\n1,2\n1,5,2\n", "a.csv:3:3: \"2\" is past the table's 2 columns");
    EXPECT_REFUSAL("1,2\n3,\"4\n5,6\n", "a.csv:2:2: the quote that opens this cell is never closed");
    EXPECT_REFUSAL("1,2\n3,\"a\"b\"\n", "a.csv:2:2: the cell goes on after its closing quote");
    char *wide = test_alloc(KILN_SVM_MAX_COLUMNS, 1);
    expect_refusal(memset(wide, ',', KILN_SVM_MAX_COLUMNS), KILN_SVM_MAX_COLUMNS, "the limit is 65536 columns");
    free(wide);
}

static void numbers_are_read_as_locales_write_them(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        double with_point;
        double with_comma;
    } cases[] = {{"-12", -12, -12},
                 {"1.5e3", 1500, NAN},
                 {"1,5E-1", NAN, 0.15},
                 {"1,234", 1234, 1.234},
                 {"-1.234", -1.234, -1234},
                 {"0,234", NAN, 0.234},
                 {"1234.567", 1234.567, NAN},
                 {"1,234,567.5", 1234567.5, NAN},
                 {"1.234,5", NAN, 1234.5},
                 {"1\xC2\xA0"
                  "234,5",
                  NAN, 1234.5},
                 {"1'234.5", 1234.5, NAN},
                 {"\xE2\x88\x92"
                  "3",
                  -3, -3},
                 {"12.3%", 0.123, NAN},
                 {"-$1,000.25", -1000.25, NAN},
                 {"(2,50 \xE2\x82\xAC)", NAN, -2.5},
                 {"1,23,456", NAN, NAN},
                 {"1 2", NAN, NAN},
                 {"3.4.2024", NAN, NAN},
                 {"5 cm", NAN, NAN},
                 {"1e", NAN, NAN},
                 {"$", NAN, NAN},
                 {"inf", NAN, NAN}};
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        kiln_svm_cell cell = kiln_svm_cell_read(cases[i].text);
        const double pairs[][2] = {{cell.with_point, cases[i].with_point}, {cell.with_comma, cases[i].with_comma}};
        for (size_t j = 0; j < 2; j++)
            require(pairs[j][0] == pairs[j][1] || (isnan(pairs[j][0]) && isnan(pairs[j][1])), "%s reads as %g",
                    cases[i].text, pairs[j][0]);
        bool is_number = !isnan(cell.with_point) || !isnan(cell.with_comma);
        require((cell.kind == KILN_SVM_CELL_NUMBER) == is_number && cell.kind != KILN_SVM_CELL_MISSING, "%s",
                cases[i].text);
    }
}

/* Of the first cell; NaN if it must be refused. */
static void expect_settled(const char *text, double expected)
{
    parsed file;
    describe_case("%s", text);
    assert_ok(parse(&file, text, strlen(text)));
    const cli_sheet *sheet = &file.sheet;
    double value = 0;
    kiln_status status =
        cli_sheet_number(sheet, &value, sheet->rows[0].cells, 1, 0, sheet->columns[0].clues | sheet->columns[1].clues);
    if (isnan(expected))
        assert_fails(status, KILN_ERR_BAD_FORMAT, "with --decimal comma; give one");
    else
        require(status == KILN_OK && value == expected, "it reads as %g", value);
    release(&file);
}

static void three_digits_after_a_mark_go_by_the_other_numbers_or_are_refused(void **state)
{
    (void)state;
    expect_settled("1.234,1\n", 1.234);
    expect_settled("1.234\t1\n", 1.234);
    expect_settled("1.234\t1\n950\t1\n", NAN);
    expect_settled("1.234;1\n", NAN);
    expect_settled("1.234;0.5\n", 1.234);
    expect_settled("1.234;0,5\n", NAN);
    expect_settled("1.234;1.000,5\n", 1234);
    expect_settled("\"1,234\",1\n", NAN);
    expect_settled("\"1,234\",0.5\n", NAN);
    expect_settled("\"1,234\",1\n\"1,234,567\",1\n", 1234);
    expect_settled("1,234;1\n", NAN);
    expect_settled("1,234;0,5\n", 1.234);
    expect_settled("1,234;0.5\n0,5;1\n", 1.234);
    expect_settled("1,234;1\n0,5;1\n0.5;1\n", NAN);
}

static void spaces_part_cells_as_r_and_numpy_write_them(void **state)
{
    (void)state;
    EXPECT_TABLE("1.5e+00 2e-01\n3.5e+00 4e-01\n", "1.5e+00|2e-01/3.5e+00|4e-01/");
    EXPECT_TABLE("# x y\n1 2\n3 4\n", "x|y=1|2/3|4/");
    EXPECT_TABLE("   x    y \r\n 1.5    2 \r\n10.5   -4\r\n", "x|y=1.5|2/10.5|-4/");
    EXPECT_TABLE("\"who\" \"y\"\n\"Li, J\" 1,5\n\"say \\\"a\\\"\" 2\n", "who|y=Li, J|1,5/say \"a\"|2/");
    EXPECT_TABLE("\"at\" \"y\"\n2024-01-05 10:00:00 1\n2024-01-06 2\n", "at|y=2024-01-05 10:00:00|1/2024-01-06|2/");
    EXPECT_TABLE("\"C:\\\",1\n\"D:\\\",2\n", "C:\\|1/D:\\|2/");
    EXPECT_TABLE("a b,1 2\na b,3 4\n", "a b|1 2/a b|3 4/");
    EXPECT_TABLE("x|y\n1|2\n", "x|y=1|2/");
}

static void row_names_have_no_cell_in_the_header(void **state)
{
    (void)state;
    EXPECT_TABLE("\"x\" \"y\"\n\"1\" 0.5 \"a\"\n\"2\" 1.5 \"b\"\n", "|x|y=1|0.5|a/2|1.5|b/");
    EXPECT_TABLE("\"k\",\"y\"\n\"Fiat 128\",\"u\",3\n\"Volvo\",\"u\",4\n", "|k|y=Fiat 128|u|3/Volvo|u|4/");
    EXPECT_TABLE("\"k\" \"y\"\n\"r\" \"u\" \"a\"\n\"s\" \"v\" \"b\"\n", "|k|y=r|u|a/s|v|b/");
    EXPECT_TABLE("\"x\"\n\"1\" 0.5\n", "|x=1|0.5/");
    EXPECT_TABLE("x\ty\n1\t5\t6\n2\t7\t8\n", "|x|y=1|5|6/2|7|8/");
    EXPECT_TABLE("Our\tplants\nk\tx\ty\na\t1\t2\nb\t3\t4\n", "k|x|y=a|1|2/b|3|4/");
    EXPECT_TABLE("x\ty\n1\t2\t\n3\t4\t\n", "x|y=1|2/3|4/");
    EXPECT_REFUSAL("x\ty\n1.5\t5\t6\n2.5\t7\t8\n", "a header needs a cell for each column");
    EXPECT_REFUSAL("x\ty\n1\t5\t6\n1\t7\t8\n", "a header needs a cell for each column");
    EXPECT_REFUSAL("x,y\n1,5,6\n2,7,8\n", "a header needs a cell for each column");
}

static void dates_are_data_below_a_header_and_names_above_numbers(void **state)
{
    (void)state;
    EXPECT_TABLE("2024-01-01,a\n2024-01-02,b\n2024-01-03,b\n", "2024-01-01|a/2024-01-02|b/2024-01-03|b/");
    EXPECT_TABLE("day,b\n2024-01-01,a\n2024-01-02,b\n", "day|b=2024-01-01|a/2024-01-02|b/");
    EXPECT_TABLE("2024-01-01,2024-02-01\n1,2\n3,4\n", "2024-01-01|2024-02-01=1|2/3|4/");
}

static void keep_fault(void *faults)
{
    kn_bytes_print(faults, "%.9s ", kiln_last_error());
}

static void reading_goes_on_past_broken_rows_if_they_are_passed_on(void **state)
{
    (void)state;
    static const char text[] = "x,y\n1,2\n3,\"a\"b\n4\n5,6,7\n8,9\n";
    parsed file = {.text = bytes_of(text, strlen(text))};
    kn_bytes faults = {0};
    const cli_sheet_params params = {.csv = {.on_fault = keep_fault, .user = &faults}};
    assert_ok(cli_sheet_parse(&file.sheet, &file.text, "a.csv", &params));
    assert_string_equal(faults.data, "a.csv:3:2 a.csv:5:3 a.csv:4:2 ");
    assert_int_equal(file.sheet.row_count, 2);
    assert_int_equal(file.sheet.rows[1].line, 6);
    free(faults.data);
    release(&file);
}

static void libsvms_text_is_no_sheet(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        const char *name;
        bool is_sheet;
    } cases[] = {
        {"# a, b\n1\t\n-1\t1:2\n", "a", false}, {"1 1:0,5\n", "a.csv", false},     {"1,1:2\n", "a", false},
        {"1,12:30\n", "A.CSV", true},           {"Title\n1\t2\n", "a", true},      {"1\n2\n", "a", false},
        {"1\n2\n", "a.tsv.gz", true},           {"Saved 10:30\n1,2\n", "a", true}, {"2024-01-05 10:00,1\n", "a", true},
        {"# x y\n0.5 1 2\n", "a", true},        {"1 2 3\n1 1:2\n", "a", false},    {"1 # a b\n2 \n", "a", false}};
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        kn_bytes text = bytes_of(cases[i].text, strlen(cases[i].text));
        require(cli_is_sheet(&text, cases[i].name) == cases[i].is_sheet, "case %zu", i);
        free(text.data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quotes_blanks_and_line_ends_are_no_part_of_a_cell),
        cmocka_unit_test(the_delimiter_is_found_among_commas_in_numbers_and_prose),
        cmocka_unit_test(titles_and_headers_are_told_from_data),
        cmocka_unit_test(each_encoding_gives_utf8),
        cmocka_unit_test(long_utf16_converts_wherever_its_surrogate_pairs_lie),
        cmocka_unit_test(a_broken_row_is_refused_with_its_place),
        cmocka_unit_test(numbers_are_read_as_locales_write_them),
        cmocka_unit_test(three_digits_after_a_mark_go_by_the_other_numbers_or_are_refused),
        cmocka_unit_test(spaces_part_cells_as_r_and_numpy_write_them),
        cmocka_unit_test(row_names_have_no_cell_in_the_header),
        cmocka_unit_test(dates_are_data_below_a_header_and_names_above_numbers),
        cmocka_unit_test(reading_goes_on_past_broken_rows_if_they_are_passed_on),
        cmocka_unit_test(libsvms_text_is_no_sheet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
