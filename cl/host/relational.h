/* The relational functions and the shuffles. OpenCL C's own operators already give -1 in a vector and 1 in a scalar,
 * and its `?:` already tests the top bit of a lane. */
#pragma once

#include "host/rounding.h"

#define TEST(T, I, U, n, name, value) RETURNING(T, I, n, BY_SHAPE(n, int, I##n) name(T##n x), value)
#define COMPARISON(T, I, U, n, name, value) RETURNING(T, I, n, BY_SHAPE(n, int, I##n) name(T##n x, T##n y), value)
DEFINE(isequal, REALS, COMPARISON, x == y)
DEFINE(isnotequal, REALS, COMPARISON, x != y)
DEFINE(isgreater, REALS, COMPARISON, x > y)
DEFINE(isgreaterequal, REALS, COMPARISON, x >= y)
DEFINE(isless, REALS, COMPARISON, x < y)
DEFINE(islessequal, REALS, COMPARISON, x <= y)
DEFINE(islessgreater, REALS, COMPARISON, (x < y) | (x > y))
DEFINE(isordered, REALS, COMPARISON, (x == x) & (y == y))
DEFINE(isunordered, REALS, COMPARISON, (x != x) | (y != y))
DEFINE(isfinite, REALS, TEST, ABS(x) < INFINITY)
DEFINE(isinf, REALS, TEST, ABS(x) == INFINITY)
DEFINE(isnan, REALS, TEST, x != x)
DEFINE(isnormal, REALS, TEST, (ABS(x) >= BY_PRECISION(FLT_MIN, DBL_MIN)) & (ABS(x) < INFINITY))
DEFINE(signbit, REALS, TEST, AS(ints, x) < 0)

#define OF_TOP_BITS(T, I, U, n, name, reduce) \
    RETURNING(T, I, n, int name(T##n x), BY_SHAPE(n, x < 0, reduce(x < (lane)0) != 0))
DEFINE(any, SIGNED, OF_TOP_BITS, __builtin_reduce_or)
DEFINE(all, SIGNED, OF_TOP_BITS, __builtin_reduce_and)

#define SELECT_BY(T, mask)                  \
    BUILTIN T select(T x, T y, mask take_y) \
    {                                       \
        return take_y ? y : x;              \
    }
#define SELECTS(T, I, U, n, ...) SELECT_BY(T##n, I##n) SELECT_BY(T##n, U##n)
DEFINE(select, NUMBERS, SELECTS, )
DEFINE(bitselect, NUMBERS, TERNARY, AS(type, (ints)((AS(ints, x) & ~AS(ints, z)) | (AS(ints, y) & AS(ints, z)))))

/* With a constant mask, the unrolled loop becomes one of the compiler's own shuffles. */
#define SHUFFLE(T, n, head, value)                        \
    BUILTIN T##n head                                     \
    {                                                     \
        T##n result = 0;                                  \
        _Pragma("unroll") EACH_LANE(n) result[i] = value; \
        return result;                                    \
    }
#define FROM_ONE(T, U, n, m) SHUFFLE(T, n, shuffle(T##m x, U##n mask), x[mask[i] % m])
#define FROM_TWO(T, U, n, m) \
    SHUFFLE(T, n, shuffle2(T##m x, T##m y, U##n mask), mask[i] & m ? y[mask[i] % m] : x[mask[i] % m])
#define SHUFFLES(T, I, U, n, name, form) form(T, U, n, 2) form(T, U, n, 4) form(T, U, n, 8) form(T, U, n, 16)
DEFINE_FOR(POWERS_OF_TWO, shuffle, NUMBERS, SHUFFLES, FROM_ONE)
DEFINE_FOR(POWERS_OF_TWO, shuffle2, NUMBERS, SHUFFLES, FROM_TWO)
