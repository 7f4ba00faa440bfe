/* The scalar maths functions that the C library lacks, or does not give as OpenCL wants on every system. They work in
 * double, and floats use them too. */
#pragma once

#include "host/rounding.h"

/* MinGW's own sine and cosine are wrong for large angles, and its pow for whole exponents. The system's are sound. */
#ifdef __MINGW32__
#define FROM_SYSTEM __attribute__((const, dllimport))
#else
#define FROM_SYSTEM __attribute__((const))
#endif
FROM_SYSTEM float LIBC(sinf)(float), LIBC(cosf)(float), LIBC(powf)(float, float);
FROM_SYSTEM double LIBC(sin)(double), LIBC(cos)(double), LIBC(pow)(double, double);
__attribute__((const)) double LIBC(asin)(double), LIBC(acos)(double), LIBC(atan)(double), LIBC(atan2)(double, double),
    LIBC(acosh)(double), LIBC(log)(double), LIBC(log1p)(double), LIBC(cbrt)(double), LIBC(erfc)(double),
    LIBC(tgamma)(double), LIBC(fmod)(double, double), LIBC(remainder)(double, double), LIBC(ldexp)(double, int);

INLINE bool is_finite_and_not_zero(double x)
{
    return ABS(x) < INFINITY && x != 0;
}

INLINE double round_down(double x)
{
    NAME_TYPES(double, long, );
    return FLOOR(x);
}

/* As frexp. Zero, infinity and NaN get an exponent of 0. */
INLINE double split_exponent(double x, int *exponent)
{
    bool is_denormal = ABS(x) < DBL_MIN;
    ulong bits = AS(ulong, is_denormal ? x * 0x1p54 : x);
    *exponent = is_finite_and_not_zero(x) ? (int)(bits >> 52 & 0x7ff) - (is_denormal ? 1076 : 1022) : 0;
    return is_finite_and_not_zero(x) ? AS(double, (bits & 0x800fffffffffffff) | 0x3fe0000000000000) : x;
}

INLINE int integer_exponent(double x)
{
    int exponent;
    split_exponent(x, &exponent);
    return is_finite_and_not_zero(x) ? exponent - 1 : x == 0 ? FP_ILOGB0 : x != x ? FP_ILOGBNAN : INT_MAX;
}

INLINE double real_exponent(double x)
{
    return is_finite_and_not_zero(x) ? integer_exponent(x) : x == 0 ? -INFINITY : ABS(x);
}

static BUILTIN double times_power_of_two(double x, int exponent)
{
    return LIBC(ldexp)(x, exponent);
}

/* A factor of 2^300 takes any float beyond the range of floats. */
static BUILTIN float times_power_of_two(float x, int exponent)
{
    return x * AS(double, (long)(MIN(MAX(exponent, -300), 300) + 1023) << 52);
}

/* Gives sin(pi * (x + quarters / 2)) for an x that is not negative, and never -0. The reduction is exact. */
static inline double shifted_sine(double x, int quarters)
{
    if (!(x < INFINITY))
        return NAN;
    double rest = x - 2 * round_down(x / 2);
    int nearest = 2 * rest + 0.5;
    double angle = M_PI * (rest - nearest * 0.5);
    double value = (nearest + quarters) & 1 ? LIBC(cos)(angle) : LIBC(sin)(angle);
    return (nearest + quarters) & 2 ? 0 - value : value;
}

INLINE double sine_of_pi_times(double x)
{
    double value = shifted_sine(ABS(x), 0);
    return AS(long, x) < 0 ? -value : value;
}

INLINE double cosine_of_pi_times(double x)
{
    return shifted_sine(ABS(x), 1);
}

/* glibc's root can be off by nearly 4 units in the last place, where OpenCL allows 2. A step of Newton's mends that. */
INLINE double cube_root(double x)
{
    double root = LIBC(cbrt)(x);
    return is_finite_and_not_zero(x) ? root - (root - x / (root * root)) / 3 : root;
}

/* MinGW's acosh loses digits near 1. */
INLINE double inverse_cosh(double x)
{
    double excess = x - 1;
    return x >= 1 && x < 2 ? LIBC(log1p)(excess + __builtin_sqrt(excess * excess + 2 * excess)) : LIBC(acosh)(x);
}

/* Windows's pow is older than C99's rules for a base of 1 or -1. */
#ifdef __MINGW32__
#define POW(function, x, y) (x == 1 || y == 0 || (x == -1 && ABS(y) == INFINITY) ? 1 : function(x, y))
#else
#define POW(function, x, y) function(x, y)
#endif

/* Says whether powr has a value, which is then that of pow. */
INLINE bool has_real_power(double x, double y)
{
    return x >= 0 && y == y && (y != 0 || is_finite_and_not_zero(x)) && (x != 1 || ABS(y) < INFINITY);
}

/* The error of 1.0 / n grows with the result's exponent, so most of that is taken out first. */
static inline double nth_root(double x, int n)
{
    if (n == 0 || (x < 0 && n % 2 == 0))
        return NAN;
    int exponent;
    split_exponent(x, &exponent);
    int whole = exponent / n;
    double root = LIBC(ldexp)(LIBC(pow)(LIBC(ldexp)(ABS(x), -whole * n), 1.0 / n), whole);
    return AS(long, x) < 0 && n % 2 != 0 ? -root : root;
}

/* As remquo, with OpenCL's seven bits of the quotient where C promises three. */
static inline double remainder_and_quotient(double x, double y, int *quotient)
{
    double divisor = ABS(y), reduced = LIBC(fmod)(ABS(x), 128 * divisor), rest = LIBC(remainder)(reduced, divisor);
    int bits = rest == rest ? (int)(reduced / divisor - rest / divisor + 0.5) & 127 : 0;
    *quotient = (x < 0) != (y < 0) ? -bits : bits;
    return AS(long, x) < 0 ? -rest : rest;
}

/* Far outside the range of its results, MinGW's tgamma gives NaN or does not return. Below -171 it gives 0. */
INLINE double gamma(double x)
{
    if (x < -200)
        return 0 / sine_of_pi_times(x);
    double divisor = 1;
    while (x < -170)
        divisor *= x++;
    return x > 200 ? INFINITY : LIBC(tgamma)(x) / divisor;
}

/* As lgamma_r, which MinGW lacks. The C library's lgamma would write a global variable. */
static inline double log_gamma(double x, int *sign)
{
    double size = ABS(x);
    if (x != x || (x <= 0 && x == round_down(x))) {
        *sign = 0;
        return size + INFINITY;
    }
    *sign = x < 0 && sine_of_pi_times(x) < 0 ? -1 : 1;
    if (size < 0x1p-60)
        return -LIBC(log)(size);
    if (size < 100)
        return LIBC(log)(ABS(LIBC(tgamma)(x)));
    /* This is Stirling's series, whose constant is (ln(2 pi) - 1) / 2, and then Euler's reflection. */
    double square = size * size, tail = (1.0 / 12 - (1.0 / 360 - 1.0 / 1260 / square) / square) / size;
    double value = (size - 0.5) * (LIBC(log)(size) - 1) + (0.41893853320467274178 + tail);
    return x > 0 ? value : LIBC(log)(M_PI / ABS(x * sine_of_pi_times(x))) - value;
}

INLINE double log_gamma_alone(double x)
{
    int sign;
    return log_gamma(x, &sign);
}
