/* Between rows in private memory and vectors that have a lane for each row, four columns at a time. The includer
 * defines WIDTH, `number` and `number4`, and the vectors `numbers` and `integers`. */
typedef union quartered {
    numbers whole;
    number4 quads[WIDTH / 4];
} quartered;

typedef number4 __attribute__((aligned(sizeof(number)))) loose_quad;
#define quad_at(pointer) (*(loose_quad *)(pointer))

/* Within each four lanes, two of `a` and two of `b`. Only clang's built-in reliably becomes one instruction, but
 * Oclgrind takes its result to be uninitialised. */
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
#define PAIRS(a, b, odd) shuffle2(a, b, (PASTE(u, integers))(PAIR_LANES(odd)))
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

/* Four columns of WIDTH packed rows. */
INLINE void read_columns(numbers *columns, const number *rows, long length)
{
    numbers squares[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        quartered parts;
#pragma unroll
        for (int square = 0; square < WIDTH / 4; square++)
            parts.quads[square] = quad_at(rows + (4 * square + i) * length);
        squares[i] = parts.whole;
    }
    transpose(columns, squares);
}

/* In order, so that each row overwrites what one of fewer than four elements spilled into it. */
INLINE void write_columns(number *rows, const numbers *columns, long length)
{
    numbers squares[4];
    transpose(squares, columns);
#pragma unroll
    for (int row = 0; row < WIDTH; row++) {
        quartered parts = {squares[row % 4]};
        quad_at(rows + row * length) = parts.quads[row / 4];
    }
}
