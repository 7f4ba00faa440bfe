#include "reference/reference.h"

static shape broadcast_of(shape a, shape b)
{
    shape out = a.rank > b.rank ? a : b;
    shape other = a.rank > b.rank ? b : a;
    for (int distance = 1; distance <= other.rank; distance++)
        if (out.extents[out.rank - distance] == 1)
            out.extents[out.rank - distance] = other.extents[other.rank - distance];
    return out;
}

static void check_max(rng *random, shape a_shape, shape b_shape, const layout layouts[3])
{
    shape out_shape = broadcast_of(a_shape, b_shape);
    float *a_values = random_floats(random, shape_count(a_shape), 10, true);
    float *b_values = random_floats(random, shape_count(b_shape), 10, true);
    view out = view_create(KILN_F32, out_shape, layouts[0], random, NULL);
    view a = view_create(KILN_F32, a_shape, layouts[1], random, a_values);
    view b = view_create(KILN_F32, b_shape, layouts[2], random, b_values);
    assert_ok(kiln_elementwise(queue, &out.tensor, &a.tensor, &b.tensor, KILN_OP_MAX));

    float *got = view_read(&out);
    double *expected = test_alloc(out.count, sizeof *expected);
    reference_max(expected, out_shape, a_values, a_shape, b_values, b_shape);
    char description[1024];
    snprintf(description, sizeof description, "out: %s; a: %s; b: %s", out.description, a.description, b.description);
    require_close(got, expected, out.count, 0, 0, description);
    free(a_values);
    free(b_values);
    free(got);
    free(expected);
    view_destroy(&out);
    view_destroy(&a);
    view_destroy(&b);
}

static void every_length_around_a_vector_and_a_group(void **state)
{
    (void)state;
    static const int64_t lengths[] = {0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33, 255, 1023, 1024, 1025};
    rng random = {1};
    for (size_t i = 0; i < KN_COUNT_OF(lengths); i++) {
        shape line = {1, {lengths[i]}};
        check_max(&random, line, line, (layout[]){DENSE, DENSE, DENSE});
        check_max(&random, line, line, (layout[]){SHIFTED, DENSE, SHIFTED});
    }
}

static void broadcast_forms_keep_nan(void **state)
{
    (void)state;
    static const shape others[] = {{0, {0}}, {1, {1}}, {1, {24}}, {2, {5, 1}}, {3, {2, 1, 24}}};
    const shape matrix = {2, {5, 24}};
    rng random = {2};
    for (size_t i = 0; i < KN_COUNT_OF(others); i++) {
        check_max(&random, matrix, others[i], (layout[]){DENSE, DENSE, DENSE});
        check_max(&random, others[i], matrix, (layout[]){PADDED, SHIFTED, PADDED});
    }
}

static shape shrunk(rng *random, shape full)
{
    shape part = {.rank = (int)rng_between(random, full.rank / 2, full.rank)};
    for (int distance = 1; distance <= part.rank; distance++)
        part.extents[part.rank - distance] = rng_between(random, 0, 3) ? full.extents[full.rank - distance] : 1;
    return part;
}

static void random_shapes_layouts_and_slices(void **state)
{
    (void)state;
    rng random = {3};
    for (int round = 0; round < (small_cases_only() ? 12 : 300); round++) {
        shape full = {.rank = (int)rng_between(&random, 0, KILN_MAX_RANK)};
        for (int axis = 0; axis < full.rank; axis++)
            full.extents[axis] = rng_between(&random, 1, full.rank > 4 ? 3 : full.rank > 2 ? 8 : 40);
        layout layouts[3];
        for (int i = 0; i < 3; i++)
            layouts[i] = (layout)rng_between(&random, 0, LAYOUT_COUNT - 1);
        set_slice_elements(round % 3 ? 0 : (uint32_t)rng_between(&random, 20, 200));
        shape a_shape = shrunk(&random, full);
        check_max(&random, a_shape, shrunk(&random, full), layouts);
    }
    set_slice_elements(0);
}

static void outputs_large_enough_to_stream(void **state)
{
    (void)state;
    skip_if_small();
    rng random = {4};
    const shape matrix = {2, {2051, 1031}};
    check_max(&random, matrix, matrix, (layout[]){SHIFTED, DENSE, SHIFTED});
    check_max(&random, matrix, (shape){1, {1031}}, (layout[]){DENSE, DENSE, DENSE});
}

static void output_may_be_an_input(void **state)
{
    (void)state;
    rng random = {5};
    view a = view_create(KILN_F32, (shape){1, {5}}, SCATTERED, &random, (float[]){1, 7, -2, 9, 3});
    view floor = view_create(KILN_F32, (shape){0, {0}}, DENSE, &random, (float[]){2});
    assert_ok(kiln_elementwise(queue, &a.tensor, &a.tensor, &floor.tensor, KILN_OP_MAX));
    float *got = view_read(&a);
    require_close(got, (double[]){2, 7, 2, 9, 3}, 5, 0, 0, a.description);
    free(got);
}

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
                 "the inputs broadcast to [3]");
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
    assert_fails(kiln_elementwise(queue, &out, &bad, &a, KILN_OP_MAX), KILN_ERR_UNSUPPORTED,
                 "a is i32; it must be f32");
    bad = kiln_tensor_dense(a.buffer, KILN_F32, 9, (int64_t[9]){0});
    assert_fails(kiln_elementwise(queue, &out, &bad, &a, KILN_OP_MAX), KILN_ERR_INVALID_ARGUMENT, "rank 9");
    bad = kiln_tensor_dense(a.buffer, KILN_F32, 2, (int64_t[]){INT64_MAX, 4});
    assert_fails(kiln_elementwise(queue, &out, &bad, &a, KILN_OP_MAX), KILN_ERR_INVALID_ARGUMENT, "2^63 elements");
    assert_fails(kiln_elementwise(queue, NULL, &a, &a, KILN_OP_MAX), KILN_ERR_INVALID_ARGUMENT, "out is NULL");

    float after[12];
    assert_ok(kiln_read(queue, after, out.buffer, 0, sizeof after));
    require_close(after, (double[12]){0}, 12, 0, 0, "the output");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_length_around_a_vector_and_a_group),
        cmocka_unit_test(broadcast_forms_keep_nan),
        cmocka_unit_test(random_shapes_layouts_and_slices),
        cmocka_unit_test(outputs_large_enough_to_stream),
        cmocka_unit_test(output_may_be_an_input),
        cmocka_unit_test(bad_tensors_are_refused_and_the_output_is_untouched),
    };
    return RUN_FOR_EACH_VARIANT(tests);
}
