/* Known answers, the checks, and what softmax refuses. softmax_test.c has the comparisons with the reference. */
#include "support/views.h"

static kiln_tensor matrix(int64_t rows, int64_t columns, const float *values)
{
    kiln_tensor made;
    assert_ok(kiln_tensor_create(context, &made, KILN_F32, 2, (int64_t[]){rows, columns}, values));
    return made;
}

static void require_start(const kiln_tensor *tensor, const double *expected, size_t count, double tolerance)
{
    float *got = test_alloc(count, sizeof *got);
    assert_ok(kiln_read(queue, got, tensor->buffer, 0, count * sizeof *got));
    require_close(got, expected, count, 0, tolerance, "the first values");
    free(got);
}

static void what_the_output_held_is_never_read(void **state)
{
    (void)state;
    const float nans[] = {NAN, NAN, NAN, NAN};
    kiln_tensor in = matrix(1, 4, (float[]){.1869f, -1.4918f, -.6497f, -.8864f});
    kiln_tensor out = matrix(1, 4, nans);
    assert_ok(kiln_softmax(queue, &out, &in, 1, KILN_SOFTMAX_LOG));
    require_start(&out, (double[]){-.6738, -2.3525, -1.5104, -1.7471}, 4, 1e-4);
    kiln_tensor dy = matrix(1, 4, (float[]){1, 0, 0, 0});
    kiln_tensor dx = matrix(1, 4, nans);
    assert_ok(kiln_softmax_gradient(queue, &dx, &out, &dy, 1, KILN_SOFTMAX_LOG));
    require_start(&dx, (double[]){.4902, -.0951, -.2208, -.1743}, 4, 1e-4);
}

static void transposed_and_repeated_inputs_follow_their_strides(void **state)
{
    (void)state;
    kiln_tensor in = matrix(4, 3, (float[]){1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12});
    kiln_tensor out = matrix(4, 3, NULL);
    in.strides[0] = 1;
    in.strides[1] = 4;
    assert_ok(kiln_softmax(queue, &out, &in, -1, 0));
    require_start(&out, (double[]){.000329, .01798, .98169}, 3, 1e-6);
    in.strides[0] = 0;
    assert_ok(kiln_softmax(queue, &out, &in, 0, 0));
    require_start(&out, (double[]){.25, .25, .25, .25}, 4, 1e-6);
}

static void an_empty_tensor_gives_an_empty_result(void **state)
{
    (void)state;
    kiln_tensor in = kiln_tensor_dense(NULL, KILN_F32, 2, (int64_t[]){10, 0});
    for (int axis = 0; axis < 2; axis++) {
        kiln_tensor out;
        assert_ok(kiln_softmax_check(NULL, &out, &in, axis, 0));
        assert_memory_equal(out.shape, in.shape, sizeof in.shape);
        out.buffer = matrix(1, 1, (float[]){7}).buffer;
        assert_ok(kiln_softmax(queue, &out, &in, axis, 0));
        assert_ok(kiln_softmax_gradient(queue, &out, &in, &in, axis, KILN_SOFTMAX_LOG));
        require_start(&out, (double[]){7}, 1, 0);
    }
}

static void the_checks_describe_the_output_without_buffers(void **state)
{
    (void)state;
    const kiln_tensor in = {.type = KILN_F64, .rank = 2, .offset = 9, .shape = {5, 7}, .strides = {1, 0}};
    kiln_tensor outs[2];
    assert_ok(kiln_softmax_check(NULL, &outs[0], &in, -2, KILN_SOFTMAX_LOG));
    assert_ok(kiln_softmax_gradient_check(NULL, &outs[1], &in, &in, 1, KILN_SOFTMAX_MASKED_ROWS_ZERO));
    for (const kiln_tensor *out = outs; out < outs + 2; out++) {
        assert_true(!out->buffer && out->type == KILN_F64 && out->rank == 2 && out->offset == 0);
        assert_true(out->shape[0] == 5 && out->shape[1] == 7 && out->strides[0] == 7 && out->strides[1] == 1);
    }
    kiln_device_info device = *kiln_context_device(context);
    device.has_double = false;
    assert_fails(kiln_softmax_check(&device, outs, &in, 0, 0), KILN_ERR_UNSUPPORTED, "no double precision");
    device.has_double = true;
    device.max_buffer_bytes = 100;
    assert_fails(kiln_softmax_gradient_check(&device, outs, &in, &in, 0, 0), KILN_ERR_UNSUPPORTED, "280 bytes");
    assert_fails(kiln_softmax_check(NULL, NULL, &in, 0, 0), KILN_ERR_INVALID_ARGUMENT, "out");
    assert_fails(kiln_softmax_gradient_check(NULL, outs, &in, NULL, 0, 0), KILN_ERR_INVALID_ARGUMENT, "dy is NULL");
}

static void bad_arguments_are_refused_and_nothing_is_written(void **state)
{
    (void)state;
    static const float zeros[640];
    static const double untouched[640];
    const kiln_status invalid = KILN_ERR_INVALID_ARGUMENT;
    kiln_tensor in = matrix(64, 10, zeros);
    assert_fails(kiln_softmax(queue, &in, &in, 3, 0), invalid, "softmax: axis 3 is out of range for shape [64, 10]");
    assert_fails(kiln_softmax_gradient(queue, &in, &in, &in, -3, 0), invalid, "softmax gradient: axis -3");
    assert_fails(kiln_softmax(queue, &in, &in, 0, 8), invalid, "flags are 0x8");
    assert_fails(kiln_softmax(NULL, &in, &in, 0, 0), invalid, "queue");

    kiln_tensor other = in;
    other.type = KILN_I32;
    assert_fails(kiln_softmax(queue, &other, &other, 0, 0), KILN_ERR_UNSUPPORTED, "in is i32; it must be f16, f32");
    assert_fails(kiln_softmax_gradient(queue, &in, &in, &other, 0, 0), invalid, "dy is i32 [64, 10]");
    other = kiln_tensor_dense(in.buffer, KILN_F32, 0, NULL);
    assert_fails(kiln_softmax(queue, &other, &other, 0, 0), invalid, "out of range for shape []");

    kiln_tensor later = in;
    later.offset = 10;
    assert_fails(kiln_softmax_gradient(queue, &in, &in, &later, 1, 0), invalid, "dy, with shape [64, 10] at offset 10");
    later.shape[0] = 63;
    assert_fails(kiln_softmax(queue, &later, &in, 1, 0), invalid, "out is f32 [63, 10]; it must be f32 [64, 10]");
    assert_fails(kiln_softmax_gradient(queue, &in, &in, &later, 1, 0), invalid, "dy is f32 [63, 10]");
    in.shape[0] = 63;
    assert_fails(kiln_softmax(queue, &later, &in, 1, 0), invalid, "overlaps in");
    assert_fails(kiln_softmax_gradient(queue, &later, &in, &later, 1, 0), invalid, "overlaps y");
    assert_fails(kiln_softmax_gradient(queue, &later, &later, &in, 1, 0), invalid, "overlaps dy");
    require_start(&in, untouched, KN_COUNT_OF(untouched), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_the_output_held_is_never_read),
        cmocka_unit_test(transposed_and_repeated_inputs_follow_their_strides),
        cmocka_unit_test(an_empty_tensor_gives_an_empty_result),
        cmocka_unit_test(the_checks_describe_the_output_without_buffers),
        cmocka_unit_test(bad_arguments_are_refused_and_nothing_is_written),
    };
    return RUN_FOR_EACH_VARIANT(tests);
}
