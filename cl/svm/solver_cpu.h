/* Choosing working sets, and solving them. In both kernels a task is a problem. */

/* The `size` greatest scores so far, with the least of them on top. */
typedef struct heap {
    float scores[SVM_MAX_SET / 4];
    uint variables[SVM_MAX_SET / 4];
    uint size;
} heap;

INLINE void heap_init(heap *best, uint size)
{
    best->size = size;
    for (uint i = 0; i < size; i++)
        best->scores[i] = -INFINITY;
}

static void heap_replace_top(heap *best, float score, uint variable)
{
    uint at = 0;
    for (uint child = 1; child < best->size; child = 2 * at + 1) {
        child += child + 1 < best->size && best->scores[child + 1] < best->scores[child];
        if (best->scores[child] >= score)
            break;
        best->scores[at] = best->scores[child];
        best->variables[at] = best->variables[child];
        at = child;
    }
    best->scores[at] = score;
    best->variables[at] = variable;
}

/* Moves half of the set to its front: free variables before bound ones, and among equals the newer half first. */
INLINE void keep_half(global uint *set, global uchar *flags, uint set_size)
{
    uint kept[SVM_MAX_SET / 2];
    uint count = 0;
    for (int want_free = 1; want_free >= 0; want_free--) {
        for (uint i = 0; i < set_size; i++) {
            uint variable = set[(i + set_size / 2) & (set_size - 1)];
            if (variable == SVM_NONE || ((flags[variable] & SVM_FREE) == SVM_FREE) != want_free)
                continue;
            if (count < set_size / 2)
                kept[count++] = variable;
            else
                flags[variable] &= ~SVM_IN_SET;
        }
    }
    for (uint i = 0; i < set_size; i++)
        set[i] = i < count ? kept[i] : SVM_NONE;
}

/* Adds those whose score shows a violation. */
INLINE uint admit(global uint *set, uint count, global uchar *flags, const heap *best, float threshold)
{
    for (uint i = 0; i < best->size; i++) {
        if (best->scores[i] > threshold && !(flags[best->variables[i]] & SVM_IN_SET)) {
            flags[best->variables[i]] |= SVM_IN_SET;
            set[count++] = best->variables[i];
        }
    }
    return count;
}

GROUP_KERNEL void svm_select(global uint *members, global uint *active, SOLVER_PARAMETERS, uint task_count,
                             volatile global uint *tickets)
{
    for (uint task; take_ticket(&task, tickets, task_count);) {
        svm_problem problem = problems[task];
        if (problem.status != SVM_RUNNING)
            continue;
        global uint *set = sets + task * set_size;
        bool whole = problem.count <= set_size;
        if (!whole)
            keep_half(set, flags, set_size);

        heap rising;
        heap falling;
        heap_init(&rising, set_size / 4);
        heap_init(&falling, set_size / 4);
        float highest = -INFINITY;
        float negated_lowest = -INFINITY;
        for (uint v = problem.first; v < problem.first + problem.count; v++) {
            const float barred[] = {-INFINITY, 0.0f};
            float slope = slope_of(v, targets, places, sums, problem.centre);
            float up = barred[flags[v] & SVM_CAN_RISE] + slope;
            float down = barred[(flags[v] & SVM_CAN_FALL) / SVM_CAN_FALL] - slope;
            /* The extremes are never below the tops of the heaps, so most variables cost just these two tests. */
            if (up > rising.scores[0]) {
                highest = larger(up, highest);
                if (!(flags[v] & SVM_IN_SET))
                    heap_replace_top(&rising, up, v);
            }
            if (down > falling.scores[0]) {
                negated_lowest = larger(down, negated_lowest);
                if (!(flags[v] & SVM_IN_SET))
                    heap_replace_top(&falling, down, v);
            }
        }
        problems[task] = problem = judge(problem, highest, -negated_lowest, eps);
        active[task] = problem.status == SVM_RUNNING;

        if (whole) {
            for (uint i = 0; i < problem.count; i++)
                set[i] = problem.first + i;
        } else {
            uint count = admit(set, set_size / 2, flags, &rising, -negated_lowest);
            admit(set, count, flags, &falling, -highest);
        }
        for (uint i = 0; i < set_size; i++)
            members[task * set_size + i] = set[i] == SVM_NONE ? SVM_NONE : variables[set[i]].row;
    }
}

/* A working set. A hole has no room either way. */
typedef struct subproblem {
    float slopes[SVM_MAX_SET];
    float diagonal[SVM_MAX_SET];
    int can_rise[SVM_MAX_SET]; /* all bits, or none */
    int can_fall[SVM_MAX_SET];
    room rooms[SVM_MAX_SET];
} subproblem;

INLINE void set_room(subproblem *sub, uint place, room space)
{
    sub->rooms[place] = space;
    sub->can_rise[place] = wide_is_zero(space.up) ? 0 : -1;
    sub->can_fall[place] = wide_is_zero(space.down) ? 0 : -1;
}

INLINE intv rising_keys(const subproblem *sub, floatv slopes, uint at)
{
    return loadv(sub->can_rise + at) ? KEY_OF(as_intv(slopes), LANES + (int)at) : NO_KEY;
}

/* The partner that gains most, by the second-order rule; NO_KEY once no violation reaches the tolerance. */
INLINE int pick_partner(const subproblem *sub, const global float *row, uint rising, uint set_size, float tolerance)
{
    float slope = sub->slopes[rising];
    float own = sub->diagonal[rising];
    intv best = NO_KEY;
    floatv widest = 0.0f;
    for (uint at = 0; at < set_size; at += VEC) {
        floatv difference = as_floatv(as_intv(slope - loadv(sub->slopes + at)) & loadv(sub->can_fall + at));
        floatv curvature = larger(own + loadv(sub->diagonal + at) - 2.0f * loadv(row + at), (floatv)LEAST_CURVATURE);
        intv key = (as_intv(difference * difference / curvature) & -SVM_MAX_SET) | (LANES + (int)at);
        best = max(best, difference > 0.0f ? key : NO_KEY);
        widest = larger(difference, widest);
    }
    return fold(larger, widest) < tolerance ? NO_KEY : fold(max, best);
}

INLINE uint run_smo(subproblem *sub, const global float *tile, uint set_size, float tolerance)
{
    intv best = NO_KEY;
    for (uint at = 0; at < set_size; at += VEC)
        best = max(best, rising_keys(sub, loadv(sub->slopes + at), at));
    uint steps = 0;
    for (; steps < STEPS_PER_MEMBER * set_size; steps++) {
        int rising_key = fold(max, best);
        if (rising_key == NO_KEY)
            break;
        uint i = PLACE_OF(rising_key);
        const global float *row_i = tile + i * set_size;
        int falling_key = pick_partner(sub, row_i, i, set_size, tolerance);
        if (falling_key == NO_KEY)
            break;
        uint j = PLACE_OF(falling_key);
        const global float *row_j = tile + j * set_size;

        room rising = sub->rooms[i];
        room falling = sub->rooms[j];
        float step = take_step(&rising, &falling, sub->slopes[i] - sub->slopes[j],
                               curvature_of(sub->diagonal[i], sub->diagonal[j], row_i[j]));
        set_room(sub, i, rising);
        set_room(sub, j, falling);
        best = NO_KEY;
        for (uint at = 0; at < set_size; at += VEC) {
            floatv slopes = loadv(sub->slopes + at) - step * (loadv(row_i + at) - loadv(row_j + at));
            storev(slopes, sub->slopes + at);
            best = max(best, rising_keys(sub, slopes, at));
        }
    }
    return steps;
}

GROUP_KERNEL void svm_solve(global svm_list *lists, global svm_term *terms, const global float *tiles,
                            SOLVER_PARAMETERS, uint task_count, volatile global uint *tickets)
{
    subproblem sub;
    for (uint task; take_ticket(&task, tickets, task_count);) {
        svm_problem problem = problems[task];
        lists[task].count = 0;
        if (problem.status != SVM_RUNNING)
            continue;
        const global uint *set = sets + task * set_size;
        const global float *tile = tiles + (size_t)task * set_size * set_size;
        const room no_room = {wide_from(0.0f), wide_from(0.0f)};
        for (uint i = 0; i < set_size; i++) {
            bool hole = set[i] == SVM_NONE;
            sub.slopes[i] = hole ? 0.0f : slope_of(set[i], targets, places, sums, problem.centre);
            sub.diagonal[i] = hole ? 0.0f : tile[i * set_size + i];
            set_room(&sub, i, hole ? no_room : room_of(variables[set[i]]));
        }
        uint steps = run_smo(&sub, tile, set_size, round_tolerance(problem, set_size, eps));
        uint term_count = 0;
        for (uint i = 0; i < set_size; i++)
            if (set[i] != SVM_NONE && has_moved(variables[set[i]], sub.rooms[i]))
                terms[lists[task].first + term_count++] = commit(&variables[set[i]], &flags[set[i]], sub.rooms[i]);
        end_round(&problems[task], &lists[task], steps, term_count);
    }
}
