/* Solving working sets. A row of a set's tile is made when a step first needs it: out of the cache, or without one from
 * the members' strips. */

typedef struct subproblem {
    float slopes[MAX_SET];
    float diagonal[MAX_SET];
    int can_rise[2][MAX_SET]; /* for each part: all bits, or none */
    int can_fall[2][MAX_SET];
    room rooms[MAX_SET];
    uint points[MAX_SET];
    uchar negative[MAX_SET];
    const global float *rows[MAX_SET]; /* of the tile, or null */
    uint size;
    uint padded_size; /* to a vector; the places that this adds have no room */
    global float *next_row;
    bool separate;

    const workbench *bench;
    const global svm_point *all_points;
    const global float *pool; /* null without a cache */
    sides lines;
} subproblem;

OUT_OF_LINE const global float *make_row(subproblem *sub, uint place)
{
    global float *row = sub->next_row;
    sub->next_row += (sub->size + STRIP - 1) / STRIP * STRIP;
    if (sub->pool) {
        const global float *origins[] = {sub->pool + line_origin(&sub->lines, 0, sub->points[place]),
                                         sub->pool + line_origin(&sub->lines, 1, sub->points[place])};
        SHORT_LOOP
        for (size_t j = 0; j < sub->padded_size; j++)
            row[j] = origins[sub->negative[j]][sub->points[j]];
    } else {
        const global float *strip = sub->bench->strips;
        for (uint j = 0; j < sub->size; j += STRIP, strip += strip_floats(sub->bench->function))
            evaluate_strip(row + j, &sub->all_points[sub->points[place]], strip, sub->bench);
    }
    return sub->rows[place] = row;
}

INLINE const global float *row_at(subproblem *sub, uint place)
{
    return sub->rows[place] ? sub->rows[place] : make_row(sub, place);
}

/* Packs the members' strips, or clears them. */
OUT_OF_LINE void lay_out_members(const subproblem *sub, bool clear)
{
    global float *strip = sub->bench->strips;
    for (uint j = 0; !sub->pool && j < sub->size; j += STRIP, strip += strip_floats(sub->bench->function)) {
        columns from;
        take_columns(&from, sub->all_points, sub->points, j, sub->size - j);
        if (clear)
            clear_strip(strip, &from, sub->bench);
        else
            pack_strip(strip, &from, sub->bench);
    }
}

INLINE void find_diagonal(subproblem *sub)
{
    bool ones = sub->bench->function.kind == SVM_RBF;
    global float *own = sub->next_row;
    SHORT_LOOP
    for (uint i = 0; !ones && i < sub->padded_size; i++) {
        uint point = sub->points[i];
        own[i] = sub->pool ? sub->pool[line_origin(&sub->lines, sub->negative[i], point) + point]
                           : sub->all_points[point].norm;
    }
    if (!ones && !sub->pool)
        apply_kernel(own, sub->padded_size, 0, own, sub->bench);
    SHORT_LOOP
    for (uint i = 0; i < sub->padded_size; i++)
        sub->diagonal[i] = ones ? 1.0f : own[i];
}

INLINE void set_room(subproblem *sub, uint part, uint place, room space)
{
    sub->rooms[place] = space;
    sub->can_rise[part][place] = wide_is_zero(space.up) ? 0 : -1;
    sub->can_fall[part][place] = wide_is_zero(space.down) ? 0 : -1;
}

INLINE void load_members(subproblem *sub, const svm_problem *problem, const global uint *set,
                         const global svm_variable *variables, const global wide *sums)
{
    const room no_room = {wide_from(0.0f), wide_from(0.0f)};
    sub->size = problem->size;
    sub->padded_size = (sub->size + VEC - 1) / VEC * VEC;
    SHORT_LOOP
    for (uint i = 0; i < sub->padded_size; i++) {
        uint variable = set[min(i, sub->size - 1)];
        bool negative = is_negative(problem, variable);
        uint part = sub->separate && negative;
        sub->negative[i] = negative;
        sub->points[i] = point_of(problem, variable);
        sub->slopes[i] = slope_of(problem, variable, sums);
        sub->rows[i] = 0;
        set_room(sub, !part, i, no_room);
        set_room(sub, part, i, i < sub->size ? room_of(variables[variable], negative) : no_room);
    }
}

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
    intv best = 0;
    intv places = LANES;
    floatv widest = 0.0f;
    SHORT_LOOP
    for (size_t at = 0, end = sub->padded_size; at < end; at += VEC, places += VEC) {
        floatv difference = as_floatv(as_intv(slope - loadv(sub->slopes + at)) & loadv(sub->can_fall[part] + at));
        floatv curvature = multiply_add(loadv(row + at), (floatv)-2.0f, own + loadv(sub->diagonal + at));
        floatv gain = difference * difference / larger(curvature, (floatv)LEAST_CURVATURE);
        best = max(best, ((as_intv(gain) & -MAX_SET) | places) & (difference > 0.0f));
        widest = larger(difference, widest);
    }
    return fold(larger, widest) < tolerance ? NO_KEY : fold(max, best);
}

/* Separate sides take turns, and the set is solved once neither has a step to make. */
OUT_OF_LINE uint run_smo(subproblem *sub, float tolerance, uint max_steps)
{
    uint steps = 0;
    uint part = 0;
    int rising_key = move_slopes(sub, part, 0, 0, 0);
    for (uint idle = 0; idle <= sub->separate && steps < max_steps;) {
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
        room rising = sub->rooms[i];
        room falling = sub->rooms[j];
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

INLINE uint commit_all(const subproblem *sub, global svm_term *terms, const svm_problem *problem,
                       const global uint *set, global svm_variable *variables, global uchar *flags)
{
    uint count = 0;
    SHORT_LOOP
    for (uint i = 0; i < sub->size; i++)
        if (has_moved(variables[set[i]], sub->negative[i], sub->rooms[i]))
            terms[count++] = commit(problem, set[i], variables, flags, sub->rooms[i]);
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
    sub.bench = &bench;
    sub.all_points = points;
    sub.pool = pool;
    for (uint task; take_ticket(&task, tickets, task_count);) {
        const svm_problem problem = problems[task];
        lists[task].count = 0;
        if (problem.status != SVM_RUNNING)
            continue;
        const global uint *set = sets + task * rules.set_size;
        sub.next_row = tiles + get_global_id(0) * rules.set_size * max(rules.set_size, (uint)STRIP);
        if (pool)
            sub.lines = sides_of(&problem, blocks, slot_of, row_count);
        load_members(&sub, &problem, set, variables + problem.first, sums);
        find_diagonal(&sub);
        lay_out_members(&sub, false);
        uint steps = run_smo(&sub, round_tolerance(&problem, rules.eps), rules.max_steps);
        if (is_sparse(function))
            lay_out_members(&sub, true);
        uint moved = commit_all(&sub, terms + lists[task].first, &problem, set, variables + problem.first,
                                flags + problem.first);
        end_round(&problems[task], &lists[task], steps, moved);
    }
}
