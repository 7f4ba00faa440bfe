/* Histogram. The groups take turns at tiles of HISTOGRAM_PER_ITEM values for each work-item. With `quads`, the walk has
 * rank 1 and stride 1, and starts on a 16-byte boundary. */
#include "common/base.h"
#include "common/reduce.h"
#include "common/walk.h"
#include "histogram/binning.h"
#include "histogram/edges.h"

#define TILE (GROUP * HISTOGRAM_PER_ITEM)

DEFINE_REDUCE(reduce_max, int2, max)

/* Calls VISIT for each of this item's values. A whole tile of quads is loaded before any of it is used. */
#define FOR_EACH_VALUE(VISIT)                                                                                   \
    for (uint first = get_group_id(0) * TILE; first < walk.count; first += get_num_groups(0) * TILE) {          \
        if (quads && first + TILE <= walk.count) {                                                              \
            const global float4 *tile = (const global float4 *)(in + walk.offset[0] + first) + get_local_id(0); \
            float4 values[HISTOGRAM_PER_ITEM / 4];                                                              \
            _Pragma("unroll") for (uint q = 0; q < HISTOGRAM_PER_ITEM / 4; q++) values[q] = tile[q * GROUP];    \
            _Pragma("unroll") for (uint q = 0; q < HISTOGRAM_PER_ITEM / 4; q++)                                 \
            {                                                                                                   \
                VISIT(values[q].x);                                                                             \
                VISIT(values[q].y);                                                                             \
                VISIT(values[q].z);                                                                             \
                VISIT(values[q].w);                                                                             \
            }                                                                                                   \
        } else {                                                                                                \
            for (uint i = first + get_local_id(0); i < min(first + TILE, walk.count); i += GROUP)               \
                VISIT(in[locate(&walk, i).offset[0]]);                                                          \
        }                                                                                                       \
    }

INLINE int2 widen(int2 bounds, float value)
{
    int bits = as_int(value);
    return is_finite_bits(bits) ? max(bounds, (int2)(-ORDER_KEY(bits), ORDER_KEY(bits))) : bounds;
}

GROUP_KERNEL void histogram_bounds(volatile global int *bounds, const global float *in, kn_walk walk, uint quads)
{
    local int2 cells[GROUP];
    int2 own = NO_BOUND;
#define WIDEN(value) own = widen(own, value)
    FOR_EACH_VALUE(WIDEN)
    own = reduce_max(cells, own, GROUP);
    if (get_local_id(0) == 0) {
        atomic_max(&bounds[0], own.x);
        atomic_max(&bounds[1], own.y);
    }
}

#define ROUNDER 0x1.8p23f /* adding it leaves the nearest integer in the low bits */

/* As slot_of, with a shortcut for a value that is well inside its slot. It has no rint and no conversion, which GPUs
 * run at a fraction of their full rate. */
INLINE uint quick_slot_of(float value, const global int *edges, binning plan)
{
    float estimate = fmin(fmax(multiply_add(value - plan.low, plan.scale, 0.5f), 0.0f), plan.bins + 1.0f);
    float rounded = estimate + ROUNDER;
    if (fabs(estimate - (rounded - ROUNDER)) < 0.5f - plan.margin && !isnan(value))
        return as_uint(rounded) - as_uint(ROUNDER);
    return slot_of(value, edges, plan);
}

/* A group counts in 2^ways_log2 interleaved copies in local memory. Neighbouring items use different copies, and so
 * different banks, even when their values are equal. */
GROUP_KERNEL void histogram_count_local(volatile global uint *counts, histogram_counters counters,
                                        const global int *edges, const global float *in, kn_walk walk, uint quads,
                                        uint ways_log2)
{
    local uint tallies[HISTOGRAM_LOCAL_SLOTS];
    uint slots = counters.bins + HISTOGRAM_EXTRA_SLOTS;
    uint way_mask = (1u << ways_log2) - 1;
    for (uint i = get_local_id(0); i < slots << ways_log2; i += GROUP)
        tallies[i] = 0;
    binning plan = plan_binning(edges, counters.bins);
    barrier(CLK_LOCAL_MEM_FENCE);

    uint way = get_local_id(0) & way_mask;
#define COUNT_LOCAL(value) atomic_inc(&tallies[(quick_slot_of(value, edges, plan) << ways_log2) + way])
    FOR_EACH_VALUE(COUNT_LOCAL)
    barrier(CLK_LOCAL_MEM_FENCE);

    counts += (uint)get_group_id(0) % counters.copies * counters.pitch;
    for (uint slot = get_local_id(0); slot < slots; slot += GROUP) {
        uint total = 0;
        for (uint i = 0; i <= way_mask; i++)
            total += tallies[(slot << ways_log2) + ((slot + i) & way_mask)];
        if (total)
            atomic_add(&counts[slot], total);
    }
}

/* A run of values in one slot, which costs one atomic. */
typedef struct streak {
    uint slot;
    uint length;
} streak;

INLINE streak extend(streak run, uint slot, volatile global uint *counts)
{
    if (slot != run.slot && run.length)
        atomic_add(&counts[run.slot], run.length);
    streak extended = {slot, slot == run.slot ? run.length + 1 : 1};
    return extended;
}

/* For more bins than local memory holds. */
GROUP_KERNEL void histogram_count_global(volatile global uint *counts, histogram_counters counters,
                                         const global int *edges, const global float *in, kn_walk walk, uint quads)
{
    binning plan = plan_binning(edges, counters.bins);
    counts += (uint)get_group_id(0) % counters.copies * counters.pitch;
    streak run = {0, 0};
#define COUNT_GLOBAL(value) run = extend(run, quick_slot_of(value, edges, plan), counts)
    FOR_EACH_VALUE(COUNT_GLOBAL)
    extend(run, UINT_MAX, counts);
}
