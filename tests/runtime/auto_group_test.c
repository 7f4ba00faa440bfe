/* Launches that leave their local size to Kiln or to the driver. */
#include "support/programs.h"
#include "support/variants.h"

#include "runtime/core/context.h"
#include "runtime/source/analyses.h"

enum {
    MOST_ITEMS = 1 << 16,
    FACTS = 12,
    MOST_GROUPS = 64
};

/* `record` has no bounds check, and adds to its cells, so a work-item that runs twice or strays shows. */
static const char text[] =
    "#define AXIS(f) f(0), f(1), f(2)\n"
    "size_t cell(size_t x, size_t y, size_t z, size_t w, size_t h) { return (z * h + y) * w + x; }\n"
    "size_t first_id(void) { return get_global_id(0); }\n"
    "kernel void record(global long *out, uint beyond)\n"
    "{\n"
    "    constant int unit = 1;\n"
    "    size_t at[3];\n"
    "    for (uint d = 0; d < 3; d++) at[d] = get_global_id(d) - get_global_offset(d);\n"
    "    long facts[] = {AXIS(get_global_id), AXIS(get_global_size), AXIS(get_global_offset), get_work_dim(),\n"
    "                    get_global_id(beyond), unit};\n"
    "    for (int i = 0; i < 12; i++) {\n"
    "        out[12 * cell(at[0], at[1], at[2], get_global_size(0), get_global_size(1)) + i] += facts[i];\n"
    "        if (i == 11) return;\n"
    "    }\n"
    "}\n"
    "kernel void by_helper(global int *out) { out[first_id()] += 1; }\n"
    "kernel void by_group(global int *out) { out[get_group_id(0) * get_local_size(0) + get_local_id(0)] += 1; }\n";

static const kn_cl *driver;
static size_t groups[MOST_GROUPS][3];
static size_t group_count;

/* Keeps each different local size, with zeros for NULL. */
static cl_int CL_API_CALL note_group(cl_command_queue on, cl_kernel kernel, cl_uint axes, const size_t *offset,
                                     const size_t *items, const size_t *group, cl_uint count, const cl_event *waits,
                                     cl_event *event)
{
    size_t seen[3] = {0, 0, 0};
    for (cl_uint axis = 0; axis < 3 && group; axis++)
        seen[axis] = axis < axes ? group[axis] : 1;
    size_t i = 0;
    while (i < group_count && memcmp(groups[i], seen, sizeof seen) != 0)
        i++;
    if (i == group_count && i < MOST_GROUPS)
        memcpy(groups[group_count++], seen, sizeof seen);
    return driver->clEnqueueNDRangeKernel(on, kernel, axes, offset, items, group, count, waits, event);
}

static kiln_kernel *spied_kernel(const char *name)
{
    static kn_cl spy;
    if (context->cl != &spy) {
        driver = context->cl;
        spy = *driver;
        spy.clEnqueueNDRangeKernel = note_group;
        context->cl = &spy;
    }
    group_count = 0;
    kiln_source source = source_of(text);
    kiln_kernel *kernel = NULL;
    assert_ok(kiln_kernel_get(context, &kernel, &source, name));
    return kernel;
}

static void check_record(kiln_kernel *kernel, kiln_range range)
{
    const uint64_t *n = range.items;
    const uint64_t *o = range.offset;
    describe_case("%u axes of %d x %d x %d from %d", range.axes, (int)n[0], (int)n[1], (int)n[2], (int)o[0]);
    size_t cells = (size_t)(n[0] * n[1] * n[2]) + 64;
    int64_t *facts = test_alloc(cells * FACTS, sizeof *facts);
    kiln_tensor out;
    assert_ok(kiln_tensor_create(context, &out, KILN_I64, 2, (int64_t[]){(int64_t)cells, FACTS}, facts));
    assert_ok(kiln_launch(queue, kernel, range, (kiln_arg[]){kiln_arg_buffer(out.buffer), kiln_arg_u32(3)}, 2));
    assert_ok(kiln_tensor_read(queue, facts, &out, cells * FACTS * sizeof *facts));
    for (uint64_t i = 0; i < cells; i++) {
        const uint64_t expected[FACTS] = {o[0] + i % n[0],
                                          o[1] + i / n[0] % n[1],
                                          o[2] + i / n[0] / n[1],
                                          n[0],
                                          n[1],
                                          n[2],
                                          o[0],
                                          o[1],
                                          o[2],
                                          range.axes,
                                          0,
                                          1};
        for (size_t f = 0; f < FACTS; f++)
            require((uint64_t)facts[i * FACTS + f] == (i + 64 < cells ? expected[f] : 0), "fact %zu of item %d is %d",
                    f, (int)i, (int)facts[i * FACTS + f]);
    }
    kiln_tensor_destroy(&out);
    free(facts);
}

static void any_range_runs_exactly_and_few_local_sizes_are_compiled(void **state)
{
    (void)state;
    kiln_kernel *kernel = spied_kernel("record");
    rng random = {21};
    for (int i = 0; i < 60; i++) {
        kiln_range range = kiln_range_1d(1);
        range.axes = (unsigned)rng_between(&random, 1, 3);
        int64_t room = MOST_ITEMS >> rng_between(&random, 0, 10);
        for (unsigned axis = 0; axis < range.axes; axis++) {
            range.items[axis] = (uint64_t)rng_between(&random, 1, axis + 1 == range.axes ? room : KN_MIN(room, 300));
            range.offset[axis] = i % 2 ? rng_next(&random) % 1000 : 0;
            room /= (int64_t)range.items[axis];
        }
        check_record(kernel, range);
    }
    if (context->device.compiles_at_launch)
        require(group_count <= 4, "PoCL compiled the kernel for %zu local sizes", group_count);
    /* These end at the largest int, and beyond it. */
    for (uint64_t end = INT32_MAX; end <= (uint64_t)INT32_MAX + 1; end++) {
        kiln_range range = kiln_range_1d(5003);
        range.offset[0] = end - 5003;
        check_record(kernel, range);
    }
}

static void kernels_that_need_real_groups_keep_them(void **state)
{
    (void)state;
    static const char *const names[] = {"by_helper", "by_group"};
    static const int64_t sizes[] = {56, 72, 88, 104, 120};
    uint64_t builds = counters_of(context).background_builds;
    for (size_t k = 0; k < KN_COUNT_OF(names); k++)
        for (size_t s = 0; s < KN_COUNT_OF(sizes); s++) {
            int32_t hits[128] = {0};
            kiln_tensor out;
            assert_ok(kiln_tensor_create(context, &out, KILN_I32, 1, (int64_t[]){128}, hits));
            assert_ok(kiln_launch(queue, spied_kernel(names[k]), kiln_range_1d((uint64_t)sizes[s]),
                                  (kiln_arg[]){kiln_arg_buffer(out.buffer)}, 1));
            assert_ok(kiln_tensor_read(queue, hits, &out, sizeof hits));
            for (int i = 0; i < 128; i++)
                assert_int_equal(hits[i], i < sizes[s]);
        }
    assert_int_equal(counters_of(context).background_builds, builds);
}

static void an_odd_image_gets_whole_rows_on_a_cpu_and_the_driver_can_be_asked(void **state)
{
    (void)state;
    kiln_kernel *kernel = spied_kernel("by_helper");
    kiln_buffer *out = NULL;
    assert_ok(kiln_buffer_create(context, &out, 67 * sizeof(int32_t), NULL));
    kiln_range range = kiln_range_2d(67, 1031);
    assert_ok(kiln_launch(queue, kernel, range, (kiln_arg[]){kiln_arg_buffer(out)}, 1));
    assert_int_equal(groups[0][0], context->device.info.kind == KILN_DEVICE_CPU ? 67 : 0);
    range = kiln_range_2d(5, 3);
    range.group[0] = KILN_GROUP_DRIVER;
    check_record(spied_kernel("record"), range);
    assert_int_equal(groups[0][0], 0);
    range.group[1] = 3;
    assert_fails(kiln_launch(queue, kernel, range, (kiln_arg[]){kiln_arg_buffer(out)}, 1), KILN_ERR_INVALID_ARGUMENT,
                 "group[1] is 3, but group[0] is KILN_GROUP_DRIVER");
}

static void a_range_is_rounded_up_to_whole_groups(void **state)
{
    (void)state;
    kiln_range range = kiln_range_round_up(kiln_range_3d(2001, 32, 0), 16, 8, 2);
    assert_memory_equal(range.items, ((uint64_t[]){2016, 32, 0}), sizeof range.items);
    assert_memory_equal(range.group, ((size_t[]){16, 8, 2}), sizeof range.group);
    kiln_kernel *kernel = spied_kernel("by_group");
    kiln_arg arg = kiln_arg_buffer(NULL);
    assert_fails(kiln_launch(queue, kernel, kiln_range_round_up(kiln_range_1d(UINT64_MAX - 2), 64, 1, 1), &arg, 1),
                 KILN_ERR_UNSUPPORTED, "too many");
    assert_fails(kiln_launch(queue, kernel, kiln_range_round_up(kiln_range_1d(9), 0, 1, 1), &arg, 1),
                 KILN_ERR_INVALID_ARGUMENT, "not a multiple of the group's 0");
}

static void only_a_kernel_that_cannot_tell_may_run_in_a_loop(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        bool can;
    } cases[] = {
        {"kernel void k(global int *o) { o[get_global_id(0)] = get_global_size(1); }", true},
        {"#define K(n) kernel void n(global int *o) { o[get_global_id(0)] = 0; }\nK(k) K(j)", true},
        {"void f(void) { barrier(1); } kernel void j(void) { f(); } kernel void k(global int *o) { *o = 0; }", true},
        {"void f(void) { barrier(1); } void g(void) { f(); } kernel void k(global int *o) { g(); }", false},
        {"int f(void) { return get_global_size(0); } kernel void k(global int *o) { *o = f(); }", false},
        {"kernel void k(global int *o) { o[(get_global_id)(0)] = 0; }", false},
        {"kernel void k(global int *o) {\n#ifdef cl_khr_fp64\n*o = get_local_id(0);\n#endif\n}", false},
        {"#define ID(a) get_##a##_id(0)\nkernel void k(global int *o) { *o = ID(group); }", false},
        {"kernel void k(global int *o) { *o = sub_group_reduce_add(1); }", false},
        {"kernel void k(global int *o) { int kiln_x = 1; o[get_global_id(0)] = kiln_x; }", false},
        {"kernel void k(global int *o); kernel void k(global int *o) { *o = 0; }", false},
        {"#define get_global_id(d) ((int)get_global_id(d))\nkernel void k(global int *o) { o[get_global_id(0)] = 0; }",
         false},
        {"#undef get_global_size\nkernel void k(global int *o) { *o = get_global_size(0); }", false},
        {"kernel __attribute__((work_group_size_hint(8, 1, 1))) void k(global int *o) { *o = 0; }", true},
        {"kernel void j(global int *o) { *o = 0; }", false}};
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        bool can = !cases[i].can;
        assert_ok(kn_can_run_in_loop(&can, cases[i].text, strlen(cases[i].text), "k"));
        require(can == cases[i].can, "the answer is wrong for %s", cases[i].text);
    }
}

/* The estimate takes every scalar for 8 bytes. */
static void private_arrays_count_once_for_each_call_that_reaches_them(void **state)
{
    (void)state;
    static const char arrays[] =
        "typedef struct { float cells[5000]; } table;\n"
        "struct row { int cells[3]; };\n"
        "enum { R = 3 };\n"
        "int f(int i) { int big[900] = {0}; return big[i]; }\n"
        "int g(int i);\n"
        "kernel void six(global int *o) { *o = g(*o) + g(1) + g(2); }\n"
        "int g(int i) { return f(f(i)); }\n"
        "kernel void named(global table *t) { const int n = 2; float w[R][n + 2]; global table *p = t; }\n"
        "kernel void copy(global table *t) { table mine = *t; }\n"
        "kernel void tagged(global int *o) { struct row mine; }\n"
        "kernel void unknown(global int *o) { int w[sizeof(table)]; }\n";
    static const struct {
        const char *kernel;
        uint64_t bytes;
    } cases[] = {{"six", 8ULL * 6 * 900},
                 {"named", 8ULL * 12},
                 {"copy", 8ULL * 5003},
                 {"tagged", 8ULL * 5003},
                 {"unknown", 8ULL * 32768}};
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        double bytes = 0;
        assert_ok(kn_estimate_private_bytes(&bytes, arrays, strlen(arrays), cases[i].kernel));
        require((uint64_t)bytes == cases[i].bytes, "%s has %g bytes", cases[i].kernel, bytes);
    }
}

static void plain_typedefs_are_read_from_the_text(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"typedef float t;", "float"},
        {"void f(void) { typedef long t; } typedef short t;", "short"},
        {"typedef enum tag { A, B = 1 << 4, C = -3 } t;", "int"},
        {"typedef enum { A = 0x100000000 } t;", ""},
        {"typedef enum { A = 1L << 40 } t;", ""},
        {"typedef enum { A = WIDE } t;", ""},
        {"typedef enum __attribute__((packed)) { A } t;", ""},
        {"typedef enum : char { A } t;", ""},
        {"typedef float t __attribute__((ext_vector_type(4)));", ""},
        {"typedef struct { int a; } t;", ""},
        {"#ifdef cl_khr_fp64\ntypedef double t;\n#else\ntypedef float t;\n#endif\n", ""}};
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        char word[16] = "?";
        assert_ok(kn_find_typedef(word, sizeof word, cases[i][0], strlen(cases[i][0]), "t"));
        require(strcmp(word, cases[i][1]) == 0, "%s gives \"%s\"", cases[i][0], word);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_range_runs_exactly_and_few_local_sizes_are_compiled),
        cmocka_unit_test(kernels_that_need_real_groups_keep_them),
        cmocka_unit_test(an_odd_image_gets_whole_rows_on_a_cpu_and_the_driver_can_be_asked),
        cmocka_unit_test(a_range_is_rounded_up_to_whole_groups),
        cmocka_unit_test(only_a_kernel_that_cannot_tell_may_run_in_a_loop),
        cmocka_unit_test(private_arrays_count_once_for_each_call_that_reaches_them),
        cmocka_unit_test(plain_typedefs_are_read_from_the_text),
    };
    return cmocka_run_group_tests(tests, open_test_context, close_test_context);
}
