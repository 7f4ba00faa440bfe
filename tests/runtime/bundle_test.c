/* Compiling, storing and loading bundles. */
#include "support/programs.h"

#include "base/file.h"
#include "builtin/builtin.h"
#include "runtime/program/program.h"

#define OPTIONS "-DANSWER=3+4"

static kiln_bundle *compiled; /* This holds answer_text, compiled with OPTIONS. */
static char warning[KN_MESSAGE_BYTES];

static kiln_context *open_with(const char *path, const kn_bytes *bytes)
{
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.cache_dir = "off";
    params.log = keep_warning;
    params.log_user = warning;
    params.bundle_path = path;
    params.bundle = bytes ? bytes->data : NULL;
    params.bundle_bytes = bytes ? bytes->size : 0;
    *warning = '\0';
    kiln_context *opened = NULL;
    assert_ok(kiln_open(&opened, &params));
    return opened;
}

/* Closes the context. */
static bool answers_without_compiling(kiln_context *opened)
{
    int32_t answer = 0;
    assert_ok(ask(kiln_default_queue(opened), &answer, answer_text, OPTIONS));
    assert_int_equal(answer, 7);
    bool loaded = counters_of(opened).programs_compiled == 0;
    kiln_close(&opened);
    return loaded;
}

static int compile_once(void **state)
{
    (void)state;
    kiln_context *opened = open_with("off", NULL);
    kiln_source source = source_of(answer_text);
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.defines = (const char *[]){"ANSWER=3+4", NULL};
    assert_ok(kiln_bundle_create(&compiled));
    assert_ok(kiln_bundle_compile(compiled, opened, &(kiln_program_spec){&source, &params}, 1, NULL));
    kiln_close(&opened);
    return 0;
}

static int destroy_compiled(void **state)
{
    (void)state;
    kiln_bundle_destroy(&compiled);
    return 0;
}

static kn_bytes stored(const kiln_bundle *bundle)
{
    kn_bytes bytes;
    assert_ok(kiln_bundle_save(bundle, "a b\xC3\xA9.kiln"));
    assert_ok(kn_load_file(&bytes, "a b\xC3\xA9.kiln"));
    return bytes;
}

static void a_bundle_serves_from_a_file_from_memory_and_later(void **state)
{
    (void)state;
    kn_bytes bytes = stored(compiled);
    assert_true(answers_without_compiling(open_with("a b\xC3\xA9.kiln", NULL)));
    assert_true(answers_without_compiling(open_with(NULL, &bytes)));
    assert_string_equal(warning, "");
    assert_true(answers_without_compiling(open_with("gone.kiln", &bytes)));
    assert_non_null(strstr(warning, "cannot read gone.kiln"));
    free(bytes.data);

    kiln_context *opened = open_with(NULL, NULL);
    assert_ok(kiln_context_use_bundle(opened, compiled));
    kiln_source source = source_of(answer_text);
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.options = OPTIONS;
    params.trust_value_sizes = true;
    kiln_program *program = NULL;
    assert_ok(kiln_program_get(opened, &program, &source, &params));
    assert_true(answers_without_compiling(opened));
}

static void a_context_keeps_a_bundles_file_only_if_it_can_use_all_of_it(void **state)
{
    (void)state;
    assert_ok(kiln_bundle_save(compiled, "own.kiln"));
    kn_file_facts facts;
    assert_int_equal(kn_file_describe("own.kiln", &facts), 0);
    kiln_context *opened = open_with("own.kiln", NULL);
    uintptr_t entry = (uintptr_t)kn_bundle_at(&opened->programs->bundled, 0)->entry.bytes;
    require(entry - (uintptr_t)opened->programs->bundled.file < facts.size, "the item was copied");
    /* Copies now replace the items that lie in the file. */
    assert_ok(kiln_context_use_bundle(opened, compiled));
    assert_true(answers_without_compiling(opened));

    kiln_bundle *mixed = NULL;
    assert_ok(kiln_bundle_load(&mixed, "own.kiln"));
    assert_ok(kn_bundle_add(mixed, &(kn_item){.label = {KN_ITEM_BINARY, "n", "o", "d", "v", 0}, .entry = {"abc", 3}}));
    assert_ok(kiln_bundle_save(mixed, "mixed.kiln"));
    kiln_bundle_destroy(&mixed);
    opened = open_with("mixed.kiln", NULL);
    assert_null(opened->programs->bundled.file);
    assert_int_equal(kiln_bundle_count(&opened->programs->bundled), kiln_bundle_count(compiled));
    assert_true(answers_without_compiling(opened));
}

static void every_cut_and_every_flipped_byte_is_refused(void **state)
{
    (void)state;
    kiln_bundle *small = NULL;
    kiln_bundle *parsed = NULL;
    assert_ok(kiln_bundle_create(&small));
    assert_ok(kn_bundle_add(small, &(kn_item){.label = {"later", "n", "o", "d", "v", 0}, .entry = {"abc", 3}}));
    kn_bytes bytes = stored(small);
    for (size_t at = 0; at < bytes.size; at++) {
        assert_fails(kiln_bundle_parse(&parsed, bytes.data, at), KILN_ERR_BAD_FORMAT, "cannot read the bundle");
        bytes.data[at] ^= 2;
        assert_fails(kiln_bundle_parse(&parsed, bytes.data, bytes.size),
                     at >= 8 && at < 12 ? KILN_ERR_UNSUPPORTED : KILN_ERR_BAD_FORMAT,
                     at == 8 ? "format version 3" : "");
        bytes.data[at] ^= 2;
    }
    /* An item of a kind that is yet to come passes through a merge. */
    assert_ok(kiln_bundle_parse(&parsed, bytes.data, bytes.size));
    assert_ok(kiln_bundle_merge(parsed, compiled));
    assert_ok(kiln_bundle_merge(parsed, parsed));
    assert_int_equal(kiln_bundle_count(parsed), 1 + kiln_bundle_count(compiled));
    assert_string_equal(kiln_bundle_at(parsed, 0)->kind, "later");
    assert_string_equal(kiln_bundle_at(parsed, 1)->options, OPTIONS);
    assert_null(kiln_bundle_at(parsed, kiln_bundle_count(parsed)));
    kiln_bundle_destroy(&parsed);
    kiln_bundle_destroy(&small);
    free(bytes.data);
}

static void expect_warning_and_source(const kn_item *item, size_t cut, const char *words)
{
    kiln_bundle *bundle = NULL;
    assert_ok(kiln_bundle_create(&bundle));
    assert_ok(kn_bundle_add(bundle, item));
    kn_bytes bytes = stored(bundle);
    bytes.size -= cut;
    assert_false(answers_without_compiling(open_with(NULL, &bytes)));
    require(strstr(warning, words), "the warning is \"%s\"", warning);
    kiln_bundle_destroy(&bundle);
    free(bytes.data);
}

static void a_bundle_that_cannot_serve_is_passed_over_with_a_warning(void **state)
{
    (void)state;
    kn_item item = *kn_bundle_at(compiled, 0);
    expect_warning_and_source(&item, 100, "truncated");
    item.record.size = 0;
    item.entry.size--;
    expect_warning_and_source(&item, 0, "binary of test.cl is passed over");
    item.device.bytes[0] ^= 1;
    expect_warning_and_source(&item, 0, "it has nothing for");
}

static bool refuse(void *user, double done)
{
    (void)user;
    return done < 0;
}

static void one_failure_stops_no_other_build(void **state)
{
    (void)state;
    kiln_context *opened = open_with("off", NULL);
    kiln_bundle *bundle = NULL;
    assert_ok(kiln_bundle_create(&bundle));
    assert_ok(kiln_bundle_merge(bundle, compiled));
    kn_bytes faults = {0};
    for (int i = 0; i < 15; i++)
        kn_bytes_print(&faults, "\n  undeclared_%0400d;", i);
    const kiln_source sources[] = {{"one.cl", faults.data, faults.size}, source_of(answer_text), {"two.cl", "bar;", 4}};
    const kiln_program_spec specs[] = {{&sources[0], NULL}, {&sources[1], NULL}, {&sources[2], NULL}};
    kiln_compile_params params = KILN_COMPILE_PARAMS_INIT;
    params.progress = refuse;
    assert_fails(kiln_bundle_compile(bundle, opened, specs, 1, &params), KILN_ERR_CANCELLED, "compile");
    assert_fails(kiln_bundle_compile(bundle, opened, specs, 3, NULL), KILN_ERR_BUILD_FAILED, "\none.cl:2:3: error: ");
    assert_non_null(strstr(kiln_last_error(), "\ntwo.cl:1:1: error: "));
    assert_int_equal(kiln_bundle_count(bundle), kiln_bundle_count(compiled) + 1);
    free(faults.data);
    kiln_bundle_destroy(&bundle);
    kiln_close(&opened);
}

static const kn_cl *driver;

static cl_int CL_API_CALL take_groups_of_64(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                                            size_t size, void *value, size_t *needed)
{
    cl_int error = driver->clGetKernelWorkGroupInfo(kernel, device, name, size, value, needed);
    if (name == CL_KERNEL_WORK_GROUP_SIZE)
        *(size_t *)value = 64;
    return error;
}

static void a_built_in_program_is_added_down_to_the_group_that_its_kernels_take(void **state)
{
    (void)state;
    kiln_context *opened = open_with("off", NULL);
    driver = opened->cl;
    kn_cl limited = *driver;
    limited.clGetKernelWorkGroupInfo = take_groups_of_64;
    opened->cl = &limited;
    const kiln_source source = source_of(answer_text);
    const kn_builtin builtin = {&source, &source, &kn_plain_specialization, 1, false, KILN_SUB_GROUPS_NONE};
    kiln_bundle *bundle = NULL;
    assert_ok(kiln_bundle_create(&bundle));
    assert_ok(kn_builtins_compile(bundle, opened, &(kn_builtin_config){.builtin = &builtin, .gpu = true, .size = 256},
                                  1, NULL));
    assert_int_equal(kiln_bundle_count(bundle), 3);
    assert_string_equal(kiln_bundle_at(bundle, 2)->options, "-w -DGROUP=64");
    assert_int_equal(counters_of(opened).programs_compiled, 0);
    kiln_bundle_destroy(&bundle);
    kiln_close(&opened);
}

static void a_string_may_include_files_and_take_defines_with_spaces(void **state)
{
    (void)state;
    assert_int_equal(kn_dir_create("my includes"), 0);
    write_text("my includes/answer.h", answer_text);
    kiln_source_params source_params = KILN_SOURCE_PARAMS_INIT;
    kiln_source *source = NULL;
    assert_fails(kiln_source_create(&source, "s", "#include \"answer.h\"", NULL), KILN_ERR_BAD_FORMAT,
                 "s:1:11: \"answer.h\" was not found");
    source_params.include_dirs = (const char *[]){"my includes", NULL};
    assert_ok(kiln_source_create(
        &source, "s", "#include \"answer.h\"\n#if ANSWER != 5 || __OPENCL_C_VERSION__ != 110\n#error\n#endif",
        &source_params));
    kiln_context *opened = open_with("off", NULL);
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.options = "-cl-std=CL1.1";
    params.defines = (const char *[]){"ANSWER=(2 + 3)", NULL};
    kiln_program *program = NULL;
    assert_ok(kiln_program_get(opened, &program, source, &params));
    kiln_source_destroy(&source);
    kiln_close(&opened);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_bundle_serves_from_a_file_from_memory_and_later),
        scratch_test(a_context_keeps_a_bundles_file_only_if_it_can_use_all_of_it),
        scratch_test(every_cut_and_every_flipped_byte_is_refused),
        scratch_test(a_bundle_that_cannot_serve_is_passed_over_with_a_warning),
        scratch_test(one_failure_stops_no_other_build),
        scratch_test(a_built_in_program_is_added_down_to_the_group_that_its_kernels_take),
        scratch_test(a_string_may_include_files_and_take_defines_with_spaces),
    };
    return cmocka_run_group_tests(tests, compile_once, destroy_compiled);
}
