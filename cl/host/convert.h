/* The conversions. In these forms T is the source's lane, and D the destination's. */
#pragma once

#include "host/rounding.h"

#define WHOLE(x) (x)
#define WHOLE_rtz(x) (x)
#define WHOLE_rte RINT
#define WHOLE_rtp CEIL
#define WHOLE_rtn FLOOR

#define CONVERSION(T, I, n, name, D, value) RETURNING(T, I, n, D##n name(T##n x), CONVERT(n, D##n, value))
#define PLAIN(T, I, U, n, name, D, mode) CONVERSION(T, I, n, name, D, x)
#define ROUNDED(T, I, U, n, name, D, mode) CONVERSION(T, I, n, name, D, WHOLE##mode(x))
#define CLAMPED(T, I, U, n, name, D, mode)                                      \
    CONVERSION(T, I, n, name, D,                                                \
               MIN(MAX(x, (type)(lane)MAX((long)LOWEST_##T, (long)LOWEST_##D)), \
                   (type)(lane)MIN((ulong)HIGHEST_##T, (ulong)HIGHEST_##D)))

/* Where the source cannot hold the destination's highest value, the lanes that overflow get its bits afterwards. */
#define ROUNDED_AND_CLAMPED(T, I, U, n, name, D, mode)                                    \
    BUILTIN D##n name(T##n x)                                                             \
    {                                                                                     \
        NAME_TYPES(T, I, n);                                                              \
        lane limit = (lane)HIGHEST_##D + 1, last = limit * JUST_UNDER_ONE;                \
        x = x == x ? WHOLE##mode(x) : (type)0;                                            \
        D##n result = CONVERT(n, D##n, FMIN(FMAX(x, (type)LOWEST_##D), (type)last));      \
        if (sizeof(D) >= sizeof(T))                                                       \
            result |= CONVERT(n, D##n, x >= limit ? (ints)-1 : (ints)0) & (D)HIGHEST_##D; \
        return result;                                                                    \
    }

/* Drops the bits that a float of this precision cannot hold. If the result is to be the next float away from zero,
 * `step` receives 1. */
INLINE ulong keep_leading_bits(ulong magnitude, bool is_negative, int precision, int mode, int *step)
{
    int excess = MAX(64 - __builtin_clzl(magnitude | 1) - precision, 0);
    ulong kept = magnitude >> excess << excess;
    *step = kept != magnitude && mode == (is_negative ? DOWNWARDS : UPWARDS);
    return kept;
}

#define BITS_float uint
#define BITS_double ulong
#define DIRECTED_INTEGER(T, I, U, n, name, D, mode)                                                          \
    BUILTIN D##n name(T##n x)                                                                                \
    {                                                                                                        \
        D##n result = 0;                                                                                     \
        EACH_LANE(n)                                                                                         \
        {                                                                                                    \
            bool is_negative = LANE(n, x) < 0;                                                               \
            ulong magnitude = is_negative ? -(ulong)LANE(n, x) : LANE(n, x);                                 \
            int step;                                                                                        \
            D kept = keep_leading_bits(magnitude, is_negative, sizeof(D) == 4 ? 24 : 53, MODE##mode, &step); \
            LANE(n, result) = AS(D, AS(BITS_##D, is_negative ? -kept : kept) + step);                        \
        }                                                                                                    \
        return result;                                                                                       \
    }
#define DIRECTED_REAL(T, I, U, n, name, D, mode)                                 \
    BUILTIN D##n name(T##n x)                                                    \
    {                                                                            \
        NAME_TYPES(T, I, n);                                                     \
        typedef PASTE(BITS_##D, n) bits;                                         \
        D##n nearest = CONVERT(n, D##n, x);                                      \
        ints step = STEP_FROM_NEAREST(MODE##mode, x, CONVERT(n, type, nearest)); \
        return AS(D##n, AS(bits, nearest) + CONVERT(n, bits, step));             \
    }

/* A conversion's name has its width, so it has one overload for each source. */
#define FROM_ALL(of_integer, of_real, ...) INTEGERS(of_integer, __VA_ARGS__) REALS(of_real, __VA_ARGS__)
#define DEFINE_CONVERSION(name, of_integer, of_real, n, D, mode) \
    IF_USED(name, FROM_ALL)(of_integer, of_real, n, name, D, mode)

/* clang-format off */
#define TO_INTEGER_IN_MODE(D, n, mode) \
    DEFINE_CONVERSION(convert_##D##n##mode, PLAIN, ROUNDED, n, D, mode) \
    DEFINE_CONVERSION(convert_##D##n##_sat##mode, CLAMPED, ROUNDED_AND_CLAMPED, n, D, mode)
#define TO_INTEGER(D, n) \
    TO_INTEGER_IN_MODE(D, n, ) TO_INTEGER_IN_MODE(D, n, _rte) TO_INTEGER_IN_MODE(D, n, _rtz) \
    TO_INTEGER_IN_MODE(D, n, _rtp) TO_INTEGER_IN_MODE(D, n, _rtn)
#define TO_REAL(D, n) \
    DEFINE_CONVERSION(convert_##D##n, PLAIN, PLAIN, n, D, ) \
    DEFINE_CONVERSION(convert_##D##n##_rte, PLAIN, PLAIN, n, D, _rte) \
    DEFINE_CONVERSION(convert_##D##n##_rtz, DIRECTED_INTEGER, DIRECTED_REAL, n, D, _rtz) \
    DEFINE_CONVERSION(convert_##D##n##_rtp, DIRECTED_INTEGER, DIRECTED_REAL, n, D, _rtp) \
    DEFINE_CONVERSION(convert_##D##n##_rtn, DIRECTED_INTEGER, DIRECTED_REAL, n, D, _rtn)
#define CONVERSIONS(to, D) to(D, ) to(D, 2) to(D, 3) to(D, 4) to(D, 8) to(D, 16)
/* clang-format on */
CONVERSIONS(TO_INTEGER, char)
CONVERSIONS(TO_INTEGER, uchar)
CONVERSIONS(TO_INTEGER, short)
CONVERSIONS(TO_INTEGER, ushort)
CONVERSIONS(TO_INTEGER, int)
CONVERSIONS(TO_INTEGER, uint)
CONVERSIONS(TO_INTEGER, long)
CONVERSIONS(TO_INTEGER, ulong)
CONVERSIONS(TO_REAL, float)
CONVERSIONS(TO_REAL, double)
