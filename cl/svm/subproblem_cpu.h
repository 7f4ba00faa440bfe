/* A working set while the cpu family solves it. Its tile is the kernel matrix of the working set with itself. A row
 * of the tile is made when a step first needs it, from the kernel cache or else from strips of the working set.
 * Shrinking sets aside the variables that are far from moving, which makes every step shorter. */
#pragma once

#include "svm/cache.h"
#include "svm/smo.h"
#include "svm/strip_cpu.h"

/* The arrays are staggered because a processor takes a load to depend on a store that is a multiple of 4096 bytes
 * away. */
#define STAGGERED (MAX_WORKING_SET + 80)
#define MARGIN 0.25f /* Shrinking keeps a variable that is within this share of the gap of violating. */

typedef struct __attribute__((aligned(64))) subproblem {
    /* These arrays are indexed by position. The variables that shrinking has kept have the positions, in their
     * order. */
    float diagonal[STAGGERED];
    int in_up[2][STAGGERED]; /* For each constraint, these masks have all bits or none. */
    int in_low[2][STAGGERED];
    float gradients[STAGGERED];
    uint points[MAX_WORKING_SET];
    global float *rows[MAX_WORKING_SET]; /* A row of the tile is null until it is made. */
    ushort working_index[MAX_WORKING_SET];
    uint size;
    uint padded_size;    /* The size rounded up to a vector. The added positions are in neither I_up nor I_low. */
    uint first_negative; /* The first position of the second side. */
    uint row_count;
    global float *next_row;

    /* These two arrays cover the whole working set, and `working_index` leads from a position into them. */
    uint variables[MAX_WORKING_SET + 1];
    headroom rooms[MAX_WORKING_SET];
    uint working_count;

    bool separate_sides;
    bool laid_out;
    const core_scratch *scratch;
    const global svm_point *all_points;
    const global float *pool; /* This is null without a kernel cache. */
    sides cached_rows;
} subproblem;

/* Packs the points at all positions into strips, or clears those strips. */
OUT_OF_LINE void lay_out(subproblem *sub, bool wanted)
{
    global float *strip = sub->scratch->strips;
    bool has_work = wanted != sub->laid_out && (wanted || needs_clearing(sub->scratch->function));
    for (uint j = 0; has_work && j < sub->size; j += STRIP, strip += strip_floats(sub->scratch->function)) {
        columns from;
        take_columns(&from, sub->all_points, sub->points, j, sub->size - j);
        if (wanted)
            pack_strip(strip, &from, sub->scratch);
        else
            clear_strip(strip, &from, sub->scratch);
    }
    sub->laid_out = wanted;
}

OUT_OF_LINE void gather(global float *to, const global float *from, const uint *indices, size_t first, size_t end)
{
    _Pragma("clang loop unroll_count(4) vectorize(disable)") for (size_t j = first; j < end; j++) to[j] =
        from[indices[j]];
}

OUT_OF_LINE const global float *make_row(subproblem *sub, uint position)
{
    global float *row = sub->next_row;
    uint point = sub->points[position];
    sub->next_row += (sub->size + STRIP - 1) / STRIP * STRIP;
    sub->row_count++;
    if (sub->pool) {
        storev((floatv)0.0f, row + sub->padded_size - VEC);
        gather(row, sub->pool + row_origin(&sub->cached_rows, 0, point), sub->points, 0, sub->first_negative);
        gather(row, sub->pool + row_origin(&sub->cached_rows, 1, point), sub->points, sub->first_negative, sub->size);
    } else {
        const global float *strip = sub->scratch->strips;
        lay_out(sub, true);
        for (uint j = 0; j < sub->size; j += STRIP, strip += strip_floats(sub->scratch->function))
            evaluate_strip(row + j, &sub->all_points[point], strip, sub->scratch);
    }
    return sub->rows[position] = row;
}

INLINE const global float *row_at(subproblem *sub, uint position)
{
    return sub->rows[position] ? sub->rows[position] : make_row(sub, position);
}

INLINE void find_diagonal(subproblem *sub)
{
    bool ones = sub->scratch->function.kind == SVM_RBF;
    global float *own = sub->next_row;
    SHORT_LOOP
    for (uint i = 0; !ones && i < sub->padded_size; i++) {
        uint position = min(i, sub->size - 1);
        uint point = sub->points[position];
        own[i] = sub->pool ? sub->pool[row_origin(&sub->cached_rows, position >= sub->first_negative, point) + point]
                           : sub->all_points[point].norm;
    }
    if (!ones && !sub->pool)
        apply_kernel(own, sub->padded_size, 0, own, sub->scratch);
    SHORT_LOOP
    for (uint i = 0; i < sub->padded_size; i++)
        sub->diagonal[i] = ones ? 1.0f : own[i];
}

INLINE void set_room(subproblem *sub, uint constraint, uint position, headroom room)
{
    sub->rooms[sub->working_index[position]] = room;
    sub->in_up[constraint][position] = wide_is_zero(room.up) ? 0 : -1;
    sub->in_low[constraint][position] = wide_is_zero(room.down) ? 0 : -1;
}

OUT_OF_LINE void resize(subproblem *sub, uint size)
{
    sub->size = size;
    sub->padded_size = (size + VEC - 1) / VEC * VEC;
    SHORT_LOOP
    for (uint i = size; i < sub->padded_size; i++) {
        sub->in_up[0][i] = sub->in_up[1][i] = sub->in_low[0][i] = sub->in_low[1][i] = 0;
        sub->gradients[i] = 0;
    }
}

/* Lists the variables in ascending order, so that kernel rows are read from front to back, and lists can be merged. */
INLINE void list_working_set(subproblem *sub, const global uchar *flags, uint count)
{
    uint listed = 0;
    SHORT_LOOP
    for (uint first = 0; first < count; first += 8) {
        if (!(unaligned(const global, ulong, flags + first) & SVM_IN_WORKING_SET * 0x0101010101010101ul))
            continue;
        SHORT_LOOP
        for (uint variable = first; variable < min(first + 8, count); variable++) {
            sub->variables[listed] = variable;
            listed += (flags[variable] & SVM_IN_WORKING_SET) != 0;
        }
    }
    sub->working_count = listed;
}

INLINE void load_working_set(subproblem *sub, const svm_problem *problem, const global svm_variable *variables,
                             const global uchar *flags, const global wide *sums)
{
    list_working_set(sub, flags, variable_count(problem));
    resize(sub, sub->working_count);
    sub->first_negative = sub->row_count = 0;
    SHORT_LOOP
    for (uint i = 0; i < sub->size; i++) {
        uint variable = sub->variables[i];
        bool negative = is_negative(problem, variable);
        uint constraint = sub->separate_sides && negative;
        sub->first_negative += !negative;
        sub->working_index[i] = i;
        sub->points[i] = point_of(problem, variable);
        sub->gradients[i] = gradient_of(problem, variable, sums);
        sub->rows[i] = 0;
        sub->in_up[!constraint][i] = sub->in_low[!constraint][i] = 0;
        set_room(sub, constraint, i, room_of(variables[variable], negative));
    }
    find_diagonal(sub);
}

/* Gives the gradient below which a variable of I_up is not likely to move, and that above which one of I_low is not. */
INLINE float2 active_range(const subproblem *sub, uint constraint)
{
    floatv highest = -INFINITY;
    floatv lowest = INFINITY;
    SHORT_LOOP
    for (size_t at = 0; at < sub->padded_size; at += VEC) {
        floatv gradients = loadv(sub->gradients + at);
        highest = loadv(sub->in_up[constraint] + at) ? larger(gradients, highest) : highest;
        lowest = loadv(sub->in_low[constraint] + at) ? smaller(gradients, lowest) : lowest;
    }
    float2 ends = (float2)(fold(smaller, lowest), fold(larger, highest));
    return ends + (float2)(-MARGIN, MARGIN) * fmax(ends.y - ends.x, 0.0f);
}

/* Lists the positions whose variables may still move, and gives how many there are. */
INLINE uint list_active(uint *kept, const subproblem *sub)
{
    uint count = 0;
    for (uint constraint = 0; constraint <= sub->separate_sides; constraint++) {
        float2 range = active_range(sub, constraint);
        uint end = constraint == sub->separate_sides ? sub->size : sub->first_negative;
        SHORT_LOOP
        for (uint i = constraint ? sub->first_negative : 0; i < end; i++) {
            kept[count] = i;
            count += (sub->in_up[constraint][i] != 0 & sub->gradients[i] >= range.x) |
                     (sub->in_low[constraint][i] != 0 & sub->gradients[i] <= range.y);
        }
    }
    return count;
}

/* A variable that is set aside wrongly is found by the next round, as any other violator is. */
OUT_OF_LINE void shrink(subproblem *sub)
{
    uint kept[MAX_WORKING_SET];
    uint count = list_active(kept, sub);
    if (count == 0 || 3 * count > 2 * sub->size || count + VEC > sub->padded_size)
        return;
    lay_out(sub, false);
    uint first_negative = 0;
    sub->row_count = 0;
    SHORT_LOOP
    for (uint i = 0; i < count; i++) {
        uint from = kept[i];
        first_negative += from < sub->first_negative;
        for (uint constraint = 0; constraint < 2; constraint++) {
            sub->in_up[constraint][i] = sub->in_up[constraint][from];
            sub->in_low[constraint][i] = sub->in_low[constraint][from];
        }
        sub->diagonal[i] = sub->diagonal[from];
        sub->gradients[i] = sub->gradients[from];
        sub->points[i] = sub->points[from];
        sub->working_index[i] = sub->working_index[from];
        sub->rows[i] = sub->rows[from];
        if (sub->rows[i]) {
            gather(sub->rows[i], sub->rows[i], kept, 0, count);
            sub->row_count++;
        }
    }
    sub->first_negative = first_negative;
    resize(sub, count);
}
