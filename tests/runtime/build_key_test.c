/* Build keys, compiler options and build logs. */
#include "support/programs.h"

#include "runtime/program/spirv.h"
#include "runtime/source/build_log.h"

static kiln_status make(kn_hash *content, const char *text, const char *options, const char *const *defines)
{
    kiln_source source = source_of(text);
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.options = options;
    params.defines = defines;
    kn_build_key build_key;
    kiln_status status = kn_build_key_make(&build_key, &source, &params);
    *content = build_key.content;
    kn_build_key_release(&build_key);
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

static void options_that_read_files_are_refused(void **state)
{
    (void)state;
    kn_hash content;
    const char *options[] = {"-include a.h",  "-w -isystem d",    "-imacros a.h",
                             "@more",         "-iquote.",         "\"-Ia b\"",
                             "--include=a.h", "-Wp,-include,a.h", "-Xclang -idirafter -Xclang d"};
    for (size_t i = 0; i < KN_COUNT_OF(options); i++)
        assert_fails(make(&content, "", options[i], NULL), KILN_ERR_INVALID_ARGUMENT, "the cache could not follow");
    assert_fails(make(&content, "", "-DA=__has_include(<a>)", NULL), KILN_ERR_INVALID_ARGUMENT, "look for a file");
    assert_fails(make(&content, "", "-DA=__has_include(\"a\")", NULL), KILN_ERR_INVALID_ARGUMENT, "look for a file");
    assert_ok(make(&content, "", "-DA=-I -D B=\"a -I\" -cl-mad-enable -igc_opts x", NULL));
}

/* Whether the text keeps the key that release 1.0 gave it, and so reaches the driver as it is. */
static bool is_unchanged(const char *text)
{
    kn_hash now;
    kn_hash released = {0};
    assert_ok(make(&now, text, "", NULL));
    kn_hash_add_text(&released, text);
    kn_hash_add_text(&released, "");
    kn_hash_add_text(&released, "");
    return kn_hash_equal(&now, &released);
}

static void only_text_that_would_open_a_file_gets_a_new_key(void **state)
{
    (void)state;
    const char *opening[] = {"#include H",
                             "x\r# \tinclude<a>",
                             "#include_next <a>",
                             "#import \"a\"",
                             "#embed \"a\"",
                             "%:include H",
                             "?\?=include H",
                             "#inc\\\nlude H",
                             "#i\\ \r\nnclude H",
                             "#\\\ninclude H",
                             "#in?\?/\nclude H",
                             "%\\\n:include H",
                             "/* a\n*/ #/**/include H",
                             "/* *\\\n/ #include H",
                             "#\f\xC2\xA0include H",
                             "#if __has_include(H)",
                             "#elif __has_\\\ninclude_next(H)",
                             "#define A __has_include",
                             "#if __has_embed(H)",
                             "'\"' /* */\n#include H"};
    for (size_t i = 0; i < KN_COUNT_OF(opening); i++)
        require(!is_unchanged(opening[i]), "%s reaches the driver", opening[i]);
    const char *harmless[] = {"",
                              "#",
                              "// #include H",
                              "/*\n#include H\n*/",
                              "// \\\n#include H",
                              "f(\"#include H\");",
                              "#define include 1",
                              "#included",
                              "#if defined(__has_include) && defined __has_embed",
                              "#ifndef __has_include\n#define __has_include(x) 0\n#endif",
                              "/\\\n*\n#include H\n*/"};
    for (size_t i = 0; i < KN_COUNT_OF(harmless); i++)
        require(is_unchanged(harmless[i]), "%s was changed", harmless[i]);
    for (int indent = 0; indent < 30; indent++) {
        char *text = kn_format("#if %*s__has_include", indent, "");
        assert_false(is_unchanged(text));
        free(text);
    }
}

static void require_spirv_may_serve(kiln_family family, uint32_t size)
{
    kiln_builtin_list *list = NULL;
    assert_ok(kiln_builtin_list_create(&list, family, size, KILN_SUB_GROUPS_NONE));
    assert_true(kiln_builtin_list_count(list) > 0);
    for (size_t i = 0; i < kiln_builtin_list_count(list); i++) {
        kiln_program_spec spec = kiln_builtin_list_at(list, i)->spec;
        kn_build_key build_key;
        assert_ok(kn_build_key_make(&build_key, spec.source, spec.params));
        require(kn_spirv_check_source(&build_key, NULL) == KILN_OK, "%s: %s", spec.source->name, kiln_last_error());
        kn_build_key_release(&build_key);
    }
    kiln_builtin_list_destroy(&list);
}

static void every_built_in_program_may_come_from_spirv(void **state)
{
    (void)state;
    require_spirv_may_serve(KILN_FAMILY_GPU, 256);
    require_spirv_may_serve(KILN_FAMILY_CPU, 8);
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
        cmocka_unit_test(options_that_read_files_are_refused),
        cmocka_unit_test(only_text_that_would_open_a_file_gets_a_new_key),
        cmocka_unit_test(every_built_in_program_may_come_from_spirv),
        cmocka_unit_test(a_log_starts_each_message_with_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
