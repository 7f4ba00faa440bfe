/* Choosing working sets, and solving them. In both kernels a group owns a problem. A problem that has ended runs the
 * same barriers with nothing to do. */

#define CELLS (GROUP > SVM_MAX_SET / 4 ? GROUP : SVM_MAX_SET / 4)

DEFINE_REDUCE(reduce_extremes, float2, fmax)
DEFINE_REDUCE(reduce_key, int, max)
DEFINE_REDUCE(reduce_keys, int2, max)

INLINE bool is_free(uint variable, const global uchar *flags)
{
    return variable != SVM_NONE && (flags[variable] & SVM_FREE) == SVM_FREE;
}

/* Each place of the set's first half goes to its holder or to its opposite in the newer half: to the newer, unless only
 * the older is free. */
INLINE void keep_half(global uint *set, global uchar *flags, uint half_size)
{
    for (uint i = get_local_id(0); i < half_size; i += GROUP) {
        uint older = set[i];
        uint newer = set[half_size + i];
        bool keep_older = newer == SVM_NONE || (is_free(older, flags) && !is_free(newer, flags));
        uint dropped = keep_older ? newer : older;
        set[i] = keep_older ? older : newer;
        if (dropped != SVM_NONE)
            flags[dropped] &= ~SVM_IN_SET;
    }
}

/* The best variable to raise (x) and to lower (y), with their slopes; the second one is negated. */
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

/* There is no sort: the variables are dealt into as many stripes as there are places to fill, and each stripe sends its
 * best. The worst violators of all are among those. */
GROUP_KERNEL void svm_select(global uint *members, global uint *active, SOLVER_PARAMETERS)
{
    local candidates cells[CELLS];
    local float2 extreme_cells[GROUP];
    svm_problem problem = problems[get_group_id(0)];
    bool running = problem.status == SVM_RUNNING;
    bool whole = problem.count <= set_size;
    global uint *set = sets + get_group_id(0) * set_size;
    keep_half(set, flags, running && !whole ? set_size / 2 : 0);
    barrier(CLK_GLOBAL_MEM_FENCE);

    uint stripes = set_size / 4;
    uint cell_count = max(stripes, (uint)GROUP);
    uint end = running ? problem.first + problem.count : 0;
    float2 extremes = -INFINITY;
    for (uint cell = get_local_id(0); cell < cell_count; cell += GROUP) {
        candidates best = {(float2)(-INFINITY), (uint2)(SVM_NONE)};
#pragma unroll 4
        for (uint v = problem.first + cell; v < end; v += cell_count) {
            float slope = slope_of(v, targets, places, sums, problem.centre);
            uint state = flags[v];
            float2 scores =
                (float2)(state & SVM_CAN_RISE ? slope : -INFINITY, state & SVM_CAN_FALL ? -slope : -INFINITY);
            extremes = fmax(extremes, scores);
            best = better_of(best, state & SVM_IN_SET ? (float2)(-INFINITY) : scores, (uint2)(v));
        }
        cells[cell] = best;
    }
    extremes = reduce_extremes(extreme_cells, extremes, GROUP);
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (running && get_local_id(0) == 0) {
        problem = judge(problem, extremes.x, -extremes.y, eps);
        problems[get_group_id(0)] = problem;
        active[get_group_id(0)] = problem.status == SVM_RUNNING;
    }

    for (uint i = get_local_id(0); running && whole && i < problem.count; i += GROUP)
        set[i] = problem.first + i;
    for (uint stripe = get_local_id(0); running && !whole && stripe < stripes; stripe += GROUP) {
        candidates best = cells[stripe];
        for (uint cell = stripe + stripes; cell < cell_count; cell += stripes)
            best = better_of(best, cells[cell].scores, cells[cell].variables);
        uint rising = best.scores.x > -extremes.y ? best.variables.x : SVM_NONE;
        uint falling = best.scores.y > -extremes.x && best.variables.y != rising ? best.variables.y : SVM_NONE;
        set[set_size / 2 + 2 * stripe] = rising;
        set[set_size / 2 + 2 * stripe + 1] = falling;
        if (rising != SVM_NONE)
            flags[rising] |= SVM_IN_SET;
        if (falling != SVM_NONE)
            flags[falling] |= SVM_IN_SET;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (uint i = get_local_id(0); running && i < set_size; i += GROUP)
        members[get_group_id(0) * set_size + i] = set[i] == SVM_NONE ? SVM_NONE : variables[set[i]].row;
}

/* A working set. A hole has no room either way. */
typedef struct subproblem {
    room rooms[SVM_MAX_SET];
    float slopes[SVM_MAX_SET];
    float diagonal[SVM_MAX_SET];
    uchar flags[SVM_MAX_SET];
    int2 pair_cells[GROUP];
    int cells[GROUP];
} subproblem;

INLINE int rising_key(local const subproblem *sub, uint place)
{
    return sub->flags[place] & SVM_CAN_RISE ? KEY_OF(as_int(sub->slopes[place]), (int)place) : NO_KEY;
}

/* The key of this item's partner that gains most, by the second-order rule, and the bits of its widest violation. */
INLINE int2 best_partner(local const subproblem *sub, const global float *row, uint rising, uint size)
{
    int2 best = (int2)(NO_KEY, 0);
    for (uint place = get_local_id(0); place < size; place += GROUP) {
        float difference = sub->slopes[rising] - sub->slopes[place];
        float gain = difference * difference / curvature_of(sub->diagonal[rising], sub->diagonal[place], row[place]);
        if ((sub->flags[place] & SVM_CAN_FALL) && difference > 0)
            best = max(best, (int2)(KEY_OF(as_int(gain), (int)place), as_int(difference)));
    }
    return best;
}

/* Every item works out each step for itself, which spares a broadcast. An item writes only its own places. */
INLINE uint run_smo(local subproblem *sub, const global float *tile, uint size, float tolerance)
{
    int own_best = NO_KEY;
    for (uint place = get_local_id(0); place < size; place += GROUP)
        own_best = max(own_best, rising_key(sub, place));
    uint steps = 0;
    for (bool going = size > 0; going; going = going && steps < STEPS_PER_MEMBER * size) {
        int key = reduce_key(sub->cells, own_best, GROUP);
        uint i = PLACE_OF(key);
        const global float *row_i = tile + i * size;
        int2 partner = reduce_keys(sub->pair_cells, best_partner(sub, row_i, i, key == NO_KEY ? 0 : size), GROUP);
        going = partner.x != NO_KEY && as_float(partner.y) >= tolerance;
        uint j = PLACE_OF(partner.x);
        const global float *row_j = tile + j * size;

        room rising = sub->rooms[i];
        room falling = sub->rooms[j];
        float step = 0;
        if (going)
            step = take_step(&rising, &falling, sub->slopes[i] - sub->slopes[j],
                             curvature_of(sub->diagonal[i], sub->diagonal[j], row_i[j]));
        barrier(CLK_LOCAL_MEM_FENCE);
        own_best = NO_KEY;
        for (uint place = get_local_id(0); going && place < size; place += GROUP) {
            sub->slopes[place] -= step * (row_i[place] - row_j[place]);
            if (place == i || place == j) {
                sub->rooms[place] = place == i ? rising : falling;
                sub->flags[place] = flags_of(place == i ? rising : falling);
            }
            own_best = max(own_best, rising_key(sub, place));
        }
        steps += going;
    }
    return steps;
}

GROUP_KERNEL void svm_solve(global svm_list *lists, global svm_term *terms, const global float *tiles,
                            SOLVER_PARAMETERS)
{
    local subproblem sub;
    svm_problem problem = problems[get_group_id(0)];
    uint size = problem.status == SVM_RUNNING ? set_size : 0;
    const global uint *set = sets + get_group_id(0) * set_size;
    const global float *tile = tiles + get_group_id(0) * set_size * set_size;
    const room no_room = {wide_from(0.0f), wide_from(0.0f)};
    for (uint i = get_local_id(0); i < size; i += GROUP) {
        bool hole = set[i] == SVM_NONE;
        sub.slopes[i] = hole ? 0.0f : slope_of(set[i], targets, places, sums, problem.centre);
        sub.diagonal[i] = hole ? 0.0f : tile[i * size + i];
        sub.rooms[i] = hole ? no_room : room_of(variables[set[i]]);
        sub.flags[i] = flags_of(sub.rooms[i]);
    }
    uint steps = run_smo(&sub, tile, size, round_tolerance(problem, set_size, eps));

    /* Terms are listed in a fixed order, since that is the order in which they are summed. */
    int own_terms = 0;
    for (uint i = get_local_id(0); i < size; i += GROUP) {
        sub.flags[i] = set[i] != SVM_NONE && has_moved(variables[set[i]], sub.rooms[i]);
        own_terms += sub.flags[i];
    }
    sub.cells[get_local_id(0)] = own_terms;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    uint term_count = 0;
    for (uint item = 0; size > 0 && item < get_local_id(0); item++)
        term_count += sub.cells[item];
    for (uint i = get_local_id(0); i < size; i += GROUP)
        if (sub.flags[i])
            terms[lists[get_group_id(0)].first + term_count++] =
                commit(&variables[set[i]], &flags[set[i]], sub.rooms[i]);
    if (get_local_id(0) == GROUP - 1)
        end_round(&problems[get_group_id(0)], &lists[get_group_id(0)], steps, term_count);
}
