/* A sliced launch must give the result of a whole one. */
#include "support/programs.h"
#include "support/variants.h"

#include "os/os.h"

enum {
    WIDTH = 64,
    HEIGHT = 48,
    CELLS = (WIDTH + 1) * (HEIGHT + 2)
};

static const char kernels[] =
    "#define CELL out[get_global_id(1) * 65 + get_global_id(0)]\n"
    "#define JOIN(a, b) a##b\n"
    "int rows(void) { return get_global_size(1); }\n"
    "int extent(int axis) { return get_num_groups(axis); }\n"
    "kernel void plain(global int *out) { CELL += 1 + get_local_id(1) + get_local_size(0); }\n"
    "kernel void tall(global int *out) { CELL += rows() + 100 * get_group_id(1) + get_global_offset(1); }\n"
    "kernel void wide(global int *out) { CELL += JOIN(get_, num_groups)(0) + 100 * get_group_id(0); }\n"
    "kernel void defined_axis(global int *out) { CELL += get_global_size(AXIS); }\n"
    "kernel void both(global int *out) { CELL += rows() + get_group_id(0); }\n"
    "kernel void unknown(global int *out) { CELL += extent(0); }\n";

static kiln_range whole_range(void)
{
    return (kiln_range){2, {WIDTH, HEIGHT, 1}, {4, 2, 1}, {1, 2, 0}};
}

/* The text is gone once the program has been got, as that of a plug-in may be. */
static kiln_program *get_program(kiln_context *in, const char *options, bool in_background)
{
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.options = options;
    params.no_wait = in_background;
    kiln_program *program = NULL;
    kiln_status status = KILN_ERR_NOT_READY;
    while (status == KILN_ERR_NOT_READY) {
        kn_bytes text = bytes_of(kernels, strlen(kernels));
        status = kiln_program_get(in, &program, &(kiln_source){"test.cl", text.data, text.size}, &params);
        memset(text.data, ' ', text.size);
        free(text.data);
        if (status == KILN_ERR_NOT_READY)
            kn_sleep(0.01);
    }
    assert_ok(status);
    return program;
}

static kiln_status run(int32_t *out, kiln_context *in, kiln_program *program, const char *name, kiln_range range,
                       bool sliced)
{
    kiln_queue *on = kiln_default_queue(in);
    kiln_kernel *kernel = NULL;
    kiln_tensor cells;
    memset(out, 0, CELLS * sizeof *out);
    assert_ok(kiln_program_kernel(program, &kernel, name));
    assert_ok(kiln_tensor_create(in, &cells, KILN_I32, 1, (int64_t[]){CELLS}, out));
    const kiln_arg arg = kiln_arg_buffer(cells.buffer);
    const kiln_slice_params shortest = {sizeof shortest, 1e-9, NULL, NULL};
    kiln_status status =
        sliced ? kiln_launch_sliced(on, kernel, range, &arg, 1, &shortest) : kiln_launch(on, kernel, range, &arg, 1);
    return status == KILN_OK ? kiln_read(on, out, cells.buffer, 0, CELLS * sizeof *out) : status;
}

/* Gives the number of slices. */
static uint64_t compare(kiln_context *in, kiln_program *program, const char *name, kiln_range range)
{
    static int32_t whole[CELLS];
    static int32_t sliced[CELLS];
    assert_ok(run(whole, in, program, name, range, false));
    uint64_t before = counters_of(in).launches;
    assert_ok(run(sliced, in, program, name, range, true));
    require(memcmp(whole, sliced, sizeof whole) == 0, "the slices of %s give another result", name);
    return counters_of(in).launches - before;
}

static void slices_give_the_result_of_one_launch(void **state)
{
    (void)state;
    kiln_program *program = get_program(context, "-DAXIS=1", false);
    const char *names[] = {"plain", "tall", "wide", "defined_axis"};
    for (size_t i = 0; i < KN_COUNT_OF(names); i++)
        assert_true(compare(context, program, names[i], whole_range()) > 4);
    assert_true(compare(context, get_program(context, "-DAXIS=0", false), "defined_axis", whole_range()) > 4);
}

static void a_kernel_that_reads_every_long_axis_is_refused_before_it_runs(void **state)
{
    (void)state;
    static int32_t out[CELLS];
    kiln_program *program = get_program(context, "-DAXIS=1", false);
    uint64_t before = counters_of(context).launches;
    assert_fails(run(out, context, program, "both", whole_range(), true), KILN_ERR_UNSUPPORTED,
                 "both: it cannot be sliced, since it may read get_global_size on axis 1 and get_group_id on axis 0");
    assert_fails(run(out, context, program, "unknown", whole_range(), true), KILN_ERR_UNSUPPORTED, "get_num_groups");
    assert_fails(run(out, context, program, "wide", kiln_range_groups(16, 4), true), KILN_ERR_UNSUPPORTED, "axis 0");
    assert_int_equal(counters_of(context).launches, before);
}

static void a_range_that_needs_no_cut_is_never_refused(void **state)
{
    (void)state;
    kiln_program *program = get_program(context, "-DAXIS=1", false);
    assert_int_equal(compare(context, program, "both", (kiln_range){2, {4, 2, 1}, {4, 2, 1}, {0, 0, 0}}), 1);
    assert_int_equal(compare(context, program, "both", (kiln_range){2, {0, HEIGHT, 1}, {4, 2, 1}, {0, 0, 0}}), 0);
}

static void programs_from_the_background_the_cache_and_a_bundle_are_sliced_alike(void **state)
{
    (void)state;
    kiln_source source = source_of(kernels);
    kiln_program_params options = KILN_PROGRAM_PARAMS_INIT;
    options.options = "-DAXIS=1";
    kiln_bundle *bundle = NULL;
    assert_ok(kiln_bundle_create(&bundle));
    assert_ok(kiln_bundle_compile(bundle, context, &(kiln_program_spec){&source, &options}, 1, NULL));
    for (int start = 0; start < 3; start++) {
        kiln_open_params params = KILN_OPEN_PARAMS_INIT;
        params.cache_dir = start < 2 ? "cache" : "off";
        kiln_context *opened = NULL;
        assert_ok(kiln_open(&opened, &params));
        if (start == 2)
            assert_ok(kiln_context_use_bundle(opened, bundle));
        kiln_program *program = get_program(opened, options.options, start == 0);
        assert_int_equal(counters_of(opened).programs_loaded, start > 0);
        assert_true(compare(opened, program, "tall", whole_range()) > 4);
        kiln_close(&opened);
    }
    kiln_bundle_destroy(&bundle);
}

/* The kernel's steps follow each other, so it takes any processor well over ten times the plan. */
static void the_pace_follows_the_latest_paced_launches(void **state)
{
    (void)state;
    const kiln_source source =
        source_of("kernel void churn(global uint *out, uint steps)\n"
                  "{ uint x = *out; while (steps--) x = (x >> 3 ^ x) * 40503 + 1; *out = x; }\n");
    kiln_program *program = NULL;
    kiln_kernel *kernel = NULL;
    kiln_buffer *out = NULL;
    assert_ok(kiln_program_get(context, &program, &source, NULL));
    assert_ok(kiln_program_kernel(program, &kernel, "churn"));
    assert_ok(kiln_buffer_create(context, &out, 4, NULL));
    assert_ok(kiln_fill(queue, out, 0, 4, "1", 1));
    const kiln_arg args[] = {kiln_arg_buffer(out), kiln_arg_u32(60000000)};
    const kiln_range one = kiln_range_groups(1, 1);
    assert_ok(kiln_launch_paced(queue, kernel, one, args, KN_COUNT_OF(args), 5e-3));
    assert_ok(kiln_finish(queue));
    require(kiln_program_pace(program) == 1, "one slow launch has changed the pace");
    for (int left = 100; kiln_program_pace(program) < 4; left--) {
        require(left > 0, "the pace stays at %g", kiln_program_pace(program));
        assert_ok(kiln_launch_paced(queue, kernel, one, args, KN_COUNT_OF(args), 5e-3));
        assert_ok(kiln_finish(queue));
    }
    for (int left = 100; kiln_program_pace(program) > 1; left--) {
        require(left > 0, "the pace stays at %g", kiln_program_pace(program));
        assert_ok(kiln_launch_paced(queue, kernel, one, args, KN_COUNT_OF(args), 1e4));
        assert_ok(kiln_finish(queue));
    }
    assert_true(kiln_program_pace(NULL) == 1);
    kiln_buffer_destroy(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_pace_follows_the_latest_paced_launches),
        cmocka_unit_test(slices_give_the_result_of_one_launch),
        cmocka_unit_test(a_kernel_that_reads_every_long_axis_is_refused_before_it_runs),
        cmocka_unit_test(a_range_that_needs_no_cut_is_never_refused),
        scratch_test(programs_from_the_background_the_cache_and_a_bundle_are_sliced_alike),
    };
    return cmocka_run_group_tests(tests, open_test_context, close_test_context);
}
