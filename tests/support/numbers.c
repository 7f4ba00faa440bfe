#include "support/numbers.h"

#include "ops/common/tensor.h"

#include <float.h>

static double from_half(uint16_t bits)
{
    int exponent = bits >> 10 & 31;
    int fraction = bits & 1023;
    double magnitude = exponent == 31 ? (double)(fraction ? NAN : INFINITY)
                                      : ldexp(exponent ? fraction + 1024 : fraction, KN_MAX(exponent, 1) - 25);
    return bits >> 15 ? -magnitude : magnitude;
}

static uint16_t to_half(double number)
{
    double magnitude = fabs(number);
    int bits = isnan(number) ? 0x7e00 : 0x7c00;
    if (magnitude < 65520) {
        int exponent = magnitude < 0x1p-14 ? -14 : ilogb(magnitude);
        bits = ((exponent + 14) << 10) + (int)nearbyint(ldexp(magnitude, 10 - exponent));
    }
    return (uint16_t)(bits | (signbit(number) ? 0x8000 : 0));
}

static uint64_t bits_at(const void *values, size_t index, size_t size)
{
    return size == 1   ? ((const uint8_t *)values)[index]
           : size == 2 ? ((const uint16_t *)values)[index]
           : size == 4 ? ((const uint32_t *)values)[index]
                       : ((const uint64_t *)values)[index];
}

uint64_t integer_at(kiln_type type, const void *values, size_t index)
{
    size_t size = kiln_type_size(type);
    uint64_t sign = kn_is_unsigned(type) || size == 0 ? 0 : UINT64_C(1) << (8 * size - 1);
    return (bits_at(values, index, size) ^ sign) - sign;
}

void set_integer(kiln_type type, void *values, size_t index, uint64_t bits)
{
    kn_store_little((char *)values + index * kiln_type_size(type), (unsigned)kiln_type_size(type), bits);
}

double number_at(kiln_type type, const void *values, size_t index)
{
    if (type == KILN_F16)
        return from_half(((const uint16_t *)values)[index]);
    if (kn_is_float(type))
        return type == KILN_F32 ? (double)((const float *)values)[index] : ((const double *)values)[index];
    uint64_t bits = integer_at(type, values, index);
    return kn_is_unsigned(type) ? (double)bits : (double)(int64_t)bits;
}

static uint64_t largest_integer(kiln_type type)
{
    return UINT64_MAX >> (64 - 8 * KN_MAX(kiln_type_size(type), 1) + !kn_is_unsigned(type));
}

void set_number(kiln_type type, void *values, size_t index, double number)
{
    uint64_t most = largest_integer(type);
    double least = kn_is_unsigned(type) ? 0 : -(double)most - 1;
    if (type == KILN_F16)
        ((uint16_t *)values)[index] = to_half(number);
    else if (type == KILN_F32)
        ((float *)values)[index] = (float)number;
    else if (type == KILN_F64)
        ((double *)values)[index] = number;
    else if (isnan(number) || number >= (double)most)
        set_integer(type, values, index, isnan(number) ? 0 : most);
    else
        set_integer(type, values, index, number < 0 ? (uint64_t)(int64_t)fmax(number, least) : (uint64_t)number);
}

void *values_from(kiln_type type, const double *numbers, size_t count)
{
    void *values = test_alloc(count, kiln_type_size(type));
    for (size_t i = 0; i < count; i++)
        set_number(type, values, i, numbers[i]);
    return values;
}

double *numbers_from(kiln_type type, const void *values, size_t count)
{
    double *numbers = test_alloc(count, sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = number_at(type, values, i);
    return numbers;
}

void *random_values(rng *random, kiln_type type, size_t count, double scale, bool extremes)
{
    double most = type == KILN_F16 ? 65504 : type == KILN_F32 ? (double)FLT_MAX : DBL_MAX;
    double least = type == KILN_F16 ? 0x1p-24 : type == KILN_F32 ? (double)FLT_MIN : DBL_MIN;
    const double floats[] = {(double)NAN, (double)INFINITY, -(double)INFINITY, 0.0, -0.0, most, -most,
                             least,       -(double)NAN};
    uint64_t top = largest_integer(type);
    const uint64_t integers[] = {0, 1, UINT64_MAX, top, top - 1, top + 1, top + 2, top / 3, UINT64_MAX - 1};
    void *values = test_alloc(count, kiln_type_size(type));
    for (size_t i = 0; i < count; i++) {
        uint64_t pick = rng_next(random) % (8 * KN_COUNT_OF(floats));
        if (!extremes || pick >= KN_COUNT_OF(floats))
            set_number(type, values, i, rng_uniform(random, kn_is_unsigned(type) ? 0 : -scale, scale));
        else if (kn_is_float(type))
            set_number(type, values, i, floats[pick]);
        else
            set_integer(type, values, i, integers[pick]);
    }
    return values;
}

bool type_is_tested(kiln_type type)
{
    static const kiln_type extras[] = {KILN_U8, KILN_F16, KILN_I16, KILN_F64, KILN_I64, KILN_I8, KILN_F16, KILN_U32};
    if (type == KILN_F64 && !kiln_context_device(context)->has_double)
        return false;
    return (is_own_variant() && !small_cases_only()) || type == KILN_F32 ||
           type == extras[variant_number() % KN_COUNT_OF(extras)];
}

kiln_type random_tested_type(rng *random)
{
    for (;;) {
        kiln_type type = (kiln_type)rng_between(random, KILN_U8, KILN_F64);
        if (type_is_tested(type))
            return type;
    }
}
