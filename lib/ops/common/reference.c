#include "ops/common/reference.h"

#include "base/half.h"

double kn_half_to_double(uint16_t bits)
{
    return kn_half_value(bits);
}

uint64_t kn_integer_at(kiln_type type, const void *values, size_t index)
{
    size_t size = kiln_type_size(type);
    uint64_t sign = kn_is_unsigned(type) || size == 0 ? 0 : UINT64_C(1) << (8 * size - 1);
    return (kn_load_little((const char *)values + index * size, (unsigned)size) ^ sign) - sign;
}

void kn_set_integer(kiln_type type, void *values, size_t index, uint64_t bits)
{
    size_t size = kiln_type_size(type);
    kn_store_little((char *)values + index * size, (unsigned)size, bits);
}

static uint64_t saturate(kiln_type type, double number)
{
    uint64_t most = UINT64_MAX >> (64 - 8 * KN_MAX(kiln_type_size(type), 1) + !kn_is_unsigned(type));
    if (isnan(number) || number >= (double)most)
        return isnan(number) ? 0 : most;
    double least = kn_is_unsigned(type) ? 0 : -(double)most - 1;
    return number < 0 ? (uint64_t)(int64_t)fmax(number, least) : (uint64_t)number;
}

void kn_set_number(kiln_type type, void *values, size_t index, double number)
{
    if (type == KILN_F16)
        ((uint16_t *)values)[index] = kn_half_bits(number);
    else if (type == KILN_F32)
        ((float *)values)[index] = (float)number;
    else if (type == KILN_F64)
        ((double *)values)[index] = number;
    else
        kn_set_integer(type, values, index, saturate(type, number));
}

double kn_round_to(kiln_type type, double number)
{
    if (type == KILN_F16)
        return kn_half_to_double(kn_half_bits(number));
    if (kn_is_float(type))
        return type == KILN_F32 ? (double)(float)number : number;
    uint64_t bits = saturate(type, number);
    return kn_is_unsigned(type) ? (double)bits : (double)(int64_t)bits;
}

size_t kn_offset_along(const kiln_tensor *tensor, unsigned axes, size_t index)
{
    size_t offset = 0;
    for (int axis = tensor->rank - 1; axis >= 0 && index > 0; axis--) {
        if (axes >> axis & 1) {
            offset += index % (size_t)tensor->shape[axis] * (size_t)tensor->strides[axis];
            index /= (size_t)tensor->shape[axis];
        }
    }
    return offset;
}

void kn_exact_add(kn_exact_sum *sum, double term)
{
    double total = sum->high + term;
    double taken = total - sum->high;
    sum->low += (sum->high - (total - taken)) + (term - taken);
    sum->high = total;
}

double kn_exact_total(kn_exact_sum sum)
{
    return isfinite(sum.high) ? sum.high + sum.low : sum.high;
}

bool kn_is_close(kiln_type type, double got, kn_expected expected)
{
    if (!isfinite(expected.value))
        return isnan(expected.value) ? isnan(got) : got == expected.value;
    if (fabs(got - expected.value) <= expected.bound)
        return true;
    double reach = type == KILN_F16 ? expected.bound : 0;
    return got >= kn_round_to(type, expected.value - reach) && got <= kn_round_to(type, expected.value + reach);
}

bool kn_element_matches(kiln_type type, const void *values, size_t index, kn_expected expected)
{
    if (kn_is_float(type))
        return kn_is_close(type, kn_number_at(type, values, index), expected);
    return (kn_integer_at(type, values, index) ^ expected.integer) << (64 - 8 * kiln_type_size(type)) % 64 == 0;
}

/* This is Knuth's MMIX generator, with its weak low bits mended by the high ones. */
uint64_t kn_random_bits(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return *state ^ *state >> 32;
}

double kn_random_uniform(uint64_t *state, double low, double high)
{
    return low + (high - low) * ((double)(kn_random_bits(state) >> 11) * 0x1p-53);
}
