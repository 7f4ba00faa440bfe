/* Solving working sets by SMO in the cpu family. */
#pragma once

#include "common/task_queue.h"
#include "svm/subproblem_cpu.h"

#define LEAST_PAUSE 64 /* There are at least this many steps between two tries at shrinking. */

/* Adds step * (row_j - row_i) to the gradients, and gives the key of the constraint's best variable in I_up. */
INLINE int update_gradients(subproblem *sub, uint constraint, float step, const global float *row_i,
                            const global float *row_j)
{
    intv best = NO_KEY;
    intv positions = LANES;
    SHORT_LOOP
    for (size_t at = 0, end = sub->padded_size; at < end; at += VEC, positions += VEC) {
        floatv gradients = loadv(sub->gradients + at);
        if (row_i) {
            gradients = multiply_add((floatv)step, loadv(row_j + at) - loadv(row_i + at), gradients);
            storev(gradients, sub->gradients + at);
        }
        best = max(best, loadv(sub->in_up[constraint] + at) ? KEY_OF(as_intv(gradients), positions) : NO_KEY);
    }
    return fold(max, best);
}

/* Gives the key of the partner in I_low that gains most, by the second-order rule; or NO_KEY once no violation reaches
 * the tolerance. */
INLINE int pick_partner(const subproblem *sub, uint constraint, const global float *row, uint up, float tolerance)
{
    float gradient = sub->gradients[up];
    float own = sub->diagonal[up];
    intv best = NO_KEY;
    intv positions = LANES;
    floatv widest = 0.0f;
    SHORT_LOOP
    for (size_t at = 0, end = sub->padded_size; at < end; at += VEC, positions += VEC) {
        floatv difference =
            as_floatv(as_intv(gradient - loadv(sub->gradients + at)) & loadv(sub->in_low[constraint] + at));
        floatv curvature = multiply_add(loadv(row + at), (floatv)-2.0f, own + loadv(sub->diagonal + at));
        /* A float's bits are nearly its logarithm, so this stands for difference^2 / curvature without a division. */
        intv gain = as_intv(difference) - (max(as_intv(curvature), (intv)as_int(least_curvature(own))) >> 1);
        best = difference > 0.0f ? max(best, (gain & -MAX_WORKING_SET) | positions) : best;
        widest = larger(difference, widest);
    }
    return fold(larger, widest) < tolerance ? NO_KEY : fold(max, best);
}

/* Takes up to `most` steps, and gives how many. Separate sides alternate, and the working set is solved once neither
 * has a step to make. */
INLINE uint take_steps(subproblem *sub, float tolerance, uint most)
{
    uint steps = 0;
    uint constraint = 0;
    int up_key = update_gradients(sub, constraint, 0, 0, 0);
    for (uint idle = 0; idle <= sub->separate_sides && steps < most;) {
        uint i = POSITION_OF(up_key);
        int low_key = up_key == NO_KEY ? NO_KEY : pick_partner(sub, constraint, row_at(sub, i), i, tolerance);
        if (low_key == NO_KEY) {
            idle++;
            constraint ^= sub->separate_sides;
            up_key = update_gradients(sub, constraint, 0, 0, 0);
            continue;
        }
        uint j = POSITION_OF(low_key);
        const global float *row_i = sub->rows[i];
        const global float *row_j = row_at(sub, j);
        headroom up = sub->rooms[sub->working_index[i]];
        headroom low = sub->rooms[sub->working_index[j]];
        float step = take_step(&up, &low, sub->gradients[i] - sub->gradients[j],
                               curvature_of(sub->diagonal[i], sub->diagonal[j], row_i[j]));
        set_room(sub, constraint, i, up);
        set_room(sub, constraint, j, low);
        constraint ^= sub->separate_sides;
        up_key = update_gradients(sub, constraint, step, row_i, row_j);
        idle = 0;
        steps++;
    }
    return steps;
}

/* Shrinking costs about a step for each row of the tile that has been made, so there are about that many steps between
 * two tries. `max_steps` is tested only then, while `allowed` is exact. */
OUT_OF_LINE uint run_smo(subproblem *sub, float tolerance, uint max_steps, uint allowed)
{
    uint steps = 0;
    for (uint taken = 0, pause = 0; taken == pause && steps < max_steps; steps += taken) {
        shrink(sub);
        pause = max(sub->row_count / 2, (uint)LEAST_PAUSE);
        taken = take_steps(sub, tolerance, min(pause, allowed - steps));
    }
    lay_out(sub, false);
    return steps;
}

INLINE uint commit_all(const subproblem *sub, global svm_term *terms, const svm_problem *problem,
                       global svm_variable *variables, global uchar *flags)
{
    uint count = 0;
    SHORT_LOOP
    for (uint i = 0; i < sub->working_count; i++) {
        uint variable = sub->variables[i];
        if (has_moved(variables[variable], is_negative(problem, variable), sub->rooms[i]))
            terms[count++] = commit(problem, variable, variables, flags, sub->rooms[i]);
    }
    return count;
}

/* A work-item, which is also a work-group, owns a tile, and one problem at a time. `pool` and `slot_of` are null
 * without a kernel cache. */
GROUP_KERNEL void svm_solve(global svm_list *lists, global svm_term *terms, global float *tiles, SOLVER_PARAMETERS,
                            const global svm_block *blocks, const global float *pool, const global uint *slot_of,
                            uint row_count, const global svm_point *points, SCRATCH_PARAMETERS, uint task_count,
                            volatile global uint *task_counter)
{
    DECLARE_SCRATCH(scratch);
    subproblem sub;
    sub.separate_sides = config.separate_sides;
    sub.laid_out = false;
    sub.scratch = &scratch;
    sub.all_points = points;
    sub.pool = pool;
    for (uint task; claim_task(&task, task_counter, task_count);) {
        const svm_problem problem = problems[task];
        svm_list list = {task * config.working_set_size, 0};
        if (problem.status == SVM_RUNNING) {
            sub.next_row =
                tiles + get_global_id(0) * config.working_set_size * max(config.working_set_size, (uint)STRIP);
            if (pool)
                sub.cached_rows = sides_of(&problem, blocks, slot_of, row_count);
            load_working_set(&sub, &problem, variables + problem.first, flags + problem.first, sums);
            uint steps = run_smo(&sub, round_tolerance(&problem, config), config.max_steps, steps_left(&problem));
            list.count =
                commit_all(&sub, terms + list.first, &problem, variables + problem.first, flags + problem.first);
            end_round(&problems[task], steps, list.count);
        }
        lists[task] = list;
    }
}
