/* Computing lines of kernel values, and adding them up. */

DEFINE_RBF(floatv)

/* A work-item owns a panel's points. `panels` may be null. */
GROUP_KERNEL void svm_pack(global float *panels, global float *norms, const global float *points, uint depth)
{
    size_t first = get_global_id(0) * PANEL;
    floatv sums[2] = {0.0f, 0.0f};
    for (uint k = 0; k < depth; k++) {
#pragma unroll
        for (uint c = 0; c < 2; c++) {
            floatv values = load_some(points + (first + c * VEC) * depth + k, depth, VEC, 0);
            sums[c] = multiply_add(values, values, sums[c]);
            if (panels)
                storev(values, panels + first * depth + (size_t)k * PANEL + c * VEC);
        }
    }
    storev(sums[0], norms + first);
    storev(sums[1], norms + first + VEC);
}

/* Up to TILE_ROWS requests by one panel. `lines` and `column_norms` point at the panel's first column. */
INLINE void compute_tile(global float *lines, uint width, const global svm_request *requests, uint count,
                         const global float *rows, const global float *row_norms, const global float *panel,
                         const global float *column_norms, svm_rbf rbf)
{
    const global float *sources[TILE_ROWS];
#pragma unroll
    for (uint r = 0; r < TILE_ROWS; r++)
        sources[r] = rows + (size_t)requests[min(r, count - 1)].row * rbf.depth;
    tile result;
    if (rbf.differences)
        multiply_tile(&result, sources, panel, rbf.depth, true);
    else
        multiply_tile(&result, sources, panel, rbf.depth, false);
#pragma unroll
    for (uint r = 0; r < TILE_ROWS; r++) {
        svm_request request = requests[min(r, count - 1)];
#pragma unroll
        for (uint c = 0; c < 2; c++)
            storev(rbf_values(rbf, result.sums[r][c], row_norms[request.row], loadv(column_norms + c * VEC)),
                   lines + (size_t)request.slot * width + c * VEC);
    }
}

/* A task is a strip, and every `parts`-th run of its block's requests. */
GROUP_KERNEL void svm_compute_lines(global float *pool, const global svm_block *blocks, const global svm_strip *strips,
                                    const global svm_request *requests, const global float *rows,
                                    const global float *row_norms, const global float *panels,
                                    const global float *column_norms, svm_rbf rbf, uint parts, uint task_count,
                                    volatile global uint *tickets)
{
    for (uint task; take_ticket(&task, tickets, task_count);) {
        svm_strip strip = strips[task / parts];
        svm_block block = blocks[strip.block];
        uint end_column = min(strip.column + GEMM_CPU_COLUMNS, block.width);
        for (uint first = task % parts * GEMM_CPU_ROWS; first < block.request_count; first += parts * GEMM_CPU_ROWS) {
            uint end = min(first + GEMM_CPU_ROWS, block.request_count);
            for (uint column = strip.column; column < end_column; column += PANEL)
                for (uint i = first; i < end; i += TILE_ROWS)
                    compute_tile(pool + block.lines + column, block.width, requests + block.first_request + i, end - i,
                                 rows, row_norms, panels + (size_t)(block.first + column) * rbf.depth,
                                 column_norms + block.first + column, rbf);
        }
    }
}

#define TERMS_AT_ONCE 8

INLINE void add_terms(widev *totals, uint vectors, const global svm_term *terms, uint count, const global float *lines,
                      uint width, const global uint *slot_of)
{
    const global float *sources[TERMS_AT_ONCE];
    wide weights[TERMS_AT_ONCE];
#pragma unroll
    for (uint t = 0; t < count; t++) {
        sources[t] = lines + (size_t)slot_of[terms[t].row] * width;
        weights[t] = terms[t].weight;
    }
    for (size_t v = 0; v < vectors; v++) {
        widev total = totals[v];
#pragma unroll
        for (uint t = 0; t < count; t++)
            total = widev_add_product(total, weights[t], loadv(sources[t] + v * VEC));
        totals[v] = total;
    }
}

/* A task is a piece. */
GROUP_KERNEL void svm_add_lines(global wide *sums, const global svm_piece *pieces, const global svm_list *lists,
                                const global svm_term *terms, const global float *pool, const global svm_block *blocks,
                                const global uint *slot_of, uint row_count, uint task_count,
                                volatile global uint *tickets)
{
    widev totals[SVM_CPU_PIECE / VEC];
    for (uint task; take_ticket(&task, tickets, task_count);) {
        svm_piece piece = pieces[task];
        svm_list list = lists[piece.list];
        if (list.count == 0)
            continue;
        svm_block block = blocks[piece.block];
        const global float *lines = pool + block.lines + piece.column;
        const global uint *slots = slot_of + (size_t)piece.block * row_count;
        global wide *own = sums + piece.sums + piece.column;
        uint vectors = min(block.width - piece.column, (uint)SVM_CPU_PIECE) / VEC;
        for (uint v = 0; v < vectors; v++)
            totals[v] = widev_load(own + v * VEC);
        uint t = 0;
        for (; t + TERMS_AT_ONCE <= list.count; t += TERMS_AT_ONCE)
            add_terms(totals, vectors, terms + list.first + t, TERMS_AT_ONCE, lines, block.width, slots);
        for (; t < list.count; t++)
            add_terms(totals, vectors, terms + list.first + t, 1, lines, block.width, slots);
        for (uint v = 0; v < vectors; v++)
            widev_store(totals[v], own + v * VEC);
    }
}

/* Copies K(set, set) out of the cache. A task is a problem. */
GROUP_KERNEL void svm_gather_tiles(global float *tiles, const global float *pool, const global svm_block *blocks,
                                   const global uint *slot_of, const global uint2 *block_ids,
                                   const global uint *members, const global uint *active, uint set_size, uint row_count,
                                   uint task_count, volatile global uint *tickets)
{
    for (uint problem; take_ticket(&problem, tickets, task_count);) {
        if (!active[problem])
            continue;
        sides both = sides_of(block_ids[problem], blocks, slot_of, row_count);
        const global uint *rows = members + problem * set_size;
        global float *tile = tiles + (size_t)problem * set_size * set_size;
        /* A hole reads the first point of the first block, and the solver ignores what it gets. */
        uint columns[SVM_MAX_SET];
        uchar side[SVM_MAX_SET];
        for (uint j = 0; j < set_size; j++) {
            columns[j] = rows[j] == SVM_NONE ? both.blocks[0].first : rows[j];
            side[j] = on_second_side(&both, columns[j]);
        }
        for (uint i = 0; i < set_size; i++) {
            if (rows[i] == SVM_NONE)
                continue;
            const long origins[] = {line_origin(&both, 0, rows[i]), line_origin(&both, 1, rows[i])};
            for (uint j = 0; j < set_size; j++)
                tile[i * set_size + j] = pool[origins[side[j]] + columns[j]];
        }
    }
}
