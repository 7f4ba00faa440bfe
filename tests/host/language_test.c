/* An application's own kernels, as host code. */
#include "support/check.h"
#include "support/variants.h"

extern const kiln_source language_cl;

#define ARGS(...) (const kiln_arg[]){__VA_ARGS__}, sizeof((const kiln_arg[]){__VA_ARGS__}) / sizeof(kiln_arg)

static kiln_arg wrap(void *memory, size_t bytes)
{
    kiln_buffer *buffer = NULL;
    assert_ok(kiln_buffer_wrap(context, &buffer, memory, bytes));
    return kiln_arg_buffer(buffer);
}

static kiln_kernel *kernel_named(const char *name)
{
    kiln_kernel *kernel = NULL;
    assert_ok(kiln_kernel_get(context, &kernel, &language_cl, name));
    return kernel;
}

static void run(const char *name, kiln_range range, const kiln_arg *args, size_t count)
{
    assert_ok(kiln_launch(queue, kernel_named(name), range, args, count));
    assert_ok(kiln_finish(queue));
}

static void work_items_know_their_place(void **state)
{
    (void)state;
    int64_t out[6 * 6 * 10][3];
    const kiln_range range = {.axes = 3, .items = {6, 6, 10}, .group = {3, 2, 5}, .offset = {7, 0, 11}};
    run("ids", range, ARGS(wrap(out, sizeof out)));
    for (size_t at = 0; at < KN_COUNT_OF(out); at++) {
        const size_t place[] = {at % 6, at / 6 % 6, at / 36};
        for (size_t axis = 0; axis < 3; axis++)
            assert_int_equal(out[at][axis], (place[axis] + range.offset[axis]) * 10000 +
                                                place[axis] / range.group[axis] * 100 +
                                                place[axis] % range.group[axis]);
    }
}

static void private_values_outlast_barriers(void **state)
{
    (void)state;
    enum {
        GROUPS = 9
    };
    static const size_t groups[][3] = {{1, 1, 1}, {7, 1, 1}, {5, 3, 2}, {1024, 1, 1}, {2, 1, 1}};
    static int32_t data[GROUPS * 1024];
    for (size_t i = 0; i < KN_COUNT_OF(groups); i++) {
        const size_t *group = groups[i];
        int32_t count = (int32_t)(group[0] * group[1] * group[2]);
        for (int32_t at = 0; at < GROUPS * count; at++)
            data[at] = at;
        const kiln_range range = {
            .axes = 3, .items = {GROUPS * group[0], group[1], group[2]}, .group = {group[0], group[1], group[2]}};
        run("sums", range, ARGS(wrap(data, sizeof data), kiln_arg_local((size_t)count * sizeof *data)));
        for (int32_t at = 0; at < GROUPS * count; at++)
            assert_int_equal(data[at], 2 * at + at % 5 + at / count * count * count + count * (count - 1) / 2);
    }
}

static void each_group_has_its_own_local_variables(void **state)
{
    (void)state;
    static int32_t out[32 * 20000];
    run("locals", kiln_range_groups(KN_COUNT_OF(out) / 32, 32), ARGS(wrap(out, sizeof out)));
    for (int32_t at = 0; at < (int32_t)KN_COUNT_OF(out); at++) {
        int32_t first = at - at % 32;
        assert_int_equal(out[at], first + 10 + first + 31 - at % 32 + (at % 2 ? first + 31 : at / 32) + 3);
    }
    assert_int_equal(kiln_kernel_describe(kernel_named("locals"))->local_bytes, 4 * 8 * 4 + 4 + 32);
}

static void a_barrier_that_some_items_miss_does_not_hang(void **state)
{
    (void)state;
    int32_t out[16] = {0};
    run("some_return_early", kiln_range_groups(2, 8), ARGS(wrap(out, sizeof out)));
    for (size_t at = 0; at < KN_COUNT_OF(out); at++)
        assert_int_equal(out[at], at % 2 == 0);
}

static void division_never_traps_and_spares_the_other_lanes(void **state)
{
    (void)state;
    int32_t out[12];
    int64_t wide = 0;
    run("divide", kiln_range_1d(1),
        ARGS(wrap(out, sizeof out), wrap(&wide, sizeof wide), kiln_arg_i32(INT32_MIN), kiln_arg_i32(0),
             kiln_arg_i32(-1)));
    assert_true(out[6] == -9 && out[7] == -4);
    assert_true(out[9] == 200 && out[10] == 4 && out[11] == 0);
}

static void an_unset_value_that_is_discarded_does_no_harm(void **state)
{
    (void)state;
    int32_t data[] = {0, 0, 0, 0, 5, -5};
    run("discards_unset", kiln_range_groups(1, 4), ARGS(wrap(data, sizeof data)));
    assert_memory_equal(data, ((const int32_t[]){5, 1, -1, -1}), 4 * sizeof *data);
}

static void copies_of_a_struct_count_as_private_memory(void **state)
{
    (void)state;
    assert_in_range(kiln_kernel_describe(kernel_named("copies_struct"))->private_bytes, 2 * 40000, 3 * 40000);
}

static void values_of_every_kind_arrive(void **state)
{
    (void)state;
    double out[40];
    const struct {
        int8_t tag;
        double weight;
        int32_t list[3];
    } record = {1, 0.5, {0, 20, 0}};
    const int64_t many[16] = {[15] = INT64_C(1) << 40};
    kiln_arg args[] = {wrap(out, sizeof out),
                       kiln_arg_value(&(int8_t){-3}, 1),
                       kiln_arg_value(&(uint16_t){60000}, 2),
                       kiln_arg_value(&record, sizeof record),
                       kiln_arg_f32(0.25f),
                       kiln_arg_value((const uint8_t[]){0, 0, 0, 200}, 4),
                       kiln_arg_value((const float[]){0, 0, 4000, 0}, 16),
                       kiln_arg_value(many, sizeof many),
                       kiln_arg_i32(1)};
    run("values", kiln_range_groups(1, KN_COUNT_OF(out)), args, KN_COUNT_OF(args));
    for (size_t at = 0; at < KN_COUNT_OF(out); at++)
        assert_near(out[at], -3 + 60000 + 1 + 0.5 + 120 + 0.25 + 200 + 4000 + 0x1p40, 0);

    args[3] = kiln_arg_value(&record, sizeof record - 8);
    assert_fails(kiln_launch(queue, kernel_named("values"), kiln_range_1d(1), args, KN_COUNT_OF(args)),
                 KILN_ERR_INVALID_ARGUMENT, "given");
}

static void kernels_describe_their_parameters(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        const char *type;
        kiln_arg_kind kind;
        uint32_t bytes;
    } expected[] = {{"out", "double*", KILN_ARG_BUFFER, 0},   {"tiny", "char", KILN_ARG_INTEGER, 1},
                    {"small", "ushort", KILN_ARG_INTEGER, 2}, {"given", "record", KILN_ARG_VALUE, 32},
                    {"scalar", "real", KILN_ARG_FLOAT, 4},    {"bytes", "pixel", KILN_ARG_VALUE, 4},
                    {"three", "float3", KILN_ARG_VALUE, 16},  {"many", "long16", KILN_ARG_VALUE, 128},
                    {"which", "choice", KILN_ARG_INTEGER, 4}};
    const kiln_kernel_info *info = kiln_kernel_describe(kernel_named("values"));
    assert_int_equal(info->parameter_count, KN_COUNT_OF(expected));
    for (size_t i = 0; i < KN_COUNT_OF(expected); i++) {
        assert_string_equal(info->parameters[i].name, expected[i].name);
        assert_string_equal(info->parameters[i].type, expected[i].type);
        assert_int_equal(info->parameters[i].kind, expected[i].kind);
        assert_int_equal(info->parameters[i].bytes, expected[i].bytes);
    }
}

static void the_sources_names_are_its_own(void **state)
{
    (void)state;
    float data[] = {1, 1, 2, 0};
    run("calls_kernel", kiln_range_1d(2), ARGS(wrap(data, sizeof data)));
    assert_true(data[0] == -1 && data[2] == -2 && data[3] == 2);
    assert_near((double)data[1], 2 * exp(1), 1e-6);
}

static kiln_status get_answer(int32_t *answer, const char *options, const char *define)
{
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.options = options;
    params.defines = (const char *[]){define, NULL};
    params.no_wait = true;
    kiln_program *program = NULL;
    kiln_kernel *kernel = NULL;
    KILN_TRY(kiln_program_get(context, &program, &language_cl, &params));
    assert_ok(kiln_program_kernel(program, &kernel, "answer"));
    assert_ok(kiln_launch(queue, kernel, kiln_range_1d(1), ARGS(wrap(answer, sizeof *answer))));
    return kiln_finish(queue);
}

static void defines_pick_the_build_however_they_are_given(void **state)
{
    (void)state;
    int32_t answer = 0;
    assert_ok(get_answer(&answer, "-cl-fast-relaxed-math -cl-std=CL1.2", NULL));
    assert_int_equal(answer, 42);
    assert_ok(get_answer(&answer, "-D OTHER", "ANSWER=7"));
    assert_int_equal(answer, 7);
    assert_fails(get_answer(&answer, "-DANSWER=8", NULL), KILN_ERR_NO_DEVICE, "--host-options '-DANSWER=8'");
    assert_fails(get_answer(&answer, "-cl-single-precision-constant", NULL), KILN_ERR_NO_DEVICE,
                 "--host-options '-cl-single-precision-constant'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_items_know_their_place),
        cmocka_unit_test(private_values_outlast_barriers),
        cmocka_unit_test(each_group_has_its_own_local_variables),
        cmocka_unit_test(a_barrier_that_some_items_miss_does_not_hang),
        cmocka_unit_test(division_never_traps_and_spares_the_other_lanes),
        cmocka_unit_test(an_unset_value_that_is_discarded_does_no_harm),
        cmocka_unit_test(copies_of_a_struct_count_as_private_memory),
        cmocka_unit_test(values_of_every_kind_arrive),
        cmocka_unit_test(kernels_describe_their_parameters),
        cmocka_unit_test(the_sources_names_are_its_own),
        cmocka_unit_test(defines_pick_the_build_however_they_are_given),
    };
    return cmocka_run_group_tests(tests, open_test_context, close_test_context);
}
