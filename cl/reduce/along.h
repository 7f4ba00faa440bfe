/* With the lanes of a vector along the elements of one output. */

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
INLINE void reduce_short_rows(global result *out, const global element *in, const kn_iterator *kept, uint rows,
                              uint length, const reduce_job *job)
{
    SHORT_LOOP
    for (; rows > 0; rows--, in += kept->stride[0].of[REDUCE_IN], out += kept->stride[0].of[REDUCE_OUT]) {
        prefetch_line(in + AHEAD);
        lanes state = {PASTE(convert_, totals)(terms_of(load_whole(in), job)),
                       EXTRA_AT(PASTE(convert_, totals)(LANE_NUMBERS))};
        take_rest(&state, in, 0, WIDTH, length, job);
        write_result(out, fold_lanes(&state, 0, job), job);
    }
}
#endif

INLINE void take_run(lanes *state, const global element *in, long stride, uint position, uint count, uint lane,
                     uint lane_count, bool vector_loads, const reduce_job *job)
{
    uint step = lane_count * WIDTH;
    uint i = lane * WIDTH;
    for (; i + 3 * step + WIDTH <= count; i += 4 * step) {
#pragma unroll
        for (uint line = 0; line < 4 * WIDTH; line += 64 / ELEMENT_BYTES)
            prefetch_line(in + i * stride + AHEAD + line);
        take_vectors(state, in + i * stride, stride, step * stride, WIDTH, vector_loads, false,
                     (int)(position + i) + LANE_NUMBERS, step, job);
    }
#ifdef VEC
    if (vector_loads && count >= WIDTH) {
        take_rest(state, in, position, i, count, job);
        return;
    }
#endif
    for (; i < count; i += step)
        take(state, load(in + i * stride, stride, count - i, vector_loads, job),
             (int)position + min((int)i + LANE_NUMBERS, (many(int))(count - 1)), job);
}

/* A task is one part of one output. */
GROUP_KERNEL void reduce_along(global result *out, const global element *in, global partial *partials, kn_iterator kept,
                               kn_iterator folded, reduce_job job, reduce_plan plan)
{
    local partial cells[GROUP];
    uint lane = OWN_LANE(plan);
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
        prefetch_line(in + start.offset[REDUCE_IN] + AHEAD);
        uint position = part * plan.part_length;
        uint end = idle ? 0 : min(position + plan.part_length, folded.count);
        lanes state;
        start_lanes(&state, position);
        while (position < end) {
            location at = locate(&folded, position);
            uint count = min(at.run, end - position);
            take_run(&state, in + (start.offset[REDUCE_IN] + at.offset[REDUCE_IN]), folded.stride[0].of[REDUCE_IN],
                     position, count, lane, LANE_COUNT(plan), plan.vector_loads, &job);
            position += count;
        }
        partial all = merge_lanes(cells, fold_lanes(&state, plan.first_index, &job), LANE_COUNT(plan), 1);
        if (lane == 0 && !idle && plan.parts == 1)
            write_result(out + start.offset[REDUCE_OUT], all, &job);
        else if (lane == 0 && !idle)
            partials[plan.first_slot + (ulong)part * kept.count + output] = all;
    }
}
