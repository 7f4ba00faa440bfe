/* The program for reductions. The lanes of a vector run either along the elements of one output or across neighbouring
 * outputs, as the input's layout suits. In the cpu family a work-item owns whole tasks, with long vectors. In the gpu
 * family neighbouring items own neighbouring quads. The host defines SUM or INDEXED, or neither for max and min. */
#define KILN_ALLOW_SPIRV

#include "common/base.h"
#include "common/iterator.h"
#include "common/fold.h"
#include "reduce/vectors.h"
#include "reduce/tasks.h"
#include "reduce/across.cl"
#include "reduce/along.cl"

/* Merges the partial results, which lie part by part. A task is one output, and reduce/tasks.h says which tasks a
 * work-item and a group own. A cluster must have no more items than there are parts. */
GROUP_KERNEL void reduce_parts(global result *out, const global partial *partials, kn_iterator kept, reduce_job job,
                               reduce_plan plan)
{
    local partial cells[GROUP];
    uint item = INDEX_IN_CLUSTER(plan);
    for (uint nth = 0; nth < TASKS_PER_ITEM(plan); nth++) {
        uint output = min(FIRST_TASK(plan) + nth, kept.count - 1);
        partial all = partials[(ulong)item * kept.count + output];
        for (uint part = item + CLUSTER_SIZE(plan); part < plan.parts; part += CLUSTER_SIZE(plan))
            all = merge(all, partials[(ulong)part * kept.count + output]);
        all = merge_in_cluster(cells, all, CLUSTER_SIZE(plan), 1);
        if (item == 0 && FIRST_TASK(plan) + nth < kept.count)
            write_result(out + locate(&kept, output).offset[REDUCE_OUT], all, &job);
    }
}

#ifndef VEC
/* Merges the first `count` partial results into the first `left`, which are whole parts. A work-item owns one of those,
 * and every one that is a multiple of `left` after it. */
GROUP_KERNEL void reduce_thin_out(global partial *partials, ulong count, ulong left)
{
    ulong own = get_global_id(0);
    if (own >= left)
        return;
    partial all = partials[own];
    for (ulong next = own + left; next < count; next += left)
        all = merge(all, partials[next]);
    partials[own] = all;
}
#endif
