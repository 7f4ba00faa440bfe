/* Solving working sets by SMO in the gpu family. */
#pragma once

#include "common/sub_groups.h"
#include "svm/smo.h"

/* A key_max finds the greatest of one key from each work-item, in one barrier. The work-items are spread over its cells
 * so that few contend. */
#define KEY_CELLS 16

typedef union key_max {
    int cells[KEY_CELLS];
    int4 quads[KEY_CELLS / 4];
} key_max;

INLINE void clear_keys(local key_max *keys)
{
    for (uint i = get_local_id(0); i < KEY_CELLS; i += GROUP)
        keys->cells[i] = NO_KEY;
}

/* The whole work-group must call this. */
INLINE void offer_key(local key_max *keys, int key)
{
#ifdef SUB_GROUPS
    key = sub_group_reduce_max(key);
    if (get_sub_group_local_id() == 0)
        atomic_max(&keys->cells[get_sub_group_id() % KEY_CELLS], key);
#else
    atomic_max(&keys->cells[get_local_id(0) % KEY_CELLS], key);
#endif
}

INLINE int greatest_key(local const key_max *keys)
{
    int4 best = max(max(keys->quads[0], keys->quads[1]), max(keys->quads[2], keys->quads[3]));
    return max(max(best.x, best.y), max(best.z, best.w));
}

/* In a working set, a hole has no headroom either way. The flags of a separate second side are shifted by this. */
#define SECOND_SIDE_SHIFT 2

typedef struct subproblem {
    headroom rooms[MAX_WORKING_SET];
    float gradients[MAX_WORKING_SET];
    float diagonal[MAX_WORKING_SET];
    uchar flags[MAX_WORKING_SET];
    int cells[GROUP];
    key_max up;
    key_max low;
    key_max violation;
} subproblem;

/* A work-item owns every GROUP-th position. A step is a chain of latencies, so a work-item loads all of its part of a
 * row at once. In a work-group of 256, that part stays in registers. */
#define OWN_POSITIONS (MAX_WORKING_SET / GROUP)

typedef struct row_part {
    float values[OWN_POSITIONS];
} row_part;

INLINE uint own_position(uint n)
{
    return (uint)get_local_id(0) + n * GROUP;
}

INLINE void load_row(row_part *part, const global float *row, uint size)
{
#pragma unroll 4
    for (uint n = 0; n < OWN_POSITIONS; n++)
        part->values[n] = own_position(n) < size ? row[own_position(n)] : 0.0f;
}

INLINE int up_key(local const subproblem *sub, uint shift, uint position)
{
    return sub->flags[position] & SVM_I_UP << shift ? KEY_OF(as_int(sub->gradients[position]), (int)position) : NO_KEY;
}

/* Gives the key of this work-item's partner that gains most, by the second-order rule, and the bits of its widest
 * violation. */
INLINE int2 best_partner(local const subproblem *sub, uint shift, const row_part *row, uint up, uint size)
{
    int2 best = (int2)(NO_KEY, 0);
#pragma unroll 4
    for (uint n = 0; n < OWN_POSITIONS; n++) {
        uint position = own_position(n);
        if (position >= size)
            break;
        float difference = sub->gradients[up] - sub->gradients[position];
        float curvature = curvature_of(sub->diagonal[up], sub->diagonal[position], row->values[n]);
        float gain = difference * difference / curvature;
        if ((sub->flags[position] & SVM_I_LOW << shift) && difference > 0)
            best = max(best, (int2)(KEY_OF(as_int(gain), (int)position), as_int(difference)));
    }
    return best;
}

INLINE void set_own_room(local subproblem *sub, uint shift, uint position, headroom room)
{
    if (position % GROUP == get_local_id(0)) {
        sub->rooms[position] = room;
        sub->flags[position] = flags_of(room) << shift;
    }
}

/* Updates the gradients at this work-item's positions, and gives its best key for the next step. */
INLINE int update_gradients(local subproblem *sub, uint shift, const row_part *row_i, const row_part *row_j, float step,
                            uint size)
{
    int best = NO_KEY;
#pragma unroll 4
    for (uint n = 0; n < OWN_POSITIONS; n++) {
        uint position = own_position(n);
        if (position >= size)
            break;
        sub->gradients[position] -= step * (row_i->values[n] - row_j->values[n]);
        best = max(best, up_key(sub, shift, position));
    }
    return best;
}

/* Every work-item works out each step for itself, which spares a broadcast, and writes only its own positions. Separate
 * sides alternate, and the working set is solved once neither has a step to make. */
INLINE uint run_smo(local subproblem *sub, const global float *tile, uint size, float tolerance,
                    svm_solver_config config)
{
    uint shift = 0;
    int own_best = NO_KEY;
    for (uint position = get_local_id(0); position < size; position += GROUP)
        own_best = max(own_best, up_key(sub, shift, position));
    clear_keys(&sub->up);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint steps = 0;
    for (uint idle = size > 0 ? 0 : 2; idle <= config.separate_sides && steps < config.max_steps;) {
        offer_key(&sub->up, own_best);
        clear_keys(&sub->low);
        clear_keys(&sub->violation);
        barrier(CLK_LOCAL_MEM_FENCE);

        int key = greatest_key(&sub->up);
        uint i = POSITION_OF(key);
        row_part row_i;
        load_row(&row_i, tile + i * config.working_set_size, key == NO_KEY ? 0 : size);
        int2 partner = best_partner(sub, shift, &row_i, i, key == NO_KEY ? 0 : size);
        offer_key(&sub->low, partner.x);
        offer_key(&sub->violation, partner.y);
        barrier(CLK_LOCAL_MEM_FENCE);

        partner = (int2)(greatest_key(&sub->low), greatest_key(&sub->violation));
        bool going = partner.x != NO_KEY && as_float(partner.y) >= tolerance;
        uint j = POSITION_OF(partner.x);
        row_part row_j;
        load_row(&row_j, tile + j * config.working_set_size, going ? size : 0);
        headroom up = sub->rooms[i];
        headroom low = sub->rooms[j];
        float step = 0;
        if (going)
            step = take_step(&up, &low, sub->gradients[i] - sub->gradients[j],
                             curvature_of(sub->diagonal[i], sub->diagonal[j], tile[i * config.working_set_size + j]));
        clear_keys(&sub->up);
        barrier(CLK_LOCAL_MEM_FENCE);

        if (going) {
            set_own_room(sub, shift, i, up);
            set_own_room(sub, shift, j, low);
        }
        shift ^= config.separate_sides * SECOND_SIDE_SHIFT;
        own_best = update_gradients(sub, shift, &row_i, &row_j, step, size);
        steps += going;
        idle = going ? 0 : idle + 1;
    }
    return steps;
}

/* A work-group owns a problem, and a work-item every GROUP-th position of its working set. A problem that has ended
 * runs the same barriers with nothing to do. */
GROUP_KERNEL void svm_solve(global svm_list *lists, global svm_term *terms, const global float *tiles,
                            SOLVER_PARAMETERS)
{
    local subproblem sub;
    const svm_problem problem = problems[get_group_id(0)];
    uint size = problem.status == SVM_RUNNING ? problem.size : 0;
    const global uint *working_set = working_sets + get_group_id(0) * config.working_set_size;
    const global float *tile = tiles + get_group_id(0) * config.working_set_size * config.working_set_size;
    variables += problem.first;
    for (uint i = get_local_id(0); i < size; i += GROUP) {
        bool hole = working_set[i] == SVM_NONE;
        bool negative = is_negative(&problem, working_set[i]);
        sub.gradients[i] = hole ? 0.0f : gradient_of(&problem, working_set[i], sums);
        sub.diagonal[i] = hole ? 0.0f : tile[i * config.working_set_size + i];
        sub.rooms[i].up = sub.rooms[i].down = wide_from(0.0f);
        if (!hole)
            sub.rooms[i] = room_of(variables[working_set[i]], negative);
        sub.flags[i] = flags_of(sub.rooms[i]) << (negative ? config.separate_sides * SECOND_SIDE_SHIFT : 0);
    }
    config.max_steps = min(config.max_steps, steps_left(&problem));
    uint steps = run_smo(&sub, tile, size, round_tolerance(&problem, config), config);

    /* Terms are listed in a fixed order, since that is the order in which they are summed. */
    int own_terms = 0;
    for (uint i = get_local_id(0); i < size; i += GROUP) {
        sub.flags[i] = working_set[i] != SVM_NONE &&
                       has_moved(variables[working_set[i]], is_negative(&problem, working_set[i]), sub.rooms[i]);
        own_terms += sub.flags[i];
    }
    sub.cells[get_local_id(0)] = own_terms;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    svm_list list = {(uint)get_group_id(0) * config.working_set_size, 0};
    uint term_count = 0;
    for (uint item = 0; size > 0 && item < get_local_id(0); item++)
        term_count += sub.cells[item];
    for (uint i = get_local_id(0); i < size; i += GROUP)
        if (sub.flags[i])
            terms[list.first + term_count++] =
                commit(&problem, working_set[i], variables, flags + problem.first, sub.rooms[i]);
    if (get_local_id(0) == GROUP - 1) {
        list.count = term_count;
        lists[get_group_id(0)] = list;
        end_round(&problems[get_group_id(0)], steps, term_count);
    }
}
