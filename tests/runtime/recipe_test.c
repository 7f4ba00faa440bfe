#include "support/programs.h"

#include "formats/build_log.h"
#include "runtime/recipe.h"

static kiln_status make(kn_hash *content, const char *text, const char *options, const char *const *defines)
{
    kiln_source source = source_of(text);
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.options = options;
    params.defines = defines;
    kn_recipe recipe;
    kiln_status status = kn_recipe_make(&recipe, &source, &params);
    *content = recipe.content;
    kn_recipe_release(&recipe);
    return status;
}

static bool are_one(const char *text, const char *options, const char *other_text, const char *other_options,
                    const char *const *other_defines)
{
    kn_hash first;
    kn_hash second;
    assert_ok(make(&first, text, options, NULL));
    assert_ok(make(&second, other_text, other_options, other_defines));
    return kn_hash_equal(&first, &second);
}

static void how_defines_are_spelt_makes_no_new_program(void **state)
{
    (void)state;
    assert_true(are_one("", "-DA=1 -DAB=2 -w", "", " -w\t-D AB=2  -DA", NULL));
    assert_true(are_one("", "-DA=1 -DAB=2", "", "-DAB=7", (const char *[]){"AB=2", "A", NULL}));
    assert_false(are_one("", "-DA=1 -DA=2", "", "-DA=2 -DA=1", NULL));
    assert_false(are_one("", "-DA=", "", "-DA", NULL));
    assert_false(are_one("", "-DA=\"x y\"", "", "-DA=\"x  y\"", NULL));
    assert_false(are_one("", "-cl-std=CL1.2", "", "-cl-std=CL1.1", NULL));
}

static void the_names_of_files_make_no_new_program(void **state)
{
    (void)state;
    assert_true(are_one("#line 1 \"a.cl\"\nx\n#line 4 \"b.h\"\ny", "",
                        "\xEF\xBB\xBF#line 1 \"/k/a.cl\"\nx\n#line 4 \"\"\ny", "", NULL));
    assert_false(are_one("#line 1 \"a.cl\"\nx", "", "#line 2 \"a.cl\"\nx", "", NULL));
    assert_false(are_one("#line 1 \"a.cl\"\nx", "", "#line 1 \"a.cl\"\ny", "", NULL));
    assert_false(are_one("f(\"a\"); // #line 1 \"a\"\n", "", "f(\"b\"); // #line 1 \"a\"\n", "", NULL));
}

static void a_define_stays_on_its_line(void **state)
{
    (void)state;
    kn_hash content;
    const char *spilling[] = {"A=1\n#error", "A=1\r", "A=1\\", "A=1\\ ", "A=/*", "A=?\?/"};
    for (size_t i = 0; i < KN_COUNT_OF(spilling); i++)
        assert_fails(make(&content, "", NULL, (const char *[]){spilling[i], NULL}), KILN_ERR_INVALID_ARGUMENT,
                     "the value of A has");
    const char *nameless[] = {"", "=1", "1A", "A B=1"};
    for (size_t i = 0; i < KN_COUNT_OF(nameless); i++)
        assert_fails(make(&content, "", NULL, (const char *[]){nameless[i], NULL}), KILN_ERR_INVALID_ARGUMENT,
                     "is not NAME or NAME=VALUE");
    assert_fails(make(&content, "", "-w -D", NULL), KILN_ERR_INVALID_ARGUMENT, "is not NAME");
    assert_fails(make(&content, "", "-w -I dir", NULL), KILN_ERR_INVALID_ARGUMENT, "kiln_source_load");
}

static void a_log_starts_each_message_with_its_place(void **state)
{
    (void)state;
    kn_bytes out = {0};
    kn_build_log_print(&out, "error: C:\\my k\\a.cl:3:5 <Spelling=b.h:1:9>: no: x\r\n \r\nwarning: a.cl:10:1: w\n"
                             "b.cl:1:2: error: as it is\nerror: no place\n\n");
    assert_string_equal(out.data, "C:\\my k\\a.cl:3:5: error: no: x\na.cl:10:1: warning: w\nb.cl:1:2: error: as it is\n"
                                  "error: no place");
    free(out.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(how_defines_are_spelt_makes_no_new_program),
        cmocka_unit_test(the_names_of_files_make_no_new_program),
        cmocka_unit_test(a_define_stays_on_its_line),
        cmocka_unit_test(a_log_starts_each_message_with_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
