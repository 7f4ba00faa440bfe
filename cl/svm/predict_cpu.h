/* In the kernel itself, PoCL 7 would copy the rest of it for each branch here, and take a minute to compile that. */
OUT_OF_LINE void sum_and_decide(DECIDE_PARAMETERS)
{
    const svm_block block = {.width = count, .pitch = pitch};
    for (uint pair = 0; pair < pairs_of(outputs.classes); pair++) {
        const svm_piece piece = {.sums = pair * pitch};
        add_piece(sums, piece, lists[pair], terms, block, pool, 0, 0);
    }
    for (uint column = 0; column < count; column++)
        decide(column, DECIDE_ARGUMENTS);
}

/* A whole prediction in one work-item, for a job so small that each launch costs more than the arithmetic. The batch is
 * at most one strip, and the support vectors are in one shard. */
GROUP_KERNEL void svm_predict_at_once(const global svm_point *rows, const global svm_request *requests, uint row_count,
                                      global float *workspace, ulong workspace_floats, svm_function function,
                                      const global float4 *vectors, global float4 *batch, svm_pocket pocket,
                                      DECIDE_PARAMETERS)
{
    SHORT_LOOP
    for (uint i = 0; i < pocket.count / 4; i++)
        batch[i] = as_float4(vload4(i, pocket.words));
    const global float4 *const all[] = {vectors, 0, 0, 0, 0, 0, 0, 0, batch};
    const workbench bench = workbench_in(workspace, workspace_floats, function, all);
    columns from;
    take_columns(&from, (const global svm_point *)batch, 0, 0, count);
    for (uint i = 0; needs_norms(function) && i < count; i++)
        from.points[i].norm = norm_of(all, from.points[i], function);
    compute_strip(pool, pitch, &from, requests, row_count, rows, &bench);
    sum_and_decide(DECIDE_ARGUMENTS);
}
