/* Elementwise max. A work-item owns `chunk` consecutive indices of the walk, and takes them a run at a time. */
#include "common/base.h"
#include "common/vector.h"
#include "common/walk.h"
#include "elementwise/max.h"

INLINE void max_scalars(global float *out, const global float *a, const global float *b, const long *strides,
                        uint first, uint end)
{
    for (uint i = first; i < end; i++)
        out[i * strides[OUT]] = maximum(a[i * strides[A]], b[i * strides[B]]);
}

/* The output has stride 1, and each input 1 or 0. */
INLINE void max_vectors(global float *out, const global float *a, const global float *b, const long *strides,
                        uint count, bool streaming)
{
    uint i = streaming ? min(count, floats_to_alignment(out)) : 0;
    max_scalars(out, a, b, strides, 0, i);
    bool a_varies = strides[A] != 0;
    bool b_varies = strides[B] != 0;
    for (; i + VEC <= count; i += VEC) {
        floatv left = a_varies ? loadv(a + i) : (floatv)(*a);
        floatv right = b_varies ? loadv(b + i) : (floatv)(*b);
        if (streaming)
            stream(maximum(left, right), out + i);
        else
            storev(maximum(left, right), out + i);
    }
    max_scalars(out, a, b, strides, i, count);
}

GROUP_KERNEL void max_runs(global float *out, const global float *a, const global float *b, kn_walk walk, uint chunk,
                           uint streaming)
{
    const long strides[] = {walk.stride[0].of[OUT], walk.stride[0].of[A], walk.stride[0].of[B]};
    bool vectors = strides[OUT] == 1 && (ulong)strides[A] <= 1 && (ulong)strides[B] <= 1;
    uint index = get_global_id(0) * chunk;
    uint end = min(index + chunk, walk.count);
    while (index < end) {
        place at = locate(&walk, index);
        uint count = min(at.run, end - index);
        if (!vectors)
            max_scalars(out + at.offset[OUT], a + at.offset[A], b + at.offset[B], strides, 0, count);
        else if (streaming)
            max_vectors(out + at.offset[OUT], a + at.offset[A], b + at.offset[B], strides, count, true);
        else
            max_vectors(out + at.offset[OUT], a + at.offset[A], b + at.offset[B], strides, count, false);
        index += count;
    }
    end_streaming();
}
