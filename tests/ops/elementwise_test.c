/* The elementwise ops, against their reference. */
#include "support/numbers.h"
#include "support/views.h"

#include "ops/elementwise/reference.h"

#include <float.h>

/* OpenCL lets a device flush a denormal result to zero. */
static bool is_flushed(kiln_type type, double got, double expected)
{
    return kn_is_float(type) && got == 0 && fabs(expected) < (type == KILN_F64 ? DBL_MIN : (double)FLT_MIN);
}

static shape broadcast(shape a, shape b)
{
    shape out = a.rank > b.rank ? a : b;
    shape other = a.rank > b.rank ? b : a;
    for (int distance = 1; distance <= other.rank; distance++)
        if (out.extents[out.rank - distance] == 1)
            out.extents[out.rank - distance] = other.extents[other.rank - distance];
    return out;
}

static void check(rng *random, kiln_type type, kiln_elementwise_op op, shape a_shape, shape b_shape,
                  const layout layouts[3])
{
    shape out_shape = broadcast(a_shape, b_shape);
    char *a_values = random_values(random, type, shape_count(a_shape), 1000, true);
    char *b_values = random_values(random, type, shape_count(b_shape), 10, true);
    view out = view_create(type, out_shape, layouts[0], random, NULL);
    view a = view_create(type, a_shape, layouts[1], random, a_values);
    view b = view_create(type, b_shape, layouts[2], random, b_values);
    assert_ok(kiln_elementwise(queue, &out.tensor, &a.tensor, &b.tensor, op));

    char *got = view_read(&out);
    const kiln_tensor left = dense_tensor(type, a_shape);
    const kiln_tensor right = dense_tensor(type, b_shape);
    for (size_t i = 0; i < out.count; i++) {
        kn_expected expected = kn_elementwise_reference(&out.tensor, i, &left, a_values, &right, b_values, op);
        require(kn_element_matches(type, got, i, expected) ||
                    is_flushed(type, kn_number_at(type, got, i), expected.value),
                "%s op %d of %.17g and %.17g, at %zu, is %.17g (out: %s; a: %s; b: %s)", kiln_type_name(type), (int)op,
                kn_number_at(type, a_values, kn_broadcast_offset(&out.tensor, i, &left)),
                kn_number_at(type, b_values, kn_broadcast_offset(&out.tensor, i, &right)), i,
                kn_number_at(type, got, i), out.description, a.description, b.description);
    }
    free(a_values);
    free(b_values);
    free(got);
    view_destroy(&out);
    view_destroy(&a);
    view_destroy(&b);
}

static void every_op_on_every_type_at_its_extremes(void **state)
{
    (void)state;
    rng random = {1};
    const shape column = {2, {small_cases_only() ? 6 : 150, 1}};
    const shape row = {1, {small_cases_only() ? 20 : 152}};
    for (kiln_type type = KILN_U8; type <= KILN_F64; type++)
        for (kiln_elementwise_op op = KILN_OP_MAX; op <= KILN_OP_DIV && type_is_tested(type); op++)
            check(&random, type, op, column, row, (layout[]){DENSE, DENSE, DENSE});
}

static void every_length_around_a_vector_and_a_group(void **state)
{
    (void)state;
    static const int64_t lengths[] = {0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33, 255, 1023, 1024, 1025, 2049};
    rng random = {1};
    for (size_t i = 0; i < KN_COUNT_OF(lengths); i++) {
        shape line = {1, {lengths[i]}};
        check(&random, KILN_F32, KILN_OP_SUB, line, line, (layout[]){DENSE, DENSE, DENSE});
        check(&random, KILN_F32, KILN_OP_SUB, line, line, (layout[]){SHIFTED, DENSE, SHIFTED});
    }
}

static void no_fast_path_loses_nan(void **state)
{
    (void)state;
    static const shape others[] = {{0, {0}}, {1, {1}}, {1, {24}}, {2, {5, 1}}, {3, {2, 1, 24}}};
    const shape matrix = {2, {5, 24}};
    rng random = {2};
    for (size_t i = 0; i < KN_COUNT_OF(others); i++) {
        for (kiln_elementwise_op op = KILN_OP_MAX; op <= KILN_OP_MIN; op++) {
            check(&random, KILN_F32, op, matrix, others[i], (layout[]){DENSE, DENSE, DENSE});
            check(&random, KILN_F32, op, others[i], matrix, (layout[]){PADDED, SHIFTED, PADDED});
        }
    }
}

static void random_shapes_layouts_types_and_slices(void **state)
{
    (void)state;
    rng random = {3};
    for (int round = 0; round < (small_cases_only() ? 12 : 600); round++) {
        shape full = random_shape(&random);
        const layout layouts[] = {random_layout(&random), random_layout(&random), random_layout(&random)};
        set_slice_elements(round % 3 ? 0 : (uint32_t)rng_between(&random, 100, 900));
        kiln_type type = random_tested_type(&random);
        shape a_shape = random_part_of(&random, full);
        shape b_shape = random_part_of(&random, full);
        check(&random, type, (kiln_elementwise_op)(KILN_OP_MAX + round % 8), a_shape, b_shape, layouts);
    }
    set_slice_elements(0);
}

static void tensors_of_many_tiles(void **state)
{
    (void)state;
    skip_if_small();
    static const shape wholes[] = {{2, {30011, 3}}, {2, {1001, 100}}, {2, {31, 2100}}, {3, {70, 9, 130}}, {1, {70001}}};
    rng random = {6};
    for (size_t i = 0; i < 6 * KN_COUNT_OF(wholes); i++) {
        shape whole = wholes[i / 6];
        shape part = i % 2 ? whole : random_part_of(&random, whole);
        const layout layouts[] = {i % 6 < 4 ? DENSE : SCATTERED, random_layout(&random), random_layout(&random)};
        check(&random, random_tested_type(&random), KILN_OP_SUB, whole, part, layouts);
    }
}

static void transposed_inputs_around_the_width_of_a_strip(void **state)
{
    (void)state;
    static const int64_t widths[] = {31, 32, 33, 47, 50};
    for (size_t i = 0; i < 2 * KN_COUNT_OF(widths); i++) {
        const int64_t extents[] = {5, i % 2 ? 3 : 1, widths[i / 2]};
        size_t count = (size_t)(extents[0] * extents[1] * extents[2]);
        float *values = test_alloc(count, sizeof *values);
        for (size_t at = 0; at < count; at++)
            values[at] = (float)at;
        kiln_tensor a;
        assert_ok(kiln_tensor_create(context, &a, KILN_F32, 3, extents, values));
        kiln_tensor b;
        assert_ok(kiln_tensor_create(context, &b, KILN_F32, 3, extents, values));
        memcpy(b.strides, (int64_t[]){1, extents[0], extents[0] * extents[1]}, sizeof extents);
        /* In place, an element that two strips shared would be subtracted from twice. */
        assert_ok(kiln_elementwise(queue, &a, &a, &b, KILN_OP_SUB));
        assert_ok(kiln_read(queue, values, a.buffer, 0, count * sizeof *values));
        for (int64_t at = 0; at < (int64_t)count; at++) {
            int64_t row = at / extents[2];
            int64_t in_b = row / extents[1] + row % extents[1] * b.strides[1] + at % extents[2] * b.strides[2];
            require(values[at] == (float)(at - in_b), "case %zu, element %d is %g", i, (int)at, (double)values[at]);
        }
        kiln_buffer_destroy(&a.buffer);
        kiln_buffer_destroy(&b.buffer);
        free(values);
    }
}

static void outputs_large_enough_to_stream(void **state)
{
    (void)state;
    skip_if_small();
    rng random = {4};
    const shape matrix = {2, {2051, 1031}};
    check(&random, KILN_F32, KILN_OP_MAX, matrix, (shape){1, {1031}}, (layout[]){SHIFTED, DENSE, SHIFTED});
    check(&random, KILN_F32, KILN_OP_ADD, (shape){2, {700001, 3}}, (shape){1, {3}}, (layout[]){DENSE, DENSE, DENSE});
    if (is_own_variant())
        check(&random, KILN_U8, KILN_OP_MIN, (shape){1, {(1 << 23) + 5}}, (shape){0, {0}},
              (layout[]){SHIFTED, DENSE, DENSE});
}

static void output_may_be_an_input_or_lie_between_its_elements(void **state)
{
    (void)state;
    kiln_tensor pairs;
    assert_ok(kiln_tensor_create(context, &pairs, KILN_F32, 2, (int64_t[]){3, 2}, (float[]){1, 7, -2, 9, 30, 3}));
    kiln_tensor left = pairs;
    left.shape[1] = 1;
    kiln_tensor right = left;
    right.offset = 1;
    assert_ok(kiln_elementwise(queue, &left, &left, &right, KILN_OP_SUB));
    float got[6];
    assert_ok(kiln_read(queue, got, pairs.buffer, 0, sizeof got));
    require_close(got, (double[]){-6, 7, -11, 9, 27, 3}, 6, 0, 0, "pairs");
}

static kiln_quantized random_quantized(view *made, void **values, rng *random, shape of, bool is_input)
{
    static const kiln_type types[] = {KILN_U8, KILN_I8, KILN_I16};
    kiln_type type = types[rng_between(random, 0, 2)];
    *values = is_input ? random_values(random, type, shape_count(of), type == KILN_I16 ? 900 : 130, true) : NULL;
    *made = view_create(type, of, random_layout(random), random, *values);
    int64_t least = type == KILN_I8 ? -128 : 0;
    return (kiln_quantized){made->tensor, (float)exp2(rng_uniform(random, -3, 0)),
                            (int32_t)(type == KILN_I16 ? 0 : rng_between(random, least, least + 255))};
}

static void quantized_results_are_the_nearest_step(void **state)
{
    (void)state;
    rng random = {7};
    for (int round = 0; round < (small_cases_only() ? 6 : 120); round++) {
        shape shapes[3] = {random_shape(&random)};
        shapes[1] = shapes[0];
        shapes[2] = random_part_of(&random, shapes[0]);
        view views[3];
        void *values[3];
        kiln_quantized all[3];
        for (int i = 0; i < 3; i++)
            all[i] = random_quantized(&views[i], &values[i], &random, shapes[i], i > 0);
        kiln_elementwise_op op = round % 2 ? KILN_OP_MAX : KILN_OP_MIN;
        assert_ok(kiln_elementwise_quantized(queue, &all[0], &all[1], &all[2], op));
        values[0] = view_read(&views[0]);
        for (int i = 0; i < 3; i++)
            all[i].tensor = dense_tensor(all[i].tensor.type, shapes[i]);
        for (size_t i = 0; i < views[0].count; i++) {
            kn_expected steps = kn_quantized_reference(&all[0], i, &all[1], values[1], &all[2], values[2], op);
            /* These scales round in float, and within that rounding of a tie either step will do. */
            double slack = 4 * (double)FLT_EPSILON * (fabs(steps.value) + 256);
            double got = kn_number_at(all[0].tensor.type, values[0], i);
            require(fabs(got - steps.value) <= steps.bound + slack, "round %d, element %zu is %g for %.9g", round, i,
                    got, steps.value);
        }
        for (int i = 0; i < 3; i++) {
            free(values[i]);
            view_destroy(&views[i]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_op_on_every_type_at_its_extremes),
        cmocka_unit_test(every_length_around_a_vector_and_a_group),
        cmocka_unit_test(no_fast_path_loses_nan),
        cmocka_unit_test(random_shapes_layouts_types_and_slices),
        cmocka_unit_test(tensors_of_many_tiles),
        cmocka_unit_test(transposed_inputs_around_the_width_of_a_strip),
        cmocka_unit_test(outputs_large_enough_to_stream),
        cmocka_unit_test(output_may_be_an_input_or_lie_between_its_elements),
        cmocka_unit_test(quantized_results_are_the_nearest_step),
    };
    return RUN_FOR_EACH_GROUP_SIZE(tests);
}
