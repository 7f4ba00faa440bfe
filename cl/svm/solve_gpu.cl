/* Solving working sets by SMO in the gpu family. A work-item owns every GROUP-th quad of positions, and keeps what each
 * step reads of them in registers. Local memory carries only what a step's two variables tell the other work-items. */
#pragma once

#include "common/base.h"
#include "common/sub_groups.h"
#include "svm/layout_gpu.h"
#include "svm/smo.h"

#define OWN_QUADS (MAX_WORKING_SET / 4 / GROUP)
#define own_quad(n) ((uint)get_local_id(0) + (n)*GROUP)
#define own_position(n) (4 * own_quad((n) / 4) + (n) % 4)
#define owner_of(position) ((position) / 4 % GROUP)

/* A key_max finds the greatest of one key from each work-item, in one barrier. The work-items are spread over its cells
 * so that few contend. */
#define KEY_CELLS 16

typedef union key_max {
    int cells[KEY_CELLS];
    int4 quads[KEY_CELLS / 4];
} key_max;

/* The whole work-group must call this. */
INLINE void offer_key(local key_max *keys, int key)
{
#ifdef SUB_GROUPS
    key = sub_group_reduce_max(key);
    if (get_sub_group_local_id() == 0)
        atomic_max(&keys->cells[get_sub_group_id() % KEY_CELLS], key);
#else
    if (key != NO_KEY)
        atomic_max(&keys->cells[get_local_id(0) % KEY_CELLS], key);
#endif
}

INLINE int greatest_lane(int4 keys)
{
    return max(max(keys.x, keys.y), max(keys.z, keys.w));
}

INLINE int greatest_key(local const key_max *keys)
{
    return greatest_lane(max(max(keys->quads[0], keys->quads[1]), max(keys->quads[2], keys->quads[3])));
}

typedef struct step_keys {
    key_max up;
    key_max low;
    key_max violation;
} step_keys;

INLINE void clear_keys(local step_keys *keys)
{
    for (uint i = get_local_id(0); i < KEY_CELLS; i += GROUP)
        keys->up.cells[i] = keys->low.cells[i] = keys->violation.cells[i] = NO_KEY;
}

/* With its key, each work-item shows what the others will need of its candidate if that wins. */
typedef struct exchange {
    step_keys keys[2]; /* The steps take these in turn, and clear the other. */
    float2 ups[GROUP]; /* The gradient and the diagonal value of each candidate from I_up. */
    wide steps[GROUP]; /* The step that each candidate from I_low would take. */
    wide up_room;
    headroom rooms[MAX_WORKING_SET]; /* Only its owner touches one of these. A hole has no headroom either way. */
    uchar term_counts[GROUP];
} exchange;

#define room_at(shared, position) (shared)->rooms[(position) % 4 * (MAX_WORKING_SET / 4) + (position) / 4]

/* The flags of a separate second side are shifted by this. */
#define SECOND_SIDE_SHIFT 2

typedef struct own_part {
    float4 gradients[OWN_QUADS];
    float4 diagonal[OWN_QUADS];
    uint flags[OWN_QUADS]; /* Each lane has a byte. */
} own_part;

INLINE int4 has_flag(uint flags, uint flag)
{
    return ((uint4)flags & (uint4)(flag, flag << 8, flag << 16, flag << 24)) != 0;
}

INLINE int4 keys_of(float4 values, int4 wanted, uint n)
{
    int4 positions = (int4)(0, 1, 2, 3) + (int)(4 * own_quad(n));
    return select((int4)NO_KEY, KEY_OF(as_int4(values), positions), wanted);
}

/* Gives the value at one of this work-item's positions, without an index that would put the array in memory. */
INLINE float value_at(const float4 *values, uint position)
{
    float4 four = values[0];
#pragma unroll
    for (uint n = 1; n < OWN_QUADS; n++)
        four = select(four, values[n], (int4)(position / 4 == own_quad(n) ? -1 : 0));
    float even = position & 2 ? four.z : four.x;
    float odd = position & 2 ? four.w : four.y;
    return position & 1 ? odd : even;
}

INLINE void load_row(float4 *part, const global float *row, uint size)
{
#pragma unroll
    for (uint n = 0; n < OWN_QUADS; n++)
        part[n] = 4 * own_quad(n) < size ? ((const global float4 *)row)[own_quad(n)] : 0.0f;
}

INLINE void offer_up(local exchange *shared, local step_keys *keys, const own_part *own, uint shift)
{
    int best = NO_KEY;
#pragma unroll
    for (uint n = 0; n < OWN_QUADS; n++)
        best = max(best, greatest_lane(keys_of(own->gradients[n], has_flag(own->flags[n], SVM_I_UP << shift), n)));
    shared->ups[get_local_id(0)] =
        (float2)(value_at(own->gradients, POSITION_OF(best)), value_at(own->diagonal, POSITION_OF(best)));
    offer_key(&keys->up, best);
}

/* Offers the partner that gains most by the second-order rule, and the bits of the widest violation. `up` has the
 * gradient and the diagonal value of the first variable, and `row` this work-item's part of its row. */
INLINE void offer_partner(local exchange *shared, local step_keys *keys, const own_part *own, uint shift, float2 up,
                          const float4 *row)
{
    int best = NO_KEY;
    int widest = NO_KEY;
    float4 steps[OWN_QUADS];
#pragma unroll
    for (uint n = 0; n < OWN_QUADS; n++) {
        float4 violations = up.x - own->gradients[n];
        int4 wanted = has_flag(own->flags[n], SVM_I_LOW << shift) & (violations > 0.0f);
        steps[n] = violations / fmax(up.y + own->diagonal[n] - 2 * row[n], (float4)least_curvature(up.y));
        best = max(best, greatest_lane(keys_of(violations * steps[n], wanted, n)));
        widest = max(widest, greatest_lane(select((int4)NO_KEY, as_int4(violations), wanted)));
    }
    if (best != NO_KEY) {
        wide step = wide_from(fmin(value_at(steps, POSITION_OF(best)), FLT_MAX));
        wide room = room_at(shared, POSITION_OF(best)).down;
        shared->steps[get_local_id(0)] = wide_less(step, room) ? step : room;
    }
    offer_key(&keys->low, best);
    offer_key(&keys->violation, widest);
}

/* Adds a step to the beta at a position, if this work-item owns it. */
INLINE void move_own(local exchange *shared, own_part *own, uint shift, uint position, wide step)
{
    if (owner_of(position) != get_local_id(0))
        return;
    headroom room = {wide_subtract(room_at(shared, position).up, step), wide_add(room_at(shared, position).down, step)};
    room_at(shared, position).up = room.up;
    room_at(shared, position).down = room.down;
    uint byte = position % 4 * 8;
    uint flags = flags_of(room) << shift << byte;
#pragma unroll
    for (uint n = 0; n < OWN_QUADS; n++)
        own->flags[n] = position / 4 == own_quad(n) ? (own->flags[n] & ~(0xffu << byte)) | flags : own->flags[n];
}

/* A step is a chain of latencies: two barriers, and the loads of two rows. Separate sides alternate, and the working
 * set is solved once neither has a step to make. */
INLINE uint run_smo(local exchange *shared, own_part *own, const global float *tile, uint size, float tolerance,
                    svm_solver_config config)
{
    clear_keys(&shared->keys[0]);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint steps = 0;
    for (uint idle = size > 0 ? 0 : 2, turn = 0; idle <= config.separate_sides && steps < config.max_steps; turn ^= 1) {
        uint shift = (turn & config.separate_sides) * SECOND_SIDE_SHIFT;
        local step_keys *keys = &shared->keys[turn];
        offer_up(shared, keys, own, shift);
        barrier(CLK_LOCAL_MEM_FENCE);

        int key = greatest_key(&keys->up);
        uint i = POSITION_OF(key);
        float4 row_i[OWN_QUADS];
        load_row(row_i, tile + i * config.working_set_size, key == NO_KEY ? 0 : size);
        clear_keys(&shared->keys[turn ^ 1]);
        if (owner_of(i) == get_local_id(0))
            shared->up_room = room_at(shared, i).up;
        offer_partner(shared, keys, own, shift, key == NO_KEY ? (float2)(-INFINITY, 0.0f) : shared->ups[owner_of(i)],
                      row_i);
        barrier(CLK_LOCAL_MEM_FENCE);

        key = greatest_key(&keys->low);
        bool going = key != NO_KEY && as_float(greatest_key(&keys->violation)) >= tolerance;
        if (going) {
            uint j = POSITION_OF(key);
            float4 row_j[OWN_QUADS];
            load_row(row_j, tile + j * config.working_set_size, size);
            wide step = shared->steps[owner_of(j)];
            wide room = shared->up_room;
            step = wide_less(step, room) ? step : room;
            move_own(shared, own, shift, i, step);
            move_own(shared, own, shift, j, -step);
#pragma unroll
            for (uint n = 0; n < OWN_QUADS; n++)
                own->gradients[n] -= wide_to_float(step) * (row_i[n] - row_j[n]);
        }
        steps += going;
        idle = going ? 0 : idle + 1;
    }
    return steps;
}

/* What a work-group reads of its problem's arrays. */
typedef struct subproblem {
    const global svm_problem *state;
    global uint *working_set;
    uint size;
    global svm_variable *variables;
    global uchar *flags;
} subproblem;

#define SOLVER_ARGUMENTS problems, variables, flags, sums, working_sets, config

INLINE subproblem subproblem_of(uint number, SOLVER_PARAMETERS)
{
    const global svm_problem *state = &problems[number];
    subproblem sub = {state, working_sets + number * config.working_set_size, state->size, variables + state->first,
                      flags + state->first};
    return sub;
}

INLINE uint variable_at(const subproblem *sub, uint position)
{
    return position < sub->size ? sub->working_set[position] : SVM_NONE;
}

/* A quad is filled from its end by a rolled loop, which keeps the code short. */
INLINE void load_part(local exchange *shared, own_part *own, const subproblem *sub, const global wide *sums,
                      const global float *tile, svm_solver_config config)
{
    const svm_problem problem = *sub->state;
#pragma unroll
    for (uint n = 0; n < OWN_QUADS; n++) {
        float4 gradients = 0.0f;
        float4 diagonal = 0.0f;
        uint flags = 0;
#pragma nounroll
        for (uint lane = 0; lane < 4; lane++) {
            uint position = 4 * own_quad(n) + lane;
            uint variable = variable_at(sub, position);
            bool hole = variable == SVM_NONE;
            bool negative = is_negative(&problem, variable);
            headroom room = {wide_from(0.0f), wide_from(0.0f)};
            if (!hole)
                room = room_of(sub->variables[variable], negative);
            room_at(shared, position).up = room.up;
            room_at(shared, position).down = room.down;
            float gradient = hole ? 0.0f : gradient_of(&problem, variable, sums);
            float value = hole ? 0.0f : tile[position * config.working_set_size + position];
            gradients = (float4)(gradients.y, gradients.z, gradients.w, gradient);
            diagonal = (float4)(diagonal.y, diagonal.z, diagonal.w, value);
            flags |= flags_of(room) << (negative ? config.separate_sides * SECOND_SIDE_SHIFT : 0) << 8 * lane;
        }
        own->gradients[n] = gradients;
        own->diagonal[n] = diagonal;
        own->flags[n] = flags;
    }
}

/* Leaves the solution in the headrooms, and gives the number of steps. */
INLINE uint solve_working_set(local exchange *shared, const global float *tiles, uint number, SOLVER_PARAMETERS)
{
    const subproblem sub = subproblem_of(number, SOLVER_ARGUMENTS);
    const global float *tile = tiles + (size_t)number * config.working_set_size * config.working_set_size;
    own_part own;
    load_part(shared, &own, &sub, sums, tile, config);
    const svm_problem problem = *sub.state;
    config.max_steps = min(config.max_steps, steps_left(&problem));
    return run_smo(shared, &own, tile, sub.size, round_tolerance(&problem, config), config);
}

/* Stores the variables that have moved, and lists their terms and their points. The order is fixed, since it is the one
 * in which the terms are summed. The last work-item gets their number. */
INLINE uint commit_moves(local exchange *shared, const subproblem *sub, global svm_term *terms, global uint *points)
{
    const svm_problem problem = *sub->state;
    uint moved = 0;
#pragma nounroll
    for (uint n = 0; n < 4 * OWN_QUADS; n++) {
        uint variable = variable_at(sub, own_position(n));
        if (variable != SVM_NONE &&
            has_moved(sub->variables[variable], is_negative(&problem, variable), room_at(shared, own_position(n))))
            moved |= 1u << n;
    }
    shared->term_counts[get_local_id(0)] = popcount(moved);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint count = 0;
    for (uint item = 0; sub->size > 0 && item < get_local_id(0); item++)
        count += shared->term_counts[item];
    for (uint n = 0; moved >> n; n++) {
        if (moved >> n & 1) {
            svm_term term = commit(&problem, sub->working_set[own_position(n)], sub->variables, sub->flags,
                                   room_at(shared, own_position(n)));
            points[count] = term.row;
            terms[count++] = term;
        }
    }
    return count;
}

INLINE bool is_free(uint variable, const global uchar *flags)
{
    return variable != SVM_NONE && (flags[variable] & SVM_FREE) == SVM_FREE;
}

/* Each position of the working set's first half keeps its variable, or takes the one opposite in the newer half, which
 * the next round refills. The newer one wins, unless only the older is free. */
INLINE void keep_half(global uint *working_set, global uchar *flags, uint half_size)
{
    for (uint i = get_local_id(0); i < half_size; i += GROUP) {
        uint older = working_set[i];
        uint newer = working_set[half_size + i];
        bool keep_older = newer == SVM_NONE || (is_free(older, flags) && !is_free(newer, flags));
        uint dropped = keep_older ? newer : older;
        working_set[i] = keep_older ? older : newer;
        if (dropped != SVM_NONE)
            flags[dropped] &= ~SVM_IN_WORKING_SET;
    }
}

/* A work-group owns a problem. One that has ended runs the same barriers with nothing to do. Afterwards the working
 * points are only those that have moved. */
GROUP_KERNEL void svm_solve(global svm_list *lists, global svm_term *terms, const global float *tiles,
                            SOLVER_PARAMETERS, global uint *working_points, global uint *working_counts,
                            uint first_group)
{
    local exchange shared;
    uint number = group_from(first_group);
    uint steps = solve_working_set(&shared, tiles, number, SOLVER_ARGUMENTS);
    /* The steps are fewer than 2^31. A compiler cannot know that, and so holds nothing for this part in registers while
     * they run. */
    number += steps >> 31;
    const subproblem sub = subproblem_of(number, SOLVER_ARGUMENTS);
    uint first_position = number * config.working_set_size;
    uint term_count = commit_moves(&shared, &sub, terms + first_position, working_points + first_position);
    bool keeps_all = is_whole(sub.state, config);
    barrier(CLK_GLOBAL_MEM_FENCE);
    keep_half(sub.working_set, sub.flags, keeps_all ? 0 : sub.size / 2);
    if (get_local_id(0) == GROUP - 1) {
        lists[number].first = first_position;
        lists[number].count = working_counts[number] = term_count;
        end_round(&problems[number], steps, term_count);
    }
}
