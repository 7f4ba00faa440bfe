/* What a program tells of itself, wherever it came from; and sources in pieces, or with headers that others supply. */
#include "support/programs.h"
#include "support/variants.h"

#include "os/os.h"

#include <string.h>

static const char kernels_text[] =
    "typedef struct pair { float weight; int count[2]; } pair;\n"
    "typedef uint u32;\n"
    "kernel void zero(void) {}\n"
    "kernel void mixed(global const float *in, local int *shared, char tiny, float real, int3 lanes, pair both,\n"
    "                  u32 named, float2 point) {}\n"
    "__attribute__((reqd_work_group_size(4, 2, 1))) kernel void fixed(global int *out) {\n"
    "    local int own[100];\n"
    "    own[get_local_id(0)] = *out;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    out[get_global_id(0)] = own[*out];\n"
    "}\n"
    "#ifdef __IMAGE_SUPPORT__\n"
    "kernel void pictures(read_only image2d_t from, write_only image2d_t to, sampler_t how) {}\n"
    "#endif\n"
    "#include \"careless.h\"\n";

static void check_parameter(const kiln_kernel_info *info, size_t index, kiln_kernel_parameter expected)
{
    assert_true(index < info->parameter_count);
    const kiln_kernel_parameter *got = &info->parameters[index];
    assert_string_equal(got->kernel, info->name);
    assert_string_equal(got->name, expected.name);
    assert_string_equal(got->type, expected.type);
    assert_string_equal(got->access, expected.access);
    assert_int_equal(got->kind, expected.kind);
    assert_int_equal(got->bytes, expected.bytes);
}

static void check_kernels(kiln_context *owner, kiln_program *program)
{
    bool has_images = kiln_context_device(owner)->has_images;
    size_t count = kiln_program_kernel_count(program);
    assert_int_equal(count, has_images ? 4 : 3);
    assert_null(kiln_program_kernel_at(program, count));

    const kiln_kernel_info *fixed = kiln_kernel_describe(kiln_program_kernel_at(program, 0));
    assert_string_equal(fixed->name, "fixed");
    assert_memory_equal(fixed->required_group, ((size_t[]){4, 2, 1}), sizeof fixed->required_group);
    assert_in_range(fixed->local_bytes, 400, 1024);
    assert_in_range(fixed->max_group_size, 8, kiln_context_device(owner)->max_group_size);
    assert_in_range(fixed->preferred_multiple, 1, kiln_context_device(owner)->max_group_size);

    const kiln_kernel_info *mixed = kiln_kernel_describe(kiln_program_kernel_at(program, 1));
    const kiln_kernel_parameter expected[] = {
        {NULL, "in", "float*", "none", KILN_ARG_BUFFER, 0},  {NULL, "shared", "int*", "none", KILN_ARG_LOCAL, 0},
        {NULL, "tiny", "char", "none", KILN_ARG_INTEGER, 1}, {NULL, "real", "float", "none", KILN_ARG_FLOAT, 4},
        {NULL, "lanes", "int3", "none", KILN_ARG_VALUE, 16}, {NULL, "both", "pair", "none", KILN_ARG_VALUE, 12},
        {NULL, "named", "u32", "none", KILN_ARG_INTEGER, 4}, {NULL, "point", "float2", "none", KILN_ARG_VALUE, 8}};
    assert_int_equal(mixed->parameter_count, KN_COUNT_OF(expected));
    for (size_t i = 0; i < KN_COUNT_OF(expected); i++)
        check_parameter(mixed, i, expected[i]);
    assert_int_equal(mixed->required_group[0], 0);

    if (has_images) {
        const kiln_kernel_info *info = kiln_kernel_describe(kiln_program_kernel_at(program, 2));
        check_parameter(info, 0, (kiln_kernel_parameter){NULL, "from", "image2d_t", "read_only", KILN_ARG_IMAGE, 0});
        check_parameter(info, 1, (kiln_kernel_parameter){NULL, "to", "image2d_t", "write_only", KILN_ARG_IMAGE, 0});
        check_parameter(info, 2, (kiln_kernel_parameter){NULL, "how", "sampler_t", "none", KILN_ARG_SAMPLER, 0});
    }
    kiln_kernel *zero = NULL;
    assert_ok(kiln_program_kernel(program, &zero, "zero"));
    assert_ptr_equal(zero, kiln_program_kernel_at(program, count - 1));
    assert_int_equal(kiln_kernel_describe(zero)->parameter_count, 0);
}

static kiln_source *load_from(const char *folder)
{
    char path[64];
    assert_int_equal(kn_dir_create(folder), 0);
    snprintf(path, sizeof path, "%s/careless.h", folder);
    write_text(path, "\n\n#warning take care\n");
    snprintf(path, sizeof path, "%s/main.cl", folder);
    write_text(path, kernels_text);
    kiln_source *source = NULL;
    assert_ok(kiln_source_load(&source, path, NULL));
    return source;
}

static void check_log(const char *log, const char *folder)
{
    char line[64];
    snprintf(line, sizeof line, "%s/careless.h:3:2: warning: take care", folder);
    const char *found = strstr(log, line);
    require(found && !strstr(found + 1, line), "\"%s\" should have \"%s\" once", log, line);
}

static kiln_context *open_with_cache(const char *cache_dir)
{
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.cache_dir = cache_dir;
    kiln_context *opened = NULL;
    assert_ok(kiln_open(&opened, &params));
    return opened;
}

/* Gets the program from a copy of its files in this folder, checks all that it tells, and closes the context. */
static kiln_counters check_program(kiln_context *owner, const char *folder, bool no_wait)
{
    kiln_source *source = load_from(folder);
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.no_wait = no_wait;
    kiln_program *program = NULL;
    while (kiln_program_get(owner, &program, source, &params) == KILN_ERR_NOT_READY)
        kn_sleep(0.01);
    require(program, "%s", kiln_last_error());
    kiln_source_destroy(&source);
    check_kernels(owner, program);
    const char *log = NULL;
    assert_ok(kiln_program_log(program, &log));
    check_log(log, folder);
    kiln_counters counters = counters_of(owner);
    kiln_close(&owner);
    assert_int_equal(kiln_program_kernel_count(program), 0);
    assert_null(kiln_program_kernel_at(program, 0));
    assert_fails(kiln_program_log(program, &log), KILN_ERR_INVALID_ARGUMENT, "its context closed");
    assert_null(log);
    return counters;
}

static void check_report(void *calls, size_t index, const char *log)
{
    assert_int_equal(index, (*(size_t *)calls)++);
    check_log(log, "bundled");
}

static void a_program_tells_the_same_wherever_it_came_from(void **state)
{
    (void)state;
    assert_int_equal(check_program(open_with_cache("off"), "here", false).programs_compiled, 1);
    assert_int_equal(check_program(open_with_cache("cache"), "helper", true).programs_compiled, 1);
    assert_int_equal(check_program(open_with_cache("cache"), "why not here", false).programs_loaded, 1);

    kiln_context *owner = open_with_cache("off");
    kiln_source *source = load_from("bundled");
    kiln_bundle *bundle = NULL;
    size_t calls = 0;
    kiln_compile_params params = KILN_COMPILE_PARAMS_INIT;
    params.report = check_report;
    params.report_user = &calls;
    assert_ok(kiln_bundle_create(&bundle));
    assert_ok(kiln_bundle_compile(bundle, owner, &(kiln_program_spec){source, NULL}, 1, &params));
    assert_int_equal(calls, 1);
    assert_ok(kiln_context_use_bundle(owner, bundle));
    kiln_bundle_destroy(&bundle);
    kiln_source_destroy(&source);
    assert_int_equal(check_program(owner, "shipped", false).programs_loaded, 1);
    assert_null(kiln_kernel_describe(NULL));
}

/* Builds and runs the source, and destroys it. */
static kiln_status ask_source(int32_t *answer, kiln_source *source)
{
    kiln_status status = ask(queue, answer, source->text, NULL);
    kiln_source_destroy(&source);
    return status;
}

static kiln_source *join(const char *const *pieces, const size_t *lengths, size_t count)
{
    kiln_source *source = NULL;
    assert_ok(kiln_source_create_from_pieces(&source, "parts", pieces, lengths, count, NULL));
    return source;
}

static void pieces_mean_what_they_would_as_one_string(void **state)
{
    (void)state;
    static const char text[] = "#define TWICE(x) { x; \\\r\n x; }\n"
                               "#define THIRD /* a\n comment */ ; n += 3;\n"
                               "#if 0\n{ nonsense; }\n#else\n"
                               "kernel void answer(global int *out) { int n = sizeof \"a; {b}\"; // no; code;\n"
                               "    TWICE(n += 10) THIRD *out = n + (';' == 59); }\n#endif";
    const char *pieces[sizeof text];
    size_t lengths[sizeof text];
    for (size_t step = 1; step < 4; step += 2) {
        size_t count = 0;
        for (size_t at = 0; at < sizeof text; at += step, count++) {
            pieces[count] = text + at;
            lengths[count] = KN_MIN(step, sizeof text - at);
        }
        int32_t answer = 0;
        assert_ok(ask_source(&answer, join(pieces, lengths, count)));
        assert_int_equal(answer, 7 + 20 + 3 + 1);
    }
}

static void an_error_names_its_piece_and_its_line_there(void **state)
{
    (void)state;
    int32_t answer = 0;
    const char *pieces[] = {"#if 0\nskipped\n", "", "\n#endif\nfirst x;\nvoid f(void) {}", "second y;\n\nint ",
                            "g(void);\nthird z;"};
    assert_fails(ask_source(&answer, join(pieces, NULL, 5)), KILN_ERR_BUILD_FAILED, "parts[2]:3:1: error: ");
    assert_non_null(strstr(kiln_last_error(), "parts[3]:1:1: error: "));
    assert_non_null(strstr(kiln_last_error(), "parts[4]:2:1: error: "));

    kiln_source *source = NULL;
    pieces[0] = "\n\n";
    pieces[1] = "\xEF\xBB\xBF\n#include \"gone.h\"\n";
    pieces[2] = NULL;
    assert_fails(kiln_source_create_from_pieces(&source, "parts", pieces, (size_t[]){1, 0}, 2, NULL),
                 KILN_ERR_BAD_FORMAT, "parts[1]:2:11: \"gone.h\" was not found");
    assert_fails(kiln_source_create_from_pieces(&source, "parts", pieces, NULL, 3, NULL), KILN_ERR_INVALID_ARGUMENT,
                 "piece 2 is NULL");
    assert_fails(kiln_source_create_from_pieces(&source, "parts", pieces, NULL, 0, NULL), KILN_ERR_INVALID_ARGUMENT,
                 "0 pieces");
    assert_null(source);
}

static void the_standard_headers_work_on_any_driver(void **state)
{
    (void)state;
    write_text("stdint.h", "#error the current folder was read\n");
    kiln_source *source = NULL;
    assert_ok(kiln_source_create(&source, "standard.cl",
                                 "#include <opencl-c.h>\n#include <stdint.h>\n#include \"stdint.h\"\n"
                                 "#include <stddef.h>\n#include <stdbool.h>\n#include <limits.h>\n"
                                 "typedef struct pair { int8_t a; uint64_t b; } pair;\n"
                                 "kernel void answer(global int32_t *out) {\n"
                                 "    bool wide = UINT64_C(1) << 63 > INT64_MAX && (int16_t)UINT16_MAX < 0;\n"
                                 "    *out = 1000 * __LINE__ + 10 * offsetof(pair, b) + wide; }\n",
                                 NULL));
    int32_t answer = 0;
    assert_ok(ask_source(&answer, source));
    assert_int_equal(answer, 10081);
}

static kiln_status ask_with_driver_header(int32_t *answer, const char *name, const char *condition)
{
    char text[256];
    snprintf(text, sizeof text, "#if %s\n#include \"%s\"\n#endif\n%s", condition, name, answer_text);
    kiln_source_params params = KILN_SOURCE_PARAMS_INIT;
    params.driver_headers = (const char *[]){name, NULL};
    kiln_source *source = NULL;
    KILN_TRY(kiln_source_create(&source, "vendor.cl", text, &params));
    return ask_source(answer, source);
}

static void a_drivers_header_is_left_to_it_but_never_read_from_the_current_folder(void **state)
{
    (void)state;
    int32_t answer = 0;
    assert_fails(ask_with_driver_header(&answer, "no_such_header.h", "1"), KILN_ERR_BUILD_FAILED,
                 "'no_such_header.h' file not found");
    assert_non_null(strstr(kiln_last_error(), "vendor.cl:2:"));
    write_text("planted.h", "#define ANSWER 1\n");
    assert_fails(ask_with_driver_header(&answer, "planted.h", "1"), KILN_ERR_BUILD_FAILED,
                 "the current folder has a planted.h");
    assert_ok(ask_with_driver_header(&answer, "planted.h", "0"));
    assert_int_equal(answer, 42);
    const char *const bad_names[] = {"", "/etc/a.h", "a/../b.h", "c:a.h", "a>b"};
    for (size_t i = 0; i < KN_COUNT_OF(bad_names); i++)
        assert_fails(ask_with_driver_header(&answer, bad_names[i], "1"), KILN_ERR_INVALID_ARGUMENT, "relative name");

    /* Of the drivers that the tests meet, only Intel's has a header to give. */
    if (strstr(kiln_context_device(context)->platform, "Intel(R) OpenCL"))
        assert_ok(ask_with_driver_header(&answer, "opencl-c-base.h", "1"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_program_tells_the_same_wherever_it_came_from),
        cmocka_unit_test(pieces_mean_what_they_would_as_one_string),
        cmocka_unit_test(an_error_names_its_piece_and_its_line_there),
        scratch_test(the_standard_headers_work_on_any_driver),
        scratch_test(a_drivers_header_is_left_to_it_but_never_read_from_the_current_folder)};
    return cmocka_run_group_tests(tests, open_test_context, close_test_context);
}
