/* The geometric functions. */
#pragma once

#include "host/intrinsics.h"
#include "host/rounding.h"

#define CROSS_WIDTHS(...) WIDTH(3, __VA_ARGS__) WIDTH(4, __VA_ARGS__)
#define UP_TO_FOUR(...) SCALAR(__VA_ARGS__) WIDTH(2, __VA_ARGS__) CROSS_WIDTHS(__VA_ARGS__)

#define DOT(n, a, b)                           \
    ({                                         \
        type products = (a) * (b);             \
        lane sum = -0.0f;                      \
        EACH_LANE(n) sum += LANE(n, products); \
        sum;                                   \
    })

/* Gives a power of two that brings a vector to where the sum of its squares neither overflows nor loses bits. */
#define SAFE_SCALE(squares) (squares == INFINITY ? BY_PRECISION(0x1p-66, 0x1p-514) : BY_PRECISION(0x1p100, 0x1p600))
#define IS_UNSAFE(squares) __builtin_expect(squares == INFINITY || squares < BY_PRECISION(0x1p-100, 0x1p-960), 0)

#define LENGTH_OF(T, I, n, head, vector, is_careful) \
    BUILTIN T head                                   \
    {                                                \
        NAME_TYPES(T, I, n);                         \
        type v = vector;                             \
        T squares = DOT(n, v, v);                    \
        if (!is_careful || !IS_UNSAFE(squares))      \
            return square_root(squares);             \
        T scale = SAFE_SCALE(squares);               \
        v *= scale;                                  \
        return square_root(DOT(n, v, v)) / scale;    \
    }
#define LENGTH(T, I, U, n, name, is_careful) LENGTH_OF(T, I, n, name(T##n x), x, is_careful)
#define LENGTH_BETWEEN(T, I, U, n, name, is_careful) LENGTH_OF(T, I, n, name(T##n x, T##n y), x - y, is_careful)

/* Infinite lanes count as 1, and the others beside them as 0. */
#define NORMALIZE(T, I, U, n, name, is_careful)                          \
    BUILTIN T##n name(T##n x)                                            \
    {                                                                    \
        NAME_TYPES(T, I, n);                                             \
        T squares = DOT(n, x, x);                                        \
        if (is_careful && IS_UNSAFE(squares)) {                          \
            x *= SAFE_SCALE(squares);                                    \
            if (DOT(n, x, x) == INFINITY)                                \
                x = COPYSIGN(ABS(x) == INFINITY ? (type)1 : (type)0, x); \
            squares = DOT(n, x, x);                                      \
        }                                                                \
        return squares == 0 ? x : x / square_root(squares);              \
    }

#define DOT_PRODUCT(T, I, U, n, name, ...) RETURNING(T, I, n, T name(T##n x, T##n y), DOT(n, x, y))
#define CROSS_PRODUCT(T, I, U, n, name, ...)        \
    BUILTIN T##n name(T##n x, T##n y)               \
    {                                               \
        T##n result = 0;                            \
        result.xyz = x.yzx * y.zxy - x.zxy * y.yzx; \
        return result;                              \
    }

DEFINE_FOR(CROSS_WIDTHS, cross, REALS, CROSS_PRODUCT, )
DEFINE_FOR(UP_TO_FOUR, dot, REALS, DOT_PRODUCT, )
DEFINE_FOR(UP_TO_FOUR, length, REALS, LENGTH, true)
DEFINE_FOR(UP_TO_FOUR, distance, REALS, LENGTH_BETWEEN, true)
DEFINE_FOR(UP_TO_FOUR, normalize, REALS, NORMALIZE, true)
DEFINE_FOR(UP_TO_FOUR, fast_length, FLOAT, LENGTH, false)
DEFINE_FOR(UP_TO_FOUR, fast_distance, FLOAT, LENGTH_BETWEEN, false)
DEFINE_FOR(UP_TO_FOUR, fast_normalize, FLOAT, NORMALIZE, false)
