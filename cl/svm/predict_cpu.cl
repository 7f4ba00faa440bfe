/* The cpu family's prediction of a small batch in one launch, and of a thin batch. */
#pragma once

#include "svm/decide_cpu.cl"
#include "svm/rows_cpu.cl"
#include "svm/sums_cpu.cl"
#include "svm/thin_cpu.h"

/* These two are out of line because PoCL 7 would copy the rest of the kernel for each branch here, and take a minute to
 * compile that. */
OUT_OF_LINE void decide_all(DECIDE_PARAMETERS)
{
    for (uint column = 0; column < count; column++)
        decide(column, DECIDE_ARGUMENTS);
}

OUT_OF_LINE void sum_and_decide(DECIDE_PARAMETERS)
{
    const svm_block block = {.width = count, .pitch = pitch};
    for (uint pair = 0; pair < pairs_of(outputs.classes); pair++) {
        const svm_segment segment = {.sums = pair * pitch};
        add_segment(sums, segment, lists[pair], terms, block, pool, 0, 0);
    }
    decide_all(DECIDE_ARGUMENTS);
}

INLINE void unpack_batch(global float4 *batch, const svm_inline_batch *inline_batch)
{
    SHORT_LOOP
    for (uint i = 0; i < inline_batch->count / 4; i++)
        batch[i] = as_float4(vload4(i, inline_batch->words));
}

/* One work-item does a whole prediction, for a job so small that each launch costs more than the arithmetic. The batch
 * is at most one strip, and the support vectors are in one shard. */
GROUP_KERNEL void svm_predict_fused(const global svm_request *requests, const global svm_point *rows, uint row_count,
                                    global float *all_scratch, ulong scratch_floats, svm_function function,
                                    const global float4 *vectors, global float4 *batch, svm_inline_batch inline_batch,
                                    DECIDE_PARAMETERS)
{
    unpack_batch(batch, &inline_batch);
    const global float4 *const all[] = {vectors, 0, 0, 0, 0, 0, 0, 0, batch};
    const core_scratch own = core_scratch_in(all_scratch, scratch_floats, function, all);
    columns from;
    take_columns(&from, (const global svm_point *)batch, 0, 0, count);
    for (uint i = 0; needs_norms(function) && i < count; i++)
        from.points[i].norm = norm_of(all, from.points[i], function);
    compute_strip(pool, pitch, &from, requests, row_count, rows, &own);
    sum_and_decide(DECIDE_ARGUMENTS);
}

/* Gives the start of a work-item's equal share of `count` things. */
INLINE uint share_start(uint count, size_t item)
{
    return (uint)((ulong)count * item / get_global_size(0));
}

/* One work-item does the `steps` of a thin batch, whose support vectors are in one shard. A launch that has just the
 * step of the values or of the sums, and no inline batch, may have more work-items. Each, which is also a work-group,
 * then owns an equal share of the support vectors or of the sums. */
GROUP_KERNEL void svm_predict_thin(uint steps, const global svm_point *rows, uint row_count, global float *all_scratch,
                                   ulong scratch_floats, svm_function function, const global float4 *vectors,
                                   global float4 *batch, svm_inline_batch inline_batch, DECIDE_PARAMETERS)
{
    unpack_batch(batch, &inline_batch);
    const size_t item = get_global_id(0);
    const global float4 *const all[] = {vectors, 0, 0, 0, 0, 0, 0, 0, batch};
    const core_scratch own = core_scratch_in(all_scratch + item * scratch_floats, scratch_floats, function, all);
    const uint sum_count = pairs_of(outputs.classes) * count;
    if (steps & SVM_STEP_VALUES)
        compute_thin(pool, rows, share_start(row_count, item), share_start(row_count, item + 1), count, &own);
    if (steps & SVM_STEP_SUMS)
        add_thin(sums, share_start(sum_count, item), share_start(sum_count, item + 1), lists, terms, pool, count);
    if (steps & SVM_STEP_DECIDE)
        decide_all(DECIDE_ARGUMENTS);
}
