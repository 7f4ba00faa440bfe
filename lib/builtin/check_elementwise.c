/* The self-test of elementwise ops and conversions. */
#include "builtin/checks.h"

typedef struct pairing {
    int64_t a[2];
    int64_t b[2];
    bool transposed; /* b is */
} pairing;

/* With a tail; in whole quads; with a short row, a column and a transpose; and past a cpu item's chunk. */
static const pairing pairings[] = {{{3, 1031}, {3, 1031}, false}, {{19, 260}, {1, 260}, false},
                                   {{701, 3}, {1, 3}, false},     {{13, 131}, {13, 1}, false},
                                   {{67, 71}, {67, 71}, true},    {{1, 66001}, {1, 1}, false}};

static kiln_status make_operands(kn_exam *exam, kn_array *out, kn_array *a, kn_array *b, kiln_type type_of_b)
{
    const pairing *shapes = &pairings[exam->number];
    KILN_TRY(kn_array_random(exam, a, exam->type, 2, shapes->a, -100, 100));
    KILN_TRY(kn_array_random(exam, b, type_of_b, 2, shapes->b, -100, 100));
    kn_exam_describe(exam, "%s with %s%s", kn_shape_of(&a->tensor).text, kn_shape_of(&b->tensor).text,
                     shapes->transposed ? " transposed" : "");
    kn_array_add_specials(exam, a);
    kn_array_add_specials(exam, b);
    if (shapes->transposed) {
        b->tensor.strides[0] = 1;
        b->tensor.strides[1] = shapes->b[0];
    }
    KILN_TRY(kn_array_upload(exam, a));
    KILN_TRY(kn_array_upload(exam, b));
    return kn_array_output(exam, out, exam->type, 2, shapes->a);
}

static size_t partner_of(size_t index, const kn_array *a, const kn_array *b)
{
    return kn_array_place(b, (int64_t)index / a->tensor.shape[1], (int64_t)index % a->tensor.shape[1]);
}

static double float_result(kiln_elementwise_op op, double x, double y)
{
    switch (op) {
    case KILN_OP_MAX:
        return isnan(x) || x > y ? x : y;
    case KILN_OP_MIN:
        return isnan(x) || x < y ? x : y;
    case KILN_OP_FMAX:
        return fmax(x, y);
    case KILN_OP_FMIN:
        return fmin(x, y);
    case KILN_OP_ADD:
        return x + y;
    case KILN_OP_SUB:
        return x - y;
    case KILN_OP_MUL:
        return x * y;
    default:
        return x / y;
    }
}

static uint64_t integer_result(kiln_elementwise_op op, const kn_array *a, size_t i, const kn_array *b, size_t j)
{
    uint64_t x = a->integers[i];
    uint64_t y = b->integers[j];
    switch (op) {
    case KILN_OP_ADD:
        return x + y;
    case KILN_OP_SUB:
        return x - y;
    case KILN_OP_MUL:
        return x * y;
    case KILN_OP_DIV:
        if (y == 0 || kn_is_unsigned(a->tensor.type))
            return y == 0 ? 0 : x / y;
        return y == UINT64_MAX ? 0 - x : (uint64_t)((int64_t)x / (int64_t)y);
    default:
        return (kn_compare_elements(a, i, b, j) > 0) == (op == KILN_OP_MAX || op == KILN_OP_FMAX) ? x : y;
    }
}

static double division_tolerance(kiln_type type, double quotient)
{
    return isnormal(quotient) ? 2.5 * ldexp(2 * kn_roundoff(type), ilogb(quotient)) : 0;
}

static kiln_status check_elementwise(kn_exam *exam)
{
    kiln_elementwise_op op = (kiln_elementwise_op)exam->op;
    kn_array out;
    kn_array a;
    kn_array b;
    KILN_TRY(make_operands(exam, &out, &a, &b, exam->type));
    KILN_TRY(kiln_elementwise(exam->queue, &out.tensor, &a.tensor, &b.tensor, op));
    KILN_TRY(kn_array_download(exam, &out));
    for (size_t i = 0; i < out.count; i++) {
        size_t j = partner_of(i, &a, &b);
        if (kn_is_float(exam->type)) {
            double result = float_result(op, a.numbers[i], b.numbers[j]);
            kn_expect_number(exam, "element", &out, i, result,
                             op == KILN_OP_DIV ? division_tolerance(exam->type, result) : 0);
        } else {
            kn_expect_integer(exam, "element", &out, i, integer_result(op, &a, i, &b, j));
        }
    }
    return KILN_OK;
}

const kn_cases kn_elementwise_cases = {check_elementwise, KN_COUNT_OF(pairings)};

/* One more than the greatest integer of the type. */
static double integer_limit(kiln_type type)
{
    return ldexp(1, 8 * (int)kiln_type_size(type) - !kn_is_unsigned(type));
}

static double least_integer(kiln_type type)
{
    return kn_is_unsigned(type) ? 0 : -integer_limit(type);
}

/* Whatever the type, the values span about so much. The scales are sums of few powers of two, so that only the last
 * division rounds. */
static kiln_quantized quantize(const kn_array *array, double span, int32_t zero_point)
{
    kiln_type type = array->tensor.type;
    return (kiln_quantized){array->tensor, (float)ldexp(span, -8 * (int)kiln_type_size(type)),
                            type == KILN_I16 ? 0 : zero_point + (type == KILN_U8 ? 128 : 0)};
}

static kiln_status check_quantized(kn_exam *exam)
{
    static const kiln_type types[] = {KILN_U8, KILN_I8, KILN_I16};
    kn_array out;
    kn_array a;
    kn_array b;
    KILN_TRY(make_operands(exam, &out, &a, &b, types[exam->number % KN_COUNT_OF(types)]));
    const kiln_quantized result = quantize(&out, 7, -5);
    const kiln_quantized left = quantize(&a, 8, 3);
    const kiln_quantized right = quantize(&b, 6, 11);
    KILN_TRY(kiln_elementwise_quantized(exam->queue, &result, &left, &right, (kiln_elementwise_op)exam->op));
    KILN_TRY(kn_array_download(exam, &out));
    for (size_t i = 0; i < out.count; i++) {
        double x = (double)left.scale * (a.numbers[i] - left.zero_point);
        double y = (double)right.scale * (b.numbers[partner_of(i, &a, &b)] - right.zero_point);
        double steps = float_result((kiln_elementwise_op)exam->op, x, y) / (double)result.scale + result.zero_point;
        steps = fmin(fmax(steps, least_integer(exam->type)), integer_limit(exam->type) - 1);
        kn_expect(exam, "element", i, out.numbers[i], steps, 0.5);
    }
    return KILN_OK;
}

const kn_cases kn_quantized_cases = {check_quantized, KN_COUNT_OF(pairings)};

static uint64_t saturate(kiln_type type, double number)
{
    if (isnan(number))
        return 0;
    if (number >= integer_limit(type))
        return 2 * (uint64_t)(integer_limit(type) / 2) - 1;
    return number < 0 ? (uint64_t)(int64_t)fmax(number, least_integer(type)) : (uint64_t)number;
}

/* An integer that no double holds would round twice on its way to a narrower float. */
static double convertible(const kn_array *in, size_t index, kiln_type to)
{
    if (kn_is_float(in->tensor.type) || to != KILN_F32)
        return in->numbers[index];
    uint64_t integer = in->integers[index];
    return kn_is_unsigned(in->tensor.type) ? (double)(float)integer : (double)(float)(int64_t)integer;
}

/* From each type, once dense and once transposed. */
static kiln_status check_convert(kn_exam *exam)
{
    const int64_t shape[] = {67, 71};
    kiln_type from = (kiln_type)(KILN_U8 + exam->number / 2);
    bool transposed = exam->number % 2;
    if (from == KILN_F64 && !kn_device_of(exam->queue)->has_double)
        return KILN_OK;
    kn_array in;
    kn_array out;
    KILN_TRY(kn_array_random(exam, &in, from, 2, shape, -2, 2));
    kn_exam_describe(exam, "%s%s from %s", kn_shape_of(&in.tensor).text, transposed ? " transposed" : "",
                     kiln_type_name(from));
    /* From fractions to beyond the range of every integer. */
    for (size_t i = 0; i < in.count && kn_is_float(from); i++)
        kn_array_set_number(&in, i, ldexp(in.numbers[i], (int)(i % (i % 2 && from != KILN_F16 ? 67 : 17))));
    kn_array_add_specials(exam, &in);
    if (transposed) {
        in.tensor.strides[0] = 1;
        in.tensor.strides[1] = shape[0];
    }
    KILN_TRY(kn_array_upload(exam, &in));
    KILN_TRY(kn_array_output(exam, &out, exam->type, 2, shape));
    KILN_TRY(kiln_convert(exam->queue, &out.tensor, &in.tensor));
    KILN_TRY(kn_array_download(exam, &out));
    for (size_t i = 0; i < out.count; i++) {
        size_t j = partner_of(i, &out, &in);
        if (kn_is_float(exam->type))
            kn_expect_number(exam, "element", &out, i, convertible(&in, j, exam->type), 0);
        else
            kn_expect_integer(exam, "element", &out, i,
                              kn_is_float(from) ? saturate(exam->type, in.numbers[j]) : in.integers[j]);
    }
    return KILN_OK;
}

const kn_cases kn_convert_cases = {check_convert, (size_t)2 * KILN_F64};
