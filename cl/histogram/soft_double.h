/* As much of IEEE double arithmetic as spacing bin edges needs, done in integers. NumPy spaces them in double or in the
 * data's type, and this gives the same bits on devices that have no double or that flush denormals. */
#pragma once

#include "common/compact.h"

/* The value is mantissa * 2^exponent. A mantissa that is not zero has 53 bits, or is 2^53. */
typedef struct soft_double {
    long mantissa;
    int exponent;
    int unused; /* Mesa copies a struct that has padding through scratch memory. */
} soft_double;

/* Shifts right by at least one bit, rounding to nearest even. */
INLINE ulong shift_rounding(ulong value, int bits)
{
    if (bits > 63)
        return 0;
    ulong kept = value >> bits;
    return kept + (value - (kept << bits) + (kept & 1) > 1ul << (bits - 1));
}

/* A 1 in the lowest bit of an inexact `magnitude` stands for all that was dropped below it. The result underflows as a
 * double does, but never overflows, so a range may be wider than the greatest double. */
OUT_OF_LINE soft_double soft_round(bool negative, ulong magnitude, int exponent)
{
    int excess = max(max(11 - (int)clz(magnitude), -1074 - exponent), 0);
    magnitude = excess ? shift_rounding(magnitude, excess) : magnitude;
    int lack = max((int)clz(magnitude) - 11, 0);
    magnitude <<= lack;
    soft_double value = {negative ? -(long)magnitude : (long)magnitude, exponent + excess - lack};
    return value;
}

/* These describe the IEEE format of 2, 4 or 8 bytes. */
#define FRACTION_BITS(bytes) ((bytes) == 2 ? 10 : (bytes) == 4 ? 23 : 52)
#define EXPONENT_BIAS(bytes) ((bytes) == 2 ? 15 : (bytes) == 4 ? 127 : 1023)

/* soft_decode and soft_encode work on keys, which are the bits of a float's magnitude, with its sign. */
OUT_OF_LINE soft_double soft_decode(long encoded, uint bytes)
{
    int fraction_bits = FRACTION_BITS(bytes);
    int biased = (int)(abs(encoded) >> fraction_bits);
    ulong mantissa = abs(encoded) - ((ulong)max(biased - 1, 0) << fraction_bits);
    /* This does not test `encoded < 0`, which rusticl finds false for every int that was widened to a long. */
    return soft_round(clz(encoded) == 0, mantissa, max(biased, 1) - EXPONENT_BIAS(bytes) - fraction_bits);
}

/* Rounds to nearest even, or overflows to infinity. */
OUT_OF_LINE long soft_encode(soft_double a, uint bytes)
{
    int fraction_bits = FRACTION_BITS(bytes);
    int infinite = 2 * EXPONENT_BIAS(bytes) + 1;
    int biased = min(a.exponent + 52 + EXPONENT_BIAS(bytes), infinite);
    ulong mantissa = shift_rounding(abs(a.mantissa) << 1, 53 - fraction_bits + max(1 - biased, 0));
    long bits = min(((ulong)max(biased - 1, 0) << fraction_bits) + mantissa, (ulong)infinite << fraction_bits);
    return a.mantissa == 0 ? 0 : a.mantissa < 0 ? -bits : bits;
}

/* Rounds to a format's precision, with its denormals. Like soft_round, it never overflows. A double has over twice the
 * digits of f32, so an operation in double followed by this gives the bits of that operation in the narrower format. */
OUT_OF_LINE soft_double soft_narrow(soft_double a, uint bytes)
{
    if (bytes == 8)
        return a;
    int excess = max(52, 1 - EXPONENT_BIAS(bytes) - a.exponent) - FRACTION_BITS(bytes);
    return soft_round(a.mantissa < 0, shift_rounding(abs(a.mantissa), excess), a.exponent + excess);
}

INLINE soft_double soft_negate(soft_double a)
{
    a.mantissa = -a.mantissa;
    return a;
}

/* This chooses field by field. A choice between whole structs becomes one between their addresses, which puts both in
 * scratch memory. */
INLINE soft_double soft_choose(bool is_first, soft_double first, soft_double second)
{
    first.mantissa = is_first ? first.mantissa : second.mantissa;
    first.exponent = is_first ? first.exponent : second.exponent;
    return first;
}

OUT_OF_LINE soft_double soft_add(soft_double a, soft_double b)
{
    if (a.mantissa == 0 || b.mantissa == 0)
        return soft_choose(a.mantissa == 0, b, a);
    soft_double large = soft_choose(a.exponent >= b.exponent, a, b);
    soft_double small = soft_choose(a.exponent >= b.exponent, b, a);
    int distance = min(large.exponent - small.exponent, 63);
    ulong guarded = abs(small.mantissa) << 8;
    long aligned = guarded >> distance | (guarded >> distance << distance != guarded);
    long sum = large.mantissa * 256 + (small.mantissa < 0 ? -aligned : aligned);
    return soft_round(sum < 0, abs(sum), large.exponent - 8);
}

/* Multiplies by an integer from 0 to 2^24. */
INLINE soft_double soft_multiply(soft_double a, uint n)
{
    int spare = (int)clz(n) - 7;
    ulong factor = (ulong)n << spare;
    ulong magnitude = abs(a.mantissa);
    ulong low = (magnitude & 0xffff) * factor;
    ulong product = ((magnitude >> 16) * factor + (low >> 16)) | ((low & 0xffff) != 0);
    return soft_round(a.mantissa < 0, product, a.exponent + 16 - spare);
}

/* Divides by an integer from 1 to 2^24. It goes seven bits at a time, because a GPU's division of 64 bits is a long
 * routine that needs more registers than Mali has. */
INLINE soft_double soft_divide(soft_double a, uint n)
{
    int spare = (int)clz(n) - 7;
    uint divisor = n << spare;
    ulong magnitude = abs(a.mantissa);
    ulong quotient = 0;
    uint rest = 0;
    PLAIN_LOOP
    for (int place = 52; place >= -32; place -= 7) {
        rest = rest << 7 | ((uint)(place >= 0 ? magnitude >> place : magnitude << -place) & 127);
        quotient = quotient << 7 | rest / divisor;
        rest %= divisor;
    }
    return soft_round(a.mantissa < 0, quotient | (rest != 0), a.exponent - 32 + spare);
}
