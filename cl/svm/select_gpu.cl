/* Selecting working sets in the gpu family, and gathering their tiles. There is no sort: the variables are dealt into
 * as many stripes as there are pairs of positions to fill, and each stripe sends its best. The worst violators of all
 * are among those. Many work-items scan a stripe, and then one work-group merges what they have found. Separate sides
 * have half of the stripes each. */
#pragma once

#include "common/reduce.h"
#include "svm/cache.h"
#include "svm/layout_gpu.h"
#include "svm/smo.h"

#define SCAN_BATCH 4

DEFINE_REDUCE(reduce_extremes, float2, fmax)

/* The best variable of I_up (x) and of I_low (y). Their scores are their gradients, negated for I_low. */
typedef struct candidates {
    float2 scores;
    uint2 variables;
} candidates;

INLINE void consider(candidates *best, float2 scores, uint2 variables)
{
    best->variables = select(best->variables, variables, scores > best->scores);
    best->scores = fmax(best->scores, scores);
}

/* Finds the best of every `step`-th variable from `first` outside the working set, and gives the extremes of them all.
 */
INLINE float2 scan(candidates *best, const svm_problem *problem, uint first, uint end, uint step,
                   const global uchar *flags, const global wide *sums)
{
    float2 extremes = -INFINITY;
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
            extremes = fmax(extremes, scores);
            consider(best, states[n] & SVM_IN_WORKING_SET ? (float2)(-INFINITY) : scores, (uint2)(batch[n]));
        }
    }
    return extremes;
}

/* Each equality constraint of each problem has `scanners` work-items, which is a multiple of GROUP and of the stripes.
 * A work-item owns every `scanners`-th variable, and a work-group shares nothing. `findings` has three planes for each
 * constraint: the extremes, the candidates' scores, and their variables. */
GROUP_KERNEL void svm_scan(global float2 *findings, uint scanners, SOLVER_PARAMETERS)
{
    uint number = (uint)get_group_id(0) / (scanners / GROUP);
    uint scanner = (uint)get_group_id(0) % (scanners / GROUP) * GROUP + get_local_id(0);
    uint constraint = number & config.separate_sides;
    const svm_problem problem = problems[number >> config.separate_sides];
    if (problem.status != SVM_RUNNING)
        return;
    uint first = constraint ? problem.sides[0].count : 0;
    uint end = constraint == config.separate_sides ? variable_count(&problem) : problem.sides[0].count;
    candidates best = {(float2)(-INFINITY), (uint2)(SVM_NONE)};
    findings += (size_t)number * SVM_SCAN_PLANES * scanners + scanner;
    findings[0] = scan(&best, &problem, first + scanner, end, scanners, flags + problem.first, sums);
    findings[scanners] = best.scores;
    ((global uint2 *)findings)[2 * scanners] = best.variables;
}

/* Gives a stripe's two positions to its best variables, if those violate optimality. `findings` starts at the stripe's
 * first scanner. */
INLINE void admit(global uint *positions, global uchar *flags, const global float2 *findings, uint scanners,
                  uint stripes, float2 extremes)
{
    candidates best = {(float2)(-INFINITY), (uint2)(SVM_NONE)};
    for (uint scanner = 0; scanner < scanners; scanner += stripes)
        consider(&best, findings[scanners + scanner], ((const global uint2 *)findings)[2 * scanners + scanner]);
    uint up = best.scores.x > -extremes.y ? best.variables.x : SVM_NONE;
    uint low = best.scores.y > -extremes.x && best.variables.y != up ? best.variables.y : SVM_NONE;
    positions[0] = up;
    positions[1] = low;
    if (up != SVM_NONE)
        flags[up] |= SVM_IN_WORKING_SET;
    if (low != SVM_NONE)
        flags[low] |= SVM_IN_WORKING_SET;
}

/* Lists the points of a working set, and if there are `members`, the requests for its tile. There a hole stands for
 * point 0. */
INLINE void list_points(global uint *points, global svm_request *members, const global uint *working_set, uint size,
                        const svm_problem *problem)
{
    for (uint i = get_local_id(0); i < size; i += GROUP) {
        bool hole = working_set[i] == SVM_NONE;
        uint point = hole ? 0 : point_of(problem, working_set[i]);
        points[i] = hole ? SVM_NONE : point;
        if (members) {
            members[i].row = point;
            members[i].slot = i;
        }
    }
}

/* A work-group owns a problem, and a work-item every GROUP-th stripe. It fills the newer half of the working set, and
 * finds the gap. A problem that has ended runs the same barriers with nothing to do. `tile_blocks` and `members` are
 * null if the tiles are gathered from the kernel cache. */
GROUP_KERNEL void svm_select(global uint *working_points, global uint *working_counts, global svm_block *tile_blocks,
                             global svm_request *members, const global float2 *findings, uint scanners,
                             SOLVER_PARAMETERS)
{
    local float2 extreme_cells[GROUP];
    global svm_problem *state = &problems[get_group_id(0)];
    uint count = state->status == SVM_RUNNING ? variable_count(state) : 0;
    bool whole = count <= config.working_set_size;
    uint first_position = get_group_id(0) * config.working_set_size;
    global uint *working_set = working_sets + first_position;
    flags += state->first;
    findings += (get_group_id(0) << config.separate_sides) * SVM_SCAN_PLANES * scanners;

    uint stripes = config.working_set_size / 4 >> config.separate_sides;
    float2 first_extremes = 0.0f;
    float2 extremes = 0.0f;
    for (uint constraint = 0; constraint <= config.separate_sides; constraint++) {
        const global float2 *own = findings + constraint * SVM_SCAN_PLANES * scanners;
        barrier(CLK_LOCAL_MEM_FENCE);
        extremes = -INFINITY;
        for (uint scanner = get_local_id(0); count > 0 && scanner < scanners; scanner += GROUP)
            extremes = fmax(extremes, own[scanner]);
        extremes = reduce_extremes(extreme_cells, extremes, GROUP, 1);
        first_extremes = constraint ? first_extremes : extremes;
        for (uint stripe = get_local_id(0); !whole && stripe < stripes; stripe += GROUP)
            admit(working_set + config.working_set_size / 2 + 2 * (constraint * stripes + stripe), flags, own + stripe,
                  scanners, stripes, extremes);
    }
    uint size = SVM_GPU_SET_SIZE(count, config.working_set_size);
    for (uint i = get_local_id(0); whole && i < size; i += GROUP)
        working_set[i] = i < count && flags[i] & SVM_FREE ? i : SVM_NONE;
    svm_problem problem = *state;
    barrier(CLK_GLOBAL_MEM_FENCE);
    list_points(working_points + first_position, members ? members + first_position : 0, working_set, size, &problem);
    if (get_local_id(0) == 0 && problem.status == SVM_RUNNING) {
        check_convergence(&problem, first_extremes, extremes, config.eps);
        state->sides[0].linear_term = problem.sides[0].linear_term;
        state->sides[1].linear_term = problem.sides[1].linear_term;
        state->gap = problem.gap;
        state->first_gap = problem.first_gap;
        state->status = problem.status;
        size = problem.status == SVM_RUNNING ? size : 0;
        state->size = working_counts[get_group_id(0)] = size;
        if (tile_blocks)
            tile_blocks[get_group_id(0)].request_count = size;
    }
}

/* A work-group owns a row of one tile, and a work-item every GROUP-th value of it. A problem's tile is the kernel
 * matrix of its working set with itself, which this copies out of the kernel cache. */
GROUP_KERNEL void svm_gather_tiles(global float *tiles, const global svm_problem *problems,
                                   const global uint *working_points, const global uint *working_counts,
                                   uint working_set_size, const global svm_block *blocks, const global float *pool,
                                   const global uint *slot_of, uint row_count, uint first_group)
{
    uint member = group_from(first_group);
    uint number = member / working_set_size;
    if (member % working_set_size >= working_counts[number] || working_points[member] == SVM_NONE)
        return;
    uint first = problems[number].sides[0].block;
    uint second = problems[number].sides[1].block;
    /* These are where the two kernel rows would start if their blocks began at point 0. */
    long first_origin =
        row_start(blocks[first], first, working_points[member], slot_of, row_count) - blocks[first].first;
    long second_origin =
        row_start(blocks[second], second, working_points[member], slot_of, row_count) - blocks[second].first;
    for (uint j = get_local_id(0); j < working_counts[number]; j += GROUP) {
        uint column = working_points[number * working_set_size + j];
        bool in_second = column - blocks[second].first < blocks[second].width;
        tiles[(size_t)member * working_set_size + j] =
            column == SVM_NONE ? 0.0f : pool[(in_second ? second_origin : first_origin) + column];
    }
}
