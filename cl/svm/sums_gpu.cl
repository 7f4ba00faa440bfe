/* Adding weighted kernel rows to sums in the gpu family. */
#pragma once

#include "svm/cache.h"
#include "svm/function.h"
#include "svm/layout_gpu.h"
#include "svm/points.h"

#define TERM_BATCH (GROUP < 16 ? GROUP : 16)

/* The kernel rows are far apart in memory, so a batch of values is loaded before any of it is used. The last batch is
 * filled up with terms of weight zero, since behind a branch compilers put each load back beside its use. */
INLINE wide add_terms(wide total, const global float *column, local const ulong *starts, local const wide *weights,
                      uint count)
{
    for (uint first = 0; first < count; first += TERM_BATCH) {
        float values[TERM_BATCH];
#pragma unroll
        for (uint t = 0; t < TERM_BATCH; t++)
            values[t] = column[starts[first + t]];
#pragma unroll
        for (uint t = 0; t < TERM_BATCH; t++)
            total = wide_add_product(total, weights[first + t], values[t]);
    }
    return total;
}

/* A work-group owns a segment, and a work-item one of its columns. */
GROUP_KERNEL void svm_add_rows(global wide *sums, const global svm_segment *segments, const global svm_list *lists,
                               const global svm_term *terms, const global svm_block *blocks, const global float *pool,
                               const global uint *slot_of, uint row_count, uint first_group)
{
    local ulong starts[GROUP];
    local wide weights[GROUP];
    svm_segment segment = segments[group_from(first_group)];
    svm_list list = lists[segment.list];
    svm_block block = blocks[segment.block];
    uint column = segment.column + get_local_id(0);
    bool inside = column < block.width && list.count > 0;
    wide total = inside ? sums[segment.sums + column] : wide_from(0.0f);
    for (uint first = 0; first < list.count; first += GROUP) {
        uint count = min(list.count - first, (uint)GROUP);
        svm_term term = terms[list.first + first + min((uint)get_local_id(0), count - 1)];
        starts[get_local_id(0)] = row_start(block, segment.block, term.row, slot_of, row_count);
        weights[get_local_id(0)] = get_local_id(0) < count ? term.weight : wide_from(0.0f);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (inside)
            total = add_terms(total, pool + column, starts, weights, count);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (inside)
        sums[segment.sums + column] = total;
}

#define FEW_QUADS (SVM_GPU_FEW_FEATURES / 4)
/* A work-item holds this many quads of its point in registers, and on Mali has no room for them all. */
#ifdef NO_LOCAL_MEMORY
#define HELD_QUADS (FEW_QUADS / 2)
#else
#define HELD_QUADS FEW_QUADS
#endif
#define STAGED_TERMS (GROUP >= 64 ? 64 : 16)

/* The points of some terms, transposed, so that a quad has one feature of four terms. */
typedef struct staged_terms {
    float4 features[SVM_GPU_FEW_FEATURES][STAGED_TERMS / 4];
    wide weights[STAGED_TERMS];
} staged_terms;

/* Terms past the count repeat the last, with a weight of zero. */
INLINE void stage_terms(local staged_terms *staged, const global svm_term *terms, uint count,
                        const global svm_point *points, shards all, uint quads)
{
    for (uint n = get_local_id(0); n < STAGED_TERMS * quads; n += GROUP) {
        uint t = n % STAGED_TERMS;
        uint nth_quad = n / STAGED_TERMS;
        float4 four = quads_of(all, points[terms[min(t, count - 1)].row])[nth_quad];
        local float *cell = (local float *)staged->features[4 * nth_quad] + t;
        cell[0] = four.x;
        cell[STAGED_TERMS] = four.y;
        cell[2 * STAGED_TERMS] = four.z;
        cell[3 * STAGED_TERMS] = four.w;
        if (nth_quad == 0)
            staged->weights[t] = t < count ? terms[t].weight : wide_from(0.0f);
    }
}

INLINE float add_term(float sum, float term, float own, bool differences)
{
    float difference = term - own;
    return differences ? multiply_add(difference, difference, sum) : multiply_add(term, own, sum);
}

/* This goes lane by lane, since AMD's compiler would keep four copies of each of the point's features. */
INLINE float4 add_feature(float4 sum, float4 terms, float own, bool differences)
{
    return (float4)(add_term(sum.x, terms.x, own, differences), add_term(sum.y, terms.y, own, differences),
                    add_term(sum.z, terms.z, own, differences), add_term(sum.w, terms.w, own, differences));
}

/* Gives the dot products or squared distances of a point with four terms, summed in the order of every tile. */
INLINE float4 sums_with_terms(const float4 *held, const global float4 *point, local const staged_terms *staged,
                              uint four, uint quads, bool differences)
{
    float4 sum = 0.0f;
#pragma unroll
    for (uint nth_quad = 0; nth_quad < FEW_QUADS; nth_quad++) {
        if (nth_quad < quads) {
            float4 own = nth_quad < HELD_QUADS ? held[nth_quad % HELD_QUADS] : point[nth_quad];
            sum = add_feature(sum, staged->features[4 * nth_quad][four], own.x, differences);
            sum = add_feature(sum, staged->features[4 * nth_quad + 1][four], own.y, differences);
            sum = add_feature(sum, staged->features[4 * nth_quad + 2][four], own.z, differences);
            sum = add_feature(sum, staged->features[4 * nth_quad + 3][four], own.w, differences);
        }
    }
    return sum;
}

/* With so few features, an RBF always sums differences, and so no kernel needs the norms. */
INLINE wide add_staged(wide total, const global float4 *point, local const staged_terms *staged, uint count,
                       svm_function function)
{
    float4 held[HELD_QUADS];
#pragma unroll
    for (uint nth_quad = 0; nth_quad < HELD_QUADS; nth_quad++)
        held[nth_quad] = count > 0 && 4 * nth_quad < function.depth ? point[nth_quad] : 0.0f;
    for (uint t = 0; t < count; t += 4) {
        float4 values;
        if (function.kind == SVM_RBF)
            values = rbf_of(sums_with_terms(held, point, staged, t / 4, function.depth / 4, true), function);
        else
            values =
                kernel_of(sums_with_terms(held, point, staged, t / 4, function.depth / 4, false), 0, 0.0f, function);
        total = wide_add_product(total, staged->weights[t], values.x);
        total = wide_add_product(total, staged->weights[t + 1], values.y);
        total = wide_add_product(total, staged->weights[t + 2], values.z);
        total = wide_add_product(total, staged->weights[t + 3], values.w);
    }
    return total;
}

/* This serves dense points with few features, and computes each value as it adds it. A work-group owns a segment, and a
 * work-item one of its columns, whose point it keeps in registers. */
GROUP_KERNEL void svm_add_uncached(global wide *sums, const global svm_segment *segments, const global svm_list *lists,
                                   const global svm_term *terms, const global svm_block *blocks,
                                   const global svm_point *points, svm_function function, SHARD_PARAMETERS,
                                   uint first_group)
{
    local staged_terms staged;
    DECLARE_SHARDS(all);
    const global svm_segment *segment = &segments[group_from(first_group)];
    svm_list list = lists[segment->list];
    uint column = segment->column + get_local_id(0);
    bool inside = column < blocks[segment->block].width && list.count > 0;
    const global float4 *quads = inside ? quads_of(all, points[blocks[segment->block].first + column]) : 0;
    wide total = inside ? sums[segment->sums + column] : wide_from(0.0f);
    for (uint first = 0; first < list.count; first += STAGED_TERMS) {
        uint count = min(list.count - first, (uint)STAGED_TERMS);
        stage_terms(&staged, terms + list.first + first, count, points, all, function.depth / 4);
        barrier(CLK_LOCAL_MEM_FENCE);
        total = add_staged(total, quads, &staged, inside ? count : 0, function);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (inside)
        sums[segment->sums + column] = total;
}
