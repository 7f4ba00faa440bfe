/* Computing the kernel rows of sparse points, and looking up those of a precomputed kernel, in the gpu family.
 *
 * A work-group makes a dense panel of a few requested points in local memory, and each work-item multiplies it by one
 * sparse column. The panel has only the features that those points have, which a hash table finds, so the number of
 * features in the data does not matter. Long points take several panels, each for a range of features. A dot product is
 * summed in the order of its features wherever the table puts them, and the zeros in a panel change no bit of it. */
#pragma once

#include "svm/function.h"
#include "svm/task_gpu.h"

#define PANEL_QUADS (SVM_PANEL_ROWS / 4)
#define WINDOW SVM_PANEL_WINDOW(GROUP)
#define PANEL_DEPTH (SVM_PANEL_ROWS * WINDOW)
#define TABLE_SIZE (PANEL_DEPTH * 5 / 2)
#define GOLDEN_RATIO 2654435761u /* Its multiples spread any run of features evenly over 32 bits. */

/* A feature's depth in the panel is the index in `entries` of one that has it. */
typedef struct panel {
    float4 values[PANEL_QUADS][PANEL_DEPTH];
    uint features[PANEL_DEPTH]; /* These two hold each point's next WINDOW entries, and SVM_NONE past its last. */
    float entries[PANEL_DEPTH];
    uint depths[TABLE_SIZE];
    svm_point points[SVM_PANEL_ROWS];
    uint cursors[SVM_PANEL_ROWS]; /* The entries of each point that earlier panels have held. */
} panel;

/* Work-items tend to read the same place in different windows, which this spreads over the banks. */
#define values_at(shared, nth_quad, depth) (shared)->values[nth_quad][(depth) ^ (depth) / 16 % 8]

#define first_probe(feature) mul_hi((feature)*GOLDEN_RATIO, (uint)TABLE_SIZE)
#define next_probe(probe) ((probe) + 1 < TABLE_SIZE ? (probe) + 1 : 0)

INLINE void take_points(local panel *shared, const task *own, uint first)
{
    for (uint r = get_local_id(0); r < SVM_PANEL_ROWS; r += GROUP) {
        shared->points[r] = own->rows[own->requests[min(first + r, own->request_count - 1)].row];
        shared->cursors[r] = 0;
    }
}

/* Empties the panel, and loads each point's window. */
INLINE void load_windows(local panel *shared, shards all)
{
    for (uint n = get_local_id(0); n < TABLE_SIZE; n += GROUP)
        shared->depths[n] = SVM_NONE;
    for (uint n = get_local_id(0); n < PANEL_DEPTH; n += GROUP) {
        svm_point point = shared->points[n / WINDOW];
        uint at = shared->cursors[n / WINDOW] + n % WINDOW;
        svm_entry entry = {SVM_NONE, 0.0f};
        if (at < point.count)
            entry = entries_of(all, point)[at];
        shared->features[n] = entry.feature;
        shared->entries[n] = entry.value;
#pragma unroll
        for (uint nth_quad = 0; nth_quad < PANEL_QUADS; nth_quad++)
            shared->values[nth_quad][n] = 0.0f;
    }
}

/* Gives the last feature up to which the windows hold every entry, or SVM_NONE if they hold all that are left. */
INLINE uint last_feature(local const panel *shared)
{
    uint last = SVM_NONE;
#pragma unroll
    for (uint r = 0; r < SVM_PANEL_ROWS; r++)
        last = min(last, shared->features[r * WINDOW + WINDOW - 1]);
    return last;
}

/* Puts the entries up to the last feature in the panel, and moves the cursors past them. */
INLINE void fill_panel(local panel *shared, uint last)
{
    for (uint n = get_local_id(0); n < PANEL_DEPTH; n += GROUP) {
        uint feature = shared->features[n];
        if (feature > last || feature == SVM_NONE)
            continue;
        uint depth = SVM_NONE;
        for (uint probe = first_probe(feature); depth == SVM_NONE; probe = next_probe(probe)) {
            uint found = atomic_cmpxchg(&shared->depths[probe], SVM_NONE, n);
            depth = found == SVM_NONE ? n : shared->features[found] == feature ? found : SVM_NONE;
        }
        uint row = n / WINDOW;
        ((local float *)&values_at(shared, row / 4, depth))[row % 4] = shared->entries[n];
        if (n % WINDOW == WINDOW - 1 || shared->features[n + 1] > last)
            shared->cursors[row] += n % WINDOW + 1;
    }
}

/* Gives SVM_NONE for a feature that the panel lacks. */
INLINE uint depth_of(local const panel *shared, uint feature)
{
    uint probe = first_probe(feature);
    uint depth = shared->depths[probe];
    while (depth != SVM_NONE && shared->features[depth] != feature) {
        probe = next_probe(probe);
        depth = shared->depths[probe];
    }
    return depth;
}

/* Adds the products of a column's entries, from `at` up to the last feature, and gives the entry that follows those. */
INLINE uint multiply_panel(float4 *sums, local const panel *shared, const global svm_entry *entries, uint at,
                           uint count, uint last)
{
    for (; at < count; at++) {
        svm_entry entry = entries[at];
        if (entry.feature > last)
            break;
        uint depth = depth_of(shared, entry.feature);
        if (depth == SVM_NONE)
            continue;
#pragma unroll
        for (uint nth_quad = 0; nth_quad < PANEL_QUADS; nth_quad++)
            sums[nth_quad] = multiply_add(values_at(shared, nth_quad, depth), (float4)entry.value, sums[nth_quad]);
    }
    return at;
}

INLINE void store_value(const task *own, uint request, float value)
{
    if (request < own->request_count)
        own->kernel_rows[(size_t)own->requests[request].slot * own->pitch + get_local_id(0)] = value;
}

/* The loop stays rolled, since the kernel functions are long. The sums move down, so that their indices are constant.
 */
INLINE void store_column(const task *own, uint first, float4 *sums, local const svm_point *points,
                         const global float *values, float norm, svm_function function)
{
#pragma nounroll
    for (uint r = 0; r < SVM_PANEL_ROWS; r += 4) {
        local const svm_point *four = points + r;
        float4 sum = sums[0];
#pragma unroll
        for (uint nth_quad = 1; nth_quad < PANEL_QUADS; nth_quad++)
            sums[nth_quad - 1] = sums[nth_quad];
        if (function.layout == SVM_PRECOMPUTED)
            sum = (float4)(values[four[0].count], values[four[1].count], values[four[2].count], values[four[3].count]);
        sum = kernel_of(sum, norm, (float4)(four[0].norm, four[1].norm, four[2].norm, four[3].norm), function);
        store_value(own, first + r, sum.x);
        store_value(own, first + r + 1, sum.y);
        store_value(own, first + r + 2, sum.z);
        store_value(own, first + r + 3, sum.w);
    }
}

/* A work-group owns a tile of SVM_PANEL_ROWS requests by GROUP columns at a time, and a work-item one column of it. */
GROUP_KERNEL void svm_rows_by_panels(ROWS_PARAMETERS)
{
    local panel shared;
    DECLARE_SHARDS(all);
    const task own = take_task(TASK_ARGUMENTS, own_strip(grid, first_group));
    bool inside = get_local_id(0) < own.width;
    for (uint first = first_own_tile(grid, first_group) * SVM_PANEL_ROWS; first < own.request_count;
         first += grid.parts * SVM_PANEL_ROWS) {
        const svm_point column = column_at(&own, get_local_id(0));
        const global float4 *quads = quads_of(all, column);
        float4 sums[PANEL_QUADS];
#pragma unroll
        for (uint nth_quad = 0; nth_quad < PANEL_QUADS; nth_quad++)
            sums[nth_quad] = 0.0f;
        take_points(&shared, &own, first);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint at = 0, last = is_sparse(function) ? 0 : SVM_NONE; last != SVM_NONE;) {
            load_windows(&shared, all);
            barrier(CLK_LOCAL_MEM_FENCE);
            last = last_feature(&shared);
            fill_panel(&shared, last);
            barrier(CLK_LOCAL_MEM_FENCE);
            at = multiply_panel(sums, &shared, (const global svm_entry *)quads, at, inside ? column.count : 0, last);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (inside)
            store_column(&own, first, sums, shared.points, (const global float *)quads, column.norm, function);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
