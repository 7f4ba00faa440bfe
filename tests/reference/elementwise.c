#include "reference/elementwise.h"

#include "ops/common/tensor.h"

shape reference_broadcast(shape a, shape b)
{
    shape out = a.rank > b.rank ? a : b;
    shape other = a.rank > b.rank ? b : a;
    for (int distance = 1; distance <= other.rank; distance++)
        if (out.extents[out.rank - distance] == 1)
            out.extents[out.rank - distance] = other.extents[other.rank - distance];
    return out;
}

size_t reference_broadcast_index(size_t index, shape out, shape in)
{
    size_t place = 0;
    size_t stride = 1;
    for (int distance = 1; distance <= in.rank; distance++) {
        size_t extent = (size_t)in.extents[in.rank - distance];
        size_t out_extent = (size_t)out.extents[out.rank - distance];
        place += (extent == 1 ? 0 : index % out_extent) * stride;
        index /= out_extent;
        stride *= extent;
    }
    return place;
}

/* A double has more than twice the bits of a float, so rounding its result again is right. */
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

void reference_elementwise(void *out, const void *a, const void *b, kiln_type type, kiln_elementwise_op op)
{
    if (kn_is_float(type))
        set_number(type, out, 0, of_floats(number_at(type, a, 0), number_at(type, b, 0), op));
    else
        set_integer(type, out, 0,
                    of_integers(integer_at(type, a, 0), integer_at(type, b, 0), !kn_is_unsigned(type), op));
}

void reference_convert(void *out, kiln_type to, const void *in, kiln_type from)
{
    uint64_t integer = integer_at(from, in, 0);
    if (!kn_is_float(from) && !kn_is_float(to))
        set_integer(to, out, 0, integer);
    else if (!kn_is_float(from) && to == KILN_F32) /* not through a double, which would round twice */
        *(float *)out = kn_is_unsigned(from) ? (float)integer : (float)(int64_t)integer;
    else
        set_number(to, out, 0, number_at(from, in, 0));
}
