/* Conversion between every pair of types, against its reference. */
#include "support/numbers.h"
#include "support/views.h"

#include "ops/elementwise/reference.h"

static void check(rng *random, kiln_type to, shape out_shape, kiln_type from, shape in_shape, char *values,
                  const layout layouts[2])
{
    view out = view_create(to, out_shape, layouts[0], random, NULL);
    view in = view_create(from, in_shape, layouts[1], random, values);
    assert_ok(kiln_convert(queue, &out.tensor, &in.tensor));
    char *got = view_read(&out);
    const kiln_tensor source = dense_tensor(from, in_shape);
    for (size_t i = 0; i < out.count; i++) {
        kn_expected expected = kn_convert_reference(&out.tensor, i, &source, values);
        double number = kn_number_at(to, got, i);
        bool keeps_sign = !kn_is_float(to) || isnan(number) || !signbit(number) == !signbit(expected.value);
        require(kn_element_matches(to, got, i, expected) && keeps_sign,
                "%s %.17g, at %zu, gives %s %.17g (out: %s; in: %s)", kiln_type_name(from), expected.value, i,
                kiln_type_name(to), number, out.description, in.description);
    }
    free(got);
    free(values);
    view_destroy(&out);
    view_destroy(&in);
}

static bool device_has(kiln_type type)
{
    return type != KILN_F64 || kiln_context_device(context)->has_double;
}

/* Each end of each type's range, with its neighbours; and ties, and what only a double tells from one. */
static void every_pair_of_types_at_the_ends_of_their_ranges(void **state)
{
    (void)state;
    static const double ends[] = {0.5,   1.5,        127.5,   128,       255.9,  256,      32768,
                                  65519, 65520,      65536,   0x1p31,    0x1p32, 0x1p63,   0x1p64,
                                  2049,  0x1p24 + 1, 0x1p-25, 0x1.8p-24, 1e300,  INFINITY, NAN};
    static const double nudges[] = {1, 1 + 0x1p-40, 1 - 0x1p-40, 1 - 0x1p-24, -1, -1 - 0x1p-40, -1 - 0x1p-23};
    double numbers[KN_COUNT_OF(ends) * KN_COUNT_OF(nudges)];
    for (size_t i = 0; i < KN_COUNT_OF(numbers); i++)
        numbers[i] = ends[i / KN_COUNT_OF(nudges)] * nudges[i % KN_COUNT_OF(nudges)];
    const shape line = {1, {KN_COUNT_OF(numbers)}};
    rng random = {1};
    for (kiln_type to = KILN_U8; to <= KILN_F64; to++)
        for (kiln_type from = KILN_U8; from <= KILN_F64 && type_is_tested(to); from++)
            for (int strided = 0; strided < 2 && device_has(from); strided++)
                check(&random, to, line, from, line, values_from(from, numbers, KN_COUNT_OF(numbers)),
                      (layout[]){DENSE, strided ? SCATTERED : DENSE});
}

static void random_shapes_layouts_and_types(void **state)
{
    (void)state;
    rng random = {2};
    for (int round = 0; round < (small_cases_only() ? 11 : 400); round++) {
        kiln_type from = (kiln_type)(KILN_U8 + round % 11);
        shape whole = random_shape(&random);
        shape part = round % 4 ? whole : random_part_of(&random, whole);
        const layout layouts[] = {random_layout(&random), random_layout(&random)};
        double scale = exp2(rng_uniform(&random, 4, 64));
        kiln_type to = random_tested_type(&random);
        if (device_has(from))
            check(&random, to, whole, from, part, random_values(&random, from, shape_count(part), scale, true),
                  layouts);
    }
}

static void types_of_one_size_convert_in_place(void **state)
{
    (void)state;
    kiln_tensor integers;
    assert_ok(kiln_tensor_create(context, &integers, KILN_I32, 1, (int64_t[]){3}, (int32_t[]){-3, 0, 7}));
    kiln_tensor floats = integers;
    floats.type = KILN_F32;
    assert_ok(kiln_convert(queue, &floats, &integers));
    kiln_tensor other = floats;
    other.type = KILN_I16;
    assert_fails(kiln_convert(queue, &other, &floats), KILN_ERR_INVALID_ARGUMENT, "overlaps in");
    other.shape[0] = 1;
    assert_fails(kiln_convert(queue, &other, &floats), KILN_ERR_INVALID_ARGUMENT,
                 "shape [3] does not broadcast to [1]");
    float got[3];
    assert_ok(kiln_read(queue, got, floats.buffer, 0, sizeof got));
    require_close(got, (double[]){-3, 0, 7}, 3, 0, 0, "the floats");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pair_of_types_at_the_ends_of_their_ranges),
        cmocka_unit_test(random_shapes_layouts_and_types),
        cmocka_unit_test(types_of_one_size_convert_in_place),
    };
    return RUN_FOR_EACH_GROUP_SIZE(tests);
}
