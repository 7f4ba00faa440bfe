/* Finding kernel rows in the kernel cache, for both families. slot_of[block][row] gives the slot that holds a
 * point's kernel row against a block. */
#pragma once

#include "svm/base.h"

/* Gives where a point's kernel row starts in the pool. Without `slot_of`, each point has the slot of its own number. */
INLINE ulong row_start(svm_block block, uint block_number, uint row, const global uint *slot_of, uint row_count)
{
    return block.pool_start + (ulong)(slot_of ? slot_of[(size_t)block_number * row_count + row] : row) * block.pitch;
}

/* The blocks of a problem's two sides, which may be the same. */
typedef struct sides {
    svm_block blocks[2];
    const global uint *slot_of[2];
} sides;

INLINE sides sides_of(const svm_problem *problem, const global svm_block *blocks, const global uint *slot_of,
                      uint row_count)
{
    uint2 numbers = (uint2)(problem->sides[0].block, problem->sides[1].block);
    sides both = {{blocks[numbers.x], blocks[numbers.y]},
                  {slot_of + (size_t)numbers.x * row_count, slot_of + (size_t)numbers.y * row_count}};
    return both;
}

/* Gives where a cached kernel row would start in the pool if its block began at point 0. */
INLINE long row_origin(const sides *both, uint side, uint row)
{
    return both->blocks[side].pool_start + (long)both->slot_of[side][row] * both->blocks[side].pitch -
           both->blocks[side].first;
}
