/* The vectors that a reduction computes on. reduce/sum.h and reduce/extreme.h each define a `term`, which an element
 * becomes, a `total`, in which terms accumulate, and a `result`. All are macros, because vector types and conversions
 * are pasted from them. */
#pragma once

#include "common/element.h"
#include "common/fold.h"
#include "reduce/layout.h"

#define many(type) PASTE(type, WIDTH)
#define terms many(term)
#define totals many(total)
#define EACH_4(f, i) f(i), f(i + 1), f(i + 2), f(i + 3)

#ifdef VEC
#include "common/vector.h"
#define WIDTH REDUCE_CPU_WIDTH
#define BLOCK_VECTORS (REDUCE_CPU_COLUMNS / WIDTH)
#define EACH_LANE(f) EACH_4(f, 0), EACH_4(f, 4), EACH_4(f, 8), EACH_4(f, 12)
#define FOLD_QUADS(op, quads) op(op(quads[0], quads[2]), op(quads[1], quads[3]))
#define load_whole(pointer) unaligned(const global, many(element), pointer)
#else
#define WIDTH REDUCE_GPU_WIDTH
#define BLOCK_VECTORS 1
#define EACH_LANE(f) EACH_4(f, 0)
#define load_whole(pointer) (*(const global many(element) *)(pointer))
#define prefetch_line(pointer)
#endif

/* Defines fold_vector, which combines a vector's lanes pairwise. Oclgrind misreads the halves of a long vector. */
#ifdef VEC
#define DEFINE_FOLD(op)                                     \
    INLINE total fold_vector(totals all)                    \
    {                                                       \
        union {                                             \
            totals all;                                     \
            PASTE(total, 4) quads[WIDTH / 4];               \
        } parts = {all};                                    \
        PASTE(total, 4) four = FOLD_QUADS(op, parts.quads); \
        return FOLD_4(op, four);                            \
    }
#else
#define DEFINE_FOLD(op)                  \
    INLINE total fold_vector(totals all) \
    {                                    \
        return FOLD_4(op, all);          \
    }
#endif
