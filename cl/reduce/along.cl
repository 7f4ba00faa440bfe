/* The reduction whose vectors run along the elements of one output. */
#pragma once

#include "common/iterator.h"
#include "reduce/tasks.h"

#ifdef VEC
/* The last vector overlaps the one before, which costs far less than gathering what is left. */
INLINE void accumulate_tail(accumulator *state, const global element *in, uint position, uint i, uint count,
                            const reduce_job *job)
{
    SHORT_LOOP
    for (; i < count; i += WIDTH) {
        uint from = min(i, count - WIDTH);
        accumulate(state, terms_of(unless_repeated(load_whole(in + from), LANE_NUMBERS < (int)(i - from)), job),
                   (int)(position + from) + LANE_NUMBERS, job);
    }
}

/* Reduces whole outputs of one to four vectors each, for which the general loops would be most of the work. */
INLINE void reduce_short_rows(global result *out, const global element *in, const kn_iterator *kept, uint rows,
                              uint length, const reduce_job *job)
{
    SHORT_LOOP
    for (; rows > 0; rows--, in += kept->stride[0].of[REDUCE_IN], out += kept->stride[0].of[REDUCE_OUT]) {
        prefetch_line(in + PREFETCH_DISTANCE);
        accumulator state = {PASTE(convert_, totals)(terms_of(load_whole(in), job)),
                             EXTRA_AT(PASTE(convert_, totals)(LANE_NUMBERS))};
        accumulate_tail(&state, in, 0, WIDTH, length, job);
        write_result(out, fold_lanes(&state, 0, job), job);
    }
}
#endif

INLINE void accumulate_run(accumulator *state, const global element *in, long stride, uint position, uint count,
                           uint item, uint cluster_size, bool vector_loads, const reduce_job *job)
{
    uint step = cluster_size * WIDTH;
    uint i = item * WIDTH;
    for (; i + 3 * step + WIDTH <= count; i += 4 * step) {
#pragma unroll
        for (uint line = 0; line < 4 * WIDTH; line += 64 / ELEMENT_BYTES)
            prefetch_line(in + i * stride + PREFETCH_DISTANCE + line);
        accumulate_vectors(state, in + i * stride, stride, step * stride, WIDTH, vector_loads, false,
                           (int)(position + i) + LANE_NUMBERS, step, job);
    }
#ifdef VEC
    if (vector_loads && count >= WIDTH) {
        accumulate_tail(state, in, position, i, count, job);
        return;
    }
#endif
    for (; i < count; i += step)
        accumulate(state, load(in + i * stride, stride, count - i, vector_loads, job),
                   (int)position + min((int)i + LANE_NUMBERS, (many(int))(count - 1)), job);
}

/* A task is one part of one output, and reduce/tasks.h says which tasks a work-item and a group own. The items of a
 * cluster take neighbouring vectors. The input may have any strides, but is read fastest if the innermost axis of
 * `folded` has stride 1. */
GROUP_KERNEL void reduce_along(global result *out, const global element *in, global partial *partials, kn_iterator kept,
                               kn_iterator folded, reduce_job job, reduce_plan plan)
{
    local partial cells[GROUP];
    uint item = INDEX_IN_CLUSTER(plan);
    for (uint nth = 0; nth < TASKS_PER_ITEM(plan); nth++) {
        bool idle = FIRST_TASK(plan) + nth >= plan.tasks;
        uint task = idle ? 0 : FIRST_TASK(plan) + nth;
        uint part = plan.first_part + task / kept.count;
        uint output = task % kept.count;
        location start = locate(&kept, output);
#ifdef VEC
        if (plan.vector_loads && folded.rank == 1 && plan.parts == 1 && folded.count >= WIDTH &&
            folded.count <= 4 * WIDTH) {
            uint rows = min(start.run, TASKS_PER_ITEM(plan) - nth);
            reduce_short_rows(out + start.offset[REDUCE_OUT], in + (start.offset[REDUCE_IN] + folded.offset[REDUCE_IN]),
                              &kept, rows, folded.count, &job);
            nth += rows - 1;
            continue;
        }
#endif
        prefetch_line(in + start.offset[REDUCE_IN] + PREFETCH_DISTANCE);
        uint position = part * plan.part_length;
        uint end = idle ? 0 : min(position + plan.part_length, folded.count);
        accumulator state;
        start_accumulator(&state, position);
        while (position < end) {
            location at = locate(&folded, position);
            uint count = min(at.run, end - position);
            accumulate_run(&state, in + (start.offset[REDUCE_IN] + at.offset[REDUCE_IN]),
                           folded.stride[0].of[REDUCE_IN], position, count, item, CLUSTER_SIZE(plan), plan.vector_loads,
                           &job);
            position += count;
        }
        partial all = merge_in_cluster(cells, fold_lanes(&state, plan.first_index, &job), CLUSTER_SIZE(plan), 1);
        if (item == 0 && !idle && plan.parts == 1)
            write_result(out + start.offset[REDUCE_OUT], all, &job);
        else if (item == 0 && !idle)
            partials[plan.first_slot + (ulong)part * kept.count + output] = all;
    }
}
