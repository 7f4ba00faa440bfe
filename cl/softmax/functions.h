/* Defines exponential() and logarithm() of `numbers`. */
#pragma once

#include "softmax/numbers.h"

/* This comes second, so that it takes the multiply_add and the contraction that softmax/numbers.h sets. */
#include "common/exp.h"

#ifdef TYPE_F64

#define FRACTION_BITS 52
#define ROUNDER 6755399441056767.0 /* 1.5 * 2^52 + 1023, which works as EXP_ROUNDER does */
#define EXPONENT_LIMIT 709.0
#define LOG2E M_LOG2E
#define LN2 M_LN2
#define ROOT_HALF_BITS 0x3fe6a09e667f3bcdL
#define SERIES_TERMS 10

INLINE numbers reduce(numbers x, numbers n)
{
    return multiply_add(n, (numbers)-0x1.a39ef35793c76p-33, multiply_add(n, (numbers)-0x1.62e42feep-1, x));
}

/* Evaluates Taylor's polynomial, to 1e-14, as its even and odd parts: two short chains are faster than one long one. */
INLINE numbers exp_reduced(numbers r)
{
    const number even_terms[] = {1.0 / 3628800, 1.0 / 40320, 1.0 / 720, 1.0 / 24, 1.0 / 2, 1.0};
    const number odd_terms[] = {1.0 / 39916800, 1.0 / 362880, 1.0 / 5040, 1.0 / 120, 1.0 / 6, 1.0};
    numbers even = even_terms[0];
    numbers odd = odd_terms[0];
#pragma unroll
    for (int i = 1; i < 6; i++) {
        even = multiply_add(r * r, even, (numbers)even_terms[i]);
        odd = multiply_add(r * r, odd, (numbers)odd_terms[i]);
    }
    return multiply_add(r, odd, even);
}

#else

#define FRACTION_BITS 23
#define ROUNDER EXP_ROUNDER
#define EXPONENT_LIMIT 88.0f
#define LOG2E M_LOG2E_F
#define LN2 M_LN2_F
#define ROOT_HALF_BITS 0x3f3504f3
#define SERIES_TERMS 5

/* A fused product is exact, and the constant's own error then costs 3e-7 at most. */
INLINE numbers reduce(numbers x, numbers n)
{
#if defined(VEC) && !defined(SLOW_FMA)
    return fma(n, (numbers)-LN2, x);
#else
    return multiply_add(n, (numbers)-LN2_LOW, multiply_add(n, (numbers)-LN2_HIGH, x));
#endif
}

DEFINE_EXP_REDUCED(exp_reduced, numbers)

#endif

/* x must be at most EXPONENT_LIMIT, or NaN. The result is exactly 1 at 0. At the lower limit the power's bits are all
 * zero. */
INLINE numbers exponential(numbers x)
{
    x = x < -EXPONENT_LIMIT ? (numbers)-EXPONENT_LIMIT : x;
    numbers rounded = multiply_add(x, (numbers)LOG2E, (numbers)ROUNDER);
    numbers power = PASTE(as_, numbers)(PASTE(as_, integers)(rounded) << FRACTION_BITS);
    return exp_reduced(reduce(x, rounded - ROUNDER)) * power;
}

/* x must be a positive normal number or NaN, which is all that a row's sum can be. The built-in pays for the other
 * cases with more time than a short row takes. With x = 2^n m, the result is n ln(2) + 2 atanh((m - 1) / (m + 1)). */
INLINE numbers logarithm(numbers x)
{
    integers n = (PASTE(as_, integers)(fabs(x)) - ROOT_HALF_BITS) >> FRACTION_BITS;
    numbers m = PASTE(as_, numbers)(PASTE(as_, integers)(fabs(x)) - (n << FRACTION_BITS));
    numbers z = (m - 1) / (m + 1);
    numbers series = (number)2 / (2 * SERIES_TERMS - 1);
#pragma unroll
    for (int i = SERIES_TERMS - 2; i >= 0; i--)
        series = multiply_add(z * z, series, (numbers)((number)2 / (2 * i + 1)));
    numbers power = PASTE(convert_, numbers)(PASTE(convert_int, WIDTH)(n));
    return x != x ? x : multiply_add(power, (numbers)LN2, z * series);
}
