/* Histogram. A work-item owns `chunk` consecutive indices of the walk, and counts them in copies of its own. */
#include "common/base.h"
#include "common/vector.h"
#include "common/walk.h"
#include "histogram/binning.h"
#include "histogram/edges.h"

#define ROUNDER 0x1.8p23f /* adding it rounds a small float to an integer, which is then in the low bits */
#define FETCH_DISTANCE 1024
#define ESTIMATES 32 /* values that are estimated together, and redone together if any is in doubt */
#define both(a, b) ((a) & (b))

GROUP_KERNEL void histogram_bounds(volatile global int *bounds, const global float *in, kn_walk walk, uint chunk)
{
    long stride = walk.stride[0].of[0];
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

/* The nearest edge of each value, and in `offset` how many bins above that edge the value seems to be. */
INLINE intv nearest_edges(floatv *offset, floatv values, binning plan)
{
    floatv position = (values - plan.low) * plan.scale;
    floatv rounded = smaller(larger(position, (floatv)0.0f), (floatv)plan.bins) + ROUNDER;
    *offset = position - (rounded - ROUNDER);
    return as_intv(rounded) - as_int(ROUNDER);
}

/* slot_of for a vector, for a margin under half a bin: one comparison with the nearest edge settles any doubt. */
INLINE intv exact_slots(floatv values, const global int *edges, binning plan)
{
    floatv offset;
    intv nearest = nearest_edges(&offset, values, plan);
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
    int slots[HISTOGRAM_BLOCK];
    for (size_t first = 0; first < HISTOGRAM_BLOCK; first += ESTIMATES) {
        intv sure = -1;
#pragma unroll
        for (size_t i = first; i < first + ESTIMATES; i += VEC) {
            if (i % 16 == 0)
                fetch_ahead(in + i + FETCH_DISTANCE);
            floatv offset;
            intv nearest = nearest_edges(&offset, loadv(in + i), plan);
            storev(nearest + ways - (offset > 0), slots + i);
            sure &= fabs(offset) > plan.margin;
        }
        if (fold(both, sure))
            continue;
        for (size_t i = first; i < first + ESTIMATES; i += VEC)
            storev(exact_slots(loadv(in + i), edges, plan) + ways, slots + i);
    }
#pragma unroll 8
    for (int i = 0; i < HISTOGRAM_BLOCK; i++)
        counts[(uint)slots[i]]++;
}

GROUP_KERNEL void histogram_count(global uint *counts, histogram_counters counters, const global int *edges,
                                  const global float *in, kn_walk walk, uint chunk, uint ways)
{
    binning plan = plan_binning(edges, counters.bins);
    long stride = walk.stride[0].of[0];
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
