#include "support/numbers.h"

#include <float.h>

static uint64_t largest_integer(kiln_type type)
{
    return UINT64_MAX >> (64 - 8 * KN_MAX(kiln_type_size(type), 1) + !kn_is_unsigned(type));
}

void *values_from(kiln_type type, const double *numbers, size_t count)
{
    void *values = test_alloc(count, kiln_type_size(type));
    for (size_t i = 0; i < count; i++)
        kn_set_number(type, values, i, numbers[i]);
    return values;
}

double *numbers_from(kiln_type type, const void *values, size_t count)
{
    double *numbers = test_alloc(count, sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = kn_number_at(type, values, i);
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
            kn_set_number(type, values, i, rng_uniform(random, kn_is_unsigned(type) ? 0 : -scale, scale));
        else if (kn_is_float(type))
            kn_set_number(type, values, i, floats[pick]);
        else
            kn_set_integer(type, values, i, integers[pick]);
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
