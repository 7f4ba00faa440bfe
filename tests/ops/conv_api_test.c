/* What convolution refuses and promises, and its search. conv_test.c has the comparisons with the reference. */
#include "support/numbers.h"
#include "support/planted.h"
#include "support/programs.h"
#include "support/views.h"

#include "ops/conv/sample.h"

#define FOR_EACH_ALGO(algo) \
    for (kiln_conv_algo algo = KILN_CONV_DIRECT; (algo) <= KILN_CONV_WINOGRAD; (algo) = (kiln_conv_algo)((algo) + 1))

enum {
    CHANNELS = 20,
    OUTPUTS = 24,
    SIDE = 14,
    OUT_COUNT = 2 * OUTPUTS * SIDE * SIDE
};

/* A 3 x 3 layer, for which the heuristic wants workspace in the cpu family. */
typedef struct layer {
    kiln_tensor out;
    kiln_tensor in;
    kiln_tensor filters;
    kiln_tensor bias;
    kiln_conv_params params;
} layer;

static kiln_tensor described(kiln_type type, int64_t a, int64_t b, int64_t c, int64_t d)
{
    return kiln_tensor_dense(NULL, type, 4, (int64_t[]){a, b, c, d});
}

static kiln_tensor random_tensor(rng *random, shape of)
{
    kiln_tensor made;
    float *values = random_floats(random, shape_count(of), 1, false);
    assert_ok(kiln_tensor_create(context, &made, KILN_F32, of.rank, of.extents, values));
    free(values);
    return made;
}

static layer layer_create(void)
{
    rng random = {1};
    layer made = {.params = KILN_CONV_PARAMS_INIT};
    made.out = random_tensor(&random, (shape){4, {2, OUTPUTS, SIDE, SIDE}});
    made.in = random_tensor(&random, (shape){4, {2, CHANNELS, SIDE, SIDE}});
    made.filters = random_tensor(&random, (shape){4, {OUTPUTS, CHANNELS, 3, 3}});
    made.bias = random_tensor(&random, (shape){1, {OUTPUTS}});
    for (int side = 0; side < 4; side++)
        made.params.pad[side] = 1;
    return made;
}

static kiln_status convolve(kiln_queue *on, const layer *of)
{
    return kiln_conv2d(on, &of->out, &of->in, &of->filters, &of->bias, &of->params);
}

static kiln_conv_plan *plan_of(const layer *of)
{
    kiln_conv_plan *plan = NULL;
    assert_ok(kiln_conv_plan_create(queue, &plan, &of->in, &of->filters, &of->bias, &of->params));
    return plan;
}

static kiln_conv_plan_info info_of(const layer *of)
{
    kiln_conv_plan *plan = plan_of(of);
    kiln_conv_plan_info info = *kiln_conv_plan_describe(plan);
    kiln_conv_plan_destroy(&plan);
    return info;
}

static void read_output(float values[OUT_COUNT], const layer *of)
{
    assert_ok(kiln_read(queue, values, of->out.buffer, 0, OUT_COUNT * sizeof(float)));
}

static void require_output(const float expected[OUT_COUNT], const layer *of)
{
    static float got[OUT_COUNT];
    read_output(got, of);
    assert_memory_equal(got, expected, sizeof got);
}

static void fill_with_nan(const kiln_tensor *tensor)
{
    assert_ok(kiln_fill(queue, tensor->buffer, 0, kiln_buffer_size(tensor->buffer), &(float){NAN}, sizeof(float)));
}

/* `change` is an expression that spoils `bad`. */
#define assert_refuses(change, status, words) assert_fails((bad = good, (change), convolve(queue, &bad)), status, words)

static void each_bad_input_is_told_apart_and_nothing_is_written(void **state)
{
    (void)state;
    const kiln_status invalid = KILN_ERR_INVALID_ARGUMENT;
    const layer good = layer_create();
    layer bad;
    static float before[OUT_COUNT];
    read_output(before, &good);
    uint64_t launches = counters_of(context).launches;

    assert_refuses(bad.filters.shape[1]--, invalid, "the channels do not match");
    assert_refuses(bad.params.groups = 2, invalid, "take 20, and in has 10 in each group");
    assert_refuses(bad.params.groups = 5, invalid, "5 groups do not divide 20 input and 24 output channels");
    assert_refuses(bad.params.groups = 0, invalid, "groups is 0");
    assert_refuses(bad.in.shape[3] = 0, invalid, "larger than the padded image: its width of 3");
    assert_refuses(bad.params.dilation[0] = 8, invalid, "larger than the padded image: its height of 3");
    assert_refuses(bad.params.stride[1] = 0, invalid, "the stride is 1 by 0");
    assert_refuses(bad.params.dilation[0] = -1, invalid, "the dilation is -1 by 1");
    assert_refuses(bad.params.pad[3] = -1, invalid, "a padding of -1");
    assert_refuses(bad.filters.shape[2] = 0, invalid, "a height of 0");
    assert_refuses(bad.bias.shape[0]--, invalid, "bias has 23 values");
    assert_refuses(bad.in.rank = 3, invalid, "it must have rank 4");
    assert_refuses(bad.filters.type = KILN_F16, invalid, "filters is f16, but in is f32");
    assert_refuses(bad.in.type = KILN_I32, KILN_ERR_UNSUPPORTED, "it must be f32 or f16");
    assert_refuses(bad.params.layout = (kiln_conv_layout)2, invalid, "layout 2");
    assert_refuses(bad.params.algo = (kiln_conv_algo)6, invalid, "algorithm 6");
    assert_refuses(bad.params.pad[0] = 0, invalid, "it must be f32 [2, 24, 13, 14]");
    assert_refuses(bad.in.buffer = bad.out.buffer, invalid, "overlaps in");
    assert_refuses(bad.filters.buffer = bad.out.buffer, invalid, "overlaps filters");
    assert_refuses(bad.bias.buffer = bad.out.buffer, invalid, "overlaps bias");
    assert_refuses(bad.filters.offset = 1, invalid, "filters, with shape [24, 20, 3, 3] at offset 1, reaches outside");
    assert_refuses((bad.params.algo = KILN_CONV_WINOGRAD, bad.filters.shape[2] = 2, bad.params.pad[0] = 0),
                   KILN_ERR_UNSUPPORTED, "winograd does not apply");
    assert_refuses(bad.params.algo = KILN_CONV_CLBLAST, KILN_ERR_UNSUPPORTED, "clblast does not apply");
    assert_refuses((bad.params.algo = KILN_CONV_IM2COL, bad.params.workspace_limit = 100), KILN_ERR_OUT_OF_MEMORY,
                   "too little workspace: im2col needs");
    assert_fails(convolve(NULL, &good), invalid, "queue is NULL");
    assert_fails(kiln_conv2d(queue, &good.out, &good.in, NULL, NULL, NULL), invalid, "filters is NULL");
    assert_int_equal(counters_of(context).launches, launches);
    require_output(before, &good);
}

static void sizes_that_would_overflow_are_refused(void **state)
{
    (void)state;
    const kiln_status unsupported = KILN_ERR_UNSUPPORTED;
    const layer good = layer_create();
    layer bad;
    assert_refuses(bad.params.pad[0] = bad.params.pad[2] = INT64_MAX, unsupported, "a height of 2^31 or more");
    assert_refuses(bad.params.pad[1] = INT32_MAX - SIDE, unsupported, "a width of 2^31 or more");
    assert_refuses(bad.params.pad[0] = bad.params.pad[1] = 1 << 16, unsupported, "2^31 pixels or more");
    assert_refuses(bad.params.dilation[1] = INT64_MAX, KILN_ERR_INVALID_ARGUMENT, "larger than the padded image");
    assert_refuses(bad.params.groups = INT64_MAX, KILN_ERR_INVALID_ARGUMENT, "do not divide");
    assert_refuses(bad.in.shape[0] = INT64_C(1) << 32, unsupported, "an extent of 2^31 or more");
    assert_refuses(bad.in.strides[0] = INT64_MAX, KILN_ERR_INVALID_ARGUMENT, "reaches outside its buffer");

    kiln_tensor out;
    const kiln_tensor deep = described(KILN_F32, 1, 1 << 20, 64, 64);
    assert_fails(kiln_conv2d_check(NULL, &out, &deep, &deep, NULL, NULL), unsupported, "2^31 weights or more");
    const kiln_tensor images = described(KILN_F32, INT32_MAX, 1, 1 << 15, 1 << 15);
    const kiln_tensor many = described(KILN_F32, INT32_MAX, 1, 1, 1);
    assert_fails(kiln_conv2d_check(NULL, &out, &images, &many, NULL, NULL), KILN_ERR_INVALID_ARGUMENT, "2^63 elements");
}

static void a_step_that_is_never_taken_may_be_any_size(void **state)
{
    (void)state;
    layer corner = layer_create();
    corner.params = (kiln_conv_params)KILN_CONV_PARAMS_INIT;
    corner.filters.shape[2] = corner.filters.shape[3] = 1;
    corner.out.shape[2] = corner.out.shape[3] = 1;
    corner.params.stride[0] = corner.params.stride[1] = SIDE;
    static float expected[OUT_COUNT];
    fill_with_nan(&corner.out);
    assert_ok(convolve(queue, &corner));
    read_output(expected, &corner);
    assert_true(isfinite(expected[0]));
    fill_with_nan(&corner.out);
    for (int axis = 0; axis < 2; axis++)
        corner.params.stride[axis] = corner.params.dilation[axis] = INT64_MAX;
    assert_ok(convolve(queue, &corner));
    require_output(expected, &corner);
}

static void the_check_describes_the_output_without_buffers(void **state)
{
    (void)state;
    const kiln_tensor in = described(KILN_F16, 2, 30, 20, 6);
    const kiln_tensor filters = described(KILN_F16, 8, 3, 5, 2);
    const kiln_conv_params params = {sizeof params,  {3, 2},         {2, 4}, {1, 0, 2, 5}, 2,    0,
                                     KILN_CONV_NHWC, KILN_CONV_AUTO, false,  {false},      false};
    kiln_tensor out;
    assert_ok(kiln_conv2d_check(NULL, &out, &in, &filters, NULL, &params));
    const kiln_tensor expected = described(KILN_F16, 2, 9, 11, 8);
    assert_true(!out.buffer && out.type == KILN_F16 && out.rank == 4 && out.offset == 0);
    assert_memory_equal(out.shape, expected.shape, sizeof out.shape);
    assert_memory_equal(out.strides, expected.strides, sizeof out.strides);
    kiln_device_info device = *kiln_context_device(context);
    device.max_buffer_bytes = 1000;
    assert_fails(kiln_conv2d_check(&device, &out, &in, &filters, NULL, &params), KILN_ERR_UNSUPPORTED, "14400 bytes");
}

static void a_plan_refuses_other_shapes_and_a_bad_workspace(void **state)
{
    (void)state;
    const kiln_status invalid = KILN_ERR_INVALID_ARGUMENT;
    layer good = layer_create();
    good.params.algo = KILN_CONV_IM2COL;
    kiln_conv_plan *plan = plan_of(&good);
    static float before[OUT_COUNT];
    read_output(before, &good);
    kiln_buffer *tight = NULL;
    assert_ok(kiln_buffer_create(context, &tight, kiln_conv_plan_describe(plan)->workspace_bytes - 1, NULL));
    assert_fails(kiln_conv_plan_run(queue, plan, &good.out, &good.in, tight), invalid, "too little workspace");
    assert_fails(kiln_conv_plan_run(queue, plan, &good.out, &good.in, good.in.buffer), invalid, "the buffer of in");
    assert_fails(kiln_conv_plan_run(queue, NULL, &good.out, &good.in, NULL), invalid, "plan is NULL");
    good.in.shape[0] = good.out.shape[0] = 1;
    assert_fails(kiln_conv_plan_run(queue, plan, &good.out, &good.in, NULL), invalid,
                 "the plan is for f32 of shape [2,");
    require_output(before, &good);
    kiln_conv_plan_destroy(&plan);
    assert_null(plan);
}

/* A new queue has no scratch, so all that a run borrows is allocated, and then kept. */
static void the_reported_bytes_are_those_allocated(void **state)
{
    (void)state;
    layer usual = layer_create();
    FOR_EACH_ALGO(algo)
    {
        usual.params.algo = algo;
        kiln_queue *fresh = NULL;
        kiln_conv_plan *plan = NULL;
        assert_ok(kiln_queue_create(context, &fresh));
        uint64_t start = counters_of(context).buffer_bytes;
        assert_ok(kiln_conv_plan_create(fresh, &plan, &usual.in, &usual.filters, &usual.bias, &usual.params));
        const kiln_conv_plan_info info = *kiln_conv_plan_describe(plan);
        assert_int_equal(counters_of(context).buffer_bytes - start, info.filter_bytes);

        /* With this the total is at its peak, so even a buffer that comes and goes within the run shows. */
        kiln_buffer *ballast = NULL;
        kiln_counters before = counters_of(context);
        assert_ok(kiln_buffer_create(context, &ballast, before.peak_buffer_bytes - before.buffer_bytes, NULL));
        assert_ok(kiln_conv_plan_run(fresh, plan, &usual.out, &usual.in, NULL));
        assert_int_equal(counters_of(context).peak_buffer_bytes - before.peak_buffer_bytes, info.workspace_bytes);
        assert_true(algo != KILN_CONV_IMPLICIT_GEMM || info.workspace_bytes == 0);
        kiln_buffer_destroy(&ballast);
        kiln_conv_plan_destroy(&plan);
        kiln_queue_destroy(&fresh);
        assert_int_equal(counters_of(context).buffer_bytes, start);
    }
}

static void auto_stays_within_the_limit_and_a_named_algorithm_may_just_fit(void **state)
{
    (void)state;
    layer usual = layer_create();
    usual.params.workspace_limit = 0;
    assert_int_equal(info_of(&usual).workspace_bytes, 0);
    assert_ok(convolve(queue, &usual));
    usual.params.algo = KILN_CONV_IM2COL;
    usual.params.workspace_limit = KILN_BYTES_AUTO;
    usual.params.workspace_limit = info_of(&usual).workspace_bytes;
    assert_ok(convolve(queue, &usual));
    usual.params.workspace_limit--;
    assert_fails(convolve(queue, &usual), KILN_ERR_OUT_OF_MEMORY, "too little workspace");
    assert_int_equal(counters_of(context).searches, 0);
}

static void a_plan_gives_the_same_bits_whatever_becomes_of_its_filters(void **state)
{
    (void)state;
    static float expected[OUT_COUNT];
    FOR_EACH_ALGO(algo)
    {
        layer usual = layer_create();
        usual.params.algo = algo;
        assert_ok(convolve(queue, &usual));
        read_output(expected, &usual);
        kiln_conv_plan *plan = plan_of(&usual);
        fill_with_nan(&usual.filters);
        kiln_buffer_destroy(&usual.bias.buffer);
        for (int round = 0; round < 2; round++) {
            fill_with_nan(&usual.out);
            assert_ok(kiln_conv_plan_run(queue, plan, &usual.out, &usual.in, NULL));
            if (round == 1)
                kiln_conv_plan_destroy(&plan);
            require_output(expected, &usual);
        }
    }
}

static void relu_keeps_nan_and_infinity(void **state)
{
    (void)state;
    layer usual = layer_create();
    assert_ok(kiln_write(queue, usual.bias.buffer, 0, (float[]){NAN, INFINITY, -INFINITY}, 3 * sizeof(float)));
    usual.params.relu = true;
    FOR_EACH_ALGO(algo)
    {
        static float got[OUT_COUNT];
        usual.params.algo = algo;
        assert_ok(convolve(queue, &usual));
        read_output(got, &usual);
        for (int i = 0; i < OUT_COUNT; i++) {
            int channel = i / (SIDE * SIDE) % OUTPUTS;
            bool right = channel == 0   ? isnan(got[i])
                         : channel == 1 ? got[i] == INFINITY
                         : channel == 2 ? got[i] == 0
                                        : isfinite(got[i]) && got[i] >= 0;
            require(right, "%s: element %d is %g", kiln_conv_algo_name(algo), i, (double)got[i]);
        }
    }
}

/* It comes first, while nothing is built. im2col needs two programs. */
static void a_no_wait_call_queues_nothing_until_its_programs_are_built(void **state)
{
    (void)state;
    skip_without_compiler();
    layer usual = layer_create();
    usual.params.algo = KILN_CONV_IM2COL;
    kiln_queue *eager = NULL;
    assert_ok(kiln_queue_create(context, &eager));
    kiln_queue_set_no_wait(eager, true);
    assert_fails(convolve(eager, &usual), KILN_ERR_NOT_READY, "is still being built");
    kiln_status status = KILN_ERR_NOT_READY;
    for (; status == KILN_ERR_NOT_READY; status = convolve(eager, &usual)) {
        assert_int_equal(counters_of(context).launches, 0);
        kn_sleep(0.005);
    }
    assert_ok(status);
    kiln_queue_destroy(&eager);
    static float first[OUT_COUNT];
    read_output(first, &usual);
    assert_ok(convolve(queue, &usual));
    require_output(first, &usual);
}

/* The error after one output is overwritten, which is then put back. */
static double error_with(const kn_conv_sample *sample, uint64_t index, double value)
{
    size_t size = kiln_type_size(sample->out.type);
    kn_element old;
    kn_element wrong;
    double error = 0;
    assert_ok(kiln_read(queue, &old, sample->out.buffer, index * size, size));
    kn_set_number(sample->out.type, &wrong, 0, kn_number_at(sample->out.type, &old, 0) + value);
    assert_ok(kiln_write(queue, sample->out.buffer, index * size, &wrong, size));
    assert_ok(kn_conv_sample_error(sample, queue, &error));
    assert_ok(kiln_write(queue, sample->out.buffer, index * size, &old, size));
    return error;
}

static void the_searchs_check_sees_any_one_wrong_output(void **state)
{
    (void)state;
    for (int nhwc = 0; nhwc < 2; nhwc++) {
        kiln_type type = nhwc ? KILN_F16 : KILN_F32;
        const kiln_tensor in = nhwc ? described(type, 2, 7, 6, 4) : described(type, 2, 4, 7, 6);
        const kiln_tensor filters = described(type, 6, 2, 3, 2);
        const kiln_conv_params params = {
            sizeof params,          {2, 1},           {1, 3}, {1, 0, 2, 1}, 2,    KILN_BYTES_AUTO,
            (kiln_conv_layout)nhwc, KILN_CONV_IM2COL, false,  {false},      false};
        kiln_tensor out;
        kn_conv_sample sample;
        assert_ok(kiln_conv2d_check(NULL, &out, &in, &filters, NULL, &params));
        assert_ok(kn_conv_sample_create(&sample, queue, &out, &in, &filters, &params));
        assert_ok(kiln_conv2d(queue, &sample.out, &sample.in, &sample.filters, &sample.bias, &params));
        double tolerance = kn_conv_sample_tolerance(&sample);
        assert_true(error_with(&sample, 0, 0) <= tolerance);
        for (int64_t i = 0; i < out.shape[0] * out.strides[0]; i++)
            require(error_with(&sample, (uint64_t)i, nhwc ? 0.05 : 0.001) > tolerance, "output %d", (int)i);
        assert_true(isnan(error_with(&sample, 77, (double)NAN)));
        kn_conv_sample_destroy(&sample);
    }
}

/* Its choices last only until it is closed. The family is fixed, since the tests count on its heuristic. */
static void reopen_with_no_store(void)
{
    kiln_open_params opening = KILN_OPEN_PARAMS_INIT;
    opening.family = KILN_FAMILY_CPU;
    opening.state_dir = opening.helper_path = "off";
    kiln_close(&context);
    assert_ok(kiln_open(&context, &opening));
    queue = kiln_default_queue(context);
}

static void a_search_reports_every_algorithm_whatever_the_callers_data(void **state)
{
    (void)state;
    reopen_with_no_store();
    layer usual = layer_create();
    fill_with_nan(&usual.in);
    usual.params.relu = usual.params.relaxed = true;
    kiln_conv_algo guessed = info_of(&usual).algo;
    uint64_t bytes = counters_of(context).buffer_bytes;

    kiln_findings *findings = NULL;
    assert_ok(kiln_conv2d_find(queue, &findings, &usual.in, &usual.filters, &usual.params, NULL));
    assert_int_equal(counters_of(context).buffer_bytes, bytes);
    assert_int_equal(kiln_findings_count(findings), KILN_CONV_CLBLAST);
    assert_int_equal(info_of(&usual).algo, kiln_findings_chosen(findings)->index + 1);
    for (size_t i = 0; i < KILN_CONV_WINOGRAD; i++) {
        const kiln_finding *row = kiln_findings_at(findings, i);
        require(row->outcome == KILN_OUTCOME_OK, "%s: %s", row->name, row->reason);
        assert_true(row->error > 0 && row->deterministic && row->is_default == (row->index + 1 == guessed));
        usual.params.algo = (kiln_conv_algo)(row->index + 1);
        assert_int_equal(row->workspace_bytes, info_of(&usual).workspace_bytes);
    }
    assert_int_equal(kiln_findings_at(findings, KILN_CONV_CLBLAST - 1)->outcome, KILN_OUTCOME_UNAVAILABLE);
    kiln_findings_destroy(&findings);

    usual.params.algo = KILN_CONV_AUTO;
    usual.params.workspace_limit = 0;
    assert_int_equal(info_of(&usual).workspace_bytes, 0);
    assert_int_equal(counters_of(context).searches, 1);
    usual.params.stride[0] = 0;
    assert_fails(kiln_conv2d_find(queue, &findings, &usual.in, &usual.filters, &usual.params, NULL),
                 KILN_ERR_INVALID_ARGUMENT, "the stride is 0 by 1");
}

/* Release 1.0 stored Winograd with full maths, and under a key that held the text of its kernels. */
static void a_choice_of_release_1_0_is_followed_within_the_rule_on_maths(void **state)
{
    (void)state;
    reopen_with_no_store();
    const kiln_source old_kernels = {.name = "old.cl", .text = "kernel", .length = 6};
    kiln_find_key key =
        planted_key("f32 nchw [2, 20, 14, 14] filters [24, 20, 3, 3] stride 1,1 dilation 1,1 pad 1,1,1,1 groups 1",
                    (const kiln_source *[]){&old_kernels});
    key.name = "conv2d";
    planted ranked[] = {{.name = "winograd"}, {.name = "im2col", .seconds = SLOW}};
    kiln_findings *findings = NULL;
    assert_ok(find_planted(context, &findings, &key, ranked, KN_COUNT_OF(ranked), NULL));
    kiln_findings_destroy(&findings);
    layer usual = layer_create();
    assert_int_equal(info_of(&usual).algo, KILN_CONV_IM2COL);
    usual.params.relaxed = true;
    assert_int_equal(info_of(&usual).algo, KILN_CONV_WINOGRAD);
}

/* A search with no workspace makes a choice that the heuristic would not. */
static void a_choice_travels_in_a_bundle(void **state)
{
    (void)state;
    reopen_with_no_store();
    layer usual = layer_create();
    kiln_find_params frugal = KILN_FIND_PARAMS_INIT;
    frugal.workspace_limit = 0;
    kiln_findings *findings = NULL;
    kiln_bundle *bundle = NULL;
    assert_ok(kiln_conv2d_find(queue, &findings, &usual.in, &usual.filters, &usual.params, &frugal));
    kiln_findings_destroy(&findings);
    assert_ok(kiln_bundle_create(&bundle));
    assert_ok(kiln_bundle_add_choices(bundle, context));

    reopen_with_no_store();
    usual = layer_create();
    assert_int_not_equal(info_of(&usual).algo, KILN_CONV_IMPLICIT_GEMM);
    assert_ok(kiln_context_use_bundle(context, bundle));
    assert_int_equal(info_of(&usual).algo, KILN_CONV_IMPLICIT_GEMM);
    assert_int_equal(counters_of(context).searches, 0);
    kiln_bundle_destroy(&bundle);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_no_wait_call_queues_nothing_until_its_programs_are_built),
        cmocka_unit_test(each_bad_input_is_told_apart_and_nothing_is_written),
        cmocka_unit_test(sizes_that_would_overflow_are_refused),
        cmocka_unit_test(a_step_that_is_never_taken_may_be_any_size),
        cmocka_unit_test(the_check_describes_the_output_without_buffers),
        cmocka_unit_test(a_plan_refuses_other_shapes_and_a_bad_workspace),
        cmocka_unit_test(the_reported_bytes_are_those_allocated),
        cmocka_unit_test(auto_stays_within_the_limit_and_a_named_algorithm_may_just_fit),
        cmocka_unit_test(a_plan_gives_the_same_bits_whatever_becomes_of_its_filters),
        cmocka_unit_test(relu_keeps_nan_and_infinity),
    };
    const struct CMUnitTest searches[] = {
        cmocka_unit_test(the_searchs_check_sees_any_one_wrong_output),
        cmocka_unit_test(a_search_reports_every_algorithm_whatever_the_callers_data),
        cmocka_unit_test(a_choice_of_release_1_0_is_followed_within_the_rule_on_maths),
        cmocka_unit_test(a_choice_travels_in_a_bundle),
    };
    return RUN_FOR_EACH_VARIANT(tests) + cmocka_run_group_tests(searches, open_test_context, close_test_context);
}
