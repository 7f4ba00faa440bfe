/* Softmax and its gradient, against their reference. */
#include "support/numbers.h"
#include "support/views.h"

#include "ops/softmax/reference.h"

#include <float.h>

enum {
    OVER_IN = LAYOUT_COUNT, /* As the output's layout, these two mean that it overwrites that input. */
    OVER_DY,
    ALL_FLAGS = KILN_SOFTMAX_LOG | KILN_SOFTMAX_MASKED_ROWS_ZERO
};

#define MASK (-(double)INFINITY)

typedef struct trial {
    kiln_type type;
    shape of;
    int axis;
    unsigned flags;
    bool gradient;
    layout in;
    layout dy;
    int out;
} trial;

static rng seed = {1};

/* Rounds the inputs to the trial's type. Gives the result, for the caller to free. */
static double *check_values(const trial *with, const double *in, const double *dy)
{
    size_t count = shape_count(with->of);
    void *values[] = {values_from(with->type, in, count), values_from(with->type, with->gradient ? dy : in, count)};
    view inputs[] = {view_create(with->type, with->of, with->in, &seed, values[0]), {.count = 0}};
    if (with->gradient)
        inputs[1] = view_create(with->type, with->of, with->dy, &seed, values[1]);
    /* NaN is a right answer, so the output starts as a number. */
    void *stale = memset(test_alloc(count, sizeof(double)), 0x55, count * sizeof(double));
    view out = with->out >= OVER_IN ? inputs[with->out - OVER_IN]
                                    : view_create(with->type, with->of, (layout)with->out, &seed, stale);
    if (with->gradient)
        assert_ok(
            kiln_softmax_gradient(queue, &out.tensor, &inputs[0].tensor, &inputs[1].tensor, with->axis, with->flags));
    else
        assert_ok(kiln_softmax(queue, &out.tensor, &inputs[0].tensor, with->axis, with->flags));

    void *results = view_read(&out);
    double *got = numbers_from(with->type, results, count);
    const kiln_tensor dense = dense_tensor(with->type, with->of);
    kn_expected *expected = test_alloc(count, sizeof *expected);
    kn_softmax_reference(expected, &dense, values[0], with->gradient ? values[1] : NULL,
                         with->axis + (with->axis < 0 ? with->of.rank : 0), with->flags);
    for (size_t i = 0; i < count; i++)
        require(kn_is_close(with->type, got[i], expected[i]),
                "%s element %zu is %.17g, not %.17g (axis %d, flags %u; out: %s; in: %s; dy: %s)",
                kiln_type_name(with->type), i, got[i], expected[i].value, with->axis, with->flags, out.description,
                inputs[0].description, inputs[1].description);
    for (int i = 0; i < 2; i++) {
        free(values[i]);
        view_destroy(&inputs[i]);
    }
    if (with->out < OVER_IN)
        view_destroy(&out);
    free(stale);
    free(results);
    free(expected);
    return got;
}

/* With `specials`, about that many are NaN or infinite, and then half the time a run of them is masked. */
static double *random_numbers(size_t count, double least, double most, int specials)
{
    double *numbers = test_alloc(count, sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = rng_uniform(&seed, least, most);
    for (int i = 0; count > 0 && i < specials; i++)
        numbers[rng_next(&seed) % count] = (double[]){(double)NAN, -MASK, MASK, MASK}[rng_next(&seed) % 4];
    if (count > 0 && specials > 0 && rng_next(&seed) % 2)
        for (size_t i = rng_next(&seed) % count, end = i + rng_next(&seed) % count / 2; i < KN_MIN(end, count); i++)
            numbers[i] = MASK;
    return numbers;
}

static double *random_input(const trial *with, int specials)
{
    size_t count = shape_count(with->of);
    if (with->gradient)
        return with->flags & KILN_SOFTMAX_LOG ? random_numbers(count, -20, 0, specials)
                                              : random_numbers(count, 0, 1, specials);
    double spread = (double[]){2, 50, with->type == KILN_F64 ? 400 : 10}[rng_next(&seed) % 3];
    return random_numbers(count, -spread, spread, specials);
}

static void check_random(const trial *with, int specials)
{
    double *in = random_input(with, specials);
    double *dy = random_numbers(shape_count(with->of), -2, 3, specials / 2);
    free(check_values(with, in, dy));
    free(in);
    free(dy);
}

/* Any type, op and flags that this variant tests. */
static trial random_trial(shape of, int axis)
{
    trial with = {.of = of,
                  .axis = axis,
                  .flags = (unsigned)rng_between(&seed, 0, ALL_FLAGS),
                  .gradient = rng_next(&seed) % 3 == 0};
    do
        with.type = (kiln_type)rng_between(&seed, KILN_F16, KILN_F64);
    while (!type_is_tested(with.type));
    return with;
}

static void every_length_around_a_vector_a_tile_and_a_stage(void **state)
{
    (void)state;
    static const int64_t lengths[] = {1,   2,   3,   4,   5,   7,    8,    10,   16,   17,   31,   33,    64,
                                      100, 256, 257, 512, 513, 1000, 1028, 4095, 4096, 4097, 4100, 16384, 16385};
    for (size_t i = 0; i < (small_cases_only() ? 18 : KN_COUNT_OF(lengths)); i += small_cases_only() ? 5 : 1) {
        for (int round = 0; round < (small_cases_only() ? 2 : 4); round++) {
            trial with = random_trial((shape){2, {lengths[i] < 300 && !small_cases_only() ? 301 : 3, lengths[i]}}, -1);
            with.in = round % 2 ? SHIFTED : DENSE;
            with.out = round % 2 ? OVER_IN : DENSE;
            check_random(&with, 0);
        }
    }
}

static void rows_side_by_side_and_in_segments(void **state)
{
    (void)state;
    static const shape shapes[] = {{3, {2, 5, 3}},      {3, {1, 200, 3}},   {3, {1, 15, 35}},
                                   {3, {1, 1100, 1}},   {3, {1, 300, 3}},   {3, {2, 40, 1100}},
                                   {3, {1, 300, 1030}}, {3, {1, 9000, 17}}, {3, {2, 30000, 5}}};
    for (size_t i = 0; i < (small_cases_only() ? 5 : 2 * KN_COUNT_OF(shapes)); i++) {
        trial with = random_trial(shapes[i % KN_COUNT_OF(shapes)], 1);
        with.out = i % 2 ? OVER_IN : SHIFTED;
        check_random(&with, 0);
    }
}

/* Small, long or wide, so that each way of sharing out the rows is reached. */
static shape shape_around(int axis, int rank)
{
    static const int64_t mosts[] = {4, 20, 70, 600, 3000, 40000};
    shape of = {.rank = rank};
    int64_t room = small_cases_only() ? 500 : 150000;
    for (int i = 0; i < rank; i++) {
        int64_t most = mosts[rng_next(&seed) % (i < 2 ? KN_COUNT_OF(mosts) : 2)];
        room /= of.extents[(axis + i) % rank] = rng_between(&seed, 1, KN_MIN(most, room));
    }
    return of;
}

static void random_shapes_types_layouts_and_special_values(void **state)
{
    (void)state;
    for (int round = 0; round < (small_cases_only() ? 10 : is_own_variant() ? 300 : 100); round++) {
        int rank = (int)rng_between(&seed, 1, round % 8 ? 3 : KILN_MAX_RANK);
        int axis = (int)rng_between(&seed, 0, rank - 1);
        trial with = random_trial(shape_around(axis, rank), axis - (rng_next(&seed) % 2 ? rank : 0));
        int64_t last_layout = round % 2 ? SCATTERED : SHIFTED;
        with.in = (layout)rng_between(&seed, DENSE, last_layout);
        with.dy = (layout)rng_between(&seed, DENSE, last_layout);
        with.out = (int)(round % 5 ? rng_between(&seed, DENSE, last_layout)
                                   : rng_between(&seed, OVER_IN, OVER_IN + with.gradient));
        set_slice_elements(round % 3 ? 0 : (uint32_t)(shape_count(with.of) / (size_t)rng_between(&seed, 2, 9) + 1));
        check_random(&with, rng_next(&seed) % 3 ? 0 : (int)rng_between(&seed, 1, 4));
    }
    set_slice_elements(0);
}

static void outputs_large_enough_to_stream(void **state)
{
    (void)state;
    skip_if_small();
    static const shape shapes[] = {
        {3, {2100, 1001, 1}}, {3, {123500, 17, 1}}, {3, {1, 1900, 1111}}, {3, {1, 700001, 3}}};
    for (size_t i = 0; i < KN_COUNT_OF(shapes); i += is_own_variant() ? 1 : KN_COUNT_OF(shapes)) {
        trial with = random_trial(shapes[(i + variant_number()) % KN_COUNT_OF(shapes)], 1);
        with.of.extents[0] *= with.type == KILN_F16 ? 2 : 1;
        with.out = SHIFTED;
        check_random(&with, 0);
    }
}

/* On a ramp the maximum rises at every step. After a peak, each term alone is too small to change the sum. */
static void rounding_does_not_build_up_along_a_row(void **state)
{
    (void)state;
    skip_if_small();
    const shape shapes[] = {
        {2, {512, 1}}, {2, {16000, 1}}, {2, {is_own_variant() ? 2000001 : 200001, 1}}, {2, {20000, 33}}};
    for (size_t i = 0; i < 2 * KN_COUNT_OF(shapes); i++) {
        const trial with = {.type = KILN_F32, .of = shapes[i / 2]};
        double *in = test_alloc(shape_count(with.of), sizeof *in);
        for (size_t j = 0; j < shape_count(with.of); j++)
            in[j] = i % 2 ? 3.0 * (double)j / (double)shape_count(with.of) : j < (size_t)with.of.extents[1] ? 0 : -16.7;
        free(check_values(&with, in, NULL));
        free(in);
    }
}

static void special_values_in_short_and_long_rows_and_columns(void **state)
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
    static const size_t lengths[] = {5, 16, 4096, 20001};
    for (size_t i = 0; i < 2 * (small_cases_only() ? 1 : KN_COUNT_OF(lengths)); i++) {
        size_t length = lengths[i / 2];
        int axis = (int)(i % 2);
        trial with = {.of = {2, {ROWS, ROWS}}, .axis = axis};
        with.of.extents[axis] = (int64_t)length;
        double *in = random_numbers(ROWS * length, -5, 5, 0);
#define AT(row, index) in[axis ? (row)*length + (index) : (size_t)(index)*ROWS + (row)]
        for (size_t j = 0; j < length; j++)
            AT(ONLY_MASKED, j) = AT(MASKED_THEN_ZERO, j) = AT(MASKED_AND_NAN, j) = MASK;
        AT(MASKED_THEN_ZERO, length - 1) = 0;
        AT(HAS_NAN, length - 1) = AT(MASKED_AND_NAN, 1) = (double)NAN;
        AT(HAS_INFINITY, 2) = -MASK;
        for (with.type = KILN_F16; with.type <= KILN_F64; with.type++) {
            AT(HUGE_SPREAD, 0) = with.type == KILN_F16 ? -65504 : with.type == KILN_F32 ? -(double)FLT_MAX : -DBL_MAX;
            AT(HUGE_SPREAD, length - 1) = -AT(HUGE_SPREAD, 0);
            for (with.flags = 0; type_is_tested(with.type) && with.flags <= ALL_FLAGS; with.flags++) {
                double *got = check_values(&with, in, NULL);
                double certain = got[&AT(MASKED_THEN_ZERO, length - 1) - in];
                require(certain == (with.flags & KILN_SOFTMAX_LOG ? 0 : 1), "the one unmasked value gives %.17g",
                        certain);
                free(got);
            }
        }
        free(in);
    }
}

static void log_softmax_is_not_the_log_of_an_underflow(void **state)
{
    (void)state;
    trial with = {.of = {2, {2, 2}}, .axis = 1, .flags = KILN_SOFTMAX_LOG};
    const double in[] = {0, -200, -2000, 0};
    for (with.type = KILN_F16; with.type <= KILN_F64; with.type++) {
        double *got = type_is_tested(with.type) ? check_values(&with, in, NULL) : NULL;
        for (size_t i = 0; got && i < KN_COUNT_OF(in); i++)
            assert_near(got[i], in[i], 0);
        free(got);
    }
}

static void slicing_changes_no_bit(void **state)
{
    (void)state;
    static const shape shapes[] = {{3, {9, 70, 1}},  {3, {3, 600, 1}},    {3, {2, 20, 37}},
                                   {3, {3, 700, 3}}, {3, {1, 1500, 150}}, {3, {3, 70000, 1}}};
    for (size_t i = 0; i < (small_cases_only() ? 1 : 3 * KN_COUNT_OF(shapes)); i++) {
        const trial with = random_trial(shapes[i / 3], 1);
        double *in = random_input(&with, 0);
        double *dy = random_numbers(shape_count(with.of), -1, 1, 0);
        double *whole = check_values(&with, in, dy);
        /* The third trial of each shape has slices that are shorter than a row. */
        set_slice_elements((uint32_t)(with.of.extents[1] * (with.of.extents[2] / 8 + 1) / (i % 3 == 2 ? 50 : 1)));
        double *sliced = check_values(&with, in, dy);
        set_slice_elements(0);
        assert_memory_equal(whole, sliced, shape_count(with.of) * sizeof *whole);
        free(in);
        free(dy);
        free(whole);
        free(sliced);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_length_around_a_vector_a_tile_and_a_stage),
        cmocka_unit_test(rows_side_by_side_and_in_segments),
        cmocka_unit_test(random_shapes_types_layouts_and_special_values),
        cmocka_unit_test(outputs_large_enough_to_stream),
        cmocka_unit_test(rounding_does_not_build_up_along_a_row),
        cmocka_unit_test(special_values_in_short_and_long_rows_and_columns),
        cmocka_unit_test(log_softmax_is_not_the_log_of_an_underflow),
        cmocka_unit_test(slicing_changes_no_bit),
    };
    return RUN_FOR_EACH_GROUP_SIZE(tests);
}
