/* Launches and their NDRanges. */
#include "support/programs.h"
#include "support/variants.h"

static const char kernels[] =
    "kernel void count(global int *hits)\n"
    "{ hits[(get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0)]++; }\n"
    "kernel void mark(global int *hits) { hits[get_global_id(1) * 64 + get_global_id(0)]++; }\n"
    "typedef struct { int a; long b; } pair;\n"
    "kernel __attribute__((reqd_work_group_size(2, 1, 1)))\n"
    "void add_up(global long *out, global int *absent, local long *shared, uint u, long l, float f, pair p)\n"
    "{\n"
    "    shared[get_local_id(0)] = get_local_id(0) ? u + l : (long)f + p.a + p.b + (absent != 0);\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    out[get_local_id(0)] = shared[0] + shared[1];\n"
    "}\n";

static kiln_kernel *kernel_named(const char *name)
{
    kiln_source source = source_of(kernels);
    kiln_kernel *kernel = NULL;
    assert_ok(kiln_kernel_get(context, &kernel, &source, name));
    return kernel;
}

static void exactly_the_items_of_the_range_run(void **state)
{
    (void)state;
    enum {
        CAPACITY = 2048
    };
    const kiln_range ranges[] = {kiln_range_1d(1021), kiln_range_2d(48, 22), kiln_range_3d(4, 6, 8),
                                 kiln_range_groups(5, 3), kiln_range_2d(7, 0)};
    for (size_t i = 0; i < KN_COUNT_OF(ranges); i++) {
        int32_t hits[CAPACITY] = {0};
        kiln_tensor counters;
        assert_ok(kiln_tensor_create(context, &counters, KILN_I32, 1, (int64_t[]){CAPACITY}, hits));
        assert_ok(
            kiln_launch(queue, kernel_named("count"), ranges[i], (kiln_arg[]){kiln_arg_buffer(counters.buffer)}, 1));
        assert_ok(kiln_read(queue, hits, counters.buffer, 0, sizeof hits));
        for (size_t item = 0; item < CAPACITY; item++)
            assert_int_equal(hits[item], item < ranges[i].items[0] * ranges[i].items[1] * ranges[i].items[2]);
    }
}

static bool stop_at(void *share, double done)
{
    return done < *(const double *)share;
}

static void slices_cover_an_offset_range_once_and_can_be_cancelled(void **state)
{
    (void)state;
    enum {
        WIDTH = 64,
        HEIGHT = 105,
        SKIPPED = 5
    };
    static int32_t hits[HEIGHT][WIDTH];
    kiln_tensor counters;
    assert_ok(kiln_tensor_create(context, &counters, KILN_I32, 2, (int64_t[]){HEIGHT, WIDTH}, hits));
    kiln_arg arg = kiln_arg_buffer(counters.buffer);
    kiln_range range = kiln_range_2d(WIDTH, HEIGHT - SKIPPED);
    range.offset[1] = SKIPPED;
    double share = 2;
    const kiln_slice_params params = {sizeof params, 1e-9, stop_at, &share};
    uint64_t before = counters_of(context).launches;
    assert_ok(kiln_launch_sliced(queue, kernel_named("mark"), range, &arg, 1, &params));
    assert_true(counters_of(context).launches > before + 10);
    share = 0.4;
    assert_fails(kiln_launch_sliced(queue, kernel_named("mark"), range, &arg, 1, &params), KILN_ERR_CANCELLED, "mark");
    assert_ok(kiln_read(queue, hits, counters.buffer, 0, sizeof hits));
    for (int row = 0; row < HEIGHT; row++)
        for (int column = 0; column < WIDTH; column++)
            assert_int_equal(hits[row][column], row < SKIPPED ? 0 : row < SKIPPED + 40 ? 2 : 1);
}

static void every_kind_of_argument_arrives(void **state)
{
    (void)state;
    const struct {
        int32_t a;
        int64_t b;
    } pair = {4000, 50000};
    kiln_buffer *out = NULL;
    assert_ok(kiln_buffer_create(context, &out, 16, NULL));
    const kiln_arg args[] = {kiln_arg_buffer(out),
                             kiln_arg_buffer(NULL),
                             kiln_arg_local(16),
                             kiln_arg_u32(1),
                             kiln_arg_i64(INT64_C(1) << 40),
                             kiln_arg_f32(300),
                             kiln_arg_value(&pair, sizeof pair)};
    assert_ok(kiln_launch(queue, kernel_named("add_up"), kiln_range_1d(2), args, KN_COUNT_OF(args)));
    int64_t sum = 0;
    assert_ok(kiln_read(queue, &sum, out, 0, sizeof sum));
    assert_int_equal(sum, (INT64_C(1) << 40) + 54301);
    assert_fails(kiln_launch(queue, kernel_named("add_up"), kiln_range_groups(1, 4), args, KN_COUNT_OF(args)),
                 KILN_ERR_INVALID_ARGUMENT, "the kernel requires 2");
}

static void bad_launches_name_the_kernel_and_the_rule(void **state)
{
    (void)state;
    kiln_kernel *count = kernel_named("count");
    kiln_arg arg = kiln_arg_buffer(NULL);
    assert_fails(kiln_launch(queue, count, kiln_range_1d(1), NULL, 0), KILN_ERR_INVALID_ARGUMENT,
                 "launch count: 0 arguments were given, but the kernel takes 1");
    assert_fails(kiln_launch(queue, count, (kiln_range){1, {10}, {4}, {0}}, &arg, 1), KILN_ERR_INVALID_ARGUMENT,
                 "10 items on axis 0 are not a multiple of the group's 4");
    assert_fails(kiln_launch(queue, count, kiln_range_groups(1, 1 << 20), &arg, 1), KILN_ERR_UNSUPPORTED,
                 "over the limit");
    assert_fails(kiln_launch(queue, count, (kiln_range){0}, &arg, 1), KILN_ERR_INVALID_ARGUMENT, "0 axes");
    kiln_range half_set = kiln_range_2d(16, 16);
    half_set.group[1] = 4;
    assert_fails(kiln_launch(queue, count, half_set, &arg, 1), KILN_ERR_INVALID_ARGUMENT,
                 "group[1] is 4, but group[0] is KILN_GROUP_AUTO");

    kiln_context *other = NULL;
    assert_ok(kiln_open(&other, NULL));
    assert_ok(kiln_buffer_create(other, &arg.as.buffer, 4, NULL));
    assert_fails(kiln_launch(queue, count, kiln_range_1d(1), &arg, 1), KILN_ERR_INVALID_ARGUMENT, "another context");
    assert_fails(kiln_launch(kiln_default_queue(other), count, kiln_range_1d(1), &arg, 1), KILN_ERR_INVALID_ARGUMENT,
                 "different contexts");
    kiln_close(&other);
}

/* PoCL keeps the arrays of a whole group on one stack of 8 MiB. */
static void large_private_arrays_run_with_the_group_left_to_kiln(void **state)
{
    (void)state;
    enum {
        ITEMS = 1024
    };
    static const char *const declarations[] = {"int kept[COUNT];", "int first = 0, kept[2 * COUNT];",
                                               "__attribute__((aligned(16))) int kept[sizeof(int) * 2048];",
                                               "typedef int row[COUNT]; row rows[4];\n#define kept rows[n % 4]\n",
                                               "struct { int cells[COUNT]; } holder;\n#define kept holder.cells\n"};
    for (size_t i = 0; i < KN_COUNT_OF(declarations); i++) {
        char text[1024];
        snprintf(text, sizeof text,
                 "#define COUNT (8 * 1024)\n"
                 "kernel void keep(global int *out, int n) {\n%s\n"
                 "    for (int i = 0; i < n; i++) kept[i] = i + get_global_id(0);\n"
                 "    barrier(CLK_GLOBAL_MEM_FENCE);\n"
                 "    out[get_global_id(0)] = kept[out[get_global_id(0)] + 5] + kept[n - 1];\n}",
                 declarations[i]);
        kiln_source source = source_of(text);
        kiln_kernel *kernel = NULL;
        kiln_tensor out;
        int32_t values[ITEMS] = {0};
        assert_ok(kiln_kernel_get(context, &kernel, &source, "keep"));
        assert_ok(kiln_tensor_create(context, &out, KILN_I32, 1, (int64_t[]){ITEMS}, values));
        assert_ok(kiln_launch(queue, kernel, kiln_range_1d(ITEMS),
                              (kiln_arg[]){kiln_arg_buffer(out.buffer), kiln_arg_i32(8192)}, 2));
        assert_ok(kiln_read(queue, values, out.buffer, 0, sizeof values));
        for (int item = 0; item < ITEMS; item++)
            assert_int_equal(values[item], 2 * item + 5 + 8191);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exactly_the_items_of_the_range_run),
        cmocka_unit_test(slices_cover_an_offset_range_once_and_can_be_cancelled),
        cmocka_unit_test(large_private_arrays_run_with_the_group_left_to_kiln),
        cmocka_unit_test(every_kind_of_argument_arrives),
        cmocka_unit_test(bad_launches_name_the_kernel_and_the_rule),
    };
    return cmocka_run_group_tests(tests, open_test_context, close_test_context);
}
