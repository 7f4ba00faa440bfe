/* The cpu family's prediction of a small or thin batch, usually in one launch. */
#pragma once

#include "svm/decide.cl"
#include "svm/rows_cpu.cl"
#include "svm/sums_cpu.cl"
#include "svm/thin_cpu.h"

#define is_thin(count) ((count) <= SVM_THIN_BATCH)

/* Gives the start of a work-item's equal share of `count` things. */
INLINE uint share_start(uint count, size_t item)
{
    return (uint)((ulong)count * item / get_global_size(0));
}

/* This is out of line because PoCL 7 would copy the rest of the kernel for each branch here, and take a minute to
 * compile that. */
OUT_OF_LINE void sum_and_decide(uint steps, uint first_pair, uint end_pair, DECIDE_PARAMETERS)
{
    const svm_block block = {.width = count, .pitch = pitch};
    if (steps & SVM_STEP_SUMS && is_thin(count))
        add_thin(sums, first_pair * count, end_pair * count, lists, terms, pool, count);
    for (uint pair = first_pair; !is_thin(count) && pair < end_pair; pair++) {
        const svm_segment segment = {.sums = pair * pitch};
        add_segment(sums, segment, lists[pair], terms, block, pool, 0, 0);
    }
    for (uint column = 0; steps & SVM_STEP_DECIDE && column < count; column++)
        decide(column, DECIDE_ARGUMENTS);
}

/* Computes the kernel rows from `first` to `end`, which are all of them unless the batch is thin. */
OUT_OF_LINE void compute_batch(global float *pool, uint count, uint pitch, const global svm_point *rows,
                               const global svm_request *requests, uint first, uint end, const core_scratch *own)
{
    const global svm_point *samples = (const global svm_point *)own->all[SVM_BATCH_SHARD];
    columns from;
    from.count = count;
    SHORT_LOOP
    for (uint i = 0; i < (is_thin(count) ? count : STRIP); i++) {
        from.points[i] = samples[min(i, count - 1)];
        if (i < count && needs_norms(own->function))
            from.points[i].norm = norm_of(own->all, from.points[i], own->function);
    }
    if (!is_thin(count))
        compute_strip(pool, pitch, &from, requests, end, rows, own);
    SHORT_LOOP
    for (uint row = first; is_thin(count) && row < end; row += STRIP)
        compute_thin(pool + (size_t)row * pitch, rows + row, min(end - row, (uint)STRIP), from.points, count, own);
}

/* One work-item does all the `steps` of a prediction, for a job so small that each launch costs more than the
 * arithmetic. The batch is at most one strip, and the support vectors are in one shard. For a thin batch, a launch may
 * instead have just the step of the values or of the sums, and no inline batch. Each work-item, which is also a
 * work-group, then owns an equal share of the support vectors or of the pairs. */
GROUP_KERNEL void svm_predict_fused(uint steps, const global svm_point *rows, const global svm_request *requests,
                                    uint row_count, global float *all_scratch, ulong scratch_floats,
                                    svm_function function, const global float4 *vectors, global float4 *batch,
                                    svm_inline_batch inline_batch, DECIDE_PARAMETERS)
{
    SHORT_LOOP
    for (uint i = 0; i < inline_batch.count / 4; i++)
        batch[i] = as_float4(vload4(i, inline_batch.words));
    const size_t item = get_global_id(0);
    const global float4 *const all[] = {vectors, 0, 0, 0, 0, 0, 0, 0, batch};
    const core_scratch own = core_scratch_in(all_scratch + item * scratch_floats, scratch_floats, function, all);
    if (steps & SVM_STEP_VALUES)
        compute_batch(pool, count, pitch, rows, requests, share_start(row_count, item),
                      share_start(row_count, item + 1), &own);
    const uint pair_count = pairs_of(outputs.classes);
    sum_and_decide(steps, share_start(pair_count, item), share_start(pair_count, item + 1), DECIDE_ARGUMENTS);
}
