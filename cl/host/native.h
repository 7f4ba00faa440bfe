/* The native_ and half_ functions. Their exponentials and logarithms are inline and have no branch, so that they
 * vectorise. They are good to a few units in the last place, but an exponential flushes most denormals to zero. */
#pragma once

#include "host/intrinsics.h"
#include "host/maths.h"

/* Gives base^x as 2^k e^r. The base's logarithm of 2 is `high` + `low`, and `high` is short enough for its product with
 * k to be exact. A sum with 1.5 * 2^23 rounds to an integer, and leaves that in the low bits. */
#define EXPONENTIAL(n, argument, high, low)                                                                      \
    ({                                                                                                           \
        float##n power = argument, least = -127 * (high + low), most = 130 * (high + low);                       \
        power = power < least ? least : power > most ? most : power;                                             \
        float##n shifted = FMIN(power * (1 / (high + low)), (float##n)127) + 0x1.8p23f, k = shifted - 0x1.8p23f; \
        float##n r = (power - k * high - k * low) * (M_LN2_F / (high + low)), r2 = r * r;                        \
        float##n tail = (1.0f / 24 + 1.0f / 120 * r) + (1.0f / 720 + 1.0f / 5040 * r) * r2;                      \
        (1 + (r + (0.5f + 1.0f / 6 * r + tail * r2) * r2)) * AS(float##n, (AS(uint##n, shifted) + 127) << 23);   \
    })

/* With x = 2^k m and m near 1, ln(x) is k ln(2) + 2 atanh((m - 1) / (m + 1)). */
#define LOGARITHM(n, of_two, of_e)                                                                                   \
    ({                                                                                                               \
        uint##n bits = AS(uint##n, x < FLT_MIN ? x * 0x1p24f : x);                                                   \
        int##n k = AS(int##n, bits - AS(uint, M_SQRT1_2_F)) >> 23;                                                   \
        float##n m = AS(float##n, bits - (AS(uint##n, k) << 23)), s = (m - 1) / (m + 1), s2 = s * s;                 \
        float##n tail = (2.0f / 3 + 2.0f / 5 * s2) + (2.0f / 7 + 2.0f / 9 * s2) * (s2 * s2);                         \
        float##n value = CONVERT(n, float##n, x < FLT_MIN ? k - 24 : k) * of_two + (2 * s + tail * (s * s2)) * of_e; \
        x > 0 ? (x < INFINITY ? value : x) : x == 0 ? (float##n)(-INFINITY) : (float##n)NAN;                         \
    })

#define EXP(T, I, U, n, name, high, low) UNARY(T, I, U, n, name, EXPONENTIAL(n, x, high, low))
#define LOG(T, I, U, n, name, of_two, of_e) UNARY(T, I, U, n, name, LOGARITHM(n, of_two, of_e))
#define POWER(T, I, U, n, name, ...) BINARY(T, I, U, n, name, EXPONENTIAL(n, LOGARITHM(n, 1, M_LOG2E_F) * y, 1.0f, 0))

#define DEFINE_BOTH(name, ...) DEFINE(native_##name, FLOAT, __VA_ARGS__) DEFINE(half_##name, FLOAT, __VA_ARGS__)
DEFINE_BOTH(exp, EXP, 0x1.62e4p-1f, 0x1.7f7d1cp-20f)
DEFINE_BOTH(exp2, EXP, 1.0f, 0)
DEFINE_BOTH(exp10, EXP, 0x1.344p-2f, 0x1.3509f8p-18f)
DEFINE_BOTH(log, LOG, M_LN2_F, 1)
DEFINE_BOTH(log2, LOG, 1, M_LOG2E_F)
DEFINE_BOTH(log10, LOG, (float)(M_LN2 / M_LN10), M_LOG10E_F)
DEFINE_BOTH(powr, POWER, )
DEFINE_BOTH(sin, OF_X, LIBC(sinf)(x))
DEFINE_BOTH(cos, OF_X, LIBC(cosf)(x))
DEFINE_BOTH(tan, CALL_X, LIBC(tanf))
DEFINE_BOTH(divide, BINARY, x / y)
DEFINE_BOTH(recip, UNARY, 1 / x)
DEFINE_BOTH(sqrt, UNARY, square_root(x))
DEFINE_BOTH(rsqrt, UNARY, 1 / square_root(x))
