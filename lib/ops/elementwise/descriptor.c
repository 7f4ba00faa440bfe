/* The descriptor of the elementwise ops and of conversion, with their self-test. */
#include "ops/common/op.h"
#include "ops/elementwise/reference.h"

typedef struct pairing {
    int64_t a[2];
    int64_t b[2];
    bool transposes_b;
} pairing;

/* These have a tail, whole quads, a short row, a column, a transpose, and more elements than one chunk. */
static const pairing pairings[] = {{{3, 1031}, {3, 1031}, false}, {{19, 260}, {1, 260}, false},
                                   {{701, 3}, {1, 3}, false},     {{13, 131}, {13, 1}, false},
                                   {{67, 71}, {67, 71}, true},    {{1, 66001}, {1, 1}, false}};

static void make_column_major(kiln_tensor *matrix)
{
    matrix->strides[0] = 1;
    matrix->strides[1] = matrix->shape[0];
}

static kiln_status make_operands(kn_case *test, kn_array *out, kn_array *a, kn_array *b, kiln_type type_of_b)
{
    const pairing *shapes = &pairings[test->index];
    KILN_TRY(kn_array_random(test, a, test->type, 2, shapes->a, -100, 100));
    KILN_TRY(kn_array_random(test, b, type_of_b, 2, shapes->b, -100, 100));
    kn_case_describe(test, "%s with %s%s", kn_shape_of(&a->tensor).text, kn_shape_of(&b->tensor).text,
                     shapes->transposes_b ? " transposed" : "");
    kn_array_add_specials(test, a);
    kn_array_add_specials(test, b);
    if (shapes->transposes_b)
        make_column_major(&b->tensor);
    KILN_TRY(kn_array_upload(test, a));
    KILN_TRY(kn_array_upload(test, b));
    return kn_array_output(test, out, test->type, 2, shapes->a);
}

static kiln_status check_elementwise(kn_case *test)
{
    kiln_elementwise_op op = (kiln_elementwise_op)test->op;
    kn_array out;
    kn_array a;
    kn_array b;
    KILN_TRY(make_operands(test, &out, &a, &b, test->type));
    KILN_TRY(kiln_elementwise(test->queue, &out.tensor, &a.tensor, &b.tensor, op));
    KILN_TRY(kn_array_download(test, &out));
    for (size_t i = 0; i < out.count; i++)
        kn_expect_element(test, "element", &out, i,
                          kn_elementwise_reference(&out.tensor, i, &a.tensor, a.values, &b.tensor, b.values, op));
    return KILN_OK;
}

/* The values cover about `span`, whatever the type. A scale is a sum of few powers of two, so that only the last
 * division rounds. */
static kiln_quantized quantize(const kn_array *array, double span, int32_t zero_point)
{
    kiln_type type = array->tensor.type;
    return (kiln_quantized){array->tensor, (float)ldexp(span, -8 * (int)kiln_type_size(type)),
                            type == KILN_I16 ? 0 : zero_point + (type == KILN_U8 ? 128 : 0)};
}

static kiln_status check_quantized(kn_case *test)
{
    static const kiln_type types[] = {KILN_U8, KILN_I8, KILN_I16};
    kiln_elementwise_op op = (kiln_elementwise_op)test->op;
    kn_array out;
    kn_array a;
    kn_array b;
    KILN_TRY(make_operands(test, &out, &a, &b, types[test->index % KN_COUNT_OF(types)]));
    const kiln_quantized result = quantize(&out, 7, -5);
    const kiln_quantized left = quantize(&a, 8, 3);
    const kiln_quantized right = quantize(&b, 6, 11);
    KILN_TRY(kiln_elementwise_quantized(test->queue, &result, &left, &right, op));
    KILN_TRY(kn_array_download(test, &out));
    for (size_t i = 0; i < out.count; i++) {
        kn_expected steps = kn_quantized_reference(&result, i, &left, a.values, &right, b.values, op);
        kn_expect(test, "element", i, kn_number_at(test->type, out.values, i), steps.value, steps.bound);
    }
    return KILN_OK;
}

/* The cases convert from each type, once dense and once transposed. */
static kiln_status check_convert(kn_case *test)
{
    const int64_t shape[] = {67, 71};
    kiln_type from = (kiln_type)(KILN_U8 + test->index / 2);
    bool transposed = test->index % 2;
    if (from == KILN_F64 && !kn_device_of(test->queue)->has_double)
        return KILN_OK;
    kn_array in;
    kn_array out;
    KILN_TRY(kn_array_random(test, &in, from, 2, shape, -2, 2));
    kn_case_describe(test, "%s%s from %s", kn_shape_of(&in.tensor).text, transposed ? " transposed" : "",
                     kiln_type_name(from));
    /* The floats reach from fractions to beyond the range of every integer. */
    for (size_t i = 0; i < in.count && kn_is_float(from); i++)
        kn_set_number(from, in.values, i,
                      ldexp(kn_number_at(from, in.values, i), (int)(i % (i % 2 && from != KILN_F16 ? 67 : 17))));
    kn_array_add_specials(test, &in);
    if (transposed)
        make_column_major(&in.tensor);
    KILN_TRY(kn_array_upload(test, &in));
    KILN_TRY(kn_array_output(test, &out, test->type, 2, shape));
    KILN_TRY(kiln_convert(test->queue, &out.tensor, &in.tensor));
    KILN_TRY(kn_array_download(test, &out));
    for (size_t i = 0; i < out.count; i++)
        kn_expect_element(test, "element", &out, i, kn_convert_reference(&out.tensor, i, &in.tensor, in.values));
    return KILN_OK;
}

#define QUANTIZED_TYPES (KN_TYPE_BIT(KILN_U8) | KN_TYPE_BIT(KILN_I8) | KN_TYPE_BIT(KILN_I16))

static const kn_selftest_check checks[] = {
    {"max", check_elementwise, KN_COUNT_OF(pairings), KILN_OP_MAX, KN_ALL_TYPES},
    {"min", check_elementwise, KN_COUNT_OF(pairings), KILN_OP_MIN, KN_ALL_TYPES},
    {"fmax", check_elementwise, KN_COUNT_OF(pairings), KILN_OP_FMAX, KN_ALL_TYPES},
    {"fmin", check_elementwise, KN_COUNT_OF(pairings), KILN_OP_FMIN, KN_ALL_TYPES},
    {"add", check_elementwise, KN_COUNT_OF(pairings), KILN_OP_ADD, KN_ALL_TYPES},
    {"sub", check_elementwise, KN_COUNT_OF(pairings), KILN_OP_SUB, KN_ALL_TYPES},
    {"mul", check_elementwise, KN_COUNT_OF(pairings), KILN_OP_MUL, KN_ALL_TYPES},
    {"div", check_elementwise, KN_COUNT_OF(pairings), KILN_OP_DIV, KN_ALL_TYPES},
    {"quantized-max", check_quantized, KN_COUNT_OF(pairings), KILN_OP_MAX, QUANTIZED_TYPES},
    {"quantized-min", check_quantized, KN_COUNT_OF(pairings), KILN_OP_MIN, QUANTIZED_TYPES},
    {"convert", check_convert, (size_t)2 * KN_TYPE_COUNT, 0, KN_ALL_TYPES}};

extern const kn_builtin kn_arithmetic_program;
extern const kn_builtin kn_quantized_program;
extern const kn_builtin kn_convert_program;
static const kn_op_program programs[] = {{.op = "elementwise", .builtin = &kn_arithmetic_program},
                                         {.op = "elementwise_quantized", .builtin = &kn_quantized_program},
                                         {.op = "convert", .builtin = &kn_convert_program, .prefers_double = true}};

const kn_op kn_elementwise_op = {programs, KN_COUNT_OF(programs), checks, KN_COUNT_OF(checks), {0}};
