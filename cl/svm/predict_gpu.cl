/* The gpu family's prediction up to the sums of each pair: the kernel values of a thin batch, and adding them in runs.
 */
#pragma once

#include "svm/function.h"
#include "svm/points.h"
#include "svm/predict_layout.h"

#define RUN_QUADS (SVM_RUN / 4)
#define THIN_QUADS 4           /* A step takes this many quads of each vector, which is a cache line. */
#define THIN_PITCH (GROUP + 2) /* The padding spreads the quads of two vectors over all the banks. */
#define LOADS_IN_FLIGHT 8      /* This many loads are issued before the first is used. */

/* Adds the terms of four features in their order, as a tile of the matrix product does. */
INLINE float add_thin_quad(float sum, float4 vector, float4 other, bool differences)
{
    float4 left = differences ? vector - other : vector;
    float4 right = differences ? left : other;
    sum = multiply_add(left.y, right.y, multiply_add(left.x, right.x, sum));
    return multiply_add(left.w, right.w, multiply_add(left.z, right.z, sum));
}

/* A work-item's part of a thin batch. */
typedef struct thin_task {
    const global float4 *loads[THIN_QUADS]; /* The vector that each of its loads reads from. */
    const global float4 *samples;
    uint sample_count;
    uint quads;
} thin_task;

#ifdef NO_LOCAL_MEMORY
#define thin_vector(load) ((uint)get_local_id(0))
#define thin_quad(load) (load)
#else
#define thin_vector(load) (((load)*GROUP + (uint)get_local_id(0)) / THIN_QUADS)
#define thin_quad(load) (((load)*GROUP + (uint)get_local_id(0)) % THIN_QUADS)
#endif

/* Gives each work-item a step of its own vector. Neighbours load neighbouring quads, and trade them in `slab`. */
INLINE void load_thin_step(float4 *step, const thin_task *own, uint first, local float4 *slab)
{
#pragma unroll
    for (uint load = 0; load < THIN_QUADS; load++)
        step[load] = own->loads[load][min(first + thin_quad(load), own->quads - 1)];
#ifndef NO_LOCAL_MEMORY
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint load = 0; load < THIN_QUADS; load++)
        slab[thin_quad(load) * THIN_PITCH + thin_vector(load)] = step[load];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint nth_quad = 0; nth_quad < THIN_QUADS; nth_quad++)
        step[nth_quad] = slab[nth_quad * THIN_PITCH + get_local_id(0)];
#endif
}

INLINE float add_thin_step(float sum, const float4 *step, const global float4 *other, uint quads, bool differences)
{
#pragma unroll
    for (uint nth_quad = 0; nth_quad < THIN_QUADS; nth_quad++)
        if (nth_quad < quads)
            sum = add_thin_quad(sum, step[nth_quad], other[nth_quad], differences);
    return sum;
}

/* Sets the dot products or squared distances of the work-item's vector with its samples, over one run of quads. */
INLINE void sum_features(float *sums, const thin_task *own, uint run, bool differences, local float4 *slab)
{
#pragma unroll
    for (uint s = 0; s < SVM_THIN_SAMPLES; s++)
        sums[s] = 0;
    for (uint first = run; first < min(run + RUN_QUADS, own->quads); first += THIN_QUADS) {
        float4 step[THIN_QUADS];
        load_thin_step(step, own, first, slab);
#pragma unroll
        for (uint s = 0; s < SVM_THIN_SAMPLES; s++) {
            if (s >= own->sample_count)
                continue;
            const global float4 *other = own->samples + s * own->quads + first;
            sums[s] = differences ? add_thin_step(sums[s], step, other, own->quads - first, true)
                                  : add_thin_step(sums[s], step, other, own->quads - first, false);
        }
    }
}

/* Stores a vector's sums with four of the `count` samples at `columns`, or after the last run its kernel values. The
 * pool holds the sums of the runs before this one. */
INLINE void store_thin(global float *to, bool is_alone, float4 sums, uint run, float norm,
                       const global svm_point *columns, uint count, svm_function function)
{
    if (run > 0)
        sums += is_alone ? (float4)*to : *(global float4 *)to;
    float4 norms = (float4)(columns[0].norm, columns[min(1u, count - 1)].norm, columns[min(2u, count - 1)].norm,
                            columns[min(3u, count - 1)].norm);
    if (4 * (run + RUN_QUADS) >= function.depth)
        sums = kernel_of(sums, norm, norms, function);
    if (is_alone)
        *to = sums.x;
    else
        *(global float4 *)to = sums;
}

/* The kernels for a thin batch take these. `rows` are the support vectors, and s8 holds the table of the `count`
 * samples and then their values. Vector first_row + i gets row i of the pool. */
#define THIN_PARAMETERS                                                                                       \
    global float *pool, uint pitch, uint count, const global svm_point *rows, uint first_row, uint row_count, \
        svm_function function, SHARD_PARAMETERS, uint first_group

/* A work-item owns one dense support vector, and up to SVM_THIN_SAMPLES samples, which its whole group shares. The
 * pitch is 1 or a multiple of 4. */
GROUP_KERNEL void svm_thin_dense(THIN_PARAMETERS)
{
#ifdef NO_LOCAL_MEMORY
    local float4 *slab = 0;
#else
    local float4 slab[THIN_QUADS * THIN_PITCH];
#endif
    DECLARE_SHARDS(all);
    const global svm_point *columns = (const global svm_point *)s8;
    uint parts = (count + SVM_THIN_SAMPLES - 1) / SVM_THIN_SAMPLES;
    uint column = group_from(first_group) % parts * SVM_THIN_SAMPLES;
    uint row = group_from(first_group) / parts * GROUP;
    rows += first_row;
    thin_task own;
    own.samples = s8 + columns[column].start;
    own.sample_count = count - column;
    own.quads = (function.depth + 3) / 4;
#pragma unroll
    for (uint load = 0; load < THIN_QUADS; load++)
        own.loads[load] = quads_of(all, rows[min(row + thin_vector(load), row_count - 1)]);
    row += get_local_id(0);
    for (uint run = 0; run < own.quads; run += RUN_QUADS) {
        float sums[SVM_THIN_SAMPLES];
        sum_features(sums, &own, run, function.differences, slab);
        float4 four = (float4)(sums[0], sums[1], sums[2], sums[3]);
        for (uint c = column; row < row_count && c < min(column + SVM_THIN_SAMPLES, count); c += 4) {
            store_thin(pool + (size_t)row * pitch + c, pitch == 1, four, run, rows[row].norm, columns + c, count - c,
                       function);
            four = (float4)(sums[4], sums[5], sums[6], sums[7]);
        }
    }
}

/* Gives the first of the entries from `first` on that does not lie before the feature, or else the last of all. */
INLINE uint seek_feature(const global svm_entry *entries, uint first, uint count, uint feature)
{
    for (uint last = count - 1; first < last;) {
        uint middle = (first + last) / 2;
        bool is_before = entries[middle].feature < feature;
        first = is_before ? middle + 1 : first;
        last = is_before ? last : middle;
    }
    return first;
}

/* Neighbouring work-items search the same sample, so that stays in the cache and they keep in step. */
INLINE float look_up_product(const global svm_entry *vector, uint count, const global svm_entry *other,
                             uint other_count)
{
    float sum = 0;
    for (uint i = 0, at = 0; i < count && other_count > 0; i++) {
        svm_entry entry = vector[i];
        at = seek_feature(other, at, other_count, entry.feature);
        sum = other[at].feature == entry.feature ? multiply_add(entry.value, other[at].value, sum) : sum;
    }
    return sum;
}

/* A work-item owns one value of sparse points or of a precomputed kernel. A work-group shares nothing. */
GROUP_KERNEL void svm_thin_sparse(THIN_PARAMETERS)
{
    DECLARE_SHARDS(all);
    uint row = item_from(first_group) / count;
    uint column = item_from(first_group) % count;
    if (row >= row_count)
        return;
    svm_point vector = rows[first_row + row];
    svm_point other = ((const global svm_point *)s8)[column];
    float sum = function.layout == SVM_PRECOMPUTED
                    ? ((const global float *)(s8 + other.start))[vector.count]
                    : look_up_product(entries_of(all, vector), vector.count,
                                      (const global svm_entry *)(s8 + other.start), other.count);
    pool[(size_t)row * pitch + column] = kernel_of(sum, vector.norm, other.norm, function).x;
}

/* The kernels that add runs take these, and give the same bits. Row 0 of the pool is that of vector `first_row`. */
#define RUNS_PARAMETERS                                                                                                \
    global wide *totals, const global float *pool, uint pitch, uint count, const global svm_run *runs, uint first_run, \
        uint run_count, const global svm_term *terms, uint first_row

/* A work-item owns one run for one sample. A work-group shares nothing, but its runs mostly read one stripe. */
GROUP_KERNEL void svm_add_runs(RUNS_PARAMETERS, uint first_group)
{
    uint width = min(count, (uint)SVM_RUN_COLUMNS);
    uint task = item_from(first_group) / width;
    uint column = task / run_count * width + item_from(first_group) % width;
    if (column >= count)
        return;
    svm_run run = runs[first_run + task % run_count];
    terms += run.first;
    pool += column;
    wide total = wide_from(0.0f);
    uint done = 0;
    for (; done + LOADS_IN_FLIGHT <= run.count; done += LOADS_IN_FLIGHT) {
        wide weights[LOADS_IN_FLIGHT];
        float values[LOADS_IN_FLIGHT];
#pragma unroll
        for (uint t = 0; t < LOADS_IN_FLIGHT; t++) {
            weights[t] = terms[done + t].weight;
            values[t] = pool[(size_t)(terms[done + t].row - first_row) * pitch];
        }
#pragma unroll
        for (uint t = 0; t < LOADS_IN_FLIGHT; t++)
            total = wide_add_product(total, weights[t], values[t]);
    }
    for (; done < run.count; done++)
        total = wide_add_product(total, terms[done].weight, pool[(size_t)(terms[done].row - first_row) * pitch]);
    totals[(size_t)run.total * pitch + column] = total;
}

#define LOADERS SVM_CLUSTER(GROUP)
#define STAGED_PITCH (SVM_STRIPE + 1)

/* This is for too few runs to fill a device. A cluster of LOADERS work-items owns one run for one sample. They fetch
 * its terms side by side, and the first of them adds those in order. */
GROUP_KERNEL void svm_add_few_runs(RUNS_PARAMETERS, uint longest_run, uint first_group)
{
    local wide weights[GROUP / LOADERS * STAGED_PITCH];
    local float values[GROUP / LOADERS * STAGED_PITCH];
    uint task = item_from(first_group) / LOADERS;
    uint loader = (uint)get_local_id(0) % LOADERS;
    uint staged = (uint)get_local_id(0) / LOADERS * STAGED_PITCH;
    uint column = task % count;
    svm_run run = runs[first_run + min(task / count, run_count - 1)];
    wide total = wide_from(0.0f);
    for (uint first = 0; first < longest_run; first += SVM_STRIPE) {
        uint left = min(sub_sat(run.count, first), (uint)SVM_STRIPE);
        for (uint t = loader; t < left; t += LOADERS) {
            svm_term term = terms[run.first + first + t];
            weights[staged + t] = term.weight;
            values[staged + t] = pool[(size_t)(term.row - first_row) * pitch + column];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint t = 0; loader == 0 && t < left; t++)
            total = wide_add_product(total, weights[staged + t], values[staged + t]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (loader == 0 && task / count < run_count)
        totals[(size_t)run.total * pitch + column] = total;
}

/* A cluster of `sharers` work-items owns one pair's sum for one sample. Each adds every `sharers`-th total of the
 * pair's list, and the first then adds their results. `sharers` is a power of two, up to GROUP. */
GROUP_KERNEL void svm_merge_runs(global wide *sums, const global wide *totals, uint pitch, uint count,
                                 const global svm_list *lists, uint pair_count, uint sharers, uint first_group)
{
    local wide cells[GROUP];
    uint clusters = GROUP / sharers;
    uint sharer = (uint)get_local_id(0) / clusters;
    uint number = group_from(first_group) * clusters + (uint)get_local_id(0) % clusters;
    uint pair = number / count;
    uint column = number % count;
    svm_list list = lists[min(pair, pair_count - 1)];
    wide sum = wide_from(0.0f);
    for (uint i = sharer; i < list.count; i += sharers)
        sum = wide_add(sum, totals[(size_t)(list.first + i) * pitch + column]);
    cells[get_local_id(0)] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (sharer > 0 || pair >= pair_count)
        return;
    for (uint i = 1; i < sharers; i++)
        sum = wide_add(sum, cells[get_local_id(0) + i * clusters]);
    sums[(size_t)pair * pitch + column] = sum;
}

/* A work-item owns one pair's sum for one of the `count` samples that `columns` lists, and copies it. */
GROUP_KERNEL void svm_pick_sums(global wide *picked, const global wide *sums, uint pitch, uint count,
                                const global uint *columns, uint pair_count, uint first_group)
{
    uint number = item_from(first_group);
    if (number / count < pair_count)
        picked[number] = sums[(size_t)(number / count) * pitch + columns[number % count]];
}
