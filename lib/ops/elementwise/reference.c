#include "ops/elementwise/reference.h"

size_t kn_broadcast_offset(const kiln_tensor *out, size_t index, const kiln_tensor *in)
{
    size_t offset = 0;
    for (int axis = in->rank - 1; axis >= 0; axis--) {
        size_t extent = (size_t)out->shape[out->rank - in->rank + axis];
        offset += in->shape[axis] == 1 ? 0 : index % extent * (size_t)in->strides[axis];
        index /= extent;
    }
    return offset;
}

/* A double has more than twice the bits of a float, so rounding its result again gives the nearest float. */
static double of_floats(double a, double b, kiln_elementwise_op op)
{
    if ((op == KILN_OP_MAX || op == KILN_OP_MIN) && (isnan(a) || isnan(b)))
        return (double)NAN;
    if (op <= KILN_OP_FMIN)
        return op == KILN_OP_MAX || op == KILN_OP_FMAX ? fmax(a, b) : fmin(a, b);
    return op == KILN_OP_ADD ? a + b : op == KILN_OP_SUB ? a - b : op == KILN_OP_MUL ? a * b : a / b;
}

static uint64_t of_integers(uint64_t a, uint64_t b, bool is_signed, kiln_elementwise_op op)
{
    bool a_is_less = is_signed ? (int64_t)a < (int64_t)b : a < b;
    if (op <= KILN_OP_FMIN)
        return a_is_less == (op == KILN_OP_MIN || op == KILN_OP_FMIN) ? a : b;
    if (op != KILN_OP_DIV)
        return op == KILN_OP_ADD ? a + b : op == KILN_OP_SUB ? a - b : a * b;
    if (b == 0 || !is_signed)
        return b ? a / b : 0;
    uint64_t quotient = kn_magnitude((int64_t)a) / kn_magnitude((int64_t)b);
    return (int64_t)(a ^ b) < 0 ? 0 - quotient : quotient;
}

kn_expected kn_elementwise_reference(const kiln_tensor *out, size_t index, const kiln_tensor *a, const void *a_values,
                                     const kiln_tensor *b, const void *b_values, kiln_elementwise_op op)
{
    kiln_type type = out->type;
    size_t i = kn_broadcast_offset(out, index, a);
    size_t j = kn_broadcast_offset(out, index, b);
    if (!kn_is_float(type))
        return (kn_expected){.integer = of_integers(kn_integer_at(type, a_values, i), kn_integer_at(type, b_values, j),
                                                    !kn_is_unsigned(type), op)};
    double value = of_floats(kn_number_at(type, a_values, i), kn_number_at(type, b_values, j), op);
    /* OpenCL allows a division of floats 2.5 ulp, and wants every other result correctly rounded. */
    bool is_inexact = op == KILN_OP_DIV && type != KILN_F64 && isnormal(value);
    return (kn_expected){.value = value, .bound = is_inexact ? ldexp(2.5 * 0x1p-23, ilogb(value)) : 0};
}

kn_expected kn_convert_reference(const kiln_tensor *out, size_t index, const kiln_tensor *in, const void *values)
{
    size_t i = kn_broadcast_offset(out, index, in);
    kn_expected result = {.value = kn_number_at(in->type, values, i)};
    if (kn_is_float(in->type)) {
        kn_element stored = {0};
        kn_set_number(out->type, &stored, 0, result.value);
        result.integer = kn_integer_at(out->type, &stored, 0);
        return result;
    }
    result.integer = kn_integer_at(in->type, values, i);
    /* Going through a double would round a large integer twice. */
    if (out->type == KILN_F32)
        result.value = (double)(kn_is_unsigned(in->type) ? (float)result.integer : (float)(int64_t)result.integer);
    return result;
}

static double dequantize(const kiln_tensor *out, size_t index, const kiln_quantized *in, const void *values)
{
    double steps = kn_number_at(in->tensor.type, values, kn_broadcast_offset(out, index, &in->tensor));
    return (steps - in->zero_point) * (double)in->scale;
}

kn_expected kn_quantized_reference(const kiln_quantized *out, size_t index, const kiln_quantized *a,
                                   const void *a_values, const kiln_quantized *b, const void *b_values,
                                   kiln_elementwise_op op)
{
    const kiln_tensor *shape = &out->tensor;
    double result = of_floats(dequantize(shape, index, a, a_values), dequantize(shape, index, b, b_values), op);
    double steps = fmax(result / (double)out->scale + out->zero_point, kn_round_to(shape->type, -HUGE_VAL));
    return (kn_expected){.value = fmin(steps, kn_round_to(shape->type, HUGE_VAL)), .bound = 0.5};
}
