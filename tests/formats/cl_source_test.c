#include "support/check.h"

#include "formats/cl_source.h"
#include "os/os.h"

static kiln_status expand(const char *expected)
{
    kn_cl_source source;
    kiln_status status = kn_cl_source_expand(
        &source, &(kn_cl_origin){"main.cl", NULL, "main.cl", (const char *[]){"my includes", NULL}});
    if (status == KILN_OK)
        assert_string_equal(source.text.data, expected);
    kn_cl_source_release(&source);
    return status;
}

static void includes_are_found_beside_their_file_and_then_on_the_path(void **state)
{
    (void)state;
    assert_int_equal(kn_dir_create("my includes/sub"), 0);
    write_text("main.cl", "\xEF\xBB\xBF"
                          "a\r\n  # include <sub/b.h> // why\r\nd");
    write_text("my includes/sub/b.h", "#include \"c.h\"\nb\n");
    write_text("my includes/sub/c.h", "near\n");
    write_text("my includes/c.h", "far\n");
    assert_ok(expand("#line 1 \"main.cl\"\na\n#line 1 \"sub/b.h\"\n#line 1 \"sub/c.h\"\nnear\n#line 2 \"sub/b.h\"\nb\n"
                     "#line 3 \"main.cl\"\nd\n"));
}

static void comments_hide_an_include_and_strings_hide_a_comment(void **state)
{
    (void)state;
    write_text("a.h", "a\n");
    write_text("main.cl", "/*\n#include \"no.h\"\n*/ \"/*\" // /*\n#include \"a.h\" /* open\nshut */\n");
    assert_ok(expand("#line 1 \"main.cl\"\n/*\n#include \"no.h\"\n*/ \"/*\" // /*\n#line 1 \"a.h\"\na\n"
                     "#line 6 \"main.cl\"\n"));
}

static void a_missing_or_endless_include_shows_the_chain(void **state)
{
    (void)state;
    write_text("main.cl", "\n#include \"a.h\"\n");
    write_text("a.h", "#include \"gone.h\"\n");
    assert_fails(expand(""), KILN_ERR_BAD_FORMAT, "a.h:1:11: \"gone.h\" was not found\n  included from main.cl:2");
    write_text("gone.h", "#include \"a.h\"\n");
    assert_fails(expand(""), KILN_ERR_BAD_FORMAT, "is included without end");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(includes_are_found_beside_their_file_and_then_on_the_path),
        scratch_test(comments_hide_an_include_and_strings_hide_a_comment),
        scratch_test(a_missing_or_endless_include_shows_the_chain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
