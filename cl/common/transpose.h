/* Transposes between rows in private memory and vectors that have a lane for each row, four columns at a time. Expects:
 *
 *   #define WIDTH 8          // 4, 8 or 16
 *   #define number float
 *   #define LANE_INTEGER int // the signed integer of a number's size
 *   typedef float8 numbers;  // WIDTH numbers
 */
#pragma once

#include "common/base.h"

typedef PASTE(number, 4) number4;

typedef union quad_view {
    numbers whole;
    number4 quads[WIDTH / 4];
} quad_view;

typedef number4 __attribute__((aligned(sizeof(number)))) unaligned_quad;
#define quad_at(pointer) (*(unaligned_quad *)(pointer))

/* PAIRS takes, within each four lanes, the even or the odd two of `a` and then of `b`. Only clang's built-in reliably
 * becomes one instruction, but Oclgrind takes its result to be uninitialised. */
#define FOUR_LANES(at) at, at + 2, WIDTH + at, WIDTH + at + 2
#if WIDTH == 4
#define PAIR_LANES(odd) FOUR_LANES(odd)
#elif WIDTH == 8
#define PAIR_LANES(odd) FOUR_LANES(odd), FOUR_LANES(odd + 4)
#else
#define PAIR_LANES(odd) FOUR_LANES(odd), FOUR_LANES(odd + 4), FOUR_LANES(odd + 8), FOUR_LANES(odd + 12)
#endif
#if defined(CLANG) && !defined(NO_INLINING)
#define PAIRS(a, b, odd) __builtin_shufflevector(a, b, PAIR_LANES(odd))
#else
#define PAIRS(a, b, odd) shuffle2(a, b, (PASTE(PASTE(u, LANE_INTEGER), WIDTH))(PAIR_LANES(odd)))
#endif

/* Transposes each 4 x 4 square of four vectors. */
INLINE void transpose(numbers *to, const numbers *from)
{
    numbers evens[2] = {PAIRS(from[0], from[1], 0), PAIRS(from[2], from[3], 0)};
    numbers odds[2] = {PAIRS(from[0], from[1], 1), PAIRS(from[2], from[3], 1)};
    to[0] = PAIRS(evens[0], evens[1], 0);
    to[1] = PAIRS(odds[0], odds[1], 0);
    to[2] = PAIRS(evens[0], evens[1], 1);
    to[3] = PAIRS(odds[0], odds[1], 1);
}

/* Reads four columns of WIDTH packed rows, each of `length` numbers. */
INLINE void read_columns(numbers *columns, const number *rows, long length)
{
    numbers squares[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        quad_view parts;
#pragma unroll
        for (int square = 0; square < WIDTH / 4; square++)
            parts.quads[square] = quad_at(rows + (4 * square + i) * length);
        squares[i] = parts.whole;
    }
    transpose(columns, squares);
}

/* Writes four columns. The rows go in order, so that if they have fewer than four elements, each overwrites what the
 * one before spilled into it. */
INLINE void write_columns(number *rows, const numbers *columns, long length)
{
    numbers squares[4];
    transpose(squares, columns);
#pragma unroll
    for (int row = 0; row < WIDTH; row++) {
        quad_view parts = {squares[row % 4]};
        quad_at(rows + row * length) = parts.quads[row / 4];
    }
}
