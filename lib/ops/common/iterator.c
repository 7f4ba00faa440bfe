#include "ops/common/iterator.h"

#include "base/arith.h"

#include <string.h>

enum {
    CUT_MULTIPLE = 64 /* Slices of the innermost axis are a multiple of this, to keep its alignment. */
};

static void insert_axis(kn_coalesced *dims, int64_t size, const int64_t strides[ITERATOR_OPERANDS])
{
    /* An axis that the first tensor repeats along goes outermost. */
    uint64_t rank_key = (uint64_t)strides[0] - 1;
    int at = dims->rank++;
    for (; at > 0 && rank_key < (uint64_t)dims->stride[at - 1][0] - 1; at--) {
        dims->size[at] = dims->size[at - 1];
        memcpy(dims->stride[at], dims->stride[at - 1], sizeof dims->stride[at]);
    }
    dims->size[at] = size;
    memcpy(dims->stride[at], strides, sizeof dims->stride[at]);
}

static void merge_axes(kn_coalesced *dims)
{
    int last = 0;
    for (int axis = 1; axis < dims->rank; axis++) {
        bool continues = true;
        for (int i = 0; i < ITERATOR_OPERANDS; i++)
            continues = continues && dims->stride[axis][i] == dims->stride[last][i] * dims->size[last];
        if (continues) {
            dims->size[last] *= dims->size[axis];
        } else {
            dims->size[++last] = dims->size[axis];
            memmove(dims->stride[last], dims->stride[axis], sizeof dims->stride[last]);
        }
    }
    dims->rank = last + 1;
}

kn_coalesced kn_coalesce(const kiln_tensor *const *tensors, int count)
{
    kn_coalesced dims = {.size = {1}};
    for (int i = 0; i < count; i++)
        dims.offset[i] = tensors[i]->offset;
    for (int axis = tensors[0]->rank - 1; axis >= 0; axis--) {
        int64_t size = tensors[0]->shape[axis];
        if (size == 1)
            continue;
        bool reversed = tensors[0]->strides[axis] < 0;
        int64_t strides[ITERATOR_OPERANDS] = {0};
        for (int i = 0; i < count; i++) {
            strides[i] = reversed ? -tensors[i]->strides[axis] : tensors[i]->strides[axis];
            dims.offset[i] -= reversed ? strides[i] * (size - 1) : 0;
        }
        insert_axis(&dims, size, strides);
    }
    merge_axes(&dims);
    return dims;
}

void kn_coalesced_swap_axes(kn_coalesced *dims, int a, int b)
{
    const kn_coalesced before = *dims;
    dims->size[a] = before.size[b];
    dims->size[b] = before.size[a];
    memcpy(dims->stride[a], before.stride[b], sizeof dims->stride[a]);
    memcpy(dims->stride[b], before.stride[a], sizeof dims->stride[b]);
}

static void add_axis(kn_iterator *iterator, uint64_t size, const int64_t strides[ITERATOR_OPERANDS])
{
    uint32_t axis = iterator->rank++;
    unsigned shift = kn_log2_up(size);
    iterator->size[axis] = (uint32_t)size;
    iterator->shift[axis] = shift;
    iterator->magic[axis] = (uint32_t)((((UINT64_C(1) << shift) - size) << 32) / size + 1);
    memcpy(iterator->stride[axis].of, strides, sizeof iterator->stride[axis].of);
    iterator->count *= (uint32_t)size;
}

kn_iterator kn_iterator_resized(const kn_iterator *line, uint32_t count)
{
    kn_iterator iterator = {.count = 1};
    memcpy(iterator.offset, line->offset, sizeof iterator.offset);
    add_axis(&iterator, count, line->stride[0].of);
    return iterator;
}

/* The slice has all of the axes inside `cut`, `length` indices of that one, and one index of each axis outside it. */
static kn_iterator slice_at(const kn_coalesced *dims, const int64_t *index, int cut, int64_t length)
{
    kn_iterator iterator = {.count = 1};
    for (int axis = 0; axis <= cut; axis++)
        add_axis(&iterator, (uint64_t)(axis < cut ? dims->size[axis] : length), dims->stride[axis]);
    for (int i = 0; i < ITERATOR_OPERANDS; i++) {
        iterator.offset[i] = dims->offset[i];
        for (int axis = cut; axis < dims->rank; axis++)
            iterator.offset[i] += index[axis] * dims->stride[axis][i];
    }
    return iterator;
}

kiln_status kn_coalesced_slice(const kn_coalesced *dims, uint32_t limit, kn_slice_fn run, void *user)
{
    int cut = 0;
    int64_t step = KN_MAX(limit, 1);
    for (; cut + 1 < dims->rank && dims->size[cut] <= step; cut++)
        step /= dims->size[cut];
    if (step > CUT_MULTIPLE && step < dims->size[cut])
        step -= step % CUT_MULTIPLE;

    int64_t index[ITERATOR_AXES] = {0};
    for (int axis = cut; axis < dims->rank;) {
        kn_iterator iterator = slice_at(dims, index, cut, KN_MIN(step, dims->size[cut] - index[cut]));
        KILN_TRY(run(user, &iterator));
        for (axis = cut; axis < dims->rank; axis++) {
            int64_t advance = axis == cut ? step : 1;
            if (advance < dims->size[axis] - index[axis]) {
                index[axis] += advance;
                break;
            }
            index[axis] = 0;
        }
    }
    return KILN_OK;
}

bool kn_iterator_is_quad_aligned(const kn_iterator *iterator, int operand, uint32_t first_axis)
{
    bool aligned = iterator->offset[operand] % 4 == 0;
    for (uint32_t axis = first_axis; axis < iterator->rank; axis++)
        aligned = aligned && iterator->stride[axis].of[operand] % 4 == 0;
    return aligned;
}
