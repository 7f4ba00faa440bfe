/* Histogram. A work-item owns `chunk` consecutive indices of the walk, and counts them in copies of its own. */
#include "common/base.h"
#include "common/vector.h"
#include "common/walk.h"
#include "histogram/binning.h"
#include "histogram/edges.h"

#define ROUNDER 0x1.8p23f /* adding it rounds a small float to an integer, which is then in the low bits */
#define FETCH_DISTANCE 1024

GROUP_KERNEL void histogram_bounds(volatile global int *bounds, const global float *in, kn_walk walk, uint chunk)
{
    long stride = walk.stride[0][0];
    intv negated_least = NO_BOUND;
    intv greatest = NO_BOUND;
    uint index = get_global_id(0) * chunk;
    uint end = min(index + chunk, walk.count);
    while (index < end) {
        place at = locate(&walk, index);
        uint count = min(at.run, end - index);
        for (uint i = 0; i < count; i += VEC) {
            intv bits = as_intv(load_some(in + at.offset[0] + i * stride, stride, count - i, NAN));
            intv key = ORDER_KEY(bits);
            negated_least = max(negated_least, is_finite_bits(bits) ? -key : NO_BOUND);
            greatest = max(greatest, is_finite_bits(bits) ? key : NO_BOUND);
        }
        index += count;
    }
    atomic_max(&bounds[0], fold(max, negated_least));
    atomic_max(&bounds[1], fold(max, greatest));
}

/* slot_of for a vector, for a margin under half a bin: one comparison with the nearest edge settles any doubt. */
INLINE intv slots_of(floatv values, const global int *edges, binning plan)
{
    floatv position = (values - plan.low) * plan.scale;
    floatv rounded = smaller(larger(position, (floatv)0.0f), (floatv)plan.bins) + ROUNDER;
    floatv offset = position - (rounded - ROUNDER);
    intv nearest = as_intv(rounded) - as_int(ROUNDER);
    intv sure = fabs(offset) > plan.margin;
    if (all(sure))
        return nearest - (offset > 0);

    int lanes[VEC];
    storev(nearest, lanes);
#pragma unroll
    for (int i = 0; i < VEC; i++)
        lanes[i] = edges[lanes[i]];
    intv edge = loadv(lanes);
    intv bits = as_intv(values);
    intv slots = nearest - (ORDER_KEY(bits) >= ORDER_KEY(edge) - (nearest == plan.bins));
    return (bits & INT_MAX) > INFINITY_BITS ? plan.bins + 2 : slots;
}

/* Two loops, since the first is all vectors and the second all scalars. */
INLINE void count_block(global uint *counts, intv ways, const global float *in, const global int *edges, binning plan)
{
    uint slots[HISTOGRAM_BLOCK];
    for (int i = 0; i < HISTOGRAM_BLOCK; i += VEC) {
        fetch_ahead(in + i + FETCH_DISTANCE);
        storev(slots_of(loadv(in + i), edges, plan) + ways, (int *)slots + i);
    }
#pragma unroll 8
    for (int i = 0; i < HISTOGRAM_BLOCK; i++)
        counts[slots[i]]++;
}

GROUP_KERNEL void histogram_count(global uint *counts, histogram_counters counters, const global int *edges,
                                  const global float *in, kn_walk walk, uint chunk, uint ways)
{
    binning plan = plan_binning(edges, counters.bins);
    long stride = walk.stride[0][0];
    bool blocks = stride == 1 && plan.margin < 0.49f;
    intv way_offsets = (LANES & (int)(ways - 1)) * (int)counters.pitch;
    counts += get_global_id(0) * ways * counters.pitch;
    uint index = get_global_id(0) * chunk;
    uint end = min(index + chunk, walk.count);
    while (index < end) {
        place at = locate(&walk, index);
        uint count = min(at.run, end - index);
        uint i = 0;
        for (; blocks && i + HISTOGRAM_BLOCK <= count; i += HISTOGRAM_BLOCK)
            count_block(counts, way_offsets, in + at.offset[0] + i, edges, plan);
        for (; i < count; i++)
            counts[slot_of(in[at.offset[0] + i * stride], edges, plan)]++;
        index += count;
    }
}
