/* The reductions, against their reference. */
#include "support/numbers.h"
#include "support/programs.h"
#include "support/views.h"

#include "ops/reduce/reference.h"

typedef struct problem {
    kiln_reduction op;
    kiln_type type;
    shape of;
    unsigned axes; /* Each reduced axis has a bit. */
    bool keep_axes;
    bool last_tie;
    layout layout;
} problem;

/* The caller frees the results. */
static void *run(const problem *asked, const view *in, rng *random, size_t *count)
{
    int axes[KILN_MAX_RANK];
    kiln_reduce_params params = {sizeof params, axes, 0, asked->keep_axes, asked->last_tie, {false}};
    for (int axis = asked->of.rank - 1; axis >= 0; axis--)
        if (asked->axes >> axis & 1)
            axes[params.axis_count++] = axis % 2 ? axis : axis - asked->of.rank;
    if (params.axis_count == (size_t)asked->of.rank)
        params = (kiln_reduce_params){sizeof params, NULL, 0, asked->keep_axes, asked->last_tie, {false}};
    kiln_tensor described;
    assert_ok(kiln_reduce_check(NULL, &described, &in->tensor, asked->op, &params));
    shape out_shape = {.rank = described.rank};
    memcpy(out_shape.extents, described.shape, sizeof out_shape.extents);
    view out = view_create(described.type, out_shape, random_layout(random), random, NULL);
    assert_ok(kiln_reduce(queue, &out.tensor, &in->tensor, asked->op, &params));
    void *got = view_read(&out);
    *count = out.count;
    view_destroy(&out);
    return got;
}

/* Frees the values. */
static void check_values(rng *random, problem asked, void *values)
{
    view in = view_create(asked.type, asked.of, asked.layout, random, values);
    size_t count = 0;
    void *got = run(&asked, &in, random, &count);
    const kiln_tensor dense = dense_tensor(asked.type, asked.of);
    bool widens = asked.op >= KILN_REDUCE_ARGMAX || (asked.op == KILN_REDUCE_SUM && !kn_is_float(asked.type));
    for (size_t i = 0; i < count; i++)
        require(kn_element_matches(widens ? KILN_I64 : asked.type, got, i,
                                   kn_reduce_reference(i, &dense, values, asked.axes, asked.op, asked.last_tie)),
                "output %zu of op %d on %s over axes 0x%x is wrong (%s)", i, (int)asked.op, kiln_type_name(asked.type),
                asked.axes, in.description);
    free(got);
    free(values);
    view_destroy(&in);
}

/* Mostly finite values, or every long output would be NaN. A float sum's largest values could overflow in one order and
 * not in another, so they become infinities. */
static void check(rng *random, problem asked)
{
    size_t count = shape_count(asked.of);
    void *values =
        random_values(random, asked.type, count, rng_between(random, 0, 1) ? 3 : 100, rng_between(random, 0, 2) == 0);
    for (size_t i = 0; i < count && asked.op == KILN_REDUCE_SUM && kn_is_float(asked.type); i++) {
        double number = kn_number_at(asked.type, values, i);
        kn_set_number(asked.type, values, i,
                      fabs(number) > 1e30    ? number * (double)INFINITY
                      : fabs(number) < 1e-30 ? 0
                                             : number);
    }
    check_values(random, asked, values);
}

static problem random_problem(rng *random, shape of)
{
    problem asked = {.op = (kiln_reduction)rng_between(random, KILN_REDUCE_MAX, KILN_REDUCE_ARGMIN), .of = of};
    asked.type = random_tested_type(random);
    asked.layout = random_layout(random);
    asked.keep_axes = rng_between(random, 0, 1);
    asked.axes = (unsigned)rng_between(random, 0, (1 << of.rank) - 1);
    if (asked.op >= KILN_REDUCE_ARGMAX) {
        asked.last_tie = rng_between(random, 0, 1);
        int64_t axis = rng_between(random, 0, of.rank);
        asked.axes = axis == of.rank ? (1u << of.rank) - 1 : 1u << axis;
    }
    return asked;
}

static void random_shapes_axes_layouts_types_and_slices(void **state)
{
    (void)state;
    rng random = {1};
    for (int round = 0; round < (small_cases_only() ? 30 : 1500); round++) {
        set_slice_elements(round % 5 ? 0 : (uint32_t)rng_between(&random, 300, 2000));
        check(&random, random_problem(&random, random_shape(&random)));
    }
    set_slice_elements(0);
}

static void outputs_of_many_parts(void **state)
{
    (void)state;
    static const shape large[] = {{1, {200003}},    {2, {70001, 3}}, {2, {3, 70004}},
                                  {2, {1500, 132}}, {2, {40, 4500}}, {3, {300, 16, 49}}};
    static const shape small[] = {{1, {5000}}, {2, {300, 12}}};
    rng random = {2};
    for (size_t round = 0; round < (small_cases_only() ? 8 : 150); round++)
        check(&random, random_problem(&random, small_cases_only() ? small[round % KN_COUNT_OF(small)]
                                                                  : large[round % KN_COUNT_OF(large)]));
}

static void narrow_rows_are_joined_and_the_rest_kept(void **state)
{
    (void)state;
    skip_if_small();
    static const shape shapes[] = {{2, {344064, 3}}, {2, {344064 + 335, 3}}, {2, {20011, 67}}};
    rng random = {8};
    for (unsigned i = 0; i < 5 * KN_COUNT_OF(shapes); i++) {
        kiln_reduction op = KILN_REDUCE_MAX + i % 5;
        check(&random, (problem){op, random_tested_type(&random), shapes[i / 5], 1, false,
                                 op >= KILN_REDUCE_ARGMAX && i % 2, i % 3 ? DENSE : SHIFTED});
    }
}

static void *constant(kiln_type type, size_t count, double number)
{
    void *values = test_alloc(count, kiln_type_size(type));
    for (size_t i = 0; i < count; i++)
        kn_set_number(type, values, i, number);
    return values;
}

/* Equal terms round the same way each time, so a plain running sum of these is out by percents. */
static void a_long_sum_keeps_its_accuracy(void **state)
{
    (void)state;
    skip_if_small();
    rng random = {3};
    const shape tall = {2, {1 << 18, 16}};
    for (unsigned axes = 1; axes <= 3; axes += 2)
        check_values(&random, (problem){KILN_REDUCE_SUM, KILN_F32, tall, axes, false, false, DENSE},
                     constant(KILN_F32, shape_count(tall), 0.1));
}

static void ties_hold_at_the_very_ends_of_a_type(void **state)
{
    (void)state;
    static const double numbers[] = {-(double)INFINITY, (double)INFINITY, (double)NAN};
    rng random = {4};
    const shape matrix = {2, {13, 70}};
    for (kiln_type type = KILN_U8; type <= KILN_F64; type++)
        for (unsigned i = 0; i < (small_cases_only() ? 4 : 36) && type_is_tested(type); i++)
            check_values(&random,
                         (problem){KILN_REDUCE_ARGMAX + i % 2, type, matrix, 1 + i / 12, false, i / 2 % 2, DENSE},
                         constant(type, shape_count(matrix), numbers[i / 4 % 3]));
    for (int last = 0; last < 2; last++)
        check_values(&random, (problem){KILN_REDUCE_ARGMAX, KILN_F32, {1, {4}}, 1, false, last, DENSE},
                     values_from(KILN_F32, (double[]){-0.0, 0, -0.0, -1}, 4));
}

static void denormals_are_told_apart_on_any_device(void **state)
{
    (void)state;
    rng random = {5};
    for (kiln_reduction op = KILN_REDUCE_MAX; op <= KILN_REDUCE_ARGMIN; op++)
        if (op != KILN_REDUCE_SUM)
            check_values(&random, (problem){op, KILN_F32, {1, {4}}, 1, false, false, DENSE},
                         values_from(KILN_F32, (double[]){1e-45, 3e-45, -3e-45, 0}, 4));
}

static void an_empty_axis_sums_to_zero_and_no_output_is_no_work(void **state)
{
    (void)state;
    rng random = {6};
    check(&random, (problem){KILN_REDUCE_SUM, KILN_F32, {2, {30, 0}}, 2, false, false, SCATTERED});
    check(&random, (problem){KILN_REDUCE_SUM, KILN_F32, {2, {0, 3}}, 3, true, false, DENSE});
    check(&random, (problem){KILN_REDUCE_MAX, KILN_F32, {2, {0, 3}}, 2, false, false, DENSE});
}

static void slices_change_no_bit_and_scratch_stays_small(void **state)
{
    (void)state;
    skip_if_small();
    rng random = {7};
    const shape cube = {3, {700, 20, 36}};
    float *values = random_floats(&random, shape_count(cube), 1, false);
    view in = view_create(KILN_F32, cube, DENSE, &random, values);
    for (unsigned axes = 1; axes < 8; axes++) {
        const problem asked = {.op = KILN_REDUCE_SUM, .type = KILN_F32, .of = cube, .axes = axes};
        size_t count = 0;
        kiln_queue *shared = queue;
        uint64_t scratch_before = counters_of(context).scratch_bytes;
        assert_ok(kiln_queue_create(context, &queue));
        float *whole = run(&asked, &in, &(rng){axes}, &count);
        assert_true(counters_of(context).scratch_bytes - scratch_before <= in.count * sizeof(float) / 10);
        kiln_queue_destroy(&queue);
        queue = shared;
        set_slice_elements(7001);
        float *sliced = run(&asked, &in, &(rng){axes}, &count);
        set_slice_elements(0);
        assert_memory_equal(whole, sliced, count * sizeof(float));
        free(whole);
        free(sliced);
    }
    free(values);
    view_destroy(&in);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_shapes_axes_layouts_types_and_slices),
        cmocka_unit_test(outputs_of_many_parts),
        cmocka_unit_test(narrow_rows_are_joined_and_the_rest_kept),
        cmocka_unit_test(a_long_sum_keeps_its_accuracy),
        cmocka_unit_test(ties_hold_at_the_very_ends_of_a_type),
        cmocka_unit_test(denormals_are_told_apart_on_any_device),
        cmocka_unit_test(an_empty_axis_sums_to_zero_and_no_output_is_no_work),
        cmocka_unit_test(slices_change_no_bit_and_scratch_stays_small),
    };
    return RUN_FOR_EACH_GROUP_SIZE(tests);
}
