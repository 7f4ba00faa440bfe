/* The calls for a compiler outside any driver. cli/test_offline.py runs real SPIR-V. */
#include "support/programs.h"

#include "runtime/program/bundle_file.h"
#include "runtime/program/cache_entry.h"

#define MODULE "\x03\x02\x23\x07rest"

static kiln_compiler_input *input_of(const char *text, const char *options)
{
    const kiln_source source = {"a.cl", text, strlen(text)};
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.options = options;
    kiln_compiler_input *input = NULL;
    assert_ok(kiln_compiler_input_create(&input, &source, &params));
    return input;
}

static void the_defines_move_into_the_text(void **state)
{
    (void)state;
    kiln_compiler_input *input = input_of("int x;", "-DB=2  -w -D A");
    assert_string_equal(input->source.name, "a.cl");
    assert_string_equal(input->source.text, "#define A 1\n#define B 2\n#line 1 \"a.cl\"\nint x;");
    assert_int_equal(input->source.length, strlen(input->source.text));
    assert_string_equal(input->options, "-w");
    assert_string_equal(input->summary, "-w -DA=1 -DB=2");
    assert_null(input->spirv_warning);
    kiln_compiler_input_destroy(&input);
    assert_null(input);
}

static void a_dependence_on_the_device_is_named(void **state)
{
    (void)state;
    kiln_compiler_input *input = input_of("int x = __OPENCL_VERSION__;", NULL);
    assert_non_null(strstr(input->spirv_warning, "depends on __OPENCL_VERSION__"));
    kiln_compiler_input_destroy(&input);
}

static void options_that_read_files_are_refused(void **state)
{
    (void)state;
    const kiln_source source = source_of("");
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.options = "-I dir";
    kiln_compiler_input *input = NULL;
    assert_fails(kiln_compiler_input_create(&input, &source, &params), KILN_ERR_INVALID_ARGUMENT, "-I");
    assert_null(input);
}

static void a_module_is_stored_with_its_signatures(void **state)
{
    (void)state;
    const kiln_kernel_parameter parameters[] = {
        {"k", "out", "int*", "none", KILN_ARG_BUFFER, 0},   {"k", "in", "image2d_t", "read_only", KILN_ARG_BUFFER, 0},
        {"k", "tile", "int*", "none", KILN_ARG_LOCAL, 0},   {"k", "v", "float3", "none", KILN_ARG_VALUE, 0},
        {"k", "b", "brush", "none", KILN_ARG_VALUE, 32},    {"k", "r", "real", "none", KILN_ARG_FLOAT, 4},
        {"other", "unknown", "", "none", KILN_ARG_VALUE, 0}};
    static const char signatures[] = "k 1 0 out int*\nk 9 0 in image2d_t\nk 2 0 tile int*\nk 8 16 v float3\n"
                                     "k 3 32 b brush\nk 7 4 r real\nother 0 0 unknown \n";
    kiln_compiler_input *input = input_of("int x;", "-DA");
    kiln_bundle *bundle = NULL;
    assert_ok(kiln_bundle_create(&bundle));
    assert_ok(kiln_bundle_add_spirv(bundle, input, MODULE, 4, NULL, 0));
    assert_ok(kiln_bundle_add_spirv(bundle, input, MODULE, 8, parameters, KN_COUNT_OF(parameters)));
    kiln_compiler_input_destroy(&input);
    assert_int_equal(kiln_bundle_count(bundle), 1);
    assert_string_equal(kiln_bundle_at(bundle, 0)->kind, "spirv");
    assert_string_equal(kiln_bundle_at(bundle, 0)->options, "-DA=1");

    const kn_item *item = kn_bundle_at(bundle, 0);
    kn_entry entry;
    assert_ok(kn_entry_decode(&entry, &item->key, item->entry.bytes, item->entry.size));
    assert_int_equal(entry.binary.size, 8);
    assert_int_equal(entry.signatures.size, strlen(signatures));
    assert_memory_equal(entry.signatures.bytes, signatures, strlen(signatures));
    kiln_bundle_destroy(&bundle);
}

static void a_bad_module_or_parameter_adds_nothing(void **state)
{
    (void)state;
    kiln_compiler_input *input = input_of("int x;", NULL);
    kiln_bundle *bundle = NULL;
    assert_ok(kiln_bundle_create(&bundle));
    assert_fails(kiln_bundle_add_spirv(bundle, input, "BC\xC0\xDE", 4, NULL, 0), KILN_ERR_BAD_FORMAT, "magic number");
    assert_fails(kiln_bundle_add_spirv(bundle, input, MODULE, 8, NULL, 1), KILN_ERR_INVALID_ARGUMENT, "parameters");
    kiln_kernel_parameter parameter = {"k", "two words", "int", "none", KILN_ARG_VALUE, 0};
    assert_fails(kiln_bundle_add_spirv(bundle, input, MODULE, 8, &parameter, 1), KILN_ERR_INVALID_ARGUMENT, "a name");
    parameter = (kiln_kernel_parameter){"k", "x", "int", "none", KILN_ARG_SCALAR, 0};
    assert_fails(kiln_bundle_add_spirv(bundle, input, MODULE, 8, &parameter, 1), KILN_ERR_INVALID_ARGUMENT, "kind 3");
    assert_int_equal(kiln_bundle_count(bundle), 0);
    kiln_bundle_destroy(&bundle);
    kiln_compiler_input_destroy(&input);
}

static void a_define_among_the_options_can_name_an_include(void **state)
{
    (void)state;
    write_text("a.h", "int from_a;\n");
    write_text("b.h", "int from_b;\n");
    kiln_source_params params = KILN_SOURCE_PARAMS_INIT;
    params.include_dirs = (const char *[]){".", NULL};
    params.options = "-w -DFIRST=<a.h> -D SECOND=<a.h>";
    params.defines = (const char *[]){"SECOND=<b.h>", NULL};
    kiln_source *source = NULL;
    assert_ok(kiln_source_create(&source, "s", "#include FIRST\n#include SECOND\n", &params));
    assert_true(strstr(source->text, "from_a") && strstr(source->text, "from_b"));
    kiln_source_destroy(&source);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_defines_move_into_the_text),
        cmocka_unit_test(a_dependence_on_the_device_is_named),
        cmocka_unit_test(options_that_read_files_are_refused),
        cmocka_unit_test(a_module_is_stored_with_its_signatures),
        cmocka_unit_test(a_bad_module_or_parameter_adds_nothing),
        scratch_test(a_define_among_the_options_can_name_an_include),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
