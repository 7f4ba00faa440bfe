/* Solving working sets. */

#define LEAST_PAUSE 64 /* steps between two tries to set members aside */

/* Moves the slopes by step * (row_j - row_i), and gives the key of the part's best variable to raise. */
INLINE int move_slopes(subproblem *sub, uint part, float step, const global float *row_i, const global float *row_j)
{
    intv best = NO_KEY;
    intv places = LANES;
    SHORT_LOOP
    for (size_t at = 0, end = sub->padded_size; at < end; at += VEC, places += VEC) {
        floatv slopes = loadv(sub->slopes + at);
        if (row_i) {
            slopes = multiply_add((floatv)step, loadv(row_j + at) - loadv(row_i + at), slopes);
            storev(slopes, sub->slopes + at);
        }
        best = max(best, loadv(sub->can_rise[part] + at) ? KEY_OF(as_intv(slopes), places) : NO_KEY);
    }
    return fold(max, best);
}

/* The partner that gains most, by the second-order rule; NO_KEY once no violation reaches the tolerance. */
INLINE int pick_partner(const subproblem *sub, uint part, const global float *row, uint rising, float tolerance)
{
    float slope = sub->slopes[rising];
    float own = sub->diagonal[rising];
    intv best = NO_KEY;
    intv places = LANES;
    floatv widest = 0.0f;
    SHORT_LOOP
    for (size_t at = 0, end = sub->padded_size; at < end; at += VEC, places += VEC) {
        floatv difference = as_floatv(as_intv(slope - loadv(sub->slopes + at)) & loadv(sub->can_fall[part] + at));
        floatv curvature = multiply_add(loadv(row + at), (floatv)-2.0f, own + loadv(sub->diagonal + at));
        /* A float's bits are nearly its logarithm, so this stands for difference^2 / curvature without a division. */
        intv gain = as_intv(difference) - (max(as_intv(curvature), (intv)as_int(least_curvature(own))) >> 1);
        best = difference > 0.0f ? max(best, (gain & -MAX_SET) | places) : best;
        widest = larger(difference, widest);
    }
    return fold(larger, widest) < tolerance ? NO_KEY : fold(max, best);
}

/* Takes up to `most` steps, and gives how many. Separate sides take turns, and the set is solved once neither has a
 * step to make. */
INLINE uint take_steps(subproblem *sub, float tolerance, uint most)
{
    uint steps = 0;
    uint part = 0;
    int rising_key = move_slopes(sub, part, 0, 0, 0);
    for (uint idle = 0; idle <= sub->separate && steps < most;) {
        uint i = PLACE_OF(rising_key);
        int falling_key = rising_key == NO_KEY ? NO_KEY : pick_partner(sub, part, row_at(sub, i), i, tolerance);
        if (falling_key == NO_KEY) {
            idle++;
            part ^= sub->separate;
            rising_key = move_slopes(sub, part, 0, 0, 0);
            continue;
        }
        uint j = PLACE_OF(falling_key);
        const global float *row_i = sub->rows[i];
        const global float *row_j = row_at(sub, j);
        room rising = sub->rooms[sub->members[i]];
        room falling = sub->rooms[sub->members[j]];
        float step = take_step(&rising, &falling, sub->slopes[i] - sub->slopes[j],
                               curvature_of(sub->diagonal[i], sub->diagonal[j], row_i[j]));
        set_room(sub, part, i, rising);
        set_room(sub, part, j, falling);
        part ^= sub->separate;
        rising_key = move_slopes(sub, part, step, row_i, row_j);
        idle = 0;
        steps++;
    }
    return steps;
}

/* Setting members aside costs about a step for each row that has been made, so there are that many between two tries.
 */
OUT_OF_LINE uint run_smo(subproblem *sub, float tolerance, uint max_steps, uint allowed)
{
    uint steps = 0;
    for (uint taken = 0, pause = 0; taken == pause && steps < max_steps; steps += taken) {
        set_aside(sub);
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
    for (uint i = 0; i < sub->member_count; i++) {
        uint variable = sub->variables[i];
        if (has_moved(variables[variable], is_negative(problem, variable), sub->rooms[i]))
            terms[count++] = commit(problem, variable, variables, flags, sub->rooms[i]);
    }
    return count;
}

/* A task is a problem, and each core has a tile. `pool` and `slot_of` are null without a cache. */
GROUP_KERNEL void svm_solve(global svm_list *lists, global svm_term *terms, global float *tiles, SOLVER_PARAMETERS,
                            const global svm_block *blocks, const global float *pool, const global uint *slot_of,
                            uint row_count, const global svm_point *points, WORKBENCH_PARAMETERS, uint task_count,
                            volatile global uint *tickets)
{
    TAKE_WORKBENCH(bench);
    subproblem sub;
    sub.separate = rules.separate;
    sub.laid_out = false;
    sub.bench = &bench;
    sub.all_points = points;
    sub.pool = pool;
    for (uint task; claim_task(&task, tickets, task_count);) {
        const svm_problem problem = problems[task];
        svm_list list = {task * rules.set_size, 0};
        if (problem.status == SVM_RUNNING) {
            sub.next_row = tiles + get_global_id(0) * rules.set_size * max(rules.set_size, (uint)STRIP);
            if (pool)
                sub.lines = sides_of(&problem, blocks, slot_of, row_count);
            load_members(&sub, &problem, variables + problem.first, flags + problem.first, sums);
            uint steps = run_smo(&sub, round_tolerance(&problem, rules), rules.max_steps, steps_left(&problem));
            list.count =
                commit_all(&sub, terms + list.first, &problem, variables + problem.first, flags + problem.first);
            end_round(&problems[task], steps, list.count);
        }
        lists[task] = list;
    }
}
