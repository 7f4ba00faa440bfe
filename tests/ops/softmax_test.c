#include "reference/softmax.h"

#include <float.h>

enum {
    IN_PLACE = LAYOUT_COUNT /* as the output's layout */
};

/* Gives the result, for the caller to free. */
static float *check_values(rng *random, const float *values, shape of, int axis, unsigned flags, layout in_layout,
                           int out_layout)
{
    view in = view_create(KILN_F32, of, in_layout, random, values);
    /* NaN is a right answer, so the output starts as a number. */
    float *stale = random_floats(random, in.count, 100, false);
    view out = out_layout == IN_PLACE ? in : view_create(KILN_F32, of, (layout)out_layout, random, stale);
    assert_ok(kiln_softmax(queue, &out.tensor, &in.tensor, axis, flags));

    float *got = view_read(&out);
    double *expected = test_alloc(out.count, sizeof *expected);
    reference_softmax(expected, values, of, axis < 0 ? axis + of.rank : axis, flags != 0);
    char description[600];
    snprintf(description, sizeof description, "axis %d; out: %s; in: %s", axis, out.description, in.description);
    require_close(got, expected, out.count, 1e-5, 1e-37, description);
    free(stale);
    free(expected);
    view_destroy(&in);
    if (out_layout != IN_PLACE)
        view_destroy(&out);
    return got;
}

static void check_random(rng *random, shape of, int axis, layout in_layout, int out_layout)
{
    float *values = random_floats(random, shape_count(of), rng_between(random, 0, 1) ? 50 : 2, false);
    free(check_values(random, values, of, axis, 0, in_layout, out_layout));
    free(values);
}

static void every_row_length_around_a_vector_and_a_tile(void **state)
{
    (void)state;
    static const int64_t lengths[] = {0,  1,  2,   3,   4,   7,    8,    10,   16,   17,   31,   32,
                                      33, 64, 100, 256, 257, 1000, 1028, 4095, 4096, 4097, 4100, 12289};
    rng random = {1};
    for (size_t i = 0; i < KN_COUNT_OF(lengths); i += small_cases_only() ? 3 : 1) {
        shape rows = {2, {lengths[i] < 20 && !small_cases_only() ? 301 : 3, lengths[i]}};
        check_random(&random, rows, -1, DENSE, DENSE);
        check_random(&random, rows, 1, SHIFTED, IN_PLACE);
    }
}

static void random_shapes_axes_layouts_and_slices(void **state)
{
    (void)state;
    rng random = {2};
    for (int round = 0; round < (small_cases_only() ? 6 : 200); round++) {
        shape of = {.rank = (int)rng_between(&random, 1, 5)};
        for (int axis = 0; axis < of.rank; axis++)
            of.extents[axis] = rng_between(&random, 1, of.rank > 2 ? 5 : 36);
        set_slice_elements(round % 3 ? 0 : (uint32_t)rng_between(&random, 20, 300));
        int axis = (int)rng_between(&random, -of.rank, of.rank - 1);
        layout in_layout = (layout)rng_between(&random, 0, LAYOUT_COUNT - 1);
        check_random(&random, of, axis, in_layout, (int)rng_between(&random, 0, IN_PLACE));
    }
    set_slice_elements(0);
}

static void large_tensors_and_very_long_rows(void **state)
{
    (void)state;
    skip_if_small();
    rng random = {3};
    check_random(&random, (shape){2, {2100, 1001}}, 1, DENSE, DENSE);
    check_random(&random, (shape){2, {131100, 16}}, 1, DENSE, SHIFTED);
    check_random(&random, (shape){2, {5003, 37}}, 0, PADDED, DENSE);
    check_random(&random, (shape){1, {5000004}}, 0, DENSE, IN_PLACE);
}

static void special_values_in_short_and_long_rows(void **state)
{
    (void)state;
    enum {
        ONLY_MASKED,
        MASKED_THEN_ZERO,
        HAS_NAN,
        MASKED_AND_NAN,
        HAS_INFINITY,
        HUGE_SPREAD,
        ROWS
    };
    static const size_t lengths[] = {5, 4500, 16, 4096};
    rng random = {4};
    for (size_t i = 0; i < (small_cases_only() ? 1 : KN_COUNT_OF(lengths)); i++) {
        size_t length = lengths[i];
        float *values = random_floats(&random, ROWS * length, 5, false);
        for (size_t j = 0; j < length; j++)
            values[ONLY_MASKED * length + j] = values[MASKED_THEN_ZERO * length + j] =
                values[MASKED_AND_NAN * length + j] = -INFINITY;
        values[MASKED_THEN_ZERO * length + length - 1] = 0;
        values[HAS_NAN * length + length - 1] = NAN;
        values[MASKED_AND_NAN * length + 1] = NAN;
        values[HAS_INFINITY * length + 2] = INFINITY;
        values[HUGE_SPREAD * length] = -FLT_MAX;
        values[HUGE_SPREAD * length + length - 1] = FLT_MAX;
        for (unsigned flags = 0; flags <= KILN_SOFTMAX_MASKED_ROWS_ZERO; flags++)
            free(check_values(&random, values, (shape){2, {ROWS, (int64_t)length}}, 1, flags, DENSE, DENSE));
        free(values);
    }
}

static void transposed_input_follows_its_strides(void **state)
{
    (void)state;
    kiln_tensor in;
    kiln_tensor out;
    assert_ok(kiln_tensor_create(context, &in, KILN_F32, 2, (int64_t[]){4, 3},
                                 (float[]){1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}));
    assert_ok(kiln_tensor_create(context, &out, KILN_F32, 2, (int64_t[]){4, 3}, NULL));
    in.strides[0] = 1;
    in.strides[1] = 4;
    assert_ok(kiln_softmax(queue, &out, &in, -1, 0));
    float row[3];
    assert_ok(kiln_read(queue, row, out.buffer, 0, sizeof row));
    require_close(row, (double[]){.000329, .01798, .98169}, 3, 0, 1e-6, "row 0");
}

static void slicing_changes_no_bit(void **state)
{
    (void)state;
    rng random = {5};
    const shape of = {2, {9, 70}};
    float *values = random_floats(&random, shape_count(of), 9, false);
    float *whole = check_values(&random, values, of, 1, 0, DENSE, DENSE);
    set_slice_elements(150);
    float *sliced = check_values(&random, values, of, 1, 0, DENSE, DENSE);
    set_slice_elements(0);
    assert_memory_equal(whole, sliced, shape_count(of) * sizeof *whole);
    free(values);
    free(whole);
    free(sliced);
}

static void bad_axes_shapes_and_overlaps_are_refused(void **state)
{
    (void)state;
    kiln_tensor in;
    assert_ok(kiln_tensor_create(context, &in, KILN_F32, 2, (int64_t[]){64, 10}, NULL));
    assert_fails(kiln_softmax(queue, &in, &in, 3, 0), KILN_ERR_INVALID_ARGUMENT,
                 "softmax: axis 3 is out of range for shape [64, 10]");
    assert_fails(kiln_softmax(queue, &in, &in, -3, 0), KILN_ERR_INVALID_ARGUMENT, "axis -3");
    assert_fails(kiln_softmax(queue, &in, &in, 0, 8), KILN_ERR_INVALID_ARGUMENT, "flags");
    kiln_tensor later = in;
    later.shape[0] = 63;
    later.offset = 10;
    assert_fails(kiln_softmax(queue, &later, &in, 1, 0), KILN_ERR_INVALID_ARGUMENT,
                 "out has shape [63, 10], but in has [64, 10]");
    in.shape[0] = 63;
    assert_fails(kiln_softmax(queue, &later, &in, 1, 0), KILN_ERR_INVALID_ARGUMENT, "overlaps in");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_length_around_a_vector_and_a_tile),
        cmocka_unit_test(random_shapes_axes_layouts_and_slices),
        cmocka_unit_test(large_tensors_and_very_long_rows),
        cmocka_unit_test(special_values_in_short_and_long_rows),
        cmocka_unit_test(transposed_input_follows_its_strides),
        cmocka_unit_test(slicing_changes_no_bit),
        cmocka_unit_test(bad_axes_shapes_and_overlaps_are_refused),
    };
    return RUN_FOR_EACH_VARIANT(tests);
}
