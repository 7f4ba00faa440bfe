/* What every op asks of its tensors, and the checks that need no buffers. */
#include "support/numbers.h"
#include "support/programs.h"
#include "support/views.h"

#include "ops/common/tensor.h"

static void bad_tensors_are_refused_and_the_output_is_untouched(void **state)
{
    (void)state;
    const float values[12] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
    kiln_tensor a;
    kiln_tensor out;
    assert_ok(kiln_tensor_create(context, &a, KILN_F32, 2, (int64_t[]){3, 4}, values));
    assert_ok(kiln_tensor_create(context, &out, KILN_F32, 2, (int64_t[]){3, 4}, (float[12]){0}));

    kiln_tensor bad = kiln_tensor_dense(a.buffer, KILN_F32, 1, (int64_t[]){3});
    assert_fails(kiln_elementwise(queue, &out, &a, &bad, KILN_OP_MAX), KILN_ERR_INVALID_ARGUMENT,
                 "max: shapes [3, 4] and [3] do not broadcast");
    assert_fails(kiln_elementwise(queue, &out, &bad, &bad, KILN_OP_MAX), KILN_ERR_INVALID_ARGUMENT,
                 "out is f32 [3, 4]; it must be f32 [3]");
    bad = a;
    bad.offset = 1;
    assert_fails(kiln_elementwise(queue, &out, &a, &bad, KILN_OP_MAX), KILN_ERR_INVALID_ARGUMENT,
                 "b, with shape [3, 4] at offset 1, reaches outside");
    bad = a;
    bad.strides[0] = -4;
    assert_fails(kiln_elementwise(queue, &out, &bad, &a, KILN_OP_MAX), KILN_ERR_INVALID_ARGUMENT, "reaches outside");
    bad.strides[0] = INT64_MIN;
    assert_fails(kiln_elementwise(queue, &out, &bad, &a, KILN_OP_MAX), KILN_ERR_INVALID_ARGUMENT, "reaches outside");
    bad = out;
    bad.strides[0] = 2;
    assert_fails(kiln_elementwise(queue, &bad, &a, &a, KILN_OP_MAX), KILN_ERR_INVALID_ARGUMENT, "its elements overlap");
    bad = kiln_tensor_dense(out.buffer, KILN_F32, 1, (int64_t[]){4});
    assert_fails(kiln_elementwise(queue, &out, &a, &bad, KILN_OP_MAX), KILN_ERR_INVALID_ARGUMENT,
                 "out, at bytes 0 to 48, overlaps b, at 0 to 16");
    bad = a;
    bad.type = KILN_I32;
    assert_fails(kiln_elementwise(queue, &out, &bad, &a, KILN_OP_MAX), KILN_ERR_INVALID_ARGUMENT,
                 "a is i32 and b is f32");
    bad = kiln_tensor_dense(a.buffer, KILN_F32, 9, (int64_t[9]){0});
    assert_fails(kiln_elementwise(queue, &out, &bad, &a, KILN_OP_MAX), KILN_ERR_INVALID_ARGUMENT, "rank 9");
    bad = kiln_tensor_dense(a.buffer, KILN_F32, 2, (int64_t[]){INT64_MAX, 4});
    assert_fails(kiln_elementwise(queue, &out, &bad, &a, KILN_OP_MAX), KILN_ERR_INVALID_ARGUMENT, "2^63 elements");
    assert_fails(kiln_elementwise(queue, NULL, &a, &a, KILN_OP_MAX), KILN_ERR_INVALID_ARGUMENT, "out is NULL");

    float after[12];
    assert_ok(kiln_read(queue, after, out.buffer, 0, sizeof after));
    require_close(after, (double[12]){0}, 12, 0, 0, "the output");
}

static kiln_tensor described(kiln_type type, shape of)
{
    return kiln_tensor_dense(NULL, type, of.rank, of.extents);
}

static void require_output(const kiln_tensor *out, kiln_type type, shape of)
{
    kiln_tensor expected = described(type, of);
    require(out->type == type && kn_same_view(out, &expected), "the output is %s %s", kiln_type_name(out->type),
            kn_shape_of(out).text);
}

static void each_check_tells_the_output_with_no_buffer_or_device(void **state)
{
    (void)state;
    const kiln_tensor bytes = described(KILN_U8, (shape){3, {2, 1, 4}});
    const kiln_tensor column = described(KILN_U8, (shape){2, {3, 1}});
    const kiln_tensor floats = described(KILN_F32, (shape){2, {5, 7}});
    kiln_tensor out;
    assert_ok(kiln_elementwise_check(NULL, &out, &bytes, &column, KILN_OP_SUB));
    require_output(&out, KILN_U8, (shape){3, {2, 3, 4}});
    assert_ok(kiln_convert_check(NULL, &out, &bytes, KILN_F16));
    require_output(&out, KILN_F16, (shape){3, {2, 1, 4}});
    kiln_quantized quantized = {.tensor.type = KILN_I16, .scale = 1};
    assert_ok(kiln_elementwise_quantized_check(NULL, &quantized, &(kiln_quantized){bytes, 1, 3},
                                               &(kiln_quantized){column, 2, 0}, KILN_OP_MIN));
    require_output(&quantized.tensor, KILN_I16, (shape){3, {2, 3, 4}});

    kiln_reduce_params reduce = KILN_REDUCE_PARAMS_INIT;
    assert_ok(kiln_reduce_check(NULL, &out, &bytes, KILN_REDUCE_SUM, NULL));
    require_output(&out, KILN_U64, (shape){0, {0}});
    reduce.axes = (int[]){-1, 0};
    reduce.axis_count = 1;
    assert_ok(kiln_reduce_check(NULL, &out, &bytes, KILN_REDUCE_ARGMIN, &reduce));
    require_output(&out, KILN_I64, (shape){2, {2, 1}});
    reduce.axis_count = 2;
    reduce.keep_axes = true;
    assert_ok(kiln_reduce_check(NULL, &out, &floats, KILN_REDUCE_MAX, &reduce));
    require_output(&out, KILN_F32, (shape){2, {1, 1}});

    kiln_matmul_params matmul = KILN_MATMUL_PARAMS_INIT;
    matmul.transpose_a = true;
    assert_ok(kiln_matmul_check(NULL, &out, &floats, &floats, &matmul));
    require_output(&out, KILN_F32, (shape){2, {7, 7}});
}

static void checks_name_the_values_at_fault(void **state)
{
    (void)state;
    const kiln_tensor in = described(KILN_I8, (shape){2, {4, 0}});
    const kiln_status invalid = KILN_ERR_INVALID_ARGUMENT;
    kiln_tensor out;
    assert_fails(kiln_elementwise_check(NULL, &out, &in, &in, (kiln_elementwise_op)0), invalid, "op 0");
    assert_fails(kiln_convert_check(NULL, &out, &in, (kiln_type)12), invalid, "type 12");
    assert_fails(kiln_reduce_check(NULL, &out, &in, (kiln_reduction)6, NULL), invalid, "op 6");
    assert_fails(kiln_reduce_check(NULL, &out, &in, KILN_REDUCE_MIN, NULL), invalid, "shape [4, 0] has no element");
    kiln_reduce_params params = KILN_REDUCE_PARAMS_INIT;
    params.axes = (int[]){0, -2, 2};
    params.axis_count = 2;
    assert_fails(kiln_reduce_check(NULL, &out, &in, KILN_REDUCE_SUM, &params), invalid,
                 "axis 0 of shape [4, 0] is named twice");
    assert_fails(kiln_reduce_check(NULL, &out, &in, KILN_REDUCE_ARGMAX, &params), invalid, "it takes one, or all");
    params.axes++;
    assert_fails(kiln_reduce_check(NULL, &out, &in, KILN_REDUCE_SUM, &params), invalid,
                 "axis 2 is out of range for shape [4, 0]");
    assert_fails(kiln_matmul_check(NULL, &out, &in, &in, NULL), KILN_ERR_UNSUPPORTED, "a is i8; it must be f32");

    kiln_quantized good = {in, 1, 0};
    assert_fails(kiln_elementwise_quantized_check(NULL, &good, &good, &(kiln_quantized){in, 0, 0}, KILN_OP_MAX),
                 invalid, "b has scale 0");
    assert_fails(kiln_elementwise_quantized_check(NULL, &good, &(kiln_quantized){in, 1, 128}, &good, KILN_OP_MAX),
                 invalid, "it must be -128 to 127");
    assert_fails(kiln_elementwise_quantized_check(NULL, &good, &good, &good, KILN_OP_ADD), KILN_ERR_UNSUPPORTED,
                 "not max or min");
}

static void a_device_refuses_what_it_cannot_do_or_hold(void **state)
{
    (void)state;
    const kiln_device_info small = {.name = "a small device", .max_buffer_bytes = 1000};
    const kiln_tensor row = described(KILN_F32, (shape){1, {250}});
    const kiln_tensor column = described(KILN_F32, (shape){2, {2, 1}});
    kiln_tensor out;
    assert_ok(kiln_elementwise_check(&small, &out, &row, &row, KILN_OP_ADD));
    assert_fails(kiln_elementwise_check(&small, &out, &row, &column, KILN_OP_ADD), KILN_ERR_UNSUPPORTED,
                 "add: the output, with shape [2, 250], takes 2000 bytes, over the limit of 1000 on a small device");
    assert_fails(kiln_convert_check(&small, &out, &column, KILN_F64), KILN_ERR_UNSUPPORTED,
                 "a small device has no double");
    const kiln_tensor doubles = described(KILN_F64, (shape){0, {0}});
    assert_fails(kiln_reduce_check(&small, &out, &doubles, KILN_REDUCE_ARGMAX, NULL), KILN_ERR_UNSUPPORTED,
                 "in is f64");
}

static void mark_elements(unsigned char *marks, const kiln_tensor *of, unsigned char mark)
{
    for (int64_t i = 0; i < of->shape[0]; i++)
        for (int64_t j = 0; j < of->shape[1]; j++)
            for (int64_t k = 0; k < of->shape[2]; k++)
                marks[of->offset + i * of->strides[0] + j * of->strides[1] + k * of->strides[2]] |= mark;
}

static void views_with_the_same_strides_overlap_only_if_they_share_an_element(void **state)
{
    (void)state;
    rng random = {1};
    size_t refusals = 0;
    for (int round = 0; round < 3000; round++) {
        kiln_tensor views[2] = {{.type = KILN_U8, .rank = 3}};
        for (int axis = 0; axis < 3; axis++)
            views[0].strides[axis] = rng_between(&random, -12, 12);
        views[1] = views[0];
        unsigned char marks[256] = {0};
        for (int v = 0; v < 2; v++) {
            views[v].offset = rng_between(&random, 110, 140);
            for (int axis = 0; axis < 3; axis++)
                views[v].shape[axis] = rng_between(&random, 1, 4);
            mark_elements(marks, &views[v], (unsigned char)(1 << v));
        }
        bool refused = kn_check_apart("op", "out", &views[0], "in", &views[1]) != KILN_OK;
        require(refused == (memchr(marks, 3, sizeof marks) != NULL), "round %d was %s", round,
                refused ? "refused" : "let through");
        refusals += refused;
    }
    assert_in_range(refusals, 300, 2700);
}

static void any_view_is_read_and_written_in_row_major_order(void **state)
{
    (void)state;
    kiln_tensor whole;
    assert_ok(kiln_tensor_create(context, &whole, KILN_F64, 2, (int64_t[]){2, 3}, (double[]){1, 2, 3, 4, 5, 6}));
    const kiln_tensor last_row = {whole.buffer, KILN_F64, 2, 3, {1, 3}, {99, 1}};
    const kiln_tensor turned = {whole.buffer, KILN_F64, 2, 2, {2, 2}, {-2, 3}};
    double got[6];
    uint64_t launches = counters_of(context).launches;
    assert_ok(kiln_tensor_write(queue, &last_row, (double[]){7, 8, 9}, 3 * sizeof(double)));
    assert_ok(kiln_tensor_read(queue, got, &last_row, sizeof got));
    assert_memory_equal(got, ((double[]){7, 8, 9}), 3 * sizeof(double));
    assert_int_equal(counters_of(context).launches, launches);

    assert_ok(kiln_tensor_read(queue, got, &turned, sizeof got));
    assert_memory_equal(got, ((double[]){3, 9, 1, 7}), 4 * sizeof(double));
    assert_ok(kiln_tensor_write(queue, &turned, (double[]){-1, -2, -3, -4}, 4 * sizeof(double)));
    assert_ok(kiln_tensor_read(queue, got, &whole, sizeof got));
    assert_memory_equal(got, ((double[]){-3, 2, -1, -4, 8, -2}), sizeof got);

    assert_fails(kiln_tensor_read(queue, got, &whole, 47), KILN_ERR_INVALID_ARGUMENT, "has 48 bytes");
    assert_fails(kiln_tensor_write(queue, &turned, got, 31), KILN_ERR_INVALID_ARGUMENT, "array only 31");
    kiln_tensor other = last_row;
    other.offset = 4;
    assert_fails(kiln_tensor_read(queue, got, &other, sizeof got), KILN_ERR_INVALID_ARGUMENT, "reaches outside");
    other.shape[1] = 0;
    assert_ok(kiln_tensor_read(queue, NULL, &other, 0));
    kiln_tensor_destroy(&whole);
    kiln_tensor_destroy(&whole);
    assert_null(whole.buffer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_tensors_are_refused_and_the_output_is_untouched),
        cmocka_unit_test(each_check_tells_the_output_with_no_buffer_or_device),
        cmocka_unit_test(any_view_is_read_and_written_in_row_major_order),
        cmocka_unit_test(checks_name_the_values_at_fault),
        cmocka_unit_test(a_device_refuses_what_it_cannot_do_or_hold),
        cmocka_unit_test(views_with_the_same_strides_overlap_only_if_they_share_an_element),
    };
    return cmocka_run_group_tests(tests, open_test_context, close_test_context);
}
