/* From tensors of one shape to the walks that kernels take. */
#ifndef KN_OPS_WALK_H
#define KN_OPS_WALK_H

#include <kiln/tensor.h>

#include "common/walk_layout.h"

/* A walk of any length, with its axes in the memory order of the first tensor, and merged wherever all the tensors
 * allow. The order of the elements is not kept. */
typedef struct kn_space {
    int rank;
    int64_t size[WALK_AXES];
    int64_t stride[WALK_AXES][WALK_OPERANDS];
    int64_t offset[WALK_OPERANDS];
} kn_space;

/* The tensors have the same shape, and are not empty. */
kn_space kn_space_of(const kiln_tensor *const *tensors, int count);

void kn_space_swap_axes(kn_space *space, int a, int b);

typedef kiln_status (*kn_slice_fn)(void *user, const kn_walk *walk);

/* Cuts the space into walks of at most `limit` elements, and calls `run` on each until one fails. */
kiln_status kn_space_slice(const kn_space *space, uint32_t limit, kn_slice_fn run, void *user);

/* A walk of rank 1, with another length. */
kn_walk kn_walk_resized(const kn_walk *line, uint32_t count);

/* Whether an operand's offset, and its strides from `first_axis` outwards, are multiples of four elements. */
bool kn_walk_is_quad_aligned(const kn_walk *walk, int operand, uint32_t first_axis);

#endif
