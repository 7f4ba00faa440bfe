/* Reduction within a work-group, in two barriers and with no assumption about warps. */
#include "common/fold.h"

#define REDUCE_RADIX 16

/* Defines a function that combines the values of each run of `lanes` items (a power of two), and gives the result to
 * each item of the run. The whole group must call it. `cells` has GROUP elements, and may be used again only after
 * another barrier. */
#define DEFINE_REDUCE(name, type, op)                                 \
    INLINE type name(local type *cells, type value, uint lanes)       \
    {                                                                 \
        uint lane = get_local_id(0) & (lanes - 1);                    \
        local type *run = cells + (get_local_id(0) - lane);           \
        run[lane] = value;                                            \
        barrier(CLK_LOCAL_MEM_FENCE);                                 \
        if (lane < REDUCE_RADIX) {                                    \
            for (uint i = REDUCE_RADIX; i < lanes; i += REDUCE_RADIX) \
                value = op(value, run[lane + i]);                     \
            run[lane] = value;                                        \
        }                                                             \
        barrier(CLK_LOCAL_MEM_FENCE);                                 \
        value = run[0];                                               \
        for (uint i = 1; i < min(lanes, (uint)REDUCE_RADIX); i++)     \
            value = op(value, run[i]);                                \
        return value;                                                 \
    }
