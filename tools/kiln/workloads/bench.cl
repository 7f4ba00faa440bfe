/* The limits that the ops are held against: copying, reading, and multiplying and adding. A work-item takes `steps`
 * vectors: consecutive ones on a CPU, and on a GPU ones that lie a group apart. */
#define KILN_ALLOW_SPIRV

#include "common/base.h"

#ifdef VEC
#include "common/vector.h"
#else
#define floatv float4
#define stream(value, pointer) (*(pointer) = (value))
#define prefetch_line(pointer)
#define end_streaming()
#endif

#define CHAINS 12 /* This many independent chains cover the latency of an fma. */

#define FIRST_VECTOR (get_group_id(0) * GROUP * steps + get_local_id(0))

GROUP_KERNEL void bench_copy(global floatv *out, const global floatv *in, uint steps)
{
    for (size_t i = 0; i < steps; i++)
        stream(in[FIRST_VECTOR + i * GROUP], out + FIRST_VECTOR + i * GROUP);
    end_streaming();
}

GROUP_KERNEL void bench_read(global floatv *out, const global floatv *in, uint steps)
{
    floatv sum = 0.0f;
    in += FIRST_VECTOR;
    for (size_t i = 0; i < steps; i += 4) {
        prefetch_line(in + i + 128);
        prefetch_line(in + i + 130);
        sum += (in[i * GROUP] + in[(i + 1) * GROUP]) + (in[(i + 2) * GROUP] + in[(i + 3) * GROUP]);
    }
    if (any(sum == INFINITY)) /* This is never true, but the compiler cannot know that. */
        out[get_global_id(0)] = sum;
}

GROUP_KERNEL void bench_fma(global floatv *out, const global floatv *in, uint steps)
{
    floatv factor = in[0] * 0.1f;
    floatv term = in[1];
    floatv chains[CHAINS];
#pragma unroll
    for (int c = 0; c < CHAINS; c++)
        chains[c] = in[c] + (float)get_global_id(0);
#pragma unroll 4
    for (uint i = 0; i < steps; i++) {
#pragma unroll
        for (int c = 0; c < CHAINS; c++)
            chains[c] = multiply_add(chains[c], factor, term);
    }
#pragma unroll
    for (int c = 1; c < CHAINS; c++)
        chains[0] += chains[c];
    if (any(chains[0] == INFINITY))
        out[0] = chains[0];
}
