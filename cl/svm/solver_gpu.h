/* Choosing working sets, and solving them. In both kernels a group owns a problem. A problem that has ended runs the
 * same barriers with nothing to do. */

#define CELLS (GROUP > SVM_MAX_SET / 4 ? GROUP : SVM_MAX_SET / 4)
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
        for (uint first = problem.first + cell; first < end; first += SCAN_BATCH * cell_count) {
            /* Past the end it repeats the first. With no branch between them, the loads can be in flight together. */
            uint batch[SCAN_BATCH];
            uint states[SCAN_BATCH];
            float slopes[SCAN_BATCH];
#pragma unroll
            for (uint n = 0; n < SCAN_BATCH; n++) {
                batch[n] = n * cell_count < end - first ? first + n * cell_count : first;
                states[n] = flags[batch[n]];
                slopes[n] = slope_of(batch[n], targets, places, sums, problem.centre);
            }
#pragma unroll
            for (uint n = 0; n < SCAN_BATCH; n++) {
                float2 scores = (float2)(states[n] & SVM_CAN_RISE ? slopes[n] : -INFINITY,
                                         states[n] & SVM_CAN_FALL ? -slopes[n] : -INFINITY);
                extremes = fmax(extremes, scores);
                best = better_of(best, states[n] & SVM_IN_SET ? (float2)(-INFINITY) : scores, (uint2)(batch[n]));
            }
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

/* The greatest of one key from each item, in one barrier. The items are spread over the cells so that few contend. */
#define BALLOT_CELLS 16

typedef union ballot {
    int cells[BALLOT_CELLS];
    int4 quads[BALLOT_CELLS / 4];
} ballot;

INLINE void clear_ballot(local ballot *box)
{
    for (uint i = get_local_id(0); i < BALLOT_CELLS; i += GROUP)
        box->cells[i] = NO_KEY;
}

INLINE void cast_key(local ballot *box, int key)
{
    atomic_max(&box->cells[get_local_id(0) % BALLOT_CELLS], key);
}

INLINE int winner_of(local const ballot *box)
{
    int4 best = max(max(box->quads[0], box->quads[1]), max(box->quads[2], box->quads[3]));
    return max(max(best.x, best.y), max(best.z, best.w));
}

/* A working set. A hole has no room either way. */
typedef struct subproblem {
    room rooms[SVM_MAX_SET];
    float slopes[SVM_MAX_SET];
    float diagonal[SVM_MAX_SET];
    uchar flags[SVM_MAX_SET];
    int cells[GROUP];
    ballot rising;
    ballot falling;
    ballot violation;
} subproblem;

/* An item owns every GROUP-th place. A step is a chain of latencies, so an item asks for all of its part of a row at
 * once. In a group of 256, that part stays in registers. */
#define OWN_PLACES (SVM_MAX_SET / GROUP)

typedef struct row_part {
    float values[OWN_PLACES];
} row_part;

INLINE uint own_place(uint n)
{
    return (uint)get_local_id(0) + n * GROUP;
}

INLINE void load_row(row_part *part, const global float *row, uint size)
{
#pragma unroll 4
    for (uint n = 0; n < OWN_PLACES; n++)
        part->values[n] = own_place(n) < size ? row[own_place(n)] : 0.0f;
}

INLINE int rising_key(local const subproblem *sub, uint place)
{
    return sub->flags[place] & SVM_CAN_RISE ? KEY_OF(as_int(sub->slopes[place]), (int)place) : NO_KEY;
}

/* The key of this item's partner that gains most, by the second-order rule, and the bits of its widest violation. */
INLINE int2 best_partner(local const subproblem *sub, const row_part *row, uint rising, uint size)
{
    int2 best = (int2)(NO_KEY, 0);
#pragma unroll 4
    for (uint n = 0; n < OWN_PLACES; n++) {
        uint place = own_place(n);
        if (place >= size)
            break;
        float difference = sub->slopes[rising] - sub->slopes[place];
        float curvature = curvature_of(sub->diagonal[rising], sub->diagonal[place], row->values[n]);
        float gain = difference * difference / curvature;
        if ((sub->flags[place] & SVM_CAN_FALL) && difference > 0)
            best = max(best, (int2)(KEY_OF(as_int(gain), (int)place), as_int(difference)));
    }
    return best;
}

INLINE void set_own_room(local subproblem *sub, uint place, room space)
{
    if (place % GROUP == get_local_id(0)) {
        sub->rooms[place] = space;
        sub->flags[place] = flags_of(space);
    }
}

/* Gives this item's best key for the next step. */
INLINE int move_slopes(local subproblem *sub, const row_part *row_i, const row_part *row_j, float step, uint size)
{
    int best = NO_KEY;
#pragma unroll 4
    for (uint n = 0; n < OWN_PLACES; n++) {
        uint place = own_place(n);
        if (place >= size)
            break;
        sub->slopes[place] -= step * (row_i->values[n] - row_j->values[n]);
        best = max(best, rising_key(sub, place));
    }
    return best;
}

/* Every item works out each step for itself, which spares a broadcast. An item writes only its own places. */
INLINE uint run_smo(local subproblem *sub, const global float *tile, uint size, float tolerance)
{
    int own_best = NO_KEY;
    for (uint place = get_local_id(0); place < size; place += GROUP)
        own_best = max(own_best, rising_key(sub, place));
    clear_ballot(&sub->rising);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint steps = 0;
    for (bool going = size > 0; going; going = going && steps < STEPS_PER_MEMBER * size) {
        cast_key(&sub->rising, own_best);
        clear_ballot(&sub->falling);
        clear_ballot(&sub->violation);
        barrier(CLK_LOCAL_MEM_FENCE);

        int key = winner_of(&sub->rising);
        uint i = PLACE_OF(key);
        row_part row_i;
        load_row(&row_i, tile + i * size, key == NO_KEY ? 0 : size);
        int2 partner = best_partner(sub, &row_i, i, key == NO_KEY ? 0 : size);
        cast_key(&sub->falling, partner.x);
        cast_key(&sub->violation, partner.y);
        barrier(CLK_LOCAL_MEM_FENCE);

        partner = (int2)(winner_of(&sub->falling), winner_of(&sub->violation));
        going = partner.x != NO_KEY && as_float(partner.y) >= tolerance;
        uint j = PLACE_OF(partner.x);
        row_part row_j;
        load_row(&row_j, tile + j * size, going ? size : 0);
        room rising = sub->rooms[i];
        room falling = sub->rooms[j];
        float step = 0;
        if (going)
            step = take_step(&rising, &falling, sub->slopes[i] - sub->slopes[j],
                             curvature_of(sub->diagonal[i], sub->diagonal[j], tile[i * size + j]));
        clear_ballot(&sub->rising);
        barrier(CLK_LOCAL_MEM_FENCE);

        if (going) {
            set_own_room(sub, i, rising);
            set_own_room(sub, j, falling);
            own_best = move_slopes(sub, &row_i, &row_j, step, size);
            steps++;
        }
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
