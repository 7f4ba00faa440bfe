/* exp_negative(x) is exp(x) for x <= 0, to 3e-7 relative, with exp(0) exactly 1. It is 0 where the result would be a
 * denormal, and NaN for NaN. It is faster than the built-in on CPUs, and equally accurate on every driver. */
#pragma once

#include "common/base.h"
#ifdef VEC
#include "common/vector.h"
#endif

#define EXP_LEAST -87.3f
#define EXP_ROUNDER 12583039.0f /* 1.5 * 2^23 + 127: adding it leaves the biased exponent in the low bits */
#define LN2_HIGH 0.693359375f   /* This has so few bits that its product with the exponent is exact. */
#define LN2_LOW -0.00021219444f

/* Defines exp(r) for |r| <= ln(2) / 2, as the polynomial that is minimax in relative error. */
#define DEFINE_EXP_REDUCED(name, floats)                                           \
    INLINE floats name(floats r)                                                   \
    {                                                                              \
        floats p = multiply_add(r, (floats)0.00829022937f, (floats)0.0418983921f); \
        p = multiply_add(r, p, (floats)0.166676402f);                              \
        p = multiply_add(r, p, (floats)0.499991447f);                              \
        p = multiply_add(r, p, (floats)0.999999702f);                              \
        return multiply_add(r, p, (floats)1.0f);                                   \
    }

#define DEFINE_EXP(name, floats, ints)                                                       \
    DEFINE_EXP_REDUCED(name##_reduced, floats)                                               \
    INLINE floats name(floats x)                                                             \
    {                                                                                        \
        floats rounded = multiply_add(x, (floats)M_LOG2E_F, (floats)EXP_ROUNDER);            \
        floats n = rounded - EXP_ROUNDER;                                                    \
        floats r = multiply_add(n, (floats)-LN2_LOW, multiply_add(n, (floats)-LN2_HIGH, x)); \
        floats power = as_##floats(as_##ints(rounded) << 23);                                \
        return x < EXP_LEAST ? (floats)0.0f : name##_reduced(r) * power;                     \
    }

#ifdef VEC
DEFINE_EXP(exp_negative, floatv, intv)
#else
DEFINE_EXP(exp_negative, float4, int4)
#endif
