/* Selecting working sets in the gpu family. */
#pragma once

#include "common/reduce.h"
#include "svm/smo.h"

#define CELLS (GROUP > MAX_WORKING_SET / 4 ? GROUP : MAX_WORKING_SET / 4)
#define SCAN_BATCH 8

DEFINE_REDUCE(reduce_extremes, float2, fmax)

INLINE bool is_free(uint variable, const global uchar *flags)
{
    return variable != SVM_NONE && (flags[variable] & SVM_FREE) == SVM_FREE;
}

/* Each position of the working set's first half keeps its variable, or takes the one opposite in the newer half. The
 * newer one wins, unless only the older is free. */
INLINE void keep_half(global uint *working_set, global uchar *flags, uint half_size)
{
    for (uint i = get_local_id(0); i < half_size; i += GROUP) {
        uint older = working_set[i];
        uint newer = working_set[half_size + i];
        bool keep_older = newer == SVM_NONE || (is_free(older, flags) && !is_free(newer, flags));
        uint dropped = keep_older ? newer : older;
        working_set[i] = keep_older ? older : newer;
        if (dropped != SVM_NONE)
            flags[dropped] &= ~SVM_IN_WORKING_SET;
    }
}

/* The best variable of I_up (x) and of I_low (y). Their scores are their gradients, negated for I_low. */
typedef struct candidates {
    float2 scores;
    uint2 variables;
} candidates;

INLINE candidates better_of(candidates best, float2 scores, uint2 variables)
{
    best.variables = select(best.variables, variables, scores > best.scores);
    best.scores = fmax(best.scores, scores);
    return best;
}

/* Gives the best of every `step`-th variable from `first`, and updates this work-item's extremes. */
INLINE candidates scan_cell(float2 *extremes, const svm_problem *problem, uint first, uint end, uint step,
                            const global uchar *flags, const global wide *sums)
{
    candidates best = {(float2)(-INFINITY), (uint2)(SVM_NONE)};
    for (; first < end; first += SCAN_BATCH * step) {
        /* Past the end a batch repeats its first variable. With no branch between them, the loads can be in flight
         * together. */
        uint batch[SCAN_BATCH];
        uint states[SCAN_BATCH];
        float gradients[SCAN_BATCH];
#pragma unroll
        for (uint n = 0; n < SCAN_BATCH; n++) {
            batch[n] = n * step < end - first ? first + n * step : first;
            states[n] = flags[batch[n]];
            gradients[n] = gradient_of(problem, batch[n], sums);
        }
#pragma unroll
        for (uint n = 0; n < SCAN_BATCH; n++) {
            float2 scores = (float2)(states[n] & SVM_I_UP ? gradients[n] : -INFINITY,
                                     states[n] & SVM_I_LOW ? -gradients[n] : -INFINITY);
            *extremes = fmax(*extremes, scores);
            best = better_of(best, states[n] & SVM_IN_WORKING_SET ? (float2)(-INFINITY) : scores, (uint2)(batch[n]));
        }
    }
    return best;
}

/* Gives a stripe's two positions to its best variables, if those violate optimality. */
INLINE void admit(global uint *positions, global uchar *flags, candidates best, float2 extremes)
{
    uint up = best.scores.x > -extremes.y ? best.variables.x : SVM_NONE;
    uint low = best.scores.y > -extremes.x && best.variables.y != up ? best.variables.y : SVM_NONE;
    positions[0] = up;
    positions[1] = low;
    if (up != SVM_NONE)
        flags[up] |= SVM_IN_WORKING_SET;
    if (low != SVM_NONE)
        flags[low] |= SVM_IN_WORKING_SET;
}

/* A work-group owns a problem, and a work-item every GROUP-th cell of its variables. A problem that has ended runs the
 * same barriers with nothing to do. There is no sort: the variables are dealt into as many stripes as there are pairs
 * of positions to fill, and each stripe sends its best. The worst violators of all are among those. Separate sides have
 * half of the stripes each. */
GROUP_KERNEL void svm_select(global uint *working_points, global uint *working_counts, SOLVER_PARAMETERS)
{
    local candidates cells[CELLS];
    local float2 extreme_cells[GROUP];
    svm_problem problem = problems[get_group_id(0)];
    uint count = problem.status == SVM_RUNNING ? variable_count(&problem) : 0;
    bool whole = count <= config.working_set_size;
    global uint *working_set = working_sets + get_group_id(0) * config.working_set_size;
    flags += problem.first;
    keep_half(working_set, flags, whole ? 0 : config.working_set_size / 2);

    uint stripes = config.working_set_size / 4 >> config.separate_sides;
    uint cell_count = max(stripes, (uint)GROUP);
    float2 first_extremes = 0.0f;
    float2 extremes = 0.0f;
    for (uint constraint = 0; constraint <= config.separate_sides; constraint++) {
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        uint first = constraint ? problem.sides[0].count : 0;
        uint end = constraint == config.separate_sides ? count : min(count, problem.sides[0].count);
        extremes = -INFINITY;
        for (uint cell = get_local_id(0); cell < cell_count; cell += GROUP)
            cells[cell] = scan_cell(&extremes, &problem, first + cell, end, cell_count, flags, sums);
        extremes = reduce_extremes(extreme_cells, extremes, GROUP, 1);
        first_extremes = constraint ? first_extremes : extremes;
        barrier(CLK_GLOBAL_MEM_FENCE);
        for (uint stripe = get_local_id(0); !whole && stripe < stripes; stripe += GROUP) {
            candidates best = cells[stripe];
            for (uint cell = stripe + stripes; cell < cell_count; cell += stripes)
                best = better_of(best, cells[cell].scores, cells[cell].variables);
            admit(working_set + config.working_set_size / 2 + 2 * (constraint * stripes + stripe), flags, best,
                  extremes);
        }
    }
    for (uint i = get_local_id(0); whole && i < count; i += GROUP)
        working_set[i] = flags[i] & SVM_FREE ? i : SVM_NONE;
    barrier(CLK_GLOBAL_MEM_FENCE);
    uint size = min(count, config.working_set_size);
    for (uint i = get_local_id(0); i < size; i += GROUP)
        working_points[get_group_id(0) * config.working_set_size + i] =
            working_set[i] == SVM_NONE ? SVM_NONE : point_of(&problem, working_set[i]);
    if (get_local_id(0) == 0 && problem.status == SVM_RUNNING) {
        check_convergence(&problem, first_extremes, extremes, config.eps);
        problem.size = size;
        problems[get_group_id(0)] = problem;
        working_counts[get_group_id(0)] = problem.status == SVM_RUNNING ? size : 0;
    }
}
