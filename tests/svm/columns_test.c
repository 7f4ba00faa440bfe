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

static void columns_that_are_added_give_the_same_file(void **state)
{
    (void)state;
    static const kiln_svm_spelling spelling = {"cafe\xCC\x81", 3};
    kiln_svm_model *copy = NULL;
    assert_ok(kiln_svm_model_create(&copy, kiln_svm_model_arrays(model), NULL));
    for (size_t i = 0; i < kiln_svm_model_describe(model)->columns; i++) {
        const kiln_svm_column *own = kiln_svm_model_column(model, i);
        const kiln_svm_column_params column = {sizeof column,    own->name, own->role, own->format, own->values,
                                               own->value_count, &spelling, i == 1,    own->usual};
        assert_ok(kiln_svm_model_add_column(copy, &column));
        assert_int_equal(kiln_svm_model_column(copy, i)->first_feature, own->first_feature);
    }
    assert_int_equal(kiln_svm_model_describe(copy)->features, FEATURES);
    char saved[2 * sizeof text] = "";
    assert_ok(kiln_svm_model_serialize(copy, saved, sizeof saved - 1, &(size_t){0}));
    assert_memory_equal(saved, text, strlen(text) - strlen(TAIL));
    kiln_svm_model_destroy(&copy);
}

static void a_column_that_no_file_could_hold_is_refused(void **state)
{
    (void)state;
    static const char *const names[] = {"a", "b", "a", "\xE9"};
    static const kiln_svm_spelling spelling = {"c", 3};
    static const struct {
        kiln_svm_column_params column;
        const char *words;
    } cases[] = {
        {{.name = "\xE9"}, "is not UTF-8"},
        {{.name = "", .role = (kiln_svm_role)5}, "5 is no role"},
        {{.name = "", .role = KILN_SVM_ROLE_ID}, "at most one label, one id"},
        {{.name = "", .values = names, .value_count = 1}, "may have 0"},
        {{.name = "", .usual = HUGE_VAL}, "usual is inf"},
        {{.name = "", .format = KILN_SVM_FORMAT_VERBATIM}, "cannot have format 1"},
        {{.name = "", .spellings = &spelling, .spelling_count = 1}, "only a text column"},
        {{.name = "", .role = KILN_SVM_ROLE_TEXT}, "the index of a value"},
        {{.name = "", .role = KILN_SVM_ROLE_TEXT, .values = names, .value_count = 3},
         "value 2, \"a\", is out of order"},
        {{.name = "", .role = KILN_SVM_ROLE_TEXT, .values = names + 2, .value_count = 2}, "value 1 is NULL, or is not"},
        {{0, "", KILN_SVM_ROLE_TEXT, KILN_SVM_FORMAT_PLAIN, names, 2, &spelling, 1, 0}, "is of value 3"},
        {{.name = "", .role = KILN_SVM_ROLE_LABEL, .values = names, .value_count = 2}, "need a classifier"},
    };
    kiln_svm_model *copy = NULL;
    kiln_svm_column_params column = KILN_SVM_COLUMN_PARAMS_INIT;
    column.role = KILN_SVM_ROLE_ID;
    assert_ok(kiln_svm_model_create(&copy, kiln_svm_model_arrays(model), NULL));
    assert_ok(kiln_svm_model_add_column(copy, &column));
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        column = cases[i].column;
        column.size = sizeof column;
        assert_fails(kiln_svm_model_add_column(copy, &column), KILN_ERR_INVALID_ARGUMENT, cases[i].words);
    }
    assert_int_equal(kiln_svm_model_describe(copy)->columns, 1);
    kiln_svm_model_destroy(&copy);
}

static void a_cell_tells_its_kind_and_its_clues(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        kiln_svm_cell_kind kind;
        unsigned clues;
    } cases[] = {{NULL, KILN_SVM_CELL_MISSING, 0},
                 {"#DIV/0!", KILN_SVM_CELL_MISSING, 0},
                 {"1,234", KILN_SVM_CELL_NUMBER, 0},
                 {"0.5", KILN_SVM_CELL_NUMBER, KILN_SVM_CLUE_DECIMAL_POINT},
                 {"1.234,5", KILN_SVM_CELL_NUMBER, KILN_SVM_CLUE_DECIMAL_COMMA | KILN_SVM_CLUE_GROUPED_DIGITS},
                 {"2024-01-05", KILN_SVM_CELL_DATE, 0},
                 {"5.1.2024", KILN_SVM_CELL_DATE, KILN_SVM_CLUE_NEEDS_ORDER | KILN_SVM_CLUE_DOTTED_DATE},
                 {"9:30", KILN_SVM_CELL_TIME, 0},
                 {"13/13/2024", KILN_SVM_CELL_TEXT, 0}};
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        kiln_svm_cell cell = kiln_svm_cell_read(cases[i].text);
        require(cell.kind == cases[i].kind && cell.clues == cases[i].clues, "case %zu", i);
    }
    assert_true(kiln_svm_cell_is_missing("NaT", KILN_SVM_FORMAT_DATE));
    assert_false(kiln_svm_cell_is_missing("NaT", KILN_SVM_FORMAT_PLAIN));
    assert_false(kiln_svm_cell_is_missing("NA", KILN_SVM_FORMAT_VERBATIM));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_are_read_in_their_columns_formats),
        cmocka_unit_test(what_the_program_would_refuse_is_refused),
        cmocka_unit_test(formats_and_spellings_survive_saving),
        cmocka_unit_test(a_format_or_a_spelling_that_does_not_suit_its_column_is_refused),
        cmocka_unit_test(columns_that_are_added_give_the_same_file),
        cmocka_unit_test(a_column_that_no_file_could_hold_is_refused),
        cmocka_unit_test(a_cell_tells_its_kind_and_its_clues),
    };
    return cmocka_run_group_tests(tests, load, destroy);
}
