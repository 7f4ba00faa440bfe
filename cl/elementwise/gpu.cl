/* Elementwise max. Neighbouring work-items own neighbouring indices of the walk. */
#include "common/base.h"
#include "common/walk.h"
#include "elementwise/max.h"

INLINE float4 load_quad(const global float *from, long stride)
{
    return stride ? *(const global float4 *)from : (float4)(*from);
}

/* An item owns four indices. The output's innermost stride is 1, and each input's 1 or 0. Every run of stride 1 starts
 * on a 16-byte boundary, and only a walk of rank 1 may end in part of a quad. */
GROUP_KERNEL void max_quads(global float *out, const global float *a, const global float *b, kn_walk walk)
{
    uint index = 4 * (uint)get_global_id(0);
    if (index >= walk.count)
        return;
    place at = locate(&walk, index);
    out += at.offset[OUT];
    a += at.offset[A];
    b += at.offset[B];
    if (at.run >= 4) {
        float4 left = load_quad(a, walk.stride[0].of[A]);
        float4 right = load_quad(b, walk.stride[0].of[B]);
        *(global float4 *)out = maximum(left, right);
        return;
    }
    for (uint i = 0; i < at.run; i++)
        out[i] = maximum(a[i * walk.stride[0].of[A]], b[i * walk.stride[0].of[B]]);
}

/* An item owns one index. Any strides will do. */
GROUP_KERNEL void max_strided(global float *out, const global float *a, const global float *b, kn_walk walk)
{
    uint index = get_global_id(0);
    if (index >= walk.count)
        return;
    place at = locate(&walk, index);
    out[at.offset[OUT]] = maximum(a[at.offset[A]], b[at.offset[B]]);
}
