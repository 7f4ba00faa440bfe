/* fma, which is exact on every processor, and mad, which is the faster of the two ways. */
#pragma once

#include "host/intrinsics.h"

#if defined(__FMA__) || defined(__aarch64__)

#if defined(USES_fma) || defined(USES_mad)
#define THREE_PARAMETERS(type) type x, type y, type z
#define THREE_ARGUMENTS(lanes) x lanes, y lanes, z lanes
INTRINSIC(fused, fma, THREE_PARAMETERS, THREE_ARGUMENTS)
#endif
DEFINE(fma, REALS, TERNARY, fused(x, y, z))
DEFINE(mad, REALS, TERNARY, fused(x, y, z))

#else

/* The C library's fma does not serve: MinGW's rounds twice, and others are slow without the instruction. */
#ifdef USES_fma
typedef unsigned __int128 two_words;

/* Splits a finite double that is not zero into an integer of 53 bits and a power of two. */
INLINE ulong split_double(double x, int *exponent)
{
    int field = AS(ulong, ABS(x)) >> 52;
    ulong digits = (AS(ulong, x) & 0xfffffffffffff) | (ulong)(field != 0) << 52;
    int shift = __builtin_clzl(digits) - 11;
    *exponent = MAX(field, 1) - 1075 - shift;
    return digits << shift;
}

/* Shifts to the right, and sets the last bit if any were lost. A negative count shifts to the left. */
INLINE two_words shift_sticky(two_words x, int count)
{
    if (count <= 0)
        return x << -count;
    return count > 127 ? x != 0 : x >> count | (x << (128 - count) != 0);
}

/* Gives the double that is nearest to digits * 2^exponent. */
INLINE double join_double(two_words digits, int exponent)
{
    int length = digits >> 64 ? 128 - __builtin_clzl(digits >> 64) : 64 - __builtin_clzl(digits);
    int excess = MAX(length - 53, -1074 - exponent);
    ulong quarters = shift_sticky(digits, excess - 2), field = exponent + excess + 1074;
    return field >= 2046 ? INFINITY : AS(double, (field << 52) + ((quarters + 1 + (quarters >> 2 & 1)) >> 2));
}

OUT_OF_LINE double fused_double(double x, double y, double z)
{
    if (!(ABS(x) < INFINITY && ABS(y) < INFINITY) || x == 0 || y == 0)
        return x * y + z;
    if (z == 0 || !(ABS(z) < INFINITY))
        return z == 0 ? x * y : z;
    /* Both terms get 125 or 126 bits, so that one loses bits only when it is far the smaller. */
    int x_exponent, y_exponent, z_exponent;
    two_words product = (two_words)split_double(x, &x_exponent) * split_double(y, &y_exponent) << 20;
    two_words addend = (two_words)split_double(z, &z_exponent) << 72;
    int exponent = MAX(x_exponent + y_exponent - 20, z_exponent - 72);
    product = shift_sticky(product, exponent - (x_exponent + y_exponent - 20));
    addend = shift_sticky(addend, exponent - (z_exponent - 72));
    __int128 sum = ((x < 0) != (y < 0) ? -product : product) + (z < 0 ? -addend : addend);
    return sum == 0 ? 0 : sum < 0 ? -join_double(-sum, exponent) : join_double(sum, exponent);
}
#endif

#define FUSED_DOUBLES(T, I, U, n, name, ...)                                        \
    BUILTIN T##n name(T##n x, T##n y, T##n z)                                       \
    {                                                                               \
        EACH_LANE(n) LANE(n, x) = fused_double(LANE(n, x), LANE(n, y), LANE(n, z)); \
        return x;                                                                   \
    }

/* The product is exact in a double. The sum is rounded to an odd last bit, which makes the second rounding harmless. */
#define FUSED_FLOATS(T, I, U, n, name, ...)                                                         \
    BUILTIN T##n name(T##n x, T##n y, T##n z)                                                       \
    {                                                                                               \
        double##n product = CONVERT(n, double##n, x) * CONVERT(n, double##n, y);                    \
        double##n addend = CONVERT(n, double##n, z), sum = product + addend, part = sum - product;  \
        double##n error = (product - (sum - part)) + (addend - part);                               \
        ulong##n odd = (AS(ulong##n, sum) - ((AS(ulong##n, sum) ^ AS(ulong##n, error)) >> 63)) | 1; \
        return CONVERT(n, T##n, ABS(error) > 0 ? AS(double##n, odd) : sum);                         \
    }
DEFINE(fma, FLOAT, FUSED_FLOATS, )
DEFINE(fma, DOUBLE, FUSED_DOUBLES, )
DEFINE(mad, REALS, TERNARY, (x * y) + z)

#endif
