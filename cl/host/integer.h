/* The integer functions. */
#pragma once

#include "host/define.h"

DEFINE(min, INTEGERS, BINARY, MIN(x, y))
DEFINE(max, INTEGERS, BINARY, MAX(x, y))
DEFINE(clamp, INTEGERS, TERNARY, MIN(MAX(x, y), z))
DEFINE_FOR(VECTORS, min, INTEGERS, SCALAR_Y, )
DEFINE_FOR(VECTORS, max, INTEGERS, SCALAR_Y, )
DEFINE_FOR(VECTORS, clamp, INTEGERS, SCALAR_Y_Z, )
DEFINE(hadd, INTEGERS, BINARY, (x & y) + ((x ^ y) >> 1))
DEFINE(rhadd, INTEGERS, BINARY, (x | y) - ((x ^ y) >> 1))

/* Signed overflow is undefined, so whatever may wrap is computed without a sign. */
#define MAGNITUDE(T, I, U, n, name, ...) RETURNING(T, I, n, U##n name(T##n x), x < (lane)0 ? -AS(U##n, x) : AS(U##n, x))
#define DISTANCE(T, I, U, n, name, ...) \
    RETURNING(T, I, n, U##n name(T##n x, T##n y), x < y ? AS(U##n, y) - AS(U##n, x) : AS(U##n, x) - AS(U##n, y))
#define PRODUCT(T, I, U, n, name, ...) BINARY(T, I, U, n, name, AS(type, AS(U##n, x) * AS(U##n, y)))
#define PRODUCT_SUM(T, I, U, n, name, ...) TERNARY(T, I, U, n, name, AS(type, AS(U##n, x) * AS(U##n, y) + AS(U##n, z)))
DEFINE(abs, INTEGERS, MAGNITUDE, )
DEFINE(abs_diff, INTEGERS, DISTANCE, )
DEFINE(mul24, INTS, PRODUCT, )
DEFINE(mad24, INTS, PRODUCT_SUM, )

#define ROTATE(T, I, U, n, name, ...)                                              \
    BUILTIN T##n name(T##n x, T##n y)                                              \
    {                                                                              \
        U##n bits = AS(U##n, x), count = AS(U##n, y), last = 8 * sizeof(T) - 1;    \
        return AS(T##n, (U##n)(bits << (count & last) | bits >> (-count & last))); \
    }
DEFINE(rotate, INTEGERS, ROTATE, )

/* Each integer has one of twice its size. The compiler finds the saturating and the high-half instructions in
 * arithmetic on those. */
#define WIDE_char short
#define WIDE_short int
#define WIDE_int long
#define WIDE_long __int128
#define WIDE_uchar ushort
#define WIDE_ushort uint
#define WIDE_uint ulong
#define WIDE_ulong unsigned __int128
#define NAME_WIDE(T, n) typedef WIDE_##T wide BY_SHAPE(n, , __attribute__((ext_vector_type(n))))
#define WIDEN(n, x) CONVERT(n, wide, x)
#define HIGH_HALF(T, n, to) CONVERT(n, to, WIDEN(n, x) * WIDEN(n, y) >> 8 * sizeof(T))
#define SATURATE(T, n, x) CONVERT(n, T##n, MIN(MAX((wide)(x), (wide)LOWEST_##T), (wide)HIGHEST_##T))

#define IN_WIDE(T, n, head, value) \
    BUILTIN head                   \
    {                              \
        NAME_WIDE(T, n);           \
        return value;              \
    }
#define SATURATED(T, I, U, n, name, sign) \
    IN_WIDE(T, n, T##n name(T##n x, T##n y), SATURATE(T, n, WIDEN(n, x) sign WIDEN(n, y)))
#define SATURATED_MAD(T, I, U, n, name, ...) \
    IN_WIDE(T, n, T##n name(T##n x, T##n y, T##n z), SATURATE(T, n, WIDEN(n, x) * WIDEN(n, y) + WIDEN(n, z)))
#define HIGH_PRODUCT(T, I, U, n, name, ...) IN_WIDE(T, n, T##n name(T##n x, T##n y), HIGH_HALF(T, n, T##n))
#define HIGH_PRODUCT_SUM(T, I, U, n, name, ...) \
    IN_WIDE(T, n, T##n name(T##n x, T##n y, T##n z), AS(T##n, (U##n)(HIGH_HALF(T, n, U##n) + AS(U##n, z))))
DEFINE(add_sat, SIGNED, SATURATED, +)
DEFINE(sub_sat, SIGNED, SATURATED, -)
DEFINE(add_sat, UNSIGNED, BINARY, x + MIN(y, (type)~x))
DEFINE(sub_sat, UNSIGNED, BINARY, x > y ? x - y : (type)0)
DEFINE(mad_sat, INTEGERS, SATURATED_MAD, )
DEFINE(mul_hi, INTEGERS, HIGH_PRODUCT, )
DEFINE(mad_hi, INTEGERS, HIGH_PRODUCT_SUM, )

#define UPSAMPLE(T, U, n, to)                                                                \
    BUILTIN to##n upsample(T##n high, U##n low)                                              \
    {                                                                                        \
        return CONVERT(n, to##n, high) * (to)(1L << 8 * sizeof(T)) + CONVERT(n, to##n, low); \
    }
#define UPSAMPLES(T, U, to, n, ...) UPSAMPLE(T, U, n, to) UPSAMPLE(U, U, n, u##to)
#define NARROW_INTEGERS(form, ...) \
    form(char, uchar, short, __VA_ARGS__) form(short, ushort, int, __VA_ARGS__) form(int, uint, long, __VA_ARGS__)
DEFINE(upsample, NARROW_INTEGERS, UPSAMPLES, )

/* A vector counts its bits in pairs, then in nibbles and then in bytes, which a product adds up. */
#define COUNT_ONES(U, bits)                                                                          \
    ({                                                                                               \
        bits -= bits >> 1 & (U)0x5555555555555555;                                                   \
        bits = (bits & (U)0x3333333333333333) + (bits >> 2 & (U)0x3333333333333333);                 \
        (bits + (bits >> 4) & (U)0x0f0f0f0f0f0f0f0f) * (U)0x0101010101010101 >> 8 * (sizeof(U) - 1); \
    })
#define VECTOR_ONES(T, I, U, n, name, ...)    \
    BUILTIN T##n name(T##n x)                 \
    {                                         \
        U##n bits = AS(U##n, x);              \
        return AS(T##n, COUNT_ONES(U, bits)); \
    }
#define VECTOR_LEADING_ZEROS(T, I, U, n, name, ...)          \
    BUILTIN T##n name(T##n x)                                \
    {                                                        \
        U##n bits = AS(U##n, x);                             \
        for (U shift = 1; shift < 8 * sizeof(T); shift *= 2) \
            bits |= bits >> shift;                           \
        bits = ~bits;                                        \
        return AS(T##n, COUNT_ONES(U, bits));                \
    }
#define SCALAR_ONES(T, I, U, n, name, ...) \
    UNARY(T, I, U, n, name, sizeof x == 8 ? __builtin_popcountl(x) : __builtin_popcount((U)x))
#define SCALAR_LEADING_ZEROS(T, I, U, n, name, ...) \
    UNARY(T, I, U, n, name,                         \
          !x              ? 8 * sizeof x            \
          : sizeof x == 8 ? __builtin_clzl(x)       \
                          : __builtin_clz((U)x) + 8 * sizeof x - 32)
DEFINE_FOR(SCALAR, popcount, INTEGERS, SCALAR_ONES, )
DEFINE_FOR(VECTORS, popcount, INTEGERS, VECTOR_ONES, )
DEFINE_FOR(SCALAR, clz, INTEGERS, SCALAR_LEADING_ZEROS, )
DEFINE_FOR(VECTORS, clz, INTEGERS, VECTOR_LEADING_ZEROS, )
