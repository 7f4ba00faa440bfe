/* Computing lines of kernel values, and adding them up. */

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
        tile result;
        if (function.differences)
            multiply_tile(&result, sources, panel, function.depth, true);
        else
            multiply_tile(&result, sources, panel, function.depth, false);
#pragma unroll
        for (uint r = 0; r < TILE_ROWS; r++) {
            storev(result.sums[r][0], targets[r] + column);
            storev(result.sums[r][1], targets[r] + column + VEC);
        }
    }
    for (uint r = 0; r < min(count, (uint)TILE_ROWS); r++)
        apply_kernel(lines + (size_t)requests[r].slot * pitch, width, rows[requests[r].row].norm, bench->strips, bench);
}

INLINE void look_up(global float *line, svm_point row, const columns *from, const workbench *bench)
{
    SHORT_LOOP
    for (uint i = 0; i < STRIP; i++)
        line[i] = values_of(bench->all, from->points[i])[row.count];
}

INLINE void compute_strip(global float *lines, uint pitch, const columns *from, const global svm_request *requests,
                          uint count, const global svm_point *rows, const workbench *bench)
{
    if (bench->function.layout == SVM_LOOKUP) {
        for (uint i = 0; i < count; i++)
            look_up(lines + (size_t)requests[i].slot * pitch, rows[requests[i].row], from, bench);
    } else if (bench->function.layout == SVM_DENSE && bench->function.depth > SVM_FEW_FEATURES) {
        uint width = (from->count + PANEL - 1) / PANEL * PANEL;
        pack_norms(bench->strips, from);
        pack_dense(bench->strips, from->points, width, PANEL, bench);
        for (uint i = 0; i < count; i += TILE_ROWS)
            compute_tiles(lines, pitch, width, requests + i, count - i, rows, bench);
    } else {
        pack_strip(bench->strips, from, bench);
        for (uint i = 0; i < count; i++)
            evaluate_strip(lines + (size_t)requests[i].slot * pitch, &rows[requests[i].row], bench->strips, bench);
        clear_strip(bench->strips, from, bench);
    }
}

/* A task is a strip, and one of `parts` runs of its block's requests. */
GROUP_KERNEL void svm_compute_lines(global float *pool, const global svm_block *blocks, const global svm_strip *strips,
                                    const global svm_request *requests, const global svm_point *rows,
                                    const global svm_point *column_points, uint parts, WORKBENCH_PARAMETERS,
                                    uint task_count, volatile global uint *tickets)
{
    TAKE_WORKBENCH(bench);
    for (uint task; take_ticket(&task, tickets, task_count);) {
        svm_strip strip = strips[task / parts];
        svm_block block = blocks[strip.block];
        uint run = (block.request_count + parts * GEMM_CPU_ROWS - 1) / (parts * GEMM_CPU_ROWS) * GEMM_CPU_ROWS;
        uint first = task % parts * run;
        if (first >= block.request_count)
            continue;
        columns from;
        take_columns(&from, column_points, 0, block.first + strip.column, block.width - strip.column);
        compute_strip(pool + block.lines + strip.column, block.pitch, &from, requests + block.first_request + first,
                      min(run, block.request_count - first), rows, &bench);
    }
}

#define TERMS_AT_ONCE SVM_CPU_TERMS

/* Up to TERMS_AT_ONCE terms, whose lines are at `sources`. Those past the count get no weight. */
OUT_OF_LINE void add_terms(widev *totals, uint vectors, const global svm_term *terms, uint count,
                           const global float *const *sources)
{
    const global float *lines[TERMS_AT_ONCE];
    wide weights[TERMS_AT_ONCE];
#pragma unroll
    for (uint t = 0; t < TERMS_AT_ONCE; t++) {
        lines[t] = sources[t < count ? t : 0];
        weights[t] = t < count ? terms[t].weight : wide_from(0.0f);
    }
    SHORT_LOOP
    for (size_t v = 0; v < vectors; v++) {
        widev total = totals[v];
#pragma unroll
        for (uint t = 0; t < TERMS_AT_ONCE; t++)
            total = widev_add_product(total, weights[t], loadv(lines[t] + v * VEC));
        totals[v] = total;
    }
}

OUT_OF_LINE void load_totals(widev *totals, const global wide *sums, uint vectors, bool zero)
{
    SHORT_LOOP
    for (uint v = 0; v < vectors; v++)
        totals[v] = zero ? widev_zero() : widev_load(sums + v * VEC);
}

OUT_OF_LINE void store_totals(global wide *sums, const widev *totals, uint vectors)
{
    SHORT_LOOP
    for (uint v = 0; v < vectors; v++)
        widev_store(totals[v], sums + v * VEC);
}

/* A task is a piece. Without `slot_of`, a line has the slot of its row's number, and the sums start from zero. */
GROUP_KERNEL void svm_add_lines(global wide *sums, const global svm_piece *pieces, const global svm_list *lists,
                                const global svm_term *terms, const global svm_block *blocks, const global float *pool,
                                const global uint *slot_of, uint row_count, uint task_count,
                                volatile global uint *tickets)
{
    widev totals[SVM_CPU_PIECE / VEC];
    for (uint task; take_ticket(&task, tickets, task_count);) {
        svm_piece piece = pieces[task];
        svm_list list = lists[piece.list];
        if (list.count == 0 && slot_of)
            continue;
        svm_block block = blocks[piece.block];
        uint vectors = (min(block.width - piece.column, (uint)SVM_CPU_PIECE) + VEC - 1) / VEC;
        load_totals(totals, sums + piece.sums + piece.column, vectors, !slot_of);
        for (uint first = 0; first < list.count; first += TERMS_AT_ONCE) {
            const global svm_term *own = terms + list.first + first;
            const global float *sources[TERMS_AT_ONCE];
            SHORT_LOOP
            for (uint t = 0; t < min(list.count - first, (uint)TERMS_AT_ONCE); t++)
                sources[t] = pool + line_start(block, piece.block, own[t].row, slot_of, row_count) + piece.column;
            add_terms(totals, vectors, own, list.count - first, sources);
        }
        store_totals(sums + piece.sums + piece.column, totals, vectors);
    }
}

/* The same with no cache: each value is added as soon as it is computed. The workspace ends with room for those. */
GROUP_KERNEL void svm_add_directly(global wide *sums, const global svm_piece *pieces, const global svm_list *lists,
                                   const global svm_term *terms, const global svm_block *blocks,
                                   const global svm_point *points, WORKBENCH_PARAMETERS, uint task_count,
                                   volatile global uint *tickets)
{
    TAKE_WORKBENCH(bench);
    global float *values = workspace + workspace_floats - TERMS_AT_ONCE * STRIP;
    const global float *sources[TERMS_AT_ONCE];
    for (uint t = 0; t < TERMS_AT_ONCE; t++)
        sources[t] = values + t * STRIP;
    for (uint task; take_ticket(&task, tickets, task_count);) {
        svm_piece piece = pieces[task];
        svm_list list = lists[piece.list];
        svm_block block = blocks[piece.block];
        uint end = list.count ? min(piece.column + SVM_CPU_PIECE, block.width) : 0;
        for (uint column = piece.column; column < end; column += STRIP) {
            columns from;
            widev totals[STRIP_VECTORS];
            take_columns(&from, points, 0, block.first + column, block.width - column);
            pack_strip(bench.strips, &from, &bench);
            load_totals(totals, sums + piece.sums + column, STRIP_VECTORS, false);
            for (uint first = 0; first < list.count; first += TERMS_AT_ONCE) {
                const global svm_term *own = terms + list.first + first;
                SHORT_LOOP
                for (uint t = 0; t < min(list.count - first, (uint)TERMS_AT_ONCE); t++)
                    evaluate_strip(values + t * STRIP, &points[own[t].row], bench.strips, &bench);
                add_terms(totals, STRIP_VECTORS, own, list.count - first, sources);
            }
            store_totals(sums + piece.sums + column, totals, STRIP_VECTORS);
            clear_strip(bench.strips, &from, &bench);
        }
    }
}
