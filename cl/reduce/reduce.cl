/* Reductions. The lanes of a vector run either along the elements of one output or across neighbouring outputs, as the
 * input's layout suits. In the cpu family an item owns whole tasks, with long vectors. In the gpu family neighbouring
 * items own neighbouring quads. The host defines SUM or INDEXED, or neither for max and min. */
#include "common/base.h"
#include "common/element.h"
#include "common/fold.h"
#include "common/walk.h"
#include "reduce/layout.h"

#define many(type) PASTE(type, WIDTH)
#define terms many(term)
#define totals many(total)
#define EACH_4(f, i) f(i), f(i + 1), f(i + 2), f(i + 3)

#ifdef VEC
#include "common/vector.h"
#define WIDTH REDUCE_CPU_WIDTH
#define BLOCK_VECTORS (REDUCE_CPU_COLUMNS / WIDTH)
#define EACH_LANE(f) EACH_4(f, 0), EACH_4(f, 4), EACH_4(f, 8), EACH_4(f, 12)
#define FOLD_QUADS(op, quads) op(op(quads[0], quads[2]), op(quads[1], quads[3]))
#define load_whole(pointer) unaligned(const global, many(element), pointer)
#else
#define WIDTH REDUCE_GPU_WIDTH
#define BLOCK_VECTORS 1
#define EACH_LANE(f) EACH_4(f, 0)
#define FOLD_QUADS(op, quads) quads[0]
#define load_whole(pointer) (*(const global many(element) *)(pointer))
#define fetch_ahead(pointer)
#endif

/* Defines fold_vector, which combines a vector's lanes pairwise. Oclgrind misreads the halves of a long vector. */
#define DEFINE_FOLD(op)                                     \
    INLINE total fold_vector(totals all)                    \
    {                                                       \
        union {                                             \
            totals all;                                     \
            PASTE(total, 4) quads[WIDTH / 4];               \
        } parts = {all};                                    \
        PASTE(total, 4) quad = FOLD_QUADS(op, parts.quads); \
        return FOLD_4(op, quad);                            \
    }

#ifdef SUM
#include "reduce/sum.h"
#else
#include "reduce/extreme.h"
#endif

#ifdef INDEXED
#define EXTRA_AT(position) (position)
#else
#define EXTRA_AT(position) (totals)0
#endif

#define ITSELF(i) i
#define LANE_NUMBERS (many(int))(EACH_LANE(ITSELF))
#define AHEAD (2048 / ELEMENT_BYTES) /* far enough to cover the latency of memory */

#ifdef VEC
#define FIRST_TASK(plan) ((uint)get_global_id(0) * (plan).tasks_per_item)
#define TASKS_PER_ITEM(plan) min((plan).tasks_per_item, (plan).tasks - FIRST_TASK(plan))
#define LANE_COUNT(plan) 1u
#define merge_lanes(cells, mine, count) (mine)
#else
#include "common/reduce.h"
#define FIRST_TASK(plan) \
    ((uint)get_group_id(0) * (GROUP >> (plan).lanes_log2) + ((uint)get_local_id(0) >> (plan).lanes_log2))
#define TASKS_PER_ITEM(plan) 1u
#define LANE_COUNT(plan) (1u << (plan).lanes_log2)
DEFINE_REDUCE(merge_lanes, partial, merge)
#endif

/* Lanes past `count` add nothing: they are zero, or repeat the last. */
INLINE terms load(const global element *in, long stride, uint count, bool wide, const reduce_job *job)
{
#define STRIDED(i) in[(i)*stride]
#define GATHERED(i) some[i]
    many(element) elements;
    if (count >= WIDTH) {
        elements = wide ? load_whole(in) : (many(element))(EACH_LANE(STRIDED));
    } else {
        element some[WIDTH];
        element padding = PADDING(in[(count - 1) * stride]);
        SHORT_LOOP
        for (uint i = 0; i < WIDTH; i++)
            some[i] = i < count ? in[i * stride] : padding;
        elements = (many(element))(EACH_LANE(GATHERED));
    }
    return terms_of(elements, job);
}

INLINE void start_lanes(lanes *state, uint first_position)
{
    state->value = NOTHING;
    state->extra = EXTRA_AT(first_position);
}

INLINE void write_result(global result *out, partial all, const reduce_job *job)
{
    *out = results_of((totals)all.value, (many(long))all.extra, job).s0;
}

/* Four vectors, `spacing` elements and `step` positions apart, of `count` lanes each. Whichever way they are loaded,
 * they are added in the same order. */
INLINE void take_vectors(lanes *state, const global element *in, long stride, long spacing, uint count, bool wide,
                         many(int) positions, uint step, const reduce_job *job)
{
    terms whole[4];
    if (wide && count >= WIDTH) {
#pragma unroll
        for (uint j = 0; j < 4; j++)
            whole[j] = terms_of(load_whole(in + j * spacing), job);
        take_four(state, whole[0], whole[1], whole[2], whole[3], positions, step, job);
    } else {
        terms gathered[4];
        SHORT_LOOP
        for (uint j = 0; j < 4; j++)
            gathered[j] = load(in + j * spacing, stride, count, false, job);
        take_four(state, gathered[0], gathered[1], gathered[2], gathered[3], positions, step, job);
    }
}

#ifdef VEC
/* The last vector overlaps the one before, which costs far less than gathering what is left. */
INLINE void take_rest(lanes *state, const global element *in, uint position, uint i, uint count, const reduce_job *job)
{
    SHORT_LOOP
    for (; i < count; i += WIDTH) {
        uint from = min(i, count - WIDTH);
        take(state, terms_of(unless_repeated(load_whole(in + from), LANE_NUMBERS < (int)(i - from)), job),
             (int)(position + from) + LANE_NUMBERS, job);
    }
}

/* Whole outputs of one to four vectors each, for which the general loops would be most of the work. */
INLINE void reduce_short_rows(global result *out, const global element *in, const kn_walk *kept, uint rows, uint length,
                              const reduce_job *job)
{
    SHORT_LOOP
    for (; rows > 0; rows--, in += kept->stride[0].of[REDUCE_IN], out += kept->stride[0].of[REDUCE_OUT]) {
        fetch_ahead(in + AHEAD);
        lanes state = {PASTE(convert_, totals)(terms_of(load_whole(in), job)),
                       EXTRA_AT(PASTE(convert_, totals)(LANE_NUMBERS))};
        take_rest(&state, in, 0, WIDTH, length, job);
        write_result(out, fold_lanes(&state, 0, job), job);
    }
}
#endif

INLINE void take_run(lanes *state, const global element *in, long stride, uint position, uint count, uint lane,
                     uint lane_count, bool wide, const reduce_job *job)
{
    uint step = lane_count * WIDTH;
    uint i = lane * WIDTH;
    for (; i + 3 * step + WIDTH <= count; i += 4 * step) {
#pragma unroll
        for (uint line = 0; line < 4 * WIDTH; line += 64 / ELEMENT_BYTES)
            fetch_ahead(in + i * stride + AHEAD + line);
        take_vectors(state, in + i * stride, stride, step * stride, WIDTH, wide, (int)(position + i) + LANE_NUMBERS,
                     step, job);
    }
#ifdef VEC
    if (wide && count >= WIDTH) {
        take_rest(state, in, position, i, count, job);
        return;
    }
#endif
    for (; i < count; i += step)
        take(state, load(in + i * stride, stride, count - i, wide, job),
             (int)position + min((int)i + LANE_NUMBERS, (many(int))(count - 1)), job);
}

/* A task is one part of one output. */
GROUP_KERNEL void reduce_along(global result *out, const global element *in, global partial *partials, kn_walk kept,
                               kn_walk folded, reduce_job job, reduce_plan plan)
{
    local partial cells[GROUP];
    uint lane = get_local_id(0) & (LANE_COUNT(plan) - 1);
    for (uint nth = 0; nth < TASKS_PER_ITEM(plan); nth++) {
        bool idle = FIRST_TASK(plan) + nth >= plan.tasks;
        uint task = idle ? 0 : FIRST_TASK(plan) + nth;
        uint part = plan.first_part + task / kept.count;
        uint output = task % kept.count;
        place start = locate(&kept, output);
#ifdef VEC
        if (plan.wide && folded.rank == 1 && plan.parts == 1 && folded.count >= WIDTH && folded.count <= 4 * WIDTH) {
            uint rows = min(start.run, TASKS_PER_ITEM(plan) - nth);
            reduce_short_rows(out + start.offset[REDUCE_OUT], in + (start.offset[REDUCE_IN] + folded.offset[REDUCE_IN]),
                              &kept, rows, folded.count, &job);
            nth += rows - 1;
            continue;
        }
#endif
        fetch_ahead(in + start.offset[REDUCE_IN] + AHEAD);
        uint position = part * plan.part_length;
        uint end = idle ? 0 : min(position + plan.part_length, folded.count);
        lanes state;
        start_lanes(&state, position);
        while (position < end) {
            place at = locate(&folded, position);
            uint count = min(at.run, end - position);
            take_run(&state, in + (start.offset[REDUCE_IN] + at.offset[REDUCE_IN]), folded.stride[0].of[REDUCE_IN],
                     position, count, lane, LANE_COUNT(plan), plan.wide, &job);
            position += count;
        }
        partial all = merge_lanes(cells, fold_lanes(&state, plan.first_index, &job), LANE_COUNT(plan));
        if (lane == 0 && !idle && plan.parts == 1)
            write_result(out + start.offset[REDUCE_OUT], all, &job);
        else if (lane == 0 && !idle)
            partials[plan.first_slot + (ulong)part * kept.count + output] = all;
    }
}

/* `rows` elements, `down` apart, of each of `columns` outputs. */
INLINE void take_rows(lanes *states, const global element *in, long across, long down, uint position, uint rows,
                      uint columns, bool wide, const reduce_job *job)
{
    uint row = 0;
    for (; row + 4 <= rows; row += 4, in += 4 * down) {
        for (uint v = 0; v < BLOCK_VECTORS && v * WIDTH < columns; v++) {
            const global element *at = in + v * WIDTH * across;
            /* A little further along these rows, and past their end the start of the next four. */
            long ahead = AHEAD / 4 + (v * WIDTH + AHEAD / 4 < columns ? 0 : 4 * down - columns);
#pragma unroll
            for (uint j = 0; j < 4; j++)
                fetch_ahead(at + j * down + ahead);
            take_vectors(&states[v], at, across, down, columns - v * WIDTH, wide, (many(int))(position + row), 1, job);
        }
    }
    for (; row < rows; row++, in += down)
        for (uint v = 0; v < BLOCK_VECTORS && v * WIDTH < columns; v++)
            take(&states[v], load(in + v * WIDTH * across, across, columns - v * WIDTH, wide, job),
                 (many(int))(position + row), job);
}

/* The first `count` lanes, each an output of its own. `partials` is NULL for final results. */
INLINE void write_lanes(global result *out, long stride, global partial *partials, const lanes *state, uint count,
                        uint column, const reduce_plan *plan, const reduce_job *job)
{
    total values[WIDTH];
    total extras[WIDTH];
    result results[WIDTH];
    many(vstore)(state->value, 0, values);
    many(vstore)(state->extra, 0, extras);
#ifdef INDEXED
    many(vstore)(many(convert_long)(state->extra), 0, results);
#else
    many(vstore)(results_of(state->value, 0, job), 0, results);
#endif
    if (partials) {
        SHORT_LOOP
        for (uint i = 0; i < WIDTH; i++)
            if (i < count)
                partials[i] = (partial)partial_of(
                    values[i], (long)extras[i] * plan->rows_joined,
                    plan->first_index + (plan->rows_joined > 1 ? (column + i) / plan->row_length : 0), job);
        return;
    }
#ifdef VEC
    if (stride == 1 && count >= WIDTH) {
        unaligned(global, many(result), out) = unaligned(private, many(result), results);
        return;
    }
#endif
    SHORT_LOOP
    for (uint i = 0; i < WIDTH; i++)
        if (i < count)
            out[i * stride] = results[i];
}

/* A task is one part of a block of outputs, which are neighbours along the innermost axis. */
GROUP_KERNEL void reduce_across(global result *out, const global element *in, global partial *partials, kn_walk kept,
                                kn_walk folded, reduce_job job, reduce_plan plan)
{
    uint blocks_in_run = (kept.size[0] + plan.columns - 1) / plan.columns;
    uint blocks = kept.count / kept.size[0] * blocks_in_run;
    for (uint nth = 0; nth < TASKS_PER_ITEM(plan) && FIRST_TASK(plan) < plan.tasks; nth++) {
        uint task = FIRST_TASK(plan) + nth;
        uint part = plan.first_part + task / blocks;
        uint block = task % blocks;
        uint output = block / blocks_in_run * kept.size[0] + block % blocks_in_run * plan.columns;
        place start = locate(&kept, output);
        uint columns = min(plan.columns, start.run);
        uint position = part * plan.part_length;
        uint end = min(position + plan.part_length, folded.count);
        lanes states[BLOCK_VECTORS];
        for (uint v = 0; v < BLOCK_VECTORS && v * WIDTH < columns; v++)
            start_lanes(&states[v], position);
        while (position < end) {
            place at = locate(&folded, position);
            uint rows = min(at.run, end - position);
            take_rows(states, in + (start.offset[REDUCE_IN] + at.offset[REDUCE_IN]), kept.stride[0].of[REDUCE_IN],
                      folded.stride[0].of[REDUCE_IN], position, rows, columns, plan.wide, &job);
            position += rows;
        }
        long stride = kept.stride[0].of[REDUCE_OUT];
        ulong slot = plan.first_slot + (ulong)part * kept.count + output;
        for (uint v = 0; v < BLOCK_VECTORS && v * WIDTH < columns; v++)
            write_lanes(out + start.offset[REDUCE_OUT] + v * WIDTH * stride, stride,
                        plan.parts == 1 ? 0 : partials + slot + v * WIDTH, &states[v], columns - v * WIDTH,
                        output + v * WIDTH, &plan, &job);
    }
}

/* A task is one output, and merges the partial results of its parts. There are no more lanes than parts. */
GROUP_KERNEL void reduce_parts(global result *out, const global partial *partials, kn_walk kept, reduce_job job,
                               reduce_plan plan)
{
    local partial cells[GROUP];
    uint lane = get_local_id(0) & (LANE_COUNT(plan) - 1);
    for (uint nth = 0; nth < TASKS_PER_ITEM(plan); nth++) {
        uint output = min(FIRST_TASK(plan) + nth, kept.count - 1);
        partial all = partials[(ulong)lane * kept.count + output];
        for (uint part = lane + LANE_COUNT(plan); part < plan.parts; part += LANE_COUNT(plan))
            all = merge(all, partials[(ulong)part * kept.count + output]);
        all = merge_lanes(cells, all, LANE_COUNT(plan));
        if (lane == 0 && FIRST_TASK(plan) + nth < kept.count)
            write_result(out + locate(&kept, output).offset[REDUCE_OUT], all, &job);
    }
}
