/* What the histogram refuses, describes, and asks of the device. */
#include "ops/histogram_case.h"

#include "runtime/core/context.h"

static kiln_tensor line(kiln_type type, int64_t length, const void *contents)
{
    kiln_tensor made;
    assert_ok(kiln_tensor_create(context, &made, type, 1, &length, contents));
    return made;
}

static void expect_line(const kiln_tensor *got, const void *expected, size_t bytes)
{
    void *contents = test_alloc(bytes, 1);
    assert_ok(kiln_read(queue, contents, got->buffer, 0, bytes));
    assert_memory_equal(contents, expected, bytes);
    free(contents);
}

static void expect_refusal(kiln_type type, kiln_histogram_params params, const char *words)
{
    const int64_t before[] = {5, 6};
    kiln_tensor in = line(type, 17, NULL);
    kiln_tensor counts = line(KILN_I64, 2, before);
    kiln_tensor described;
    assert_fails(kiln_histogram_check(NULL, &described, NULL, NULL, &in, 2, &params), KILN_ERR_INVALID_ARGUMENT, words);
    assert_fails(kiln_histogram(queue, &counts, &in, &params), KILN_ERR_INVALID_ARGUMENT, words);
    expect_line(&counts, before, sizeof before);
    kiln_buffer_destroy(&in.buffer);
    kiln_buffer_destroy(&counts.buffer);
}

static void bad_ranges_edges_and_flags_are_refused(void **state)
{
    (void)state;
    expect_refusal(KILN_F32, over_range(2, 1.5), "from 2 to 1.5 is reversed");
    expect_refusal(KILN_F32, over_range(2, 1e39), "from 2 to 1e+39 is not finite in f32");
    expect_refusal(KILN_F16, over_range(-70000, 0), "from -70000 to 0 is not finite in f16");
    expect_refusal(KILN_U8, over_range(0, (double)INFINITY), "is not finite in f64");
    expect_refusal(KILN_I64, over_range((double)NAN, 1), "is not finite");
    expect_refusal(KILN_F32, over_edges((double[]){0, 2, 1}, 2), "edge 2 is 1, after 2");
    expect_refusal(KILN_F32, over_edges((double[]){(double)NAN, 1, 2}, 2), "edge 0 is NaN");
    expect_refusal(KILN_F32, over_edges((double[]){0, 1}, 1), "2 edges are given for 2 bins");
    expect_refusal(KILN_F32, over_edges(NULL, 2), "given_edges");
    kiln_histogram_params params = KILN_HISTOGRAM_PARAMS_INIT;
    params.flags = KILN_HISTOGRAM_ACCUMULATE;
    expect_refusal(KILN_F32, params, "accumulate only over a given range");
    params.flags = KILN_HISTOGRAM_CHANNELS;
    expect_refusal(KILN_U8, params, "shape [17]; its last axis must be 1 to 16 channels");
    params.flags = 8;
    expect_refusal(KILN_F32, params, "flags 0x8");
    params.flags = 0;
    params.range = (kiln_histogram_range)3;
    expect_refusal(KILN_F32, params, "range 3 is not");
}

static void bad_outputs_are_refused(void **state)
{
    (void)state;
    kiln_tensor in = line(KILN_F32, 5, NULL);
    kiln_tensor counts = line(KILN_I64, 3, NULL);
    kiln_histogram_params params = KILN_HISTOGRAM_PARAMS_INIT;
    params.edges = &in;
    assert_fails(kiln_histogram(queue, &counts, &in, &params), KILN_ERR_INVALID_ARGUMENT,
                 "edges is f32 [5]; it must be f32 [4]");
    params = over_edges((double[]){0, 1, 2, 3}, 3);
    params.outliers = &counts;
    assert_fails(kiln_histogram(queue, &counts, &in, &params), KILN_ERR_INVALID_ARGUMENT, "overlaps counts");
    params.edges = &in;
    assert_fails(kiln_histogram(queue, &counts, &in, &params), KILN_ERR_INVALID_ARGUMENT, "cannot be an output");
    assert_fails(kiln_histogram(queue, &in, &in, NULL), KILN_ERR_INVALID_ARGUMENT, "counts is f32 [5]; it must be i64");
    assert_fails(kiln_histogram(queue, &counts, &counts, NULL), KILN_ERR_INVALID_ARGUMENT, "overlaps in");
    counts.shape[0] = 0;
    assert_fails(kiln_histogram(queue, &counts, &in, NULL), KILN_ERR_INVALID_ARGUMENT, "1 to 16777216 bins, not 0");
}

static void the_check_describes_the_outputs_without_buffers(void **state)
{
    (void)state;
    kiln_tensor in = kiln_tensor_dense(NULL, KILN_U16, 3, (int64_t[]){480, 640, 3});
    kiln_tensor counts;
    kiln_tensor edges;
    kiln_tensor outliers;
    kiln_histogram_params params = KILN_HISTOGRAM_PARAMS_INIT;
    params.flags = KILN_HISTOGRAM_CHANNELS;
    assert_ok(kiln_histogram_check(NULL, &counts, &edges, &outliers, &in, 64, &params));
    assert_true(counts.type == KILN_I64 && counts.rank == 2 && counts.shape[0] == 3 && counts.shape[1] == 64);
    assert_true(edges.type == KILN_F64 && edges.rank == 1 && edges.shape[0] == 65);
    assert_true(outliers.type == KILN_I64 && outliers.rank == 2 && outliers.shape[0] == 3 && outliers.shape[1] == 3);
    in.type = KILN_F16;
    assert_ok(kiln_histogram_check(NULL, &counts, &edges, NULL, &in, 64, NULL));
    assert_true(counts.rank == 1 && counts.shape[0] == 64 && edges.type == KILN_F16);
    assert_fails(kiln_histogram_check(NULL, &counts, NULL, NULL, &in, KILN_HISTOGRAM_MAX_BINS + 1, NULL),
                 KILN_ERR_INVALID_ARGUMENT, "not 16777217");
    kiln_device_info small = *kiln_context_device(context);
    small.max_buffer_bytes = 1 << 24;
    assert_fails(kiln_histogram_check(&small, &counts, NULL, NULL, &in, KILN_HISTOGRAM_MAX_BINS, NULL),
                 KILN_ERR_UNSUPPORTED, "over the limit");
}

static void a_device_without_double_refuses_f64_data_but_gives_f64_edges(void **state)
{
    (void)state;
    context->device.info.has_double = false;
    kiln_tensor in = line(KILN_F64, 4, NULL);
    kiln_tensor counts = line(KILN_I64, 2, NULL);
    assert_fails(kiln_histogram(queue, &counts, &in, NULL), KILN_ERR_UNSUPPORTED, "no double precision");
    in = line(KILN_I32, 3, (int32_t[]){16777217, 16777218, 16777220});
    kiln_tensor edges = line(KILN_F64, 3, NULL);
    kiln_histogram_params params = KILN_HISTOGRAM_PARAMS_INIT;
    params.edges = &edges;
    assert_ok(kiln_histogram(queue, &counts, &in, &params));
    expect_line(&edges, (double[]){16777217, 16777218.5, 16777220}, 3 * sizeof(double));
    expect_line(&counts, (int64_t[]){2, 1}, 2 * sizeof(int64_t));
}

static void scratch_is_a_tenth_of_the_input_beyond_the_bins_and_nothing_is_read_back(void **state)
{
    (void)state;
    const int64_t length = 1 << 20;
    void *zeros = test_alloc((size_t)length, 1);
    kiln_tensor in = line(KILN_U8, length, zeros);
    free(zeros);
    for (int64_t bins = 1; bins <= length; bins *= 4) {
        kiln_tensor counts = line(KILN_I64, bins, NULL);
        kiln_queue *own = NULL;
        assert_ok(kiln_queue_create(context, &own));
        kiln_counters before = KILN_COUNTERS_INIT;
        kiln_counters after = KILN_COUNTERS_INIT;
        assert_ok(kiln_context_counters(context, &before));
        assert_ok(kiln_histogram(own, &counts, &in, NULL));
        assert_ok(kiln_context_counters(context, &after));
        /* A counter and a threshold for each bin. */
        assert_in_range(after.scratch_bytes - before.scratch_bytes, 1, (uint64_t)(8 * bins + length / 10));
        assert_int_equal(after.reads, before.reads);
        kiln_queue_destroy(&own);
        kiln_buffer_destroy(&counts.buffer);
    }
}

static void one_bin_counts_past_what_a_float_can(void **state)
{
    (void)state;
    skip_if_small();
    kiln_tensor row = line(KILN_U8, 4096, (uint8_t[4096]){0});
    kiln_tensor in = kiln_tensor_dense(row.buffer, KILN_U8, 2, (int64_t[]){1 << 16, 4096});
    in.strides[0] = 0;
    kiln_tensor counts = line(KILN_I64, 3, NULL);
    kiln_histogram_params params = over_range(-1, 1);
    assert_ok(kiln_histogram(queue, &counts, &in, &params));
    expect_line(&counts, (int64_t[]){0, 1 << 28, 0}, 3 * sizeof(int64_t));
}

#define with_context(test) cmocka_unit_test_setup_teardown(test, open_test_context, close_test_context)

int main(void)
{
    const struct CMUnitTest tests[] = {
        with_context(bad_ranges_edges_and_flags_are_refused),
        with_context(bad_outputs_are_refused),
        with_context(the_check_describes_the_outputs_without_buffers),
        with_context(a_device_without_double_refuses_f64_data_but_gives_f64_edges),
        with_context(scratch_is_a_tenth_of_the_input_beyond_the_bins_and_nothing_is_read_back),
        with_context(one_bin_counts_past_what_a_float_can),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
