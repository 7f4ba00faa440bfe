/* Finds each operand's element from an index of a strided iterator. */
#pragma once

#include "common/base.h"
#include "common/iterator_layout.h"

/* PoCL's mul_hi works in 16-bit pieces. */
#ifdef VEC
#define high_half(a, b) (uint)((ulong)(a) * (b) >> 32)
#else
#define high_half mul_hi
#endif

typedef struct location {
    long offset[ITERATOR_OPERANDS];
    uint run; /* the number of elements from this one to the end of the innermost axis */
} location;

INLINE location locate(const kn_iterator *iterator, uint index)
{
    location at; /* This has no initialiser, because Mesa keeps an array that has one in scratch memory. */
    at.offset[0] = iterator->offset[0];
    at.offset[1] = iterator->offset[1];
    at.offset[2] = iterator->offset[2];
    at.run = 0;
    SHORT_LOOP
    for (uint axis = 0; axis < ITERATOR_AXES; axis++) {
        if (axis >= iterator->rank)
            break;
        uint outer = (high_half(index, iterator->magic[axis]) + index) >> iterator->shift[axis];
        uint within = index - outer * iterator->size[axis];
        at.offset[0] += within * iterator->stride[axis].of[0];
        at.offset[1] += within * iterator->stride[axis].of[1];
        at.offset[2] += within * iterator->stride[axis].of[2];
        if (axis == 0)
            at.run = iterator->size[0] - within;
        index = outer;
    }
    return at;
}
