/* Computing lines of kernel values. */

/* Up to TILE_ROWS requests by the panels of a strip. `lines` points at the strip's first column. */
OUT_OF_LINE void compute_tiles(global float *lines, uint pitch, uint width, const global svm_request *requests,
                               uint count, const global svm_point *rows, const workbench *bench)
{
    const svm_function function = bench->function;
    const global float *sources[TILE_ROWS];
    global float *targets[TILE_ROWS];
#pragma unroll
    for (uint r = 0; r < TILE_ROWS; r++) {
        svm_request request = requests[min(r, count - 1)];
        sources[r] = values_of(bench->all, rows[request.row]);
        targets[r] = lines + (size_t)request.slot * pitch;
    }
    for (uint column = 0; column < width; column += PANEL) {
        const global float *panel = bench->strips + STRIP + (size_t)column * ((function.depth + 3) / 4 * 4);
        for (uint k = 0; k == 0 || k < function.depth; k += SVM_RUN) {
            const global float *runs[TILE_ROWS];
#pragma unroll
            for (uint r = 0; r < TILE_ROWS; r++)
                runs[r] = sources[r] + k;
            tile result;
            if (function.differences)
                multiply_tile(&result, runs, panel + (size_t)k * PANEL, min(function.depth - k, SVM_RUN), true);
            else
                multiply_tile(&result, runs, panel + (size_t)k * PANEL, min(function.depth - k, SVM_RUN), false);
                /* Rows past the count repeat the last, so all are loaded before any is stored. */
#pragma unroll
            for (uint n = 0; n < 2 * TILE_ROWS; n++)
                result.sums[n / 2][n % 2] += k ? loadv(targets[n / 2] + column + n % 2 * VEC) : 0.0f;
#pragma unroll
            for (uint n = 0; n < 2 * TILE_ROWS; n++)
                storev(result.sums[n / 2][n % 2], targets[n / 2] + column + n % 2 * VEC);
        }
    }
    for (uint r = 0; r < min(count, (uint)TILE_ROWS); r++)
        apply_kernel(lines + (size_t)requests[r].slot * pitch, width, rows[requests[r].row].norm, bench->strips, bench);
}

INLINE void look_up(global float *line, uint width, svm_point row, const columns *from, const workbench *bench)
{
    SHORT_LOOP
    for (uint i = 0; i < width; i++)
        line[i] = values_of(bench->all, from->points[i])[row.count];
}

/* A line ends with the panel that has its last column. */
INLINE void evaluate_into(global float *line, uint width, const global svm_point *row, const workbench *bench)
{
    evaluate_strip(width == STRIP ? line : bench->values, row, bench->strips, bench);
    SHORT_LOOP
    for (uint at = 0; at < width % STRIP; at += VEC)
        storev(loadv(bench->values + at), line + at);
}

INLINE void compute_strip(global float *lines, uint pitch, const columns *from, const global svm_request *requests,
                          uint count, const global svm_point *rows, const workbench *bench)
{
    uint width = (from->count + PANEL - 1) / PANEL * PANEL;
    if (bench->function.layout == SVM_LOOKUP) {
        for (uint i = 0; i < count; i++)
            look_up(lines + (size_t)requests[i].slot * pitch, width, rows[requests[i].row], from, bench);
    } else if (bench->function.layout == SVM_DENSE && (bench->function.depth > SVM_FEW_FEATURES || width == PANEL)) {
        pack_norms(bench->strips, from);
        pack_dense(bench->strips, from->points, width, PANEL, bench);
        for (uint i = 0; i < count; i += TILE_ROWS)
            compute_tiles(lines, pitch, width, requests + i, count - i, rows, bench);
    } else {
        pack_strip(bench->strips, from, bench);
        for (uint i = 0; i < count; i++)
            evaluate_into(lines + (size_t)requests[i].slot * pitch, width, &rows[requests[i].row], bench);
        clear_strip(bench->strips, from, bench);
    }
}

/* Laying out wide points costs far more than going through them. So the requests become the strip, and the values are
 * turned round on their way to the lines. Gives how many requests it took. */
OUT_OF_LINE uint compute_transposed(global float *lines, uint pitch, const global svm_point *column_points, uint width,
                                    const global svm_request *requests, uint count, const global svm_point *rows,
                                    const workbench *bench)
{
    columns from;
    from.count = 0;
    ulong entries = 0;
    SHORT_LOOP
    for (uint i = 0; i < STRIP; i++) {
        from.points[i] = rows[requests[min(i, count - 1)].row];
        entries += from.points[i].count;
        from.count += i == 0 || (i < count && entries <= SVM_CPU_STRIP_ENTRIES);
    }
    pack_strip(bench->strips, &from, bench);
    for (uint column = 0; column < (width + VEC - 1) / VEC * VEC; column += SVM_CPU_TERMS) {
        SHORT_LOOP
        for (uint j = 0; j < SVM_CPU_TERMS; j++)
            evaluate_strip(bench->values + j * STRIP, &column_points[min(column + j, width - 1)], bench->strips, bench);
        SHORT_LOOP
        for (uint i = 0; i < from.count; i++) {
            global float *to = lines + (size_t)requests[i].slot * pitch + column;
#pragma unroll
            for (uint j = 0; j < SVM_CPU_TERMS; j++)
                to[j] = bench->values[j * STRIP + i];
        }
    }
    clear_strip(bench->strips, &from, bench);
    return from.count;
}

/* A task is a strip, or with `span` that many columns, and one of `parts` runs of its block's requests. */
GROUP_KERNEL void svm_compute_lines(global float *pool, const global svm_block *blocks, const global svm_strip *strips,
                                    const global svm_request *requests, const global svm_point *rows,
                                    const global svm_point *column_points, uint parts, uint span, WORKBENCH_PARAMETERS,
                                    uint task_count, volatile global uint *tickets)
{
    TAKE_WORKBENCH(bench);
    for (uint task; claim_task(&task, tickets, task_count);) {
        svm_strip strip = strips[task / parts];
        svm_block block = blocks[strip.block];
        uint least = span ? STRIP : GEMM_CPU_ROWS;
        uint run = (block.request_count + parts * least - 1) / (parts * least) * least;
        uint first = task % parts * run;
        uint count = min(run, sub_sat(block.request_count, first));
        global float *lines = pool + block.lines + strip.column;
        const global svm_request *own = requests + block.first_request + first;
        for (uint i = 0; span && i < count;)
            i += compute_transposed(lines, block.pitch, column_points + block.first + strip.column,
                                    min(span, block.width - strip.column), own + i, count - i, rows, &bench);
        if (span || count == 0)
            continue;
        columns from;
        take_columns(&from, column_points, 0, block.first + strip.column, block.width - strip.column);
        compute_strip(lines, block.pitch, &from, own, count, rows, &bench);
    }
}
