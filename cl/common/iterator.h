/* From an index within a walk to each tensor's element. */
#include "common/iterator_layout.h"

/* PoCL's mul_hi works in 16-bit pieces. */
#ifdef VEC
#define high_half(a, b) (uint)((ulong)(a) * (b) >> 32)
#else
#define high_half mul_hi
#endif

typedef struct place {
    long offset[ITERATOR_OPERANDS];
    uint run; /* elements from here to the end of the innermost axis */
} place;

INLINE place locate(const kn_iterator *walk, uint index)
{
    place at = {{walk->offset[0], walk->offset[1], walk->offset[2]}, 0};
    SHORT_LOOP
    for (uint axis = 0; axis < ITERATOR_AXES; axis++) {
        if (axis >= walk->rank)
            break;
        uint outer = (high_half(index, walk->magic[axis]) + index) >> walk->shift[axis];
        uint within = index - outer * walk->size[axis];
        at.offset[0] += within * walk->stride[axis].of[0];
        at.offset[1] += within * walk->stride[axis].of[1];
        at.offset[2] += within * walk->stride[axis].of[2];
        if (axis == 0)
            at.run = walk->size[0] - within;
        index = outer;
    }
    return at;
}
