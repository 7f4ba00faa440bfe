/* The kernels that measure a device. The host defines VEC for a CPU, where a group is one work-item. */
#define KILN_ALLOW_SPIRV
#include "common/base.h"

#include "probe/layout.h"

kernel void measure_nothing(void)
{
}

/* Adding the index keeps the buffers from being all zeros, which some memories compress. */
kernel void measure_copy(global uint4 *to, global const uint4 *from, uint quads)
{
    uint items = get_global_size(0);
#ifdef VEC
    uint share = (quads + items - 1) / items;
    uint end = min((uint)(get_global_id(0) + 1) * share, quads);
    for (uint i = get_global_id(0) * share; i < end; i++)
#else
    for (uint i = get_global_id(0); i < quads; i += items)
#endif
        to[i] = from[i] + i;
}

#ifdef VEC
typedef PASTE(float, VEC) lanes;
#define LANES VEC
#else
typedef float lanes;
#define LANES 1
#endif

/* Does that many multiply-adds in each work-item, in independent chains that hide their latency. */
kernel void measure_arithmetic(global float *out, uint multiply_adds)
{
    lanes factor = 1 - 1.0f / multiply_adds;
    lanes term = get_global_id(0) + 1;
    lanes chains[MEASURE_CHAINS];
#pragma unroll
    for (int i = 0; i < MEASURE_CHAINS; i++)
        chains[i] = term + i;
#ifdef VEC
    /* The lanes differ, or a compiler would compute only one. */
    float ramp[VEC];
    for (int i = 0; i < VEC; i++)
        ramp[i] = i;
    term += PASTE(vload, VEC)(0, ramp);
#endif
    for (uint left = multiply_adds / (MEASURE_CHAINS * MEASURE_UNROLLING * LANES); left > 0; left--) {
#pragma unroll
        for (int i = 0; i < MEASURE_CHAINS * MEASURE_UNROLLING; i++)
            chains[i % MEASURE_CHAINS] = multiply_add(chains[i % MEASURE_CHAINS], factor, term);
    }
    lanes total = 0;
#pragma unroll
    for (int i = 0; i < MEASURE_CHAINS; i++)
        total += chains[i];
        /* No total is negative, but a compiler cannot know that. */
#ifdef VEC
    if (any(total < 0))
#else
    if (total < 0)
#endif
        *out = 1;
}
