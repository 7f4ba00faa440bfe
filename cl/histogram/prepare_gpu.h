/* The gpu family's work before counting. The statistics do it in their own last kernel, which saves a launch. */
#pragma once

#include "histogram/plan.h"

typedef struct preparation_cells {
    key least[2]; /* the thresholds of the two ends of the range */
    uint passable[2];
    int worst[3]; /* the measurements of the group's edges */
} preparation_cells;

INLINE threshold end_of_range(const local preparation_cells *cells, uint end)
{
    threshold at = {cells->least[end], cells->passable[end]};
    return at;
}

INLINE void clear_rows(global long *out, histogram_output at, uint length, uint channels)
{
    PLAIN_LOOP
    for (uint channel = 0; out && channel < channels; channel++)
        for (uint i = get_global_id(0); i < length; i += get_global_size(0))
            out[at.offset + channel * at.channel_stride + i * at.stride] = 0;
}

/* Clears the outputs, unless they accumulate. `outliers` may be null. */
INLINE void clear_outputs(global long *counts, global long *outliers, const histogram_job *job)
{
    if (job->accumulates)
        return;
    clear_rows(counts, job->counts_at, job->bins, job->channels);
    clear_rows(outliers, job->outliers_at, HISTOGRAM_EXTRA_SLOTS, job->channels);
}

/* Keeps the greatest of the measurements of the items that have any. */
INLINE void raise_measurements(local int *worst, int4 measured, bool has_any)
{
    if (!has_any)
        return;
    atomic_max(&worst[0], measured.x);
    atomic_max(&worst[1], measured.y);
    atomic_max(&worst[2], measured.z);
}

/* Makes the thresholds, and a plan for each group. The groups own equal runs of edges. A group's tasks are the two ends
 * of the range and then its edges, so that all are found at once, and a work-item owns every GROUPth task. The whole
 * group must call this.
 *
 * With `of_data` the range is the data's bounds, `found`. Otherwise it is `given_range`, which for `given_edges` is
 * their two ends. `given_edges` and `edges_out` may be null. */
INLINE void prepare_edges(local preparation_cells *cells, global key *thresholds, global histogram_plan *plans,
                          global uchar *edges_out, const histogram_job *job, bool of_data, key2 found,
                          long2 given_range, const global long *given_edges, histogram_type type)
{
    uint id = get_local_id(0);
    uint bins = job->bins;
    uint run = bins / (uint)get_num_groups(0) + 1;
    uint first = min((uint)get_group_id(0) * run, bins + 1);
    uint tasks = 2 + min(run, bins + 1 - first);
    soft_double width;
    linspace even = space_evenly(&width, of_data, found, given_range, bins, type);
    uint passable = 0; /* The edges that some key passes come before all others. */
    PLAIN_LOOP
    for (uint task = id; task < tasks; task += GROUP) {
        uint edge = task < 2 ? task * bins : first + task - 2;
        long edge_key;
        threshold at = find_threshold(&edge_key, given_edges, even, edge, bins, type);
        if (task < 2) {
            cells->least[task] = at.least;
            cells->passable[task] = at.passable;
            continue;
        }
        thresholds[edge] = at.least;
        passable = at.passable ? edge + 1 : passable;
        if (edges_out)
            store_edge(edges_out, job->edges_at.offset + edge * job->edges_at.stride, edge_key, type.edge_bytes);
    }
    if (id == 0)
        cells->worst[0] = cells->worst[1] = cells->worst[2] = INT_MIN;
    barrier(CLK_LOCAL_MEM_FENCE);

    histogram_plan plan = plan_positions(end_of_range(cells, 0), end_of_range(cells, 1), width, bins);
    int4 worst = INT_MIN;
    PLAIN_LOOP
    for (uint task = id; task < tasks; task += GROUP) {
        if (task < 2)
            continue;
        uint edge = first + task - 2;
        threshold at = {thresholds[edge], edge < passable};
        worst = max(worst, measure(at, edge, bins, plan, type));
    }
    raise_measurements(cells->worst, worst, id < tasks);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (id == 0) {
        global histogram_plan *own = plans + get_group_id(0);
        own->first = plan.first;
        own->last = plan.last;
        own->scale = plan.scale;
        own->shift = plan.shift;
        own->shortfall = cells->worst[0];
        own->overshoot = cells->worst[1];
        own->passable = cells->worst[2];
    }
}
