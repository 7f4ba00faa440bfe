/* Choosing working sets. A group owns a problem. One that has ended runs the same barriers with nothing to do. */

#define CELLS (GROUP > MAX_SET / 4 ? GROUP : MAX_SET / 4)
#define SCAN_BATCH 8

DEFINE_REDUCE(reduce_extremes, float2, fmax)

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

/* The best of every `step`-th variable from `first`, and this item's extremes. */
INLINE candidates scan_cell(float2 *extremes, const svm_problem *problem, uint first, uint end, uint step,
                            const global uchar *flags, const global wide *sums)
{
    candidates best = {(float2)(-INFINITY), (uint2)(SVM_NONE)};
    for (; first < end; first += SCAN_BATCH * step) {
        /* Past the end it repeats the first. With no branch between them, the loads can be in flight together. */
        uint batch[SCAN_BATCH];
        uint states[SCAN_BATCH];
        float slopes[SCAN_BATCH];
#pragma unroll
        for (uint n = 0; n < SCAN_BATCH; n++) {
            batch[n] = n * step < end - first ? first + n * step : first;
            states[n] = flags[batch[n]];
            slopes[n] = slope_of(problem, batch[n], sums);
        }
#pragma unroll
        for (uint n = 0; n < SCAN_BATCH; n++) {
            float2 scores = (float2)(states[n] & SVM_CAN_RISE ? slopes[n] : -INFINITY,
                                     states[n] & SVM_CAN_FALL ? -slopes[n] : -INFINITY);
            *extremes = fmax(*extremes, scores);
            best = better_of(best, states[n] & SVM_IN_SET ? (float2)(-INFINITY) : scores, (uint2)(batch[n]));
        }
    }
    return best;
}

/* Gives a stripe's two places to its best variables, if those violate optimality. */
INLINE void admit(global uint *places, global uchar *flags, candidates best, float2 extremes)
{
    uint rising = best.scores.x > -extremes.y ? best.variables.x : SVM_NONE;
    uint falling = best.scores.y > -extremes.x && best.variables.y != rising ? best.variables.y : SVM_NONE;
    places[0] = rising;
    places[1] = falling;
    if (rising != SVM_NONE)
        flags[rising] |= SVM_IN_SET;
    if (falling != SVM_NONE)
        flags[falling] |= SVM_IN_SET;
}

/* There is no sort: the variables are dealt into as many stripes as there are places to fill, and each stripe sends its
 * best. The worst violators of all are among those. Separate sides have half of the stripes each. */
GROUP_KERNEL void svm_select(global uint *members, global uint *member_counts, SOLVER_PARAMETERS)
{
    local candidates cells[CELLS];
    local float2 extreme_cells[GROUP];
    svm_problem problem = problems[get_group_id(0)];
    uint count = problem.status == SVM_RUNNING ? variable_count(&problem) : 0;
    bool whole = count <= rules.set_size;
    global uint *set = sets + get_group_id(0) * rules.set_size;
    flags += problem.first;
    keep_half(set, flags, whole ? 0 : rules.set_size / 2);

    uint stripes = rules.set_size / 4 >> rules.separate;
    uint cell_count = max(stripes, (uint)GROUP);
    float2 first_extremes = 0.0f;
    float2 extremes = 0.0f;
    for (uint part = 0; part <= rules.separate; part++) {
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        uint first = part ? problem.sides[0].count : 0;
        uint end = part == rules.separate ? count : min(count, problem.sides[0].count);
        extremes = -INFINITY;
        for (uint cell = get_local_id(0); cell < cell_count; cell += GROUP)
            cells[cell] = scan_cell(&extremes, &problem, first + cell, end, cell_count, flags, sums);
        extremes = reduce_extremes(extreme_cells, extremes, GROUP, 1);
        first_extremes = part ? first_extremes : extremes;
        barrier(CLK_GLOBAL_MEM_FENCE);
        for (uint stripe = get_local_id(0); !whole && stripe < stripes; stripe += GROUP) {
            candidates best = cells[stripe];
            for (uint cell = stripe + stripes; cell < cell_count; cell += stripes)
                best = better_of(best, cells[cell].scores, cells[cell].variables);
            admit(set + rules.set_size / 2 + 2 * (part * stripes + stripe), flags, best, extremes);
        }
    }
    for (uint i = get_local_id(0); whole && i < count; i += GROUP)
        set[i] = flags[i] & SVM_FREE ? i : SVM_NONE;
    barrier(CLK_GLOBAL_MEM_FENCE);
    uint size = min(count, rules.set_size);
    for (uint i = get_local_id(0); i < size; i += GROUP)
        members[get_group_id(0) * rules.set_size + i] = set[i] == SVM_NONE ? SVM_NONE : point_of(&problem, set[i]);
    if (get_local_id(0) == 0 && problem.status == SVM_RUNNING) {
        judge(&problem, first_extremes, extremes, rules.eps);
        problem.size = size;
        problems[get_group_id(0)] = problem;
        member_counts[get_group_id(0)] = problem.status == SVM_RUNNING ? size : 0;
    }
}
