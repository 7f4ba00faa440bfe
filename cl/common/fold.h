/* FOLD_N(op, v) combines the N lanes of a vector pairwise, with one of the operations below or any like them. */
#pragma once

#define FOLD_2(op, v) op((v).lo, (v).hi)
#define FOLD_4(op, v) FOLD_2(op, op((v).lo, (v).hi))
#define FOLD_8(op, v) FOLD_4(op, op((v).lo, (v).hi))
#define FOLD_16(op, v) FOLD_8(op, op((v).lo, (v).hi))

/* Unlike fmax and fmin, larger and smaller take one instruction. They give `b` if either argument is NaN. */
#define larger(a, b) ((a) > (b) ? (a) : (b))
#define smaller(a, b) ((a) < (b) ? (a) : (b))
#define plus(a, b) ((a) + (b))
#define either(a, b) ((a) | (b))
