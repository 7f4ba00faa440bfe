#include "support/check.h"

#include "formats/libsvm_data.h"
#include "formats/libsvm_model.h"

static const char clean_data[] = "1 1:0.5 3:-2 \n-1 \n2 0:7 \n";

static const char clean_model[] = "svm_type c_svc\nkernel_type rbf\ngamma 0.10000000000000001\nnr_class 3\ntotal_sv 3\n"
                                  "rho 0.5 -1 2\nlabel 2 0 1\nprobA -1 -2 -3\nprobB 1 2 3\nnr_sv 1 0 2\nSV\n"
                                  "1 0.25 1:0.30000000000000004 \n-1 0 \n0 -1e-30 0:1 7:123456789.125 \n";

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

/* On success, the model must be that of clean_model. */
static kiln_status parse_model(const char *bytes, size_t size)
{
    kn_bytes text = bytes_of(bytes, size);
    kn_libsvm_model model;
    kiln_status status = kn_libsvm_model_parse(&model, &text, "f");
    if (status == KILN_OK) {
        text.size = 0;
        kn_libsvm_model_print(&text, &model);
        assert_string_equal(text.data, clean_model);
    }
    kn_libsvm_model_release(&model);
    free(text.data);
    return status;
}

static kiln_status parse_edited_model(const char *old, const char *replacement)
{
    const char *at = strstr(clean_model, old);
    require(at, "the model has no %s", old);
    char text[512];
    snprintf(text, sizeof text, "%.*s%s%s", (int)(at - clean_model), clean_model, replacement, at + strlen(old));
    return parse_model(text, strlen(text));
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

static void a_model_survives_a_round_trip_and_reordered_keys(void **state)
{
    (void)state;
    assert_ok(parse_model(clean_model, strlen(clean_model)));
    assert_ok(parse_edited_model("nr_class 3\ntotal_sv 3\nrho 0.5 -1 2\n",
                                 "# a comment\r\nrho 5.0E-1 -1.0 2\r\n\r\ntotal_sv 3\r\nnr_class 3\r\n"));
}

static void a_model_cut_anywhere_is_refused(void **state)
{
    (void)state;
    for (size_t size = 0; size < strlen(clean_model); size++)
        assert_fails(parse_model(clean_model, size), KILN_ERR_BAD_FORMAT, "f:");
}

static void an_inconsistent_or_foreign_model_is_refused(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"rho 0.5 -1 2", "rho 0.5 -1", "f:6:4: rho has 2 values, but needs 3"},
        {"rho 0.5", "rho nan", "\"nan\" is not a finite number"},
        {"total_sv 3", "total_sv 4", "nr_sv adds up to 3"},
        {"nr_class 3", "nr_class 2000000000", "from 1 to 4096"},
        {"label 2 0 1\n", "", "the header has no label"},
        {"SV\n", "gamma 1\nSV\n", "\"gamma\" is already on line 3"},
        {"gamma 0.1", "gamma -0.1", "gamma is negative"},
        {"-1 0 \n", "-1 0 \n1 1\n", "more support vectors than total_sv"},
        {"1 0.25 1:", "1 1:", "as a coefficient must be"},
    };
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++)
        assert_fails(parse_edited_model(cases[i][0], cases[i][1]), KILN_ERR_BAD_FORMAT, cases[i][2]);
    assert_fails(parse_edited_model("rbf", "linear"), KILN_ERR_UNSUPPORTED, "\"linear\" is not a kernel");
    assert_fails(parse_edited_model("c_svc", "nu_svr"), KILN_ERR_UNSUPPORTED, "\"nu_svr\" is not a type");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_files_give_what_the_clean_one_does),
        cmocka_unit_test(broken_data_gets_its_place_and_cause),
        cmocka_unit_test(a_model_survives_a_round_trip_and_reordered_keys),
        cmocka_unit_test(a_model_cut_anywhere_is_refused),
        cmocka_unit_test(an_inconsistent_or_foreign_model_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
