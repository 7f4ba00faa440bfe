/* Reductions within a work-group, with no assumption about warps.
 *
 * Each macro defines a function that combines the values of a cluster of `cluster_size` work-items, and gives the
 * result to every item of the cluster. The ids of a cluster's items are `spacing` apart, and both numbers are powers of
 * two. The whole group must call the function, with the same two numbers. `cells` has GROUP elements, and may be used
 * again only after another barrier. */
#pragma once

#include "common/base.h"
#include "common/fold.h"
#include "common/sub_groups.h"

#define REDUCE_RADIX 16 /* GROUP is at most the square of this. */

#define over_power_of_two(value, power) ((value) >> (31 - clz(power)))
#define index_in_cluster(cluster_size, spacing) (over_power_of_two(item_id(), spacing) & ((cluster_size)-1))

/* Defines a reduction through local memory, which takes two barriers. */
#define DEFINE_REDUCE(name, type, op)                                                \
    INLINE type name(local type *cells, type value, uint cluster_size, uint spacing) \
    {                                                                                \
        uint index = index_in_cluster(cluster_size, spacing);                        \
        local type *own_cells = cells + (item_id() - index * spacing);               \
        own_cells[index * spacing] = value;                                          \
        barrier(CLK_LOCAL_MEM_FENCE);                                                \
        if (index < REDUCE_RADIX) {                                                  \
            for (uint i = REDUCE_RADIX; i < cluster_size; i += REDUCE_RADIX)         \
                value = op(value, own_cells[(index + i) * spacing]);                 \
            own_cells[index * spacing] = value;                                      \
        }                                                                            \
        barrier(CLK_LOCAL_MEM_FENCE);                                                \
        value = own_cells[0];                                                        \
        for (uint i = 1; i < min(cluster_size, (uint)REDUCE_RADIX); i++)             \
            value = op(value, own_cells[i * spacing]);                               \
        return value;                                                                \
    }

/* Defines a reduction by sub-group shuffles, where the device has them; `shuffle` is SHUFFLE_XOR for the type. A
 * cluster that lies in one sub-group needs no barrier and no local memory. A larger one needs one barrier, and a cell
 * for each of its sub-groups. The order is fixed, but the items of a cluster agree to the bit only if `op` commutes. */
#ifdef SHUFFLE_XOR
#define DEFINE_SHUFFLED_REDUCE(name, type, op, shuffle)                                   \
    INLINE type name##_nearby(type value, uint cluster_size, uint spacing)                \
    {                                                                                     \
        for (uint step = spacing; step < cluster_size * spacing; step *= 2) {             \
            type other = shuffle(value, step);                                            \
            value = op(value, other);                                                     \
        }                                                                                 \
        return value;                                                                     \
    }                                                                                     \
    INLINE type name(local type *cells, type value, uint cluster_size, uint spacing)      \
    {                                                                                     \
        uint near = clamp(over_power_of_two(shuffle_width(), spacing), 1u, cluster_size); \
        value = name##_nearby(value, near, spacing);                                      \
        if (near == cluster_size)                                                         \
            return value;                                                                 \
        uint index = index_in_cluster(cluster_size, spacing);                             \
        local type *own_cells = cells + (item_id() - index * spacing);                    \
        if ((index & (near - 1)) == 0)                                                    \
            own_cells[over_power_of_two(index, near) * spacing] = value;                  \
        barrier(CLK_LOCAL_MEM_FENCE);                                                     \
        uint parts = over_power_of_two(cluster_size, near);                               \
        near = min(near, parts);                                                          \
        own_cells += (index & (near - 1)) * spacing;                                      \
        value = own_cells[0];                                                             \
        for (uint i = near; i < parts; i += near)                                         \
            value = op(value, own_cells[i * spacing]);                                    \
        return name##_nearby(value, near, spacing);                                       \
    }
#else
#define DEFINE_SHUFFLED_REDUCE(name, type, op, shuffle) DEFINE_REDUCE(name, type, op)
#endif
