#include "ops/common/iterator.h"

#include "base/arith.h"

#include <string.h>

enum {
    CUT_MULTIPLE = 64 /* slices of an innermost axis keep its alignment */
};

static void insert_axis(kn_coalesced *space, int64_t size, const int64_t strides[ITERATOR_OPERANDS])
{
    /* An axis that the first tensor repeats along goes outermost. */
    uint64_t rank_key = (uint64_t)strides[0] - 1;
    int at = space->rank++;
    for (; at > 0 && rank_key < (uint64_t)space->stride[at - 1][0] - 1; at--) {
        space->size[at] = space->size[at - 1];
        memcpy(space->stride[at], space->stride[at - 1], sizeof space->stride[at]);
    }
    space->size[at] = size;
    memcpy(space->stride[at], strides, sizeof space->stride[at]);
}

static void merge_axes(kn_coalesced *space)
{
    int last = 0;
    for (int axis = 1; axis < space->rank; axis++) {
        bool continues = true;
        for (int i = 0; i < ITERATOR_OPERANDS; i++)
            continues = continues && space->stride[axis][i] == space->stride[last][i] * space->size[last];
        if (continues) {
            space->size[last] *= space->size[axis];
        } else {
            space->size[++last] = space->size[axis];
            memmove(space->stride[last], space->stride[axis], sizeof space->stride[last]);
        }
    }
    space->rank = last + 1;
}

kn_coalesced kn_coalesce(const kiln_tensor *const *tensors, int count)
{
    kn_coalesced space = {.size = {1}};
    for (int i = 0; i < count; i++)
        space.offset[i] = tensors[i]->offset;
    for (int axis = tensors[0]->rank - 1; axis >= 0; axis--) {
        int64_t size = tensors[0]->shape[axis];
        if (size == 1)
            continue;
        bool reversed = tensors[0]->strides[axis] < 0;
        int64_t strides[ITERATOR_OPERANDS] = {0};
        for (int i = 0; i < count; i++) {
            strides[i] = reversed ? -tensors[i]->strides[axis] : tensors[i]->strides[axis];
            space.offset[i] -= reversed ? strides[i] * (size - 1) : 0;
        }
        insert_axis(&space, size, strides);
    }
    merge_axes(&space);
    return space;
}

void kn_coalesced_swap_axes(kn_coalesced *space, int a, int b)
{
    const kn_coalesced before = *space;
    space->size[a] = before.size[b];
    space->size[b] = before.size[a];
    memcpy(space->stride[a], before.stride[b], sizeof space->stride[a]);
    memcpy(space->stride[b], before.stride[a], sizeof space->stride[b]);
}

static void add_axis(kn_iterator *walk, uint64_t size, const int64_t strides[ITERATOR_OPERANDS])
{
    uint32_t axis = walk->rank++;
    unsigned shift = kn_log2_up(size);
    walk->size[axis] = (uint32_t)size;
    walk->shift[axis] = shift;
    walk->magic[axis] = (uint32_t)((((UINT64_C(1) << shift) - size) << 32) / size + 1);
    memcpy(walk->stride[axis].of, strides, sizeof walk->stride[axis].of);
    walk->count *= (uint32_t)size;
}

kn_iterator kn_iterator_resized(const kn_iterator *line, uint32_t count)
{
    kn_iterator walk = {.count = 1};
    memcpy(walk.offset, line->offset, sizeof walk.offset);
    add_axis(&walk, count, line->stride[0].of);
    return walk;
}

/* All of the axes inside `cut`, `length` indices of that one, and one index of each axis outside it. */
static kn_iterator slice_at(const kn_coalesced *space, const int64_t *index, int cut, int64_t length)
{
    kn_iterator walk = {.count = 1};
    for (int axis = 0; axis <= cut; axis++)
        add_axis(&walk, (uint64_t)(axis < cut ? space->size[axis] : length), space->stride[axis]);
    for (int i = 0; i < ITERATOR_OPERANDS; i++) {
        walk.offset[i] = space->offset[i];
        for (int axis = cut; axis < space->rank; axis++)
            walk.offset[i] += index[axis] * space->stride[axis][i];
    }
    return walk;
}

kiln_status kn_coalesced_slice(const kn_coalesced *space, uint32_t limit, kn_slice_fn run, void *user)
{
    int cut = 0;
    int64_t step = KN_MAX(limit, 1);
    for (; cut + 1 < space->rank && space->size[cut] <= step; cut++)
        step /= space->size[cut];
    if (step > CUT_MULTIPLE && step < space->size[cut])
        step -= step % CUT_MULTIPLE;

    int64_t index[ITERATOR_AXES] = {0};
    for (int axis = cut; axis < space->rank;) {
        kn_iterator walk = slice_at(space, index, cut, KN_MIN(step, space->size[cut] - index[cut]));
        KILN_TRY(run(user, &walk));
        for (axis = cut; axis < space->rank; axis++) {
            int64_t advance = axis == cut ? step : 1;
            if (advance < space->size[axis] - index[axis]) {
                index[axis] += advance;
                break;
            }
            index[axis] = 0;
        }
    }
    return KILN_OK;
}

bool kn_iterator_is_quad_aligned(const kn_iterator *walk, int operand, uint32_t first_axis)
{
    bool aligned = walk->offset[operand] % 4 == 0;
    for (uint32_t axis = first_axis; axis < walk->rank; axis++)
        aligned = aligned && walk->stride[axis].of[operand] % 4 == 0;
    return aligned;
}
