/* Solving working sets. A group owns a problem. One that has ended runs the same barriers with nothing to do. */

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

/* The whole group must call it. */
INLINE void cast_key(local ballot *box, int key)
{
#ifdef SUB_GROUPS
    key = sub_group_reduce_max(key);
    if (get_sub_group_local_id() == 0)
        atomic_max(&box->cells[get_sub_group_id() % BALLOT_CELLS], key);
#else
    atomic_max(&box->cells[get_local_id(0) % BALLOT_CELLS], key);
#endif
}

INLINE int winner_of(local const ballot *box)
{
    int4 best = max(max(box->quads[0], box->quads[1]), max(box->quads[2], box->quads[3]));
    return max(max(best.x, best.y), max(best.z, best.w));
}

/* A working set. A hole has no room either way. The flags of a separate second side are shifted by PART_SHIFT. */
#define PART_SHIFT 2

typedef struct subproblem {
    room rooms[MAX_SET];
    float slopes[MAX_SET];
    float diagonal[MAX_SET];
    uchar flags[MAX_SET];
    int cells[GROUP];
    ballot rising;
    ballot falling;
    ballot violation;
} subproblem;

/* An item owns every GROUP-th place. A step is a chain of latencies, so an item asks for all of its part of a row at
 * once. In a group of 256, that part stays in registers. */
#define OWN_PLACES (MAX_SET / GROUP)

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

INLINE int rising_key(local const subproblem *sub, uint shift, uint place)
{
    return sub->flags[place] & SVM_CAN_RISE << shift ? KEY_OF(as_int(sub->slopes[place]), (int)place) : NO_KEY;
}

/* The key of this item's partner that gains most, by the second-order rule, and the bits of its widest violation. */
INLINE int2 best_partner(local const subproblem *sub, uint shift, const row_part *row, uint rising, uint size)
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
        if ((sub->flags[place] & SVM_CAN_FALL << shift) && difference > 0)
            best = max(best, (int2)(KEY_OF(as_int(gain), (int)place), as_int(difference)));
    }
    return best;
}

INLINE void set_own_room(local subproblem *sub, uint shift, uint place, room space)
{
    if (place % GROUP == get_local_id(0)) {
        sub->rooms[place] = space;
        sub->flags[place] = flags_of(space) << shift;
    }
}

/* Gives this item's best key for the next step. */
INLINE int move_slopes(local subproblem *sub, uint shift, const row_part *row_i, const row_part *row_j, float step,
                       uint size)
{
    int best = NO_KEY;
#pragma unroll 4
    for (uint n = 0; n < OWN_PLACES; n++) {
        uint place = own_place(n);
        if (place >= size)
            break;
        sub->slopes[place] -= step * (row_i->values[n] - row_j->values[n]);
        best = max(best, rising_key(sub, shift, place));
    }
    return best;
}

/* Every item works out each step for itself, which spares a broadcast. An item writes only its own places. Separate
 * sides take turns, and the set is solved once neither has a step to make. */
INLINE uint run_smo(local subproblem *sub, const global float *tile, uint size, float tolerance, svm_rules rules)
{
    uint shift = 0;
    int own_best = NO_KEY;
    for (uint place = get_local_id(0); place < size; place += GROUP)
        own_best = max(own_best, rising_key(sub, shift, place));
    clear_ballot(&sub->rising);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint steps = 0;
    for (uint idle = size > 0 ? 0 : 2; idle <= rules.separate && steps < rules.max_steps;) {
        cast_key(&sub->rising, own_best);
        clear_ballot(&sub->falling);
        clear_ballot(&sub->violation);
        barrier(CLK_LOCAL_MEM_FENCE);

        int key = winner_of(&sub->rising);
        uint i = PLACE_OF(key);
        row_part row_i;
        load_row(&row_i, tile + i * rules.set_size, key == NO_KEY ? 0 : size);
        int2 partner = best_partner(sub, shift, &row_i, i, key == NO_KEY ? 0 : size);
        cast_key(&sub->falling, partner.x);
        cast_key(&sub->violation, partner.y);
        barrier(CLK_LOCAL_MEM_FENCE);

        partner = (int2)(winner_of(&sub->falling), winner_of(&sub->violation));
        bool going = partner.x != NO_KEY && as_float(partner.y) >= tolerance;
        uint j = PLACE_OF(partner.x);
        row_part row_j;
        load_row(&row_j, tile + j * rules.set_size, going ? size : 0);
        room rising = sub->rooms[i];
        room falling = sub->rooms[j];
        float step = 0;
        if (going)
            step = take_step(&rising, &falling, sub->slopes[i] - sub->slopes[j],
                             curvature_of(sub->diagonal[i], sub->diagonal[j], tile[i * rules.set_size + j]));
        clear_ballot(&sub->rising);
        barrier(CLK_LOCAL_MEM_FENCE);

        if (going) {
            set_own_room(sub, shift, i, rising);
            set_own_room(sub, shift, j, falling);
        }
        shift ^= rules.separate * PART_SHIFT;
        own_best = move_slopes(sub, shift, &row_i, &row_j, step, size);
        steps += going;
        idle = going ? 0 : idle + 1;
    }
    return steps;
}

GROUP_KERNEL void svm_solve(global svm_list *lists, global svm_term *terms, const global float *tiles,
                            SOLVER_PARAMETERS)
{
    local subproblem sub;
    const svm_problem problem = problems[get_group_id(0)];
    uint size = problem.status == SVM_RUNNING ? problem.size : 0;
    const global uint *set = sets + get_group_id(0) * rules.set_size;
    const global float *tile = tiles + get_group_id(0) * rules.set_size * rules.set_size;
    variables += problem.first;
    for (uint i = get_local_id(0); i < size; i += GROUP) {
        bool hole = set[i] == SVM_NONE;
        bool negative = is_negative(&problem, set[i]);
        sub.slopes[i] = hole ? 0.0f : slope_of(&problem, set[i], sums);
        sub.diagonal[i] = hole ? 0.0f : tile[i * rules.set_size + i];
        sub.rooms[i].up = sub.rooms[i].down = wide_from(0.0f);
        if (!hole)
            sub.rooms[i] = room_of(variables[set[i]], negative);
        sub.flags[i] = flags_of(sub.rooms[i]) << (negative ? rules.separate * PART_SHIFT : 0);
    }
    rules.max_steps = min(rules.max_steps, steps_left(&problem));
    uint steps = run_smo(&sub, tile, size, round_tolerance(&problem, rules), rules);

    /* Terms are listed in a fixed order, since that is the order in which they are summed. */
    int own_terms = 0;
    for (uint i = get_local_id(0); i < size; i += GROUP) {
        sub.flags[i] = set[i] != SVM_NONE && has_moved(variables[set[i]], is_negative(&problem, set[i]), sub.rooms[i]);
        own_terms += sub.flags[i];
    }
    sub.cells[get_local_id(0)] = own_terms;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    svm_list list = {(uint)get_group_id(0) * rules.set_size, 0};
    uint term_count = 0;
    for (uint item = 0; size > 0 && item < get_local_id(0); item++)
        term_count += sub.cells[item];
    for (uint i = get_local_id(0); i < size; i += GROUP)
        if (sub.flags[i])
            terms[list.first + term_count++] = commit(&problem, set[i], variables, flags + problem.first, sub.rooms[i]);
    if (get_local_id(0) == GROUP - 1) {
        list.count = term_count;
        lists[get_group_id(0)] = list;
        end_round(&problems[get_group_id(0)], steps, term_count);
    }
}
