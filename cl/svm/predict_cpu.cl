/* The cpu family's prediction of a small batch in one launch. */
#pragma once

#include "svm/decide.cl"
#include "svm/rows_cpu.cl"
#include "svm/sums_cpu.cl"

/* This is out of line because PoCL 7 would copy the rest of the kernel for each branch here, and take a minute to
 * compile that. */
OUT_OF_LINE void sum_and_decide(DECIDE_PARAMETERS)
{
    const svm_block block = {.width = count, .pitch = pitch};
    for (uint pair = 0; pair < pairs_of(outputs.classes); pair++) {
        const svm_segment segment = {.sums = pair * pitch};
        add_segment(sums, segment, lists[pair], terms, block, pool, 0, 0);
    }
    for (uint column = 0; column < count; column++)
        decide(column, DECIDE_ARGUMENTS);
}

/* One work-item does a whole prediction, for a job so small that each launch costs more than the arithmetic. The batch
 * is at most one strip, and the support vectors are in one shard. */
GROUP_KERNEL void svm_predict_fused(const global svm_point *rows, const global svm_request *requests, uint row_count,
                                    global float *all_scratch, ulong scratch_floats, svm_function function,
                                    const global float4 *vectors, global float4 *batch, svm_inline_batch inline_batch,
                                    DECIDE_PARAMETERS)
{
    SHORT_LOOP
    for (uint i = 0; i < inline_batch.count / 4; i++)
        batch[i] = as_float4(vload4(i, inline_batch.words));
    const global float4 *const all[] = {vectors, 0, 0, 0, 0, 0, 0, 0, batch};
    const core_scratch own = core_scratch_in(all_scratch, scratch_floats, function, all);
    columns from;
    take_columns(&from, (const global svm_point *)batch, 0, 0, count);
    for (uint i = 0; needs_norms(function) && i < count; i++)
        from.points[i].norm = norm_of(all, from.points[i], function);
    compute_strip(pool, pitch, &from, requests, row_count, rows, &own);
    sum_and_decide(DECIDE_ARGUMENTS);
}
