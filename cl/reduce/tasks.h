/* Maps a reduction's tasks to work-items. In the cpu family a group is one item, which owns `tasks_per_item`
 * consecutive tasks. In the gpu family a cluster of 2^cluster_log2 items shares one task, and a group owns as many
 * consecutive tasks as it has clusters. */
#pragma once

#include "reduce/accumulate.h"

#ifdef VEC
#define FIRST_TASK(plan) ((uint)get_global_id(0) * (plan).tasks_per_item)
#define TASKS_PER_ITEM(plan) min((plan).tasks_per_item, (plan).tasks - FIRST_TASK(plan))
#define CLUSTER_SIZE(plan) 1u
#define INDEX_IN_CLUSTER(plan) 0u
#define merge_in_cluster(cells, mine, count, spacing) (mine)
#else
#include "common/reduce.h"
#define FIRST_TASK(plan) ((uint)get_group_id(0) * (GROUP >> (plan).cluster_log2) + (item_id() >> (plan).cluster_log2))
#define TASKS_PER_ITEM(plan) 1u
#define CLUSTER_SIZE(plan) (1u << (plan).cluster_log2)
#define INDEX_IN_CLUSTER(plan) (item_id() & (CLUSTER_SIZE(plan) - 1))

#ifdef SHUFFLE_XOR
/* A merge reads only the value and the index of its second operand, so only those are shuffled. There is no shuffle of
 * narrow types, so the unary plus promotes them. */
INLINE partial shuffle_partial(partial own, uint step)
{
    own.value = (total)SHUFFLE_XOR(+own.value, step);
#ifdef INDEXED
    own.extra = SHUFFLE_XOR(own.extra, step);
#endif
    return own;
}
#endif

DEFINE_SHUFFLED_REDUCE(merge_in_cluster, partial, merge, shuffle_partial)
#endif
