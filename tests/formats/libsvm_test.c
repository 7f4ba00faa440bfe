#include "support/check.h"

#include "formats/libsvm_data.h"

static const char clean_data[] = "1 1:0.5 3:-2 \n-1 \n2 0:7 \n";

/* On success, the data must be that of clean_data. */
static kiln_status parse_data(const char *bytes, size_t size)
{
    kn_bytes text = bytes_of(bytes, size);
    kn_libsvm_data data;
    kiln_status status = kn_libsvm_data_parse(&data, &text, "f", true);
    text.size = 0;
    for (uint64_t row = 0; status == KILN_OK && row < data.features.rows; row++) {
        kn_bytes_print(&text, "%g ", ((const double *)(const void *)data.labels.data)[row]);
        kn_sparse_print_row(&text, &data.features, row);
        kn_bytes_print(&text, "\n");
    }
    if (status == KILN_OK)
        assert_string_equal(text.data, clean_data);
    kn_libsvm_data_release(&data);
    free(text.data);
    return status;
}

static void ordinary_files_give_what_the_clean_one_does(void **state)
{
    (void)state;
    static const char *const forms[] = {
        "+1 1:.5 3:-2\n-1\n2.0 0:7",
        "\xEF\xBB\xBF+1 1:0.5 3:-2\r\n-1\r\n2 0:7\r\n\x1A",
        "1 1:0.5 3:-2\r-1\r2 0:7\r",
        "# made today\n\n  1\t1:5E-1 \xC2\xA0 3:-2 # first\n \n-1#none\n2 0:7\n\n",
        "1 qid:4 3:-2 1:0.5\n-1 qid:4\n2 qid:5 0:7\n",
    };
    for (size_t i = 0; i < KN_COUNT_OF(forms); i++)
        assert_ok(parse_data(forms[i], strlen(forms[i])));
    for (size_t low_byte = 0; low_byte < 2; low_byte++) {
        char utf16[2 * sizeof clean_data] = {0};
        utf16[low_byte] = '\xFF';
        utf16[1 - low_byte] = '\xFE';
        for (size_t i = 0; clean_data[i]; i++)
            utf16[2 + 2 * i + low_byte] = clean_data[i];
        assert_ok(parse_data(utf16, sizeof utf16));
    }
}

static void broken_data_gets_its_place_and_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"1 1:1\n1 0.5 0.2\n", "f:2:3: \"0.5\" is not of the form index:value"},
        {"1 1:nan", "f:1:5: \"nan\" is not a finite number"},
        {"1 1:1e999", "f:1:5: \"1e999\" is too large"},
        {"1 1:0,5", "use a decimal point"},
        {"1 1:", "f:1:5: a feature's value is missing"},
        {"1 2:1 1:1 2:3", "f:1:11: \"2:3\" repeats index 2"},
        {"1 -1:1", "f:1:3: \"-1\" is not a whole number from 0"},
        {"1 2147483648:1", "to 2147483647"},
        {"1:1 2:1", "f:1:1: \"1:1\" is a feature, but a row starts with its label"},
        {"1.5 1:1", "as the label of a class must be"},
        {"\x1B[2J 1:1", "\"?[2J\""},
        {"\x1F\x8B\x08", "f is compressed"},
    };
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++)
        assert_fails(parse_data(cases[i][0], strlen(cases[i][0])), KILN_ERR_BAD_FORMAT, cases[i][1]);
    assert_fails(parse_data("1 1:1\0 2:2", 10), KILN_ERR_BAD_FORMAT, "f is not text");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_files_give_what_the_clean_one_does),
        cmocka_unit_test(broken_data_gets_its_place_and_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
