/* Adding weighted kernel rows to sums in the cpu family. In training this updates the gradient. */
#pragma once

#include "common/task_queue.h"
#include "svm/cache.h"
#include "svm/strip_cpu.h"

#define TERMS_AT_ONCE SVM_CPU_TERMS

/* Some kernel rows, and the weights that each fold gives them. */
typedef struct term_group {
    const global float *kernel_rows[TERMS_AT_ONCE];
    wide weights[SVM_CPU_FOLDS][TERMS_AT_ONCE];
} term_group;

/* `totals` has the sums of the first fold, then those of the second, and so on. */
OUT_OF_LINE void add_terms(widev *restrict totals, uint vectors, uint folds, const term_group *restrict group)
{
    SHORT_LOOP
    for (size_t v = 0; v < vectors; v++) {
        floatv values[TERMS_AT_ONCE];
#pragma unroll
        for (uint t = 0; t < TERMS_AT_ONCE; t++)
            values[t] = loadv(group->kernel_rows[t] + v * VEC);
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

/* Without `slot_of`, each point's kernel row has the slot of its own number, and the sums start from zero. */
INLINE void add_segment(global wide *sums, svm_segment segment, svm_list list, const global svm_term *terms,
                        svm_block block, const global float *pool, const global uint *slot_of, uint row_count)
{
    widev totals[SVM_CPU_SEGMENT / VEC];
    uint vectors = (min(block.width - segment.column, (uint)SVM_CPU_SEGMENT) + VEC - 1) / VEC;
    load_totals(totals, sums + segment.sums + segment.column, vectors, !slot_of);
    for (uint first = 0; first < list.count; first += TERMS_AT_ONCE) {
        term_group group;
        SHORT_LOOP
        for (uint t = 0; t < TERMS_AT_ONCE; t++) {
            svm_term term = terms[list.first + min(first + t, list.count - 1)];
            group.kernel_rows[t] =
                pool + row_start(block, segment.block, term.row, slot_of, row_count) + segment.column;
            group.weights[0][t] = first + t < list.count ? term.weight : wide_from(0.0f);
        }
        add_terms(totals, vectors, 1, &group);
    }
    store_totals(sums + segment.sums + segment.column, totals, vectors);
}

/* A work-item, which is also a work-group, owns one segment at a time, and adds its list of kernel rows from the
 * pool. */
GROUP_KERNEL void svm_add_rows(global wide *sums, const global svm_segment *segments, const global svm_list *lists,
                               const global svm_term *terms, const global svm_block *blocks, const global float *pool,
                               const global uint *slot_of, uint row_count, uint task_count,
                               volatile global uint *task_counter)
{
    for (uint task; claim_task(&task, task_counter, task_count);) {
        svm_segment segment = segments[task];
        if (lists[segment.list].count > 0 || !slot_of)
            add_segment(sums, segment, lists[segment.list], terms, blocks[segment.block], pool, slot_of, row_count);
    }
}

/* The folds of a segment that have something to add. */
typedef struct busy_folds {
    svm_list lists[SVM_CPU_FOLDS];
    global wide *sums[SVM_CPU_FOLDS];
    uint count;
} busy_folds;

/* Takes the term with the least key off each list that has it, and gives its row; or SVM_NONE if all lists are
 * empty. */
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
                         const global svm_point *points, const core_scratch *scratch)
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
            group.kernel_rows[t] = scratch->values + (rows[t] == SVM_NONE ? 0 : taken++) * STRIP;
        }
        SHORT_LOOP
        for (uint t = 0; t < taken; t++)
            evaluate_strip(scratch->values + t * STRIP, &points[rows[t]], scratch->strips, scratch);
        if (taken > 0)
            add_terms(totals, vectors, folds.count, &group);
    }
    for (uint fold = 0; fold < folds.count; fold++)
        store_totals(folds.sums[fold] + column, totals + fold * vectors, vectors);
}

/* A work-item, which is also a work-group, owns one segment at a time. There is no kernel cache, so each value is added
 * as soon as it is computed. */
GROUP_KERNEL void svm_add_uncached(global wide *sums, const global svm_segment *segments, const global svm_list *lists,
                                   const global svm_term *terms, const global svm_block *blocks,
                                   const global svm_point *points, SCRATCH_PARAMETERS, uint task_count,
                                   volatile global uint *task_counter)
{
    DECLARE_SCRATCH(scratch);
    for (uint task; claim_task(&task, task_counter, task_count);) {
        svm_segment segment = segments[task];
        svm_block block = blocks[segment.block];
        busy_folds folds;
        folds.count = 0;
        for (uint fold = 0; fold < segment.folds; fold++) {
            folds.lists[folds.count] = lists[segment.list + fold];
            folds.sums[folds.count] = sums + segment.sums + fold * segment.fold_pitch;
            folds.count += lists[segment.list + fold].count > 0;
        }
        uint end = folds.count ? min(segment.column + SVM_CPU_SEGMENT, block.width) : 0;
        for (uint column = segment.column; column < end; column += STRIP) {
            columns from;
            take_columns(&from, points, 0, block.first + column, block.width - column);
            pack_strip(scratch.strips, &from, &scratch);
            add_to_strip(folds, column, (from.count + VEC - 1) / VEC, terms, points, &scratch);
            clear_strip(scratch.strips, &from, &scratch);
        }
    }
}
