/* The maths functions that work lane by lane, on top of the C library. They call only what glibc, musl, macOS and
 * MinGW all have. */
#pragma once

#include "host/special.h"

/* In these forms, `value` is an expression of the scalars x and y. `steps` gives them their values for lane i. */
#define BY_LANE(R, n, head, steps, value) \
    BUILTIN R##n head                     \
    {                                     \
        R##n result = 0;                  \
        EACH_LANE(n)                      \
        {                                 \
            steps;                        \
            LANE(n, result) = value;      \
        }                                 \
        return result;                    \
    }
#define OF_X(T, I, U, n, name, value) BY_LANE(T, n, name(T##n xs), T x = LANE(n, xs), value)
#define INT_OF_X(T, I, U, n, name, value) BY_LANE(int, n, name(T##n xs), T x = LANE(n, xs), value)
#define OF_PAIR(T, Y, n, name, value) BY_LANE(T, n, name(T##n xs, Y##n ys), T x = LANE(n, xs); Y y = LANE(n, ys), value)
#define OF_X_Y(T, I, U, n, name, value) OF_PAIR(T, T, n, name, value)
#define OF_X_INT(T, I, U, n, name, value) OF_PAIR(T, int, n, name, value)
#define SCALAR_INT(T, I, U, n, name, ...) WITH_SCALARS(T, n, name, (T##n x, int y), (x, (int##n)y))

#define CALL_X(T, I, U, n, name, function) \
    __attribute__((const)) T function(T);  \
    OF_X(T, I, U, n, name, function(x))
#define CALL_X_Y(T, I, U, n, name, function) \
    __attribute__((const)) T function(T, T); \
    OF_X_Y(T, I, U, n, name, function(x, y))
#define FROM_LIBC(name, form) DEFINE(name, FLOAT, form, LIBC(name##f)) DEFINE(name, DOUBLE, form, LIBC(name))

FROM_LIBC(acos, CALL_X)
FROM_LIBC(asin, CALL_X)
FROM_LIBC(asinh, CALL_X)
FROM_LIBC(atan, CALL_X)
FROM_LIBC(atanh, CALL_X)
FROM_LIBC(cosh, CALL_X)
FROM_LIBC(erf, CALL_X)
FROM_LIBC(exp, CALL_X)
FROM_LIBC(exp2, CALL_X)
FROM_LIBC(expm1, CALL_X)
FROM_LIBC(log, CALL_X)
FROM_LIBC(log10, CALL_X)
FROM_LIBC(log1p, CALL_X)
FROM_LIBC(log2, CALL_X)
FROM_LIBC(sinh, CALL_X)
FROM_LIBC(tan, CALL_X)
FROM_LIBC(tanh, CALL_X)
FROM_LIBC(atan2, CALL_X_Y)
FROM_LIBC(fmod, CALL_X_Y)
FROM_LIBC(hypot, CALL_X_Y)
FROM_LIBC(nextafter, CALL_X_Y)
FROM_LIBC(remainder, CALL_X_Y)

DEFINE(sin, FLOAT, OF_X, LIBC(sinf)(x))
DEFINE(sin, DOUBLE, OF_X, LIBC(sin)(x))
DEFINE(cos, FLOAT, OF_X, LIBC(cosf)(x))
DEFINE(cos, DOUBLE, OF_X, LIBC(cos)(x))
DEFINE(pow, FLOAT, OF_X_Y, POW(LIBC(powf), x, y))
DEFINE(pow, DOUBLE, OF_X_Y, POW(LIBC(pow), x, y))
DEFINE(acosh, REALS, OF_X, inverse_cosh(x))
DEFINE(erfc, REALS, OF_X, LIBC(erfc)(x)) /* MinGW's erfcf is too coarse. */
DEFINE(tgamma, REALS, OF_X, gamma(x))
DEFINE(acospi, REALS, OF_X, LIBC(acos)(x) / M_PI)
DEFINE(asinpi, REALS, OF_X, LIBC(asin)(x) / M_PI)
DEFINE(atanpi, REALS, OF_X, LIBC(atan)(x) / M_PI)
DEFINE(atan2pi, REALS, OF_X_Y, LIBC(atan2)(x, y) / M_PI)
DEFINE(sinpi, REALS, OF_X, sine_of_pi_times(x))
DEFINE(cospi, REALS, OF_X, cosine_of_pi_times(x))
DEFINE(tanpi, REALS, OF_X, sine_of_pi_times(x) / cosine_of_pi_times(x))
DEFINE(cbrt, FLOAT, CALL_X, LIBC(cbrtf))
DEFINE(cbrt, DOUBLE, OF_X, cube_root(x))
DEFINE(exp10, REALS, OF_X, LIBC(pow)(10, x))
DEFINE(pown, REALS, OF_X_INT, y == 0 ? 1 : LIBC(pow)(x, y))
DEFINE(powr, FLOAT, OF_X_Y, has_real_power(x, y) ? LIBC(powf)(ABS(x), y) : NAN)
DEFINE(powr, DOUBLE, OF_X_Y, has_real_power(x, y) ? LIBC(pow)(ABS(x), y) : NAN)
DEFINE(rootn, REALS, OF_X_INT, nth_root(x, y))
DEFINE(ilogb, REALS, INT_OF_X, integer_exponent(x))
DEFINE(logb, REALS, OF_X, real_exponent(x))
DEFINE(ldexp, REALS, OF_X_INT, times_power_of_two(x, y))
DEFINE_FOR(VECTORS, ldexp, REALS, SCALAR_INT, )
DEFINE(lgamma, REALS, OF_X, log_gamma_alone(x))

/* These forms have a second result, of the type S, which `value` leaves in `second`. */
#define TWO_RESULTS(space, T, S, n, name, value, ...) \
    BUILTIN T##n name(__VA_ARGS__, space S##n *to)    \
    {                                                 \
        T##n result = 0;                              \
        S##n seconds = 0;                             \
        EACH_LANE(n)                                  \
        {                                             \
            S second;                                 \
            LANE(n, result) = value;                  \
            LANE(n, seconds) = second;                \
        }                                             \
        *to = seconds;                                \
        return result;                                \
    }
#define WITH_INT(T, I, U, n, name, function) \
    EACH_SPACE(TWO_RESULTS, T, int, n, name, function(LANE(n, x), &second), T##n x)
#define PAIR_WITH_INT(T, I, U, n, name, function) \
    EACH_SPACE(TWO_RESULTS, T, int, n, name, function(LANE(n, x), LANE(n, y), &second), T##n x, T##n y)
#define WITH_COSINE(T, I, U, n, name, sine, cosine) \
    EACH_SPACE(TWO_RESULTS, T, T, n, name, (second = cosine(LANE(n, x)), sine(LANE(n, x))), T##n x)
DEFINE(frexp, REALS, WITH_INT, split_exponent)
DEFINE(lgamma_r, REALS, WITH_INT, log_gamma)
DEFINE(remquo, REALS, PAIR_WITH_INT, remainder_and_quotient)
DEFINE(sincos, FLOAT, WITH_COSINE, LIBC(sinf), LIBC(cosf))
DEFINE(sincos, DOUBLE, WITH_COSINE, LIBC(sin), LIBC(cos))
