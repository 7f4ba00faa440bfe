/* The counters that a gpu-family work-item increments. They end in the outputs themselves, so nothing is left to merge.
 *
 * If the slots fit in local memory, a group has `ways` interleaved copies there: neighbouring items use different
 * copies, and so different banks, even when their values are equal. If they do not, an item counts the values of its
 * last four slots in registers, and each such run costs one global atomic. */
#pragma once

#include "common/compact.h"
#include "histogram/layout.h"

#define row_length(job) ((job)->bins + HISTOGRAM_EXTRA_SLOTS)

typedef struct pending_runs {
    uint4 slots;
    uint4 lengths;
} pending_runs;

/* Adds to a count of 64 bits with atomics of 32. The one addition that wraps the low half carries into the high half,
 * so the total is exact in any order. An atomic whose result is not needed does not hold its item up. */
INLINE void add_to_count(global long *count, uint amount, bool carries)
{
    /* This finds the byte order from a variable, since Mesa aborts on such a cast of a constant. */
    uint low = as_uint2((ulong)amount).y != 0;
    volatile global uint *halves = (volatile global uint *)count;
    if (!carries)
        atomic_add(&halves[low], amount);
    else if (atomic_add(&halves[low], amount) > ~amount)
        atomic_inc(&halves[1 - low]);
}

/* `outliers` may be null. */
OUT_OF_LINE void add_to_outputs(global long *counts, global long *outliers, const histogram_job *job, uint slot,
                                uint amount)
{
    if (amount == 0)
        return;
    uint channel = job->channels > 1 ? slot / row_length(job) : 0;
    slot -= channel * row_length(job);
    bool outside = slot - 1 >= job->bins;
    uint kind = slot ? slot - job->bins : 0;
    if (outside && outliers)
        add_to_count(outliers + job->outliers_at.offset + channel * job->outliers_at.channel_stride +
                         kind * job->outliers_at.stride,
                     amount, job->carries);
    if (!outside || (job->clamps && kind < 2))
        add_to_count(counts + job->counts_at.offset + channel * job->counts_at.channel_stride +
                         (clamp(slot, 1u, job->bins) - 1) * job->counts_at.stride,
                     amount, job->carries);
}

INLINE void replace_oldest_run(pending_runs *runs, global long *counts, global long *outliers, const histogram_job *job,
                               uint slot)
{
    add_to_outputs(counts, outliers, job, runs->slots.x, runs->lengths.x);
    runs->slots = (uint4)(runs->slots.yzw, slot);
    runs->lengths = (uint4)(runs->lengths.yzw, 1);
}

INLINE void add_to_runs(pending_runs *runs, global long *counts, global long *outliers, const histogram_job *job,
                        uint slot)
{
    int4 hits = runs->slots == slot;
    runs->lengths -= as_uint4(hits);
    if (!(hits.x | hits.y | hits.z | hits.w))
        replace_oldest_run(runs, counts, outliers, job, slot);
}

/* Adds what the item's runs hold, or its share of the group's copies, to the outputs. */
INLINE void flush_counters(pending_runs *runs, const local uint *cells, global long *counts, global long *outliers,
                           const histogram_job *job)
{
    PLAIN_LOOP
    for (uint i = 0; i < (job->ways ? 0 : 4); i++)
        replace_oldest_run(runs, counts, outliers, job, 0);
    PLAIN_LOOP
    for (uint slot = get_local_id(0); slot < (job->ways ? job->channels * row_length(job) : 0); slot += GROUP) {
        uint total = 0;
        PLAIN_LOOP
        for (uint i = 0; i < job->ways; i++)
            total += cells[slot * job->ways + ((slot + i) & (job->ways - 1))];
        add_to_outputs(counts, outliers, job, slot, total);
    }
}
