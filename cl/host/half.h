/* Conversions between floats and the bits of halves. */
#pragma once

#include "host/rounding.h"

#if defined(__F16C__) || defined(__aarch64__)
#define HALVES(n) BY_SHAPE(n, half, half __attribute__((ext_vector_type(n))))
#define WIDEN_HALF(n)         \
    typedef HALVES(n) halves; \
    return BY_SHAPE(n, __builtin_load_halff((const half *)&bits), __builtin_convertvector(AS(halves, bits), float##n))
#define NARROW_TO_HALF(n)                                                                                           \
    typedef HALVES(n) halves;                                                                                       \
    ushort##n bits;                                                                                                 \
    BY_SHAPE(n, __builtin_store_halff(x, (half *)&bits), bits = AS(ushort##n, __builtin_convertvector(x, halves))); \
    return bits
#else
/* Without an instruction, the compiler would call functions that only some of its run-time libraries have. A denormal
 * half is a count of 2^-24, which is the last place of the float 0.5. */
#define WIDEN_HALF(n)                                                                                   \
    int##n all = CONVERT(n, int##n, bits), magnitude = all & 0x7fff;                                    \
    int##n normal = (magnitude << 13) + (magnitude < 0x7c00 ? (int##n)0x38000000 : (int##n)0x70000000); \
    int##n denormal = AS(int##n, AS(float##n, magnitude | 0x3f000000) - 0.5f);                          \
    return AS(float##n, AS(uint##n, magnitude < 0x400 ? denormal : normal) | AS(uint##n, all & 0x8000) << 16)
#define NARROW_TO_HALF(n)                                                                        \
    int##n magnitude = AS(int##n, ABS(x)), sign = AS(int##n, x) >> 16 & 0x8000;                  \
    int##n normal = MIN((magnitude - 0x37fff001 + (magnitude >> 13 & 1)) >> 13, (int##n)0x7c00); \
    int##n denormal = AS(int##n, ABS(x) + 0.5f) - 0x3f000000;                                    \
    int##n not_a_number = (magnitude >> 13 & 0x3ff) | 0x7e00;                                    \
    return CONVERT(n, ushort##n, sign | (x != x ? not_a_number : magnitude < 0x38800000 ? denormal : normal))
#endif

/* A double goes by way of a float whose last bit says whether any were lost, so that it is rounded only once. */
#define HALF_CONVERSIONS(n)                                                                   \
    static BUILTIN float##n from_half(ushort##n bits)                                         \
    {                                                                                         \
        WIDEN_HALF(n);                                                                        \
    }                                                                                         \
    static BUILTIN ushort##n nearest_half(float##n x)                                         \
    {                                                                                         \
        NARROW_TO_HALF(n);                                                                    \
    }                                                                                         \
    static BUILTIN ushort##n to_half(float##n x, int mode)                                    \
    {                                                                                         \
        NAME_TYPES(float, int, n);                                                            \
        ushort##n bits = nearest_half(x);                                                     \
        if (mode != TO_NEAREST)                                                               \
            bits += CONVERT(n, ushort##n, STEP_FROM_NEAREST(mode, x, from_half(bits)));       \
        return bits;                                                                          \
    }                                                                                         \
    static BUILTIN ushort##n to_half(double##n x, int mode)                                   \
    {                                                                                         \
        float##n nearest = CONVERT(n, float##n, x);                                           \
        double##n excess = ABS(CONVERT(n, double##n, nearest)) - ABS(x);                      \
        int##n bits = AS(int##n, nearest) - (CONVERT(n, int##n, excess > 0) & 1);             \
        return to_half(AS(float##n, bits | (CONVERT(n, int##n, ABS(excess) > 0) & 1)), mode); \
    }
HALF_CONVERSIONS()
HALF_CONVERSIONS(2)
HALF_CONVERSIONS(3)
HALF_CONVERSIONS(4)
HALF_CONVERSIONS(8)
HALF_CONVERSIONS(16)
