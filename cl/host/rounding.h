/* Rounding, as the maths functions and the conversions share it. The macros need the names of NAME_TYPES. */
#pragma once

#include "host/define.h"

#define BY_PRECISION(for_float, for_double) ((lane)(sizeof(lane) == 4 ? (for_float) : (for_double)))
#define SIGN_BIT AS(ints, (type)-0.0f)
#define COPYSIGN(x, sign) AS(type, (AS(ints, x) & ~SIGN_BIT) | (AS(ints, sign) & SIGN_BIT))

/* Every number from this one up is an integer. */
#define FIRST_WHOLE BY_PRECISION(0x1p23, 0x1p52)
#define JUST_UNDER_ONE BY_PRECISION(0x1.fffffep-1, 0x1.fffffffffffffp-1)

#if defined(__SSE4_1__) || defined(__aarch64__)
#define RINT(x) __builtin_elementwise_roundeven(x)
#define FLOOR(x) __builtin_elementwise_floor(x)
#define CEIL(x) __builtin_elementwise_ceil(x)
#define TRUNC(x) __builtin_elementwise_trunc(x)
#else
/* Without an instruction, the compiler would call the C library for each lane. */
#define RINT(x) (ABS(x) < FIRST_WHOLE ? COPYSIGN(ABS(x) + FIRST_WHOLE - FIRST_WHOLE, x) : (x))
#define FLOOR(x)                                           \
    ({                                                     \
        type exact_ = (x), nearest_ = RINT(exact_);        \
        nearest_ > exact_ ? nearest_ - (lane)1 : nearest_; \
    })
#define CEIL(x) (-FLOOR(-(x)))
#define TRUNC(x) COPYSIGN(FLOOR(ABS(x)), x)
#endif

/* The rounding modes, by the suffix of a function's name. */
enum {
    TO_NEAREST,
    TO_ZERO,
    UPWARDS,
    DOWNWARDS
};
#define MODE TO_NEAREST
#define MODE_rte TO_NEAREST
#define MODE_rtz TO_ZERO
#define MODE_rtp UPWARDS
#define MODE_rtn DOWNWARDS

/* Given a number and its nearest neighbour in a narrower format, both as `type`, gives what to add to the neighbour's
 * bits to round in a directed mode instead. */
#define STEP_FROM_NEAREST(mode, exact, nearest)            \
    (((mode) == UPWARDS     ? (exact) > (lane)0            \
      : (mode) == DOWNWARDS ? (exact) < (lane)0            \
                            : (ints)0)                     \
         ? (ABS(nearest) < ABS(exact) ? (ints)1 : (ints)0) \
         : (ABS(nearest) > ABS(exact) ? (ints)-1 : (ints)0))
