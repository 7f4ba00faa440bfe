/* The gpu family's elementwise kernels. Neighbouring work-items own neighbouring indices of the iterator, and an item's
 * own indices lie a group apart. Each item loads all that it needs before it stores, so that its loads overlap even
 * though the output may be an input.
 *
 * Expects the same as elementwise/kernels.cl. */
#pragma once

#include "elementwise/start.h"

/* Lanes past the end of the iterator repeat its last element. */
INLINE numbers load_quad(const global void *in, const location *at, const kn_iterator *iterator,
                         const elementwise_job *job, int operand)
{
    long first = at->offset[operand];
    if (iterator->stride[0].of[operand] == 0)
        return load_one(in, first, job, operand);
    if (at->run >= 4)
        return load_many(in, first, job, operand);
    number last = load_one(in, first + at->run - 1, job, operand);
    return (numbers)(load_one(in, first, job, operand), load_one(in, first + (at->run > 1), job, operand), last, last);
}

/* Stores no more than `run` of the four. */
INLINE void store_quad(global uchar *out, long at, numbers result, uint run, const elementwise_job *job)
{
    if (run >= 4) {
        store_many(out, at, result, job, false);
        return;
    }
#pragma unroll
    for (uint i = 0; i < 3; i++, result = result.yzwx)
        if (i < run)
            store_one(out, at + i, result.x, job);
}

/* A work-item owns ELEMENTWISE_GPU_QUADS quads, and a group GROUP times as many consecutive ones. This kernel is for
 * contiguous tensors, scalars, and broadcast rows and columns: the output's innermost stride is 1, and each input's is
 * 1 or 0. Every run of stride 1 starts at a multiple of four elements, and only an iterator of rank 1 may end within a
 * quad. */
GROUP_KERNEL void elementwise_quads(global uchar *out, const global uchar *a, const global uchar *b,
                                    kn_iterator iterator, elementwise_job job)
{
    uint first = 4 * (uint)(get_group_id(0) * GROUP * ELEMENTWISE_GPU_QUADS + get_local_id(0));
    long to[ELEMENTWISE_GPU_QUADS];
    uint runs[ELEMENTWISE_GPU_QUADS];
    numbers left[ELEMENTWISE_GPU_QUADS];
    numbers right[ELEMENTWISE_GPU_QUADS];
    if (first >= iterator.count)
        return;
    /* Mesa's compiler for Mali would not unroll these as loops, and would leave the arrays in scratch memory. */
    EACH_VECTOR(ELEMENTWISE_GPU_QUADS, {
        location at = locate(&iterator, first + 4 * j * GROUP < iterator.count ? first + 4 * j * GROUP : first);
        to[j] = at.offset[OUT];
        runs[j] = first + 4 * j * GROUP < iterator.count ? at.run : 0;
        left[j] = load_quad(a, &at, &iterator, &job, A);
        right[j] = INPUTS == 2 ? load_quad(b, &at, &iterator, &job, B) : left[j];
    });
    numbers results[ELEMENTWISE_GPU_QUADS];
    combine(results, left, right, ELEMENTWISE_GPU_QUADS, &job);
    EACH_VECTOR(ELEMENTWISE_GPU_QUADS, store_quad(out, to[j], results[j], runs[j], &job));
}

/* A work-item owns four single indices, and a group 4 * GROUP consecutive ones. The operands may have any strides. */
GROUP_KERNEL void elementwise_strided(global uchar *out, const global uchar *a, const global uchar *b,
                                      kn_iterator iterator, elementwise_job job)
{
    uint first = get_group_id(0) * GROUP * 4 + get_local_id(0);
    numbers left = 0;
    numbers right = 0;
    long4 to = 0;
    if (first >= iterator.count)
        return;
    for (uint i = 0; i < 4; i++) {
        location at = locate(&iterator, first + i * GROUP < iterator.count ? first + i * GROUP : first);
        to = (long4)(to.yzw, at.offset[OUT]);
        left = (numbers)(left.yzw, load_one(a, at.offset[A], &job, A));
        if (INPUTS == 2)
            right = (numbers)(right.yzw, load_one(b, at.offset[B], &job, B));
    }
    numbers result;
    combine(&result, &left, &right, 1, &job);
    for (uint i = 0; i < 4 && first + i * GROUP < iterator.count; i++, result = result.yzwx, to = to.yzwx)
        store_one(out, to.x, result.x, &job);
}
