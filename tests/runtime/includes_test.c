/* Expanding includes, and the analyses of OpenCL C text. */
#include "support/check.h"

#include "os/os.h"
#include "runtime/preprocessor/predefined.h"
#include "runtime/source/analyses.h"
#include "runtime/source/includes.h"

static kiln_status expand(const char *expected)
{
    kn_expanded_source source;
    kiln_status status = kn_source_expand(
        &source, &(kn_source_origin){
                     .path = "main.cl", .name = "main.cl", .include_dirs = (const char *[]){"my includes", NULL}});
    if (status == KILN_OK)
        assert_string_equal(source.text.data, expected);
    kn_expanded_source_release(&source);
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

static void a_source_depends_on_the_macros_that_devices_define(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"#ifdef cl_khr_fp64\n#endif", "cl_khr_fp64"},
        {"#if 0\n#elif defined FP_FAST_FMAF\n#endif", "FP_FAST_FMAF"},
        {"#ifndef __IMAGE_SUPPORT__\n#define __IMAGE_SUPPORT__ 0\n#endif", "__IMAGE_SUPPORT__"},
        {"#if __has_builtin(x)\n#endif", "__has_builtin"},
        {"#if __OPENCL_VERSION__ >= 200\n#endif", "__OPENCL_VERSION__"},
        {"#if __OPENCL_VERSION__ >= 120 + 1\n#endif", "__OPENCL_VERSION__"},
        {"#ifndef M_PI\n#endif", "M_PI"},
        {"#ifndef mad24\n#endif", "mad24"},
        {"#define A B\n#define B CL_VERSION_2_0\n#if A\n#endif", "CL_VERSION_2_0"},
        {"#define JOIN(a, b) a##b\n#if JOIN(C, L_VERSION_2_0)\n#endif", "JOIN"},
        {"#define V __OPENCL_C_VERSION__\nint x = V;", "__OPENCL_C_VERSION__"},
        {"int x = FP_ILOGB0;", "FP_ILOGB0"},
        {"#if 0\n#define KILN_ALLOW_SPIRV\n#endif\nint x = __SPIR__;", "__SPIR__"},
        {"#ifdef __SPIR__\n#endif\n#define KILN_ALLOW_SPIRV", ""},
        {"#ifdef __OPENCL_VERSION__\n#elif defined(__cplusplus) || !defined __OPENCL_C_VERSION__\n#endif", ""},
        {"#if RADIUS > 2 && __OPENCL_VERSION__ >= 120\n#endif", ""},
        {"#ifndef __BLUR_H__\n#define __BLUR_H__\n#ifndef M_PI_F\n#endif\n#endif", ""},
        {"#define radius 3\n#line 1\n#define TWICE(x) (2 * x)\n#if TWICE(radius)\n#endif", ""},
        {"#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n// __SPIR__\nf(\"__SPIR__\");", ""},
        {"__kernel __attribute__((x)) void k(__global cl_mem_fence_flags *f, __read_only image2d_t i);", ""}};
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        char name[KN_PP_NAME_BYTES];
        assert_ok(kn_pp_find_device_macro(name, cases[i][0], strlen(cases[i][0])));
        require(strcmp(name, cases[i][1]) == 0, "%s\ndepends on \"%s\"", cases[i][0], name);
    }
}

/* Gives a bit for each axis that the kernel `k` reads. */
static unsigned axes_read(const char *text)
{
    char *whole = kn_format("kernel void other(void) { get_global_linear_id(); }\n%s", text);
    kn_range_reads reads;
    assert_ok(kn_find_range_reads(&reads, whole, strlen(whole), "k"));
    free(whole);
    return (reads.function[0] ? 1u : 0u) | (reads.function[1] ? 2u : 0u) | (reads.function[2] ? 4u : 0u);
}

static void the_axes_that_a_kernel_reads_are_found_through_functions_and_macros(void **state)
{
    (void)state;
    const struct {
        const char *text;
        unsigned axes;
    } cases[] = {
        {"void k(int other) { get_global_id(0); get_local_size(1); /* get_group_id(0) */ g(other); }", 0},
        {"void k() { get_global_size(0) + get_num_groups((1u + 1)); get_group_id(3); }", 5},
        {"void k() { other(); }", 7},
        {"void k(int d) { get_global_offset(d); }", 7},
        {"void k() { (get_group_id)(1); }", 7},
        {"int f(); void k() { (f)(); } int g() { get_group_id(1); } int f() __attribute__((x)) { g(); f(); }", 2},
        {"int f(int a) { get_group_id(0); } int f(float a) { get_group_id(2); } void k() <% f(1); %>", 5},
        {"int (f)(int a) { get_group_id(1); } void k() { f(1); }", 2},
        {"#define AXIS 1\n#define SIZE(d) get_global_size(d)\nvoid k() { SIZE(\nAXIS); }", 2},
        {"#define J(a, b) a##b\nvoid k() { J(float, 4) x; J(get_, group_id)(2); }", 4},
        {"#define MAKE(n, f) kernel void n() { f(0); }\nMAKE(j, get_group_id) MAKE(k, get_global_id)", 0},
        {"#define D 0\nint f() { get_group_id(D); }\n#undef D\n#define D 1\nvoid k() { f(); }", 1},
        {"#ifdef cl_khr_fp64\n#define D 0\n#else\n#define D 2\n#endif\nvoid k() { get_group_id(D); }", 5},
        {"#if __A__ > 1\nvoid k(int a) {\n#else\nvoid k() { get_group_id(1);\n#endif\n}", 2},
        {"#ifdef __A__\n#error no\nvoid k() { other(); }\n#else\nvoid k() {}\n#endif", 0},
        {"#ifdef __OPENCL_VERSION__\nvoid k() {}\n#else\nvoid k() { other(); }\n#endif", 0},
        {"void k() { asm(\"mov.u32 %0, %%ctaid.x;\"); }", 7},
        {"#define F(a, b) a\nvoid k() { F(1); }", 7}};
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++)
        require(axes_read(cases[i].text) == cases[i].axes, "%s\nreads %u", cases[i].text, axes_read(cases[i].text));
}

static void a_condition_is_true_false_or_left_to_the_compiler(void **state)
{
    (void)state;
    const char *const conditions[][12] = {
        {"N == 3 && !defined(M)", "1 + 2 * N == 7", "(1 << N) - 1 == 7 % 8", "-N < 0 ? ~0 == -1 : 0", "__X || N >= 3u",
         "(0x10 >> 2 | 1) == (7 ^ 2)", "defined N", "010 / N <= 2"},
        {"M", "N != 3", "N > 3 || N < 3", "__X && 0", "N & 4", "N - 2 - 1"},
        {"__X", "defined(cl_khr_fp16)", "-1 < 0u", "1 << 63", "1 / 0", "'a' == 97", "__has_builtin(x)", "INT_MAX > 1"}};
    for (unsigned outcome = 0; outcome < KN_COUNT_OF(conditions); outcome++) {
        for (const char *const *condition = conditions[outcome]; *condition; condition++) {
            char *text = kn_format(
                "#define N 3\nvoid k() {\n#if %s\nget_group_id(0);\n#else\nget_group_id(1);\n#endif\n}", *condition);
            require(axes_read(text) == outcome + 1, "#if %s gives %u", *condition, axes_read(text));
            free(text);
        }
    }
}

static void with_too_many_readings_all_that_a_program_mentions_counts(void **state)
{
    (void)state;
    kn_bytes text = {0};
    for (int i = 0; i < 40; i++)
        kn_bytes_print(&text, "#ifdef __DEVICE_%d\n#endif\n", i);
    kn_bytes_print(&text, "void k() {}");
    assert_int_equal(axes_read(text.data), 7);
    free(text.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(includes_are_found_beside_their_file_and_then_on_the_path),
        scratch_test(comments_hide_an_include_and_strings_hide_a_comment),
        scratch_test(a_missing_or_endless_include_shows_the_chain),
        cmocka_unit_test(a_source_depends_on_the_macros_that_devices_define),
        cmocka_unit_test(the_axes_that_a_kernel_reads_are_found_through_functions_and_macros),
        cmocka_unit_test(a_condition_is_true_false_or_left_to_the_compiler),
        cmocka_unit_test(with_too_many_readings_all_that_a_program_mentions_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
