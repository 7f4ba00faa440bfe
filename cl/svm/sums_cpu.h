/* Adding lists of lines to sums. */

#define TERMS_AT_ONCE SVM_CPU_TERMS

/* Some lines, and the weights that each fold gives them. */
typedef struct term_group {
    const global float *lines[TERMS_AT_ONCE];
    wide weights[SVM_CPU_FOLDS][TERMS_AT_ONCE];
} term_group;

/* `totals` has those of each fold in turn. */
OUT_OF_LINE void add_terms(widev *restrict totals, uint vectors, uint folds, const term_group *restrict group)
{
    SHORT_LOOP
    for (size_t v = 0; v < vectors; v++) {
        floatv values[TERMS_AT_ONCE];
#pragma unroll
        for (uint t = 0; t < TERMS_AT_ONCE; t++)
            values[t] = loadv(group->lines[t] + v * VEC);
        SHORT_LOOP
        for (size_t fold = 0; fold < folds; fold++) {
            widev total = totals[fold * vectors + v];
#pragma unroll
            for (uint t = 0; t < TERMS_AT_ONCE; t++)
                total = widev_add_product(total, group->weights[fold][t], values[t]);
            totals[fold * vectors + v] = total;
        }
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

/* Without `slot_of`, a line has the slot of its row's number, and the sums start from zero. */
INLINE void add_piece(global wide *sums, svm_piece piece, svm_list list, const global svm_term *terms, svm_block block,
                      const global float *pool, const global uint *slot_of, uint row_count)
{
    widev totals[SVM_CPU_PIECE / VEC];
    uint vectors = (min(block.width - piece.column, (uint)SVM_CPU_PIECE) + VEC - 1) / VEC;
    load_totals(totals, sums + piece.sums + piece.column, vectors, !slot_of);
    for (uint first = 0; first < list.count; first += TERMS_AT_ONCE) {
        term_group group;
        SHORT_LOOP
        for (uint t = 0; t < TERMS_AT_ONCE; t++) {
            svm_term term = terms[list.first + min(first + t, list.count - 1)];
            group.lines[t] = pool + line_start(block, piece.block, term.row, slot_of, row_count) + piece.column;
            group.weights[0][t] = first + t < list.count ? term.weight : wide_from(0.0f);
        }
        add_terms(totals, vectors, 1, &group);
    }
    store_totals(sums + piece.sums + piece.column, totals, vectors);
}

/* A task is a piece. */
GROUP_KERNEL void svm_add_lines(global wide *sums, const global svm_piece *pieces, const global svm_list *lists,
                                const global svm_term *terms, const global svm_block *blocks, const global float *pool,
                                const global uint *slot_of, uint row_count, uint task_count,
                                volatile global uint *tickets)
{
    for (uint task; claim_task(&task, tickets, task_count);) {
        svm_piece piece = pieces[task];
        if (lists[piece.list].count > 0 || !slot_of)
            add_piece(sums, piece, lists[piece.list], terms, blocks[piece.block], pool, slot_of, row_count);
    }
}

/* The folds of a piece that have something to add. */
typedef struct busy_folds {
    svm_list lists[SVM_CPU_FOLDS];
    global wide *sums[SVM_CPU_FOLDS];
    uint count;
} busy_folds;

/* Takes the term with the least key off each list that has it, and gives its row; SVM_NONE if all are empty. */
INLINE uint take_term(term_group *group, uint t, busy_folds *folds, const global svm_term *terms)
{
    ulong least = ULONG_MAX;
    SHORT_LOOP
    for (uint fold = 0; fold < folds->count; fold++) {
        svm_list list = folds->lists[fold];
        const global svm_term *head = terms + list.first - (list.count == 0);
        least = min(least, list.count ? (ulong)head->key << 32 | head->row : ULONG_MAX);
    }
    SHORT_LOOP
    for (uint fold = 0; fold < folds->count; fold++) {
        svm_list *list = &folds->lists[fold];
        const global svm_term *head = terms + list->first - (list->count == 0);
        bool has_it = list->count != 0 & head->key == least >> 32;
        const wide choices[] = {wide_from(0.0f), head->weight};
        group->weights[fold][t] = choices[has_it];
        list->first += has_it;
        list->count -= has_it;
    }
    return (uint)least;
}

INLINE void add_to_strip(busy_folds folds, uint column, uint vectors, const global svm_term *terms,
                         const global svm_point *points, const workbench *bench)
{
    widev totals[SVM_CPU_FOLDS * STRIP_VECTORS];
    for (uint fold = 0; fold < folds.count; fold++)
        load_totals(totals + fold * vectors, folds.sums[fold] + column, vectors, false);
    for (uint taken = TERMS_AT_ONCE; taken == TERMS_AT_ONCE;) {
        term_group group;
        uint rows[TERMS_AT_ONCE];
        taken = 0;
        SHORT_LOOP
        for (uint t = 0; t < TERMS_AT_ONCE; t++) {
            rows[t] = take_term(&group, t, &folds, terms);
            group.lines[t] = bench->values + (rows[t] == SVM_NONE ? 0 : taken++) * STRIP;
        }
        SHORT_LOOP
        for (uint t = 0; t < taken; t++)
            evaluate_strip(bench->values + t * STRIP, &points[rows[t]], bench->strips, bench);
        if (taken > 0)
            add_terms(totals, vectors, folds.count, &group);
    }
    for (uint fold = 0; fold < folds.count; fold++)
        store_totals(folds.sums[fold] + column, totals + fold * vectors, vectors);
}

/* The same with no cache: each value is added as soon as it is computed. */
GROUP_KERNEL void svm_add_directly(global wide *sums, const global svm_piece *pieces, const global svm_list *lists,
                                   const global svm_term *terms, const global svm_block *blocks,
                                   const global svm_point *points, WORKBENCH_PARAMETERS, uint task_count,
                                   volatile global uint *tickets)
{
    TAKE_WORKBENCH(bench);
    for (uint task; claim_task(&task, tickets, task_count);) {
        svm_piece piece = pieces[task];
        svm_block block = blocks[piece.block];
        busy_folds folds;
        folds.count = 0;
        for (uint fold = 0; fold < piece.folds; fold++) {
            folds.lists[folds.count] = lists[piece.list + fold];
            folds.sums[folds.count] = sums + piece.sums + fold * piece.fold_pitch;
            folds.count += lists[piece.list + fold].count > 0;
        }
        uint end = folds.count ? min(piece.column + SVM_CPU_PIECE, block.width) : 0;
        for (uint column = piece.column; column < end; column += STRIP) {
            columns from;
            take_columns(&from, points, 0, block.first + column, block.width - column);
            pack_strip(bench.strips, &from, &bench);
            add_to_strip(folds, column, (from.count + VEC - 1) / VEC, terms, points, &bench);
            clear_strip(bench.strips, &from, &bench);
        }
    }
}
