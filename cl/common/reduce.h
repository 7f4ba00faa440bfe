/* Reduction within a work-group, with no assumption about warps.
 *
 * Each macro defines a function that combines the values of each *run* of `lanes` items, and gives the result to each
 * item of the run. A run's item ids are `spacing` apart, and both numbers are powers of two. The whole group must call
 * it, with the same two. `cells` has GROUP elements, and may be used again only after another barrier. */
#include "common/fold.h"
#include "common/sub_groups.h"

#define REDUCE_RADIX 16 /* GROUP is at most its square */

#define over_power_of_two(value, power) ((value) >> (31 - clz(power)))
#define lane_in_run(lanes, spacing) (over_power_of_two(item_id(), spacing) & ((lanes)-1))

/* Through local memory, in two barriers. */
#define DEFINE_REDUCE(name, type, op)                                         \
    INLINE type name(local type *cells, type value, uint lanes, uint spacing) \
    {                                                                         \
        uint lane = lane_in_run(lanes, spacing);                              \
        local type *run = cells + (item_id() - lane * spacing);               \
        run[lane * spacing] = value;                                          \
        barrier(CLK_LOCAL_MEM_FENCE);                                         \
        if (lane < REDUCE_RADIX) {                                            \
            for (uint i = REDUCE_RADIX; i < lanes; i += REDUCE_RADIX)         \
                value = op(value, run[(lane + i) * spacing]);                 \
            run[lane * spacing] = value;                                      \
        }                                                                     \
        barrier(CLK_LOCAL_MEM_FENCE);                                         \
        value = run[0];                                                       \
        for (uint i = 1; i < min(lanes, (uint)REDUCE_RADIX); i++)             \
            value = op(value, run[i * spacing]);                              \
        return value;                                                         \
    }

/* With shuffles, if there are any: `shuffle` is SHUFFLE_XOR for the type. A run that lies in one sub-group then needs
 * no barrier and no local memory. A longer one needs one barrier, and a cell for each of its sub-groups. The order is
 * fixed, but the items of a run agree to the bit only if `op` commutes. */
#ifdef SHUFFLE_XOR
#define DEFINE_SHUFFLED_REDUCE(name, type, op, shuffle)                            \
    INLINE type name##_nearby(type value, uint lanes, uint spacing)                \
    {                                                                              \
        for (uint step = spacing; step < lanes * spacing; step *= 2) {             \
            type other = shuffle(value, step);                                     \
            value = op(value, other);                                              \
        }                                                                          \
        return value;                                                              \
    }                                                                              \
    INLINE type name(local type *cells, type value, uint lanes, uint spacing)      \
    {                                                                              \
        uint near = clamp(over_power_of_two(shuffle_width(), spacing), 1u, lanes); \
        value = name##_nearby(value, near, spacing);                               \
        if (near == lanes)                                                         \
            return value;                                                          \
        uint lane = lane_in_run(lanes, spacing);                                   \
        local type *run = cells + (item_id() - lane * spacing);                    \
        if ((lane & (near - 1)) == 0)                                              \
            run[over_power_of_two(lane, near) * spacing] = value;                  \
        barrier(CLK_LOCAL_MEM_FENCE);                                              \
        uint parts = over_power_of_two(lanes, near);                               \
        near = min(near, parts);                                                   \
        run += (lane & (near - 1)) * spacing;                                      \
        value = run[0];                                                            \
        for (uint i = near; i < parts; i += near)                                  \
            value = op(value, run[i * spacing]);                                   \
        return name##_nearby(value, near, spacing);                                \
    }
#else
#define DEFINE_SHUFFLED_REDUCE(name, type, op, shuffle) DEFINE_REDUCE(name, type, op)
#endif
