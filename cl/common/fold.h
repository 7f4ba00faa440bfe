/* Combining the lanes of a vector, pairwise. */
#pragma once

#define FOLD_2(op, v) op((v).lo, (v).hi)
#define FOLD_4(op, v) FOLD_2(op, op((v).lo, (v).hi))
#define FOLD_8(op, v) FOLD_4(op, op((v).lo, (v).hi))
#define FOLD_16(op, v) FOLD_8(op, op((v).lo, (v).hi))

/* One instruction each, unlike fmax and fmin. They give `b` if either is NaN. */
#define larger(a, b) ((a) > (b) ? (a) : (b))
#define smaller(a, b) ((a) < (b) ? (a) : (b))
#define plus(a, b) ((a) + (b))
#define either(a, b) ((a) | (b))
