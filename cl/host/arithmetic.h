/* The maths functions and the common functions that take only a few instructions, on whole vectors. */
#pragma once

#include "host/intrinsics.h"
#include "host/rounding.h"

DEFINE(fabs, REALS, UNARY, ABS(x))
DEFINE(copysign, REALS, BINARY, COPYSIGN(x, y))
DEFINE(floor, REALS, UNARY, FLOOR(x))
DEFINE(ceil, REALS, UNARY, CEIL(x))
DEFINE(trunc, REALS, UNARY, TRUNC(x))
DEFINE(rint, REALS, UNARY, RINT(x))
DEFINE(round, REALS, UNARY, COPYSIGN(FLOOR(ABS(x) + JUST_UNDER_ONE / 2), x))
DEFINE(sqrt, REALS, UNARY, square_root(x))
DEFINE(rsqrt, REALS, UNARY, 1 / square_root(x))
DEFINE(fdim, REALS, BINARY, x <= y ? (type)0 : x - y)
DEFINE(fmin, REALS, BINARY, FMIN(x, y))
DEFINE(fmax, REALS, BINARY, FMAX(x, y))
DEFINE(minmag, REALS, BINARY, ABS(x) < ABS(y) ? x : ABS(y) < ABS(x) ? y : FMIN(x, y))
DEFINE(maxmag, REALS, BINARY, ABS(x) > ABS(y) ? x : ABS(y) > ABS(x) ? y : FMAX(x, y))
DEFINE_FOR(VECTORS, fmin, REALS, SCALAR_Y, )
DEFINE_FOR(VECTORS, fmax, REALS, SCALAR_Y, )

#define QUIET_NAN(T, I, U, n, name, ...) RETURNING(T, I, n, T##n name(U##n code), AS(type, AS(U##n, (type)NAN) | code))
DEFINE(nan, REALS, QUIET_NAN, )

/* These give one part of x and store the other. */
#define TWO_PARTS(space, T, I, n, name, rounding, part)                       \
    BUILTIN T##n name(T##n x, space T##n *to)                                 \
    {                                                                         \
        NAME_TYPES(T, I, n);                                                  \
        type whole = *to = rounding(x);                                       \
        return x == 0 ? x : ABS(x) == INFINITY ? COPYSIGN((type)0, x) : part; \
    }
#define PARTS(T, I, U, ...) EACH_SPACE(TWO_PARTS, T, I, __VA_ARGS__)
DEFINE(fract, REALS, PARTS, FLOOR, x - whole >= 1 ? (type)JUST_UNDER_ONE : x - whole)
DEFINE(modf, REALS, PARTS, TRUNC, COPYSIGN(x - whole, x))

#define SCALAR_X(T, I, U, n, name, ...) WITH_SCALARS(T, n, name, (T x, T##n y), ((T##n)x, y))
#define SCALAR_Z(T, I, U, n, name, ...) WITH_SCALARS(T, n, name, (T##n x, T##n y, T z), (x, y, (T##n)z))
#define SCALAR_X_Y(T, I, U, n, name, ...) WITH_SCALARS(T, n, name, (T x, T y, T##n z), ((T##n)x, (T##n)y, z))
#define SMOOTH_STEP(T, I, U, n, name, ...)                               \
    BUILTIN T##n name(T##n low, T##n high, T##n x)                       \
    {                                                                    \
        T##n t = FMIN(FMAX((x - low) / (high - low), (T##n)0), (T##n)1); \
        return t * t * (3 - 2 * t);                                      \
    }
DEFINE(min, REALS, BINARY, y < x ? y : x)
DEFINE(max, REALS, BINARY, x < y ? y : x)
DEFINE(clamp, REALS, TERNARY, FMIN(FMAX(x, y), z))
DEFINE(degrees, REALS, UNARY, (lane)(180 / M_PI) * x)
DEFINE(radians, REALS, UNARY, (lane)(M_PI / 180) * x)
DEFINE(mix, REALS, TERNARY, x + (y - x) * z)
DEFINE(step, REALS, BINARY, y < x ? (type)0 : (type)1)
DEFINE(smoothstep, REALS, SMOOTH_STEP, )
DEFINE(sign, REALS, UNARY, x != x ? (type)0 : x == 0 ? x : COPYSIGN((type)1, x))
DEFINE_FOR(VECTORS, min, REALS, SCALAR_Y, )
DEFINE_FOR(VECTORS, max, REALS, SCALAR_Y, )
DEFINE_FOR(VECTORS, clamp, REALS, SCALAR_Y_Z, )
DEFINE_FOR(VECTORS, mix, REALS, SCALAR_Z, )
DEFINE_FOR(VECTORS, step, REALS, SCALAR_X, )
DEFINE_FOR(VECTORS, smoothstep, REALS, SCALAR_X_Y, )
