/* A model's columns, as an application meets them. cli/test_svm_cells.py compares them with the program's reading. */
#include "support/check.h"

#include <kiln/svm.h>

#define TAIL "libsvm\nsvm_type epsilon_svr\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 0\nSV\n1 1:1\n"

enum {
    FEATURES = 7
};

static const char text[] =
    "kiln_svm_model 2\n"
    "column number \"When\" 5\nformat date-mdy\n"
    "column text \"Kind\" 0 \"AB\" \"NA\" \"ab\" \"caf%C3%A9\"\nformat verbatim\nspelling 3 \"cafe%CC%81\"\n"
    "column text \"Done\" 0 \"True\"\n"
    "column number \"Price\" 0\n" TAIL;

static kiln_svm_model *model;

static int load(void **state)
{
    (void)state;
    return kiln_svm_model_parse(&model, text, strlen(text)) != KILN_OK;
}

static int destroy(void **state)
{
    (void)state;
    kiln_svm_model_destroy(&model);
    return 0;
}

static void expect_features(const char *const *cells, const double *expected)
{
    double features[FEATURES];
    assert_ok(kiln_svm_model_encode(model, features, cells));
    for (size_t i = 0; i < FEATURES; i++)
        assert_near(features[i], expected[i], 0);
}

static void cells_are_read_in_their_columns_formats(void **state)
{
    (void)state;
    assert_int_equal(kiln_svm_model_column(model, 0)->format, KILN_SVM_FORMAT_DATE_MDY);
    expect_features((const char *[]){"2/1/1970", "NA", "TRUE", "$1,200.5"}, (double[]){31, 0, 1, 0, 0, 1, 1200.5});
    expect_features((const char *[]){"1970-01-02 12:00", " ab ", "no", "5%"}, (double[]){1.5, 0, 0, 1, 0, 0, 0.05});
    expect_features((const char *[]){NULL, "CAFE\xCC\x81", NULL, "1.234"}, (double[]){5, 0, 0, 0, 1, 1, 1.234});
    expect_features((const char *[]){NULL, "Ab", NULL, NULL}, (double[]){5, 0, 0, 0, 0, 1, 0});
}

static void what_the_program_would_refuse_is_refused(void **state)
{
    (void)state;
    static const struct {
        const char *cells[4];
        const char *words;
    } cases[] = {{{"13/1/1970"}, "cell 0: \"13/1/1970\" is not month/day/year"},
                 {{NULL, ""}, "cell 1, \"\", is a missing value"},
                 {{NULL, NULL, "NA"}, "cell 2, \"NA\", is a missing value"},
                 {{NULL, NULL, NULL, "1,234"}, "cell 3, \"1,234\", is not a finite number"}};
    double features[FEATURES];
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++)
        assert_fails(kiln_svm_model_encode(model, features, cases[i].cells), KILN_ERR_INVALID_ARGUMENT, cases[i].words);
}

static void formats_and_spellings_survive_saving(void **state)
{
    (void)state;
    char saved[2 * sizeof text] = "";
    assert_ok(kiln_svm_model_serialize(model, saved, sizeof saved - 1, &(size_t){0}));
    assert_memory_equal(saved, text, strlen(text) - strlen(TAIL));
}

static void a_format_or_a_spelling_that_does_not_suit_its_column_is_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"kiln_svm_model 2\ncolumn number \"\" 0\nformat soon\n" TAIL, "\"soon\" is not a format"},
        {"kiln_svm_model 2\ncolumn number \"\" 0\nformat verbatim\n" TAIL, "\"verbatim\" is not a format"},
        {"kiln_svm_model 2\ncolumn text \"\" 0 \"a\"\nformat date\n" TAIL, "\"date\" is not a format"},
        {"kiln_svm_model 2\ncolumn text \"\" 0 \"a\"\nspelling 2 \"b\"\n" TAIL, "a category's place"}};
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        kiln_svm_model *broken = NULL;
        assert_fails(kiln_svm_model_parse(&broken, cases[i][0], strlen(cases[i][0])), KILN_ERR_BAD_FORMAT, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_are_read_in_their_columns_formats),
        cmocka_unit_test(what_the_program_would_refuse_is_refused),
        cmocka_unit_test(formats_and_spellings_survive_saving),
        cmocka_unit_test(a_format_or_a_spelling_that_does_not_suit_its_column_is_refused),
    };
    return cmocka_run_group_tests(tests, load, destroy);
}
