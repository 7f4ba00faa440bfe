/* Reading the values of points, for both families. */
#pragma once

#include "svm/base.h"

#define SHARD_PARAMETERS                                                                                    \
    const global float4 *s0, const global float4 *s1, const global float4 *s2, const global float4 *s3,     \
        const global float4 *s4, const global float4 *s5, const global float4 *s6, const global float4 *s7, \
        const global float4 *s8

#ifdef VEC
typedef const global float4 *const *shards;
#define DECLARE_SHARDS(name) const global float4 *const name[] = {s0, s1, s2, s3, s4, s5, s6, s7, s8}
#define shard_at(all, index) (all)[index]
#else
/* This is not an array, which a GPU would have to keep in memory. */
typedef struct shards {
    const global float4 *s0, *s1, *s2, *s3, *s4, *s5, *s6, *s7, *s8;
} shards;
#define DECLARE_SHARDS(name) const shards name = {s0, s1, s2, s3, s4, s5, s6, s7, s8}
#define one_of_four(index, a, b, c, d) ((index)&2 ? ((index)&1 ? (d) : (c)) : ((index)&1 ? (b) : (a)))
#define shard_at(all, index)                                                  \
    ((index)&8   ? (all).s8                                                   \
     : (index)&4 ? one_of_four(index, (all).s4, (all).s5, (all).s6, (all).s7) \
                 : one_of_four(index, (all).s0, (all).s1, (all).s2, (all).s3))
#endif

INLINE const global float4 *quads_of(shards all, svm_point point)
{
    return shard_at(all, point.shard) + point.start;
}

#define values_of(all, point) ((const global float *)quads_of(all, point))
#define entries_of(all, point) ((const global svm_entry *)quads_of(all, point))
#define is_sparse(function) ((function).layout == SVM_SPARSE_NARROW || (function).layout == SVM_SPARSE_WIDE)

/* A norm is summed in the order and with the rounding of every dot product. So a point's distance from itself is
 * exactly 0, and K is exactly symmetric. */
INLINE float norm_of(shards all, svm_point point, svm_function function)
{
    float sum = 0;
    if (is_sparse(function)) {
        const global svm_entry *entries = entries_of(all, point);
        for (uint i = 0; i < point.count; i++)
            sum = multiply_add(entries[i].value, entries[i].value, sum);
    } else {
        const global float4 *quads = quads_of(all, point);
        for (uint first = 0; first < function.depth; first += SVM_RUN) {
            float run = 0;
            for (uint k = first; k < min(first + SVM_RUN, function.depth); k += 4) {
                float4 four = quads[k / 4];
                run = multiply_add(four.y, four.y, multiply_add(four.x, four.x, run));
                run = multiply_add(four.w, four.w, multiply_add(four.z, four.z, run));
            }
            sum += run;
        }
    }
    return sum;
}
