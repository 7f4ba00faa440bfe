/* Turns tensors of one shape into the strided iterators that kernels take. */
#ifndef KN_OPS_COMMON_ITERATOR_H
#define KN_OPS_COMMON_ITERATOR_H

#include <kiln/tensor.h>

#include "common/iterator_layout.h"

/* The coalesced dimensions of some tensors, which may have any number of elements. The axes are in the memory order of
 * the first tensor, and are merged wherever all the tensors allow. The order of the elements is not kept. */
typedef struct kn_coalesced {
    int rank;
    int64_t size[ITERATOR_AXES];
    int64_t stride[ITERATOR_AXES][ITERATOR_OPERANDS];
    int64_t offset[ITERATOR_OPERANDS];
} kn_coalesced;

/* The tensors have the same shape, and are not empty. */
kn_coalesced kn_coalesce(const kiln_tensor *const *tensors, int count);

void kn_coalesced_swap_axes(kn_coalesced *dims, int a, int b);

typedef kiln_status (*kn_slice_fn)(void *user, const kn_iterator *iterator);

/* Cuts the elements into iterators of at most `limit`, and calls `run` on each until one fails. */
kiln_status kn_coalesced_slice(const kn_coalesced *dims, uint32_t limit, kn_slice_fn run, void *user);

/* Gives a copy of an iterator of rank 1, with another length. */
kn_iterator kn_iterator_resized(const kn_iterator *line, uint32_t count);

/* Tells whether an operand's offset, and its strides from `first_axis` outwards, are multiples of four elements. */
bool kn_iterator_is_quad_aligned(const kn_iterator *iterator, int operand, uint32_t first_axis);

#endif
