/* A working set while it is solved. A row of its tile is made when a step first needs it: out of the cache, or without
 * one from the members' strips. Members that are far from moving are set aside, which makes every step shorter. */

/* A processor takes a load to depend on a store that is a multiple of 4096 bytes away. */
#define STAGGERED (MAX_SET + 80)
#define MARGIN 0.25f /* of the gap: a member this near to violating is not set aside */

typedef struct __attribute__((aligned(64))) subproblem {
    /* For each place. The members that are not set aside have these, in their order. */
    float diagonal[STAGGERED];
    int can_rise[2][STAGGERED]; /* for each part: all bits, or none */
    int can_fall[2][STAGGERED];
    float slopes[STAGGERED];
    uint points[MAX_SET];
    global float *rows[MAX_SET]; /* of the tile, or null */
    ushort members[MAX_SET];
    uint size;
    uint padded_size;    /* to a vector; the places that this adds have no room */
    uint first_negative; /* place */
    uint row_count;
    global float *next_row;

    /* For each member. */
    uint variables[MAX_SET + 1];
    room rooms[MAX_SET];
    uint member_count;

    bool separate;
    bool laid_out;
    const workbench *bench;
    const global svm_point *all_points;
    const global float *pool; /* null without a cache */
    sides lines;
} subproblem;

/* Packs the strips of the places, or clears them. */
OUT_OF_LINE void lay_out(subproblem *sub, bool wanted)
{
    global float *strip = sub->bench->strips;
    bool has_work = wanted != sub->laid_out && (wanted || needs_clearing(sub->bench->function));
    for (uint j = 0; has_work && j < sub->size; j += STRIP, strip += strip_floats(sub->bench->function)) {
        columns from;
        take_columns(&from, sub->all_points, sub->points, j, sub->size - j);
        if (wanted)
            pack_strip(strip, &from, sub->bench);
        else
            clear_strip(strip, &from, sub->bench);
    }
    sub->laid_out = wanted;
}

OUT_OF_LINE void gather(global float *to, const global float *from, const uint *indices, size_t first, size_t end)
{
    _Pragma("clang loop unroll_count(4) vectorize(disable)") for (size_t j = first; j < end; j++) to[j] =
        from[indices[j]];
}

OUT_OF_LINE const global float *make_row(subproblem *sub, uint place)
{
    global float *row = sub->next_row;
    uint point = sub->points[place];
    sub->next_row += (sub->size + STRIP - 1) / STRIP * STRIP;
    sub->row_count++;
    if (sub->pool) {
        storev((floatv)0.0f, row + sub->padded_size - VEC);
        gather(row, sub->pool + line_origin(&sub->lines, 0, point), sub->points, 0, sub->first_negative);
        gather(row, sub->pool + line_origin(&sub->lines, 1, point), sub->points, sub->first_negative, sub->size);
    } else {
        const global float *strip = sub->bench->strips;
        lay_out(sub, true);
        for (uint j = 0; j < sub->size; j += STRIP, strip += strip_floats(sub->bench->function))
            evaluate_strip(row + j, &sub->all_points[point], strip, sub->bench);
    }
    return sub->rows[place] = row;
}

INLINE const global float *row_at(subproblem *sub, uint place)
{
    return sub->rows[place] ? sub->rows[place] : make_row(sub, place);
}

INLINE void find_diagonal(subproblem *sub)
{
    bool ones = sub->bench->function.kind == SVM_RBF;
    global float *own = sub->next_row;
    SHORT_LOOP
    for (uint i = 0; !ones && i < sub->padded_size; i++) {
        uint place = min(i, sub->size - 1);
        uint point = sub->points[place];
        own[i] = sub->pool ? sub->pool[line_origin(&sub->lines, place >= sub->first_negative, point) + point]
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
    sub->rooms[sub->members[place]] = space;
    sub->can_rise[part][place] = wide_is_zero(space.up) ? 0 : -1;
    sub->can_fall[part][place] = wide_is_zero(space.down) ? 0 : -1;
}

OUT_OF_LINE void set_size(subproblem *sub, uint size)
{
    sub->size = size;
    sub->padded_size = (size + VEC - 1) / VEC * VEC;
    SHORT_LOOP
    for (uint i = size; i < sub->padded_size; i++) {
        sub->can_rise[0][i] = sub->can_rise[1][i] = sub->can_fall[0][i] = sub->can_fall[1][i] = 0;
        sub->slopes[i] = 0;
    }
}

/* In ascending order, so that lines are read from front to back, and lists can be merged. */
INLINE void list_members(subproblem *sub, const global uchar *flags, uint count)
{
    uint listed = 0;
    SHORT_LOOP
    for (uint first = 0; first < count; first += 8) {
        if (!(unaligned(const global, ulong, flags + first) & SVM_IN_SET * 0x0101010101010101ul))
            continue;
        SHORT_LOOP
        for (uint variable = first; variable < min(first + 8, count); variable++) {
            sub->variables[listed] = variable;
            listed += (flags[variable] & SVM_IN_SET) != 0;
        }
    }
    sub->member_count = listed;
}

INLINE void load_members(subproblem *sub, const svm_problem *problem, const global svm_variable *variables,
                         const global uchar *flags, const global wide *sums)
{
    list_members(sub, flags, variable_count(problem));
    set_size(sub, sub->member_count);
    sub->first_negative = sub->row_count = 0;
    SHORT_LOOP
    for (uint i = 0; i < sub->size; i++) {
        uint variable = sub->variables[i];
        bool negative = is_negative(problem, variable);
        uint part = sub->separate && negative;
        sub->first_negative += !negative;
        sub->members[i] = i;
        sub->points[i] = point_of(problem, variable);
        sub->slopes[i] = slope_of(problem, variable, sums);
        sub->rows[i] = 0;
        sub->can_rise[!part][i] = sub->can_fall[!part][i] = 0;
        set_room(sub, part, i, room_of(variables[variable], negative));
    }
    find_diagonal(sub);
}

/* The slopes, of those that can rise and of those that can fall, beyond which a member is not likely to move. */
INLINE float2 reach_of(const subproblem *sub, uint part)
{
    floatv highest = -INFINITY;
    floatv lowest = INFINITY;
    SHORT_LOOP
    for (size_t at = 0; at < sub->padded_size; at += VEC) {
        floatv slopes = loadv(sub->slopes + at);
        highest = loadv(sub->can_rise[part] + at) ? larger(slopes, highest) : highest;
        lowest = loadv(sub->can_fall[part] + at) ? smaller(slopes, lowest) : lowest;
    }
    float2 ends = (float2)(fold(smaller, lowest), fold(larger, highest));
    return ends + (float2)(-MARGIN, MARGIN) * fmax(ends.y - ends.x, 0.0f);
}

/* Lists the places that are within reach, and gives how many. */
INLINE uint list_within_reach(uint *kept, const subproblem *sub)
{
    uint count = 0;
    for (uint part = 0; part <= sub->separate; part++) {
        float2 reach = reach_of(sub, part);
        uint end = part == sub->separate ? sub->size : sub->first_negative;
        SHORT_LOOP
        for (uint i = part ? sub->first_negative : 0; i < end; i++) {
            kept[count] = i;
            count += (sub->can_rise[part][i] != 0 & sub->slopes[i] >= reach.x) |
                     (sub->can_fall[part][i] != 0 & sub->slopes[i] <= reach.y);
        }
    }
    return count;
}

/* One that is set aside wrongly is found by the next round, as any other violator is. */
OUT_OF_LINE void set_aside(subproblem *sub)
{
    uint kept[MAX_SET];
    uint count = list_within_reach(kept, sub);
    if (count == 0 || 3 * count > 2 * sub->size || count + VEC > sub->padded_size)
        return;
    lay_out(sub, false);
    uint first_negative = 0;
    sub->row_count = 0;
    SHORT_LOOP
    for (uint i = 0; i < count; i++) {
        uint from = kept[i];
        first_negative += from < sub->first_negative;
        for (uint part = 0; part < 2; part++) {
            sub->can_rise[part][i] = sub->can_rise[part][from];
            sub->can_fall[part][i] = sub->can_fall[part][from];
        }
        sub->diagonal[i] = sub->diagonal[from];
        sub->slopes[i] = sub->slopes[from];
        sub->points[i] = sub->points[from];
        sub->members[i] = sub->members[from];
        sub->rows[i] = sub->rows[from];
        if (sub->rows[i]) {
            gather(sub->rows[i], sub->rows[i], kept, 0, count);
            sub->row_count++;
        }
    }
    sub->first_negative = first_negative;
    set_size(sub, count);
}
